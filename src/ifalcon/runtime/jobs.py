"""A goal that an agent has taken on, and how it ends."""

import enum
import math
from collections import deque
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ifalcon.agent.intention import Act, Intention
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import Condition
from ifalcon.plans.desire import Desire

if TYPE_CHECKING:
    from ifalcon.runtime.schedule import Schedule

RECENT = 1000
"""How many of its latest actions a job keeps for `explain`."""


class State(enum.StrEnum):
    QUEUED = enum.auto()  # It has yet to get a turn.
    RUNNING = enum.auto()
    PREEMPTED = enum.auto()  # It goes on by itself once more urgent jobs are out of the way.
    SUSPENDED = enum.auto()  # It goes on after `resume`.
    WAITING = enum.auto()  # For its condition to lapse, or for a change that makes a retry useful.
    IN_DOUBT = enum.auto()  # Nobody knows whether its last action happened. See `Job.resolve`.
    SUCCEEDED = enum.auto()
    FAILED = enum.auto()
    DROPPED = enum.auto()


class Cause(enum.StrEnum):
    NO_WAY = enum.auto()  # No plan, search or recall reaches the goal.
    ACTION_FAILED = enum.auto()
    NO_EFFECT = enum.auto()  # An action claimed success, but sensors saw none of its effects.
    TIMED_OUT = enum.auto()  # An action did.
    FORBIDDEN = enum.auto()  # A way was found, but `never` rules it out.
    ABSTAINED = enum.auto()  # Recall had a guess, which was too unsure or was not approved.
    GAVE_UP = enum.auto()  # Too many setbacks with no progress.
    DEADLINE = enum.auto()
    UNMOTIVATED = enum.auto()
    CANCELLED = enum.auto()
    HALTED = enum.auto()  # Of an action only: it was stopped, which is not its failure.
    CRASHED = enum.auto()  # The agent raised an exception while in a team.


class Commitment(enum.StrEnum):
    """When a goal is given up (Rao and Georgeff, 1991). A deadline or `drop` ends any of them."""

    BLIND = "blind"  # Never: after a failure it waits, and tries again.
    SINGLE_MINDED = "single-minded"  # When no way to it is left.
    OPEN_MINDED = "open-minded"  # Also when its motive no longer holds.


@dataclass(frozen=True)
class Outcome:
    """Where a job stands. It is true only if the goal was reached."""

    goal: str
    state: State
    actions: int = 0  # Those begun, whatever came of them.
    cause: Cause | None = None
    detail: str = ""
    error: BaseException | None = None

    def __bool__(self) -> bool:
        return self.state is State.SUCCEEDED

    def __str__(self) -> str:
        why = f" ({self.cause}: {self.detail})" if self.cause else ""
        count = f"{self.actions} action{'s' * (self.actions != 1)}"
        return f"{self.goal}: {self.state} after {count}{why}"

    def _repr_html_(self) -> str:
        from ifalcon.display import table

        rows = [(self.goal, self.state, self.actions, self.cause or "", self.detail)]
        return table(("goal", "state", "actions", "cause", "detail"), rows)


@dataclass(eq=False, repr=False, slots=True)
class Job:
    """A goal with its terms, which are fixed. Make one with `Agent.achieve` or `Agent.maintain`.

    `suspend`, `resume` and `drop` change its state at once. The agent's next step halts its action.
    """

    schedule: Schedule
    number: int
    desire: Desire
    priority: float = 0
    deadline: float = math.inf  # On the agent's clock.
    commitment: Commitment = Commitment.SINGLE_MINDED
    motive: Condition | None = None
    trigger: Condition | None = None  # What wakes a maintenance goal.
    state: State = State.QUEUED
    intention: Intention | None = None  # The attempt in progress.
    in_doubt: GroundAction | None = None
    ending: Outcome | None = None  # Of the last attempt.
    spent: int = 0  # The actions of earlier attempts.
    failures: int = 0  # Failed attempts in a row.
    not_before: tuple[int, int | None] = (0, None)  # A step to wait for, and beliefs to leave.
    recent: deque[Act | str] = field(default_factory=lambda: deque(maxlen=RECENT))

    @property
    def done(self) -> bool:
        return self.state in (State.SUCCEEDED, State.FAILED, State.DROPPED)

    @property
    def actions(self) -> int:
        return self.spent + (self.intention.actions if self.intention else 0)

    @property
    def outcome(self) -> Outcome:
        """The result so far. A job that waits to try again gives the cause of its last failure."""
        if self.ending is not None and (self.done or self.state is State.WAITING):
            return replace(self.ending, state=self.state, actions=self.actions)
        return Outcome(str(self.desire), self.state, self.actions)

    def suspend(self) -> None:
        if not self.done and self.state is not State.IN_DOUBT:
            self.schedule.move(self, State.SUSPENDED)

    def resume(self) -> None:
        if self.state is State.SUSPENDED:
            idle = State.WAITING if self.trigger else State.QUEUED
            self.schedule.move(self, State.PREEMPTED if self.intention else idle)

    def drop(self) -> None:
        if not self.done:
            self.schedule.close(self, State.DROPPED, Cause.CANCELLED, "it was dropped")

    def resolve(self, happened: bool) -> None:
        """Say whether the action that is `in_doubt` took effect. If not, it may be run again."""
        self.schedule.resolve(self, happened)

    def explain(self) -> str:
        """Return the latest steps, each with its goal, plan, binding and source, and the whys."""
        from ifalcon.runtime.explanation import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from ifalcon.runtime.explanation import as_html

        return as_html(self)

    def __repr__(self) -> str:
        return f"<Job {self.number} {self.outcome}>"
