"""Stepping agents until a job ends, with a rest whenever all of them are waiting."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from ifalcon.errors import InputError
from ifalcon.runtime.activities import Task
from ifalcon.runtime.arguments import expect
from ifalcon.runtime.jobs import Job, State

if TYPE_CHECKING:
    from ifalcon.runtime.agent import Agent

INTERVAL = 0.005
"""Seconds between two steps while the agents wait."""

_BURST = 32  # Steps between two turns of the event loop, while there is no waiting.
_RESTING = frozenset(
    (State.SUCCEEDED, State.FAILED, State.DROPPED, State.SUSPENDED, State.IN_DOUBT)
)


def drive(
    step: Callable[[], bool], agents: Sequence[Agent], job: Job | None, interval: float
) -> None:
    with _supervising(agents, job):
        for waiting in _pauses(step, agents, job):
            if not waiting:
                continue
            tasks = _tasks(agents)
            if not tasks:
                time.sleep(interval)
            elif loop := tasks[0].own_loop:
                tasks = [task for task in tasks if task.own_loop is loop]
                loop.run_until_complete(_wait(tasks, interval))
            else:
                cause = "run_sync would block the event loop that an async handler needs"
                raise InputError(cause, hint="use `await agent.run(job)`")


async def drive_async(
    step: Callable[[], bool], agents: Sequence[Agent], job: Job | None, interval: float
) -> None:
    with _supervising(agents, job):
        for waiting in _pauses(step, agents, job):
            await (_wait(_tasks(agents), interval) if waiting else _wait([], 0))


async def _wait(tasks: list[Task], seconds: float) -> None:
    import asyncio

    if futures := [task.future for task in tasks]:
        await asyncio.wait(futures, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    else:
        await asyncio.sleep(seconds)


@contextlib.contextmanager
def _supervising(agents: Sequence[Agent], job: Job | None) -> Iterator[None]:
    """Halt the actions if a run is cut short, since nobody would be left to watch over them."""
    expect(job, Job | None, "a job", "make one with agent.achieve(goal)")
    if job and not any(agent.schedule is job.schedule for agent in agents):
        raise InputError("this job belongs to another agent", hint="run both agents in a Team")
    try:
        yield
    except BaseException:
        for agent in agents:
            agent.halt()
        raise


def _pauses(step: Callable[[], bool], agents: Sequence[Agent], job: Job | None) -> Iterator[bool]:
    """Step on, and yield now and then whether there is nothing to do but wait."""
    first = agents[0].body if len(agents) == 1 else None
    while True:
        for _ in range(_BURST):
            busy = step()
            if job is None:
                if not busy and not any(agent.has_work for agent in agents):
                    return
            elif job.state is not State.RUNNING and _at_rest(job):
                return
            if not busy or first is None or first.activity:
                break
        yield not busy or all(agent.waiting for agent in agents)


def _tasks(agents: Sequence[Agent]) -> list[Task]:
    return [agent.body.activity for agent in agents if isinstance(agent.body.activity, Task)]


def _at_rest(job: Job) -> bool:
    """A maintenance goal is at rest while it has nothing to do; no job is while it still acts."""
    dormant = job.trigger is not None and job.state is State.WAITING
    acting = job is job.schedule.focus and job.schedule.body.activity is not None
    return (job.state in _RESTING or dormant) and not acting
