"""What the agent tries when no plan resonates."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ifalcon.agent.cycle import Cycle
from ifalcon.agent.intention import Course, Frame, Intention
from ifalcon.agent.world import Status
from ifalcon.model.logic import And, Condition, Literal
from ifalcon.plans.desire import Desire
from ifalcon.plans.plan import Source
from ifalcon.search.budget import Outcome

if TYPE_CHECKING:
    from ifalcon.search.lookahead import Lookahead

_SLICE = 256  # States to expand between two looks at the budget.


def follow_route(cycle: Cycle, intention: Intention) -> Frame | Status:
    """Take the shortest route to a wanted place: the look-ahead that needs no grounding."""
    routes = cycle.routes
    for part in _next_parts(intention.frames.top()):
        if isinstance(part, Literal) and part.positive and routes.is_place(part.atom):
            source = routes.whereabouts(part.atom)
            if source and (steps := routes.route(source, part.atom)):
                return Frame(Desire([part]), Course(steps, Source.SEARCHED))
    return Status.FAILED


@dataclass(slots=True)
class _Search:
    lookahead: Lookahead
    goal: Sequence[Condition]
    expanded: int = 0


@dataclass(frozen=True)
class LookAhead:
    """Search with the action model, for at most `expansions` states.

    With `piecemeal`, search for the next part of a desire, keeping those that are settled, so that
    plans can take over again afterwards.
    """

    expansions: int = 100_000
    piecemeal: bool = False

    def __call__(self, cycle: Cycle, intention: Intention) -> Frame | Status:
        frame = intention.frames.top()
        if not isinstance(frame.thought, _Search):
            from ifalcon.search.lookahead import Lookahead  # NumPy is slow to import.

            if not (goal := self._goal(frame)):
                return Status.FAILED
            seed = cycle.rng.getrandbits(31)
            frame.thought = _Search(Lookahead(cycle.beliefs, And(tuple(goal)), seed=seed), goal)
        search = frame.thought
        while search.expanded < self.expansions:
            if cycle.budget.exhausted:
                return Status.RUNNING
            result = search.lookahead.advance(cycle.budget, _SLICE)
            if result.outcome is Outcome.SOLVED:
                return Frame(Desire(search.goal), Course(result.steps, Source.SEARCHED))
            if result.outcome is Outcome.UNSOLVABLE:
                break
            search.expanded += _SLICE
        return Status.FAILED

    def _goal(self, frame: Frame) -> Sequence[Condition]:
        if not self.piecemeal or frame.agenda is None:
            return frame.desire.parts
        part = next(frame.agenda.pending(), None)
        return [*frame.agenda.settled, part] if part else []


@dataclass(frozen=True)
class Relax:
    """Lower the desire vigilance until some plan resonates, and borrow that plan.

    The paper lowers it in equal `steps`. By default it goes through the distinct match values.
    """

    steps: int | None = None

    def __call__(self, cycle: Cycle, intention: Intention) -> Frame | Status:
        if self.steps:
            vigilances = [1 - k / self.steps for k in range(self.steps + 1)]
        else:
            vigilances = cycle.selector.match_values(intention.frames.top().desire)
        for vigilance in vigilances:
            if option := cycle.choose(intention, vigilance):
                return Frame(Desire(option.goal), cycle.adopt(intention, option, Source.RELAXED))
        return Status.FAILED


def _next_parts(frame: Frame) -> Iterable[Condition]:
    return frame.agenda.pending() if frame.agenda else frame.desire.parts
