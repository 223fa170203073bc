"""Fitting the graded method to the traces at hand, by recalling each from the others."""

import dataclasses
from typing import NamedTuple

import numpy as np

from ifalcon.errors import InputError
from ifalcon.memory.arrays import Floats, Ints, softmax
from ifalcon.memory.columns import Column
from ifalcon.memory.curves import Curves
from ifalcon.memory.graded import GradedClasses, GradedNumbers, GradedRecaller
from ifalcon.memory.nearest import gaps_between, nearest
from ifalcon.memory.recaller import Recaller, usable_rows
from ifalcon.memory.refinement import ODDS_RESTRAINT, ROUNDS, Adam, Classes, Numbers, Refiner
from ifalcon.memory.store import Store

# Sample sizes, in traces. They shrink in proportion when there are more than MANY_ATTRIBUTES.
FOR_ROUND = 1500
FOR_CURVES = 6000  # Twice the work of all the rounds, for about 1% less error than half would give.
MANY_ATTRIBUTES = 100
FEW_TRACES = 8  # With fewer, there is nothing to tune on.


@dataclasses.dataclass(frozen=True)
class Graded:
    """The default method. Without `refine`, calibration takes no gradient steps."""

    neighbours: int = 32
    refine: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.neighbours, int | np.integer) or not 1 <= self.neighbours <= 256:
            raise InputError(f"neighbours must be from 1 to 256, got {self.neighbours!r}")
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise InputError(f"seed must be a whole number from 0 up, got {self.seed!r}")

    def calibrate(self, store: Store, target: Column) -> Recaller:
        shuffled = np.random.default_rng(self.seed).permutation(usable_rows(store, target))
        kind = GradedNumbers if target.numeric else GradedClasses
        recaller = kind(store, target, int(self.neighbours), shuffled)
        sampler, optimism = Sampler(recaller, shuffled), 1.0
        if len(shuffled) >= FEW_TRACES and recaller.attributes:
            rounds = ROUNDS if self.refine else 0
            if isinstance(recaller, GradedClasses):
                tune_classes(recaller, sampler, rounds)
            else:
                optimism = tune_numbers(recaller, sampler, rounds)
        recaller.assess(sampler.draw(), optimism)
        return recaller


class Surroundings(NamedTuple):
    rows: Ints  # [probe]
    neighbours: Ints  # [probe, neighbour]
    distances: Floats

    def first(self, count: int) -> "Surroundings":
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
        found = nearest(probes, recaller.coordinates, barred, rows, recaller.metric, count)
        return Surroundings(rows, *found)

    def distinct(self, rows: Ints) -> tuple[Ints, Ints]:
        """Return the distinct rows, and the place of each given row among them."""
        used = np.zeros(self.recaller.size, bool)
        used[rows] = True
        return np.flatnonzero(used), np.cumsum(used)[rows] - 1

    def gaps(self, found: Surroundings) -> Floats:
        """Return the differences from the neighbours, as [probe, neighbour, attribute]."""
        states = self.recaller.coordinates[: len(self.recaller.attributes)].T
        rows, places = self.distinct(found.neighbours)
        neighbours = np.ascontiguousarray(states[rows]).take(places, axis=0)
        return gaps_between(np.ascontiguousarray(states[found.rows])[:, None], neighbours)

    def locate(self, rows: Ints) -> tuple[Floats, Ints]:
        recaller = self.recaller
        return recaller.axes.locate(recaller.store.values[np.ix_(rows, recaller.positions)])


def tune_numbers(recaller: GradedRecaller, sampler: Sampler, rounds: int) -> float:
    """Fit curves and metric in turn. Return how much the fit flatters the errors on its sample."""
    sample = sampler.shuffled[: sampler.size(FOR_CURVES)]
    curves = Curves(recaller.axes, *sampler.locate(sample))
    curves.fit(recaller.outcomes[sample])
    recaller.correct_by(curves.tables())
    refiner = Refiner(recaller.metric, recaller.usable)
    for turn in range(max(rounds, 3)):
        if turn == 2:
            found = sampler.around(sample)
            weights = softmax(-found.distances)
            rows, places = sampler.distinct(found.neighbours)
            blends = np.vecdot(weights, recaller.outcomes[found.neighbours])
            misses = recaller.outcomes[sample] - blends
            curves.fit_displacements(misses, *sampler.locate(rows), places, weights)
            recaller.correct_by(curves.tables())
            found = found.first(sampler.size(FOR_ROUND))
        elif turn == 0 or rounds:
            found = sampler.around(sampler.draw())
        residuals = recaller.outcomes[: recaller.size] - recaller.leanings[: recaller.size]
        residuals = residuals.astype(np.float32)
        objective = Numbers(residuals[found.rows], residuals[found.neighbours])
        recaller.metric = refiner.improve(sampler.gaps(found), objective, turn == 0, bool(rounds))
    fitted = curves.freedom + len(recaller.attributes) / 4 / recaller.usable
    return 1 / max(1 - fitted * len(sample) / recaller.usable, 0.25)


def tune_classes(recaller: GradedClasses, sampler: Sampler, rounds: int) -> None:
    refiner = Refiner(recaller.metric, recaller.usable)
    odds = Adam(recaller.no_corrections(), 0.2, ODDS_RESTRAINT / recaller.usable)
    for turn in range(max(rounds, 1)):
        found = sampler.around(sampler.draw())
        rows, places = sampler.distinct(found.neighbours)
        outcomes = recaller.outcomes[found.neighbours]
        cells = sampler.locate(rows)[1] * recaller.kinds
        cells += recaller.kinds_of(recaller.outcomes[rows])[:, None]
        agree = outcomes == recaller.outcomes[found.rows, None]
        pieces = sampler.locate(found.rows)[1]
        objective = Classes(agree, recaller.kinds_of(outcomes), pieces, cells[places], odds)
        recaller.metric = refiner.improve(sampler.gaps(found), objective, turn == 0, bool(rounds))
    recaller.correct_by(odds.value)
