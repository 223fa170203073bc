"""The nearest-trace search, compiled. It agrees with `plain_nearest` to the bit."""

import numba
import numpy as np

from ifalcon.memory.arrays import Floats, Ints
from ifalcon.memory.nearest import MISSING, Metric

TILE = 2048  # Rows whose distances are summed at once, in the first-level cache.
GROUP = 64  # Probes that share a tile while it is in the second-level cache.


@numba.njit(cache=True, nogil=True)
def scan(
    probes: Floats,
    traces: Floats,
    barred: Floats,
    own: Ints,
    rates: Floats,
    tolls: Floats,
    rows: Ints,
    distances: Floats,
) -> None:
    rows[:] = 0
    distances[:] = np.inf
    last = rows.shape[1] - 1
    buffer = np.empty(TILE, np.float32)
    for first in range(0, len(probes), GROUP):
        for start in range(0, len(barred), TILE):
            size = min(TILE, len(barred) - start)
            for p in range(first, min(first + GROUP, len(probes))):
                base = barred[start : start + size]
                for i in range(size):
                    buffer[i] = base[i]
                for j in range(len(rates)):
                    column = traces[j, start : start + size]
                    value, rate, toll = probes[p, j], rates[j], tolls[j]
                    for i in range(size):
                        gap = abs(column[i] - value)
                        gap = np.float32(1) if gap > np.float32(MISSING / 2) else gap
                        buffer[i] += rate * gap + (toll if gap > 0 else np.float32(0))
                if len(own) and start <= own[p] < start + size:
                    buffer[own[p] - start] = np.inf
                for i in range(size):
                    if buffer[i] < distances[p, last]:
                        k = last
                        while k and distances[p, k - 1] > buffer[i]:
                            distances[p, k], rows[p, k] = distances[p, k - 1], rows[p, k - 1]
                            k -= 1
                        distances[p, k], rows[p, k] = buffer[i], start + i


def nearest(
    probes: Floats, traces: Floats, barred: Floats, own: Ints, metric: Metric, count: int
) -> tuple[Ints, Floats]:
    rows = np.empty((len(probes), count), np.int64)
    distances = np.empty((len(probes), count), np.float32)
    scan(probes, traces, barred, own, metric.rates, metric.tolls, rows, distances)
    return rows, distances
