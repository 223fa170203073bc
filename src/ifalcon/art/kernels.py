"""The resonance search over dense weights, compiled.

A vectorised float32 pass scores every node. Only the nodes that come within its rounding error of
the best are then judged in float64, so the winner is the one that a plain scan would find. The
pass leaves a tile as soon as none of its nodes can meet a vigilance.

Numba renews its cache only when this file changes: edit it along with a formula in `resonance`.

The arrays, with LANES nodes to a tile:

- ``channels``, ``rough``: records with the fields of `Channel`, in float64 and in float32.
- ``bounds``: channel k takes the cells ``bounds[k]:bounds[k + 1]``.
- ``rows[node, cell]``: the weights. A cell is one float64, or 64 binary weights in a uint64.
- ``tiles[tile, cell, lane]``: the same in float32 or uint64, with neighbouring nodes side by side.
  Each channel's two halves are interleaved, which puts a cell next to its complement.
- ``norms[tile, k, lane]``: |w| on each channel.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic, overload, register_jitable

from ifalcon.art.resonance import RESET, activation, choice, learned, least_overlap

type Array = Any
"""Inside Numba an array also passes for a sequence, which no NumPy annotation says."""

NO_NODE = -1

LANES = 256
"""Nodes to a tile."""

STRIDE = 64
"""Tiles are scanned in multiples of this many lanes, which leaves no scalar remainder."""

BLOCK = 8
"""Inputs that are scored against a tile while it is in the cache."""

STRETCH = 8
"""Cells between two looks at whether any node of a tile can still match."""

_ROUNDING = float(np.finfo(np.float32).eps)
_UNDERFLOW = 1e-30

for _formula in (choice, least_overlap, activation, learned):
    register_jitable(error_model="numpy")(_formula)

_inner = register_jitable(error_model="numpy", forceinline=True)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function on first use, and keep the result on disk."""
    try:
        return numba.njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # Neither the package's folder nor the user's can hold a cache.
        return numba.njit(nogil=True, error_model="numpy")(function)


@intrinsic
def _popcount(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


def _shared(signal: Any, weight: Any) -> Any:
    """Return |x ^ w| for one cell."""
    return signal if signal < weight else weight


@overload(_shared, strict=False)
def _shared_by_type(signal: Any, weight: Any) -> Any:
    if isinstance(weight, numba.types.Float):
        return _shared
    return lambda signal, weight: _popcount(signal & weight)  # type: ignore[call-arg]


def _apart(p: Any, q: Any) -> Any:
    """Tell whether two cells are words with no bit in common, as complements are."""
    return False


@overload(_apart, strict=False)
def _apart_by_type(p: Any, q: Any) -> Any:
    return _apart if isinstance(p, numba.types.Float) else lambda p, q: not p & q


def _shared_by_two(p: Any, q: Any, v: Any, w: Any, apart: Any) -> Any:
    """Return |x ^ w| for the signals p, q and weights v, w. If apart, one count serves both."""
    return _shared(p, v) + _shared(q, w)


@overload(_shared_by_two, strict=False)
def _shared_by_two_by_type(p: Any, q: Any, v: Any, w: Any, apart: Any) -> Any:
    if isinstance(w, numba.types.Float):
        return _shared_by_two
    return lambda p, q, v, w, apart: (
        _shared(p | q, p & v | q & w) if apart else _shared(p, v) + _shared(q, w)
    )


def _single(overlap: Any) -> Any:
    """Return an overlap as a float32. Counts of bits go by int32, whose conversion vectorises."""
    return overlap


@overload(_single, strict=False)
def _single_by_type(overlap: Any) -> Any:
    if isinstance(overlap, numba.types.Float):
        return _single
    return lambda overlap: np.float32(np.int32(overlap))


def _merged(weight: Any, signal: Any, rate: Any) -> Any:
    """Return one cell after learning. Bits learn at the rate 1 or not at all."""
    return learned(weight, signal, rate)


@overload(_merged, strict=False)
def _merged_by_type(weight: Any, signal: Any, rate: Any) -> Any:
    if isinstance(weight, numba.types.Float):
        return _merged
    return lambda weight, signal, rate: weight & signal if rate else weight


@_inner
def _overlap(signals: Array, weights: Array, start: int, stop: int) -> float:
    total = 0.0
    for cell in range(np.uint64(start), np.uint64(stop)):
        total += _shared(signals[cell], weights[cell])
    return total


@_inner
def _padded(count: int, tile: int) -> int:
    """Return how many lanes of a tile are scanned."""
    return -(-min(LANES, count - tile * LANES) // STRIDE) * STRIDE


@_inner
def _error(bounds: Array) -> float:
    """Return a bound on the relative error of a float32 overlap or score."""
    return float((bounds[-1] + len(bounds) + 8) * _ROUNDING)


@_inner
def _set_floors(channels: Array, bounds: Array, x: Array, x_norms: Array, floors: Array) -> None:
    """Set, for each cell, the float32 overlap up to it below which a node surely cannot match."""
    for k in range(len(channels)):
        floor = least_overlap(channels[k], x_norms[k]) * (1 - _error(bounds)) - _UNDERFLOW
        for cell in range(bounds[k + 1] - 1, bounds[k] - 1, -1):
            floors[cell] = floor
            floor -= _shared(x[cell], x[cell])


@_inner
def _reaches(sums: Array, used: int, floor: Any) -> bool:
    """Tell whether any lane reaches a floor."""
    if floor <= 0:
        return True
    passing = np.int32(0)
    for lane in range(used):
        passing = np.int32(passing + np.int32(sums[lane] >= floor))
    return bool(passing)


@_inner
def _accumulate(
    signals: Array,
    floors: Array,
    tile: Array,
    start: int,
    stop: int,
    used: int,
    live: Array,
    sums: Array,
) -> None:
    """Set ``sums[input, lane]`` to the live inputs' overlaps with a tile, over some of its cells.

    An input is no longer live once every lane is below its floor.
    """
    # The odd cells set the sums. The rest go in fours, to load and store them a quarter as often.
    pair = start + (stop - start) % 2
    rest = start + (stop - start) % 4
    for b in range(len(signals)):
        if not live[b]:
            continue
        if pair < rest:
            p, q = signals[b, pair], signals[b, pair + 1]
            for lane in range(used):
                both = _shared_by_two(p, q, tile[pair, lane], tile[pair + 1, lane], _apart(p, q))
                sums[b, lane] = _single(both)
        else:
            for lane in range(used):
                sums[b, lane] = 0
        if start < pair:
            p = signals[b, start]
            for lane in range(used):
                sums[b, lane] += _single(_shared(p, tile[start, lane]))
    for first in range(rest, max(stop, rest + 1), STRETCH):
        last = min(first + STRETCH, stop)
        for i in range(first, last, 4):
            for b in range(len(signals)):
                if not live[b]:
                    continue
                p, q, r, s = signals[b, i], signals[b, i + 1], signals[b, i + 2], signals[b, i + 3]
                apart = _apart(p, q) & _apart(r, s)
                for lane in range(used):
                    front = _shared_by_two(p, q, tile[i, lane], tile[i + 1, lane], apart)
                    back = _shared_by_two(r, s, tile[i + 2, lane], tile[i + 3, lane], apart)
                    sums[b, lane] += _single(front + back)
        for b in range(len(signals)):
            live[b] = live[b] and _reaches(sums[b], used, floors[b, last - 1])


@_inner
def _score(channel: Any, floor: Any, sums: Array, norms: Array, used: int, scores: Array) -> None:
    """Add a channel's term to each lane's score, and reset the lanes that are below `floor`."""
    for lane in range(used):
        term = choice(channel, sums[lane], norms[lane])
        scores[lane] += term if sums[lane] >= floor else np.float32(RESET)


@_inner
def _peak(keys: Array, used: int) -> Any:
    """Return the highest key: a score's bits as an int32, whose maximum vectorises."""
    peak = np.int32(-1)
    for lane in range(used):
        peak = max(peak, keys[lane])
    return peak


@_inner
def _take(keys: Array, used: int, key: int) -> int:
    """Strike out a lane that holds a key, and return it."""
    found = np.int32(0)
    for lane in range(used):
        found = max(found, np.int32(lane if keys[lane] == key else 0))
    keys[found] = -1
    return int(found)


@_inner
def _screen(
    rough: Array,
    bounds: Array,
    tiles: Array,
    norms: Array,
    count: int,
    signals: Array,
    floors: Array,
    live: Array,
    scores: Array,
    sums: Array,
) -> None:
    """Fill ``scores[input, tile, lane]``. Only a node that surely misses a vigilance is reset.

    Where that is all of a tile, ``live[tile, input]`` is False and the scores mean nothing.
    """
    rough_norms = np.empty(LANES, np.float32)  # A float64 in the loop would halve its vectors.
    for t in range(-(-count // LANES)):
        used, filled = _padded(count, t), np.int32(count - t * LANES)
        for b in range(len(signals)):
            live[t, b] = True
        for k in range(len(rough)):
            start, stop = bounds[k], bounds[k + 1]
            _accumulate(signals, floors, tiles[t], start, stop, used, live[t], sums)
            _copy(norms[t, k], rough_norms)
            for b in range(len(signals)):
                if not live[t, b]:
                    continue
                for lane in range(0 if k else used):
                    scores[b, t, lane] = 0 if np.int32(lane) < filled else RESET
                _score(rough[k], floors[b, stop - 1], sums[b], rough_norms, used, scores[b, t])


@_inner
def _judge(
    channels: Array,
    bounds: Array,
    rows: Array,
    norms: Array,
    x: Array,
    input_norms: Array,
    overlaps: Array,
    node: int,
    leader: tuple[float, int],
) -> tuple[float, int]:
    """Return the better (activation, node) of a node and the leader; of equals, the older."""
    for k in range(len(channels)):
        overlaps[k] = _overlap(x, rows[node], bounds[k], bounds[k + 1])
    value = activation(channels, overlaps, norms[node // LANES, :, node % LANES], input_norms)
    best, winner = leader
    return (value, node) if value > best or (value == best and node < winner) else leader


@_inner
def _compete(
    channels: Array,
    bounds: Array,
    rows: Array,
    norms: Array,
    count: int,
    x: Array,
    input_norms: Array,
    overlaps: Array,
    live: Array,
    keys: Array,
    peaks: Array,
    leader: tuple[float, int],
) -> tuple[float, int]:
    """Judge every node whose score, given its error, could beat the leader."""
    slack = _UNDERFLOW
    for k in range(len(channels)):
        slack += _error(bounds) * channels[k].contribution
    filled, top = -(-count // LANES), 0
    for t in range(filled):
        peaks[t] = _peak(keys[t], _padded(count, t)) if live[t] else -1
        if peaks[t] > peaks[top]:
            top = t
    # Starting from the top tile leaves next to nothing to judge in the others.
    for turn in range(top, top + filled):
        t = turn if turn < filled else turn - filled
        peak, used = peaks[t], _padded(count, t)
        while peak >= 0 and np.int32(peak).view(np.float32) + slack >= leader[0]:
            node = t * LANES + _take(keys[t], used, peak)
            leader = _judge(channels, bounds, rows, norms, x, input_norms, overlaps, node, leader)
            peak = _peak(keys[t], used)
    return leader


@_inner
def _learn(channels: Array, bounds: Array, weights: Array, x: Array) -> None:
    for k in range(len(channels)):
        rate = channels[k].learning_rate
        for cell in range(bounds[k], bounds[k + 1]):
            weights[cell] = _merged(weights[cell], x[cell], rate)


@_inner
def _copy(source: Array, target: Array) -> None:
    """Slice assignment, but compiled in a fraction of the time."""
    for cell in range(len(source)):
        target[cell] = source[cell]


@_inner
def _interleave(bounds: Array, source: Array, target: Array) -> None:
    """Copy cells, taking from each channel's two halves in turn."""
    for k in range(len(bounds) - 1):
        start, size = bounds[k], bounds[k + 1] - bounds[k]
        for i in range(size):
            target[np.uint64(start + i)] = source[np.uint64(start + i // 2 + i % 2 * -(-size // 2))]


@_inner
def _refresh(bounds: Array, rows: Array, tiles: Array, norms: Array, node: int) -> None:
    tile, lane = divmod(node, LANES)
    _interleave(bounds, rows[node], tiles[tile, :, lane])
    for k in range(len(bounds) - 1):
        norms[tile, k, lane] = _overlap(rows[node], rows[node], bounds[k], bounds[k + 1])


@kernel
def refresh(bounds: Array, rows: Array, tiles: Array, norms: Array, start: int, stop: int) -> None:
    """Bring the tiles and norms of some nodes in line with their rows."""
    for node in range(start, stop):
        _refresh(bounds, rows, tiles, norms, node)


@kernel
def search(
    channels: Array,
    rough: Array,
    bounds: Array,
    rows: Array,
    tiles: Array,
    norms: Array,
    count: int,
    inputs: Array,
    learning: bool,
    winners: Array,
) -> int:
    """Find each input's winner among `count` nodes, and return the number of nodes afterwards.

    When `learning`, each winner learns its input and each miss commits a node, for which there
    must be room. Otherwise a miss gives NO_NODE.
    """
    size = min(BLOCK, len(inputs))
    signals = np.empty((size, tiles.shape[1]), tiles.dtype)
    input_norms = np.empty((size, len(channels)))
    floors = np.empty((size, tiles.shape[1]), np.float32)
    live = np.empty((len(tiles), size), np.bool_)
    overlaps = np.empty(len(channels))
    sums = np.empty((size, LANES), np.float32)
    scores = np.empty((size, len(tiles), LANES), np.float32)
    keys = scores.view(np.int32)
    peaks = np.empty(len(tiles), np.int32)

    for first in range(0, len(inputs), BLOCK):
        size, scored = min(BLOCK, len(inputs) - first), count
        for b in range(size):
            x = inputs[first + b]
            _interleave(bounds, x, signals[b])
            for k in range(len(channels)):
                input_norms[b, k] = _overlap(x, x, bounds[k], bounds[k + 1])
            _set_floors(channels, bounds, signals[b], input_norms[b], floors[b])
        _screen(rough, bounds, tiles, norms, scored, signals[:size], floors, live, scores, sums)

        for b in range(size):
            x, x_norms, leader = inputs[first + b], input_norms[b], (RESET, NO_NODE)
            # The scores of nodes that have learned within this block are out of date.
            for earlier in range(b if learning else 0):
                node = winners[first + earlier]
                leader = _judge(channels, bounds, rows, norms, x, x_norms, overlaps, node, leader)
            _, winner = _compete(
                channels,
                bounds,
                rows,
                norms,
                scored,
                x,
                x_norms,
                overlaps,
                live[:, b],
                keys[b],
                peaks,
                leader,
            )
            if learning:
                if winner == NO_NODE:
                    winner, count = count, count + 1
                    _copy(x, rows[winner])
                else:
                    _learn(channels, bounds, rows[winner], x)
                _refresh(bounds, rows, tiles, norms, winner)
            winners[first + b] = winner
    return count


@kernel
def first_stray(values: Array) -> int:
    """Return the place of the first value that is not in [0, 1], or -1."""
    for place in range(len(values)):
        if not 0 <= values[place] <= 1:
            return place
    return -1
