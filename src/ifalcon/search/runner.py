"""Running the kernels: interpreted at first, and compiled once the work has paid for that."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from ifalcon.search.budget import Budget
from ifalcon.search.kernels import entry

_PATIENCE = 0.2  # Seconds of interpreting before machine code is loaded, which takes about 0.6.
_HURRIED_PATIENCE = 3.0  # The same, where loading would overrun the budget.
_NUMBA_BYTES = 140 * 2**20  # What loading it adds to the process.
_PAUSE = 0.02  # Seconds between looks at the budget, which are also the chances for Ctrl-C.


class Runner:
    """Machine code belongs to the process, so searches share one runner. It changes no result."""

    def __init__(self, patience: float = _PATIENCE) -> None:
        self._patience = patience
        self._compiled: Callable[..., int] | None = None
        self._interpreted = 0.0  # Seconds so far.
        self._rate = 1e7  # Units of work a second.

    def allowance(self, budget: Budget) -> int:
        """Return how much work to do before the next look at the budget."""
        return 1 + int(self._rate * min(_PAUSE, budget.remaining / 2))

    def prepare(self, arrays: entry.Arrays, budget: Budget, least_work: int) -> None:
        """Move to machine code if, with `least_work` still to do, that will be worth it."""
        if self._compiled is None:
            hurried = budget.remaining < 1 and self._patience
            patience = max(self._patience, _HURRIED_PATIENCE) if hurried else self._patience
            pays = self._interpreted + least_work / self._rate >= patience
            if pays and budget.has_room(_NUMBA_BYTES):
                from ifalcon.search.compilation import compiled

                self._compiled, self._rate = compiled(budget, arrays), 5e8

    def run(self, job: int, arrays: entry.Arrays, weight: float, bound: float) -> int:
        if self._compiled:
            return self._compiled(job, arrays, weight, bound)
        start = perf_counter()
        verdict = entry.run(job, viewed(arrays), weight, bound)
        self._interpreted += perf_counter() - start
        return verdict


def viewed(arrays: tuple[Any, ...]) -> Any:
    """Return groups of arrays in the form that interpreted kernels take."""
    return tuple(type(group)(*map(_view, group)) for group in arrays)


def _view(field: Any) -> Any:
    """A memoryview is indexed several times faster than an array, and gives plain integers."""
    return field.data if isinstance(field, np.ndarray) else field


SHARED = Runner()
