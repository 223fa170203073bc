"""Users' values as floats: a number is itself, a category is its code, and a gap is NaN."""

import datetime
import decimal
import math
import numbers
import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ifalcon.errors import InputError
from ifalcon.memory.arrays import Floats

type Value = "float | str | bool | tuple[Value, ...] | None"
type State = Mapping[str, Value]
type Action = Any  # A Value, or a mapping from the names of its parts to Values.

MAX_MAGNITUDE = 1e100  # Leaves room to square a number.
MAX_NESTING = 16
_TIMES = datetime.date, datetime.timedelta, np.datetime64, np.timedelta64


class Part(NamedTuple):
    """The key of a column that holds a numeric part of actions."""

    name: str | None

    def __str__(self) -> str:
        return self.name or "action"


ACTION = Part(None)  # Holds a plain action, or all the categorical parts of one with named parts.

type Key = str | Part


class UnsupportedValue(InputError, TypeError):
    """A value of a type that no column holds."""


def too_large(key: Key) -> InputError:
    return InputError(f"'{key}' is infinite, or beyond {MAX_MAGNITUDE:g}", hint="use None or NaN")


def plain(value: object, key: Key, depth: int = 0) -> Value:
    """Return `value` in the built-in types that a file can hold, with None for a gap."""
    if type(value) is float and -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE:
        return value
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, tuple) and depth < MAX_NESTING:
        return tuple(plain(part, key, depth + 1) for part in value)
    if type(value).__name__ == "NAType":  # pandas' gap, known without importing pandas.
        return None
    if isinstance(value, decimal.Decimal):
        value = float(value)
    if isinstance(value, _TIMES):
        hint = "give it as a number, such as days since a fixed date"
        raise UnsupportedValue(f"'{key}' holds a date or a duration", hint=hint)
    if not isinstance(value, (int, float, numbers.Real)):
        raise UnsupportedValue(
            f"'{key}' cannot hold {reprlib.repr(value)}",
            hint="the argument must be a string, a number, a boolean, a tuple of those, or None",
        )
    if value != value:
        return None
    if abs(value) > MAX_MAGNITUDE:  # type: ignore[operator]
        raise too_large(key)
    return int(value) if isinstance(value, (int, numbers.Integral)) else float(value)


def is_number(value: Value) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


class Column:
    """One attribute, or part of an action. A column of numbers has no `codes`."""

    def __init__(self, key: Key, at: int, numeric: bool, takes_numbers: bool) -> None:
        self.key = key
        self.at = at
        self.numeric = numeric
        self.takes_numbers = takes_numbers
        self.levels: list[Value] = []
        self.codes: dict[Value, int] = {}

    def encode(self, value: Any, learn: bool) -> float:
        """Return the float for a value. Unless it is learned, a new level gets the next code."""
        if self.numeric:
            if isinstance(value, float) and -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE:
                return value
        elif type(value) is str and value in self.codes:
            return self.codes[value]
        value = plain(value, self.key)
        if value is None:
            return math.nan
        if self.numeric:
            if not isinstance(value, int | float):
                raise self._mixed("numbers", value)
            return float(value)
        code = self.codes.get(value, len(self.levels))
        if code == len(self.levels):
            if is_number(value) and not self.takes_numbers:
                raise self._mixed("categories", value)
            if learn:
                self.codes[value] = code
                self.levels.append(value)
        return code

    def encode_all(self, values: NDArray[Any], learn: bool) -> Floats:
        if self.numeric and values.dtype.kind in "biuf":
            return checked_numbers(values, self.key)
        cells = values if values.dtype.kind in "mM" else values.tolist()  # Times would turn to int.
        return np.array([self.encode(value, learn) for value in cells], np.float64)

    def decode(self, number: float) -> Value:
        if number != number:
            return None
        if not self.numeric:  # A probe's code may stand for a level that was never learned.
            return self.levels[int(number)] if number < len(self.levels) else None
        return int(number) if number % 1 == 0 and abs(number) <= 2**53 else float(number)

    def _mixed(self, kind: str, value: Value) -> InputError:
        option = "discrete=True" if isinstance(self.key, Part) else f"categorical=[{self.key!r}]"
        return InputError(
            f"'{self.key}' holds {kind}, got {reprlib.repr(value)}",
            hint=f"use None for a missing value; to mix numbers and text, pass {option}",
        )


def in_bounds(floats: Floats) -> bool:
    # One product clears the usual case, in which there is no gap either.
    small = bool(np.vdot(floats, floats) < MAX_MAGNITUDE)
    return small or not (np.abs(floats) > MAX_MAGNITUDE).any()


def checked_numbers(values: NDArray[Any], key: Key) -> Floats:
    if not in_bounds(floats := np.asarray(values, np.float64)):
        raise too_large(key)
    return floats


def as_array(values: Any) -> NDArray[Any]:
    """Return a column as an array, without letting NumPy turn its numbers into text."""
    if type(values) is np.ndarray and values.ndim == 1:
        return values
    if hasattr(values, "cat") and hasattr(getattr(values.cat, "categories", None), "left"):
        values = values.cat.rename_categories(str)  # The bins of `pandas.cut`.
    if hasattr(values, "to_numpy") and hasattr(values, "isna") and values.dtype.kind not in "f":
        values = values.astype(object).where(~values.isna(), None) if values.hasnans else values
    if hasattr(values, "__array__"):
        array = np.asarray(values)
    elif isinstance(values, str) or not hasattr(values, "__len__"):
        array = np.empty(())
    else:
        array = np.fromiter(values, object, len(values))
    if array.ndim != 1:
        raise InputError("a column must be a sequence with one value for each row")
    return array
