"""Solving a problem: plans first, then plans with look-ahead, and in the end a complete search."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ifalcon.agent.cycle import Improviser
from ifalcon.agent.improvisers import WITHOUT_SEARCH, LookAhead
from ifalcon.agent.intention import Deed
from ifalcon.agent.profile import Profile
from ifalcon.agent.rehearsal import REHEARSING, Stage
from ifalcon.agent.shortening import Shortener
from ifalcon.agent.world import Status
from ifalcon.display import paragraph, table
from ifalcon.model.domain import GroundAction, Problem
from ifalcon.pddl import format_plan
from ifalcon.plans.desire import Desire
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Source
from ifalcon.search.budget import Budget, Outcome

if TYPE_CHECKING:
    from ifalcon.search.lookahead import Lookahead

# Shares of the time left, so that a library which runs on leaves some for search.
_FIRST_ATTEMPT, _RESCUE, _GLANCE, _POLISH = 0.5, 0.1, 0.02, 0.5
_ESTIMATES = 50_000  # About half a second of choosing.
_SOLVING = replace(REHEARSING, max_estimates=_ESTIMATES)
_PERSISTENT = replace(_SOLVING, breadth=100, max_failures=200, max_bindings=10)
_REPAIRING = replace(_SOLVING, max_setbacks=12)
_REPAIR_EXPANSIONS = 3000
_SPARE_STEPS = 400  # Small problems are rehearsed again, in other orders, for about this many.
_MAX_REHEARSALS = 6
_FIRST_SLICE = 10_000
_DOUBTED_STEPS = 200  # A longer solution belongs to a problem that a brief search will not solve.


@dataclass(frozen=True)
class Solution:
    """How solving ended. Unless the outcome is SOLVED there are no steps, and the cost is None."""

    outcome: Outcome
    deeds: tuple[Deed, ...] = field(default=(), repr=False)
    cost: float | None = None

    def __bool__(self) -> bool:
        return self.outcome is Outcome.SOLVED

    @property
    def steps(self) -> list[GroundAction]:
        return [deed.step for deed in self.deeds]

    @property
    def steps_from_search(self) -> int:
        """The steps found by expanding states, routes included."""
        return sum(deed.source is Source.SEARCHED for deed in self.deeds)

    @property
    def steps_from_plans(self) -> int:
        return len(self.deeds) - self.steps_from_search

    def as_dict(self) -> dict[str, object]:
        """Return the solution as plain values, ready for JSON."""
        return {
            "status": self.outcome.name.lower(),
            "plan": [str(step) for step in self.steps] if self else None,
            "cost": self.cost,
            "steps_from_plans": self.steps_from_plans,
            "steps_from_search": self.steps_from_search,
        }

    def __str__(self) -> str:
        if self.cost is None:
            return f"; {self.outcome.name.lower().replace('_', ' ')}\n"
        return format_plan(self.steps, self.cost)

    def _repr_html_(self) -> str:
        if self.cost is None:
            return paragraph(self.outcome.name.capitalize().replace("_", " "))
        shares = f"{self.steps_from_plans:,} from plans, {self.steps_from_search:,} from search"
        rows = ((number, deed.step, deed.source) for number, deed in enumerate(self.deeds, 1))
        steps = table(("step", "action", "source"), rows, len(self.deeds))
        return paragraph(f"Solved at a cost of {self.cost:,.15g}. Steps: {shares}") + steps


class Solver:
    """The work on one problem. It never changes the library."""

    def __init__(self, problem: Problem, library: Library, seed: int = 0) -> None:
        self.stage, self.library, self.seed = Stage(problem), library, seed
        self.rng = random.Random(seed)
        self.best = Solution(Outcome.OUT_OF_BUDGET)
        self._stumbled = False
        self._guided = bool(len(library))  # Whether plans are worth another try.
        self._estimates = 0  # In the latest attempt.

    def solve(self, budget: Budget) -> Solution:
        trail = self.rehearse(budget)
        if not self.best and self._guided:
            repair = LookAhead(_REPAIR_EXPANSIONS, piecemeal=True)
            trail = self._follow(
                trail, _share(budget, _RESCUE), (*WITHOUT_SEARCH, repair), _REPAIRING
            )
        if not self.best:
            self.search(budget, trail)
        elif self._stumbled:
            self._compete(budget)
        return self.best

    def rehearse(self, budget: Budget) -> list[Deed]:
        """Try plans and routes alone, and return the steps of the attempt that got furthest."""
        trail = self._follow([], _share(budget, _FIRST_ATTEMPT))
        if self._estimates > _ESTIMATES and (self.best or not self._is_near(self.stage.unmet())):
            self._guided = False
        if not self._guided:
            return trail
        time = _share(budget, _RESCUE)
        spare = _SPARE_STEPS // max(len(trail), len(self.stage.goals), 1)
        if not self.best:
            trail = self._follow(trail, time, profile=_PERSISTENT, shuffled=True)
        unmet = self.stage.unmet()
        for number in range(_MAX_REHEARSALS):
            nearly = not self.best and self._is_near(unmet)
            if time.exhausted or not (nearly or number < spare):
                break
            other = self._follow([], time, shuffled=True)
            if not self.best and self.stage.unmet() < unmet:
                trail, unmet = other, self.stage.unmet()
        return trail

    def search(self, budget: Budget, trail: Sequence[Deed] = ()) -> None:
        """Search the whole problem: first back along a trail that got stuck, then from the start.

        Between slices, the plans try to finish from the most promising state.
        """
        stage, lookahead = self.stage, self._lookahead()
        if trail:
            lookahead.suggest([deed.step for deed in trail])
            result = lookahead.advance(_share(budget, _RESCUE), _FIRST_SLICE)
            if result.outcome is Outcome.SOLVED:
                self._finish(lookahead, _searched(result.steps, trail), budget)
                return
            if result.expansions:  # Else it is still grounding, and has not been led astray.
                lookahead.restart(stage.beliefs, stage.problem.goal)
        expansions = _FIRST_SLICE
        while not (self.best or budget.exhausted):
            result = lookahead.advance(budget, expansions)
            if result.outcome is Outcome.SOLVED:
                self._finish(lookahead, _searched(result.steps), budget)
            elif result.outcome is Outcome.UNSOLVABLE:
                self.best = Solution(Outcome.UNSOLVABLE)
                return
            elif self._guided and (path := lookahead.most_promising()):
                self._follow(_searched(path), _share(budget, _GLANCE))
            expansions *= 2

    def improve(self, budget: Budget) -> Solution:
        """Look for cheaper solutions until the budget ends, or the best is proved optimal."""
        stage, lookahead, bound = self.stage, None, math.inf
        while self.best.cost and not budget.exhausted:
            turn = budget.portion(0.5)
            while len(self.library) and not turn.exhausted:
                profile = replace(_SOLVING, breadth=self.rng.choice((2, 24, 200)))
                self._follow([], budget, profile=profile, shuffled=True)
            if self.best.cost < bound:
                stage.reset()
                bound = self.best.cost
                lookahead = lookahead or self._lookahead()
                lookahead.restart(stage.beliefs, stage.problem.goal, bound=bound)
            assert lookahead
            result = lookahead.advance(budget.portion(0.5))
            if result.outcome is Outcome.UNSOLVABLE:
                break
            if result.outcome is Outcome.SOLVED:
                self._offer(_searched(result.steps), budget)
            self._polish(lookahead, budget)
        return self.best

    def _is_near(self, unmet: int) -> bool:
        return 2 * unmet < len(self.stage.goals)

    def _compete(self, budget: Budget) -> None:
        """Let a brief search compete with a solution that came more from trial than from plans."""
        best = self.best
        if best.steps_from_plans >= best.steps_from_search or len(best.deeds) > _DOUBTED_STEPS:
            return
        lookahead = self._lookahead()
        result = lookahead.advance(_share(budget, _RESCUE), _FIRST_SLICE)
        if result.outcome is Outcome.SOLVED:
            self._finish(lookahead, _searched(result.steps), budget)

    def _lookahead(self) -> Lookahead:
        from ifalcon.search.lookahead import Lookahead  # NumPy is slow to import.

        self.stage.reset()
        return Lookahead(self.stage.beliefs, self.stage.problem.goal, seed=self.seed)

    def _finish(self, lookahead: Lookahead, deeds: Sequence[Deed], budget: Budget) -> None:
        self._offer(deeds, budget)
        assert self.best, "look-ahead returned an invalid plan"
        self._polish(lookahead, _share(budget, _POLISH))

    def _polish(self, lookahead: Lookahead, budget: Budget) -> None:
        best = self.best
        if best.cost and (steps := lookahead.polish(best.steps, best.cost, budget)):
            self._offer(_searched(steps, best.deeds), budget)

    def _follow(
        self,
        trail: Sequence[Deed],
        budget: Budget,
        improvisers: Sequence[Improviser] = WITHOUT_SEARCH,
        profile: Profile = _SOLVING,
        shuffled: bool = False,
    ) -> list[Deed]:
        """Run the cycle from the end of a trail, and return the trail as far as it then goes."""
        stage = self.stage
        stage.reset(self.rng if shuffled else None)
        stage.dynamics.run(deed.step for deed in trail)
        goals = self.rng.sample(stage.goals, len(stage.goals)) if shuffled else stage.goals
        cycle = stage.cycle(self.library, improvisers, profile, self.rng.getrandbits(31))
        intention = cycle.intend(Desire(goals))
        status = cycle.run(intention, budget)
        self._estimates = cycle.chooser.estimator.estimates
        self._stumbled |= intention.stumbled
        deeds = [*trail, *(intention.history or ())]
        if status is Status.SUCCEEDED:
            self._offer(deeds, budget)
        ran_away = status is Status.RUNNING or intention.actions == profile.max_actions
        return list(trail) if ran_away else deeds

    def _offer(self, deeds: Sequence[Deed], budget: Budget) -> None:
        """Check and shorten a solution, and keep it if it is the cheapest yet."""
        shortened = Shortener(self.stage, self.library, budget)(deeds)
        if shortened and (self.best.cost is None or shortened[1] < self.best.cost):
            deeds, cost = shortened
            self.best = Solution(Outcome.SOLVED, tuple(deeds), int(cost) if cost % 1 == 0 else cost)


def _share(budget: Budget, share: float) -> Budget:
    return budget.portion(share * budget.remaining)


def _searched(steps: Sequence[GroundAction], trail: Sequence[Deed] = ()) -> list[Deed]:
    """Mark steps as found by search, but for those with which a trail began."""
    shared = 0
    while shared < min(len(steps), len(trail)) and steps[shared] == trail[shared].step:
        shared += 1
    return [*trail[:shared], *(Deed(step, Source.SEARCHED) for step in steps[shared:])]
