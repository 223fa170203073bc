"""Complement coding: value p takes the positions 2p and 2p + 1.

True is (1, 0), false (0, 1), a degree a is (a, 1 - a), and don't-care (1, 1). In an input,
(1, 1) stands for an unknown value.
"""

from collections.abc import Iterable, Mapping, Sequence

from ifalcon.art.sparse import Pattern
from ifalcon.errors import InputError


def encode_dense(values: Iterable[float | None]) -> list[float]:
    """Return the pairs for values in [0, 1], where None is don't-care."""
    return [half for value in values for half in _pair(value)]


def decode_dense(vector: Sequence[float]) -> list[float | None]:
    """Return each pair's value: None for don't-care, and the middle of a learned range."""
    return [_value(on, off) for on, off in zip(vector[::2], vector[1::2], strict=True)]


def encode_sparse(values: Mapping[int, float]) -> dict[int, float]:
    """Return the sparse pattern for values by proposition. All others are don't-care."""
    return {
        position: half
        for proposition, value in values.items()
        for position, half in enumerate(_pair(value), 2 * proposition)
        if half != 1
    }


def decode_sparse(pattern: Pattern) -> dict[int, float]:
    """Return the values by proposition, in the pattern's order, leaving out don't-cares."""
    return {
        p: value
        for p in dict.fromkeys(position // 2 for position in pattern)
        if (value := _value(pattern.get(2 * p, 1.0), pattern.get(2 * p + 1, 1.0))) is not None
    }


def _pair(value: float | None) -> tuple[float, float]:
    if value is None:
        return 1.0, 1.0
    if not 0 <= value <= 1:
        raise InputError(f"complement coding takes values from 0 to 1, got {value}")
    return float(value), 1.0 - value


def _value(on: float, off: float) -> float | None:
    """A pair spans the range from `on` to 1 - `off`."""
    if on == off == 1:
        return None
    return on if off == 1 - on else (on + 1 - off) / 2
