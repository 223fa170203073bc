"""Sharing the rehearsals of a `Pruner` among workers, with no change to what it decides.

A pruner tries one library after another, and turns most of them down. So a dry run that turns all
down tells which it is likely to try next, and workers rehearse those ahead of it. Whatever they
do not deliver, it rehearses itself.
"""

import math
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from functools import lru_cache, partial

from ifalcon.agent.rehearsal import Stage
from ifalcon.jobs.dispatch import TURN, Dispatcher
from ifalcon.jobs.journal import Journal, digest
from ifalcon.learning.pruning import Item, Pruner, Trial
from ifalcon.model.domain import Problem
from ifalcon.plans.library import Library
from ifalcon.search.budget import Budget

type _Move = tuple[Item, ...]

_LEAST_AHEAD, _MOST_AHEAD = 3, 64  # The lead grows for as long as the dry run proves right.
_TRIES = 2


def steady_stage(problem: Problem) -> Stage:
    """Return a stage on which a rehearsal goes the same way, whichever came before it."""
    stage = Stage(problem)
    facts = stage.beliefs.facts
    stage.beliefs.sizes = {name: len(facts.table(name)) for name in sorted(problem.domain.changing)}
    return stage


def _shared[T](operation: Callable[..., T]) -> Callable[..., T]:
    """Let workers run ahead of an operation. Any other is shared one move at a time."""

    def method(self: SharedPruner, *given: object) -> T:
        arguments = [list(each) if isinstance(each, Iterator) else each for each in given]
        self._operation = lambda pruner: operation(pruner, *arguments)
        try:
            return operation(self, *arguments)
        finally:
            self._operation = lambda _: None
            self._expect([])

    return method


class SharedPruner(Pruner):
    def __init__(
        self,
        base: Library,
        stages: Sequence[Stage],
        budget: Budget,
        dispatcher: Dispatcher,
        journal: Journal | None = None,
    ) -> None:
        super().__init__(base, stages, budget)
        self._dispatcher, self._journal = dispatcher, journal
        setting = (base.domain, list(base), base.orders, base.channels), [s.problem for s in stages]
        self._setting, self._key = pickle.dumps(setting), digest(setting)
        self._operation: Callable[[Pruner], object] = lambda _: None
        self._expected: list[_Move] = []
        self._started: dict[_Move, Future[list[Trial]]] = {}
        self._right = 0  # The moves in a row that were expected.
        self._delivered: Iterator[Trial] = iter(())

    add = _shared(Pruner.add)
    add_best = _shared(Pruner.add_best)
    demote = _shared(Pruner.demote)
    drop_harmful = _shared(Pruner.drop_harmful)
    drop_idle = _shared(Pruner.drop_idle)
    restore = _shared(Pruner.restore)

    def _move(self, items: list[Item], margin: float) -> bool:
        if self.budget.exhausted:
            return False
        self._delivered = iter(self._fetch(tuple(items)))
        try:
            return super()._move(items, margin)
        finally:
            self._delivered = iter(())

    def _rehearse(self, stage: Stage, library: Library) -> Trial:
        if trial := next(self._delivered, None):
            return trial
        with TURN:
            return super()._rehearse(stage, library)

    def _fetch(self, move: _Move) -> list[Trial]:
        """Return the trials of the first stages, as many as a worker went through."""
        if move not in self._expected:
            self._operation(dry := _DryRun(self))
            self._expect(dry.moves if move in dry.moves else [move])
        del self._expected[: self._expected.index(move)]
        self._right += 1
        if (noted := self._noted(move)) is not None:
            return noted
        for each in self._expected[: min(_LEAST_AHEAD + self._right // 2, _MOST_AHEAD)]:
            if each not in self._started and self._noted(each) is None:
                self._started[each] = self._start(each)
        for _ in range(_TRIES):
            future, left = self._started.pop(move, None) or self._start(move), self.budget.remaining
            try:
                error = future.exception(None if math.isinf(left) else left)
            except CancelledError, TimeoutError:  # The workers are gone, or time is up.
                self._dispatcher.give_up()
                self._expect([])
                break
            if error is None:
                if self._journal and future.result():
                    self._journal.record(digest(self._key, move), future.result())
                return future.result()
        return []

    def _noted(self, move: _Move) -> list[Trial] | None:
        rows = self._journal.entries.get(digest(self._key, move)) if self._journal else None
        return rows and [Trial(*row) for row in rows]

    def _start(self, move: _Move) -> Future[list[Trial]]:
        job = partial(_rehearse_move, self._setting, move, self.trials, self.budget.remaining)
        return self._dispatcher.submit(job)

    def _expect(self, moves: list[_Move]) -> None:
        for future in self._started.values():
            self._dispatcher.withdraw(future)
        self._expected, self._started, self._right = moves, {}, 0


class _DryRun(Pruner):
    """Notes the moves that an operation makes if all are turned down."""

    def __init__(self, pruner: Pruner) -> None:
        vars(self).update(vars(pruner))
        self.moves: list[_Move] = []

    def _move(self, items: list[Item], margin: float) -> bool:
        self.moves.append(tuple(items))
        return False


class _Understudy(Pruner):
    """A worker's pruner. It makes one move, and notes the trials."""

    def try_out(self, move: _Move, before: list[Trial]) -> list[Trial]:
        self.trials, self._notes = before, list[Trial]()
        self._move(list(move), math.inf)
        return [] if self.budget.exhausted else self._notes

    def _rehearse(self, stage: Stage, library: Library) -> Trial:
        self._notes.append(super()._rehearse(stage, library))
        return self._notes[-1]


def _rehearse_move(setting: bytes, move: _Move, before: list[Trial], seconds: float) -> list[Trial]:
    """The job."""
    return _Understudy(*_unpacked(setting), Budget(seconds)).try_out(move, before)


@lru_cache(maxsize=1)
def _unpacked(setting: bytes) -> tuple[Library, list[Stage]]:
    """Stages keep their compiled joins from job to job. The bytes come from the job's sender."""
    base, problems = pickle.loads(setting)
    return Library(*base), [steady_stage(problem) for problem in problems]
