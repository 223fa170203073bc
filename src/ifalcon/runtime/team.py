"""Several agents in one process, which take their steps in turn."""

from collections.abc import Iterable, Iterator
from functools import partial

from ifalcon.errors import InputError
from ifalcon.runtime.agent import Agent, peer
from ifalcon.runtime.arguments import at_least, expect
from ifalcon.runtime.jobs import Job, Outcome
from ifalcon.runtime.loops import INTERVAL, drive, drive_async

_CROWD = 32  # A turn is one step longer for each so many agents.


class Team:
    """Steps its agents in order. One that raises has its jobs failed, and the rest go on.

    In a run each takes up to `turn` steps in a row, fewer if it has to wait. By default that grows
    with the team, since a longer turn keeps an agent's data in the processor's cache.
    """

    def __init__(self, agents: Iterable[Agent] = (), turn: int | None = None) -> None:
        expect(agents, Iterable, "agents", "as in Team([ann, bob])")
        expect(turn, int | None, "a whole number of steps as the turn")
        self.agents = [*dict.fromkeys(map(peer, agents))]
        self.turn = 1 + len(self.agents) // _CROWD if turn is None else turn
        at_least(1, turn=self.turn)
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
        """Give every agent one step, and return whether any had something to do."""
        return self._round(1)

    async def run(self, job: Job | None = None, interval: float = INTERVAL) -> Outcome | None:
        """As `Agent.run`, with every agent at work."""
        await drive_async(partial(self._round, self.turn), self.agents, job, interval)
        return job.outcome if job else None

    def run_sync(self, job: Job | None = None, interval: float = INTERVAL) -> Outcome | None:
        drive(partial(self._round, self.turn), self.agents, job, interval)
        return job.outcome if job else None

    def _round(self, turn: int) -> bool:
        busy = False
        for agent in self.agents:
            try:
                for _ in range(turn):
                    if not agent.step():
                        break
                    busy = True
                    if agent.body.activity:
                        break
            except Exception as error:
                self.errors[agent] = error
                agent.halt()
                agent.schedule.crash(error)
        return busy
