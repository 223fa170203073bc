"""Allowances of time and memory, and the ways in which work under one can end."""

import enum
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

_MEGABYTE = 2**20
_MEMORY_INTERVAL = 0.01  # Seconds between readings, since each is a call to the system.


class Outcome(enum.Enum):
    SOLVED = enum.auto()  # The plan is empty if the goal already holds.
    UNSOLVABLE = enum.auto()  # Proved: a larger budget cannot help.
    OUT_OF_BUDGET = enum.auto()  # Nothing is known: a larger budget may help.


class Budget:
    """Wall-clock time, running from now, and a limit on the resident memory of the process.

    Once the memory limit is met, the budget stays exhausted.
    """

    def __init__(
        self,
        seconds: float | None = None,
        memory_mb: float | None = None,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        self.seconds = seconds
        self.memory_mb = memory_mb
        self.notify = notify
        self.out_of_memory = False
        self._root = self
        self._excused = 0.0  # Kept by the root, whose clock all its portions share.
        self._deadline = math.inf if seconds is None else perf_counter() + seconds
        self._next_reading = 0.0

    @property
    def remaining(self) -> float:
        """The seconds left, which are infinite without a time limit."""
        return max(0.0, self._deadline - self._now())

    @property
    def exhausted(self) -> bool:
        now = self._now()
        if self.memory_mb is not None and now >= self._root._next_reading:
            self._root._next_reading = now + _MEMORY_INTERVAL
            self.affords(0)
        return self.out_of_memory or now >= self._deadline

    def affords(self, size: int) -> bool:
        """Return whether `size` more bytes fit. If they do not, the budget is exhausted."""
        if not (fits := self.has_room(size)):
            self.out_of_memory = self._root.out_of_memory = True
        return fits

    def has_room(self, size: int) -> bool:
        if self.memory_mb is None:
            return True
        import psutil

        return bool(psutil.Process().memory_info().rss + size <= self.memory_mb * _MEGABYTE)

    def portion(self, seconds: float | None) -> Budget:
        """Return a budget of at most `seconds`, which ends no later than this one."""
        child = Budget(seconds, self.memory_mb, self.notify)
        child.out_of_memory = self.out_of_memory
        child._root = self._root
        child._deadline = min(self._deadline, child._deadline - self._root._excused)
        return child

    @contextmanager
    def uncharged(self, reason: str | None = None) -> Iterator[None]:
        """Stop the clock of this budget and of all its relatives, saying why if given a reason."""
        if reason and self.notify:
            self.notify(reason)
        excused, start = self._root._excused, perf_counter()
        try:
            yield
        finally:
            self._root._excused = excused + perf_counter() - start

    def _now(self) -> float:
        return perf_counter() - self._root._excused
