"""Which searches run, and for how long. Turns are counted in work, so that runs repeat."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ifalcon.search.budget import Budget
from ifalcon.search.engine import Query, Search
from ifalcon.search.kernels.space import FOUND, RUNNING
from ifalcon.search.relations import Array

# Weights for the estimate, each with the work allowed before the next is tried.
_SHORTEST = ((0, 2e6), (1, 2e7), (2, 5e7))


class Portfolio:
    def __init__(self, query: Query, shortest: bool, bound: float) -> None:
        self.query, self.shortest, self.bound = query, shortest, bound
        self.expansions = 0
        self.solved = False
        self._decided = bound <= 0
        self._main: Search | None = None
        self._turns = self._schedule()
        self._search, self._until = next(self._turns)

    def advance(self, budget: Budget, expansions: float) -> bool:
        """Search on, and return whether a plan has been found or shown not to exist."""
        stop = self.expansions + expansions
        while not self._decided and self.expansions < stop and not budget.exhausted:
            search = self._search
            before = search.expansions
            search.run(budget, self._until, before + stop - self.expansions)
            self.expansions += search.expansions - before
            if search.verdict != RUNNING:
                self._decided, self.solved = True, search.verdict == FOUND
            elif search.work >= self._until:
                self._search, self._until = next(self._turns)
        return self._decided

    def path(self) -> list[int]:
        return self._search.path()

    def suggest(self, actions: Array, budget: Budget) -> None:
        if math.isinf(self.bound):
            self._greedy().suggest(actions, budget)

    def _greedy(self) -> Search:
        self._main = self._main or Search(self.query)
        return self._main

    def _schedule(self) -> Iterator[tuple[Search, float]]:
        if self.shortest:
            for weight, work in _SHORTEST:
                yield Search(self.query, weight, self.bound), work
        if math.isfinite(self.bound):
            yield Search(self.query, 2, self.bound), math.inf
        yield self._greedy(), math.inf
