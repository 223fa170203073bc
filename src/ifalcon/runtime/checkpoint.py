"""Checkpoints: an agent's beliefs and jobs as JSON, each intention frame by frame."""

import json
import math
import re
from typing import Any

from ifalcon.agent.choice import Option
from ifalcon.agent.intention import NO_PLAN, Course, Frame, Intention
from ifalcon.errors import InputError, Position
from ifalcon.files import PathLike, parse_json, read_text, write_text
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import Condition, conjuncts
from ifalcon.plans.desire import Desire
from ifalcon.plans.fit import misfit
from ifalcon.plans.plan import Achieve, Do, Source, Step
from ifalcon.plans.recipe import Recipe
from ifalcon.plans.selection import Candidate
from ifalcon.plans.text import format_plan, parse_plans
from ifalcon.runtime.jobs import Cause, Commitment, Job, State
from ifalcon.runtime.perception import Changes, Perception, snapshot, spelled
from ifalcon.runtime.schedule import Doubt, Schedule
from ifalcon.runtime.trace import check_format

FORMAT, VERSION = "ifalcon-checkpoint", 1


def save(schedule: Schedule, path: PathLike) -> None:
    jobs, focus = list(schedule.jobs), schedule.focus
    if focus and focus.done and schedule.body.running:  # Its action has yet to stop.
        jobs.append(focus)
    record = {
        "format": FORMAT,
        "version": VERSION,
        "domain": schedule.beliefs.domain.name,
        **snapshot(schedule.beliefs),
        "never": [str(each) for each in schedule.cycle.actor.constraints.forbidden],
        "jobs": [_job_record(schedule, job) for job in jobs],
    }
    write_text(path, json.dumps(record, ensure_ascii=False) + "\n")


class Autosave:
    """Saves ahead of each action and, when called after a step, if anything has changed."""

    def __init__(self, schedule: Schedule, path: PathLike) -> None:
        self.schedule, self.path, self.unsaved = schedule, path, True
        body = schedule.body
        body.before.append(lambda _: save(schedule, path))
        for listeners in (body.after, body.on_news, schedule.on_move):
            listeners.append(self._touch)

    def __call__(self) -> None:
        if self.unsaved:
            save(self.schedule, self.path)
            self.unsaved = False

    def _touch(self, _: object) -> None:
        self.unsaved = True


def restore(schedule: Schedule, path: PathLike) -> list[Job]:
    """Read the whole file first, so that a bad one leaves the agent as it was."""
    position, beliefs = Position(str(path)), schedule.beliefs
    if schedule.body.running:
        raise InputError("an agent cannot be restored while it acts", position, "halt it first")
    text = read_text(path)
    try:
        record = parse_json(text)
    except ValueError as error:
        cause = f"this is not an ifalcon checkpoint, or it is damaged: {error}"
        raise InputError(cause, position) from None
    check_format(record, FORMAT, VERSION, position)
    if record.get("domain") != beliefs.domain.name:
        cause = f"this checkpoint is for {record.get('domain')!r}, not {beliefs.domain.name!r}"
        raise InputError(cause, position)
    try:
        reader = _Reader(schedule, record)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = error.cause if isinstance(error, InputError) else repr(error)
        hint = "restore it with the domain that it was saved with"
        cause = f"the checkpoint is damaged or does not fit: {cause}"
        raise InputError(cause, position, hint) from error
    return reader.install()


def _job_record(schedule: Schedule, job: Job) -> dict[str, Any]:
    left, intention = job.deadline - schedule.body.clock(), job.intention
    record = {
        "number": job.number,
        "goal": str(job.desire),
        "state": job.state,
        "priority": job.priority,
        "seconds_left": left if left < math.inf else None,
        "commitment": job.commitment,
        "motive": job.motive and str(job.motive),
        "trigger": job.trigger and str(job.trigger),
        "actions": job.actions,
        "frames": [_frame_record(frame) for frame in intention.frames] if intention else [],
        "failures": [
            {**_action_record(schedule, step), "count": count, "spent": step in intention.shunned}
            for step, count in intention.failed.items()
        ]
        if intention
        else [],
        "in_flight": None,
    }
    if intention and (step := intention.pending):
        doubt = schedule.doubts.get(job)
        if doubt or schedule.body.running:
            sides = doubt and [spelled(side) for side in doubt]
            record["in_flight"] = {**_action_record(schedule, step), "doubt": sides}
        else:  # It never began.
            record["frames"][-1]["course"]["cursor"] -= 1  # type: ignore[index]
    return record


def _action_record(schedule: Schedule, step: GroundAction) -> dict[str, Any]:
    alternatives = schedule.beliefs.domain.alternatives[step.action.name]
    return {"action": str(step), "alternative": alternatives.index(step.action)}


def _frame_record(frame: Frame) -> dict[str, Any]:
    course = frame.course
    option = course.option if course else None
    return {
        "goal": str(frame.desire),
        "borrowed": frame.borrowed,
        "passing": frame.passing,
        "cleaning": frame.cleaning,
        "course": course
        and {
            "plan": option and format_plan(option.candidate.plan),
            "steps": None if option else [str(step) for step in course.body],
            "source": course.source,
            "binding": course.binding,
            "cursor": course.cursor,
            "broken": course.broken,
        },
    }


class _Reader:
    def __init__(self, schedule: Schedule, record: dict[str, Any]) -> None:
        self.schedule, self.domain = schedule, schedule.beliefs.domain
        self.perception = perception = Perception(Dynamics(Beliefs(self.domain)), lambda _: None)
        for name, types in record["objects"].items():
            for kind in types:
                perception.declare(name, kind)
        stated = dict.fromkeys(record["facts"], True) | dict.fromkeys(record["unknown"])
        self.readings = perception.stated(stated | record["values"])
        self.never = [self._condition(text) for text in record["never"]]
        self.doubts: dict[Job, Doubt | None] = {}
        self.jobs = [self._job(each) for each in record["jobs"]]
        if len({job.number for job in self.jobs}) < len(self.jobs):
            raise ValueError("two jobs have one number")

    def install(self) -> list[Job]:
        schedule = self.schedule
        beliefs, perception = schedule.beliefs, schedule.body.perception
        for job in list(schedule.jobs):
            schedule.close(job, State.DROPPED, Cause.CANCELLED, "a checkpoint replaced it")
        for name, types in self.perception.beliefs.objects.items():
            for kind in types:
                perception.declare(name, kind)
        facts = [a for a in (*beliefs.facts, *beliefs.unknown) if a[0] not in self.domain.derived]
        blank: Changes = {**dict.fromkeys(facts, False), **dict.fromkeys(beliefs.values)}
        perception.accept(blank | self.readings)
        for condition in self.never:
            schedule.cycle.actor.constraints.forbid(condition)
        schedule.focus = None
        for job in self.jobs:
            if not job.done:
                schedule.add(job)
            if doubt := self.doubts.get(job):
                schedule.hold(job, doubt)
            elif job in self.doubts:
                schedule.doubt(job)
        for job in schedule.jobs:
            for listener in schedule.on_begin if job.intention else ():
                listener(job)
        return list(schedule.jobs)

    def _action(self, record: dict[str, Any]) -> GroundAction:
        name, *arguments = self.perception.action(record["action"])
        return GroundAction(self.domain.alternatives[name][record["alternative"]], tuple(arguments))

    def _condition(self, text: str) -> Condition:
        return self.perception.condition(str(text))

    def _step(self, text: str) -> Step:
        """An action may be named `achieve` too, but its objects are never in parentheses."""
        if goal := re.fullmatch(r"\(achieve (\(.*\))\)", text):
            return Achieve(conjuncts(self._condition(goal[1])))
        return Do(self.perception.action(text))

    def _job(self, record: dict[str, Any]) -> Job:
        left, state = record["seconds_left"], State(record["state"])
        job = Job(
            self.schedule,
            int(record["number"]),
            self.perception.desire(str(record["goal"])),
            float(record["priority"]),
            math.inf if left is None else self.schedule.body.clock() + left,
            Commitment(record["commitment"]),
            self._condition(record["motive"]) if record["motive"] else None,
            self._condition(record["trigger"]) if record["trigger"] else None,
            State.PREEMPTED if state is State.RUNNING else state,
            spent=int(record["actions"]),
        )
        if math.isnan(job.priority) or math.isnan(job.deadline):
            raise ValueError("a priority or a deadline is not a number")
        if frames := [self._frame(each) for each in record["frames"]]:
            job.intention = Intention.of(frames, False, self.schedule.cycle.profile.max_depth)
            job.intention.recent = job.recent
            for failure in record.get("failures", ()):
                job.intention.failed[step := self._action(failure)] = int(failure["count"])
                job.intention.shunned += [step] if failure["spent"] else []
        if flight := record["in_flight"]:
            if job.intention is None or not (frames[-1].course and frames[-1].course.cursor):
                raise ValueError("an action is in flight outside any plan")
            job.intention.pending = self._action(flight)
            sides = flight["doubt"]
            self.doubts[job] = Doubt(*map(self.perception.stated, sides)) if sides else None
        return job

    def _frame(self, record: dict[str, Any]) -> Frame:
        desire = self.perception.desire(str(record["goal"]))
        course = self._course(record["course"], desire) if record["course"] else None
        roles = (bool(record[role]) for role in ("borrowed", "passing", "cleaning"))
        return Frame(desire, course, *roles)  # type: ignore[arg-type]

    def _course(self, record: dict[str, Any], desire: Desire) -> Course:
        source, binding = Source(record["source"]), dict(record["binding"])
        if not set(binding.values()) <= set(self.perception.beliefs.objects):
            raise ValueError("a binding names an unknown object")
        if record["plan"] is None:
            course = Course([self._step(text) for text in record["steps"]], source)
        else:
            (plan,), _ = parse_plans(record["plan"])
            if reason := misfit(plan, self.domain):
                raise InputError(reason)
            usable = self.schedule.cycle.selector.usable()
            same = (each for each in usable if each.plan.content == plan.content)
            candidate = next(same, Candidate(NO_PLAN, plan, Recipe.of(plan)))
            values = tuple(binding[name] for name in candidate.recipe.names)
            course = Course(plan.body, source, Option(candidate, values), binding)
            course.choice = candidate.node, values, 0
        course.cursor, course.broken = int(record["cursor"]), bool(record["broken"])
        if not 0 <= course.cursor <= len(course.body):
            raise ValueError("a cursor lies outside its plan")
        course.desire = desire
        return course
