"""The fusion ART network, over either store of weights."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Protocol

from ifalcon.art.channel import Channel, check_one_per_channel
from ifalcon.art.resonance import RESET, activation, compete
from ifalcon.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ifalcon.art.dense import Array, DenseWeights

type Pattern = Any
"""One channel's vector in the store's own form: a mapping if sparse, an array if dense."""

type Inputs = Sequence[Pattern | None]
"""A pattern per channel. None is a silent channel, which takes no part in choice or match."""


class Weights(Protocol):
    """What a network asks of its store."""

    @property
    def widths(self) -> Sequence[int]: ...
    def __iter__(self) -> Iterator[int]: ...
    def __len__(self) -> int: ...
    def commit(self, patterns: Sequence[Pattern]) -> int: ...
    def read(self, node: int, channel: int) -> Pattern: ...
    def norm(self, node: int, channel: int) -> float: ...
    def input_norm(self, channel: int, pattern: Pattern) -> float: ...
    def overlap(self, node: int, channel: int, pattern: Pattern) -> float: ...
    def learn(self, node: int, channel: int, pattern: Pattern, rate: float) -> None: ...
    def contenders(self, channels: Sequence[Channel], inputs: Inputs) -> Iterable[int]: ...


class Network[Store: Weights]:
    """Category nodes that each learn one template per channel.

    `channels` may be replaced at any time. The winner is the resonant node with the highest choice
    value, and the oldest among equals; to draw among ties instead, use `rank`.
    """

    def __init__(self, channels: Sequence[Channel], weights: Store) -> None:
        self.channels = tuple(channels)
        self.weights = weights
        check_one_per_channel(self.channels, self.weights.widths)

    def __len__(self) -> int:
        return len(self.weights)

    def rank(self, inputs: Inputs) -> list[list[int]]:
        """Return all resonant nodes in groups of ties, the best first."""
        input_norms = self._input_norms(inputs)
        candidates = ((node, *self._counts(node, inputs)) for node in self.weights)
        return compete(self.channels, candidates, input_norms)

    def resonate(self, inputs: Inputs) -> int | None:
        """Return the winner, or None if every node is reset."""
        input_norms = self._input_norms(inputs)
        winner, best = None, RESET
        for node in self.weights.contenders(self.channels, inputs):
            value = activation(self.channels, *self._counts(node, inputs), input_norms)
            if value > best:
                winner, best = node, value
        return winner

    def learn(self, inputs: Sequence[Pattern]) -> int:
        """Let the winner learn the inputs, or commit a new node to them, and return that node."""
        if any(pattern is None for pattern in inputs):
            raise InputError("learning needs a pattern on every channel")
        node = self.resonate(inputs)
        if node is None:
            return self.weights.commit(inputs)
        for k, channel in enumerate(self.channels):
            self.weights.learn(node, k, inputs[k], channel.learning_rate)
        return node

    def readout(self, node: int) -> list[Pattern]:
        """Return a node's template on every channel."""
        return [self.weights.read(node, k) for k in range(len(self.channels))]

    def recall(self, inputs: Inputs) -> list[Pattern] | None:
        """Return the winner's readout, which fills the silent channels, or None without one."""
        node = self.resonate(inputs)
        return None if node is None else self.readout(node)

    def relaxed(self) -> Network[Store]:
        """Return a network on the same weights with no vigilance, where the best choice wins."""
        return Network(_without_vigilance(tuple(self.channels)), self.weights)

    def resonate_rows(self: Network[DenseWeights], rows: ArrayLike) -> Array:
        """Return each row's winner, or -1. A channel that is all 0 in a row is silent."""
        return self.weights.resonate_rows(self.channels, rows)

    def learn_rows(self: Network[DenseWeights], rows: ArrayLike) -> Array:
        """Do `learn` on each row in turn, in compiled code."""
        return self.weights.learn_rows(self.channels, rows)

    def _input_norms(self, inputs: Inputs) -> list[float]:
        check_one_per_channel(inputs, self.weights.widths)
        return [0.0 if x is None else self.weights.input_norm(k, x) for k, x in enumerate(inputs)]

    def _counts(self, node: int, inputs: Inputs) -> tuple[list[float], list[float]]:
        weights = self.weights
        overlaps = [0.0 if x is None else weights.overlap(node, k, x) for k, x in enumerate(inputs)]
        return overlaps, [weights.norm(node, k) for k in range(len(inputs))]


@lru_cache(maxsize=64)
def _without_vigilance(channels: tuple[Channel, ...]) -> tuple[Channel, ...]:
    return tuple(replace(channel, vigilance=0.0) for channel in channels)
