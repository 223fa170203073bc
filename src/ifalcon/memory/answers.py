"""What a recall returns. The explanation is worked out only when it is asked for."""

import copy
import dataclasses
import enum
import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ifalcon.errors import InputError
from ifalcon.memory.arrays import Flags, Floats
from ifalcon.memory.columns import ACTION, Action, State, Value
from ifalcon.memory.recaller import Echo
from ifalcon.memory.store import Trace

COVERAGE = 0.9


class Status(enum.Enum):
    REFLEX = enum.auto()  # An inherited rule matched.
    RECALLED = enum.auto()
    ABSTAINED = enum.auto()  # There is a guess, but it is less sure than was asked.
    NO_ANSWER = enum.auto()  # No trace that is allowed had anything to say.


class Evidence(NamedTuple):
    """One trace's part in an answer.

    `differences` names the attributes in which the trace differs from the probe. The graded
    method gives each one's share of the distance, and the literal method its displacement in bins.
    """

    trace: Trace
    weight: float
    proposal: Action  # The trace's action, corrected for its displacement.
    differences: dict[str, float]


def check_coverage(coverage: float) -> float:
    if not 0 < coverage < 1:
        raise InputError(f"coverage must lie between 0 and 1, got {coverage!r}")
    return coverage


class Recall:
    """An answer, how far to trust it, and the traces behind it.

    For an action with named parts, this describes the choice among its categorical parts, and
    `parts` holds the recall of each numeric one.
    """

    def __init__(self, probe: State, echo: Echo | None = None, rule: Trace | None = None) -> None:
        self.probe = dict(probe)
        self.status = Status.NO_ANSWER
        self.guess: Action = None  # The answer, even where the memory abstains.
        self.parts: dict[str, Recall] = {}
        self.pending: int | None = None  # The trace that awaits this state's real outcome.
        self._echo, self._rule = None, rule
        if rule:
            self.status, self.guess = Status.REFLEX, copy.copy(rule.action)
        elif echo and echo.answers[0] == echo.answers[0]:
            self.status, self._echo = Status.RECALLED, echo
            (self.guess,) = self._actions(echo, echo.answers)

    @staticmethod
    def _actions(echo: Echo, outcomes: Floats) -> list[Action]:
        values, store = echo.recaller.decode(outcomes), echo.recaller.store
        is_choice = store.named_parts and echo.recaller.target.key == ACTION
        return list(map(store.as_action, values)) if is_choice else values

    @property
    def action(self) -> Action:
        """The answer, or None if there is none or the memory abstains."""
        return None if self.status is Status.ABSTAINED else self.guess

    @functools.cached_property
    def confidence(self) -> float:
        """The estimated chance of the right category, or of a number near enough the truth.

        Near enough is half a standard deviation of the stored numbers, on their blending scale.
        """
        own = float(self._echo.confidence()[0]) if self._echo else float(self._rule is not None)
        return min([own, *(part.confidence for part in self.parts.values())])

    @functools.cached_property
    def unexpected(self) -> bool:
        """Whether the state is unusually far from every trace, or has a value far out of range."""
        own = bool(self._echo.unexpected()[0]) if self._echo else self._rule is None
        return own or any(part.unexpected for part in self.parts.values())

    def interval(self, coverage: float = COVERAGE) -> tuple[float, float] | None:
        """Return bounds that hold the true number with this chance, or None for a category."""
        check_coverage(coverage)
        if self._echo and self._echo.recaller.target.numeric:
            low, high = self._echo.intervals(coverage)[0].tolist()
            return low, high
        return (self.guess, self.guess) if type(self.guess) in (int, float) and self._rule else None

    @functools.cached_property
    def evidence(self) -> list[Evidence]:
        """The traces that gave the answer, the weightiest first. Their weights sum to 1."""
        return self.weightiest(None)

    def weightiest(self, count: int | None) -> list[Evidence]:
        """Return the first `count` of the evidence, without working out the rest."""
        if not (echo := self._echo):
            return [Evidence(self._rule, 1.0, self.guess, {})] if self._rule else []
        recaller, order = echo.recaller, np.argsort(-echo.weights[0], kind="stable")
        order = order[echo.weights[0, order] > 0][:count]
        rows = echo.rows[0, order]
        names = [str(column.key) for column in recaller.attributes]
        return [
            Evidence(
                recaller.store.trace(row),
                weight,
                proposal,
                {name: size for name, size in zip(names, differences, strict=False) if size},
            )
            for row, weight, proposal, differences in zip(
                rows.tolist(),
                echo.weights[0, order].tolist(),
                self._actions(echo, echo.proposals[0, order]),
                recaller.differences(echo.probes.coordinates[0], rows).T.tolist(),
                strict=True,
            )
        ]

    @functools.cached_property
    def echo(self) -> dict[Value, float]:
        """Each proposed value's share of the activation, the largest first."""
        if not (echo := self._echo):
            return {}
        bits, places = np.unique(echo.recaller.bits(echo.proposals[0]), return_inverse=True)
        shares = np.bincount(places, echo.weights[0])
        order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        return dict(zip(echo.recaller.decode(bits[order]), shares[order].tolist(), strict=True))

    def explain(self, traces: int = 5) -> str:
        """Return the answer and its weightiest traces, as text."""
        from ifalcon.memory.display import as_text

        return as_text(self, traces)

    def _repr_html_(self) -> str:
        from ifalcon.memory.display import as_html

        return as_html(self)

    def __repr__(self) -> str:
        return (
            f"Recall(action={self.action!r}, status={self.status.name}, "
            f"confidence={self.confidence:.2f}, unexpected={self.unexpected})"
        )


@dataclasses.dataclass
class Recalls:
    """The answers to a table of states: a value for each row, as in `Recall`."""

    actions: NDArray[Any]  # Objects, with None for no answer; or floats, with NaN.
    confidence: Floats
    unexpected: Flags
    intervals: Floats  # [row, 2]: NaN unless the action is a number.
    categories: list[Value]
    shares: Floats  # [row, category]: each one's share of the echo.

    def put(self, row: int, recall: Recall, coverage: float) -> None:
        self.actions[row], self.confidence[row] = recall.action, recall.confidence
        self.unexpected[row] = recall.unexpected
        self.intervals[row] = recall.interval(coverage) or np.nan
        self.shares[row] = [category == recall.action for category in self.categories]
