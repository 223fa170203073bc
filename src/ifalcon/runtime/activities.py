"""Actions that outlast a step: generators, coroutines, and jobs given to other agents."""

from __future__ import annotations

import weakref
from collections.abc import AsyncGenerator, Awaitable, Generator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ifalcon.runtime.jobs import Cause, Job

if TYPE_CHECKING:
    import asyncio


class Ending(NamedTuple):
    """How an action ended. It has no cause if it succeeded."""

    cause: Cause | None = None
    error: BaseException | None = None


DONE, FAILED, HALTED = Ending(), Ending(Cause.ACTION_FAILED), Ending(Cause.HALTED)


class Activity(Protocol):
    def poll(self) -> Ending | None:
        """Let the action go on, and return None until it ends. What it raises passes through."""

    def cancel(self) -> None:
        """Ask it to stop. It is polled until it has."""


def ending_of(result: object) -> Ending:
    """Only False, Python's or NumPy's, is a failure."""
    is_truth = isinstance(result, bool) or type(result).__name__ == "bool"
    return FAILED if is_truth and not result else DONE


def activity_of(result: object, loop: PrivateLoop) -> Activity | None:
    """Return the activity that a handler has begun, unless it is already over."""
    if isinstance(result, Job):
        return Delegation(result)
    if isinstance(result, Awaitable):
        return Task(result, loop)
    if isinstance(result, AsyncGenerator):
        raise TypeError("a handler cannot both be async and yield")
    return Stepper(result) if isinstance(result, Generator) else None


class Stepper:
    """A generator, which runs to its next `yield` in each step."""

    def __init__(self, generator: Generator[Any, Any, Any]) -> None:
        self.generator, self.cancelled = generator, False

    def poll(self) -> Ending | None:
        if self.cancelled:
            self.generator.close()
            return HALTED
        try:
            next(self.generator)
        except StopIteration as stop:
            return ending_of(stop.value)
        return None

    def cancel(self) -> None:
        self.cancelled = True


class Delegation:
    """Waits for another agent's job."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def poll(self) -> Ending | None:
        return ending_of(bool(self.job.outcome)) if self.job.done else None

    def cancel(self) -> None:
        self.job.drop()


class PrivateLoop:
    """An event loop for an agent that is stepped outside any, made when first needed."""

    @cached_property
    def loop(self) -> asyncio.AbstractEventLoop:
        import asyncio

        loop = asyncio.new_event_loop()
        weakref.finalize(self, loop.close)
        return loop


class Task:
    """An awaitable, on the running event loop or else on a private one that each poll turns."""

    def __init__(self, awaitable: Awaitable[Any], private: PrivateLoop) -> None:
        import asyncio  # Slow to import, and most agents never need it.

        self.own_loop: asyncio.AbstractEventLoop | None = None
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            loop = self.own_loop = private.loop
        self.future = asyncio.ensure_future(awaitable, loop=loop)

    def poll(self) -> Ending | None:
        if loop := self.own_loop:
            loop.call_soon(loop.stop)
            loop.run_forever()
        if not self.future.done():
            return None
        return HALTED if self.future.cancelled() else ending_of(self.future.result())

    def cancel(self) -> None:
        self.future.cancel()
