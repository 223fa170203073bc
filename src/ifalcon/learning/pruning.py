"""Choosing a library by rehearsal: a plan or order stays only if the agent does better with it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ifalcon.agent.rehearsal import REHEARSING, Stage
from ifalcon.agent.world import Status
from ifalcon.learning.equivalence import signature
from ifalcon.model.logic import negate
from ifalcon.plans.desire import Desire, kind
from ifalcon.plans.library import Library
from ifalcon.plans.plan import GoalOrder, Plan, Source
from ifalcon.search.budget import Budget

type Item = Plan | GoalOrder

# A large problem has more bindings than can be compared, so a small one is rehearsed as blindly.
_PROFILE = replace(REHEARSING, breadth=3, max_failures=20, max_bindings=2, max_setbacks=60)
_FAILURE = 3.0  # What an unsolved problem counts, in the units of log cost.
_SETBACK = 0.1  # The weight of search and blind tries, which cost time and not steps.
_MARGIN = 0.02  # The gain that pays for a longer library. Like chance, it grows as a square root.
_DEMOTION = 0.85
_HARM = 4  # So many margins pay for losing a plan that a larger problem might need.


class Trial(NamedTuple):
    """How plans and routes alone fared on one problem."""

    solved: bool
    cost: float
    loss: float


def rehearse(stage: Stage, library: Library, budget: Budget) -> Trial:
    """Run a library on a problem, and leave the stage where it ended."""
    stage.reset()
    size = len(stage.goals) + len(stage.problem.objects)
    cycle = stage.cycle(library, profile=replace(_PROFILE, max_actions=200 + 20 * size))
    intention = cycle.intend(Desire(stage.goals))
    solved = cycle.run(intention, budget) is Status.SUCCEEDED
    history = intention.history or []
    cost = sum(stage.dynamics.cost(deed.step) for deed in history)
    if not solved:
        shortfall = 1 + stage.unmet() / len(stage.goals)
        return Trial(False, cost, math.log(1 + 10 * size * _dearest(stage)) + _FAILURE * shortfall)
    searched = sum(deed.source is Source.SEARCHED for deed in history)
    effort = intention.actions + cycle.chooser.hopeless + searched
    waste = math.log((1 + effort) / (1 + len(history)))
    return Trial(True, cost, math.log(1 + cost) + _SETBACK * waste)


class Pruner:
    """A local search over what to add to `base`. `library` is always the best so far."""

    def __init__(self, base: Library, stages: Sequence[Stage], budget: Budget) -> None:
        self.base, self.stages, self.budget = base, stages, budget
        self.kept: list[Item] = []
        self.trials: list[Trial] = []
        self._known = {signature(item) for item in (*base, *base.orders)}
        self._margin = _MARGIN * math.sqrt(len(stages))

    @property
    def library(self) -> Library:
        return self._library(self.kept)

    @property
    def loss(self) -> float:
        return sum(trial.loss for trial in self.trials)

    @property
    def unsolved(self) -> list[Stage]:
        return [s for s, trial in zip(self.stages, self.trials, strict=False) if not trial.solved]

    def start(self, items: Iterable[Item]) -> None:
        self.kept = [item for item in items if self._is_new(item)]
        self.trials = [rehearse(stage, self.library, self.budget) for stage in self.stages]

    def add(self, items: Iterable[Item]) -> None:
        """Keep each item that helps; the longer it is to read, the more it must."""
        for item in filter(self._is_new, items):
            self._move([*self.kept, item], self._margin * (1 + len(item.when) / 8))

    def add_best(self, items: Sequence[Item]) -> bool:
        """Keep only the item that helps most, since a near miss would shut it out later."""
        kept, margin = self.kept, self._margin
        for item in [item for item in items if self._is_new(item)]:
            if self._move([*kept, item], margin):
                margin = 1e-9
        return self.kept is not kept

    def drop_harmful(self) -> bool:
        kept = self.kept
        for item in kept[::-1]:
            self._drop(item, _HARM * self._margin)
        return self.kept is not kept

    def restore(self, general: Iterable[Plan]) -> None:
        """Take back the plans that seemed harmful only while the rest of the library was poor."""
        for plan in filter(self._is_new, general):
            self._move([*self.kept, plan], -_HARM * self._margin)

    def demote(self) -> None:
        """Lower the utility of each plan that does better as a second choice."""
        for plan in [item for item in self.kept if isinstance(item, Plan)]:
            rivals = (each for each in self.kept if isinstance(each, Plan) and each is not plan)
            if any(_aim(rival) == _aim(plan) and rival.utility <= plan.utility for rival in rivals):
                lower = replace(plan, utility=round(plan.utility * _DEMOTION, 3))
                self._move([lower if item is plan else item for item in self.kept], self._margin)

    def drop_idle(self, general: Sequence[Plan]) -> None:
        """Drop what does not help, but for general plans for ways that `base` has no plan for."""
        known = {(plan.goal, plan.body[-1:]) for plan in self.base}
        spared = [plan.content for plan in general if (plan.goal, plan.body[-1:]) not in known]
        for item in self.kept[::-1]:
            if _identity(item) not in spared:
                self._drop(item, -self._margin / 2)

    def _drop(self, item: Item, margin: float) -> bool:
        return self._move([each for each in self.kept if each is not item], margin)

    def _move(self, items: list[Item], margin: float) -> bool:
        """Rehearse other items, and take them up if they gain at least `margin`."""
        library, trials, gain = self._library(items), [], 0.0
        for stage, before in zip(self.stages, self.trials, strict=True):
            trials.append(self._rehearse(stage, library))
            gain += before.loss - trials[-1].loss
            if self.budget.exhausted or gain < -4 * _FAILURE:
                return False
        if gain >= margin:
            self.kept, self.trials = items, trials
        return gain >= margin

    def _rehearse(self, stage: Stage, library: Library) -> Trial:
        return rehearse(stage, library, self.budget)

    def _is_new(self, item: Item) -> bool:
        if any(negate(part) in item.when for part in item.when):  # It could never be chosen.
            return False
        return signature(item) not in self._known and all(
            _identity(item) != _identity(each) for each in self.kept
        )

    def _library(self, items: Sequence[Item]) -> Library:
        base = self.base
        orders = [*base.orders, *(item for item in items if isinstance(item, GoalOrder))]
        library = Library(base.domain, base, orders, base.channels, base.comment)
        plans = [item for item in items if isinstance(item, Plan)]
        for plan in sorted(plans, key=lambda plan: (plan.name, -plan.utility)):
            library.insert(replace(plan, name=library.unused_name(plan.name)))
        return library


def _identity(item: Item) -> object:
    return item.content if isinstance(item, Plan) else item


def _aim(plan: Plan) -> list[object]:
    return [kind(part) for part in plan.goal]


def _dearest(stage: Stage) -> float:
    costs = [action.cost for action in stage.problem.domain.actions]
    return max(
        [1, *stage.problem.values.values(), *(c for c in costs if isinstance(c, int | float))]
    )
