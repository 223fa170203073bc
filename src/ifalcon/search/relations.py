"""Relations over numbered objects, and joins that work on whole columns of bindings."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ifalcon.model.logic import Atom, is_variable

type Array = NDArray[Any]

type Table = dict[str, Array]
"""Bindings: a column of objects for each variable, and the column `ROW`."""

type Work[T] = Generator[int, None, T]
"""A job that can be paused. Before each stretch it yields how many rows it will handle."""

ROW = "row"  # For each binding, the row of an earlier table that it extends.
CHUNK = 1 << 14  # Joins stream in pieces, which bounds both their memory and their pauses.


def blank(size: int = 1) -> Table:
    return {ROW: np.arange(size)}


def take(table: Table, rows: Array | slice) -> Table:
    return {name: column[rows] for name, column in table.items()}


def renumbered(table: Table) -> Table:
    return table | blank(len(table[ROW]))


class Relation:
    """Distinct tuples of objects, numbered in order of arrival. Objects are below `base`."""

    def __init__(self, arity: int, base: int) -> None:
        self.arity = arity
        self.base = base
        self._size = 0
        self._columns = np.empty((arity, 16), np.int64)
        self._indexes: dict[tuple[int, ...], tuple[Array, Array]] = {}

    def __len__(self) -> int:
        return self._size

    @property
    def columns(self) -> Array:
        return self._columns[:, : self._size]

    def append(self, columns: Array) -> None:
        """Add tuples that are known to be new."""
        size = self._size + columns.shape[1]
        if size > self._columns.shape[1]:
            old, self._columns = self.columns, np.empty((self.arity, 2 * size), np.int64)
            self.columns[:] = old
        self._columns[:, self._size : size] = columns
        self._size = size

    def add(self, columns: Array) -> None:
        news = columns[:, self.find(columns) < 0]
        if news.shape[1] > 1:
            news = news[:, np.unique(self._keys(news), return_index=True)[1]]
        self.append(news)

    def intern(self, columns: Array) -> Array:
        self.add(columns)
        return self.find(columns)

    def find(self, columns: Array) -> Array:
        """Return the number of each tuple, or -1 where it is absent."""
        if not self._size:
            return np.full(columns.shape[1], -1)
        keys, numbers = self._index(tuple(range(self.arity)))
        wanted = self._keys(columns)
        places = keys[:-1].searchsorted(wanted)
        return np.where(keys[places] == wanted, numbers[places], -1)

    def matches(self, positions: tuple[int, ...], columns: Array) -> Iterator[tuple[Array, Array]]:
        """Yield, in chunks, which of `columns` agree with which tuples at `positions`."""
        keys, numbers = self._index(positions)
        wanted = self._keys(columns)
        stops = keys.searchsorted(wanted, "right")
        ends = (stops - keys.searchsorted(wanted)).cumsum()
        total = int(ends[-1]) if len(ends) else 0
        for start in range(0, total, CHUNK):
            pairs = np.arange(start, min(total, start + CHUNK))
            rows = ends.searchsorted(pairs, "right")
            yield rows, numbers[pairs + (stops - ends)[rows]]

    def _keys(self, columns: Array) -> Array:
        wide = self.base ** len(columns) >= 2**63
        if len(columns) == 0:
            return np.zeros(columns.shape[1], np.int64)
        keys: Array = columns[0].astype(object) if wide else columns[0]
        for column in columns[1:]:
            keys = keys * self.base + column
        return keys

    def _index(self, positions: tuple[int, ...]) -> tuple[Array, Array]:
        """Return the sorted keys at some positions, and the number of the tuple for each."""
        keys, numbers = self._indexes.get(positions, (np.empty(0, np.int64),) * 2)
        if len(keys) < self._size:
            news = self._keys(self.columns[list(positions), len(keys) :])
            numbers = np.concatenate([numbers, np.arange(len(keys), self._size)])
            keys = np.concatenate([keys, news])
            order = keys.argsort(kind="stable")  # Linear in the part that is sorted already.
            keys, numbers = self._indexes[positions] = keys[order], numbers[order]
        return keys, numbers


class Pattern(NamedTuple):
    """Terms that must form one of the tuples numbered from `start` up to `stop`.

    Only the pattern that a join begins with may have a `start`.
    """

    relation: Relation
    terms: Atom
    start: int = 0
    stop: int | None = None


class Universe:
    """Numbered objects, and joins over them."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.numbers = {name: number for number, name in enumerate(names)}

    def relation(self, arity: int) -> Relation:
        return Relation(arity, len(self.names))

    def encode(self, tuples: Sequence[Atom]) -> Array:
        """Return the columns of one or more tuples of names."""
        numbers = self.numbers
        flat = np.array([numbers[name] for names in tuples for name in names], np.int64)
        return flat.reshape(len(tuples), len(tuples[0])).T

    def columns(self, terms: Sequence[str], table: Table) -> Array:
        columns = np.empty((len(terms), len(table[ROW])), np.int64)
        for position, term in enumerate(terms):
            columns[position] = table[term] if is_variable(term) else self.numbers[term]
        return columns

    def join(
        self, table: Table, patterns: Sequence[Pattern], ranges: Mapping[str, Array]
    ) -> Iterator[Table]:
        """Yield, in chunks that may be empty, the extensions of bindings that fit every pattern.

        `ranges` has a mask of the objects allowed for each new variable.
        """
        stack = [(iter([table]), patterns)]  # An action may have thousands of conditions.
        while stack:
            chunks, left = stack[-1]
            if (chunk := next(chunks, None)) is None:
                stack.pop()
            elif not left or not len(chunk[ROW]):
                yield chunk
            else:
                first = min(left, key=partial(_breadth, table=chunk))
                rest = [pattern for pattern in left if pattern is not first]
                stack.append((self.extend(chunk, first, ranges), rest))

    def extend(
        self, table: Table, pattern: Pattern, ranges: Mapping[str, Array]
    ) -> Iterator[Table]:
        relation, terms, start, stop = pattern
        bound = tuple(i for i, term in enumerate(terms) if term in table or not is_variable(term))
        given = self.columns([terms[i] for i in bound], table)
        for rows, numbers in relation.matches(bound, given) if not start else _recent(pattern):
            fits = numbers < (len(relation) if stop is None else stop)
            found = relation.columns[:, numbers]
            extended = take(table, rows)
            for position, term in enumerate(terms):
                if position in bound:
                    if start:
                        fits &= found[position] == given[bound.index(position), 0]
                elif term in extended:
                    fits &= found[position] == extended[term]
                else:
                    extended[term] = found[position]
                    fits &= ranges[term][found[position]]
            yield extended if fits.all() else take(extended, fits)


def _recent(pattern: Pattern) -> Iterator[tuple[Array, Array]]:
    """Pair a single binding with each of a pattern's tuples, without the cost of an index."""
    stop = len(pattern.relation) if pattern.stop is None else pattern.stop
    for start in range(pattern.start, stop, CHUNK):
        numbers = np.arange(start, min(stop, start + CHUNK))
        yield np.zeros_like(numbers), numbers


def _breadth(pattern: Pattern, table: Table) -> tuple[bool, float]:
    """Estimate how a pattern multiplies the bindings. Filters go first, cross products last."""
    size = len(pattern.relation)
    free = sum(is_variable(term) and term not in table for term in pattern.terms)
    unlinked = free > 0 and size > 1 and not any(term in table for term in pattern.terms)
    return unlinked, size ** (free / len(pattern.terms)) if free else 0.0
