"""The world of a running agent: its handlers act, and its sensors say what came of it."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from ifalcon.agent.world import FAILED, RUNNING, SUCCEEDED, Status, World
from ifalcon.errors import InputError
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import Atom
from ifalcon.runtime.activities import (
    DONE,
    HALTED,
    Activity,
    Ending,
    PrivateLoop,
    activity_of,
    ending_of,
)
from ifalcon.runtime.jobs import Cause
from ifalcon.runtime.perception import Changes, Perception, Readings

GRACE = 10.0
"""Seconds for which the agent waits for a cancelled action to stop."""


class Handler(NamedTuple):
    function: Callable[..., object]
    timeout: float = math.inf
    retries: int | None = None
    arity: int | None = None  # A learned rule may bind more objects than its handler takes.


class Result(NamedTuple):
    """An action that has ended, and all that changed in the beliefs while it ran."""

    action: GroundAction
    cause: Cause | None  # None if it succeeded.
    error: BaseException | None
    changes: Changes

    @property
    def succeeded(self) -> bool:
        return self.cause is None


_MODELLED = Handler(lambda *_: None)


class Body(World):
    """Runs one action at a time. A success has the model's effects, and then what is sensed."""

    def __init__(
        self, beliefs: Beliefs, clock: Callable[[], float], simulated: bool, retries: int
    ) -> None:
        super().__init__(beliefs)
        self.clock, self.simulated, self.default_retries = clock, simulated, retries
        self.perception = Perception(self.dynamics, self._notice)
        self.handlers: dict[str, Handler] = {}
        self.sensors: list[tuple[Callable[[], Readings | None], Collection[str]]] = []
        self.before: list[Callable[[GroundAction], object]] = []
        self.after: list[Callable[[Result], object]] = []
        self.on_news: list[Callable[[Changes], object]] = []
        self.running: GroundAction | None = None
        self.activity: Activity | None = None
        self.last_failure: Result | None = None
        self.fault: Exception | None = None  # Raised by a sensor or listener in mid-step.
        self.fulfilled = False  # Whether the running action has been seen to do what it is for.
        self._loop = PrivateLoop()
        self._expiry = math.inf
        self._stopping: Ending | None = None  # Why the running action has been cancelled.
        self._reported: Changes = {}  # What the handler has just said, which beats the model.
        self._changes: Changes = {}

    def retries(self, step: GroundAction) -> int:
        own = self.handlers.get(step.action.name, _MODELLED).retries
        return self.default_retries if own is None else own

    def sense(self) -> None:
        for sensor, complete in self.sensors:
            if (readings := sensor()) is not None:
                self.perception.observe(readings, complete)
        self._reported.clear()

    def perform(self, step: GroundAction) -> Status:
        if self.activity:
            return self._poll(self.activity)
        handler = self.handlers.get(step.action.name) or self._unhandled(step)
        self.running = step
        if self.before:
            self._announce(step)
        try:
            result = handler.function(*step.arguments[: handler.arity])
            activity = None if result is None else activity_of(result, self._loop)
        except Exception as error:
            return self._end(Ending(Cause.ACTION_FAILED, error))
        if activity is None:
            return self._end(DONE if result is None else ending_of(result))
        self.activity, self._expiry = activity, self.clock() + handler.timeout
        return self._poll(activity)

    def halt(self) -> Status:
        if self.activity is None:
            return FAILED
        if self._stopping is None:
            self._stop(self.activity, HALTED)
        return self._poll(self.activity)

    @property
    def halting(self) -> bool:
        return self._stopping is HALTED

    def forsake(self) -> None:
        """Forget the running action, with no word on how it ended."""
        self.running = self.activity = self._stopping = None
        self._reported, self._changes, self.fulfilled = {}, {}, False

    def _unhandled(self, step: GroundAction) -> Handler:
        if self.simulated:
            return _MODELLED
        name = step.action.name
        hint = f"add one with @agent.does({name!r}), or pass simulated=True to trust the model"
        raise InputError(f"the action {name!r} has no handler", hint=hint)

    def _announce(self, step: GroundAction) -> None:
        try:
            for listener in self.before:
                listener(step)
        except BaseException:
            self.running = None
            raise

    def _stop(self, activity: Activity, why: Ending) -> None:
        self._stopping, self._expiry = why, self.clock() + GRACE
        activity.cancel()

    def _poll(self, activity: Activity) -> Status:
        ending = self._advance(activity)
        if ending is None and self.clock() >= self._expiry:
            if self._stopping is None:
                self._stop(activity, Ending(Cause.TIMED_OUT))
                ending = self._advance(activity)
            else:
                ending = self._stopping
        if ending is None:
            self._reported.clear()
            return RUNNING
        if ending.cause:
            cause = self._stopping.cause if self._stopping else Cause.ACTION_FAILED
            ending = DONE if self.fulfilled else Ending(cause, ending.error)
        self.activity = self._stopping = None
        return self._end(ending)

    def _advance(self, activity: Activity) -> Ending | None:
        try:
            return activity.poll()
        except Exception as error:
            return Ending(Cause.ACTION_FAILED, error)

    def _end(self, ending: Ending) -> Status:
        step = self.running
        assert step
        if ending is DONE and not (self._changes or self.after or self.sensors or self.fulfilled):
            self.dynamics.apply(step)
            self.running = None
            return SUCCEEDED
        expected = {} if ending.cause else self._take_effect(step)
        self._guarded(self.sense)
        read = self.perception.read
        if expected and all(read(atom) is (not truth) for atom, truth in expected.items()):
            ending = Ending(Cause.NO_EFFECT)
        result = Result(step, ending.cause, ending.error, self._changes)
        if ending.cause not in (None, Cause.HALTED):
            self.last_failure = result
        self.forsake()
        for listener in self.after:
            self._guarded(listener, result)
        return FAILED if ending.cause else SUCCEEDED

    def _guarded(self, function: Callable[..., object], *arguments: object) -> None:
        """Keep an exception for later, since the cycle must first hear that the action is over."""
        try:
            function(*arguments)
        except Exception as error:
            self.fault = error

    def _take_effect(self, step: GroundAction) -> dict[Atom, bool]:
        """Apply the model's effects, and return the facts that they changed."""
        read = self.perception.read
        before = {atom: read(atom) for atom in self.perception.touched(step)}
        self.dynamics.apply(step)
        changed = {atom: new for atom, old in before.items() if (new := read(atom)) != old}
        self.perception.write(self._reported)
        self._changes |= changed | self._reported
        return {
            a: new for a, new in changed.items() if isinstance(new, bool) and before[a] is not None
        }

    def _notice(self, changes: Changes) -> None:
        if self.running:
            self._reported |= changes
            self._changes |= changes
        for listener in self.on_news:
            listener(changes)
