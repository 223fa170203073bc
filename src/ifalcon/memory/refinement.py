"""Tuning the metric, so that each trace is recalled well from the others."""

import dataclasses
import math

import numpy as np

from ifalcon.memory.arrays import Flags, Floats, Ints, softmax, tally
from ifalcon.memory.nearest import Metric

ROUNDS = 4
STEPS = 25  # In a round, with the neighbours held fixed.
BATCH = 192  # Probes in a step; fewer, when there are more than WIDE weights.
WIDE = 150
RESTRAINT = 4.0  # On the log weights' moves, per trace.
ODDS_RESTRAINT = 0.1
SOFTENING = 0.5


class Adam:
    """Kingma and Ba's optimiser, with a falling rate and a pull back towards the start."""

    def __init__(self, start: Floats, rate: float, restraint: float) -> None:
        self.start = start
        self.value = start.copy()
        self.rate = rate
        self.restraint = restraint
        self.mean = self.square = np.zeros_like(start)
        self.steps = 0

    def step(self, gradient: Floats) -> None:
        gradient = gradient + 2 * self.restraint * (self.value - self.start)
        self.steps += 1
        self.mean = 0.9 * self.mean + 0.1 * gradient
        self.square = 0.99 * self.square + 0.01 * gradient**2
        rate = self.rate * (1 - 0.7 * self.steps / (ROUNDS * STEPS)) / (1 - 0.9**self.steps)
        self.value -= rate * self.mean / (np.sqrt(self.square / (1 - 0.99**self.steps)) + 1e-7)


@dataclasses.dataclass
class Numbers:
    """The log of the mean absolute error, when each probe's residual is blended from others'."""

    own: Floats  # [probe]
    others: Floats  # [probe, neighbour]

    def loss(self, distances: Floats) -> float:
        return float(np.abs(np.vecdot(softmax(-distances), self.others) - self.own).mean())

    def descend(self, batch: slice, distances: Floats) -> Floats:
        """Return the loss's gradient by the distances."""
        weights, others = softmax(-distances), self.others[batch]
        blends = np.vecdot(weights, others)
        errors = blends - self.own[batch]
        pulls = np.sign(errors) / (np.abs(errors).sum() + 1e-9)
        gradient: Floats = pulls[:, None] * weights * (blends[:, None] - others)
        return gradient


@dataclasses.dataclass
class Classes:
    """The mean of -log(0.01 + the true class's share). Descending also tunes the log odds."""

    agree: Flags  # [probe, neighbour]: whether the two have one class.
    classes: Ints  # [probe, neighbour]: the neighbour's column in the odds.
    own_pieces: Ints  # [probe, attribute]
    cells: Ints  # [probe, neighbour, attribute]: the neighbour's own cells in the flat odds.
    odds: Adam  # Of [piece, class].

    def loss(self, distances: Floats) -> float:
        return float(-np.log(0.01 + np.vecdot(softmax(-distances), self.agree)).mean())

    def descend(self, batch: slice, distances: Floats) -> Floats:
        odds, cells, agree = self.odds.value, self.cells[batch], self.agree[batch]
        classes, pieces, width = self.classes[batch], self.own_pieces[batch], odds.shape[1]
        leanings = np.take_along_axis(odds.take(pieces.T, axis=0).sum(axis=0), classes, axis=1)
        theirs = odds.take(cells) @ np.ones(cells.shape[2], odds.dtype)
        weights = softmax(leanings - theirs - distances)
        share = np.vecdot(weights, agree)[:, None]
        gradient: Floats = weights * (agree - share) / ((share + 0.01) * len(share))
        # Most probes are already right, and most neighbours are faint: skip what they would add.
        felt = np.abs(gradient) > 1e-3 / len(share)
        away = np.bincount(cells[felt].ravel(), gradient[felt].repeat(cells.shape[2]), odds.size)
        own_cells = pieces[:, :, None] * width + np.arange(width)
        pulls = np.broadcast_to(tally(classes, gradient * felt, width)[:, None], own_cells.shape)
        towards = np.bincount(own_cells.ravel(), pulls.ravel(), odds.size)
        self.odds.step((away - towards).astype(np.float32).reshape(odds.shape))
        return gradient


class Refiner:
    """Tunes every rate, and the tolls of the attributes that have one."""

    def __init__(self, metric: Metric, traces: int) -> None:
        self.tolled = np.flatnonzero(metric.tolls)
        start = np.log(np.append(metric.rates, metric.tolls[self.tolled]))
        self.logs = Adam(start, 0.1, RESTRAINT / traces)

    def improve(
        self, gaps: Floats, objective: Numbers | Classes, sharpen: bool, refine: bool
    ) -> Metric:
        """Work through one round. `gaps` is [probe, neighbour, attribute]."""
        count = gaps.shape[2]
        if len(self.tolled):
            gaps = np.concatenate([gaps, gaps.take(self.tolled, axis=2) > 0], axis=2)
        if sharpen:
            # The odds will take over some of the metric's work, if it leaves them any.
            self._sharpen(
                gaps, objective, SOFTENING if refine and isinstance(objective, Classes) else 1
            )
        if refine:
            self._refine(gaps, objective)
        weights, tolls = np.exp(self.logs.value), np.zeros(count, np.float32)
        tolls[self.tolled] = weights[count:]
        return Metric(weights[:count], tolls)

    def _sharpen(self, features: Floats, objective: Numbers | Classes, softening: float) -> None:
        """Scale the whole metric by the best power of two, and then by `softening`."""
        distances = features @ np.exp(self.logs.value)
        factors = [2.0**power for power in (0, 1, -1, 2, -2, 3, -3, 4, 5)]
        best = min(factors, key=lambda factor: objective.loss(factor * distances)) * softening
        self.logs = Adam(self.logs.value + math.log(best), self.logs.rate, self.logs.restraint)

    def _refine(self, features: Floats, objective: Numbers | Classes) -> None:
        probes, neighbours, count = features.shape
        batches = math.ceil(probes / max(BATCH * min(1, WIDE / count), BATCH / 8))
        for step in range(STEPS):
            part = step % batches
            batch = slice(part * probes // batches, (part + 1) * probes // batches)
            flat, weights = features[batch].reshape(-1, count), np.exp(self.logs.value)
            gradient = objective.descend(batch, (flat @ weights).reshape(-1, neighbours))
            self.logs.step(gradient.ravel().astype(np.float32) @ flat * weights)
