"""The fast path for a large memory of numbers. It agrees with `GradedNumbers` but for rounding.

For a single probe, NumPy's cost per call is twice that of searching 10,000 traces.
"""

import math

import numpy as np

from ifalcon.art.kernels import kernel
from ifalcon.memory.arrays import Floats, Ints
from ifalcon.memory.axes import GAP
from ifalcon.memory.graded import GradedNumbers
from ifalcon.memory.recaller import Probes


class CompiledNumbers(GradedNumbers):
    def set_corrections(self, corrections: Floats) -> None:
        super().set_corrections(corrections)
        axes = self.axes
        self.rulers = np.vstack([axes.centres, axes.spreads, axes.shifts])
        self.by_piece = np.column_stack([axes.edges, axes.bases, axes.gains, corrections])

    def place(self, values: Floats) -> Probes:
        coordinates, leanings = np.empty(values.shape, np.float32), np.empty(len(values))
        _place(values, self.rulers, self.axes.starts, self.by_piece, coordinates, leanings)
        return Probes(coordinates, leanings)

    def activate(self, probes: Probes, rows: Ints, distances: Floats) -> Floats:
        weights = np.empty(distances.shape)
        _activate(distances, weights)
        return weights

    def choose(self, probes: Probes, rows: Ints, weights: Floats, proposals: Floats) -> Floats:
        answers = np.empty(len(rows))
        _choose(weights, proposals, self.scatter, answers)
        return answers


@kernel
def _place(
    values: Floats,
    rulers: Floats,
    starts: Ints,
    by_piece: Floats,
    coordinates: Floats,
    leanings: Floats,
) -> None:
    """A row of `by_piece` holds an upper edge, a base, a gain, a level and a slope."""
    centres, spreads, shifts = rulers[0], rulers[1], rulers[2]
    for p in range(len(values)):
        leanings[p] = 0
        for j in range(values.shape[1]):
            z = math.asinh((values[p, j] - centres[j]) / spreads[j])
            z = z if z > GAP else GAP
            at, left = starts[j], starts[j + 1] - starts[j]
            while left > 1:  # Bisection, with no branch to mispredict.
                half = left // 2
                at += half * (by_piece[at + half - 1, 0] < z + shifts[j])
                left -= half
            coordinates[p, j] = by_piece[at, 1] + by_piece[at, 2] * z
            leanings[p] += by_piece[at, 3] + by_piece[at, 4] * z


@kernel
def _normalise(weights: Floats) -> None:
    total = weights.sum()
    for i in range(len(weights)):
        weights[i] /= total


@kernel
def _mean(weights: Floats, proposals: Floats) -> float:
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] * proposals[i]
    return total


@kernel
def _activate(distances: Floats, weights: Floats) -> None:
    for p in range(len(weights)):
        for i in range(weights.shape[1]):
            weights[p, i] = math.exp(distances[p, 0] - distances[p, i])
        _normalise(weights[p])


@kernel
def _choose(weights: Floats, proposals: Floats, scatter: float, answers: Floats) -> None:
    for p in range(len(weights)):
        blend = _mean(weights[p], proposals[p])
        for i in range(weights.shape[1]):
            weights[p, i] /= abs(proposals[p, i] - blend) + scatter
        _normalise(weights[p])
        answers[p] = _mean(weights[p], proposals[p])
