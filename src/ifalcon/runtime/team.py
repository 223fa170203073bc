"""Several agents in one process, which take their steps in turn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ifalcon.errors import InputError
from ifalcon.runtime.agent import Agent
from ifalcon.runtime.jobs import Job, Outcome
from ifalcon.runtime.loops import INTERVAL, drive, drive_async


class Team:
    """Steps its agents in order. One that raises has its jobs failed, and the rest go on.

    Each takes up to `turn` steps in a row, fewer if it has to wait. With hundreds of agents, a
    longer turn is faster, since it keeps each one's data in the processor's cache.
    """

    def __init__(self, agents: Iterable[Agent] = (), turn: int = 1) -> None:
        if turn < 1:
            raise InputError(f"a turn must be 1 step or more, got {turn}")
        self.agents, self.turn = list(agents), turn
        self.errors: dict[Agent, Exception] = {}  # The latest exception of each that raised one.

    def __iter__(self) -> Iterator[Agent]:
        return iter(self.agents)

    def __getitem__(self, name: str) -> Agent:
        for agent in self.agents:
            if agent.name == name:
                return agent
        raise InputError(f"the team has no agent named {name!r}")

    def step(self) -> bool:
        """Give every agent its turn, and return whether any had something to do."""
        busy, more = False, range(self.turn - 1)
        for agent in self.agents:
            try:
                busy |= agent.step()
                for _ in more:
                    if agent.waiting:
                        break
                    agent.step()
            except Exception as error:
                self.errors[agent] = error
                agent.crash(error)
        return busy

    async def run(self, job: Job | None = None, interval: float = INTERVAL) -> Outcome | None:
        """As `Agent.run`, with every agent at work."""
        await drive_async(self.step, self.agents, job, interval)
        return job.outcome if job else None

    def run_sync(self, job: Job | None = None, interval: float = INTERVAL) -> Outcome | None:
        drive(self.step, self.agents, job, interval)
        return job.outcome if job else None
