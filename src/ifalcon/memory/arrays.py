"""Array types, and arrays that grow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]


def with_room(array: NDArray[Any], *shape: int) -> NDArray[Any]:
    """Return `array`, or a copy half as large again where it is short."""
    if all(map(int.__le__, shape, array.shape, strict=True)):
        return array
    sizes = [
        has if need <= has else max(need, has * 3 // 2)
        for need, has in zip(shape, array.shape, strict=True)
    ]
    larger = np.zeros(sizes, array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger


def full(shape: int | tuple[int, int], value: object, kind: type) -> NDArray[Any]:
    """As `np.full`, in under half the time for a small array."""
    array: NDArray[Any] = np.empty(shape, kind)
    array.fill(value)
    return array


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def softmax(scores: Floats) -> Floats:
    """Return each row's exponentials, scaled to sum to 1."""
    shares: Floats = np.exp(scores - np.maximum.reduce(scores, axis=1, keepdims=True))
    shares /= np.add.reduce(shares, axis=1, keepdims=True)
    return shares


def tally(kinds: Ints, weights: Floats, width: int) -> Floats:
    """Return, for each row, the sum of its weights by kind: an array of `width` columns."""
    cells = kinds + np.arange(0, len(kinds) * width, width)[:, None]
    sums = np.bincount(cells.ravel(), weights.ravel(), len(kinds) * width)
    return np.asarray(sums, np.float64).reshape(-1, width)
