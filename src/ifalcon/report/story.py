"""A trace, retold for each agent as steps to go through and a tree of the courses behind them.

A step is the start of an attempt, an action with its result, some news, or an outcome. A course
is an attempt, a plan in use or some improvised steps. Every value is coerced here, so that the
page can trust the types of a trace that was edited by hand.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ifalcon.errors import InputError, Position
from ifalcon.runtime.trace import Event

type Record = dict[str, Any]
type Reading = bool | float | str | None

_PAUSES = ("preempted", "suspended", "waiting", "in_doubt")


def tell(events: Iterable[Event], position: Position | None = None) -> list[Story]:
    """Return a story for each agent, in order of appearance."""
    stories: dict[str, Story] = {}
    for number, event in enumerate(events, 1):
        try:
            if (agent := str(event["agent"])) not in stories:
                stories[agent] = Story(agent)
            stories[agent].add(event)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            flaw = f"lacks {error}" if isinstance(error, KeyError) else "has a malformed field"
            cause = f"event {number} of the trace {flaw}"
            raise InputError(cause, position, "remove it, or record the trace again") from None
    if not stories:
        hint = "have the trace listen before the agent runs"
        raise InputError("the trace has no events", position, hint)
    return [story.finish() for story in stories.values()]


class Story:
    """What one agent did. Steps and courses refer to each other by their places in the lists."""

    def __init__(self, agent: str) -> None:
        self.agent, self.domain = agent, ""
        self.steps: list[Record] = []
        self.courses: list[Record] = []
        self.recalls: list[Record] = []
        self.lessons: list[str] = []  # The texts of the plans that it learned.
        self._stacks: dict[object, list[int]] = {}  # Each job's open courses.
        self._beliefs: dict[str, Reading] = {}
        self._notes: list[Record] = []  # What has happened since the last step.
        self._acting: Record | None = None  # The step whose action has no result yet.
        self._idle_since: float | None = None
        self._thought = 0.0  # Seconds spent choosing the next action.

    def add(self, event: Event) -> None:
        """Take in an event. Kinds that a later version adds are passed over."""
        now = _finite(event["time"])
        if self._idle_since is not None:
            self._thought += max(0, now - self._idle_since)
        if handle := _HANDLERS.get(event["event"]):
            handle(self, event)
        busy = self._acting is None and self._stack(event)
        self._idle_since = now if busy else None

    def finish(self) -> Story:
        pending = self.courses and self.courses[-1]["start"] == len(self.steps)
        if pending or self._notes or not self.steps:
            self._step({}, "news", "The trace ends")
        return self

    def as_dict(self) -> Record:
        names = ("agent", "domain", "steps", "courses", "recalls")
        return {name: getattr(self, name) for name in names}

    def _stack(self, event: Event) -> list[int]:
        return self._stacks.setdefault(event.get("job"), [])

    def _step(self, event: Event, kind: str, text: object, **fields: object) -> Record:
        stack = self._stack(event)
        step = {"kind": kind, "text": str(text), "course": stack[-1] if stack else None, **fields}
        if self._notes:
            step["notes"], self._notes = self._notes, []
        self.steps.append(step)
        return step

    def _note(self, kind: str, text: str, **fields: object) -> None:
        self._notes.append({"kind": kind, "text": text, **fields})

    def _believe(self, step: Record, readings: Mapping[str, object]) -> None:
        """Record each change with the old reading, so that the page can also undo it."""
        for atom, value in readings.items():
            old, new = self._beliefs.get(atom, False), _reading(value)
            if old != new or isinstance(old, bool) != isinstance(new, bool):
                step.setdefault("changes", []).append((str(atom), old, new))
                self._beliefs[atom] = new
                if new is False:
                    del self._beliefs[atom]

    def _open(self, event: Event, **fields: object) -> None:
        stack = self._stack(event)
        course = {"goal": str(event["goal"]), "parent": stack[-1] if stack else None}
        stack.append(len(self.courses))
        self.courses.append({**course, "start": len(self.steps), **fields})

    def _close(self, event: Event, ending: str) -> None:
        self.courses[self._stack(event).pop()] |= {"stop": len(self.steps), "ending": ending}

    def _attempt(self, event: Event) -> None:
        self.domain = str(event["domain"])
        while self._stack(event):
            self._close(event, "dropped")
        self._open(event, job=str(event["job"]))
        readings = dict.fromkeys(self._beliefs, False) | dict.fromkeys(event["facts"], True)
        readings |= dict.fromkeys(event["unknown"]) | event["values"]
        self._believe(self._step(event, "start", f"Goal {event['job']} is taken up"), readings)

    def _outcome(self, event: Event) -> None:
        why = f": {event['detail']}" if event["detail"] else ""
        while len(self._stack(event)) > 1:
            self._close(event, "dropped")
        text = f"Goal {event['job']} {event['state']}{why}"
        fields = {"goal": str(event["goal"]), "plans": int(event["plans"])}
        self._step(event, "outcome", text, ending=str(event["state"]), **fields)
        while self._stack(event):
            self._close(event, str(event["state"]))

    def _plan(self, event: Event) -> None:
        self._open(
            event,
            plan=event["plan"] and str(event["plan"]),
            source=str(event["source"]),
            place=_place(event),
            binding=_texts(event["binding"]),
            body=[str(step) for step in event["body"]],
            utility=None if event["utility"] is None else _finite(event["utility"]),
            rejected=_rejected(event),
        )

    def _plan_end(self, event: Event) -> None:
        stack = self._stack(event)
        if stack and "source" in self.courses[stack[-1]]:  # Else it began before the trace did.
            ending = {True: "succeeded", False: "failed", None: "dropped"}[event["succeeded"]]
            if ending != "succeeded":
                what = event["plan"] or f"{event['source']} steps"
                self._note(ending, f"{what} for {event['goal']}", course=stack[-1])
            self._close(event, ending)

    def _action(self, event: Event) -> None:
        fields = {"source": str(event["source"]), "thought": round(self._thought, 6)}
        self._acting = self._step(event, "action", event["action"], place=_place(event), **fields)
        self._thought = 0

    def _result(self, event: Event) -> None:
        step, self._acting = self._acting, None
        if step is None or step is not self.steps[-1]:
            step = self._step(event, "news", f"{event['action']} ends")
        step["ending"] = "succeeded" if event["succeeded"] else "failed"
        if event["cause"] == "halted":
            step["ending"] = "halted"
        elif not event["succeeded"]:
            step["cause"] = str(event["error"] or event["cause"].replace("_", " "))
        self._believe(step, event["changes"])

    def _observed(self, event: Event) -> None:
        last = self.steps[-1] if self.steps else {}
        follows = last is self._acting or (last.get("kind") == "world" and "changes" not in last)
        step = last if follows else self._step(event, "news", "Something new is observed")
        self._believe(step, event["changes"])

    def _disturbance(self, event: Event) -> None:
        self._step(event, "world", event["action"])

    def _recall(self, event: Event) -> None:
        episodes = [
            {
                "trace": str(each["trace"]),
                "weight": _finite(each["weight"]),
                "action": str(each["action"]),
                "state": _texts(each["state"]),
            }
            for each in event["episodes"]
        ]
        self._note("recalled" if event["taken"] else "withheld", str(event["action"]))
        self._notes[-1]["recall"] = len(self.recalls)
        recall: Record = {name: str(event[name]) for name in ("goal", "action")}
        recall |= {"taken": bool(event["taken"]), "confidence": _finite(event["confidence"])}
        recall |= {"step": len(self.steps), "state": _texts(event["state"]), "episodes": episodes}
        self.recalls.append(recall)

    def _learned(self, event: Event) -> None:
        self.lessons.append(str(event["text"]))
        self._note("learned", str(event["plan"]), plans=int(event["plans"]))

    def _stuck(self, event: Event) -> None:
        self._note("stuck", f"no way to {event['goal']}", rejected=_rejected(event))

    def _refused(self, event: Event) -> None:
        self._note("refused", str(event["reason"]))

    def _reflex(self, event: Event) -> None:
        self._note("reflex", str(event["action"]))

    def _message(self, event: Event) -> None:
        parties = f"{event['sender']} to {event['receiver']}"
        self._note("message", f"{event['kind']}, {parties}: {event['content']}")

    def _state(self, event: Event) -> None:
        if event["state"] in _PAUSES:
            self._note(event["state"].replace("_", " "), f"goal {event['job']}")


_HANDLERS: dict[str, Callable[[Story, Event], None]] = {
    "action": Story._action,
    "attempt": Story._attempt,
    "disturbance": Story._disturbance,
    "learned": Story._learned,
    "message": Story._message,
    "observed": Story._observed,
    "outcome": Story._outcome,
    "plan": Story._plan,
    "plan-end": Story._plan_end,
    "recall": Story._recall,
    "reflex": Story._reflex,
    "refused": Story._refused,
    "result": Story._result,
    "state": Story._state,
    "stuck": Story._stuck,
}


def _place(event: Event) -> int | None:
    return None if event.get("place") is None else int(event["place"])


def _rejected(event: Event) -> list[tuple[str, str]]:
    return [(str(each["plan"]), str(each["reason"])) for each in event["rejected"]]


def _texts(values: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(str(name), _spelled(value)) for name, value in values.items()]


def _spelled(value: object) -> str:
    if value is None:
        return "unknown"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _reading(value: object) -> Reading:
    if value is None or (isinstance(value, int | float) and math.isfinite(value)):
        return value
    return str(value)


def _finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)
