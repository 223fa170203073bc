"""The agent cycle of iFALCON (Subagdja and Tan, 2009): critic, execute, select, improvise, learn.

Solving a problem, driving a robot and replaying the paper all run this cycle. They differ in the
world, the improvisers, the learner and the profile.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import Protocol

from ifalcon.agent.choice import Chooser, Option
from ifalcon.agent.intention import Choice, Course, Deed, Draft, Frame, Intention
from ifalcon.agent.profile import DEFAULT, Profile
from ifalcon.agent.world import Status, World
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import Condition, ground, substitute
from ifalcon.plans.desire import Agenda, Desire
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Achieve, Do, Source
from ifalcon.plans.recipe import Values
from ifalcon.plans.selection import Selector
from ifalcon.search.budget import Budget
from ifalcon.search.routes import Routes

_NOTHING = Desire(())
_MEMORY = 4096  # Choices that a frame remembers, which is the longest loop that it notices.


class Improviser(Protocol):
    def __call__(self, cycle: Cycle, intention: Intention, /) -> Frame | Status:
        """Return a frame to borrow for the top one, RUNNING to think on later, or FAILED."""


class Learner(Protocol):
    def __call__(self, draft: Draft, deeds: Sequence[Deed], /) -> None:
        """Take in a draft whose desire now holds, and the deeds since it was opened."""


class Cycle:
    """Advances intentions in one world. All that changes as one runs is kept in the intention."""

    def __init__(
        self,
        world: World,
        library: Library,
        improvisers: Sequence[Improviser] = (),
        learner: Learner | None = None,
        profile: Profile = DEFAULT,
        seed: int = 0,
    ) -> None:
        self.world, self.beliefs, self.library = world, world.beliefs, library
        self.improvisers, self.learner, self.profile = improvisers, learner, profile
        self.rng = random.Random(seed)
        self.routes = Routes(world.dynamics)
        self.selector = Selector(library, self.beliefs, self.rng)
        self.chooser = Chooser(self.selector, self.routes, profile.breadth)
        self.budget = Budget()

    def intend(self, desire: Desire, keep_history: bool = True) -> Intention:
        intention = Intention(desire, keep_history, self.profile.max_depth)
        if not self.profile.wander:  # Whole successes are reviewed too, for their detours.
            self._open_draft(intention, intention.root)
        return intention

    def run(self, intention: Intention, budget: Budget | None = None) -> Status:
        """Step until the intention ends, or the budget does."""
        self.budget = budget = budget or Budget()
        while self.step(intention) is Status.RUNNING and not budget.exhausted:
            pass
        return intention.status

    def step(self, intention: Intention) -> Status:
        """Think until an action is taken or polled, an improviser pauses, or the intention ends."""
        if intention.pending:
            self._perform(intention, intention.frames.top().course, intention.pending)
            return intention.status
        while intention.status is Status.RUNNING and not self._turn(intention):
            intention.cycles += 1
            if not intention.cycles % 64 and self.budget.exhausted:
                break
        return intention.status

    def choose(self, intention: Intention, vigilance: float | None = None) -> Option | None:
        """Return the plan that resonates with the top frame's desire, if one does."""
        frame = intention.frames.top()
        if frame.agenda is None and len(frame.desire.parts) > 1:
            frame.agenda = Agenda(frame.desire, self.selector.orders, self.beliefs)
        if frame.agenda and frame.agenda.stalled and vigilance is None:
            return None
        return self._choose(intention, frame.desire, frame.agenda, vigilance)

    def adopt(self, intention: Intention, option: Option, source: Source | None = None) -> Course:
        """Load a plan's body, and note that the top frame has tried it."""
        node, plan, *_ = option.candidate
        choice = self._choice(node, option.values)
        tried = intention.frames.top().tried
        if len(tried) > _MEMORY:
            tried.clear()
        tried.add(choice)
        intention.stacked.add(choice)
        return Course(plan.body, source or plan.origin, option, option.binding, choice=choice)

    def _turn(self, intention: Intention) -> bool:
        """Go once round the cycle, and return whether to pause."""
        frame, profile = intention.frames.top(), self.profile
        course = frame.course
        if intention.cycles > profile.max_cycles or intention.setbacks > profile.max_setbacks:
            self._give_up(intention)
        elif not frame.passing and frame.desire.holds(self.beliefs):
            self._succeed(intention)
        elif course is not None and course.cursor == len(course.body):
            self._conclude(intention, frame, course)
        elif self._take_in_passing(intention):
            pass
        elif course is not None:
            return self._execute(intention, frame, course)
        elif not self._select(intention, frame):
            return self._improvise(intention, frame)
        return False

    def _execute(self, intention: Intention, frame: Frame, course: Course) -> bool:
        step = course.body[course.cursor]
        course.cursor += 1
        if isinstance(step, Achieve):
            self._post(intention, frame, course, step)
            return False
        action = self._instance(course, step)
        if action is None:
            course.abandon()
        elif intention.actions == self.profile.max_actions:
            self._give_up(intention)
        else:
            intention.actions += 1
            self._perform(intention, course, action)
        return action is not None

    def _instance(self, course: Course, step: Do | GroundAction) -> GroundAction | None:
        """Return the applicable action that a step stands for, and bind what it left free."""
        dynamics = self.world.dynamics
        if isinstance(step, GroundAction):
            return step if dynamics.applicable(step) else None
        action = next(dynamics.instances(ground(step.atom, course.binding)), None)
        if action is not None and course.cursor < len(course.body):
            course.binding.update(zip(step.atom[1:], action.arguments, strict=True))
        return action

    def _perform(self, intention: Intention, course: Course | None, action: GroundAction) -> None:
        assert course
        status = self.world.perform(action)
        intention.pending = action if status is Status.RUNNING else None
        if status is Status.FAILED:
            course.abandon()
        elif status is Status.SUCCEEDED and intention.history is not None:
            intention.history.append(Deed(action, course.source, self.beliefs.fingerprint))

    def _post(self, intention: Intention, frame: Frame, course: Course, step: Achieve) -> None:
        assert course.option
        recipe, parts = course.option.candidate.recipe, step.goal
        last = course.cursor == len(course.body)
        if last and recipe.recurs and frame.desire.only and self.profile.recursion:
            frame.borrowed = False  # The subgoal is this frame's own desire, so the frame will do.
            self._release(intention, frame, success=True)
            return
        if subgoal := recipe.open_subgoals(self.beliefs.domain.changing).get(course.cursor - 1):
            if (late := self.chooser.complete(subgoal, course.binding)) is None:
                course.abandon()
                return
            course.binding.update(late)
            parts = subgoal.targets
        desire = Desire([substitute(part, course.binding) for part in parts])
        if not desire.holds(self.beliefs):
            self._push(intention, Frame(desire))

    def _select(self, intention: Intention, frame: Frame) -> bool:
        profile = self.profile
        if frame.thought is not None or frame.failures >= profile.max_failures:
            return False
        if profile.wander:
            if self.choose(intention, vigilance=0) is None:
                frame.tried.clear()
            if frame.draft:
                return False
        option = self.choose(intention)
        if option is None and frame.agenda and frame.agenda.stale:
            frame.agenda.refresh()
            option = self.choose(intention)
        if option is not None:
            frame.course = self._begun(intention, self.adopt(intention, option))
        return option is not None

    def _take_in_passing(self, intention: Intention) -> bool:
        if intention.passing or not self.selector.ranking(_NOTHING):
            return False
        if intention.glanced == self.beliefs.fingerprint:
            return False
        option = self._choose(intention, _NOTHING)
        if option is None:
            intention.glanced = self.beliefs.fingerprint
            return False
        intention.passing = True
        self._push(intention, Frame(_NOTHING, self.adopt(intention, option), passing=True))
        return True

    def _improvise(self, intention: Intention, frame: Frame) -> bool:
        if frame.draft is None:
            self._open_draft(intention, frame)
        while frame.improviser < len(self.improvisers):
            proposal = self.improvisers[frame.improviser](self, intention)
            if proposal is Status.RUNNING:
                return True
            frame.thought = None
            if isinstance(proposal, Frame):
                proposal.borrowed = True
                self._push(intention, proposal)
                return False
            frame.improviser += 1
        self._fail(intention)
        return False

    def _succeed(self, intention: Intention) -> None:
        frame = intention.frames.pop()
        self._release(intention, frame, success=True)
        if self.learner and frame.draft and intention.history is not None:
            self.learner(frame.draft, intention.history[frame.draft.start :])
        if not intention.frames:
            intention.status = Status.SUCCEEDED
        elif frame.borrowed:
            parent = intention.frames.top()
            self._advance(intention, parent, frame.desire.parts)
            if parent.draft:
                parent.draft.subgoals.push(Achieve(frame.desire.parts))

    def _conclude(self, intention: Intention, frame: Frame, course: Course) -> None:
        """Deal with a body that ran out, or broke, before the frame's desire held."""
        lent = frame.borrowed or frame.passing
        if not (lent or self.profile.retry):
            self._give_up(intention)
            return
        goal = course.option.goal if course.option else None
        success = not course.broken and (goal is None or Desire(goal).holds(self.beliefs))
        self._release(intention, frame, success)
        if lent:
            intention.frames.pop()
        if frame.passing:
            intention.passing = False
        elif success:
            self._advance(intention, intention.frames.top(), goal or ())
        else:
            self._set_back(intention, intention.frames.top(), improvised=lent)

    def _advance(self, intention: Intention, frame: Frame, achieved: Sequence[Condition]) -> None:
        frame.failures = frame.improviser = 0
        if frame.agenda:
            for part in achieved:
                frame.agenda.settle(part)
        if frame is intention.root:
            intention.setbacks = 0

    def _set_back(self, intention: Intention, frame: Frame, improvised: bool) -> None:
        intention.setbacks += 1
        frame.failures += 1
        if improvised and frame.failures >= self.profile.max_failures:
            frame.improviser += 1

    def _fail(self, intention: Intention) -> None:
        """Give up the top frame's desire, and with it the rest of the plan that posted it."""
        intention.frames.pop()
        if not intention.frames:
            intention.status = Status.FAILED
        elif course := intention.frames.top().course:
            course.abandon()

    def _give_up(self, intention: Intention) -> None:
        while intention.frames:
            self._release(intention, intention.frames.pop(), success=False)
        intention.status = Status.FAILED

    def _push(self, intention: Intention, frame: Frame) -> None:
        if frame.course:
            self._begun(intention, frame.course)
        if intention.frames.full:
            self._give_up(intention)
        else:
            intention.frames.push(frame)

    def _begun(self, intention: Intention, course: Course) -> Course:
        course.mark = self.world.mark(), len(intention.history or ())
        return course

    def _release(self, intention: Intention, frame: Frame, success: bool) -> None:
        """End a frame's course: credit its plan and, if it failed, undo it where that can be."""
        course, frame.course = frame.course, None
        if course is None:
            return
        if course.choice:
            intention.stacked.discard(course.choice)
            if self.profile.reinforce and course.choice[0] in self.library.weights:
                self.library.reinforce(course.choice[0], success)
        point, length = course.mark
        if not success and point is not None:
            self.beliefs.undo(point)
            if intention.history:
                del intention.history[length:]

    def _open_draft(self, intention: Intention, frame: Frame) -> None:
        if self.learner and intention.history is not None:
            beliefs, start = self.beliefs, len(intention.history)
            frame.draft = Draft(beliefs.copy(), beliefs.fingerprint, frame.desire, start)

    def _choose(
        self,
        intention: Intention,
        desire: Desire,
        agenda: Agenda | None = None,
        vigilance: float | None = None,
    ) -> Option | None:
        tried, stacked = intention.frames.top().tried, intention.stacked

        def barred(node: int, values: Values) -> bool:
            choice = self._choice(node, values)
            return choice in tried or choice in stacked

        return self.chooser.choose(desire, agenda, barred, vigilance)

    def _choice(self, node: int, values: Values) -> Choice:
        return node, values, self.beliefs.fingerprint if self.profile.recursion else 0
