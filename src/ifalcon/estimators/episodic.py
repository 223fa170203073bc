"""The episodic memory as a scikit-learn regressor and classifier."""

import abc
import re
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from ifalcon.errors import InputError, did_you_mean
from ifalcon.memory import Graded, Memory, Recall, Recalls
from ifalcon.memory.answers import COVERAGE
from ifalcon.memory.memory import Method
from ifalcon.memory.store import Table, columns_of, matrix_names

_NUMERAL = re.compile(r"\s*[-+]?[0-9.,]*[0-9]\s*")
_SAMPLED = 200  # Rows in which to look for numbers that were left as text.
_MAX_GRADES = 10  # So few different numerals may well be categories.


class _Episodic(BaseEstimator, abc.ABC):  # type: ignore[misc]
    """What the two estimators share.

    `method` is "graded", "literal", or a `Graded` or `Literal` with settings. `categorical` names
    the columns whose numbers are categories, or gives their places or a mask; text, booleans and
    pandas categoricals need no mention. Past `capacity` rows, the oldest are forgotten.
    """

    memory_: Memory
    _discrete = False

    def __init__(
        self,
        method: Method = "graded",
        *,
        categorical: Sequence[str | int | bool] | None = None,
        capacity: int | None = None,
    ) -> None:
        self.method = method
        self.categorical = categorical
        self.capacity = capacity

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "memory_")

    def fit(self, X: Any, y: ArrayLike) -> Self:
        if hasattr(self, "memory_"):
            del self.memory_
        self.partial_fit(X, y).memory_.calibrate()
        return self

    @abc.abstractmethod
    def partial_fit(self, X: Any, y: ArrayLike) -> Self:
        """Append rows."""

    def recall(self, X: Any, coverage: float = COVERAGE) -> Recalls:
        """Return the answers with their confidences, intervals and unexpected flags."""
        states = self._states(X)
        return self.memory_.recall_table(states, coverage)

    def explain(self, X: Any) -> list[Recall]:
        """Return each row's answer with its evidence. A trace's id counts the rows fitted."""
        columns = columns_of(self._states(X))
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        return [self.memory_.recall(dict(zip(columns, row, strict=True))) for row in rows]

    def _append(self, X: Any, y: NDArray[Any]) -> None:
        first = not hasattr(self, "memory_")
        states = self._states(X, reset=first)
        memory = self._new_memory(X, states) if first else self.memory_
        memory.add_table(states, y)
        self.memory_ = memory

    def _new_memory(self, X: Any, states: Table) -> Memory:
        names = self._names()
        wanted = np.array([] if self.categorical is None else self.categorical, object).ravel()
        if len(wanted) and all(isinstance(label, bool | np.bool_) for label in wanted):
            if len(wanted) != len(names):
                cause = f"the categorical mask has {len(wanted)} values for {len(names)} columns"
                raise InputError(cause)
            wanted = np.flatnonzero(wanted)
        by_label: dict[Any, str] = {**dict(enumerate(names)), **{name: name for name in names}}
        for label in wanted:
            if label not in by_label:
                raise InputError(
                    f"there is no column {label!r}", hint=did_you_mean(str(label), names)
                )
        types = zip(names, getattr(X, "dtypes", ()), strict=False)
        categorical = [name for name, dtype in types if str(dtype) == "category"]
        categorical += [by_label[label] for label in wanted]
        for name, values in columns_of(states).items():
            if name not in categorical and _is_numbers_as_text(values):
                mend = "convert it with pandas.to_numeric, or list it in `categorical`"
                warnings.warn(
                    f"'{name}' is text, so its numbers are categories: {mend}", stacklevel=5
                )
        return Memory(
            self.method, capacity=self.capacity, categorical=categorical, discrete=self._discrete
        )

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", matrix_names(self.n_features_in_)))

    def _states(self, X: Any, reset: bool = False) -> Table:
        if not reset and not hasattr(self, "memory_"):
            check_is_fitted(self)
        # scikit-learn's checks take longer than a recall, so skip them where they cannot object.
        if (
            not reset
            and type(X) is np.ndarray
            and X.dtype.kind == "f"
            and X.shape[1:] == (self.n_features_in_,)
            and len(X)
            and not hasattr(self, "feature_names_in_")
        ):
            return X
        if hasattr(X, "iloc") and X.ndim == 2 and X.size:
            table, columns = X, [column for _, column in X.items()]
        else:
            # Left to itself, NumPy would turn a list's numbers into text to match its strings.
            dtype = object if isinstance(X, list | tuple) else None
            table = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
            columns = list(table.T)
        validate_data(
            self, X if hasattr(X, "columns") else table, reset=reset, skip_check_array=True
        )
        return dict(zip(self._names(), columns, strict=True))

    def _target(self, y: Any) -> NDArray[Any]:
        if y is None:
            name = type(self).__name__
            raise InputError(f"{name} requires y to be passed, but the target y is None")
        if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c":
            return y
        return np.asarray(column_or_1d(y, warn=True))


def _is_numbers_as_text(values: NDArray[Any]) -> bool:
    texts = {cell for cell in values[:_SAMPLED].tolist() if isinstance(cell, str)}
    return sum(bool(_NUMERAL.fullmatch(text)) for text in texts) > max(len(texts) / 2, _MAX_GRADES)


class EpisodicRegressor(RegressorMixin, _Episodic):  # type: ignore[misc]
    """Answers a row with a blend of similar rows' numbers. Columns may hold text and gaps."""

    def partial_fit(self, X: Any, y: ArrayLike) -> Self:
        """Append rows. The calibration renews itself once enough have come."""
        self._append(X, self._target(y).astype(np.float64, copy=False))
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        states = self._states(X)
        answers = self.memory_.recall_table(states, brief=True).actions
        if np.count_nonzero(unanswered := answers != answers):  # By the literal method.
            answers[unanswered] = np.median([trace.action for trace in self.memory_.traces()])
        return answers

    def predict_interval(self, X: Any, coverage: float = COVERAGE) -> NDArray[Any]:
        """Return a low and a high bound for each row, which hold the truth with this chance."""
        return self.recall(X, coverage).intervals


class EpisodicClassifier(ClassifierMixin, _Episodic):  # type: ignore[misc]
    """Answers a row with the vote of similar rows. Columns may hold text and gaps."""

    classes_: NDArray[Any]
    _discrete = True

    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Append rows. Classes need not be announced, and new ones may come at any time."""
        labels = self._target(y)
        known = [self.classes_] if hasattr(self, "memory_") else []
        if known and classes is None and set(labels.tolist()) <= set(self.classes_.tolist()):
            self._append(X, labels)
            return self
        check_array(labels, dtype=None, ensure_2d=False, ensure_min_samples=0, input_name="y")
        check_classification_targets(labels)
        announced = [] if classes is None else [classes]
        every = unique_labels(labels, *known, *announced)
        self._append(X, labels)
        self.classes_ = every.astype(object) if labels.dtype == object else every
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each class's share of the echo. With no answer, the classes share equally."""
        states = self._states(X)
        recalls = self.memory_.recall_table(states, brief=True)
        votes = recalls.shares
        if not isinstance(self.memory_.method, Graded):  # The filter has the last word.
            votes = votes + (recalls.actions[:, None] == np.array(recalls.categories, object))
        places = {label: at for at, label in enumerate(self.classes_.tolist())}
        shares = np.full((len(votes), len(places)), 1e-300)
        for label, column in zip(recalls.categories, votes.T, strict=True):
            if label in places:
                shares[:, places[label]] += column
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
