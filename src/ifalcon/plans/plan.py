"""Plans and goal orders, as people read them."""

import enum
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ifalcon.display import table
from ifalcon.model.logic import (
    And,
    Atom,
    Condition,
    Literal,
    Variable,
    conjunction,
    free_variables,
    is_variable,
    show,
)


class Source(enum.StrEnum):
    """Where a step came from. The first two are also the origins of plans."""

    WRITTEN = enum.auto()
    LEARNED = enum.auto()
    SEARCHED = enum.auto()
    RELAXED = enum.auto()
    RECALLED = enum.auto()
    EXPLORED = enum.auto()


@dataclass(frozen=True, slots=True)
class Do:
    """Take an action. Its precondition binds the variables that are still free."""

    atom: Atom

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(filter(is_variable, self.atom)))

    def __str__(self) -> str:
        return show(self.atom)


@dataclass(frozen=True, slots=True)
class Achieve:
    """Post a subgoal. Variables that are still free take the values that are cheapest to reach."""

    goal: tuple[Condition, ...]

    @property
    def variables(self) -> list[str]:
        return free_variables(And(self.goal))

    def __str__(self) -> str:
        return f"(achieve {conjunction(self.goal)})"


type Step = Do | Achieve


class Record(NamedTuple):
    """How a plan has fared."""

    successes: int = 0
    failures: int = 0
    steps: float = 0  # The mean number of actions in a success; 0 where nobody has counted.

    @property
    def reward(self) -> float:
        """What one success is worth, from 0 to 1: the less work, the more."""
        return 1 / (1 + self.steps / 10)


@dataclass(frozen=True, slots=True)
class Plan:
    """A way to bring `goal` about `when` a context holds.

    A plan with no goal is taken in passing: whenever its context holds, whatever the agent is at.
    """

    name: str
    goal: tuple[Condition, ...] = ()
    when: tuple[Condition, ...] = ()
    body: tuple[Step, ...] = ()
    variables: tuple[Variable, ...] = ()  # Only those that have a type need be listed.
    utility: float = 1.0
    origin: Source = Source.WRITTEN
    record: Record = field(default_factory=Record)
    comment: str = ""

    @property
    def content(self) -> tuple[object, ...]:
        """All that decides what the plan does."""
        return self.goal, self.when, self.body, self.variables

    def _repr_html_(self) -> str:
        return plans_as_html([self])


@dataclass(frozen=True, slots=True)
class GoalOrder:
    """Of two goals that fit these patterns under `when`, `first` is pursued before `then`."""

    first: Literal
    then: Literal
    when: tuple[Condition, ...] = ()
    origin: Source = field(default=Source.WRITTEN, compare=False)
    comment: str = field(default="", compare=False)


def plans_as_html(plans: Iterable[Plan], total: int = 0) -> str:
    def row(plan: Plan) -> list[object]:
        context = (*plan.when, *plan.variables)
        parts = ("\n".join(map(str, each)) for each in (plan.goal, context, plan.body))
        return [plan.name, *parts, plan.origin, f"{plan.utility:.2f}", *plan.record[:2]]

    headings = "plan", "goal", "when", "body", "origin", "utility", "successes", "failures"
    return table(headings, map(row, plans), total)


def orders_as_html(orders: Sequence[GoalOrder]) -> str:
    rows = ((o.first, o.then, "\n".join(map(str, o.when)), o.origin) for o in orders)
    return table(("first", "then", "when", "origin"), rows, len(orders)) if orders else ""
