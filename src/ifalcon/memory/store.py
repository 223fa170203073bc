"""The traces themselves: one row of floats each, oldest first."""

import enum
import functools
import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ifalcon.errors import InputError
from ifalcon.memory.arrays import Flags, Floats, Ints, with_room
from ifalcon.memory.columns import (
    ACTION,
    Action,
    Column,
    Key,
    Part,
    Value,
    as_array,
    in_bounds,
    is_number,
    plain,
)

# Columns by name (a dict or a data frame), or a matrix of numbers with columns x0, x1, ...
type Table = Mapping[str, Any] | NDArray[Any]
type Block = tuple[int | slice, Any]  # Where in the rows some values go, and the values.

MAX_COLUMNS = 10_000


class Layer(enum.StrEnum):
    INHERITANCE = "inheritance"  # Reflexes. They hold whenever they match, and are never forgotten.
    TRAINING = "training"
    EXPERIENCE = "experience"
    UNEXPECTED = "unexpected"  # States that still await their real outcome.


LAYERS = tuple(Layer)


class Trace(NamedTuple):
    id: int
    layer: Layer
    state: dict[str, Value]
    action: Action


@functools.lru_cache(maxsize=16)
def matrix_names(width: int) -> tuple[str, ...]:
    return tuple(f"x{at}" for at in range(width))


def columns_of(table: Table) -> dict[Any, NDArray[Any]]:
    if isinstance(table, np.ndarray) and table.ndim == 2:
        return dict(zip(matrix_names(table.shape[1]), table.T, strict=True))
    if not hasattr(table, "items"):
        raise InputError("a table must be a mapping of columns, a data frame or a 2-D array")
    columns = {name: as_array(values) for name, values in table.items()}
    if len({len(values) for values in columns.values()}) != 1:
        raise InputError("a table needs columns, all of one length")
    return columns


class Store:
    """Rows are appended and marked as removed, but never move: compaction makes a new store."""

    def __init__(self, categorical: Collection[str] = (), discrete: bool = False) -> None:
        self.categorical = frozenset(categorical)
        self.discrete = discrete
        self.named_parts = False
        self.columns: list[Column] = []
        self.by_key: dict[Key, Column] = {}
        self.values: Floats = np.empty((0, 0))
        self.ids: Ints = np.empty(0, np.int64)
        self.layers: Ints = np.empty(0, np.uint8)  # Positions in LAYERS.
        self.alive: Flags = np.empty(0, bool)
        self.size = 0
        self.removed = 0
        self.next_id = 0
        self._matrix_width = 0  # So many leading columns are the numbers x0, x1, ...
        self._forgotten_up_to = 0
        self._settled = 0

    def __len__(self) -> int:
        return self.size - self.removed

    def add_column(self, key: Key, numeric: bool) -> Column:
        at = len(self.columns)
        if not isinstance(key, str | Part):
            raise InputError(f"an attribute's name must be a string, got {key!r}")
        if at == MAX_COLUMNS:
            raise InputError(f"a memory holds at most {MAX_COLUMNS:,} attributes")
        declared = self.discrete if isinstance(key, Part) else key in self.categorical
        column = self.by_key[key] = Column(key, at, numeric and not declared, declared)
        self.columns.append(column)
        self.values = with_room(self.values, self.size, at + 1)
        self.values[: self.size, at] = math.nan
        if column.numeric and at == self._matrix_width and key == f"x{at}":
            self._matrix_width += 1
        return column

    def encode(self, values: Mapping[Any, Any], learn: bool = False) -> list[float]:
        """Return the row for a state. A probe's attributes that no trace has are left out."""
        row = [math.nan] * len(self.columns)
        for key, value in values.items():
            if column := self.by_key.get(key):
                row[column.at] = column.encode(value, learn)
            elif learn and (value := plain(value, key)) is not None:
                row.append(self.add_column(key, is_number(value)).encode(value, learn))
        return row

    def encode_table(self, table: Table, learn: bool = False) -> tuple[list[Block], int]:
        """Return a table's encoded values, and how many rows it has."""
        if isinstance(table, np.ndarray) and table.ndim == 2 and table.dtype.kind == "f":
            count, width = table.shape
            if width <= self._matrix_width and in_bounds(floats := np.asarray(table, np.float64)):
                return [(slice(width), floats)], count
        columns = columns_of(table)
        return self.encode_columns(columns, learn), len(next(iter(columns.values()), ()))

    def encode_columns(self, columns: Mapping[Any, NDArray[Any]], learn: bool) -> list[Block]:
        blocks: list[Block] = []
        for key, values in columns.items():
            if learn and key not in self.by_key:
                known = (value for cell in values if (value := plain(cell, key)) is not None)
                if (first := next(known, None)) is not None:
                    self.add_column(key, is_number(first))
            if column := self.by_key.get(key):
                blocks.append((column.at, column.encode_all(values, learn)))
        return blocks

    def split(self, action: Action) -> dict[Key, Any]:
        """Return an action's values by column. Categorical parts stay together, as one choice."""
        named = hasattr(action, "items")
        if ACTION not in self.by_key:
            self.named_parts = named
        elif named != self.named_parts:
            raise InputError("either every action of a memory has named parts, or none has")
        if not named:
            if plain(action, ACTION) is None:
                raise InputError("the action is missing", hint="leave such traces out")
            return {ACTION: action}
        if not action or not all(isinstance(name, str) for name in action):
            raise InputError("an action's parts need names, as strings")
        parts = {name: plain(action[name], name) for name in sorted(action)}
        amounts = {} if self.discrete else {n: v for n, v in parts.items() if is_number(v)}
        choice = tuple((n, v) for n, v in parts.items() if n not in amounts and v is not None)
        return {ACTION: choice, **{Part(name): value for name, value in amounts.items()}}

    def __enter__(self) -> None:
        """Begin to learn. If a trace is refused, the columns that it added are taken back."""
        self._settled = len(self.columns)

    def __exit__(self, error: object, *details: object) -> None:
        if error:
            for column in self.columns[self._settled :]:
                del self.by_key[column.key]
            del self.columns[self._settled :]
            self._matrix_width = min(self._matrix_width, self._settled)

    def append(self, blocks: list[Block], count: int, layer: Layer) -> range:
        """Add `count` rows, and return their ids."""
        end, ids = self.size + count, range(self.next_id, self.next_id + count)
        if end > len(self.ids):
            # Spare room costs nothing until it is used; a copy doubles the size for a while.
            self.ids = with_room(self.ids, end * 3 // 2)
            self.layers = with_room(self.layers, len(self.ids))
            self.alive = with_room(self.alive, len(self.ids))
            width = len(self.columns)
            self.values = with_room(self.values[: self.size, :width], len(self.ids), width)
        self.fill(self.values[self.size : end], blocks)
        rows = self.size if count == 1 else slice(self.size, end)  # An index is much quicker.
        self.ids[rows] = ids.start if count == 1 else np.arange(ids.start, ids.stop)
        self.layers[rows], self.alive[rows] = LAYERS.index(layer), True
        self.size, self.next_id = end, ids.stop
        return ids

    @staticmethod
    def fill(rows: Floats, blocks: list[Block]) -> Floats:
        rows.fill(math.nan)
        for at, block in blocks:
            rows[:, at] = block
        return rows

    def live_rows(self) -> Ints:
        return np.flatnonzero(self.alive[: self.size])

    def row_of(self, trace_id: int) -> int:
        is_id = isinstance(trace_id, int | np.integer)
        row = int(self.ids[: self.size].searchsorted(trace_id)) if is_id else self.size
        if row == self.size or self.ids[row] != trace_id or not self.alive[row]:
            raise InputError(f"there is no trace {trace_id}", hint="it may have been forgotten")
        return row

    def remove(self, row: int) -> None:
        self.alive[row] = False
        self.removed += 1

    def oldest_forgettable(self) -> int:
        row = self._forgotten_up_to
        while not self.alive[row] or LAYERS[self.layers[row]] is Layer.INHERITANCE:
            row += 1
        self._forgotten_up_to = row
        return row

    def decode(self, row: Floats) -> tuple[dict[str, Value], Action]:
        """Return the state and the action that a row holds."""
        state, parts, action = {}, {}, None
        for at in np.flatnonzero(~np.isnan(row[: len(self.columns)])).tolist():
            key, value = self.columns[at].key, self.columns[at].decode(row[at])
            if isinstance(key, str):
                state[key] = value
            elif key == ACTION:
                action = self.as_action(value)
            else:
                parts[key.name] = value
        return state, {**action, **parts} if parts else action  # type: ignore[dict-item]

    def as_action(self, value: Any) -> Action:
        """Return what a value of the ACTION column stands for."""
        return dict(value) if self.named_parts else value

    def trace(self, row: int) -> Trace:
        return Trace(int(self.ids[row]), LAYERS[self.layers[row]], *self.decode(self.values[row]))

    def compacted(self) -> Store:
        """Return a copy without the removed traces, or the columns and levels only they used."""
        rows = self.live_rows()
        store = Store(self.categorical, self.discrete)
        store.named_parts = self.named_parts
        kept = [old for old in self.columns if not np.isnan(self.values[rows, old.at]).all()]
        store.values = np.empty((len(rows), len(kept)))
        for old in kept:
            column, values = store.add_column(old.key, old.numeric), self.values[rows, old.at]
            if not old.numeric:
                present = ~np.isnan(values)
                used, values[present] = np.unique(values[present], return_inverse=True)
                for code in used:
                    column.encode(old.decode(code), learn=True)
            store.values[:, column.at] = values
        store.ids, store.layers, store.alive = self.ids[rows], self.layers[rows], self.alive[rows]
        store.size, store.next_id = len(rows), self.next_id
        return store
