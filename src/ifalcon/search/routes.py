"""Shortest routes for one traveller, found without grounding the problem.

Travel on a graph has no good recipe, and needs no planner: only the traveller's position changes,
so the search is over places and not over states.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from functools import lru_cache

from ifalcon.model.domain import GroundAction
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import And, Atom, Literal, Variable, conjuncts, is_variable, leaves
from ifalcon.model.matching import Query, compile_atoms
from ifalcon.model.moves import Move, positions


class Routes:
    """Routes between position atoms. They are kept for as long as what they rest on holds."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics, self.beliefs = dynamics, dynamics.beliefs
        self.positions = positions(self.beliefs.domain)
        changing = self.beliefs.domain.changing
        self.obstructed = {
            predicate
            for predicate, position in self.positions.items()
            for move in position.moves
            if any(leaf.atom[0] in changing for leaf in leaves(_exits(move).condition))
        }
        self._targets = {
            move: compile_atoms([move.target], _untyped(move.action.variables), self.beliefs)
            for position in self.positions.values()
            for move in position.moves
        }
        self._travellers: dict[Atom, bool] = {}
        self.forget()

    def forget(self) -> None:
        """Drop all routes. Call it when facts that no action changes have changed."""
        self._maps: dict[str, _Map] = {}

    def is_place(self, atom: Atom) -> bool:
        """Return whether an atom is the position of something that moves by itself."""
        position = self.positions.get(atom[0])
        if position is None:
            return False
        traveller = position.traveller(atom)
        if traveller not in self._travellers:
            self._travellers[traveller] = any(
                self._carries(move, atom, position.owner) for move in position.moves
            )
        return self._travellers[traveller]

    def whereabouts(self, place: Atom) -> Atom | None:
        """Return where the traveller of a place is now, unless it is nowhere or in several."""
        position, facts = self.positions[place[0]], self.beliefs.facts
        if position.owner:
            _, *key = position.traveller(place)
            index = facts.index(place[0], position.owner)
            found = index.get(key[0] if len(key) == 1 else tuple(key), {})
        else:
            found = facts.table(place[0])
        return next(iter(found)) if len(found) == 1 else None

    def distance(self, source: Atom, target: Atom) -> float:
        """Return the cost of the cheapest route, which is infinite if there is none."""
        return self._tree(source).grow_to(target)

    def route(self, source: Atom, target: Atom) -> list[GroundAction] | None:
        tree = self._tree(source)
        if tree.grow_to(target) == math.inf:
            return None
        steps = []
        while target != source:
            target, step = tree.arrivals[target]
            steps.append(step)
        return steps[::-1]

    def exits(self, place: Atom) -> Iterator[tuple[Atom, float, GroundAction]]:
        """Yield each place that is one move from another, with the cost and the move."""
        for move in self.positions[place[0]].moves:
            target = self._targets[move]
            for arguments in _exits(move).over(self.beliefs)(*place[1:]):
                step = GroundAction(move.action, arguments)
                if not math.isnan(cost := self.dynamics.cost(step)):
                    yield target(*arguments)[0], cost, step

    def _tree(self, source: Atom) -> _Tree:
        predicate = source[0]
        stamp = self.beliefs.fingerprint if predicate in self.obstructed else 0
        known = self._maps.get(predicate)
        if known is None or known.stamp != stamp:
            known = self._maps[predicate] = _Map(self, stamp)
        if source not in known.trees:
            known.trees[source] = _Tree(known, source)
        return known.trees[source]

    def _carries(self, move: Move, atom: Atom, owner: tuple[int, ...]) -> bool:
        types = dict(move.action.parameters)
        return all(
            atom[place] in self.beliefs.members(types[term])
            if term in types
            else atom[place] == term
            for place in owner
            for term in [move.source[place]]
        )


class _Map(dict[Atom, list[tuple[Atom, float, GroundAction]]]):
    """The exits of the places seen so far."""

    def __init__(self, routes: Routes, stamp: int) -> None:
        self.routes, self.stamp = routes, stamp
        self.trees: dict[Atom, _Tree] = {}
        costs = [m.action.cost for p in routes.positions.values() for m in p.moves]
        self.least_cost = min(cost if isinstance(cost, int | float) else 0 for cost in costs)

    def __missing__(self, place: Atom) -> list[tuple[Atom, float, GroundAction]]:
        exits = self[place] = list(self.routes.exits(place))
        return exits


class _Tree:
    """Dijkstra's search from one place, taken only as far as it has been asked."""

    def __init__(self, exits: _Map, source: Atom) -> None:
        self.exits = exits
        self.costs: dict[Atom, float] = {source: 0}
        self.arrivals: dict[Atom, tuple[Atom, GroundAction]] = {}
        self.frontier: list[tuple[float, Atom]] = [(0, source)]

    def grow_to(self, target: Atom) -> float:
        costs, frontier, least = self.costs, self.frontier, self.exits.least_cost
        while frontier and frontier[0][0] + least < costs.get(target, math.inf):
            reached, place = heapq.heappop(frontier)
            if reached == costs[place]:
                for neighbour, cost, step in self.exits[place]:
                    if reached + cost < costs.get(neighbour, math.inf):
                        costs[neighbour] = reached + cost
                        self.arrivals[neighbour] = place, step
                        heapq.heappush(frontier, (reached + cost, neighbour))
        return costs.get(target, math.inf)


def _untyped(names: tuple[str, ...]) -> list[Variable]:
    return [Variable(name) for name in names]


@lru_cache(maxsize=256)
def _exits(move: Move) -> Query:
    """Takes the terms of a place, and gives the arguments of the moves that leave it."""
    parameters = {parameter.name: parameter for parameter in move.action.parameters}
    given: list[Variable] = []
    guards = [
        part
        for part in conjuncts(move.action.precondition)
        if part not in (Literal(move.source), Literal(move.target, False))
    ]
    for place, term in enumerate(move.source[1:]):
        if is_variable(term) and parameters[term] not in given:
            given.append(parameters[term])
        else:
            given.append(Variable(f"? {place}"))
            guards.append(Literal(("=", given[-1].name, term)))
    return Query(And(tuple(guards)), given, move.action.parameters)
