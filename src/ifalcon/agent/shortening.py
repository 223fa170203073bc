"""Making a solution cheaper. Each pass only proposes; a replay decides."""

from collections.abc import Sequence

from ifalcon.agent.footprints import Footprint, footprints
from ifalcon.agent.intention import Deed
from ifalcon.agent.rehearsal import Stage
from ifalcon.agent.trips import share_trips
from ifalcon.model.logic import Atom, Literal, leaves
from ifalcon.plans.library import Library
from ifalcon.search.budget import Budget

_QUADRATIC_LIMIT = 800  # The longest solution for the passes whose time is quadratic in it.


class Shortener:
    def __init__(self, stage: Stage, library: Library, budget: Budget) -> None:
        self.stage, self.library, self.budget = stage, library, budget

    def __call__(self, deeds: Sequence[Deed]) -> tuple[list[Deed], float] | None:
        """Return a solution no dearer than the given one and its cost, or None if it is none."""
        stage = self.stage
        if (prints := footprints(stage, deeds)) is None:
            return None
        self.prints = prints
        goals = [leaf for leaf in leaves(stage.problem.goal) if isinstance(leaf, Literal)]
        self._offer(_without_loops(self.prints))
        self._offer(_without_needless(self.prints, goals))
        for loose in (True, False):
            if not self.budget.exhausted and (len(self.prints) <= _QUADRATIC_LIMIT or not loose):
                self._offer(share_trips(stage, self.library, self.prints, loose))
        if not self.budget.exhausted and len(self.prints) <= _QUADRATIC_LIMIT:
            stage.reset()
            self._offer(_without_detours(self.prints, goals, stage))
        return [each.deed for each in self.prints], _cost(self.prints)

    def _offer(self, deeds: Sequence[Deed] | None) -> None:
        if deeds is None or list(deeds) == [each.deed for each in self.prints]:
            return
        prints = footprints(self.stage, deeds)
        if prints is not None and (_cost(prints), len(prints)) < (
            _cost(self.prints),
            len(self.prints),
        ):
            self.prints = prints


def _cost(prints: Sequence[Footprint]) -> float:
    return sum(each.cost for each in prints)


def _without_loops(prints: Sequence[Footprint]) -> list[Deed]:
    """Leave each state by the step that left it last."""
    last = {each.state: place for place, each in enumerate(prints)}
    kept, place = [], 0
    while place < len(prints):
        place = last[prints[place].state]
        kept.append(prints[place].deed)
        place += 1
    return kept


def _without_needless(prints: Sequence[Footprint], goals: Sequence[Literal]) -> list[Deed]:
    """Keep the steps that make true what the goal or a later kept step needs."""
    needed, kept = set(goals), []
    for each in reversed(prints):
        if not needed.isdisjoint(each.news):
            needed.difference_update(each.news)
            needed.update(each.needs)
            kept.append(each.deed)
    return kept[::-1]


def _without_detours(
    prints: Sequence[Footprint], goals: Sequence[Literal], stage: Stage
) -> list[Deed]:
    """Drop a step with all that then cannot be taken, wherever the goal is still reached.

    This is action elimination (Nakhost and Müller, 2010), on states held as bit masks.
    """
    bits: dict[Atom, int] = {}

    def mask(atoms: Sequence[Atom]) -> int:
        return sum({bits.setdefault(atom, 1 << len(bits)) for atom in atoms})

    def test(literals: Sequence[Literal]) -> tuple[int, int]:
        true = mask([atom for atom, positive in literals if positive])
        return true | mask([atom for atom, _ in literals]), true

    steps = [(*test(p.needs), ~mask(p.deletes), mask(p.adds), p.deed) for p in prints]
    goal_bits, goal_values = test(goals)
    state = sum(bit for atom, bit in bits.items() if atom in stage.beliefs.facts)
    place = 0
    while place < len(steps):
        trial, rest = state, []
        for step in steps[place + 1 :]:
            if trial & step[0] == step[1]:
                trial = trial & step[2] | step[3]
                rest.append(step)
        if trial & goal_bits == goal_values:
            steps[place:] = rest
        else:
            state = state & steps[place][2] | steps[place][3]
            place += 1
    return [step[4] for step in steps]
