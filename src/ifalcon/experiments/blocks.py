"""The experiment of Subagdja and Tan (2009): twelve starts, with and without a control plan."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from statistics import fmean
from typing import NamedTuple

from ifalcon.agent.cycle import Cycle, Improviser
from ifalcon.agent.improvisers import Relax
from ifalcon.agent.intention import Deed
from ifalcon.agent.primitives import look_ahead_by_primitives
from ifalcon.agent.profile import DEFAULT, PAPER, Profile
from ifalcon.agent.world import Status
from ifalcon.experiments.blocks_world import (
    CONTROL,
    DOMAIN,
    GOAL,
    PRIMITIVES,
    BlockWorld,
    describe,
)
from ifalcon.learning.verbatim import store_draft, store_shortened
from ifalcon.plans.desire import Desire
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Plan, Source
from ifalcon.search.budget import Budget

RUNS = TRIALS = 30


class Published(NamedTuple):
    """A cell of the paper's Table 1."""

    failed_runs: int = 0
    min_steps: int | None = None
    max_steps: int | None = None
    gain: int | None = None


class Start(NamedTuple):
    towers: str
    optimal: int
    with_control: Published
    without: Published


_UNSOLVED = Published(RUNS)
STARTS = {
    1: Start("BCA", 4, Published(0, 4, 4), Published(0, 5, 12)),
    2: Start("BAC", 4, Published(0, 5, 5), Published(0, 9, 9)),
    3: Start("A/CB", 3, Published(0, 3, 3), _UNSOLVED),
    4: Start("A/B/C", 2, Published(0, 2, 2), _UNSOLVED),
    5: Start("AC/B", 3, Published(0, 3, 3), _UNSOLVED),
    6: Start("AB/C", 3, Published(12, 3, 8, 5), _UNSOLVED),
    7: Start("BA/C", 2, Published(0, 2, 2), _UNSOLVED),
    8: Start("A/BC", 1, Published(0, 3, 3), Published(0, 1, 1)),
    9: Start("B/CA", 3, Published(0, 3, 3), Published(28, 3, 11, 4)),
    10: Start("CBA", 3, Published(0, 3, 3), _UNSOLVED),
    11: Start("CAB", 4, Published(8, 4, 11, 7), _UNSOLVED),
    12: Start("ACB", 4, Published(0, 4, 4), Published(10, 5, 31)),
}

_SETTINGS: dict[str, tuple[Profile, Sequence[Improviser], Callable[..., None]]] = {
    "paper": (PAPER, (Relax(steps=10),), store_draft),
    "default": (DEFAULT, (look_ahead_by_primitives, Relax()), store_shortened),
}
PROFILES = tuple(_SETTINGS)


class Cell(NamedTuple):
    """The runs from one start. The figures cover those that never failed, if any."""

    profile: str
    start: int
    control_plan: bool
    failed_runs: int
    min_steps: int | None
    max_steps: int | None
    gain: int | None  # The largest drop from a run's first trial to its last.
    final_steps: float | None  # The mean in the last trial.


class Run:
    """A fresh agent, which keeps its plans from trial to trial."""

    def __init__(self, world: BlockWorld, profile: str, control_plan: bool, seed: int = 0) -> None:
        settings, improvisers, learner = _SETTINGS[profile]
        self.world = world
        self.library = Library(DOMAIN.name, [*PRIMITIVES, CONTROL] if control_plan else PRIMITIVES)
        learn = partial(learner, self.library)
        self.cycle = Cycle(world, self.library, improvisers, learn, settings, seed)

    @property
    def learned(self) -> list[Plan]:
        return [plan for plan in self.library if plan.origin is Source.LEARNED]

    def trial(
        self, start: str, goal: str = GOAL, budget: Budget | None = None
    ) -> tuple[bool, list[Deed]]:
        """Return whether the agent built the goal, and what it did."""
        self.world.arrange(start)
        intention = self.cycle.intend(Desire(describe(goal)))
        return self.cycle.run(intention, budget) is Status.SUCCEEDED, intention.history or []

    def lengths(self, start: str, trials: int, budget: Budget | None = None) -> list[int] | None:
        """Return the number of actions in each trial, or None at the first that fails."""
        lengths = []
        for _ in range(trials):
            built, deeds = self.trial(start, budget=budget)
            if not built:
                return None
            lengths.append(len(deeds))
        return lengths


def experiment(
    runs: int = RUNS, trials: int = TRIALS, seed: int = 0, budget: Budget | None = None
) -> Iterator[Cell]:
    """Yield the 24 cells of each profile."""
    world, rng = BlockWorld(), random.Random(seed)
    for profile, start, control_plan in product(PROFILES, STARTS, (True, False)):
        agents = (Run(world, profile, control_plan, rng.getrandbits(32)) for _ in range(runs))
        results = (agent.lengths(STARTS[start].towers, trials, budget) for agent in agents)
        done = [lengths for lengths in results if lengths]
        yield Cell(
            profile,
            start,
            control_plan,
            failed_runs=runs - len(done),
            min_steps=min(map(min, done), default=None),
            max_steps=max(map(max, done), default=None),
            gain=max((lengths[0] - lengths[-1] for lengths in done), default=None),
            final_steps=fmean(lengths[-1] for lengths in done) if done else None,
        )
