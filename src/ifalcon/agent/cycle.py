"""The agent cycle of iFALCON (Subagdja and Tan, 2009): critic, execute, select, improvise, learn.

Solving a problem, driving a robot and replaying the paper all run this cycle. They differ in the
world, the improvisers, the learner and the profile.
"""

import random
from collections.abc import Callable, Sequence
from typing import Protocol

from ifalcon.agent import stack
from ifalcon.agent.acting import Actor
from ifalcon.agent.choice import Chooser, Option
from ifalcon.agent.intention import Choice, Course, Deed, Draft, Frame, Intention
from ifalcon.agent.profile import DEFAULT, Profile
from ifalcon.agent.reasons import preconditions, unmet_context
from ifalcon.agent.world import RUNNING, Status, World
from ifalcon.model.logic import Condition, ground, is_variable, substitute
from ifalcon.plans.desire import Agenda, Desire
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Achieve, Do, Source
from ifalcon.plans.recipe import OpenSubgoal, Recipe, Values
from ifalcon.plans.selection import Candidate, Selector
from ifalcon.search.budget import Budget
from ifalcon.search.routes import Routes

_MEMORY = 4096  # Choices that a frame remembers.
_LAPS = 16  # Those of a plan that calls itself which are all remembered; later, ever fewer are.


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
        self.actor = Actor(world)
        self.budget = Budget()
        self._ground: dict[tuple[Recipe, int], Desire] = {}  # Subgoals keep what they compile.
        self._nothing = Desire(())  # What plans that are taken in passing answer.
        self.foresight: Callable[[Cycle, Intention], bool] | None = None  # True if it paused.
        self.cleanups: dict[str, Sequence[Condition]] = {}  # What to achieve if a plan fails.

    def intend(self, desire: Desire, keep_history: bool = True) -> Intention:
        intention = Intention(desire, keep_history, self.profile.max_depth)
        if (
            keep_history and not self.profile.wander
        ):  # Whole successes are reviewed too, for their detours.
            stack.open_draft(self, intention, intention.root)
        return intention

    def run(self, intention: Intention, budget: Budget | None = None) -> Status:
        """Step until the intention ends, or the budget does."""
        self.budget = budget = budget or Budget()
        while self.step(intention) is RUNNING and not budget.exhausted:
            pass
        return intention.status

    def step(self, intention: Intention) -> Status:
        """Think until an action is taken or polled, an improviser pauses, or the intention ends."""
        if intention.pending:
            course = intention.frames.top().course
            assert course
            self.actor.perform(intention, course, intention.pending)
            return intention.status
        while intention.status is RUNNING and not self._turn(intention):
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
        plan = option.candidate.plan
        choice = self._try(intention, intention.frames.top(), option)
        return Course(plan.body, source or plan.origin, option, option.binding, 0, choice)

    def _turn(self, intention: Intention) -> bool:
        """Go once round the cycle, and return whether to pause."""
        frame, profile = intention.frames.top(), self.profile
        course, root = frame.course, intention.root
        if intention.cycles > profile.max_cycles or intention.setbacks > profile.max_setbacks:
            stack.give_up(self, intention)
        elif not frame.passing and frame.desire.holds(self.beliefs):
            stack.succeed(self, intention)
        elif profile.watchful and frame is not root and root.desire.holds(self.beliefs):
            stack.unwind(self, intention, 1)
        elif intention.unrehearsed and self.foresight:
            return self.foresight(self, intention)
        elif course is not None and course.cursor == len(course.body):
            stack.conclude(self, intention, frame, course)
        elif self.selector.ranking(self._nothing) and self._take_in_passing(intention):
            pass
        elif course is not None:
            return self._execute(intention, frame, course)
        elif intention.script:
            self._follow(intention, frame)
        elif not self._select(intention, frame):
            return self._improvise(intention, frame)
        return False

    def _execute(self, intention: Intention, frame: Frame, course: Course) -> bool:
        step = course.body[course.cursor]
        course.cursor += 1
        if isinstance(step, Achieve):
            if not self._post(intention, frame, course, step):
                return False
            assert frame.course
            course = frame.course
            step, course.cursor = course.body[0], 1
            assert not isinstance(step, Achieve)
        action = self.actor.instance(intention, course, step)
        if action is None:
            if not (course.resumed and isinstance(step, Do) and self._repair(intention, course)):
                self._refuse(intention, course)
        elif intention.actions == self.profile.max_actions:
            stack.give_up(self, intention)
        else:
            intention.actions += 1
            self.actor.perform(intention, course, action)
        return action is not None

    def _refuse(self, intention: Intention, course: Course) -> None:
        if intention.observer:
            intention.observer.refused(intention, course, course.body[course.cursor - 1])
        course.abandon()

    def _repair(self, intention: Intention, course: Course) -> bool:
        """Win back the precondition that a step lost while other work came in between."""
        step = course.body[course.cursor - 1]
        assert isinstance(step, Do)
        atom = ground(step.atom, course.binding)
        if course.repaired >= course.cursor or any(map(is_variable, atom)):
            return False
        course.repaired, course.cursor = course.cursor, course.cursor - 1
        stack.push(self, intention, Frame(Desire(preconditions(self.beliefs, atom))))
        return True

    def _post(self, intention: Intention, frame: Frame, course: Course, step: Achieve) -> bool:
        """Post a subgoal, and return whether the frame is at once at the first action of a plan."""
        if course.option is None:
            self._push(intention, course, Desire(step.goal))
            return False
        recipe, parts = course.option.candidate.recipe, step.goal
        last = course.cursor == len(course.body)
        if last and recipe.recurs and frame.desire.only and self.profile.recursion:
            return self._recur(intention, frame, course)
        if subgoal := recipe.open_subgoals(self.beliefs.domain.changing).get(course.cursor - 1):
            if not self._bind_late(frame, course, subgoal):
                self._refuse(intention, course)
                return False
            parts = subgoal.targets
        desire: Desire | None
        if recipe.step_variables[course.cursor - 1]:
            desire = Desire([substitute(part, course.binding) for part in parts])
        elif not (desire := self._ground.get(key := (recipe, course.cursor))):
            desire = self._ground[key] = Desire(parts)
        if not desire.holds(self.beliefs):
            self._push(intention, course, desire)
        return False

    def _push(self, intention: Intention, course: Course, desire: Desire) -> None:
        if self.profile.recursion and intention.is_circular(desire, self.beliefs.fingerprint):
            self._refuse(intention, course)
        else:
            stack.push(self, intention, Frame(desire))

    def _bind_late(self, frame: Frame, course: Course, subgoal: OpenSubgoal) -> bool:
        assert course.option
        if course.rehearsed and all(name in course.rehearsed for name in subgoal.sought):
            course.binding.update({name: course.rehearsed[name] for name in subgoal.sought})
            return True
        assert course.choice
        node, _, state = course.choice
        binding = self.chooser.complete(
            course.option.candidate.recipe,
            course.cursor - 1,
            subgoal,
            course.binding,
            barred=lambda values: (node, values, state) in frame.tried,
        )
        if binding:
            course.binding.update(binding)
            course.late = course.late or (node, tuple(binding.values()), state)
        return bool(binding)

    def _recur(self, intention: Intention, frame: Frame, course: Course) -> bool:
        """The subgoal is this frame's own desire, so the frame will do.

        So will the course, if it is all actions and wins again with the same binding.
        """
        option = course.option
        assert option
        if course.encores:
            course.encores -= 1
        else:
            flat = course.cursor > 1 and not option.candidate.recipe.delegates
            winner = None
            if flat and not (frame.borrowed or intention.script or course.stumbled):
                incumbent = (course.laps or course.tail_called) and not frame.misses
                winner = self._again(intention, frame, option) if incumbent else None
                winner = winner or self._choose(intention, frame.desire)
            if winner is not option and winner != option:
                return self._hand_on(intention, frame, option, winner)
        laps = course.laps = course.laps + 1
        if laps < _LAPS or not laps & (laps - 1):  # Brent's way to notice a loop of any length.
            assert course.choice
            intention.stacked.discard(course.choice)
            course.choice = self._try(intention, frame, option)
        if len(course.binding) > len(option.values):  # Its actions bound more.
            course.binding = option.binding
        course.resumed, course.repaired = False, 0
        if course.mark[0] is not None:
            course.mark = self.world.mark(), len(intention.history or ())
        intention.cycles += 2
        return True

    def _again(self, intention: Intention, frame: Frame, option: Option) -> Option | None:
        """Spare a looping plan the whole competition, if it plainly wins. It keeps a tie."""
        beliefs, desire, (candidate, last) = self.beliefs, frame.desire, option
        for group in self.selector.ranking(desire):
            for rival in group:
                if rival.node == candidate.node:
                    values = next(candidate.recipe.exact(desire, None, beliefs), None)
                    choice = candidate.node, values, beliefs.fingerprint
                    if values is None or choice in frame.tried or choice in intention.stacked:
                        return None
                    return option if values == last else Option(candidate, values)
            for _, _, other, unwanted, unmet in group:
                if unwanted or unmet or next(other.exact(desire, None, beliefs), None) is not None:
                    return None
        return None

    def _hand_on(
        self, intention: Intention, frame: Frame, option: Option, winner: Option | None
    ) -> bool:
        """End a course at its call to itself. A run of calls to one plan is credited once."""
        same = winner is not None and winner.candidate is option.candidate
        frame.borrowed = False
        stack.release(self, intention, frame, success=True, credit=not same)
        if winner:
            frame.course = self.adopt(intention, winner)
            frame.course.tail_called = same
            stack.begin(self, intention, frame)
        return same

    def _follow(self, intention: Intention, frame: Frame) -> None:
        """Take the choice that worked in rehearsal or, if it is out of place, rehearse again."""
        cue = intention.script.popleft()
        if cue and (cue.depth, cue.wanted) == (len(intention.frames), frame.desire.parts):
            option, source = cue.course.option, cue.course.source
            if option is None:
                assert cue.course.desire
                stack.borrow(
                    self, intention, Frame(cue.course.desire, Course(cue.course.body, source))
                )
                return
            recipe, foreseen = option.candidate.recipe, cue.state == self.beliefs.fingerprint
            if foreseen or unmet_context(recipe, option.binding, self.beliefs) is None:
                frame.course = self.adopt(intention, option, source)
                frame.course.encores, frame.course.rehearsed = cue.course.laps, cue.course.binding
                stack.begin(self, intention, frame)
                return
        intention.drop_script()
        intention.unrehearsed = intention.actions != intention.rehearsed_at

    def _select(self, intention: Intention, frame: Frame) -> bool:
        profile = self.profile
        if frame.thought is not None or frame.failures >= profile.all_failures:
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
            frame.course = self.adopt(intention, option)
            stack.begin(self, intention, frame)
        return option is not None

    def _take_in_passing(self, intention: Intention) -> bool:
        if intention.passing or intention.glanced == self.beliefs.fingerprint:
            return False
        option = self._choose(intention, self._nothing)
        if option is None:
            intention.glanced = self.beliefs.fingerprint
            return False
        intention.passing = True
        stack.push(
            self, intention, Frame(self._nothing, self.adopt(intention, option), passing=True)
        )
        return True

    def _improvise(self, intention: Intention, frame: Frame) -> bool:
        if frame.draft is None:
            stack.open_draft(self, intention, frame)
        allowed = self.profile.max_improvisations + len(frame.desire.parts)
        intention.gave_up |= frame.improvisations >= allowed
        while frame.improviser < len(self.improvisers) and frame.improvisations < allowed:
            proposal = self.improvisers[frame.improviser](self, intention)
            if proposal is RUNNING:
                return True
            frame.thought = None
            if isinstance(proposal, Frame):
                stack.borrow(self, intention, proposal)
                return False
            frame.improviser += 1
        stack.fail(self, intention)
        return False

    def _try(self, intention: Intention, frame: Frame, option: Option) -> Choice:
        choice = option.candidate.node, option.values, self._state()
        if len(frame.tried) > _MEMORY:
            frame.tried.clear()
        frame.tried.add(choice)
        intention.stacked.add(choice)
        return choice

    def _choose(
        self,
        intention: Intention,
        desire: Desire,
        agenda: Agenda | None = None,
        vigilance: float | None = None,
    ) -> Option | None:
        frame, stacked, state = intention.frames.top(), intention.stacked, self._state()
        profile = self.profile
        spare = profile.spare_failures and frame.failures >= profile.max_failures
        allowed = 1 if spare else profile.max_bindings

        def barred(candidate: Candidate, values: Values) -> bool:
            choice = candidate.node, values, state
            if choice in frame.tried or choice in stacked:
                return True
            misses = frame.misses.get(Option(candidate, values).aim, 0) if frame.misses else 0
            return misses >= allowed

        return self.chooser.choose(desire, agenda, barred, vigilance)

    def _state(self) -> int:
        return self.beliefs.fingerprint if self.profile.recursion else 0
