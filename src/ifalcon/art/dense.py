"""Weights held in arrays, for many nodes and for batches of inputs."""

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, fields
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ifalcon.art import kernels
from ifalcon.art.channel import Channel, check_one_per_channel
from ifalcon.art.kernels import LANES, NO_NODE
from ifalcon.art.resonance import learned
from ifalcon.errors import InputError

type Array = NDArray[Any]

_WORD = 64
_CACHE_LINE = 64

_SLICE = 1 << 27
"""Cell comparisons in one kernel call: some milliseconds, so Ctrl-C is heard between calls."""

_MOST_ROWS = 4096
"""Inputs in one kernel call, each of which needs room for a new node."""


class DenseWeights:
    """Each node's weights on each channel. Nodes are numbered from 0 and are never removed.

    A *row* is one vector per channel, end to end. While all that the store has met is binary, it
    packs 64 weights to a word; the first other value makes it change to floats for good.
    """

    def __init__(self, widths: Sequence[int], rows: ArrayLike | None = None) -> None:
        self.widths = tuple(map(operator.index, widths))
        if not self.widths or min(self.widths) < 1:
            raise InputError(f"expected one or more channels, each 1 or more wide, got {widths}")
        self._spans = list(pairwise(accumulate(self.widths, initial=0)))
        self._table = _Table(self._spans, packed=True)
        if rows is not None:
            self._append(rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.widths, self.rows())

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return self._table.count

    def rows(self) -> Array:
        """Return a copy of all weights, a row per node."""
        return self._table.values(slice(None))

    def commit(self, patterns: Sequence[ArrayLike]) -> int:
        """Add a node with one vector per channel, and return it."""
        self._append([self._joined(patterns)])
        return len(self) - 1

    def read(self, node: int, channel: int) -> Array:
        """Return a copy of a node's weights."""
        return self._row(node)[slice(*self._spans[channel])]

    def write(self, node: int, channel: int, pattern: ArrayLike) -> None:
        row = self._row(node)
        row[slice(*self._spans[channel])] = self._vector(channel, pattern)
        table, cells = self._admit([row])
        table.put(node, cells)

    def norm(self, node: int, channel: int) -> float:
        """Return |w|."""
        return float(self.read(node, channel).sum())

    def input_norm(self, channel: int, pattern: ArrayLike) -> float:
        """Return |x|."""
        return float(self._vector(channel, pattern).sum())

    def overlap(self, node: int, channel: int, pattern: ArrayLike) -> float:
        """Return |x ^ w|."""
        return float(np.minimum(self._vector(channel, pattern), self.read(node, channel)).sum())

    def learn(self, node: int, channel: int, pattern: ArrayLike, rate: float) -> None:
        """Move a node's weights towards their fuzzy AND with a vector."""
        pairs = zip(self.read(node, channel), self._vector(channel, pattern), strict=True)
        self.write(node, channel, [learned(weight, signal, rate) for weight, signal in pairs])

    def contenders(
        self, channels: Sequence[Channel], inputs: Sequence[ArrayLike | None]
    ) -> Iterable[int]:
        """Return the nodes that could win: just the one that does, if any."""
        winner = int(self.resonate_rows(channels, [self._joined(inputs)])[0])
        return [] if winner == NO_NODE else [winner]

    def resonate_rows(self, channels: Sequence[Channel], rows: ArrayLike) -> Array:
        """Return each row's winner, or NO_NODE. A large batch is shared among threads."""
        records = self._records(channels)
        table, cells = self._admit(rows)
        winners = np.empty(len(cells), np.int64)
        size = table.rows_at_once()

        def resonate(start: int) -> None:
            part = slice(start, start + size)
            table.search(records, cells[part], False, winners[part])

        starts = range(0, len(cells), size)
        if len(starts) == 1:
            resonate(0)
        else:
            with ThreadPoolExecutor(vars(numba.config)["NUMBA_NUM_THREADS"]) as pool:
                list(pool.map(resonate, starts))
        return winners

    def learn_rows(self, channels: Sequence[Channel], rows: ArrayLike) -> Array:
        """Learn rows in order, and return the node that took each."""
        records = self._records(channels)
        slow = self._table.packed and any(0 < each.learning_rate < 1 for each in channels)
        table, cells = self._admit(rows, slow)
        winners = np.empty(len(cells), np.int64)
        rest = winners
        while len(cells) > kernels.BLOCK:  # Slicing would cost a single row a tenth of its time.
            size = table.rows_at_once()
            table.search(records, cells[:size], True, rest[:size])
            cells, rest = cells[size:], rest[size:]
        table.search(records, cells, True, rest)
        return winners

    def _records(self, channels: Sequence[Channel]) -> tuple[Array, Array]:
        check_one_per_channel(channels, self.widths)
        return _records(tuple(channels))

    def _row(self, node: int) -> Array:
        if not 0 <= node < len(self):
            raise KeyError(node)
        row: Array = self._table.values(slice(node, node + 1))[0]
        return row

    def _vector(self, channel: int, pattern: ArrayLike | None) -> Array:
        width = self.widths[channel]
        vector = np.zeros(width) if pattern is None else np.asarray(pattern, np.float64)
        if vector.shape != (width,):
            raise InputError(f"channel {channel} is {width} wide, got the shape {vector.shape}")
        return _in_unit_range(vector)

    def _joined(self, patterns: Sequence[ArrayLike | None]) -> Array:
        check_one_per_channel(patterns, self.widths)
        return np.concatenate([self._vector(k, pattern) for k, pattern in enumerate(patterns)])

    def _append(self, rows: ArrayLike) -> None:
        table, cells = self._admit(rows)
        table.put(table.count, cells)

    def _admit(self, rows: ArrayLike, slow_learning: bool = False) -> tuple[_Table, Array]:
        """Check rows, and return a table that can take them, with the rows as its cells."""
        values, table = np.asarray(rows), self._table
        width = self._spans[-1][1]
        if values.ndim != 2 or values.shape[1] != width:
            raise InputError(f"expected rows that are {width} wide, got the shape {values.shape}")
        if table.packed and not slow_learning and (bits := as_bits(values)) is not None:
            return table, table.pack(bits)
        values = _in_unit_range(as_floats(values))
        if table.packed:
            floats = _Table(self._spans, packed=False)
            floats.put(0, self.rows())
            self._table = table = floats
        return table, values


class _Table:
    """The arrays that the kernels work on, for one kind of cell."""

    def __init__(self, spans: list[tuple[int, int]], packed: bool) -> None:
        self.packed, self.count = packed, 0
        widths = [stop - start for start, stop in spans]
        sizes = [2 * -(-width // (2 * _WORD)) for width in widths] if packed else widths
        bounds = [0, *accumulate(sizes)]
        self.bounds = np.array(bounds, np.int64)
        # When packed, each half of a channel starts a new word: (start, stop, first octet).
        self.halves: list[tuple[int, int, int]] = []
        for (start, stop), (first, last) in zip(spans, pairwise(bounds), strict=True):
            middle = -(-(start + stop) // 2)
            self.halves += (start, middle, 8 * first), (middle, stop, 4 * (first + last))
        self.rows: Array = np.empty((0, sum(sizes)), np.uint64 if packed else np.float64)
        self.tiles: Array = np.empty((0, sum(sizes), LANES), np.uint64 if packed else np.float32)
        self.norms: Array = np.empty((0, len(spans), LANES))

    def pack(self, bits: Array) -> Array:
        """Return rows of bits as words."""
        octets = np.zeros((len(bits), 8 * self.rows.shape[1]), np.uint8)
        for start, stop, first in self.halves:
            half = np.packbits(bits[:, start:stop], axis=1)
            octets[:, first : first + half.shape[1]] = half
        return octets.view(np.uint64)

    def values(self, nodes: slice) -> Array:
        """Return some nodes' weights as floats."""
        rows = self.rows[: self.count][nodes]
        if not self.packed:
            return rows.copy()
        parts = [
            np.unpackbits(rows.view(np.uint8)[:, first:], axis=1, count=stop - start)
            for start, stop, first in self.halves
        ]
        return np.concatenate(parts, axis=1, dtype=np.float64)

    def put(self, start: int, cells: Array) -> None:
        stop = start + len(cells)
        if stop > start:
            self._reserve(stop)
            self.rows[start:stop] = cells
            kernels.refresh(self.bounds, self.rows, self.tiles, self.norms, start, stop)
            self.count = max(self.count, stop)

    def rows_at_once(self) -> int:
        work = (self.count + LANES) * self.rows.shape[1]
        return max(kernels.BLOCK, min(_SLICE // work, _MOST_ROWS))

    def search(
        self, records: tuple[Array, Array], cells: Array, learning: bool, winners: Array
    ) -> None:
        if learning:
            self._reserve(self.count + len(cells))
        arrays = self.bounds, self.rows, self.tiles, self.norms
        count = kernels.search(*records, *arrays, self.count, cells, learning, winners)
        if learning:
            self.count = count

    def _reserve(self, nodes: int) -> None:
        if nodes > len(self.rows):
            tiles, filled = -(-max(nodes, 2 * self.count) // LANES), -(-self.count // LANES)
            self.rows, self.tiles, self.norms = (
                _grown(self.rows[: self.count], tiles * LANES),
                _grown(self.tiles[:filled], tiles),
                _grown(self.norms[:filled], tiles),
            )


def as_floats(values: Array) -> Array:
    """Return an array in the one form that the kernels are compiled for."""
    floats = np.ascontiguousarray(values, np.float64)
    return floats if floats.flags.writeable else floats.copy()


def as_bits(values: Array) -> Array | None:
    """Return an array as booleans if it holds only 0 and 1, or else None."""
    if values.size and values.item(0) not in (0, 1):
        return None  # The usual answer, without a pass over the array.
    bits = values.astype(bool, copy=False)
    return bits if bits is values or not np.count_nonzero(bits != values) else None


def _in_unit_range(values: Array) -> Array:
    if (stray := kernels.first_stray(values.ravel())) != -1:
        raise InputError(f"inputs and weights must be from 0 to 1, got {values.flat[stray]}")
    return values


def _grown(array: Array, length: int) -> Array:
    """Return a longer copy that starts on a cache line, where vector loads are fastest."""
    shape = length, *array.shape[1:]
    size = math.prod(shape) * array.itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    grown = memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(array.dtype).reshape(shape)
    grown[: len(array)] = array
    return grown


@lru_cache(maxsize=64)
def _records(channels: tuple[Channel, ...]) -> tuple[Array, Array]:
    """Return channels as arrays of records, in float64 and in float32."""
    names = [field.name for field in fields(Channel)]
    exact = np.array(list(map(astuple, channels)), [(name, np.float64) for name in names])
    rough = exact.astype([(name, np.float32) for name in names])
    # A choice parameter that rounded to 0 would score an all-zero node 0 / 0.
    rough["choice"] = rough["choice"].clip(min=np.finfo(np.float32).tiny)
    return exact, rough
