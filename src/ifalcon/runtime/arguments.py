"""Checks on what users pass to an agent, so that a mistake is named where it is made."""

import inspect
from collections.abc import Callable
from numbers import Real
from typing import Any

from ifalcon.errors import InputError
from ifalcon.runtime.jobs import Commitment


def expect(value: object, kinds: Any, what: str, hint: str = "") -> None:
    if not isinstance(value, kinds):
        raise InputError(f"expected {what}, got {value!r:.60}", hint=hint)


def at_least(least: float, **numbers: float) -> None:
    for name, number in numbers.items():
        if not (isinstance(number, Real) and number >= least):
            raise InputError(f"{name} must be a number from {least} up, got {number!r}")


def above_zero(**seconds: float) -> None:
    for name, number in seconds.items():
        if not (isinstance(number, Real) and number > 0):
            raise InputError(f"{name} must be above 0 seconds, got {number!r}")


def plain[Function: Callable[..., Any]](function: Function, role: str) -> Function:
    """Refuse an async function, whose coroutine would never run and would count as true."""
    expect(function, Callable, f"a function as {role}")
    if inspect.iscoroutinefunction(function):
        hint = "only handlers may be: keep the latest answer from a task of your own, and use that"
        raise InputError(f"{role} cannot be async", hint=hint)
    return function


def takes(function: Callable[..., object], action: str, parameters: tuple[str, ...]) -> None:
    """Refuse a handler that cannot take its action's objects, which would only seem to fail."""
    expect(function, Callable, f"a function as the handler of {action!r}")
    try:
        inspect.signature(function, follow_wrapped=False).bind(*parameters)
    except TypeError as error:
        cause = f"the handler of {action!r} must take ({', '.join(parameters)}): {error}"
        raise InputError(cause) from None
    except ValueError:  # Some built-in functions have no signature.
        pass


def commitment_of(given: Commitment | str | None, has_motive: bool) -> Commitment:
    if given is None:
        return Commitment.OPEN_MINDED if has_motive else Commitment.SINGLE_MINDED
    if given not in list(Commitment):
        raise InputError(f"unknown commitment {given!r}", hint=f"use {', '.join(Commitment)}")
    if (given == Commitment.OPEN_MINDED) != has_motive:
        raise InputError("a goal has a motive if, and only if, it is open-minded")
    return Commitment(given)
