"""The graded method: near traces count for more, and each is corrected for its displacement."""

import abc
import functools

import numpy as np

from ifalcon.memory.arrays import Floats, Ints, softmax
from ifalcon.memory.axes import Axes, Axis, Guide, Pairs, category_axis, number_axis
from ifalcon.memory.columns import Column
from ifalcon.memory.nearest import Metric, Traces, gaps_between, nearest
from ifalcon.memory.recaller import Probes, Recaller, Scale, attributes_for
from ifalcon.memory.statistics import quantile_edges, skewness
from ifalcon.memory.store import Store

FOR_AXES = 10_000  # Traces sampled.
MAX_CLASSES = 32  # Rarer classes are calibrated as one, and recalled each as itself.


def axis_for(column: Column, values: Floats, guide: Guide | None) -> Axis:
    return (number_axis if column.numeric else category_axis)(values, guide)


def scale_for(numbers: Floats, sample: Floats) -> Scale:
    """Take logs if all the numbers allow it, and it makes their sample less skewed."""
    log = numbers.min() > 0 and abs(skewness(np.log(sample))) < abs(skewness(sample)) - 1e-9
    sample = np.log(sample) if log else sample
    return Scale(bool(log), float(np.median(sample)), float(sample.std()) or 1.0)


def metric_for(axes: list[Axis], weights: Floats) -> Metric:
    tolls = weights * [axis.toll for axis in axes]
    return Metric((weights - tolls).astype(np.float32), tolls.astype(np.float32))


class GradedRecaller(Recaller):
    """It starts with attributes weighted by their relevance, and with no corrections.

    It holds no rows until `correct_by` is called.
    """

    def __init__(self, store: Store, target: Column, neighbours: int, shuffled: Ints) -> None:
        super().__init__(store, target)
        self.neighbours = neighbours
        columns, sample = attributes_for(store, target), shuffled[:FOR_AXES]
        guide = self.settle_target(store.values[shuffled, target.at], len(sample))
        axes = [axis_for(column, store.values[sample, column.at], guide) for column in columns]
        # With the most relevant attributes first, a search can give up on a trace sooner.
        order = sorted(range(len(axes)), key=lambda j: -axes[j].relevance)
        axes, columns = [axes[j] for j in order], [columns[j] for j in order]
        weights = np.array([axis.relevance for axis in axes]) + 1e-3
        self.axes = Axes(axes)
        self.metric = metric_for(axes, weights * len(axes) / (weights.sum() or 1))
        self.set_corrections(self.no_corrections())
        self.track(columns)

    @abc.abstractmethod
    def settle_target(self, outcomes: Floats, count: int) -> Guide:
        """Decide how the target is measured, and describe the first `count` outcomes."""

    @abc.abstractmethod
    def no_corrections(self) -> Floats:
        """Return zeros, with a row for each piece of the axes."""

    def set_corrections(self, corrections: Floats) -> None:
        self.corrections = corrections

    def correct_by(self, corrections: Floats) -> None:
        """Set the corrections, and encode every row by them."""
        self.set_corrections(corrections)
        self.size = self.usable = 0
        self.encode(0, self.store.size)

    def adopt(self, columns: list[Column]) -> None:
        """Give new attributes the mean weight, and no correction, until the next calibration."""
        values = self.store.values[: self.store.size][-FOR_AXES:]
        axes = [axis_for(column, values[:, column.at], None) for column in columns]
        usual = float(np.add(*self.metric).mean()) if self.attributes else 1.0
        added = metric_for(axes, np.full(len(axes), usual))
        self.axes = Axes(self.axes.each + axes)
        self.metric = Metric(*map(np.append, self.metric, added, strict=True))
        self.set_corrections(
            np.vstack([self.corrections, self.no_corrections()[len(self.corrections) :]])
        )

    def match(self, probes: Probes, barred: Floats, own: Ints) -> tuple[Ints, Floats]:
        count = min(self.neighbours, len(barred))
        traces = Traces(self.coordinates, self.whole)
        return nearest(probes.coordinates, traces, barred, own, self.metric, count)

    def differences(self, probe: Floats, rows: Ints) -> Floats:
        metric = Metric(*(weights[: len(probe)] for weights in self.metric))
        return metric.costs(gaps_between(probe[:, None], self.coordinates[: len(probe), rows]))


class GradedNumbers(GradedRecaller):
    """A trace proposes its own number, moved along the curves from its state to the probe."""

    scatter = 1e9  # How far apart proposals usually are. Calibration sets it.

    def settle_target(self, outcomes: Floats, count: int) -> Guide:
        self.scale = scale_for(outcomes, outcomes[:count])
        sample = self.scale.forward(outcomes[:count])
        classes = quantile_edges(np.sort(sample))[:-1].searchsorted(sample)
        return Guide(classes, sample[:, None], numeric=True)

    def no_corrections(self) -> Floats:
        return np.zeros((len(self.axes.bases), 2))  # The curves' level and slope.

    def set_corrections(self, corrections: Floats) -> None:
        super().set_corrections(corrections)
        self.levels: Floats = corrections[:, 0].copy()
        self.slopes: Floats = corrections[:, 1].copy()

    def curves_at(self, z: Floats, pieces: Ints) -> Floats:
        return self.levels.take(pieces) + self.slopes.take(pieces) * z

    def place(self, values: Floats) -> Probes:
        z, pieces = self.axes.locate(values)
        leanings = np.add.reduce(self.curves_at(z, pieces), axis=1)
        return Probes(self.axes.coordinates(z, pieces), leanings)

    def activate(self, probes: Probes, rows: Ints, distances: Floats) -> Floats:
        weights: Floats = np.exp(distances[:, :1] - distances).astype(np.float64)
        weights /= np.add.reduce(weights, axis=1, keepdims=True)
        return weights

    def residuals(self, rows: Ints) -> Floats:
        """Return what the curves leave unexplained."""
        return self.outcomes.take(rows) - self.leanings.take(rows)

    def propose(self, probes: Probes, rows: Ints) -> Floats:
        proposals: Floats = self.residuals(rows) + probes.leanings[:, None]
        # Where a gap is too rare to have a meaning of its own, it displaces nothing.
        gaps = probes.coordinates > self.axes.rare_gaps
        if np.count_nonzero(gaps):
            gappy = np.flatnonzero(gaps.any(axis=1))
            theirs = self.store.values[rows[gappy, :, None], self.positions]
            blank = self.levels[self.axes.starts[:-1]]
            moves = blank - self.curves_at(*self.axes.locate(theirs))
            proposals[gappy] -= np.vecdot(moves, gaps[gappy, None])
        return proposals

    def choose(self, probes: Probes, rows: Ints, weights: Floats, proposals: Floats) -> Floats:
        """Blend, take weight from proposals far from that blend, and blend again."""
        weights /= np.abs(proposals - np.vecdot(weights, proposals)[:, None]) + self.scatter
        weights /= np.add.reduce(weights, axis=1, keepdims=True)
        return super().choose(probes, rows, weights, proposals)


class GradedClasses(GradedRecaller):
    """A trace's vote grows by how much likelier its class is at the probe than at its own state."""

    def settle_target(self, outcomes: Floats, count: int) -> Guide:
        codes = outcomes[:count].astype(np.intp)
        counts = np.bincount(codes)
        common = np.argsort(-counts, kind="stable")[: min(MAX_CLASSES, np.count_nonzero(counts))]
        self.kinds = len(common) + 1
        self.kind_by_code = np.full(len(counts) + 1, len(common))  # The last is for new codes.
        self.kind_by_code[common] = np.arange(len(common))
        classes = self.kind_by_code[codes]
        return Guide(classes, np.eye(self.kinds).take(classes, axis=1).T, numeric=False)

    @functools.cached_property
    def pairs(self) -> Pairs:
        return Pairs(self.axes)

    def no_corrections(self) -> Floats:
        pieces = self.pairs.count + len(self.axes.bases)
        return np.zeros((pieces, self.kinds), np.float32)  # Log odds.

    def kinds_of(self, outcomes: Floats) -> Ints:
        return self.kind_by_code.take(outcomes.astype(np.intp), mode="clip")

    def place(self, values: Floats) -> Probes:
        z, pieces = self.axes.locate(values)
        leanings = np.add.reduce(self.corrections.take(self.pairs.extend(pieces).T, axis=0), axis=0)
        return Probes(self.axes.coordinates(z, pieces), leanings)

    def own_leanings(self, probes: Probes, outcomes: Floats) -> Floats:
        return probes.leanings[np.arange(len(outcomes)), self.kinds_of(outcomes)]

    def activate(self, probes: Probes, rows: Ints, distances: Floats) -> Floats:
        kinds = self.kinds_of(self.outcomes.take(rows))
        leanings = probes.leanings[np.arange(len(rows))[:, None], kinds]
        return softmax(leanings - self.leanings.take(rows) - distances)
