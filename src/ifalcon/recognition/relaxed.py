"""Relaxed plans from one set of facts to many goals, at the price of one exploration."""

from collections.abc import Iterable, Sequence

import numpy as np

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.logic import FALSE, Condition, conjunction
from ifalcon.search import runner
from ifalcon.search.budget import Budget
from ifalcon.search.engine import Query, additive_relaxation
from ifalcon.search.grounding import Grounding, ground
from ifalcon.search.kernels import entry
from ifalcon.search.kernels.relaxation import UNREACHED
from ifalcon.search.kernels.states import list_facts, put
from ifalcon.search.program import NONE
from ifalcon.search.task import FALSE_FACT, Buffer

_UNIT = 16  # The weight of an action of mean cost.
_PATIENCE = 3_000_000  # About a second of interpreting, so that short runs never load Numba.


def members(lists: Buffer, number: int) -> Sequence[int]:
    """Return one of a task's lists."""
    found: Sequence[int] = lists[lists[number] : lists[number + 1]]
    return found


def ground_for(beliefs: Beliefs, goals: Sequence[Condition]) -> Grounding:
    """Ground all that may matter to any of the goals."""
    job = ground(beliefs, conjunction(goals), FALSE)
    while True:
        try:
            next(job)
        except StopIteration as end:
            grounding: Grounding = end.value
            return grounding


class RelaxedPlanner:
    """Plans that ignore deletes, and take the way of least additive cost to each fact."""

    def __init__(self, grounding: Grounding, beliefs: Beliefs) -> None:
        task, numerics, *_ = grounding.assembly
        costs = task.costs / (task.costs.mean() if task.costs.any() else 1)
        weights = np.clip(np.rint(_UNIT * costs), 1, 2**16)
        # A goal that never holds makes the exploration run to its end.
        query = Query(task, numerics, grounding.state(beliefs), np.array([FALSE_FACT]), seed=0)
        self._arrays = additive_relaxation(query, weights)
        self.task, _, self._hand, self._relaxation, _ = runner.viewed(self._arrays)
        self._work = 0
        count = list_facts(self._hand.bits, self._hand.true_facts)
        self.start = frozenset(self._hand.true_facts[:count])

    def explore(self, facts: Iterable[int]) -> None:
        bits = self._hand.bits
        np.asarray(bits).fill(0)
        for fact in facts:
            put(bits, fact, 1)
        self._work += len(self.task.triggers)
        if self._work > _PATIENCE:
            runner.SHARED.prepare(self._arrays, Budget(), self._work)
        runner.SHARED.run(entry.RELAX, self._arrays, 0.0, 0.0)

    def plan(self, goal: Iterable[int]) -> list[int] | None:
        """Return, in any order, the rules from the facts last explored to a goal, if any do."""
        costs, supports = self._relaxation.costs, self._relaxation.supports
        rules: dict[int, None] = {}
        stack = list(goal)
        if any(costs[fact] == UNREACHED for fact in stack):
            return None
        while stack:
            if (rule := supports[stack.pop()]) >= 0 and rule not in rules:
                rules[rule] = None
                stack += members(self.task.needs, rule)
        return list(rules)

    def length(self, rules: Iterable[int]) -> int:
        """Return how many actions the rules belong to."""
        return len({self.task.owner[rule] for rule in rules} - {NONE})
