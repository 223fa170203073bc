"""Gradient fields: order held as a slope of activation, and read out highest first.

Every occurrence of an item has a node of its own, so repeats survive. The step v is a power of
two that follows the length, so activations are exact and any length fits.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from ifalcon.art.sparse import Pattern


def step(length: int) -> float:
    """Return the largest power of two v with length * v <= 1."""
    return 1 / (1 << max(length - 1, 0).bit_length())


def encode(nodes: Sequence[int]) -> dict[int, float]:
    """Return the sparse pattern of a FIFO body over distinct sequencer nodes.

    Step i has the activation 1 - i * v, and every other node 0. The pattern is the complement of
    that, i * v, so the nodes that a body does not use are the 1s that cost nothing.
    """
    v = step(len(nodes))
    pattern = {node: i * v for i, node in enumerate(nodes)}
    if len(pattern) != len(nodes):
        raise ValueError("a node holds one activation: commit one node for each occurrence")
    return pattern


def decode(pattern: Pattern) -> list[int]:
    """Return the nodes of a body, the most active first."""
    return sorted((node for node in pattern if pattern[node] < 1), key=pattern.__getitem__)


class Field[Item]:
    """What both kinds of field share. A node's activation follows from its place."""

    __slots__ = ("_items", "capacity")

    def __init__(self, items: Iterable[Item] = (), capacity: int | None = None) -> None:
        self._items: deque[Item] = deque()
        self.capacity = capacity
        for item in items:
            self.push(item)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Item]:
        """Iterate in order of arrival."""
        return iter(self._items)

    def __reversed__(self) -> Iterator[Item]:
        return reversed(self._items)

    @property
    def full(self) -> bool:
        return len(self._items) == self.capacity

    def push(self, item: Item) -> None:
        """Give an item a fresh node. A full field raises OverflowError, and loses nothing."""
        if len(self._items) == self.capacity:
            raise OverflowError(f"the field is full at {self.capacity} items")
        self._items.append(item)

    def clear(self) -> None:
        self._items.clear()


class Fifo[Item](Field[Item]):
    """First in, first out: item i, from 0, has the activation 1 - i * v."""

    __slots__ = ()

    def top(self) -> Item:
        """Return the most active item, which is the oldest."""
        return self._items[0]

    def pop(self) -> Item:
        """Return the most active item and free its node."""
        return self._items.popleft()

    def activations(self) -> list[float]:
        """Return the activations in order of arrival."""
        v = step(len(self))
        return [1 - i * v for i in range(len(self))]


class Filo[Item](Field[Item]):
    """First in, last out: item i, from 0, has the activation (i + 1) * v."""

    __slots__ = ()

    def top(self) -> Item:
        """Return the most active item, which is the newest."""
        return self._items[-1]

    def pop(self) -> Item:
        """Return the most active item and free its node."""
        return self._items.pop()

    def activations(self) -> list[float]:
        """Return the activations in order of arrival."""
        v = step(len(self))
        return [(i + 1) * v for i in range(len(self))]
