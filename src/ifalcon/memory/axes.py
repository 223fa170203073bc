"""How the graded method measures each attribute.

A value x becomes z = asinh((x - centre) / spread), which needs no bounds and damps outliers. The
z line is cut into pieces, and whatever depends on the value is linear in z within a piece. Codes of
categories go the same way, with a piece for each common level, so one lookup serves a whole table.
"""

import itertools
from typing import NamedTuple

import numpy as np

from ifalcon.memory.arrays import Floats, Ints
from ifalcon.memory.nearest import MISSING
from ifalcon.memory.statistics import class_cuts, kinship, quantile_edges, relevance

GAP = -1000.0  # The z of a missing value, below that of any number. It has piece 0 to itself.
SPAN = 2048.0  # More than the range of z.
REACH = 2.0  # How far beyond the values seen, in z, a trend is trusted.
MAX_LEVELS = 250  # Rarer levels lie at the centre of their axis, though still told apart.
FILLED = 0.98
NUMBER_TOLL, LEVEL_TOLL = 0.1, 0.2
MAX_PAIRED, MAX_PAIRED_PIECES = 8, 16
BORDER = 2.0  # The length that the borders between classes add to an axis, in all.


class Axis(NamedTuple):
    numeric: bool
    centre: float
    spread: float
    edges: Floats  # Between the pieces that follow piece 0.
    bases: Floats  # By piece: the coordinate is base + gain * z.
    gains: Floats
    relevance: float
    filled: float  # The share of traces that have a value.
    toll: float  # The part of its weight that any difference at all costs, before tuning.


class Guide(NamedTuple):
    """The target, as the axes see it."""

    classes: Ints  # Its class or quantile bin, for each trace.
    profile: Floats  # [trace, dimension]: the number itself, or the class as one-hot.
    numeric: bool


def number_axis(values: Floats, guide: Guide | None) -> Axis:
    present = ~np.isnan(values)
    known = values[present] if present.any() else np.zeros(1)
    ordered = np.sort(known)
    centre = float(ordered[len(ordered) // 2])
    deviations = np.abs(known - centre)
    # One wild value, such as 999999 for "unknown", must not flatten all the others.
    wild = 20 * np.median(deviations[deviations > 0]) if deviations.any() else 0
    spread = float(np.minimum(deviations, wild).mean())
    spread = spread if spread > 1e-100 else abs(centre) + 1
    z, ordered = np.arcsinh((known - centre) / spread), np.arcsinh((ordered - centre) / spread)
    knots = quantile_edges(ordered)
    edges = np.concatenate([[ordered[0] - REACH], knots, [ordered[-1] + REACH]])
    steps, weight = np.zeros(len(edges)), 0.0
    if guide is not None and present.any():
        bins = np.zeros(len(values), np.intp)
        bins[present] = 1 + knots.searchsorted(z)
        weight = relevance(bins, guide.classes)
        if not guide.numeric:
            edges, worth = class_cuts(z, guide.classes[present])
            steps = BORDER * worth / (worth.sum() or 1)
    gain = 1 / (1 + steps.sum() / 3)
    bases = np.concatenate([[MISSING, 0], gain * np.cumsum(steps)])
    gains = np.append(0, np.full(len(edges) + 1, gain))
    # Where most values recur, as years and counts do, an exact match may mean something.
    toll = NUMBER_TOLL if 2 * np.count_nonzero(np.diff(ordered)) < len(ordered) else 0.0
    return Axis(True, centre, spread, edges, bases, gains, weight, float(present.mean()), toll)


def stretched(axis: Axis, slopes: Floats) -> Axis:
    """Return a number's axis, drawn out where its curve, with a slope by piece, is steep."""
    if not axis.numeric or len(axis.edges) <= 4:
        return axis
    steepness = np.abs(slopes[1:])
    usual = np.average(steepness[2:-2], weights=np.diff(axis.edges)[1:-1]) + 1e-9
    gains = (1 + np.minimum(steepness / usual, 5)) / 2
    bases = np.cumsum(-np.diff(gains) * axis.edges)
    return axis._replace(bases=np.append([MISSING, 0], bases), gains=np.append(0, gains))


def category_axis(values: Floats, guide: Guide | None) -> Axis:
    """Place levels on a line by what they say of the target (after Stanfill and Waltz, 1986)."""
    present = ~np.isnan(values)
    codes, counts = np.unique(values[present], return_counts=True)
    common = np.sort(np.argsort(-counts, kind="stable")[: MAX_LEVELS if guide else 0])
    codes, counts = codes[common], counts[common]
    edges = np.arcsinh(np.union1d(codes - 0.5, codes + 0.5))
    bases = np.append(MISSING, np.zeros(len(edges) + 1))
    gains = np.append(0, np.full(len(edges) + 1, 2.0**-20))
    weight = 0.0
    if guide is not None and len(codes):
        own = 1 + edges.searchsorted(np.arcsinh(codes))
        pieces = np.where(present, 1 + edges.searchsorted(np.arcsinh(values)), 0)
        weight = relevance(pieces, guide.classes)
        if len(codes) == MAX_LEVELS:  # The commonest may be too few to show what a level tells.
            weight = max(weight, kinship(values, guide.profile))
        sums = np.stack([np.bincount(pieces, p, len(bases))[own] for p in guide.profile.T], axis=1)
        profiles = (sums - counts[:, None] * guide.profile.mean(axis=0)) / (counts[:, None] + 1)
        places = profiles @ np.linalg.eigh(profiles.T * counts @ profiles)[1][:, -1]
        pairs = np.outer(counts, counts) * ~np.eye(len(counts), dtype=bool)
        usual = (pairs * np.abs(places[:, None] - places)).sum() / max(pairs.sum(), 1)
        places = np.clip(places / usual, -16, 16) if usual > 1e-9 else np.zeros(len(places))
        # The last bits tell apart levels that say the same.
        bases[own] = np.round(places * 256) / 256 + (256 + np.arange(len(own))) * 2.0**-17
        gains[own] = 0
    return Axis(False, 0.0, 1.0, edges, bases, gains, weight, float(present.mean()), LEVEL_TOLL)


class Axes:
    """Several axes, with their pieces numbered in one run."""

    def __init__(self, axes: list[Axis]) -> None:
        self.each = axes
        # These have the shape of a single probe, which spares NumPy a broadcast.
        self.centres = np.array([[axis.centre for axis in axes]])
        self.spreads = np.array([[axis.spread for axis in axes]])
        self.shifts = SPAN * np.arange(len(axes))[None]
        # A coordinate above this is a gap, in an attribute that seldom has one.
        self.rare_gaps = np.array(
            [[MISSING / 2 if a.filled > FILLED else np.inf for a in axes]], "f"
        )
        self.starts = np.cumsum([0, *(len(axis.bases) for axis in axes)])
        edges = [np.concatenate([[GAP + 1], axis.edges, [-GAP]]) for axis in axes]
        self.edges = np.concatenate([[], *map(np.add, edges, self.shifts[0], strict=True)])
        self.bases = np.concatenate([[], *(axis.bases for axis in axes)])
        self.gains = np.concatenate([[], *(axis.gains for axis in axes)])

    def locate(self, values: Floats) -> tuple[Floats, Ints]:
        """Return the z and the piece of each value, given as [state, attribute]."""
        z = np.fmax(np.arcsinh((values - self.centres) / self.spreads), GAP)
        return z, self.edges.searchsorted(z + self.shifts)

    def coordinates(self, z: Floats, pieces: Ints) -> Floats:
        return np.asarray(self.bases.take(pieces) + self.gains.take(pieces) * z, np.float32)


class Pairs:
    """Pieces for each two of the first small categories, for rules that need both."""

    def __init__(self, axes: Axes) -> None:
        sizes = np.diff(axes.starts)
        small = [
            j for j, a in enumerate(axes.each) if not a.numeric and sizes[j] <= MAX_PAIRED_PIECES
        ]
        pairs = list(itertools.combinations(small[:MAX_PAIRED], 2))
        self.firsts, self.seconds = np.array(pairs, np.intp).reshape(-1, 2).T
        self.strides = sizes[self.seconds]
        areas = sizes[self.firsts] * self.strides
        self.count = int(areas.sum())
        corners = axes.starts[self.firsts] * self.strides + axes.starts[self.seconds]
        self.offsets = np.cumsum(areas) - areas - corners

    def extend(self, pieces: Ints) -> Ints:
        """Return the pairs' pieces and the single ones, which are renumbered to follow them."""
        if not self.count:
            return pieces
        firsts, seconds = pieces.take(self.firsts, axis=1), pieces.take(self.seconds, axis=1)
        return np.hstack([self.offsets + firsts * self.strides + seconds, pieces + self.count])
