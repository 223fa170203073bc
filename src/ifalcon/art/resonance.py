"""The resonance search: choice, competition, match and reset.

It works from three counts per channel, so it serves any store of weights: the overlap |x ^ w|,
the weight norm |w| and the input norm |x|. The dense kernels compile these very functions, so all
but `compete` keep to what Numba accepts.
"""

import math
from collections.abc import Iterable, Sequence
from operator import itemgetter

from ifalcon.art.channel import Channel

TOLERANCE = 1e-9
"""A match this close to its vigilance passes, and choice values this close are tied."""

RESET = -math.inf
"""The activation of a node that misses a vigilance."""


def choice(channel: Channel, overlap: float, weight_norm: float) -> float:
    """Return one channel's term of the choice value."""
    return channel.contribution * overlap / (channel.choice + weight_norm)


def least_overlap(channel: Channel, input_norm: float) -> float:
    """Return the overlap at which the match, overlap / input_norm, meets the vigilance."""
    return (channel.vigilance - TOLERANCE) * input_norm


def activation(
    channels: Sequence[Channel],
    overlaps: Sequence[float],
    weight_norms: Sequence[float],
    input_norms: Sequence[float],
) -> float:
    """Return a node's choice value, or RESET if its match misses a vigilance."""
    total = 0.0
    for k in range(len(channels)):
        if overlaps[k] < least_overlap(channels[k], input_norms[k]):
            return RESET
        total += choice(channels[k], overlaps[k], weight_norms[k])
    return total


def ties(value: float, best: float) -> bool:
    """Tell whether a choice value is as good as the best one."""
    return value >= best - TOLERANCE


def learned(weight: float, signal: float, rate: float) -> float:
    """Return a weight after template learning: (1 - rate) * w + rate * (x ^ w)."""
    # Rounding must not move a weight that the signal leaves alone.
    return weight if signal >= weight else (1 - rate) * weight + rate * signal


def compete[Item](
    channels: Sequence[Channel],
    candidates: Iterable[tuple[Item, Sequence[float], Sequence[float]]],
    input_norms: Sequence[float],
) -> list[list[Item]]:
    """Rank the resonant ones among candidates, each (item, overlaps, weight norms).

    They come in groups of ties, the best group first, and within a group in the order given.
    """
    resonant = []
    for place, (item, overlaps, weight_norms) in enumerate(candidates):
        value = activation(channels, overlaps, weight_norms, input_norms)
        if value != RESET:
            resonant.append((value, place, item))
    resonant.sort(key=itemgetter(0), reverse=True)

    groups: list[dict[int, Item]] = []
    best = math.inf
    for value, place, item in resonant:
        if not ties(value, best):
            best = value
            groups.append({})
        groups[-1][place] = item
    return [[group[place] for place in sorted(group)] for group in groups]
