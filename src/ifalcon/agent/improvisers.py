"""What the agent tries when no plan resonates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from ifalcon.agent.constraints import without
from ifalcon.agent.cycle import Cycle, Improviser
from ifalcon.agent.intention import NO_PLAN, Course, Frame, Intention
from ifalcon.agent.world import Status
from ifalcon.model.domain import Action, GroundAction
from ifalcon.model.logic import And, Condition, Literal, Or
from ifalcon.model.matching import holds
from ifalcon.model.parts import Parts, alternatives, is_compound
from ifalcon.plans.desire import Desire
from ifalcon.plans.plan import Achieve, Source
from ifalcon.search.budget import Outcome

if TYPE_CHECKING:
    from ifalcon.search.lookahead import Lookahead

_WAYS = 200  # To meet one condition, which are compared.
_SLICE = 256  # States to expand between two looks at the budget.


def follow_route(cycle: Cycle, intention: Intention) -> Frame | Status:
    """Take the shortest route to a wanted place: the look-ahead that needs no grounding."""
    routes = cycle.routes
    for part in _next_parts(intention.frames.top()):
        if isinstance(part, Literal) and part.positive and routes.is_place(part.atom):
            source = routes.whereabouts(part.atom)
            steps = source and routes.route(source, part.atom)
            if steps and cycle.actor.permits_path(intention, steps):
                return Frame(Desire([part]), Course(steps, Source.SEARCHED))
    return Status.FAILED


def take_apart(cycle: Cycle, intention: Intention) -> Frame | Status:
    """Post the easiest of the ways to meet a compound condition that is yet to be tried."""
    beliefs, frame = cycle.beliefs, intention.frames.top()
    for part in frame.desire.parts:
        if is_compound(part, beliefs) and not holds(part, beliefs):
            ways = [*islice(alternatives(part, beliefs), _WAYS)]
            for way in cycle.chooser.easiest_first(ways):
                if subgoal := _subgoal(cycle, intention, way, beliefs.fingerprint):
                    return subgoal
            break
    return Status.FAILED


def clear_route(cycle: Cycle, intention: Intention) -> Frame | Status:
    """Post what the first blocked move needs, on the route that ignores obstacles."""
    frame, routes = intention.frames.top(), cycle.routes
    place = frame.desire.only
    if isinstance(place, Literal) and place.positive and routes.is_place(place.atom):
        source = routes.whereabouts(place.atom)
        if source and (needs := routes.obstacle(source, place.atom)):
            return _subgoal(cycle, intention, needs, 0) or Status.FAILED
    return Status.FAILED


WITHOUT_SEARCH = (follow_route, clear_route, take_apart)
"""The improvisers that serve plans, and never ground the problem."""


def _subgoal(cycle: Cycle, intention: Intention, parts: Parts, state: int) -> Frame | None:
    """Return a frame that only posts a subgoal, unless it was tried or is pursued in this state."""
    frame, choice = intention.frames.top(), (NO_PLAN, tuple(map(str, parts)), state)
    if choice in frame.tried or choice in intention.stacked:  # Derived predicates may recurse.
        return None
    if not (cycle.profile.speculative or cycle.chooser.is_planned(parts)):
        return None
    frame.tried.add(choice)
    intention.stacked.add(choice)
    return Frame(Desire(parts), Course([Achieve(parts)], Source.SEARCHED, choice=choice))


@dataclass(slots=True)
class _Search:
    lookahead: Lookahead
    goal: Sequence[Condition]
    originals: dict[Action, Action]  # The actions of the searched domain, to the agent's own.
    expanded: int = 0


@dataclass(frozen=True)
class LookAhead:
    """Search with the action model, for at most `expansions` states.

    With `piecemeal`, search for the next part of a desire, keeping those that are settled, so that
    plans can take over again afterwards.
    """

    expansions: int = 100_000
    piecemeal: bool = False
    shortest: bool = False

    def __call__(self, cycle: Cycle, intention: Intention) -> Frame | Status:
        frame = intention.frames.top()
        if not isinstance(frame.thought, _Search):
            if not (goal := self._goal(frame)):
                return Status.FAILED
            frame.thought = self._begin(cycle, intention, goal)
        search = frame.thought
        while search.expanded < self.expansions:
            if cycle.budget.exhausted:
                return Status.RUNNING
            result = search.lookahead.advance(cycle.budget, _SLICE)
            if result.outcome is Outcome.SOLVED:
                steps = [GroundAction(search.originals[a], terms) for a, terms in result.steps]
                return Frame(Desire(search.goal), Course(steps, Source.SEARCHED))
            if result.outcome is Outcome.UNSOLVABLE:
                break
            search.expanded += _SLICE
        else:
            intention.gave_up = True
        return Status.FAILED

    def _begin(self, cycle: Cycle, intention: Intention, goal: Sequence[Condition]) -> _Search:
        from ifalcon.search.lookahead import Lookahead  # NumPy is slow to import.

        beliefs = cycle.beliefs
        if intention.shunned:
            beliefs = beliefs.copy()
            beliefs.domain = without(beliefs.domain, intention.shunned)
        lookahead = Lookahead(
            beliefs,
            And(tuple(goal)),
            seed=cycle.rng.getrandbits(31),
            forbidden=Or(tuple(cycle.actor.constraints.in_force(cycle.world.dynamics))),
            shortest=self.shortest,
        )
        actions = zip(beliefs.domain.actions, cycle.beliefs.domain.actions, strict=True)
        return _Search(lookahead, goal, dict(actions))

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


def is_search(improviser: Improviser) -> bool:
    """Return whether an improviser needs only the model, and so can be run in a rehearsal."""
    return improviser in WITHOUT_SEARCH or isinstance(improviser, LookAhead)


def _next_parts(frame: Frame) -> Iterable[Condition]:
    return frame.agenda.pending() if frame.agenda else frame.desire.parts
