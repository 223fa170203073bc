"""Shortening a plan by the cheapest path through the states around it.

This is plan neighbourhood graph search (Nakhost and Müller, 2010). It needs no estimate, so it sees
many states in the time that a search takes for one.
"""

import math

import numpy as np

from ifalcon.search.budget import Budget
from ifalcon.search.engine import Query, Search, Style
from ifalcon.search.kernels.space import FOUND
from ifalcon.search.relations import Array

_LEAST, _MOST = 3e5, 6e7  # Work for one neighbourhood.
_FIRST = 1e7  # At most, for the first.
_GROWTH = 4
_GAIN = 0.03  # The share of the cost that a round must save to earn another.
_TRUST = 0.1  # A neighbourhood this much smaller than the effort is widened even with no gain.


def polish(query: Query, plan: Array, cost: float, effort: float, budget: Budget) -> Array | None:
    """Return a plan that costs less than `cost`, if there is one near `plan`.

    Neighbourhoods grow for as long as they pay. `effort` is the work that the plan took to find.
    """
    shorter, work = None, min(max(effort, _LEAST), _FIRST)
    while not budget.exhausted:
        search, before = Search(query, Style(weight=0), cost), cost
        whole = search.confine(plan, budget, work)
        search.run(budget, math.inf, math.inf)
        if search.verdict == FOUND:
            shorter = plan = np.array(search.path(), np.int32)
            cost = search.cost
        paid = before - cost > _GAIN * before
        if whole or not (paid or work < min(_TRUST * effort, _MOST)):
            break
        work = min(_GROWTH * work, _MOST)
    return shorter
