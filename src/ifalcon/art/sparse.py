"""Weights that are nearly all 1, as those of a plan are: most propositions do not matter to it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType

from ifalcon.art.channel import Channel, check_one_per_channel
from ifalcon.art.resonance import learned
from ifalcon.errors import InputError

type Pattern = Mapping[int, float]
"""A vector in [0, 1], given by the entries that differ from 1."""


class SparseWeights:
    """Each node's weights on each channel.

    `widths` is the caller's own list, which may grow: a new position is 1, a don't-care, in every
    node. `version` rises whenever a node is committed, changed or removed.
    """

    def __init__(self, widths: list[int]) -> None:
        self.widths = widths
        self.version = 0
        self._nodes: dict[int, list[Pattern]] = {}
        self._committed = 0

    def __iter__(self) -> Iterator[int]:
        """Iterate over the nodes, oldest first."""
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    def __contains__(self, node: int) -> bool:
        return node in self._nodes

    def commit(self, patterns: Sequence[Pattern]) -> int:
        """Add a node with one pattern per channel, and return its id, which is never reused."""
        check_one_per_channel(patterns, self.widths)
        node = self._committed
        self._nodes[node] = [self._stored(k, pattern) for k, pattern in enumerate(patterns)]
        self._committed += 1
        self.version += 1
        return node

    def read(self, node: int, channel: int) -> Pattern:
        """Return a node's weights, read-only and in the order in which they were written."""
        return MappingProxyType(self._nodes[node][channel])

    def write(self, node: int, channel: int, pattern: Pattern) -> None:
        self._nodes[node][channel] = self._stored(channel, pattern)
        self.version += 1

    def remove(self, node: int) -> None:
        del self._nodes[node]
        self.version += 1

    def norm(self, node: int, channel: int) -> float:
        """Return |w|."""
        return self.input_norm(channel, self._nodes[node][channel])

    def input_norm(self, channel: int, pattern: Pattern) -> float:
        """Return |x|."""
        return self.widths[channel] - len(pattern) + sum(pattern.values())

    def overlap(self, node: int, channel: int, pattern: Pattern) -> float:
        """Return |x ^ w|."""
        excess = sum(
            max(pattern.get(position, 1.0) - weight, 0.0)
            for position, weight in self._nodes[node][channel].items()
        )
        return self.input_norm(channel, pattern) - excess

    def learn(self, node: int, channel: int, pattern: Pattern, rate: float) -> None:
        """Move a node's weights towards their fuzzy AND with a pattern."""
        weights = dict(self._nodes[node][channel])
        for position, signal in pattern.items():
            weights[position] = learned(weights.get(position, 1.0), signal, rate)
        self.write(node, channel, weights)

    def contenders(
        self, channels: Sequence[Channel], inputs: Sequence[Pattern | None]
    ) -> Iterable[int]:
        """Return the nodes that could win: without an index, all."""
        return self

    def _stored(self, channel: int, pattern: Pattern) -> Pattern:
        width = self.widths[channel]
        for position, value in pattern.items():
            if not 0 <= position < width:
                raise InputError(f"channel {channel} is {width} wide, got position {position}")
            if not 0 <= value <= 1:
                raise InputError(f"weights must be from 0 to 1, got {value}")
        return {position: value for position, value in pattern.items() if value != 1}
