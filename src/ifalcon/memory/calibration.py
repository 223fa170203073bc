"""Fitting the graded method to the traces at hand, by recalling each from the others."""

import dataclasses
from typing import NamedTuple

import numpy as np

from ifalcon.errors import InputError
from ifalcon.memory.arrays import Floats, Ints, chunks, softmax
from ifalcon.memory.axes import Axes, stretched
from ifalcon.memory.columns import Column
from ifalcon.memory.curves import Curves
from ifalcon.memory.graded import GradedClasses, GradedNumbers, GradedRecaller
from ifalcon.memory.nearest import WORTH_COMPILING, Traces, gaps_between, nearest
from ifalcon.memory.recaller import FEW_TRACES, Recaller, usable_rows
from ifalcon.memory.refinement import ODDS_RESTRAINT, ROUNDS, Adam, Classes, Numbers, Refiner
from ifalcon.memory.store import Store

# Sample sizes, in traces. They shrink in proportion when there are more than MANY_ATTRIBUTES.
FOR_ROUND = 1500
FOR_CURVES = 4000
MANY_ATTRIBUTES = 100
AT_ONCE = 32_768  # The most traces whose terms are held together.


@dataclasses.dataclass(frozen=True)
class Graded:
    """The default method.

    `neighbours` is how many traces answer: by default 32 for a number and 64 for a category.
    Without `refine`, calibration takes no gradient steps. `seed` picks its samples.
    """

    neighbours: int | None = None
    refine: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        if self.neighbours is not None and self.neighbours not in range(1, 257):
            raise InputError(f"neighbours must be from 1 to 256, got {self.neighbours!r}")
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise InputError(f"seed must be a whole number from 0 up, got {self.seed!r}")

    def calibrate(self, store: Store, target: Column) -> Recaller:
        shuffled = usable_rows(store, target)
        np.random.default_rng(self.seed).shuffle(shuffled)
        kind = numbers_for(store, len(shuffled)) if target.numeric else GradedClasses
        usual = 32 if target.numeric else 64
        recaller = kind(store, target, int(self.neighbours or usual), shuffled)
        sampler, optimism = Sampler(recaller, shuffled), 1.0
        rounds = ROUNDS if self.refine else 0
        if len(shuffled) < FEW_TRACES or not recaller.attributes:
            recaller.correct_by(recaller.no_corrections())
        elif isinstance(recaller, GradedClasses):
            tune_classes(recaller, sampler, rounds)
        elif isinstance(recaller, GradedNumbers):
            optimism = tune_numbers(recaller, sampler, rounds)
        recaller.assess(sampler.draw(), optimism)
        return recaller


def numbers_for(store: Store, traces: int) -> type[GradedRecaller]:
    """Go by size, not by whether Numba is loaded, so that one memory always rounds one way."""
    if min(traces, FOR_ROUND) * traces * (len(store.columns) - 1) <= WORTH_COMPILING:
        return GradedNumbers
    from ifalcon.memory.compiled import CompiledNumbers

    return CompiledNumbers


class Surroundings(NamedTuple):
    rows: Ints  # [probe]
    neighbours: Ints  # [probe, neighbour]
    distances: Floats

    def first(self, count: int) -> Surroundings:
        return Surroundings(self.rows[:count], self.neighbours[:count], self.distances[:count])


class Sampler:
    """Deals out the traces in a shuffled order, and finds the others around them."""

    def __init__(self, recaller: GradedRecaller, shuffled: Ints) -> None:
        self.recaller = recaller
        self.shuffled = shuffled
        self.dealt = 0

    def size(self, wanted: int) -> int:
        thrift = max(1.0, len(self.recaller.attributes) / MANY_ATTRIBUTES)
        return min(len(self.shuffled), max(100, int(wanted / thrift)))

    def draw(self) -> Ints:
        start, self.dealt = self.dealt, self.dealt + self.size(FOR_ROUND)
        return self.shuffled.take(np.arange(start, self.dealt), mode="wrap")

    def around(self, rows: Ints) -> Surroundings:
        recaller = self.recaller
        probes = np.ascontiguousarray(recaller.coordinates[: len(recaller.attributes), rows].T)
        count = min(recaller.neighbours, recaller.usable - 1)
        barred = recaller.barred[: recaller.size]
        traces = Traces(recaller.coordinates, recaller.whole)
        found = nearest(probes, traces, barred, rows, recaller.metric, count)
        return Surroundings(rows, *found)

    def distinct(self, rows: Ints) -> tuple[Ints, Ints]:
        """Return the distinct rows, and the place of each given row among them."""
        places = np.zeros(self.recaller.size, np.int32)
        places[rows] = 1
        used = np.flatnonzero(places)
        places[used] = np.arange(len(used))
        return used, places[rows]

    def gaps(self, found: Surroundings) -> Floats:
        """Return the differences from the neighbours, as [probe, neighbour, attribute]."""
        states = self.recaller.coordinates[: len(self.recaller.attributes)].T
        rows, places = self.distinct(found.neighbours)
        neighbours = np.ascontiguousarray(states[rows]).take(places, axis=0)
        return gaps_between(np.ascontiguousarray(states[found.rows])[:, None], neighbours)

    def locate(self, rows: Ints) -> tuple[Floats, Ints]:
        recaller = self.recaller
        return recaller.axes.locate(recaller.store.values[np.ix_(rows, recaller.positions)])


def refit(curves: Curves, sampler: Sampler, found: Surroundings) -> None:
    """Fit the curves to the differences between traces and their neighbours."""
    weights, outcomes = softmax(-found.distances), sampler.recaller.outcomes
    # In a small memory the traces share their neighbours, so all are best taken at once.
    size = len(found.rows) if sampler.recaller.usable <= AT_ONCE else 128
    blends = []
    for part in chunks(len(found.rows), size):
        rows, places = sampler.distinct(found.neighbours[part])
        blends.append(curves.blend(*sampler.locate(rows), places, weights[part]))
    misses = outcomes[found.rows] - np.vecdot(weights, outcomes[found.neighbours])
    curves.fit_displacements(misses, np.vstack(blends))


def tune_numbers(recaller: GradedNumbers, sampler: Sampler, rounds: int) -> float:
    """Fit curves and metric in turn. Return how much the fit flatters the errors on its sample."""
    sample = sampler.shuffled[: sampler.size(FOR_CURVES)]
    curves = Curves(recaller.axes, *sampler.locate(sample))
    curves.fit(recaller.scale.forward(recaller.store.values[sample, recaller.target.at]))
    slopes = np.split(curves.tables()[:, 1], recaller.axes.starts[1:-1])
    recaller.axes = Axes(list(map(stretched, recaller.axes.each, slopes, strict=True)))
    recaller.correct_by(curves.tables())
    refiner = Refiner(recaller.metric, recaller.usable)
    for turn in range(max(rounds, 3)):
        if turn == 2:
            found = sampler.around(sample)
            refit(curves, sampler, found)
            recaller.correct_by(curves.tables())
            found = found.first(sampler.size(FOR_ROUND))
        elif turn == 0 or rounds:
            found = sampler.around(sampler.draw())
        objective = Numbers(recaller.residuals(found.rows), recaller.residuals(found.neighbours))
        recaller.metric = refiner.improve(sampler.gaps(found), objective, turn == 0, bool(rounds))
    recaller.scatter = 2 * float(np.median(np.abs(objective.own - np.median(objective.own)))) + 1e-3
    fitted = curves.freedom + len(recaller.attributes) / 4 / recaller.usable
    return 1 / max(1 - fitted * len(sample) / recaller.usable, 0.25)


def tune_classes(recaller: GradedClasses, sampler: Sampler, rounds: int) -> None:
    recaller.correct_by(recaller.no_corrections())
    refiner = Refiner(recaller.metric, recaller.usable)
    odds = Adam(recaller.no_corrections(), 0.2, ODDS_RESTRAINT / recaller.usable)
    for turn in range(max(rounds, 1)):
        found = sampler.around(sampler.draw())
        rows, places = sampler.distinct(found.neighbours)
        outcomes = recaller.outcomes[found.neighbours]
        cells = recaller.pairs.extend(sampler.locate(rows)[1]) * recaller.kinds
        cells += recaller.kinds_of(recaller.outcomes[rows])[:, None]
        agree = outcomes == recaller.outcomes[found.rows, None]
        pieces = recaller.pairs.extend(sampler.locate(found.rows)[1])
        objective = Classes(agree, recaller.kinds_of(outcomes), pieces, cells[places], odds)
        recaller.metric = refiner.improve(sampler.gaps(found), objective, turn == 0, bool(rounds))
    recaller.correct_by(odds.value)
