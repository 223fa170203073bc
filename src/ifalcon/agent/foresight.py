"""Rehearsing an intention in the model before acting on it.

The same cycle runs a twin of the intention in a world that can undo. The choices that survive its
backtracking become a script, which the real intention follows for as long as nothing surprises it.
"""

import copy
from dataclasses import dataclass, replace

from ifalcon.agent.acting import Actor
from ifalcon.agent.cycle import Cycle, Improviser
from ifalcon.agent.improvisers import LookAhead, is_search
from ifalcon.agent.intention import Course, Cue, Frame, Intention
from ifalcon.agent.reasons import obstacle
from ifalcon.agent.stack import cleanup, set_back, unwind
from ifalcon.agent.world import FAILED, RUNNING, Rehearsal
from ifalcon.model.domain import GroundAction
from ifalcon.plans.plan import Source, Step


@dataclass(frozen=True)
class Foresight:
    """Looks at most `horizon` actions ahead, and looks again from there if it met trouble."""

    horizon: int

    def __call__(self, cycle: Cycle, intention: Intention) -> bool:
        """Rehearse, and return whether the budget ran out first."""
        trial = intention.trial
        if intention.root.passing:
            trial = None
        elif isinstance(trial, _Trial):
            if not trial.advance(self.horizon):
                return True
        else:
            with cycle.beliefs.supposing():
                trial = _Trial(cycle, intention, apart=False)
                finished = trial.advance(self.horizon)
            if not finished:  # Between steps the real beliefs are needed, so go on with a copy.
                intention.trial = _Trial(cycle, intention, apart=True)
                return True
        intention.trial, intention.unrehearsed = None, False
        intention.rehearsed_at = intention.actions
        if trial:
            trial.hand_over()
        return False


class _Trial:
    """One rehearsal: with the plans and, if they fail, by a search for the whole desire."""

    def __init__(self, cycle: Cycle, intention: Intention, apart: bool) -> None:
        self.real, self.intention = cycle, intention
        self.searchers = [each for each in cycle.improvisers if is_search(each)]
        self.stage = _imagined(cycle, self.searchers, apart)
        self.start = self.stage.beliefs.mark()
        self.fingerprint = cycle.beliefs.fingerprint
        self.frames = list(intention.frames)
        self.whole = self.troubled = self.written = False
        self.barred = False  # The plans ended at a step that is ruled out.
        self.misfit = False  # A written plan failed by the model, and not by such a rule.
        self.trouble = ""  # Why the course that is about to end broke.
        self._begin([self._twin_of(frame) for frame in self.frames])
        self.twin.stacked = set(intention.stacked)

    def advance(self, horizon: int) -> bool:
        """Go on until there is a verdict, and return whether there is one."""
        stage = self.stage
        budget = stage.budget = self.real.budget
        while True:
            twin = self.twin
            while stage.step(twin) is RUNNING and twin.actions < horizon:
                twin.objected = False
                if budget.seconds is not None and budget.exhausted:
                    return False
            self.barred |= twin.objected and not self.whole
            if twin.status is not FAILED or self.whole or not self._search_whole():
                return True

    def hand_over(self) -> None:
        real, intention, twin = self.real, self.intention, self.twin
        intention.drop_script()
        if twin.status is FAILED:
            intention.vetoed = intention.vetoed or twin.vetoed
            intention.gave_up |= twin.gave_up
            if self._is_conclusive() and self._restart_from(1):
                others = (k for k, each in enumerate(real.improvisers) if not is_search(each))
                root = intention.root
                root.failures = real.profile.all_failures
                root.improviser = max(root.improviser, next(others, len(real.improvisers)))
            return
        kept = self.cues.count(None)
        begun = [depth for depth, frame in enumerate(self.frames, 1) if frame.course]
        broken = self.whole or kept < len(begun)
        if broken and not self._restart_from(1 if self.whole else begun[kept]):
            return
        for depth, course in zip(begun[:kept], self.under_way, strict=False):
            if real_course := self.frames[depth - 1].course:
                real_course.rehearsed = course.binding
        intention.script.extend(self.cues[kept:])
        if twin.status is RUNNING and self.troubled:
            intention.script.append(None)

    def began(self, intention: Intention, frame: Frame, course: Course) -> None:
        self.places[id(course)] = len(self.cues), intention.actions
        self.written |= course.source is Source.WRITTEN
        intention.objected = False
        if not frame.passing:
            wanted, state = intention.frames.top().desire.parts, self.stage.beliefs.fingerprint
            self.cues.append(Cue(len(intention.frames), wanted, course, state))

    def ended(self, frame: Frame, course: Course, success: bool | None) -> None:
        place, actions = self.places.pop(id(course))
        if success is not False:
            return
        self.troubled = True
        self.misfit |= course.source is Source.WRITTEN and not self.twin.objected
        if course.laps:  # Only its last time round is undone.
            course.laps -= 1
            place += self.cues[place] is not None
        else:
            self.twin.actions = actions  # What is undone brings the horizon no nearer.
        del self.cues[place:]
        if course.option:
            reason = self.trouble or "it does not reach its goal"
            self.intention.foreseen[course.option.candidate.node, frame.desire.parts] = reason
        self.trouble = ""

    def refused(self, intention: Intention, course: Course, step: Step | GroundAction) -> None:
        if self.intention.observer:
            self.trouble = obstacle(self.stage, intention, course, step)

    def stuck(self, intention: Intention, frame: Frame) -> None:
        if self.intention.observer:
            self.trouble = f"nothing achieves its subgoal {frame.desire}"

    def _is_conclusive(self) -> bool:
        """Sensors may know more than the model. So may a plan's writer, but the rules bind both."""
        beliefs = self.real.beliefs
        if self.written and (self.misfit or not self.barred):
            return False
        current = beliefs.fingerprint == self.fingerprint
        return current and not beliefs.unknown and beliefs.domain.modelled

    def _twin_of(self, frame: Frame) -> Frame:
        course = frame.course
        if course:
            self.written |= course.source is Source.WRITTEN
            course = replace(course, binding=dict(course.binding), mark=(self.start, 0), laps=0)
        twin = replace(frame, course=course, agenda=None, draft=None, thought=None, reached=None)
        twin.tried, twin.misses = set(frame.tried), dict(frame.misses or {})
        return twin

    def _begin(self, frames: list[Frame]) -> None:
        twin = self.twin = Intention.of(frames, False, self.intention.frames.capacity)
        twin.observer, twin.shunned = self, self.intention.shunned
        # A course that is already under way has None for its cue.
        courses = self.under_way = [frame.course for frame in frames if frame.course]
        self.cues: list[Cue | None] = [None] * len(courses)
        self.places = {id(course): (place, 0) for place, course in enumerate(courses)}

    def _search_whole(self) -> bool:
        """Goals that were met one by one may have led into a dead end."""
        searchers = [s for s in self.searchers if isinstance(s, LookAhead) and not s.piecemeal]
        spent = self.frames[0].improviser >= len(self.searchers)
        if spent or not searchers or not (self.twin.actions or len(self.frames) > 1):
            return False
        vetoed, self.whole = self.twin.vetoed, True
        self.stage.beliefs.undo(self.start)
        self.stage.improvisers = searchers
        self._begin([Frame(self.frames[0].desire, failures=self.stage.profile.all_failures)])
        self.twin.vetoed = vetoed
        return True

    def _restart_from(self, depth: int) -> bool:
        """Have the real frame at a depth choose afresh. Return False if a clean-up comes first."""
        above = list(enumerate(self.intention.frames, 1))[depth:]
        if any(frame.cleaning for _, frame in above):
            return False
        untidy = [k for k, frame in above if frame.course and cleanup(self.real, frame.course)]
        self._break_off(max(untidy, default=depth))
        return not untidy

    def _break_off(self, depth: int) -> None:
        real, intention = self.real, self.intention
        deeper = len(intention.frames) > depth
        unwind(real, intention, depth)
        frame = intention.frames.top()
        if course := frame.course:
            course.abandon()
            course.resumed = True  # It has not failed yet, so it takes no blame.
        elif deeper:
            set_back(real, intention, frame, improvised=True)


def _imagined(cycle: Cycle, improvisers: list[Improviser], apart: bool) -> Cycle:
    """Return the cycle in a world that can undo: on its own beliefs, or `apart` on a copy."""
    if apart:
        stage = Cycle(
            Rehearsal(cycle.beliefs.copy()), cycle.library, seed=cycle.rng.getrandbits(31)
        )
    else:
        stage = copy.copy(cycle)
        stage.world = Rehearsal(cycle.beliefs, cycle.world.dynamics)
    stage.actor = Actor(stage.world, cycle.actor.constraints)
    stage.improvisers, stage.profile = improvisers, replace(cycle.profile, reinforce=False)
    stage.learner = stage.foresight = None
    return stage
