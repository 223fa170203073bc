"""From a table of numbers to complement-coded rows, and from weights back to the table's units."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from ifalcon.art.dense import Array, as_bits, as_floats
from ifalcon.art.kernels import kernel
from ifalcon.errors import InputError

_ROUNDING = 1e-6
"""A value this far outside its range, as other scalers leave them, counts as inside."""


class Scaling:
    """The range of each column, and how many columns each channel has.

    A coded row holds, channel by channel, the scaled values and then their complements. So a
    node's weights are a box: its lower corner, and the complement of its upper corner.
    """

    def __init__(self, sizes: Sequence[int], low: Array, high: Array) -> None:
        self.sizes, self.low, self.high = tuple(sizes), as_floats(low), as_floats(high)
        with np.errstate(over="ignore"):
            if not np.isfinite(high - low).all():
                raise InputError("a column's range is too wide for a float", hint="scale it down")
        self._columns = [slice(*span) for span in pairwise(accumulate(sizes, initial=0))]
        ends = np.repeat([(part.start, part.stop) for part in self._columns], sizes, axis=0)
        self._places = np.ascontiguousarray(ends.T + np.arange(len(low)), np.uint64)
        self._unit = not low.any() and bool((high == 1).all())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.sizes, self.low, self.high)

    @classmethod
    def of(cls, sizes: Sequence[int], table: Array) -> Self:
        """Leave a table that lies in [0, 1] as it is, and stretch any other's columns to that."""
        if table.dtype == bool or -_ROUNDING <= table.min() <= table.max() <= 1 + _ROUNDING:
            return cls(sizes, np.zeros(table.shape[1]), np.ones(table.shape[1]))
        return cls(sizes, table.min(axis=0), table.max(axis=0))

    def widened(self, table: Array) -> Self:
        low, high = table.min(axis=0), table.max(axis=0)
        return type(self)(self.sizes, np.minimum(self.low, low), np.maximum(self.high, high))

    def encode(self, table: Array) -> tuple[Array, bool]:
        """Return a row for each point, and whether all values are in range.

        One that is not counts as the nearest end.
        """
        if self._unit and (bits := as_bits(table)) is not None:
            sides = bits, ~bits
            halves = [side[:, part] for part in self._columns for side in sides]
            return np.concatenate(halves, axis=1), True
        points = as_floats(table)
        return self.encode_boxes(points, points)

    def encode_gaps(self, table: Array) -> Array:
        """As `encode`, with NaN as don't-care, and silence on a channel that is all NaN."""
        gaps = np.isnan(table)
        # A box turned inside out is coded (1, 1).
        lower, upper = np.where(gaps, self.high, table), np.where(gaps, self.low, table)
        rows, _ = self.encode_boxes(as_floats(lower), as_floats(upper))
        for part in self._columns:
            rows[gaps[:, part].all(axis=1), 2 * part.start : 2 * part.stop] = 0
        return rows

    def encode_boxes(self, lower: Array, upper: Array) -> tuple[Array, bool]:
        rows = np.empty((len(lower), 2 * len(self.low)))
        return rows, _code(lower, upper, self.low, self.high, self._places, rows)

    def boxes(self, rows: Array) -> tuple[Array, Array]:
        """Return the lower and upper corners that rows of weights stand for."""
        on, off = (rows.take(places.astype(np.intp), axis=1) for places in self._places)
        span = self.high - self.low
        return self.low + on * span, self.low + (1 - off) * span


@kernel
def _code(lower: Array, upper: Array, low: Array, high: Array, places: Array, rows: Array) -> bool:
    """Code boxes as rows, and tell whether all lie in range.

    A column goes to ``places[0, column]`` and ``places[1, column]``.
    """
    inside = True
    for i in range(len(rows)):
        for column in range(len(low)):
            span = high[column] - low[column]
            least, most = lower[i, column] - low[column], upper[i, column] - low[column]
            inside &= (least >= -_ROUNDING * span) & (most <= (1 + _ROUNDING) * span)
            least, most = (least / span, most / span) if span else (0.0, 0.0)
            rows[i, places[0, column]] = min(max(least, 0.0), 1.0)
            rows[i, places[1, column]] = 1 - min(max(most, 0.0), 1.0)
    return inside
