"""A curve for each attribute, by which a trace's number is corrected for its displacement.

The curves are sums of ramps and of indicators, fitted by a robust ridge regression. Each
attribute's penalty is set by the evidence (MacKay, 1992), so idle attributes stay flat.
"""

from typing import NamedTuple

import numpy as np

from ifalcon.memory.arrays import Floats, Ints, chunks
from ifalcon.memory.axes import Axes, Axis

MAX_TERMS = 1200  # The first attributes get curves, up to this many terms in all.
TREND, BEND, LEVEL = range(3)  # The kinds of term.
PENALTIES = np.array([10.0, 40.0, 10.0])  # By kind, before the evidence is heard.
PASSES = 3


class Terms(NamedTuple):
    """One attribute's terms. Within a piece, a term is level + slope * z."""

    attribute: int
    levels: Floats  # [piece, term]
    slopes: Floats
    kinds: Ints


def terms_of(attribute: int, axis: Axis, z: Floats, pieces: Ints) -> Terms:
    """Return terms that are 0 on average, and 0 for a value of a kind that was never seen."""
    counts = np.bincount(pieces, minlength=len(axis.bases))
    if not axis.numeric:
        own = np.flatnonzero((counts > 0) & (axis.gains == 0))
        levels = np.eye(len(counts))[:, own] - np.outer(counts > 0, counts[own] / len(z))
        return Terms(attribute, levels, 0 * levels, np.full(len(own), LEVEL))
    knots = axis.edges[1:-1] if len(axis.edges) > 4 else axis.edges[:0]
    lows, highs = np.append(axis.edges[0], knots[:-1]), np.append(axis.edges[-1], knots[1:])
    heights = np.append(1, (np.diff(knots) + 1e-3) ** -0.5)  # Like a random walk's steps.
    starts = np.append(-np.inf, axis.edges)[:, None]  # Of the pieces after piece 0.
    slopes = heights * ((starts >= lows) & (starts < highs))
    levels = heights * np.where(starts < lows, lows, np.where(starts < highs, 0, highs))
    sums = counts[1:] @ levels + np.bincount(pieces, z, len(counts))[1:] @ slopes
    levels -= sums / max(counts[1:].sum(), 1)
    levels, slopes = np.pad(levels, ((1, 0), (0, 0))), np.pad(slopes, ((1, 0), (0, 0)))
    kinds = np.append(TREND, np.full(len(lows) - 1, BEND))
    if counts[0]:
        levels = np.column_stack([levels, np.eye(len(counts))[0] - counts[0] / len(z)])
        slopes, kinds = np.pad(slopes, ((0, 0), (0, 1))), np.append(kinds, LEVEL)
    return Terms(attribute, levels, slopes, kinds)


class Curves:
    """The regression, over a sample of traces."""

    def __init__(self, axes: Axes, z: Floats, pieces: Ints) -> None:
        self.axes = axes
        self.terms: list[Terms] = []
        room = MAX_TERMS
        for j, axis in enumerate(axes.each):
            terms = terms_of(j, axis, z[:, j], pieces[:, j] - axes.starts[j])
            if len(terms.kinds) <= room:
                self.terms.append(terms)
                room -= len(terms.kinds)
        self.kinds = np.concatenate([np.empty(0, np.intp), *(t.kinds for t in self.terms)])
        self.ends = np.cumsum([len(terms.kinds) for terms in self.terms], dtype=np.intp)
        self.design = self.design_for(z, pieces)
        self.groups = 3 * self.ends.searchsorted(np.arange(len(self.kinds)), "right") + self.kinds
        self.penalties = PENALTIES[self.kinds]
        self.coefficients = np.zeros(len(self.kinds))
        self.freedom = 0.0  # The effective number of coefficients, per trace fitted.

    def design_for(self, z: Floats, pieces: Ints) -> Floats:
        """Return the value of each term, as [trace, term]."""
        design = np.empty((len(self.kinds), len(z)), np.float32)
        z, pieces = z.T.astype(np.float32, "C"), (pieces - self.axes.starts[:-1]).T.copy()
        for (j, levels, slopes, kinds), end in zip(self.terms, self.ends, strict=True):
            block = design[end - len(kinds) : end]
            levels.T.astype(np.float32).take(pieces[j], axis=1, out=block, mode="clip")
            if slopes.any():
                block += slopes.T.astype(np.float32).take(pieces[j], axis=1) * z[j]
        return design.T

    def fit(self, outcomes: Floats) -> None:
        self._solve(self.design, outcomes)

    def blend(self, z: Floats, pieces: Ints, neighbours: Ints, weights: Floats) -> Floats:
        """Return weighted means of the terms. `neighbours` points into `z` and `pieces`."""
        theirs = np.empty((len(z), len(self.kinds)), np.float32)
        for rows in chunks(len(z), 2048):
            theirs[rows] = self.design_for(z[rows], pieces[rows])
        blends = np.empty((len(neighbours), len(self.kinds)), np.float32)
        for rows in chunks(len(neighbours), 32):
            blends[rows] = (weights[rows, None] @ theirs.take(neighbours[rows], axis=0))[:, 0]
        return blends

    def fit_displacements(self, misses: Floats, blends: Floats) -> None:
        """Fit what a plain blend of each trace's neighbours misses (after Robinson, 1988)."""
        direct = self.coefficients
        self._solve(self.design - blends, misses)
        self.coefficients += (direct - self.coefficients) / 4  # The two fits err differently.

    def _solve(self, design: Floats, outcomes: Floats) -> None:
        weights = np.ones(len(outcomes))
        for _ in range(PASSES):
            roots = np.sqrt(weights)
            weighted = design * roots[:, None].astype(np.float32)
            gram = (weighted.T @ weighted).astype(np.float64)
            # Single precision may leave the matrix a little short of positive.
            penalties = self.penalties + 1e-5 * np.diag(gram)
            inverse = np.linalg.inv(gram + np.diag(penalties))
            self.coefficients = inverse @ ((outcomes * roots).astype(np.float32) @ weighted)
            errors = np.abs(outcomes - design @ self.coefficients.astype(np.float32))
            determined = np.clip(1 - penalties * np.diag(inverse), 0, 1)
            self.freedom = float(determined.sum()) / len(outcomes)
            noise = float(weights @ errors**2) / max(len(outcomes) - determined.sum(), 1) + 1e-9
            self.penalties = np.clip(noise / self._variances(determined), 1e-3, 1e6)
            weights = 1 / np.maximum(errors / (np.median(errors) + 1e-6), 1)  # Huber's.
            weights /= weights.mean()

    def _variances(self, determined: Floats) -> Floats:
        """Estimate each group's variance, drawn towards that of all the terms of its kind."""
        squares, kinds, groups = self.coefficients**2, self.kinds, self.groups
        pooled = (np.bincount(kinds, squares) + 1e-12) / (np.bincount(kinds, determined) + 1e-9)
        variances: Floats = np.bincount(groups, squares)[groups] + pooled[kinds]
        variances /= np.bincount(groups, determined)[groups] + 1
        return variances

    def tables(self) -> Floats:
        """Return the curves' level and slope in each piece of the axes."""
        levels, slopes = np.zeros((2, len(self.axes.bases)))
        for terms, end in zip(self.terms, self.ends, strict=True):
            pieces = slice(*self.axes.starts[terms.attribute : terms.attribute + 2])
            coefficients = self.coefficients[end - len(terms.kinds) : end]
            levels[pieces], slopes[pieces] = (
                terms.levels @ coefficients,
                terms.slopes @ coefficients,
            )
        return np.column_stack([levels, slopes])
