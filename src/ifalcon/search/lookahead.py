"""Look-ahead: a complete search for a plan, which can be run in slices."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import FALSE, Condition
from ifalcon.search.budget import Budget, Outcome
from ifalcon.search.engine import Query
from ifalcon.search.grounding import Grounding, ground
from ifalcon.search.neighbourhood import polish
from ifalcon.search.portfolio import Portfolio
from ifalcon.search.relations import Work

_ROWS_PER_EXPANSION = 100  # How much grounding counts as one expansion.
_ROWS_PER_STRETCH = 20  # What a stretch of grounding counts for, beside its rows.
_BYTES_PER_ROW = 48  # What a stretch may allocate.


class Result(NamedTuple):
    outcome: Outcome
    steps: tuple[GroundAction, ...] = ()
    expansions: int = 0  # Since the start or the last restart.


class Lookahead:
    """A search from a snapshot of `beliefs` to a state where `goal` holds.

    No state entered satisfies `forbidden`. With `shortest`, plans are optimal on tiny tasks and
    near it on small ones. With `bound`, only plans that cost less count, and `UNSOLVABLE` says
    that there is none. The same input and seed give the same plan, however the work is sliced.
    """

    def __init__(
        self,
        beliefs: Beliefs,
        goal: Condition,
        *,
        seed: int = 0,
        forbidden: Condition = FALSE,
        shortest: bool = False,
        bound: float = math.inf,
    ) -> None:
        self._seed, self._forbidden, self._shortest = seed, forbidden, shortest
        self._grounding: Grounding | None = None
        self.restart(beliefs, goal, bound=bound)

    def restart(
        self, beliefs: Beliefs, goal: Condition, *, seed: int | None = None, bound: float = math.inf
    ) -> None:
        """Begin again, with other beliefs or another goal.

        The grounding is kept if it suffices, as it does for any state that the first one leads
        to and any parts of the first goal.
        """
        self._seed = self._seed if seed is None else seed
        self._goal, self._bound = goal, bound
        self._portfolio: Portfolio | None = None
        self._suggestions: list[Sequence[GroundAction]] = []
        self._credit = 0.0  # In rows of grounding.
        self._next_rows = 0
        if not (self._grounding and self._grounding.covers(beliefs) and self._begin(beliefs)):
            self._grounding = None
            self._job = self._ground(beliefs.copy())

    def advance(self, budget: Budget, expansions: int | None = None) -> Result:
        """Search on, until there is an answer, the budget ends or `expansions` more are made."""
        allowed = math.inf if expansions is None else expansions
        try:
            if self._portfolio is None:
                allowed = self._advance_grounding(budget, allowed)
            if self._portfolio is None or self._grounding is None:
                return Result(Outcome.OUT_OF_BUDGET)
            while self._suggestions:
                self._portfolio.suggest(self._grounding.actions(self._suggestions.pop(0)))
            decided = self._portfolio.advance(budget, allowed)
        except MemoryError:
            budget.out_of_memory = True
            return Result(Outcome.OUT_OF_BUDGET)
        if not decided:
            return Result(Outcome.OUT_OF_BUDGET, (), self._portfolio.expansions)
        if not self._portfolio.solved:
            return Result(Outcome.UNSOLVABLE, (), self._portfolio.expansions)
        return Result(Outcome.SOLVED, self.most_promising(), self._portfolio.expansions)

    def most_promising(self) -> tuple[GroundAction, ...]:
        """Return the path to the best state so far: by fewest goals unmet, then by estimate."""
        if self._portfolio is None or self._grounding is None:
            return ()
        return self._grounding.steps(self._portfolio.path())

    def suggest(self, steps: Sequence[GroundAction]) -> None:
        """Have the search look at the states along a path from the start, the last one first.

        The path is followed for as long as its steps apply. A search with a bound ignores it.
        """
        self._suggestions.append(tuple(steps))

    def polish(
        self, steps: Sequence[GroundAction], cost: float, budget: Budget
    ) -> tuple[GroundAction, ...] | None:
        """Return a cheaper plan near one that costs `cost`, if there is any."""
        if self._portfolio is None or self._grounding is None:
            return None
        plan = self._grounding.actions(steps)
        shorter = polish(self._portfolio.query, plan, cost, self._portfolio.work, budget)
        return None if shorter is None else self._grounding.steps(shorter.tolist())

    def _ground(self, beliefs: Beliefs) -> Work[None]:
        self._grounding = yield from ground(beliefs, self._goal, self._forbidden)
        self._begin(beliefs)

    def _advance_grounding(self, budget: Budget, expansions: float) -> float:
        """Ground for at most the work of some expansions, and return how many are left."""
        credit = self._credit + expansions * _ROWS_PER_EXPANSION
        self._credit = 0
        while not budget.exhausted:
            rows = self._next_rows
            if credit < rows:
                self._credit = credit
                break
            if rows > 2**15 and not budget.affords(rows * _BYTES_PER_ROW):
                break
            credit -= rows
            try:
                self._next_rows = next(self._job) + _ROWS_PER_STRETCH
            except StopIteration:
                return credit if math.isinf(credit) else credit // _ROWS_PER_EXPANSION
        return 0

    def _begin(self, beliefs: Beliefs) -> bool:
        """Set up the search, and return whether the grounding knows the goal."""
        assert self._grounding
        goal = self._grounding.goal(self._goal)
        if goal is not None:
            task, numerics, *_ = self._grounding.assembly
            query = Query(task, numerics, self._grounding.state(beliefs), goal, self._seed)
            self._portfolio = Portfolio(query, self._grounding.symbols, self._shortest, self._bound)
        return goal is not None
