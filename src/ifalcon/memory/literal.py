"""The paper's literal method: one-hot bins, a threshold on similarity, an echo and a filter."""

import dataclasses
import typing
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ifalcon.errors import InputError
from ifalcon.memory.arrays import Floats, Ints
from ifalcon.memory.columns import Column, Value
from ifalcon.memory.recaller import Probes, Recaller, attributes_for, usable_rows
from ifalcon.memory.store import Store

BINS = 10
CANDIDATES = 7  # As many as in the paper's Table 1.
FOR_ASSESSMENT = 300  # Traces sampled.


class Candidates(NamedTuple):
    """The traces that passed the threshold: the most similar first, and then the oldest."""

    actions: list[Value]
    similarities: Floats
    displacements: Floats  # [candidate, attribute]: the probe's bin less the trace's.
    attributes: list[str]


type Filter = Callable[[Candidates], Value]


def signed(candidates: Candidates) -> Value:
    """The paper's rule for houses: the candidate whose displacements sum nearest to zero."""
    return candidates.actions[int(np.abs(candidates.displacements.sum(axis=1)).argmin())]


def absolute(candidates: Candidates) -> Value:
    """The candidate that is least displaced, when displacements cannot cancel."""
    return candidates.actions[int(np.abs(candidates.displacements).sum(axis=1).argmin())]


FILTERS: dict[str, Filter | None] = {"signed": signed, "absolute": absolute, "echo": None}


def histogram_cut(matches: Ints) -> int:
    """Return the fewest matches that pass: those beyond the knee of the histogram's upper tail.

    This is our reconstruction, by the triangle rule (Zack et al., 1977); the paper gives no rule.
    """
    heights = np.append(np.bincount(matches), 0)
    peak = len(heights) - 1 - int(heights[::-1].argmax())
    sag = np.linspace(heights[peak], 0, len(heights) - peak) - heights[peak:]
    return min(peak + int(sag.argmax()) + 1, int(matches.max()))


@dataclasses.dataclass(frozen=True)
class Literal:
    """The paper's method, as a reference.

    `threshold` is the similarity to exceed, or "histogram" to read one off each probe's
    similarities. By default the seven most similar traces pass, with all that tie with them.
    `filter` is "signed", "absolute", "echo", or a function from `Candidates` to the answer.
    """

    threshold: float | typing.Literal["histogram"] | None = None
    filter: str | Filter = "signed"

    def __post_init__(self) -> None:
        limit = self.threshold
        if not (0 <= limit < 1 if isinstance(limit, int | float) else limit in (None, "histogram")):
            raise InputError(f"threshold must be in [0, 1), 'histogram' or None, got {limit!r}")
        if not callable(self.filter) and self.filter not in list(FILTERS):
            names = ", ".join(FILTERS)
            raise InputError(f"filter must be {names} or a function, got {self.filter!r}")

    def calibrate(self, store: Store, target: Column) -> Recaller:
        rows = usable_rows(store, target)
        recaller = LiteralRecaller(store, target, self, rows)
        recaller.assess(np.random.default_rng(0).permutation(rows)[:FOR_ASSESSMENT])
        return recaller


class Bins(NamedTuple):
    """A group of bits. Values out of range go to the end bins; every category has its own."""

    low: float
    width: float
    last: float
    bits: int

    @classmethod
    def of(cls, column: Column, values: Floats) -> Bins:
        known = values[~np.isnan(values)]
        if not column.numeric:
            return cls(0, 1, np.inf, len(np.unique(known)))
        low, high = (float(known.min()), float(known.max())) if len(known) else (0, 0)
        if high == low or (high - low < BINS and (known % 1 == 0).all()):
            return cls(low - 0.5, 1, high - low, int(high - low) + 1)
        return cls(low, max((high - low) / BINS, 1e-200), BINS - 1, BINS)


def bin_of(values: Floats, bins: Floats) -> Floats:
    """`bins` is a `Bins`, or has one in each column."""
    return np.asarray(np.floor((values - bins[0]) / bins[1]).clip(0, bins[2]))


class LiteralRecaller(Recaller):
    batch = 1  # Probes differ in how many traces pass.

    def __init__(self, store: Store, target: Column, method: Literal, rows: Ints) -> None:
        super().__init__(store, target)
        self.threshold = method.threshold
        self.filter = method.filter if callable(method.filter) else FILTERS[method.filter]
        self.action_bins = np.array(Bins.of(target, store.values[rows, target.at]))
        self.bins = np.empty((len(Bins._fields), 0))
        columns = attributes_for(store, target)
        self.adopt(columns)
        self.track(columns)
        self.encode(0, store.size)

    def adopt(self, columns: list[Column]) -> None:
        rows = self.store.live_rows()
        bins = [Bins.of(column, self.store.values[rows, column.at]) for column in columns]
        self.bins = np.column_stack([self.bins, *bins])

    def place(self, values: Floats) -> Probes:
        return Probes(bin_of(values, self.bins).astype(np.float32), np.zeros(len(values)))

    def similarities(self, matches: Ints) -> Floats:
        return matches / float(self.bins[3].sum() + self.action_bins[3])

    def matches(self, probes: Probes, rows: Ints | slice) -> Ints:
        same = self.coordinates[: len(self.attributes), rows] == probes.coordinates.T
        return np.asarray(same.sum(axis=0, dtype=np.int16))

    def match(self, probes: Probes, barred: Floats, own: Ints) -> tuple[Ints, Floats]:
        matches = self.matches(probes, slice(len(barred))) * (barred == 0)
        matches[own] = 0
        if self.threshold is None:
            rank = max(len(matches) - CANDIDATES, 0)
            passed = matches >= np.partition(matches, rank)[rank]
        elif self.threshold == "histogram":
            passed = matches >= histogram_cut(matches[barred == 0])
        else:
            passed = self.similarities(matches) > self.threshold
        rows = np.flatnonzero(passed & (matches > 0))
        if not len(rows):
            return np.zeros((1, 1), np.intp), np.full((1, 1), np.inf)
        rows = rows[np.argsort(-matches[rows], kind="stable")]
        return rows[None], (len(self.attributes) - matches[rows])[None].astype(np.float64)

    def activate(self, probes: Probes, rows: Ints, distances: Floats) -> Floats:
        matches = np.maximum(len(self.attributes) - distances, 0)
        return np.divide(matches, max(matches.sum(), 1))

    def choose(self, probes: Probes, rows: Ints, weights: Floats, proposals: Floats) -> Floats:
        if not weights.any():
            return np.full(1, np.nan)
        if self.filter is None:
            return super().choose(probes, rows, weights, proposals)
        candidates = Candidates(
            self.decode(proposals[0]),
            self.similarities(self.matches(probes, rows[0])),
            self.differences(probes.coordinates[0], rows[0]).T,
            [str(column.key) for column in self.attributes],
        )
        answer = self.filter(candidates)
        if not self.target.numeric and answer is not None and answer not in candidates.actions:
            raise InputError(f"the filter returned {answer!r}, which is no candidate's action")
        return np.array([self.target.encode(answer, learn=False)], np.float64)

    def differences(self, probe: Floats, rows: Ints) -> Floats:
        steps = probe[:, None] - self.coordinates[: len(probe), rows]
        steps[np.isnan(steps)] = 0
        return np.where(np.isinf(self.bins[2, : len(probe), None]), steps != 0, steps)

    def bits(self, proposals: Floats) -> Floats:
        """Return the middle of each number's bin."""
        if not self.target.numeric:
            return proposals
        low, width = map(float, self.action_bins[:2])
        return low + width * (bin_of(proposals, self.action_bins) + 0.5)
