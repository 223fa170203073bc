"""The nearest-trace search, compiled. It agrees with `plain_nearest` to the bit."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from ifalcon.art.kernels import kernel
from ifalcon.memory.arrays import Flags, Floats, Ints
from ifalcon.memory.nearest import MISSING, Metric, Traces

LANES = 512  # Row r lies in lane r % LANES. A lane whose best is too far is skipped whole.
TILE = 10 * LANES  # Rows whose distances are summed at once, in the first-level cache.
GROUP = 128  # Probes that share a tile while it is in the second-level cache.
PRUNE_FROM = 4 * TILE  # Earlier, the bound is too loose to repay the counting.
FEW = 200  # Once only one row in so many is in the running, they are finished one by one.
WORTH_THREADS = 20_000_000  # Differences in a search.

ZERO, ONE, FAR = np.float32(0), np.float32(1), np.float32(MISSING / 2)
INFINITY = 0x7F800000  # Distances are compared by their bits, which vectorises.


@numba.njit(inline="always")
def cost(stored: float, probed: float, rate: float, toll: float) -> float:
    gap = abs(stored - probed)
    return rate * (ONE if gap > FAR else gap) + (toll if gap > ZERO else ZERO)  # type: ignore[return-value]


@kernel
def count_below(values: Floats | Ints, bound: float) -> int:
    below = np.int32(0)
    for i in range(len(values)):
        below = np.int32(below + np.int32(values[i] < bound))
    return int(below)


@kernel
def finish(
    probe: Floats,
    traces: Floats,
    start: int,
    rates: Floats,
    tolls: Floats,
    first: int,
    bound: float,
    sums: Floats,
) -> None:
    """Add the attributes from `first` on, for each row while it is below `bound`."""
    for stretch in range(0, len(sums), 64):
        if count_below(sums[stretch : stretch + 64], bound):
            for i in range(stretch, min(stretch + 64, len(sums))):
                j = first
                while sums[i] < bound and j < len(probe):
                    sums[i] += cost(traces[j, start + i], probe[j], rates[j], tolls[j])
                    j += 1


@kernel
def measure(
    probe: Floats,
    traces: Floats,
    start: int,
    rates: Floats,
    tolls: Floats,
    simple: Flags,
    bound: float,
    sums: Floats,
) -> None:
    """Add to `sums` the distances of the rows from `start` on, four attributes to a pass.

    Rows that have reached `bound` may be left unfinished.
    """
    stop, fours = start + len(sums), len(probe) // 4 * 4
    for j in range(0, fours, 4):
        if j and start >= PRUNE_FROM and count_below(sums, bound) * FEW < len(sums):
            finish(probe, traces, start, rates, tolls, j, bound, sums)
            return
        a, b = traces[j, start:stop], traces[j + 1, start:stop]
        c, d = traces[j + 2, start:stop], traces[j + 3, start:stop]
        pa, pb, pc, pd = probe[j], probe[j + 1], probe[j + 2], probe[j + 3]
        ra, rb, rc, rd = rates[j], rates[j + 1], rates[j + 2], rates[j + 3]
        ta, tb, tc, td = tolls[j], tolls[j + 1], tolls[j + 2], tolls[j + 3]
        if simple[j] & simple[j + 1] & simple[j + 2] & simple[j + 3] and max(pa, pb, pc, pd) < FAR:
            for i in range(len(sums)):
                total = sums[i] + ra * abs(a[i] - pa) + rb * abs(b[i] - pb)
                sums[i] = total + rc * abs(c[i] - pc) + rd * abs(d[i] - pd)
        else:
            for i in range(len(sums)):
                total = sums[i] + cost(a[i], pa, ra, ta) + cost(b[i], pb, rb, tb)
                sums[i] = total + cost(c[i], pc, rc, tc) + cost(d[i], pd, rd, td)
    for j in range(fours, len(probe)):
        a, pa, ra, ta = traces[j, start:stop], probe[j], rates[j], tolls[j]
        for i in range(len(sums)):
            sums[i] += cost(a[i], pa, ra, ta)


@kernel
def bound_for(bests: Ints, count: int) -> int:
    """Return a value that at least `count` of `bests` are below, and not many more."""
    low, high = 0, INFINITY
    for _ in range(14):
        middle = (low + high) // 2
        low, high = (
            (low, middle) if count_below(bests, np.int32(middle)) >= count else (middle, high)
        )
    return high


@kernel
def admit(bits: Ints, start: int, bests: Ints, kept: Ints) -> None:
    """Merge a tile's distances into `kept`: the least keys so far, in order.

    A key is a distance's bits above its row, so that the older of two tied traces comes first.
    """
    bests[:] = INFINITY
    for first in range(0, len(bits), LANES):
        stretch = bits[first : first + LANES]
        for lane in range(len(stretch)):
            bests[lane] = min(bests[lane], stretch[lane])
    bound = kept[-1] >> 32
    if bound == INFINITY:
        bound = bound_for(bests, len(kept))
    for lane in range(LANES):
        if bests[lane] < bound:
            for i in range(lane, len(bits), LANES):
                key = (np.int64(bits[i]) << 32) + start + i
                if bits[i] < bound and key < kept[-1]:
                    at = len(kept) - 1
                    while at and kept[at - 1] > key:
                        kept[at] = kept[at - 1]
                        at -= 1
                    kept[at] = key


@kernel
def scan(
    probes: Floats,
    traces: Floats,
    whole: Flags,
    barred: Floats,
    own: Ints,
    rates: Floats,
    tolls: Floats,
    kept: Ints,
    distances: Floats,
) -> None:
    """Fill `kept` with the rows of each probe's nearest traces, and `distances` with how far."""
    kept.fill(INFINITY << 32)
    buffer, bests = np.empty(TILE, np.float32), np.empty(LANES, np.int32)
    simple = whole & (tolls == 0)  # These cost just their rate times the gap.
    for first in range(0, len(probes), GROUP):
        for start in range(0, len(barred), TILE):
            bars = barred[start : start + TILE]
            sums = buffer[: len(bars)]
            for p in range(first, min(first + GROUP, len(probes))):
                for i in range(len(bars)):
                    sums[i] = bars[i]
                bound = np.int32(kept[p, -1] >> 32).view(np.float32)
                measure(probes[p], traces, start, rates, tolls, simple, bound, sums)
                if len(own) and start <= own[p] < start + len(sums):
                    sums[own[p] - start] = np.inf
                admit(sums.view(np.int32), start, bests, kept[p])
    for p in range(len(kept)):
        for i in range(kept.shape[1]):
            distances[p, i] = np.int32(kept[p, i] >> 32).view(np.float32)
            kept[p, i] &= 0xFFFFFFFF


def nearest(
    probes: Floats, traces: Traces, barred: Floats, own: Ints, metric: Metric, count: int
) -> tuple[Ints, Floats]:
    shape = len(probes), count
    rows, distances = np.empty(shape, np.int64), np.empty(shape, np.float32)

    def search(probes: Floats, own: Ints, rows: Ints, distances: Floats) -> None:
        scan(probes, *traces, barred, own, *metric, rows, distances)

    if len(probes) == 1 or probes.size * len(barred) < WORTH_THREADS:
        search(probes, own, rows, distances)
    else:
        threads = vars(numba.config)["NUMBA_NUM_THREADS"]
        shares = [np.array_split(array, threads) for array in (probes, own, rows, distances)]
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(search, *shares))
    return rows, distances
