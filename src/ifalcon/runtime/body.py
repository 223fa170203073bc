"""The world of a running agent: its handlers act, and its sensors say what came of it."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from ifalcon.agent.world import FAILED, RUNNING, SUCCEEDED, Status, World
from ifalcon.errors import InputError
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import Atom
from ifalcon.runtime.activities import DONE, HALTED, PENDING, Activity, Ending, PrivateLoop, sequel
from ifalcon.runtime.jobs import Cause
from ifalcon.runtime.perception import Changes, Name, Perception, Readings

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
        self.sensors: list[tuple[Callable[[], Readings | None], Collection[Name]]] = []
        self.before: list[Callable[[GroundAction], object]] = []
        self.after: list[Callable[[Result], object]] = []
        self.on_news: list[Callable[[Changes], object]] = []
        self.running: GroundAction | None = None
        self.activity: Activity | None = None
        self.last_failure: Result | None = None
        self.fault: Exception | None = None  # Raised by a sensor or listener in mid-step.
        self.fulfilled = False  # Whether the running action has been seen to do what it is for.
        self.holds_back: Callable[[GroundAction], bool] | None = None
        self.loop = PrivateLoop()
        self._expiry = math.inf
        self._stopping: Ending | None = None  # Why the running action has been cancelled.
        self._reported: Changes = {}  # What the handler has observed, which beats the model.
        self._changes: Changes = {}

    def retries(self, step: GroundAction) -> int:
        own = self.handlers.get(step.action.name, _MODELLED).retries
        return self.default_retries if own is None else own

    @property
    def in_handler(self) -> bool:
        return self.activity.executing if self.activity else self.running is not None

    def observe(self, readings: Readings, complete: Collection[Name]) -> Changes:
        stated = self.perception.stated(readings, complete)
        if self.in_handler:
            self._reported |= stated
        return self.perception.accept(stated)

    def sense(self) -> None:
        for sensor, complete in self.sensors:
            if (readings := sensor()) is not None:
                self.perception.observe(readings, complete)

    def perform(self, step: GroundAction) -> Status:
        if self.activity:
            return self._poll()
        if self.holds_back and self.holds_back(step):
            return RUNNING
        handler = self.handlers.get(step.action.name) or self._unhandled(step)
        self.running = step
        if self.before:
            self._announce(step)
        try:
            result = handler.function(*step.arguments[: handler.arity])
            begun = DONE if result is None or result is True else sequel(result, self)
        except Exception as error:
            begun = Ending(Cause.ACTION_FAILED, error)
        if isinstance(begun, Ending):
            return self._end(step, begun)
        self.activity, self._expiry = begun, self.clock() + handler.timeout
        return self._poll()

    def halt(self) -> Status:
        if self.activity is None:
            return FAILED
        if self._stopping is None:
            self._stop(HALTED)
        return self._poll()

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

    def _stop(self, why: Ending) -> None:
        assert self.activity
        self._stopping, self._expiry = why, self.clock() + GRACE
        self.activity.cancel()

    def _poll(self) -> Status:
        ending = self._advance()
        if ending is None and self.clock() >= self._expiry:
            if self._stopping is None:
                self._stop(Ending(Cause.TIMED_OUT))
                ending = self._advance()
            else:
                ending = self._stopping
        if ending is None:
            return RUNNING
        if ending.cause:
            cause = self._stopping.cause if self._stopping else Cause.ACTION_FAILED
            ending = DONE if self.fulfilled else Ending(cause, ending.error)
        self.activity = self._stopping = None
        assert self.running
        return self._end(self.running, ending)

    def _advance(self) -> Ending | None:
        """Poll the activity, whose result may be another to wait for."""
        assert self.activity
        try:
            while (result := self.activity.poll()) is not PENDING:
                if isinstance(following := sequel(result, self), Ending):
                    return following
                self.activity = following
                if self._stopping:
                    following.cancel()
        except Exception as error:
            return Ending(Cause.ACTION_FAILED, error)
        return None

    def _end(self, step: GroundAction, ending: Ending) -> Status:
        watched = self.after or self.sensors or self._changes or self._reported or self.fulfilled
        if ending is DONE and not watched:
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
        self._changes |= changed
        self.perception.accept({a: self._reported[a] for a in changed if a in self._reported})
        return {
            a: new for a, new in changed.items() if isinstance(new, bool) and before[a] is not None
        }

    def _notice(self, changes: Changes) -> None:
        if self.running:
            self._changes |= changes
        for listener in self.on_news:
            listener(changes)
