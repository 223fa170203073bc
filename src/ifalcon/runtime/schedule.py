"""Deliberation: which job has the agent's attention, and what becomes of those that end."""

import bisect
import math
from collections.abc import Callable
from typing import NamedTuple

from ifalcon.agent.cycle import Cycle
from ifalcon.agent.intention import Intention
from ifalcon.agent.reconsideration import attained, reconsider
from ifalcon.agent.world import Status
from ifalcon.errors import InputError
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import Literal
from ifalcon.model.matching import holds
from ifalcon.runtime.body import Body
from ifalcon.runtime.jobs import Cause, Commitment, Job, Outcome, State
from ifalcon.runtime.perception import Changes

_READY = (State.QUEUED, State.RUNNING, State.PREEMPTED)
_MISHAPS = {
    Cause.ACTION_FAILED: "failed",
    Cause.NO_EFFECT: "had no effect",
    Cause.TIMED_OUT: "timed out",
}
_LONGEST_PAUSE = 256  # Steps between two attempts at a goal that keeps failing.


class Doubt(NamedTuple):
    """The beliefs that hang on an action whose end is unknown: without it, and with it."""

    before: Changes
    after: Changes


class Schedule:
    """Runs the job with the highest priority, then the earliest deadline, then the oldest."""

    def __init__(self, cycle: Cycle, body: Body) -> None:
        self.cycle, self.body, self.beliefs = cycle, body, body.beliefs
        self.jobs: list[Job] = []  # Those not done, the most urgent first.
        self.focus: Job | None = None
        self.settled = True  # Whether the focus stands without another look.
        self.steps = self.issued = 0
        self.doubts: dict[Job, Doubt] = {}
        self.on_begin: list[Callable[[Job], object]] = []
        self.on_move: list[Callable[[Job], object]] = []
        self.on_attempt: list[Callable[[Job], object]] = []  # Told when an attempt has ended.
        self._watched: dict[Job, None] = {}
        self._timed: list[Job] = []  # Those with deadlines, the earliest first.
        self._surprised = False
        body.on_news.append(self.notice)

    def add(self, job: Job) -> Job:
        bisect.insort(self.jobs, job, key=_urgency)
        self.issued = max(self.issued, job.number)
        if job.deadline < math.inf:
            bisect.insort(self._timed, job, key=_lateness)
        if job.commitment is Commitment.BLIND or job.motive or job.trigger:
            self._watched[job] = None
        self.move(job, job.state)
        return job

    def move(self, job: Job, state: State) -> None:
        job.state, self.settled = state, False
        for listener in self.on_move:
            listener(job)

    def notice(self, changes: Changes) -> None:
        """Take note of changes that the model did not foretell."""
        self._surprised, self.settled = True, False
        if any(atom[0] not in self.beliefs.domain.changing for atom in changes):
            self.cycle.routes.forget()

    def deliberate(self) -> Job | None:
        """Return the job to advance in this step. There is none while an action is stopping."""
        while self._timed and self.body.clock() >= self._timed[0].deadline:
            self._lapse(self._timed[0], State.FAILED, Cause.DEADLINE, "its deadline passed")
        for job in list(self._watched):
            self._review(job)
        for job, doubt in list(self.doubts.items()):
            if job.in_doubt:
                self._weigh(job, doubt)
        chosen = next((job for job in self.jobs if job.state in _READY), None)
        if not self._make_way(chosen):
            self.settled = False
            return None
        if chosen is not self.focus or (chosen and chosen.state is not State.RUNNING):
            self._turn_to(chosen)
        elif chosen and chosen.intention and self._surprised and not chosen.intention.pending:
            reconsider(self.cycle, chosen.intention)
        if not (chosen and chosen.intention and chosen.intention.pending):
            self._surprised = False
        self.settled = not (self._watched or self._timed or self._surprised or self.doubts)
        return chosen

    def conclude(self, job: Job) -> None:
        """Deal with a job whose intention has ended."""
        if job.done:
            return
        assert job.intention
        met = job.intention.status is Status.SUCCEEDED
        state = State.SUCCEEDED if met else State.FAILED
        why = (None, "", None) if met else self._diagnose(job.intention)
        if job.trigger is None and (met or job.commitment is not Commitment.BLIND):
            self.close(job, state, *why)
        else:
            self._rest(job, Outcome(str(job.desire), state, job.actions, *why))

    def crash(self, error: Exception) -> None:
        """Fail every job. For a maintenance goal that is only the end of an attempt."""
        why = Cause.CRASHED, repr(error), error
        for job in list(self.jobs):
            if job.trigger is None:
                self.close(job, State.FAILED, *why)
            elif job.state in _READY and not (job is self.focus and self.body.activity):
                self._rest(job, Outcome(str(job.desire), State.FAILED, job.actions, *why))

    def close(
        self,
        job: Job,
        state: State,
        cause: Cause | None = None,
        detail: str = "",
        error: BaseException | None = None,
    ) -> None:
        self._record(job, Outcome(str(job.desire), state, job.actions, cause, detail, error))
        del self.jobs[bisect.bisect_left(self.jobs, _urgency(job), key=_urgency)]
        if job.deadline < math.inf:
            del self._timed[bisect.bisect_left(self._timed, _lateness(job), key=_lateness)]
        self._watched.pop(job, None)
        self.doubts.pop(job, None)
        self.move(job, state)

    def doubt(self, job: Job) -> None:
        """Hold a job whose action was cut off, and make what the action would change unknown."""
        assert job.intention
        step, perception = job.intention.pending, self.body.perception
        assert step
        before = {atom: perception.read(atom) for atom in perception.touched(step)}
        with self.beliefs.supposing():
            self.body.dynamics.apply(step)
            after = {atom: perception.read(atom) for atom in before}
        moot = [atom for atom in before if before[atom] != after[atom]]
        self.body.forsake()
        self.focus = None
        perception.observe(dict.fromkeys(moot))
        if not job.done:
            self.hold(job, Doubt(*({a: side[a] for a in moot} for side in (before, after))))

    def hold(self, job: Job, doubt: Doubt) -> None:
        """Have a job wait for word of its pending action, as will any other that comes to it."""
        assert job.intention
        job.in_doubt, self.doubts[job] = job.intention.pending, doubt
        self.body.holds_back = self._holds_back
        self.move(job, State.IN_DOUBT)

    def resolve(self, job: Job, happened: bool) -> None:
        if job not in self.doubts:
            raise InputError(f"job {job.number} has no action in doubt")
        doubt, perception = self.doubts[job], self.body.perception
        readings = doubt.after if happened else doubt.before
        perception.observe({a: v for a, v in readings.items() if perception.read(a) is None})
        for each in [each for each in self.doubts if each.in_doubt == job.in_doubt]:
            assert each.intention
            del self.doubts[each]
            self.cycle.actor.settle(each.intention, happened)
            each.in_doubt = None
            self.move(each, State.PREEMPTED)

    def _holds_back(self, step: GroundAction) -> bool:
        doubt = next((doubt for job, doubt in self.doubts.items() if job.in_doubt == step), None)
        if doubt and (job := self.focus):
            self.focus = None
            self.hold(job, doubt)
        return doubt is not None

    def _weigh(self, job: Job, doubt: Doubt) -> None:
        """Resolve a doubt once every fact that hangs on it has been seen, and all agree."""
        facts = [atom for atom in doubt.after if atom[0] not in self.beliefs.domain.functions]
        for happened, side in enumerate(doubt):
            if facts and all(side[a] is self.body.perception.read(a) is not None for a in facts):
                self.resolve(job, bool(happened))
                return

    def _lapse(self, job: Job, state: State, cause: Cause, detail: str) -> None:
        """End a job that may go on no longer. It has succeeded if its goal happens to hold."""
        if job.desire.holds(self.beliefs):
            self.close(job, State.SUCCEEDED)
        else:
            self.close(job, state, cause, detail)

    def _review(self, job: Job) -> None:
        beliefs = self.beliefs
        if job.motive and not holds(job.motive, beliefs):
            self._lapse(job, State.DROPPED, Cause.UNMOTIVATED, f"{job.motive} no longer holds")
        elif job.state is State.WAITING and job.trigger is None and job.desire.holds(beliefs):
            self.close(job, State.SUCCEEDED)
        elif job.state is State.WAITING:
            step, stale = job.not_before
            due = self.steps >= step and (self._surprised or beliefs.fingerprint != stale)
            if self._surprised:
                job.not_before = step, None
            if due and (job.trigger is None or holds(job.trigger, beliefs)):
                self.move(job, State.QUEUED)

    def _make_way(self, chosen: Job | None) -> bool:
        """Halt the running action unless it is still wanted, and return whether all is clear."""
        intention = self.focus.intention if self.focus else None
        if intention is None or intention.pending is None:
            return True
        met = attained(self.cycle, intention) if self._surprised else None
        if chosen is self.focus and met is None and not self.body.halting:
            constraints, step = self.cycle.actor.constraints, intention.pending
            if not (self._surprised and constraints.must_stop(self.body.dynamics, step)):
                return True
        if met is not None:  # Sensors may see an action's work before its handler returns.
            wanted = list(intention.frames)[met - 1].desire.parts
            deletes, adds = self.body.dynamics.changes(intention.pending)
            effects = [*(Literal(atom, False) for atom in deletes), *map(Literal, adds)]
            self.body.fulfilled = self.body.activity is not None and any(
                effect in wanted for effect in effects
            )
        return self.cycle.actor.halt(intention)

    def _turn_to(self, job: Job | None) -> None:
        if self.focus and self.focus is not job and self.focus.state is State.RUNNING:
            self.move(self.focus, State.PREEMPTED)
        self.focus = job
        if job is None:
            return
        if job.intention is None:
            job.intention = Intention(job.desire, False, self.cycle.profile.max_depth)
            job.intention.recent = job.recent
            job.intention.unrehearsed = True
            for listener in self.on_begin:
                listener(job)
        elif job.intention.pending is None:
            reconsider(self.cycle, job.intention, resumed=True)
        self.move(job, State.RUNNING)

    def _rest(self, job: Job, outcome: Outcome) -> None:
        """Have a job wait for its next attempt."""
        self._record(job, outcome)
        cause = outcome.cause
        # A goal that wakes again with nothing done must leave other jobs their turn too.
        idle = job.intention is not None and not job.intention.actions
        job.spent, job.intention = job.actions, None
        job.failures = job.failures + 1 if cause or idle else 0
        pause = min(2 ** min(job.failures, 16), _LONGEST_PAUSE) if job.failures else 0
        may_pass = cause in (None, Cause.CRASHED, *_MISHAPS)
        job.not_before = self.steps + pause, None if may_pass else self.beliefs.fingerprint
        if job.state is not State.SUSPENDED:
            self.move(job, State.WAITING)

    def _record(self, job: Job, outcome: Outcome) -> None:
        job.ending = outcome
        for listener in self.on_attempt:
            listener(job)

    def _diagnose(self, intention: Intention) -> tuple[Cause, str, BaseException | None]:
        failure = self.body.last_failure
        if failure and failure.cause and failure.action in intention.failed:
            times = intention.failed[failure.action]
            verb = _MISHAPS[failure.cause]
            raised = f", raising {failure.error!r}" if failure.error else ""
            detail = f"{failure.action} {verb} {times} time{'s' * (times != 1)}{raised}"
            return failure.cause, detail, failure.error
        if intention.withheld:
            return Cause.ABSTAINED, f"the guess {intention.withheld} was not taken", None
        if intention.vetoed:
            return Cause.FORBIDDEN, intention.vetoed, None
        if intention.gave_up:
            return Cause.GAVE_UP, "it met a limit of look-ahead or of the profile", None
        unmet = [part for part in intention.root.desire.parts if not holds(part, self.beliefs)]
        detail = f"nothing achieves {' and '.join(map(str, unmet[:3]))}"
        if forbidden := self.cycle.actor.constraints.forbidden:
            detail += f" while avoiding {' and '.join(map(str, forbidden[:3]))}"
        return Cause.NO_WAY, detail, None


def _urgency(job: Job) -> tuple[float, float, int]:
    return -job.priority, job.deadline, job.number


def _lateness(job: Job) -> tuple[float, int]:
    return job.deadline, job.number
