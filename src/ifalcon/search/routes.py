"""Shortest routes for one traveller, found without grounding the problem.

Travel on a graph has no good recipe, and needs no planner: only the traveller's position changes,
so the search is over places and not over states.
"""

import heapq
import math
from collections.abc import Iterator
from functools import lru_cache

from ifalcon.model.domain import GroundAction
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import (
    And,
    Atom,
    Condition,
    Literal,
    Variable,
    conjuncts,
    ground,
    is_variable,
    leaves,
    required_literals,
    substitute,
)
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
        self._hops = {
            name: _cheapest_hops(each.moves, changing) for name, each in self.positions.items()
        }
        self._travellers: dict[Atom, bool] = {}
        self.forget()

    def forget(self) -> None:
        """Drop all routes. Call it when facts that no action changes have changed."""
        self._maps: dict[tuple[str, bool], _Map] = {}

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
        """Return the cost of the cheapest route were nothing in the way; infinite if none."""
        if source == target:
            return 0
        # On a dense map, listing a place's exits costs far more than asking for one of them.
        for hop, cost in self._hops[source[0]]:
            for _ in hop.over(self.beliefs)(*source[1:], *target[1:]):
                return cost
        return self._tree(source, heed=False).grow_to(target)

    def route(self, source: Atom, target: Atom) -> list[GroundAction] | None:
        return self._tree(source, heed=source[0] in self.obstructed).path_to(target)

    def obstacle(self, source: Atom, target: Atom) -> tuple[Condition, ...]:
        """Return what is unmet for the first blocked move, on the route that ignores obstacles."""
        for step in self._tree(source, heed=False).path_to(target) or ():
            needs = conjuncts(substitute(step.action.precondition, step.binding))
            others = (n for n in needs if all(leaf.atom[0] != source[0] for leaf in leaves(n)))
            if unmet := tuple(need for need in others if not self.dynamics.holds(need)):
                return unmet
        return ()

    def exits(self, place: Atom, heed: bool) -> Iterator[tuple[Atom, float, GroundAction]]:
        """Yield each place that is one move from another, with the cost and the move."""
        for move in self.positions[place[0]].moves:
            target = self._targets[move]
            for arguments in _exits(move, self._ignored(heed)).over(self.beliefs)(*place[1:]):
                step = GroundAction(move.action, arguments)
                if not math.isnan(cost := self.dynamics.cost(step)):
                    yield target(*arguments)[0], cost, step

    def _ignored(self, heed: bool) -> frozenset[str]:
        return frozenset() if heed else self.beliefs.domain.changing

    def _tree(self, source: Atom, heed: bool) -> _Tree:
        """Return the routes from a place. Those that `heed` obstacles last for one state only."""
        stamp = self.beliefs.fingerprint if heed else None
        known = self._maps.get((source[0], heed))
        if known is None or known.stamp != stamp:
            known = self._maps[source[0], heed] = _Map(self, source[0], stamp)
        if source not in known.trees:
            known.trees[source] = _Tree(known, source)
        return known.trees[source]

    def _carries(self, move: Move, atom: Atom, owner: tuple[int, ...]) -> bool:
        """Return whether a move is for an atom's owner, by its types and its static facts."""
        binding = {move.source[place]: atom[place] for place in owner}
        types, domain = dict(move.action.parameters), self.beliefs.domain
        return all(
            name in self.beliefs.members(types[term]) if term in types else name == term
            for term, name in binding.items()
        ) and all(
            self.beliefs.satisfies(Literal(ground(need, binding), positive))
            for need, positive in required_literals(move.action.precondition)
            if need[0] not in domain.changing and set(filter(is_variable, need)) <= set(binding)
        )


class _Map(dict[Atom, list[tuple[Atom, float, GroundAction]]]):
    """The exits of the places seen so far."""

    def __init__(self, routes: Routes, predicate: str, stamp: int | None) -> None:
        self.routes, self.stamp = routes, stamp
        self.trees: dict[Atom, _Tree] = {}
        self.least_cost = _least_cost(routes.positions[predicate].moves)

    def __missing__(self, place: Atom) -> list[tuple[Atom, float, GroundAction]]:
        exits = self[place] = list(self.routes.exits(place, heed=self.stamp is not None))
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

    def path_to(self, target: Atom) -> list[GroundAction] | None:
        if self.grow_to(target) == math.inf:
            return None
        steps = []
        while target in self.arrivals:
            target, step = self.arrivals[target]
            steps.append(step)
        return steps[::-1]


def _cheapest_hops(moves: tuple[Move, ...], changing: frozenset[str]) -> list[tuple[Query, float]]:
    """Return the moves than which no route can be cheaper, with their cost."""
    least = _least_cost(moves)
    return [(_exits(m, changing, aimed=True), least) for m in moves if m.action.cost == least]


def _least_cost(moves: tuple[Move, ...]) -> float:
    return min(m.action.cost if isinstance(m.action.cost, int | float) else 0 for m in moves)


def _untyped(names: tuple[str, ...]) -> list[Variable]:
    return [Variable(name) for name in names]


@lru_cache(maxsize=256)
def _exits(move: Move, ignored: frozenset[str] = frozenset(), aimed: bool = False) -> Query:
    """Takes the terms of a place, and if `aimed` of the next, and gives the moves' arguments."""
    parameters = {parameter.name: parameter for parameter in move.action.parameters}
    given: list[Variable] = []
    guards = [
        part
        for part in conjuncts(move.action.precondition)
        if part not in (Literal(move.source), Literal(move.target, False))
        and not any(leaf.atom[0] in ignored for leaf in leaves(part))
    ]
    for place, term in enumerate(move.source[1:] + move.target[1:] * aimed):
        if is_variable(term) and parameters[term] not in given:
            given.append(parameters[term])
        else:
            given.append(Variable(f"? {place}"))
            guards.append(Literal(("=", given[-1].name, term)))
    return Query(And(tuple(guards)), given, move.action.parameters)
