"""Events for listeners, and the notes that a job keeps for `explain`.

Nothing is hooked up until somebody listens, except that a job's first choices are always noted.
"""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from ifalcon.agent.intention import Course, Frame, Intention
from ifalcon.agent.reasons import Rejection, obstacle, rejections
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import show
from ifalcon.plans.plan import Plan, Step
from ifalcon.plans.text import format_plan
from ifalcon.runtime.body import Result
from ifalcon.runtime.explanation import aim, basis, only_posts, purpose
from ifalcon.runtime.jobs import Job, State
from ifalcon.runtime.perception import Changes, snapshot, spelled
from ifalcon.runtime.schedule import Schedule
from ifalcon.runtime.trace import Event

NOTED_CHOICES = 64
"""How many of an attempt's choices have their rivals examined when nobody listens."""


class Reporter:
    """Observes whichever intention has the focus."""

    def __init__(self, name: str, schedule: Schedule) -> None:
        self.name, self.schedule = name, schedule
        self.cycle, self.body = schedule.cycle, schedule.body
        self.listeners: list[Callable[[Event], object]] = []
        self._sources: dict[Job, Counter[str]] = {}
        self._course: Course | None = None  # That of the running action.
        self._known: set[Job] = set()
        schedule.on_begin.append(self._begin)
        schedule.on_attempt.append(self._attempt)

    def add(self, listener: Callable[[Event], object]) -> None:
        if not self.listeners:
            self.schedule.on_move.append(self._move)
            self.body.before.append(self._act)
            self.body.after.append(self._result)
            self.body.on_news.append(self._news)
        self.listeners.append(listener)
        for job in self.schedule.jobs:
            if job not in self._known:
                self._move(job)
                if job.intention:
                    self._begin(job)

    def emit(self, event: str, job: Job | None = None, **fields: Any) -> None:
        """Tell the listeners. What one raises comes out of the step, once that is complete."""
        if not self.listeners:
            return
        job = job or self.schedule.focus
        record = {
            "event": event,
            "agent": self.name,
            "step": self.schedule.steps,
            "time": self.body.clock(),
            "job": job.number if job else None,
            **fields,
        }
        for listener in self.listeners:
            try:
                listener(record)
            except Exception as error:
                self.body.fault = error

    def note(self, text: str) -> None:
        if self.schedule.focus:
            self.schedule.focus.recent.append(text)

    def message(self, kind: str, other: Reporter, content: object) -> None:
        for each in (self, other):
            each.emit("message", kind=kind, sender=self.name, receiver=other.name, content=content)

    def learned(self, plan: Plan) -> None:
        self.emit("learned", plan=plan.name, text=format_plan(plan), plans=len(self.cycle.library))

    def began(self, intention: Intention, frame: Frame, course: Course) -> None:
        option, chooser = course.option, intention.frames.top()
        rejected = [] if frame.passing else rejections(self.cycle, intention, chooser, option)
        if only_posts(course):
            self._note_choice(f"for {chooser.desire}, chose the subgoal {course.desire}", rejected)
        else:
            self._note_choice(f"{purpose(course)}, chose {basis(course)}", rejected)
        if self.listeners:
            outer = (f.course for f in reversed(intention.frames) if f.course and f is not frame)
            depth = len(intention.frames) + (frame is not chooser)
            self._open(None, course, depth, next(outer, None), rejected)
        intention.choices += 1
        if intention.choices >= NOTED_CHOICES and not self.listeners:
            intention.observer = None

    def ended(self, frame: Frame, course: Course, success: bool | None) -> None:
        if success is False and not only_posts(course):
            self.note(f"{purpose(course)}, gave up {basis(course)}")
        if self.listeners:
            fields = _course_fields(course)
            self.emit("plan-end", **fields, succeeded=success, utility=self._utility(course))

    def refused(self, intention: Intention, course: Course, step: Step | GroundAction) -> None:
        reason = obstacle(self.cycle, intention, course, step)
        self.note(reason)
        self.emit("refused", **_course_fields(course), reason=reason)

    def stuck(self, intention: Intention, frame: Frame) -> None:
        rejected = rejections(self.cycle, intention, frame, None)
        self._note_choice(f"for {frame.desire}, found no way", rejected)
        depth = len(intention.frames)
        self.emit("stuck", goal=str(frame.desire), depth=depth, rejected=_listed(rejected))

    def _open(
        self,
        job: Job | None,
        course: Course,
        depth: int,
        outer: Course | None,
        rejected: list[Rejection],
    ) -> None:
        self.emit(
            "plan",
            job,
            **_course_fields(course),
            depth=depth,
            place=outer and outer.cursor - 1,
            body=[str(step) for step in course.body],
            utility=self._utility(course),
            rejected=_listed(rejected),
        )

    def _note_choice(self, text: str, rejected: list[Rejection]) -> None:
        self.note("\n".join([text, *(f"  not {each.plan}: {each.reason}" for each in rejected)]))

    def _utility(self, course: Course) -> float | None:
        library = self.cycle.library
        node = course.option.candidate.node if course.option else -1
        return library.utility(node) if node in library.weights else None

    def _begin(self, job: Job) -> None:
        assert job.intention
        job.intention.observer = self
        if self.listeners:
            beliefs = self.body.beliefs
            fields = {"domain": beliefs.domain.name, "goal": str(job.desire), **snapshot(beliefs)}
            self.emit("attempt", job, **fields)
            outer = None  # Plans are already open after a restore, or if the listener is late.
            for depth, frame in enumerate(job.intention.frames, 1):
                if frame.course:
                    self._open(job, frame.course, depth, outer, [])
                    outer = frame.course

    def _attempt(self, job: Job) -> None:
        outcome, intention = job.ending, job.intention
        assert outcome is not None
        if intention and not intention.frames and not outcome and intention.observer is None:
            self.stuck(intention, intention.root)
        if self.listeners:
            self.emit(
                "outcome",
                job,
                goal=outcome.goal,
                state=outcome.state,
                cause=outcome.cause,
                detail=outcome.detail,
                actions=intention.actions if intention else 0,
                sources=dict(self._sources.pop(job, {})),
                plans=len(self.cycle.library),
            )

    def _move(self, job: Job) -> None:
        if job not in self._known:
            self._known.add(job)
            self.emit(
                "goal",
                job,
                goal=str(job.desire),
                priority=job.priority,
                deadline=job.deadline if job.deadline < math.inf else None,
                commitment=job.commitment,
                trigger=job.trigger and str(job.trigger),
            )
        doubt = {"action": str(job.in_doubt)} if job.state is State.IN_DOUBT else {}
        self.emit("state", job, state=job.state, **doubt)
        if job.done:
            self._known.discard(job)

    def _act(self, step: GroundAction) -> None:
        job = self.schedule.focus
        assert job
        assert job.intention
        self._course = job.intention.frames.top().course
        assert self._course
        place = self._course.cursor - 1
        self.emit("action", action=str(step), **_course_fields(self._course), place=place)

    def _result(self, result: Result) -> None:
        job = self.schedule.focus
        if result.succeeded and job and self._course and not job.done:
            self._sources.setdefault(job, Counter())[self._course.source] += 1
        self.emit(
            "result",
            action=show(result.action.atom),
            succeeded=result.succeeded,
            cause=result.cause,
            error=repr(result.error) if result.error else None,
            changes=spelled(result.changes),
        )

    def _news(self, changes: Changes) -> None:
        self.emit("observed", changes=spelled(changes))


def _course_fields(course: Course) -> dict[str, Any]:
    return {
        "goal": aim(course),
        "plan": course.option.candidate.plan.name if course.option else None,
        "binding": dict(course.binding),
        "source": course.source,
    }


def _listed(rejected: list[Rejection]) -> list[dict[str, str | None]]:
    return [
        {"plan": plan, "reason": reason, "condition": None if part is None else str(part)}
        for plan, reason, part in rejected
    ]
