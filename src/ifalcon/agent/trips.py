"""Sharing trips: take the travel out of a solution, and do its work nearest first."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ifalcon.agent.footprints import Footprint
from ifalcon.agent.intention import Deed
from ifalcon.agent.rehearsal import Stage
from ifalcon.agent.world import Status
from ifalcon.model.domain import Action
from ifalcon.model.logic import Atom, Literal
from ifalcon.plans.desire import Desire
from ifalcon.plans.library import Library

Site = tuple[Atom, ...]  # The places that a piece of work needs its travellers to be in.


def share_trips(
    stage: Stage, library: Library, prints: Sequence[Footprint], loose: bool
) -> list[Deed] | None:
    """Return the same work in another order with new travel, or None if that cannot be had.

    Steps that touch one atom keep their order. With `loose`, those that only take and return a
    token, such as a free hand or a level of load, go whenever the token is there.
    """
    stage.reset()
    tour = _Tour(stage, library)
    work = [each for each in prints if not tour.is_travel(each)]
    if len(work) == len(prints):
        return None
    sites = [tour.site(each.needs) for each in work]
    tokens = _tokens(work) if loose else set()
    if loose and not tokens:
        return None
    later, waiting = _precedence(work, sites, tokens)
    outstanding = Counter(sites)
    ready: dict[Site, list[int]] = {}
    for first in (number for number, count in enumerate(waiting) if not count):
        ready.setdefault(sites[first], []).append(first)

    def attraction(site: Site) -> tuple[float, int, int]:
        """Of equally near sites, prefer one that will not have to be visited again."""
        return tour.distance(site), outstanding[site] - len(ready[site]), -len(ready[site])

    def candidates() -> Iterator[int]:
        for site in tour.occupied(ready):
            yield from ready[site]
        for site in sorted(ready, key=attraction) if loose else [min(ready, key=attraction)]:
            yield from ready[site]

    while ready:
        number = next((n for n in candidates() if not loose or tour.affords(work[n])), None)
        if number is None or not tour.go(sites[number]) or not tour.do(work[number], loose):
            return None
        site = sites[number]
        ready[site].remove(number)
        outstanding[site] -= 1
        if not ready[site]:
            del ready[site]
        for successor in later[number]:
            waiting[successor] -= 1
            if not waiting[successor]:
                ready.setdefault(sites[successor], []).append(successor)
    last = tour.site([goal for goal in stage.goals if isinstance(goal, Literal)])
    return tour.deeds if tour.go(last) else None


class _Tour:
    """The new solution, as far as it has got."""

    def __init__(self, stage: Stage, library: Library) -> None:
        self.cycle, self.dynamics = stage.cycle(library), stage.dynamics
        self.routes = routes = self.cycle.routes
        self.deeds: list[Deed] = []
        self._moves = {  # Only moves that nothing can obstruct, and that leave no trace.
            move.action: predicate
            for predicate, position in routes.positions.items()
            if predicate not in routes.obstructed
            and all(len(move.action.effects) == 2 for move in position.moves)
            for move in position.moves
        }
        self._arrived: dict[Site, None] = {(): None}

    def is_travel(self, step: Footprint) -> bool:
        return step.deed.step.action in self._moves

    def is_place(self, atom: Atom) -> bool:
        return atom[0] in self._moves.values() and self.routes.is_place(atom)

    def site(self, needs: Sequence[Literal]) -> Site:
        return tuple(atom for atom, positive in needs if positive and self.is_place(atom))

    def occupied(self, sites: dict[Site, list[int]]) -> list[Site]:
        """Return those of the sites that need no travel, among the ones last travelled to."""
        return [site for site in self._arrived if site in sites]

    def distance(self, site: Site) -> float:
        total = 0.0
        for place in site:
            source = self.routes.whereabouts(place)
            total += self.routes.distance(source, place) if source else math.inf
        return total

    def go(self, site: Site) -> bool:
        for place in site:
            if place not in self.dynamics.beliefs.facts:
                intention = self.cycle.intend(Desire([Literal(place)]))
                intention.passing = True  # What was taken in passing is among the work already.
                if self.cycle.run(intention) is not Status.SUCCEEDED:
                    return False
                self.deeds += intention.history or ()
                self._arrived = {(): None}
        self._arrived[site] = None
        return True

    def affords(self, step: Footprint) -> bool:
        """Return whether a step could be taken once its travellers are there."""
        beliefs, action = self.dynamics.beliefs, step.deed.step.action
        counted = _counters(action)[0]
        if not all(
            beliefs.satisfies(need)
            for need in step.needs
            if need.atom[0] not in counted and not self.is_place(need.atom)
        ):
            return False
        if not counted:
            return True
        mark = beliefs.mark()
        for place in self.site(step.needs):
            beliefs.add(place)
        possible = next(self.dynamics.instances(_recounted(step)), None) is not None
        beliefs.undo(mark)
        return possible

    def do(self, step: Footprint, loose: bool) -> bool:
        action = next(
            self.dynamics.instances(_recounted(step) if loose else step.deed.step.atom), None
        )
        if action is not None:
            self.dynamics.apply(action)
            self.deeds.append(step.deed._replace(step=action))
        return action is not None


def _precedence(
    work: Sequence[Footprint], sites: Sequence[Site], tokens: set[Atom]
) -> tuple[list[list[int]], list[int]]:
    """Return each step's successors and how many steps it waits for."""
    later: list[list[int]] = [[] for _ in work]
    waiting = []
    writer: dict[Atom, int] = {}
    readers: dict[Atom, list[int]] = {}
    for number, step in enumerate(work):
        reads = [a for a, _ in step.needs if a not in sites[number] and a not in tokens]
        writes = [atom for atom in (*step.deletes, *step.adds) if atom not in tokens]
        earlier = {writer[atom] for atom in (*reads, *writes) if atom in writer}
        for atom in writes:
            earlier.update(readers.pop(atom, ()))
            writer[atom] = number
        for atom in reads:
            readers.setdefault(atom, []).append(number)
        for predecessor in earlier:
            later[predecessor].append(number)
        waiting.append(len(earlier))
    return later, waiting


def _tokens(work: Sequence[Footprint]) -> set[Atom]:
    """Return the atoms that are counters, or that several steps use up and none merely reads."""
    uses = Counter(atom for step in work for atom, _ in step.needs)
    read = {atom for step in work for atom, _ in step.needs if atom not in step.deletes}
    counters = {
        atom
        for step in work
        for atom in (*step.deletes, *step.adds)
        if atom[0] in _counters(step.deed.step.action)[0]
    }
    return counters | {atom for atom, count in uses.items() if count > 1 and atom not in read}


def _recounted(step: Footprint) -> Atom:
    """Return a step's atom with variables for the levels of its counters."""
    action, arguments = step.deed.step
    levels = _counters(action)[1]
    pairs = zip(action.variables, arguments, strict=True)
    return (action.name, *(name if name in levels else argument for name, argument in pairs))


@lru_cache(maxsize=1024)
def _counters(action: Action) -> tuple[set[str], set[str]]:
    """Return the predicates that an action steps from level to level, and the levels' variables."""
    changes = [effect.change for effect in action.effects if isinstance(effect.change, Literal)]
    predicates, levels = set(), set()
    for old in (atom for atom, positive in changes if not positive):
        for new in (atom for atom, positive in changes if positive and atom[0] == old[0]):
            differing = set(old) ^ set(new)
            elsewhere = {term for atom, _ in changes if atom not in (old, new) for term in atom}
            if len(differing) == 2 and differing <= set(action.variables) - elsewhere:
                predicates.add(old[0])
                levels |= differing
    return predicates, levels
