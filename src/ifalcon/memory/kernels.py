"""The nearest-trace search, compiled. It agrees with `plain_nearest` to the bit.

A batch over plain numbers is first scanned in 16 bits, which fit twice as many to a vector.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from ifalcon.art.kernels import kernel
from ifalcon.memory.arrays import Flags, Floats, Ints
from ifalcon.memory.nearest import MISSING, Metric, Traces

type Number = float | np.number[Any]

LANES = 512  # Row r lies in lane r % LANES. A lane whose best is too far is skipped whole.
TILE = 10 * LANES  # Rows whose distances are summed at once, in the first-level cache.
GROUP = 128  # Probes that share a tile while it is in the second-level cache.
PRUNE_FROM = 4 * TILE  # Earlier, the bound is too loose to repay the counting.
FEW = 200  # Once only one row in so many is in the running, they are finished one by one.
WORTH_THREADS = 20_000_000  # Differences in a search.

COARSE_TILE = 2 * TILE
COARSE_PROBES = 16  # Fewer do not repay the coding of the traces.
COARSE_WIDTH = 32  # With more attributes, `scan` often wins by giving up on rows early.
TOP = 2**15 - 1  # Above any coarse distance, unless the row is left out.

ZERO, ONE, FAR = np.float32(0), np.float32(1), np.float32(MISSING / 2)
INFINITY = 0x7F800000  # Distances are compared by their bits, which vectorises.

_inner = register_jitable(error_model="numpy")  # Compiles in less time and memory than a kernel.


@numba.njit(inline="always")
def cost(stored: float, probed: float, rate: float, toll: Number) -> float:
    gap = abs(stored - probed)
    return rate * (ONE if gap > FAR else gap) + (toll if gap > ZERO else ZERO)  # type: ignore[return-value]


@_inner
def count_below(values: Floats | Ints, bound: Number) -> int:
    below = np.int32(0)
    for i in range(len(values)):
        below = np.int32(below + np.int32(values[i] < bound))
    return int(below)


@_inner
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


@_inner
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


@_inner
def bound_for(bests: Ints, count: int, high: int) -> int:
    """Return a value up to `high` that at least `count` of `bests` are below, and not many more."""
    low = 0
    for _ in range(14):
        middle = (low + high) // 2
        enough = count_below(bests, bests.dtype.type(middle)) >= count
        low, high = (low, middle) if enough else (middle, high)
    return high


@_inner
def least_by_lane(values: Ints, most: int, bests: Ints) -> None:
    bests[:] = most
    for first in range(0, len(values), LANES):
        stretch = values[first : first + LANES]
        for lane in range(len(stretch)):
            bests[lane] = min(bests[lane], stretch[lane])


@_inner
def between(values: Ints, bests: Ints, low: int, high: int, lanes: Ints, places: Ints) -> Ints:
    """Return the places of the values from `low` up to `high`. No branch here is hard to guess."""
    hits = found = np.uint64(0)
    for lane in range(LANES):
        lanes[hits] = lane
        hits += np.uint64(bests[lane] < high)
    for lane in lanes[:hits]:
        for i in range(np.uint64(lane), np.uint64(len(values)), np.uint64(LANES)):
            places[found] = i
            found += np.uint64((low <= values[i]) & (values[i] < high))
    return places[:found]


@numba.njit(inline="always")
def keep(bits: int, row: int, kept: Ints) -> None:
    """Merge a row into `kept`: the least keys so far, in order.

    A key is a distance's bits above its row, so that the older of two tied traces comes first.
    """
    key, at = (np.int64(bits) << 32) + row, len(kept) - 1
    if key < kept[at]:
        while at and kept[np.uint64(at - 1)] > key:
            kept[np.uint64(at)] = kept[np.uint64(at - 1)]
            at -= 1
        kept[at] = key


@_inner
def distance_in(key: int) -> float:
    return np.int32(key >> 32).view(np.float32)  # type: ignore[return-value]


@_inner
def unpack(kept: Ints, distances: Floats) -> None:
    """Turn keys into rows, and put their distances beside them."""
    for p in range(len(kept)):
        for i in range(kept.shape[1]):
            distances[p, i] = distance_in(kept[p, i])
            kept[p, i] &= 0xFFFFFFFF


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
    lanes, places = np.empty(LANES, np.int64), np.empty(TILE + 1, np.int64)
    simple = whole & (tolls == 0)  # These cost just their rate times the gap.
    for first in range(0, len(probes), GROUP):
        for start in range(0, len(barred), TILE):
            bars = barred[start : start + TILE]
            sums = buffer[: len(bars)]
            for p in range(first, min(first + GROUP, len(probes))):
                for i in range(len(bars)):
                    sums[i] = bars[i]
                farthest = distance_in(kept[p, -1])
                measure(probes[p], traces, start, rates, tolls, simple, farthest, sums)
                if len(own) and start <= own[p] < start + len(sums):
                    sums[own[p] - start] = np.inf
                bits, bound = sums.view(np.int32), kept[p, -1] >> 32
                least_by_lane(bits, INFINITY, bests)
                if bound == INFINITY:
                    bound = bound_for(bests, kept.shape[1], INFINITY)
                for i in between(bits, bests, 0, bound, lanes, places):
                    keep(bits[i], start + i, kept[p])
    unpack(kept, distances)


@_inner
def coarsen(values: Floats, low: Number, high: Number, gain: Number, codes: Ints) -> None:
    for i in range(len(values)):
        codes[i] = np.int32((min(max(values[i], low), high) - low) * gain)


@_inner
def measure_coarsely(probe: Ints, codes: Ints, sums: Ints) -> None:
    """Set `sums` to the distances between codes. The last row of `codes` bars traces."""
    for i in range(len(sums)):
        sums[i] = codes[-1, i]
    for j in range(0, len(probe), 4):
        a, b, c, d = codes[j], codes[j + 1], codes[j + 2], codes[j + 3]
        pa, pb, pc, pd = probe[j], probe[j + 1], probe[j + 2], probe[j + 3]
        for i in range(len(sums)):
            front = abs(np.int16(a[i] - pa)) + abs(np.int16(b[i] - pb))
            sums[i] += front + abs(np.int16(c[i] - pc)) + abs(np.int16(d[i] - pd))


@_inner
def measure_some(
    probe: Floats, traces: Floats, start: int, places: Ints, rates: Floats, sums: Floats
) -> None:
    """Set `sums` to the distances of the rows at some places after `start`."""
    sums[: len(places)] = 0
    for j in range(len(probe)):
        values, probed, rate = traces[j, start:], probe[j], rates[j]
        for i in range(len(places)):
            sums[i] += cost(values[np.uint64(places[i])], probed, rate, ZERO)


@_inner
def coarse_bound(kept: Ints, gain: float, slack: int) -> int:
    return int(min(distance_in(kept[-1]) * gain + slack, TOP))


@kernel
def scan_coarsely(
    probes: Floats,
    traces: Floats,
    barred: Floats,
    own: Ints,
    rates: Floats,
    lows: Floats,
    highs: Floats,
    kept: Ints,
    distances: Floats,
) -> None:
    """As `scan`, with no gaps or tolls, and values coded in 16 bits between `lows` and `highs`.

    Clipping only shortens a distance, and rounding adds at most 1 for each attribute. So a row
    whose coarse distance is more than that beyond the farthest kept need not be measured.
    """
    kept.fill(INFINITY << 32)
    width, span = len(rates), 1e-20
    for j in range(width):
        span += rates[j] * (highs[j] - lows[j])
    gain, slack = (TOP - 2) / span, width + 2
    codes = np.zeros((-(-width // 4) * 4 + 1, COARSE_TILE), np.int16)
    coded = np.zeros((len(probes), len(codes) - 1), np.int16)
    buffer, bests = np.empty(COARSE_TILE, np.uint16), np.empty(LANES, np.uint16)
    lanes, places = np.empty(LANES, np.int64), np.empty(COARSE_TILE + 1, np.int64)
    exact = np.empty(COARSE_TILE, np.float32)
    bits = exact.view(np.int32)
    for j in range(width):
        coarsen(probes[:, j], lows[j], highs[j], np.float32(rates[j] * gain), coded[:, j])
    for start in range(0, len(barred), COARSE_TILE):
        sums = buffer[: len(barred) - start]
        stop = start + len(sums)
        coarsen(barred[start:stop], ZERO, ONE, np.float32(TOP), codes[-1])
        for j in range(width):
            coarsen(traces[j, start:stop], lows[j], highs[j], np.float32(rates[j] * gain), codes[j])
        for p in range(len(probes)):
            measure_coarsely(coded[p], codes, sums)
            if len(own) and start <= own[p] < stop:
                sums[own[p] - start] = TOP
            least_by_lane(sums, TOP, bests)
            done, limit = 0, coarse_bound(kept[p], gain, slack)
            if limit == TOP:  # Nothing bounds the search yet, so start from a guess.
                limit = min(bound_for(bests, kept.shape[1], TOP) + slack, TOP)
            while done < limit:
                found = between(sums, bests, done, limit, lanes, places)
                measure_some(probes[p], traces, start, found, rates, exact)
                for i in range(len(found)):
                    keep(bits[i], start + found[i], kept[p])
                done, limit = limit, coarse_bound(kept[p], gain, slack)
    unpack(kept, distances)


def coarse_range(
    probes: Floats, traces: Traces, size: int, metric: Metric
) -> tuple[Floats, Floats] | None:
    """Return the lows and highs for a coarse scan, or None if that would not pay."""
    count, width = probes.shape
    if count < COARSE_PROBES or size < TILE or not 0 < width <= COARSE_WIDTH:
        return None
    if metric.tolls.any() or not traces.whole.all() or probes.max() > FAR:
        return None
    sample = np.hstack([probes.T, traces.coordinates[:width, : size : size // 256]])
    return sample.min(axis=1), sample.max(axis=1)


def nearest(
    probes: Floats, traces: Traces, barred: Floats, own: Ints, metric: Metric, count: int
) -> tuple[Ints, Floats]:
    shape = len(probes), count
    rows, distances = np.empty(shape, np.int64), np.empty(shape, np.float32)

    def search(probes: Floats, own: Ints, rows: Ints, distances: Floats) -> None:
        if ends := coarse_range(probes, traces, len(barred), metric):
            stored, rates = traces.coordinates, metric.rates
            scan_coarsely(probes, stored, barred, own, rates, *ends, rows, distances)
            # Load the other kernel too, so that no single recall waits for it.
            scan(probes[:0], *traces, barred, own, *metric, rows[:0], distances[:0])
        else:
            scan(probes, *traces, barred, own, *metric, rows, distances)

    if len(probes) == 1 or probes.size * len(barred) < WORTH_THREADS:
        search(probes, own, rows, distances)
    else:
        threads = vars(numba.config)["NUMBA_NUM_THREADS"]
        shares = [np.array_split(array, threads) for array in (probes, own, rows, distances)]
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(search, *shares))
    return rows, distances
