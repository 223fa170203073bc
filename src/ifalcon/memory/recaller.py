"""The four steps of a recall, which both methods share, and how far to trust the result."""

import abc
import dataclasses
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ifalcon.memory.arrays import Flags, Floats, Ints, chunks, tally, with_room
from ifalcon.memory.columns import Column, Value
from ifalcon.memory.store import Store

NO_ROWS = np.empty(0, np.int64)
FAMILIAR = 0.99  # The share of stored traces that would not be unexpected to the others.
LARGE = 8192  # From here on calibration has all the sample it needs, and is renewed less often.
FEW_TRACES = 8  # With fewer, nothing can be said of what is usual.
CHUNK = 4096  # Rows encoded at once.


class Scale(NamedTuple):
    """How a numeric action is measured while it is blended."""

    log: bool = False
    centre: float = 0.0
    unit: float = 1.0

    def forward(self, numbers: Floats) -> Floats:
        return ((np.log(numbers) if self.log else numbers) - self.centre) / self.unit

    def back(self, outcomes: Floats) -> Floats:
        numbers = outcomes * self.unit + self.centre
        return np.exp(np.minimum(numbers, 700)) if self.log else numbers


class Probes(NamedTuple):
    """States in a method's own terms."""

    coordinates: Floats  # [probe, attribute]
    leanings: Floats  # What the attributes say of the action, each taken by itself.


class Recaller(abc.ABC):
    """A method, calibrated to answer one column from the attributes. It follows the store."""

    batch = 1024  # Probes recalled at once.

    def __init__(self, store: Store, target: Column) -> None:
        self.store = store
        self.target = target
        self.attributes: list[Column] = []
        self.positions: Ints = NO_ROWS  # Of the attributes, in the store's rows.
        self.whole: Flags = np.empty(0, bool)  # By attribute: whether no row is missing it.
        self.scale = Scale()
        # By row, with room to spare:
        self.coordinates: Floats = np.empty((0, 0), np.float32)  # [attribute, row]
        self.outcomes: Floats = np.empty(0)  # The target: on its scale, or as a code.
        self.leanings: Floats = np.empty(0)  # Towards the row's own outcome.
        self.barred: Floats = np.empty(0, np.float32)  # Infinite for a row that cannot answer.
        self.size = 0
        self.width = 0
        self.changes = 0
        self.basis = len(usable_rows(store, target))  # Traces at the time of calibration.
        self.usable = 0
        # Set by `assess`:
        self.horizon = 0.0  # A probe farther than this from every trace is unexpected.
        self.bounds: Floats = np.empty((2, 0))  # So is one with a value outside these.
        self.scores: Floats = np.empty(0)  # Left-out errors over their spreads, sorted.
        self.floor = 1.0  # Added to every spread, since a few traces may agree by chance.
        self.tolerance = 0.0  # A number this close to the truth counts as right.

    @abc.abstractmethod
    def adopt(self, columns: list[Column]) -> None:
        """Make room in the method for attributes that appeared after calibration."""

    @abc.abstractmethod
    def place(self, values: Floats) -> Probes:
        """Return states, given as [state, attribute], in the method's terms."""

    @abc.abstractmethod
    def match(self, probes: Probes, barred: Floats, own: Ints) -> tuple[Ints, Floats]:
        """Step 1: return the rows of the traces that respond, nearest first, and how far."""

    @abc.abstractmethod
    def activate(self, probes: Probes, rows: Ints, distances: Floats) -> Floats:
        """Step 2: return each trace's share of the echo."""

    def propose(self, probes: Probes, rows: Ints) -> Floats:
        """Step 3: return each trace's candidate for the answer."""
        return self.outcomes.take(rows)

    def choose(self, probes: Probes, rows: Ints, weights: Floats, proposals: Floats) -> Floats:
        """Step 4: return the answers. By default, the weighted mean or the weighted vote.

        A method that revises the weights does so in place, so that they still explain the answer.
        """
        if self.target.numeric:
            means: Floats = np.vecdot(weights, proposals)
            return means
        codes, each = proposals.astype(np.intp), np.arange(len(rows))
        votes = tally(codes, weights, len(self.target.levels))[each[:, None], codes]
        winners: Floats = proposals[each, votes.argmax(axis=1)]  # On a tie, the nearer trace's.
        return winners

    @abc.abstractmethod
    def differences(self, probe: Floats, rows: Ints) -> Floats:
        """Return how each trace differs from a probe's coordinates, as [attribute, trace]."""

    def bits(self, proposals: Floats) -> Floats:
        """Return the values under which an echo gathers these proposals."""
        return proposals

    def own_leanings(self, probes: Probes, outcomes: Floats) -> Floats:
        return probes.leanings

    def recall(self, values: Floats, barred: Floats | None = None, own: Ints = NO_ROWS) -> Echo:
        """Answer rows laid out as the store's are. At least one trace must be usable."""
        values = values.take(self.positions, axis=1)
        probes = self.place(values)
        barred = self.barred[: self.size] if barred is None else barred
        rows, distances = self.match(probes, barred, own)
        weights = self.activate(probes, rows, distances)
        proposals = self.propose(probes, rows)
        answers = self.choose(probes, rows, weights, proposals)
        return Echo(self, values, probes, rows, distances, weights, proposals, answers)

    def recall_all(self, values: Floats, own: Ints = NO_ROWS) -> Iterator[Echo]:
        step = max(1, min(self.batch, 2**22 // (len(self.target.levels) + 1)))
        for part in chunks(len(values), step):
            yield self.recall(values[part], own=own[part])

    def assess(self, sample: Ints, optimism: float = 1.0) -> None:
        """Learn what is usual, by recalling each sampled trace from the others.

        Errors are multiplied by `optimism`, for what the calibration has fitted to these traces.
        """
        self.changes = 0
        self.bounds = (
            np.array([usual_range(self.store, c) for c in self.attributes]).reshape(-1, 2).T
        )
        if self.usable < 2:
            return
        echoes = list(self.recall_all(self.store.values[sample], sample))
        nearest = np.concatenate([echo.distances[:, 0] for echo in echoes])
        nearest = np.append(nearest[np.isfinite(nearest)], 0)
        if self.usable >= FEW_TRACES:  # Until then, only an exact match is familiar.
            self.horizon = float(np.quantile(nearest, FAMILIAR, method="higher"))
        if self.target.numeric:
            answers = np.concatenate([echo.answers for echo in echoes])
            answered = ~np.isnan(answers)
            errors = optimism * np.abs(answers - self.outcomes[sample])[answered]
            self.tolerance = float(self.outcomes[sample].std()) / 2
            self.floor = float(errors.sum()) / max(len(errors), 1) + 1e-12
            spreads = np.concatenate([echo.spreads() for echo in echoes])
            self.scores = np.sort(errors / spreads[answered])

    def follow(self) -> bool:
        """Take in what the store has gained. Return False if it is time to calibrate afresh."""
        store = self.store
        gained = store.size - self.size
        if (self.changes + gained) * (4 if self.basis < LARGE else 1) >= self.basis:
            return False
        if self.width < len(store.columns):
            new = attributes_for(store, self.target, self.width)
            self.adopt(new)
            self.track(new)
        return not gained or self.encode(self.size, store.size)

    def is_current(self) -> bool:
        """Whether the store is as it was at calibration."""
        return not self.changes and self.size == self.store.size

    def track(self, columns: list[Column]) -> None:
        """Add attributes that no row encoded so far has a value for."""
        known = len(self.attributes)
        self.attributes += columns
        self.positions = np.array([column.at for column in self.attributes], np.intp)
        self.whole = np.append(self.whole, np.full(len(columns), not self.size))
        self.width = len(self.store.columns)
        self.coordinates = with_room(self.coordinates, len(self.attributes), len(self.barred))
        blank = self.place(np.full((1, len(self.attributes)), math.nan)).coordinates
        self.coordinates[known : len(self.attributes), : self.size] = blank.T[known:]

    def encode(self, start: int, stop: int) -> bool:
        """Copy rows of the store, in the method's terms. Return False if the scale cannot."""
        if stop > len(self.barred):
            self.barred = with_room(self.barred, stop * 17 // 16)
            room = len(self.barred)
            self.outcomes = with_room(self.outcomes, room)
            self.leanings = with_room(self.leanings, room)
            self.coordinates = with_room(self.coordinates, len(self.attributes), room)
        for first in range(start, stop, CHUNK):
            rows = slice(first, min(first + CHUNK, stop))
            values = self.store.values[rows]
            outcomes = values[:, self.target.at]
            usable = (outcomes == outcomes) & self.store.alive[rows]
            count = int(np.count_nonzero(usable))
            self.barred[rows] = 0
            if count < len(usable):
                self.barred[rows][~usable] = math.inf
                outcomes = np.where(usable, outcomes, self.scale.log)
            if self.scale.log and np.count_nonzero(outcomes <= 0):
                return False
            values = values.take(self.positions, axis=1)
            if np.count_nonzero(gaps := np.isnan(values)):
                self.whole &= ~gaps.any(axis=0)
            probes = self.place(values)
            self.coordinates[: len(self.attributes), rows] = probes.coordinates.T
            self.outcomes[rows] = self.scale.forward(outcomes) if self.target.numeric else outcomes
            self.leanings[rows] = self.own_leanings(probes, outcomes)
            self.usable += count
        self.changes += stop - start
        self.size = max(self.size, stop)
        return True

    def bar(self, row: int) -> None:
        """Stop a row from answering."""
        if row < self.size and self.barred[row] == 0:
            self.barred[row] = math.inf
            self.usable -= 1
            self.changes += 1

    def revise(self, row: int) -> bool:
        """Take in a row that has changed. Return False if it is time to calibrate afresh."""
        if not self.follow():
            return False
        self.bar(row)
        return self.encode(row, row + 1)

    def decode(self, outcomes: Floats) -> list[Value]:
        if self.target.numeric:
            return [None if n != n else n for n in self.scale.back(outcomes).tolist()]
        return [self.target.decode(code) for code in outcomes.tolist()]


def usable_rows(store: Store, target: Column) -> Ints:
    known = ~np.isnan(store.values[: store.size, target.at])
    return np.flatnonzero(known & store.alive[: store.size])


def usual_range(store: Store, column: Column) -> tuple[float, float]:
    """Return the range seen and half as much again each way or, for categories, the codes seen."""
    values = store.values[: store.size, column.at]
    values = values[store.alive[: store.size] & ~np.isnan(values)]
    if len(values) and column.numeric:
        low, high = float(values.min()), float(values.max())
        return low - (high - low) / 2, high + (high - low) / 2
    # The share of levels seen only once is the chance of a new one (Good, 1953).
    if np.count_nonzero(np.bincount(values.astype(np.intp)) == 1) < (1 - FAMILIAR) * len(values):
        return 0, float(values.max())
    return -math.inf, math.inf


def attributes_for(store: Store, target: Column, start: int = 0) -> list[Column]:
    return [c for c in store.columns[start:] if isinstance(c.key, str) and c is not target]


@dataclasses.dataclass(slots=True)
class Echo:
    """What some probes brought back. Arrays are [probe, trace], or have a value per probe."""

    recaller: Recaller
    values: Floats  # [probe, attribute]
    probes: Probes
    rows: Ints
    distances: Floats
    weights: Floats
    proposals: Floats
    answers: Floats  # NaN where no trace responded.

    def unexpected(self) -> Flags:
        """Whether a probe is far from every trace, or has a strange value, unlike its nearest."""
        recaller, (low, high) = self.recaller, self.recaller.bounds
        values = self.values[:, : len(low)]
        far = self.distances[:, 0] > recaller.horizon
        if (strange := (values < low) | (values > high)).any():
            nearest = recaller.store.values[self.rows[:, :1], recaller.positions[: len(low)]]
            far |= (strange & ~((nearest < low) | (nearest > high))).any(axis=1)
        return far

    def spreads(self) -> Floats:
        """Return how much the traces disagree: the unit in which errors are scored."""
        spreads: Floats = np.vecdot(self.weights, np.abs(self.proposals - self.answers[:, None]))
        return spreads + self.recaller.floor

    def confidence(self) -> Floats:
        recaller = self.recaller
        if recaller.target.numeric:
            within = recaller.scores.searchsorted(recaller.tolerance / self.spreads(), "right")
            return np.where(np.isnan(self.answers), 0, within / (len(recaller.scores) + 1))
        share: Floats = np.vecdot(self.weights, self.proposals == self.answers[:, None])
        return np.minimum(share, 1, dtype=np.float64) * (recaller.basis / (recaller.basis + 1))

    def intervals(self, coverage: float) -> Floats:
        """Return conformal [low, high] pairs. They are unbounded while traces are too few."""
        scores = self.recaller.scores
        rank = math.ceil(coverage * (len(scores) + 1))
        if rank > len(scores):
            return np.tile([-math.inf, math.inf], (len(self.answers), 1))
        reach = np.outer(self.spreads() * scores[rank - 1], [-1, 1])
        return self.recaller.scale.back(self.answers[:, None] + reach)

    def shares(self) -> Floats:
        """Return each category's share of the echo, as [probe, code]."""
        return tally(self.proposals.astype(np.intp), self.weights, len(self.recaller.target.levels))
