"""What one attribute says about the target."""

import math

import numpy as np

from ifalcon.memory.arrays import Floats, Ints

BINS = 14
MAX_CUTS = 16
MAX_CUT_SITES = 512


def quantile_edges(ordered: Floats) -> Floats:
    """Return the distinct values that bound `BINS` equal shares of a sorted array."""
    return np.unique(ordered[np.arange(BINS + 1) * (len(ordered) - 1) // BINS])


def information(counts: Floats) -> Floats:
    """Return the entropy of counts along the last axis, in nats, times their total."""
    total = counts.sum(axis=-1)
    parts = (counts * np.log(np.maximum(counts, 1))).sum(axis=-1)
    nats: Floats = total * np.log(np.maximum(total, 1)) - parts
    return nats


def cross_table(bins: Ints, classes: Ints) -> Floats:
    width = int(classes.max()) + 1
    counts = np.bincount(bins * width + classes, minlength=(int(bins.max()) + 1) * width)
    return counts.reshape(-1, width).astype(np.float64)


def relevance(bins: Ints, classes: Ints) -> float:
    """Return the root of the mutual information, less what chance alone would give."""
    table = cross_table(bins, classes)
    shared = information(table.sum(axis=0)) - information(table).sum()
    freedom = (np.count_nonzero(table.any(axis=1)) - 1) * (np.count_nonzero(table.any(axis=0)) - 1)
    return math.sqrt(max(float(shared - freedom / 2) / len(bins), 1e-4))


def kinship(codes: Floats, profiles: Floats) -> float:
    """Return the relevance of many rare levels, from how alike two traces of one level are.

    `profiles` is [trace, dimension]. Their correlation is cut by two standard errors.
    """
    order = np.argsort(codes, kind="stable")
    pairs = np.flatnonzero(np.diff(codes[order]) == 0)
    centred = (profiles - profiles.mean(axis=0))[order]
    if not len(pairs) or not (variance := np.vecdot(centred, centred).mean()):
        return 0.0
    correlation = np.vecdot(centred[pairs], centred[pairs + 1]).mean() / variance
    explained = np.clip(correlation - 2 / math.sqrt(len(pairs)), 0, 0.9)
    return math.sqrt(-math.log1p(-explained) / 2 * len(pairs) / len(codes))


def class_cuts(z: Floats, classes: Ints) -> tuple[Floats, Floats]:
    """Return where the mix of classes changes, and the information that each cut gains.

    Cuts are made in turn while they pay for their description (after Fayyad and Irani, 1993).
    """
    distinct, ranks = np.unique(z, return_inverse=True)
    below = np.cumsum(cross_table(ranks + 1, classes), axis=0)  # Counts under each distinct value.
    cuts: list[tuple[float, float]] = []
    spans = [(0, len(distinct))]
    for low, high in spans:
        if high - low < 2 or len(cuts) == MAX_CUTS:
            continue
        sites = np.arange(low + 1, high, (high - low) // MAX_CUT_SITES + 1)
        whole, left = below[high] - below[low], below[sites] - below[low]
        gains = information(whole) - information(left) - information(whole - left)
        site = sites[gains.argmax()]
        if gains.max() > math.log(whole.sum()) + np.count_nonzero(whole):
            cuts.append(((distinct[site - 1] + distinct[site]) / 2, gains.max()))
            spans += [(low, site), (site, high)]
    edges, worth = np.array(sorted(cuts)).reshape(-1, 2).T
    return edges, worth


def skewness(numbers: Floats) -> float:
    spread = numbers.std()
    return float((((numbers - numbers.mean()) / spread) ** 3).mean()) if spread else 0.0
