"""Several agents in one process, which take their steps in turn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ifalcon.errors import InputError
from ifalcon.runtime.agent import Agent
from ifalcon.runtime.arguments import at_least
from ifalcon.runtime.jobs import Job, Outcome
from ifalcon.runtime.loops import INTERVAL, drive, drive_async


class Team:
    """Steps its agents in order. One that raises has its jobs failed, and the rest go on.

    Each takes up to `turn` steps in a row, fewer if it has to wait. With hundreds of agents, a
    longer turn is faster, since it keeps each one's data in the processor's cache.
    """

    def __init__(self, agents: Iterable[Agent] = (), turn: int = 1) -> None:
        at_least(1, turn=turn)
        self.agents, self.turn = list(agents), turn
        for agent in self.agents:  # Their handlers may share locks and connections.
            agent.body.loop = self.agents[0].body.loop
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
                agent.halt()
                agent.schedule.crash(error)
        return busy

    async def run(self, job: Job | None = None, interval: float = INTERVAL) -> Outcome | None:
        """As `Agent.run`, with every agent at work."""
        await drive_async(self.step, self.agents, job, interval)
        return job.outcome if job else None

    def run_sync(self, job: Job | None = None, interval: float = INTERVAL) -> Outcome | None:
        drive(self.step, self.agents, job, interval)
        return job.outcome if job else None
