"""Compiling the kernels with Numba, or loading them from its cache."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numba
from numba.core import event
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload, register_jitable

from ifalcon.search import kernels, task
from ifalcon.search.budget import Budget
from ifalcon.search.kernels import entry, states

# Kernels never allocate, so they need no reference counts, which would double their time.
_OPTIONS: Any = {"_nrt": False, "error_model": "numpy"}


def _copy(target: Any, source: Any) -> None:
    for at in range(len(source)):
        target[at] = source[at]


def _lowest_bit(word: int) -> int:
    return int(trailing_zeros(word))  # type: ignore[call-arg]


def _dispatcher() -> Any:
    modules = [each for name, each in sys.modules.items() if name.startswith(kernels.__name__)]
    overload(states.copy, jit_options=_OPTIONS, strict=False)(lambda target, source: _copy)
    overload(states.lowest_bit, jit_options=_OPTIONS, strict=False)(lambda word: _lowest_bit)
    for module in modules:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            own = function.__module__ == module.__name__
            if own and function not in (states.copy, states.lowest_bit):
                register_jitable(**_OPTIONS)(function)
    sources = sorted(inspect.getsource(module) for module in [task, *modules])
    version = hashlib.sha256("".join(sources).encode()).hexdigest()

    def run(job: int, arrays: tuple[Any, Any, Any, Any, Any], weight: float, bound: float) -> int:
        # Numba's cache watches this file alone, but its key includes what a closure holds.
        _ = version
        return entry.run(job, arrays, weight, bound)

    try:
        return numba.njit(cache=True, **_OPTIONS)(run)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return numba.njit(**_OPTIONS)(run)


_run = _dispatcher()


class _Pause(event.Listener):
    """Stops a budget's clock at the first sign that Numba really compiles."""

    def __init__(self, budget: Budget, stack: ExitStack) -> None:
        self.budget, self.stack, self.paused = budget, stack, False

    def on_start(self, _: event.Event) -> None:
        if not self.paused:
            self.paused = True
            reason = "Compiling the search. This happens once, and takes about 15 seconds."
            self.stack.enter_context(self.budget.uncharged(reason))

    def on_end(self, _: event.Event) -> None:
        pass


def compiled(budget: Budget, arrays: tuple[Any, ...]) -> Callable[..., int]:
    """Return `entry.run` in machine code, for arrays of the same types as these."""
    signature = tuple(map(numba.typeof, (0, arrays, 0.0, 0.0)))
    with ExitStack() as stack:
        stack.enter_context(event.install_listener("numba:compile", _Pause(budget, stack)))
        # The entry point skips the dispatcher, which takes long to find the types of tuples.
        run: Callable[..., int] = _run.compile(signature)
    return run
