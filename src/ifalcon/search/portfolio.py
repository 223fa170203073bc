"""Which searches run, and for how long. Turns are counted in work, so that runs repeat.

Greedy search has a heavy tail: one wrong early choice can cost it hours that another style or
seed does not lose. So several searches share the time, and the first verdict stands.
"""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ifalcon.search.agenda import Agenda, claims
from ifalcon.search.budget import Budget
from ifalcon.search.engine import Query, Search, Style, Turn
from ifalcon.search.kernels.space import FOUND, RUNNING
from ifalcon.search.relations import Array

# For short plans: weights for the estimate, each with the work allowed before the next is tried.
_SHORTEST = ((0, 2e6), (1, 2e7), (2, 5e7))
_BOUNDED = (4, 1.5)  # Weights that take turns under a bound.
_FIRST_LEAPS = 30  # Expansions. Where leaps arrive this soon, their plans are direct.
_HEAD_START = 5e7  # Work for the search without leaps, whose plans are shorter.
_QUANTUM = 1e7
_TURN_WORK = 5e5  # What it takes to set up a search.
_RESTARTS = (Style(additive=True), Style(leaps=True), Style(), Style(additive=True, leaps=True))


class Portfolio:
    def __init__(self, query: Query, symbols: Array, shortest: bool, bound: float) -> None:
        self.query, self.symbols, self.shortest, self.bound = query, symbols, shortest, bound
        self.expansions = self.work = 0
        self.solved = False
        self._decided = bound <= 0
        self._schedule = self._all_turns()
        self._turns: list[Turn] = []  # The last is under way.
        self._suggestions: list[Array] = []
        self._leader: Search | None = None

    def advance(self, budget: Budget, expansions: float) -> bool:
        """Search on, and return whether a plan has been found or shown not to exist."""
        stop = self.expansions + expansions
        while not self._decided and self.expansions < stop and not budget.exhausted:
            if self._suggestions:
                self._leaping.suggest(self._suggestions.pop(), budget)
                limit = self._leaping.expansions + _FIRST_LEAPS
                self._turns.append(Turn(self._leaping, expansions=limit))
            elif not self._turns:
                self._turns.append(next(self._schedule))
            else:
                self._run(self._turns[-1], budget, stop - self.expansions)
        return self._decided

    def path(self) -> list[int]:
        """Return the plan, or else the path to the most promising state."""
        return self._leader.path() if self._leader else []

    def suggest(self, actions: Array) -> None:
        if math.isinf(self.bound):
            self._suggestions.append(actions)

    def _run(self, turn: Turn, budget: Budget, expansions: float) -> None:
        search, before, work = turn.search, turn.search.expansions, turn.search.work
        search.run(budget, turn.work, min(turn.expansions, before + expansions))
        self.expansions += search.expansions - before
        self.work += search.work - work
        over = search.verdict != RUNNING
        if search.query.goal is self.query.goal:  # The agenda's searches are for other goals.
            self._decided, self.solved = over, search.verdict == FOUND
            if over or not self._leader or search.promise < self._leader.promise:
                self._leader = search
        if over or search.work >= turn.work or search.expansions >= turn.expansions:
            self._turns.pop()

    @cached_property
    def _leaping(self) -> Search:
        return Search(self.query, Style(additive=True, leaps=True))

    def _all_turns(self) -> Iterator[Turn]:
        for weight, work in _SHORTEST if self.shortest else ():
            yield Turn(Search(self.query, Style(weight, additive=True), self.bound), work)
        if math.isfinite(self.bound):
            styles = (Style(weight, additive=True) for weight in _BOUNDED)
            yield from _share([_persist(Search(self.query, each, self.bound)) for each in styles])
        yield Turn(self._leaping, expansions=_FIRST_LEAPS)
        careful = Search(self.query, Style())
        yield Turn(careful, _HEAD_START)
        strands = [_persist(careful), _persist(self._leaping, 0.5), self._restarts()]
        yield from _share([*strands, self._agenda()] if len(self.query.goal) > 1 else strands)

    def _restarts(self) -> Iterator[tuple[Turn, float]]:
        for number, style in enumerate(itertools.cycle(_RESTARTS), 1):
            search = Search(self.query._replace(seed=self.query.seed + 7919 * number), style)
            allowed = max(_HEAD_START, 300 * search.step_work) * 1.15**number
            while search.work < allowed:
                yield Turn(search, search.work + _QUANTUM), 1

    def _agenda(self) -> Iterator[tuple[Turn, float]]:
        agenda = Agenda(self.query, claims(self.query, self.symbols))
        failures = 0  # Tries since the last that got further.
        while True:
            attempt, record = agenda.attempt(), agenda.fewest_left
            try:
                while True:
                    assert self._leader
                    leads = agenda.fewest_left <= self._leader.promise[0]
                    yield next(attempt), max(0.3, 16 * 0.7**failures if leads else 0)
            except StopIteration as end:
                failures += 1
                if agenda.fewest_left < record:
                    failures = 0
                    self.suggest(np.array(end.value, np.int32))


def _persist(search: Search, share: float = 1) -> Iterator[tuple[Turn, float]]:
    while True:
        yield Turn(search, search.work + _QUANTUM), share


def _share(strands: list[Iterator[tuple[Turn, float]]]) -> Iterator[Turn]:
    """Interleave endless strands of turns, giving each work in proportion to its share."""
    spent = [0.0] * len(strands)
    while True:
        strand = spent.index(min(spent))
        turn, share = next(strands[strand])
        before = turn.search.work
        yield turn
        spent[strand] += (turn.search.work - before + _TURN_WORK + turn.search.step_work) / share
