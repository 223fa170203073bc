"""Actions that outlast a step: generators, coroutines, futures and other agents' jobs."""

import abc
import weakref
from collections.abc import AsyncGenerator, Awaitable, Generator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ifalcon.runtime.jobs import Cause, Job, Outcome

if TYPE_CHECKING:
    import asyncio
    import concurrent.futures

    from ifalcon.runtime.body import Body

    type Future = asyncio.Future[Any] | concurrent.futures.Future[Any]


class Ending(NamedTuple):
    """How an action ended. It has no cause if it succeeded."""

    cause: Cause | None = None
    error: BaseException | None = None


DONE, FAILED, HALTED = Ending(), Ending(Cause.ACTION_FAILED), Ending(Cause.HALTED)
PENDING = object()


class Activity(abc.ABC):
    """An action under way."""

    @property
    def executing(self) -> bool:
        """Whether the code that asks is the handler's own."""
        return False

    @abc.abstractmethod
    def poll(self) -> object:
        """Let the action go on, and return PENDING or its result. What it raises passes through."""

    @abc.abstractmethod
    def cancel(self) -> None:
        """Ask it to stop. It is polled until it has."""


def sequel(result: object, body: Body) -> Activity | Ending:
    """Return the activity that a handler's result stands for, or else how the action ended."""
    if isinstance(result, Ending):
        return result
    if isinstance(result, bool | Outcome) or type(result).__name__ == "bool":  # NumPy's too.
        return DONE if result else FAILED
    if isinstance(result, Job):  # An agent that waited for a job of its own would wait for ever.
        return DONE if result.schedule.body is body else Delegation(result)
    if isinstance(result, Generator):
        return Stepper(result)
    if isinstance(result, Awaitable):
        return Task(result, body.loop)
    if isinstance(result, AsyncGenerator):
        raise TypeError("a handler cannot both be async and yield")
    return Promise(cast("Future", result)) if hasattr(result, "add_done_callback") else DONE


class Stepper(Activity):
    """A generator, which runs to its next `yield` in each step."""

    def __init__(self, generator: Generator[Any, Any, Any]) -> None:
        self.generator, self.cancelled, self.inside = generator, False, False

    @property
    def executing(self) -> bool:
        return self.inside

    def poll(self) -> object:
        self.inside = True
        try:
            if self.cancelled:
                self.generator.close()
                return HALTED
            next(self.generator)
        except StopIteration as stop:
            return stop.value
        finally:
            self.inside = False
        return PENDING

    def cancel(self) -> None:
        self.cancelled = True


class Delegation(Activity):
    """Waits for another agent's job."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def poll(self) -> object:
        return self.job.outcome if self.job.done else PENDING

    def cancel(self) -> None:
        self.job.drop()


class Promise(Activity):
    """Waits for a future, such as an executor's."""

    def __init__(self, future: Future) -> None:
        self.future = future

    def poll(self) -> object:
        if not self.future.done():
            return PENDING
        return HALTED if self.future.cancelled() else self.future.result()

    def cancel(self) -> None:
        self.future.cancel()


class PrivateLoop:
    """An event loop for agents that are stepped outside any, made when first needed."""

    @cached_property
    def loop(self) -> asyncio.AbstractEventLoop:
        import asyncio

        loop = asyncio.new_event_loop()
        weakref.finalize(self, loop.close)
        return loop


class Task(Promise):
    """An awaitable, on the running event loop or else on a private one that each poll turns."""

    future: asyncio.Future[Any]

    def __init__(self, awaitable: Awaitable[Any], private: PrivateLoop) -> None:
        import asyncio  # Slow to import, and most agents never need it.

        self.own_loop: asyncio.AbstractEventLoop | None = None
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            loop = self.own_loop = private.loop
        super().__init__(asyncio.ensure_future(awaitable, loop=loop))

    @property
    def executing(self) -> bool:
        import asyncio

        return asyncio.current_task(self.future.get_loop()) is self.future

    def poll(self) -> object:
        if loop := self.own_loop:
            loop.call_soon(loop.stop)
            loop.run_forever()
        return super().poll()
