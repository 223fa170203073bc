"""What the agent is in the middle of: a stack of frames, and what it has done so far."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ifalcon.agent.choice import Option
from ifalcon.agent.world import Status
from ifalcon.art.gradient import Fifo, Filo
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction
from ifalcon.plans.desire import Agenda, Desire
from ifalcon.plans.plan import Source, Step
from ifalcon.plans.recipe import Values

Choice: TypeAlias = tuple[int, Values, int]
"""A plan's node, its binding, and the fingerprint of the beliefs in which it was chosen."""


class Deed(NamedTuple):
    """An action that took effect, with the fingerprint of the beliefs that it left."""

    step: GroundAction
    source: Source
    fingerprint: int = 0


@dataclass(slots=True)
class Draft:
    """An uncommitted plan: the beliefs in which work on a desire began, and what followed."""

    beliefs: Beliefs
    fingerprint: int
    desire: Desire
    start: int  # The length of the history when it was opened.
    subgoals: Fifo[Step] = field(default_factory=Fifo)  # The goals of the plans borrowed.


@dataclass(slots=True)
class Course:
    """A body in progress: that of a plan, or the steps that an improviser came up with."""

    body: Sequence[Step | GroundAction]
    source: Source
    option: Option | None = None
    binding: dict[str, str] = field(default_factory=dict)
    cursor: int = 0  # The steps before it have been read out, and their activations zeroed.
    choice: Choice | None = None
    mark: tuple[int | None, int] = (None, 0)  # The world and the history when it began.
    broken: bool = False

    def abandon(self) -> None:
        self.cursor, self.broken = len(self.body), True


@dataclass(slots=True)
class Frame:
    """A desire, and the state of the work on it.

    A borrowed frame serves its parent's improvising, and a passing one interrupts its parent.
    Either runs one course and never chooses another.
    """

    desire: Desire
    course: Course | None = None
    borrowed: bool = False
    passing: bool = False
    agenda: Agenda | None = None
    draft: Draft | None = None
    tried: set[Choice] = field(default_factory=set)
    failures: int = 0
    repeats: int = 0  # How often an improviser has come back to a choice among `tried`.
    improviser: int = 0  # Those before this one have had their turn.
    thought: object = None  # What the present improviser needs in order to resume.


class Intention:
    """One top-level desire being pursued. `history` is kept only if asked for."""

    def __init__(self, desire: Desire, keep_history: bool = True, max_depth: int | None = None):
        self.root = Frame(desire)
        self.frames = Filo([self.root], max_depth)
        self.status = Status.RUNNING
        self.history: list[Deed] | None = [] if keep_history else None
        self.stacked: set[Choice] = set()
        self.pending: GroundAction | None = None
        self.passing = False
        self.glanced: int | None = None  # The beliefs in which no passing plan was left to take.
        self.actions = self.cycles = self.setbacks = 0

    def resume(self) -> None:
        """Give a failed intention a fresh start from where it stands, with its history."""
        self.root = Frame(self.root.desire, draft=self.root.draft)
        self.frames = Filo([self.root], self.frames.capacity)
        self.status, self.passing, self.setbacks = Status.RUNNING, False, 0
        self.stacked.clear()
