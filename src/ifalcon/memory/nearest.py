"""The distance between states, and the search for the nearest traces."""

import functools
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ifalcon.memory.arrays import Flags, Floats, Ints, chunks

MISSING = 1e9  # The coordinate of a missing value. Real ones stay far below half of it.

# A search of fewer differences than this takes NumPy much less time than Numba needs to load.
WORTH_COMPILING = 4_000_000
PLAIN_BLOCK = 2**17  # Differences held at once, to stay in the cache.


def gaps_between(probes: Floats, traces: Floats) -> Floats:
    """Return absolute differences: 1 where one side is missing, and 0 where both are."""
    gaps: Floats = np.abs(probes - traces)
    gaps[gaps > MISSING / 2] = 1
    return gaps


class Metric(NamedTuple):
    """Attribute j adds `rates[j]` times its gap to a distance, and `tolls[j]` for any gap."""

    rates: Floats
    tolls: Floats

    def costs(self, gaps: Floats) -> Floats:
        """Return each attribute's share of the distance; `gaps` is [..., attribute, trace]."""
        return self.rates[:, None] * gaps + self.tolls[:, None] * (gaps > 0)


class Traces(NamedTuple):
    coordinates: Floats  # [attribute, row], with room to spare.
    whole: Flags  # By attribute: whether no row is missing it.


def nearest(
    probes: Floats, traces: Traces, barred: Floats, own: Ints, metric: Metric, count: int
) -> tuple[Ints, Floats]:
    """Return the rows and distances of each probe's `count` nearest traces, older first on ties.

    `probes` is [probe, attribute]. `barred` is 0 for each row in use, or infinity to leave it out.
    Probe p also leaves out row `own[p]`, unless `own` is empty. Where too few traces remain, the
    distance is infinite.
    """
    compiled = (
        "ifalcon.memory.kernels" in sys.modules or probes.size * len(barred) > WORTH_COMPILING
    )
    search = compiled_nearest() if compiled else plain_nearest
    return search(probes, traces, barred, own, metric, count)


@functools.cache
def compiled_nearest() -> Callable[..., tuple[Ints, Floats]]:
    from ifalcon.memory import kernels

    return kernels.nearest


def plain_nearest(
    probes: Floats, traces: Traces, barred: Floats, own: Ints, metric: Metric, count: int
) -> tuple[Ints, Floats]:
    stored = traces.coordinates[: probes.shape[1], : len(barred)]
    distances = np.empty((len(probes), len(barred)), np.float32)
    step = PLAIN_BLOCK // (stored.size + 1) + 1
    for part in chunks(len(probes), step):
        gaps = gaps_between(probes[part, :, None], stored)
        distances[part] = metric.costs(gaps).sum(axis=1) + barred
    distances[np.arange(len(own)), own] = np.inf
    # A distance is never negative, so its bits sort as it does; the row below them breaks ties.
    keys = distances.view(np.int32).astype(np.int64) << 32 | np.arange(len(barred))
    keys = np.sort(np.partition(keys, count - 1)[:, :count])
    return keys & 0xFFFFFFFF, (keys >> 32).astype(np.int32).view(np.float32)
