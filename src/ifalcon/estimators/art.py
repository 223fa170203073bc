"""Fuzzy ART and fusion ART as scikit-learn clusterers, over the one network.

Fuzzy ART is from Carpenter, Grossberg and Rosen (1991).
"""

from collections.abc import Sequence
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from ifalcon.art.channel import Channel
from ifalcon.art.dense import Array, DenseWeights
from ifalcon.art.network import Network
from ifalcon.art.scaling import Scaling
from ifalcon.errors import InputError

type PerChannel = float | Sequence[float]

_SEVERAL = list, np.ndarray
_PLAIN = np.dtype(np.float64), np.dtype(bool)

_NEAR_ZERO = 1e-30
"""Stands in for alpha = 0. It is lost in rounding beside any weight norm, and spares us 0 / 0."""


class _Art(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """What the two clusterers share. Each supplies its settings and its channels' sizes."""

    network_: Network[DenseWeights]

    def _sizes(self, columns: int) -> tuple[int, ...]:
        return (columns,)

    def _settings(self) -> tuple[Any, ...]:
        """Return rho, alpha, beta and gamma."""
        raise NotImplementedError

    def _channels(self, count: int) -> tuple[Channel, ...]:
        settings = [tuple(s) if isinstance(s, _SEVERAL) else s for s in self._settings()]
        return _build_channels(count, *settings)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn categories afresh, in one pass over the samples in order."""
        fitted = dict(vars(self))
        try:
            return self._fit(_finite(self._table(X, reset=True)))
        except BaseException:
            self.__dict__ = fitted  # Or the old network would be left with the new columns.
            raise

    def _fit(self, table: Array) -> Self:
        sizes = self._sizes(table.shape[1])
        network = Network(self._channels(len(sizes)), DenseWeights([2 * size for size in sizes]))
        scaling = Scaling.of(sizes, table)
        self.labels_ = network.learn_rows(scaling.encode(table)[0])
        self.network_, self.scaling_ = network, scaling
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Go on learning. Values out of range widen the range, and each category keeps its box."""
        if not hasattr(self, "network_"):
            return self.fit(X)
        table, network = self._table(X), self.network_
        network.channels = self._channels(len(network.channels))
        rows, in_range = self.scaling_.encode(table)
        if not in_range:
            wider = self.scaling_.widened(_finite(table))
            boxes, _ = wider.encode_boxes(*self.boxes_)
            network.weights, self.scaling_ = DenseWeights(network.weights.widths, boxes), wider
            rows, _ = wider.encode(table)
        self.labels_ = network.learn_rows(rows)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return each sample's category: the highest choice value, whatever the vigilance."""
        if not hasattr(self, "network_"):
            check_is_fitted(self, "network_")
        rows, _ = self.scaling_.encode(_finite(self._table(X)))
        return self.network_.relaxed().resonate_rows(rows)

    def recall(self, X: ArrayLike) -> Array:
        """Return the samples with each NaN filled from the centre of the best category."""
        check_is_fitted(self, "network_")
        table = validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan")
        gaps = np.isnan(table)
        if (empty := gaps.all(axis=1)).any():
            raise InputError(f"sample {empty.argmax()} has no value to recall from")
        winners = self.network_.relaxed().resonate_rows(self.scaling_.encode_gaps(table))
        return np.where(gaps, self.cluster_centers_[winners], table)

    @property
    def n_clusters_(self) -> int:
        return len(self.network_)

    @property
    def boxes_(self) -> tuple[Array, Array]:
        """The lower and upper corner of each category, in the units of the data."""
        return self.scaling_.boxes(self.network_.weights.rows())

    @property
    def cluster_centers_(self) -> Array:
        lower, upper = self.boxes_
        centers: Array = lower + (upper - lower) / 2
        return centers

    def _table(self, X: Any, reset: bool = False) -> Array:
        """Return the samples as an array. It may still hold NaN or infinity."""
        # scikit-learn's checks take several times as long as learning a sample.
        if (
            type(X) is np.ndarray
            and X.dtype in _PLAIN
            and X.ndim == 2
            and X.size
            and not hasattr(self, "feature_names_in_")
            and (reset or X.shape[1] == self.n_features_in_)
        ):
            self.n_features_in_: int = X.shape[1]
            return X
        table: Array = validate_data(self, X, reset=reset, dtype=_PLAIN)
        return table


class FuzzyART(_Art):
    """Clusters samples into boxes, adding a category whenever none matches well enough.

    Data in [0, 1] is used as it is; otherwise each column is scaled to that range.

    Parameters
    ----------
    rho : float in [0, 1]
        Vigilance. A box's mean side is at most 1 - rho, so a higher value gives more categories.
    alpha : float >= 0
        The choice parameter. Near 0, the smallest box that holds a sample wins it.
    beta : float in [0, 1]
        The learning rate. A new category always starts as its first sample.

    Attributes
    ----------
    labels_ : the category that learned each sample of the last `fit` or `partial_fit`.
    n_clusters_, cluster_centers_, boxes_ : the categories, in the units of the data.
    network_ : the `Network` that holds them.
    """

    def __init__(self, rho: float = 0.75, alpha: float = 0.001, beta: float = 1.0) -> None:
        self.rho = rho
        self.alpha = alpha
        self.beta = beta

    def _settings(self) -> tuple[Any, ...]:
        return self.rho, self.alpha, self.beta, 1.0


class FusionART(_Art):
    """Fuzzy ART over groups of columns, each of which must match by itself.

    Parameters
    ----------
    channel_sizes : sequence of int, optional
        How many columns each channel takes, from left to right. By default one takes them all.
    rho, alpha, beta : float, or one for each channel
        As in `FuzzyART`, whose attributes this has too.
    gamma : float >= 0, or one for each channel
        A channel's contribution to the choice value. Only the ratios matter.
    """

    def __init__(
        self,
        channel_sizes: Sequence[int] | None = None,
        rho: PerChannel = 0.75,
        alpha: PerChannel = 0.001,
        beta: PerChannel = 1.0,
        gamma: PerChannel = 1.0,
    ) -> None:
        self.channel_sizes = channel_sizes
        self.rho = rho
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma

    def _sizes(self, columns: int) -> tuple[int, ...]:
        if self.channel_sizes is None:
            return (columns,)
        sizes = np.atleast_1d(self.channel_sizes).tolist()
        if not all(isinstance(n, Integral) and int(n) > 0 for n in sizes) or sum(sizes) != columns:
            raise InputError(
                f"channel_sizes must be positive integers that add up to the {columns} columns, "
                f"got {self.channel_sizes}"
            )
        return tuple(sizes)

    def _settings(self) -> tuple[Any, ...]:
        return self.rho, self.alpha, self.beta, self.gamma


def _finite(table: Array) -> Array:
    if np.count_nonzero(np.isfinite(table)) < table.size:
        assert_all_finite(table, input_name="X")
    return table


@lru_cache(maxsize=64)
def _build_channels(count: int, *settings: Any) -> tuple[Channel, ...]:
    columns = []
    for name, setting in zip(("rho", "alpha", "beta", "gamma"), settings, strict=True):
        values = setting if isinstance(setting, tuple) else (setting,) * count
        if len(values) != count or not all(isinstance(value, Real) for value in values):
            several = f" or {count} numbers" if count > 1 else ""
            raise InputError(f"{name} must be a number{several}, got {setting!r}")
        columns.append(map(float, values))
    return tuple(
        Channel(alpha or _NEAR_ZERO, beta, gamma, rho)
        for rho, alpha, beta, gamma in zip(*columns, strict=True)
    )
