"""What the agent is in the middle of: a stack of frames, and what it has done so far."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, Protocol

from ifalcon.agent.choice import Option
from ifalcon.agent.world import Status
from ifalcon.art.gradient import Fifo, Filo
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import Condition
from ifalcon.plans.desire import Agenda, Desire
from ifalcon.plans.plan import Source, Step
from ifalcon.plans.recipe import Values

_CIRCLE = 64  # Frames to look back over. A wider circle ends when a plan in it recurs.

type Choice = tuple[int, Values, int]
"""A plan's node, its binding, and the fingerprint of the beliefs in which it was chosen."""

NO_PLAN = -1
"""The node in a choice that no plan of the library stands behind."""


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
    late: Choice | None = None  # The same, with what its first open subgoal went on to bind.
    mark: tuple[int | None, int] = (None, 0)  # The world and the history when it began.
    broken: bool = False
    desire: Desire | None = None  # That of its frame.
    stumbled: bool = False  # One of its actions failed, even if a retry then worked.
    resumed: bool = False  # Other work came in between, so it is not to blame if it breaks.
    repaired: int = 0  # The steps up to this one have had their preconditions restored once.
    laps: int = 0  # How often it has ended by calling itself, and begun again.
    tail_called: bool = False  # Its own plan called it, with another binding.
    lapped: dict[int, GroundAction] | None = None  # The steps that are the same in each lap.
    encores: int = 0  # How many more laps were rehearsed.
    rehearsed: dict[str, str] | None = None  # The binding with which it ended in rehearsal.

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
    cleaning: bool = False  # It tidies up after a failed plan, and its own failure harms nothing.
    agenda: Agenda | None = None
    draft: Draft | None = None
    tried: set[Choice] = field(default_factory=set)
    failures: int = 0
    misses: dict[tuple[int, Values], int] | None = None  # Those failures, by plan and goal.
    repeats: int = 0  # How often an improviser has come back to a choice among `tried`.
    improviser: int = 0  # Those before this one have had their turn.
    thought: object = None  # What the present improviser needs in order to resume.
    improvisations: int = 0
    reached: set[int] | None = None  # The beliefs to which improvising has led.

    def returns_to(self, fingerprint: int) -> bool:
        """Note where improvising has led, and return whether it had led there before."""
        self.reached = self.reached or set()
        known = fingerprint in self.reached
        self.reached.add(fingerprint)
        return known


type Act = tuple[GroundAction, Course, Status]
"""An action that has ended. One that was halted keeps the status RUNNING."""


class Cue(NamedTuple):
    """A course that worked in rehearsal, and the frame for which it was chosen."""

    depth: int
    wanted: tuple[Condition, ...]
    course: Course
    state: int  # The fingerprint of the beliefs at the time.


class Observer(Protocol):
    def began(self, intention: Intention, frame: Frame, course: Course) -> None:
        """`frame` will run a course. If it is borrowed or passing, it is not yet on the stack."""

    def ended(self, frame: Frame, course: Course, success: bool | None) -> None:
        """A course is over. `success` is None if it was no longer needed."""

    def refused(self, intention: Intention, course: Course, step: Step | GroundAction) -> None:
        """A step cannot be taken, which breaks its course."""

    def stuck(self, intention: Intention, frame: Frame) -> None:
        """Nothing is left to try for the top frame."""


class Intention:
    """One top-level desire being pursued. `history` is kept if asked for, or for a draft."""

    def __init__(self, desire: Desire, keep_history: bool = True, max_depth: int | None = None):
        self.root = Frame(desire)
        self.frames = Filo([self.root], max_depth)
        self.status = Status.RUNNING
        self.history: list[Deed] | None = [] if keep_history else None
        self.stacked: set[Choice] = set()
        self.pending: GroundAction | None = None
        self.passing = False
        self.estimated = 0  # The estimator's count at the first of the present setbacks.
        self.stumbled = False  # Whether there ever was a setback.
        self.glanced: int | None = None  # The beliefs in which no passing plan was left to take.
        self.actions = self.cycles = self.setbacks = self.choices = 0
        self.opener: Frame | None = None  # The frame for whose draft alone there is a history.
        self.observer: Observer | None = None
        self.recent: deque[Act | str] | None = None  # Its latest actions, and notes among them.

        self.failed: dict[GroundAction, int] = {}  # Failures since each action last worked.
        self.shunned: list[GroundAction] = []  # Those that have used up their retries.
        self.surprises: dict[int, int] = {}  # How often one has led to each state.
        self.excuses: dict[int, int] = {}  # The same for its facts, whatever its numbers.
        self.fewest_unmet = len(desire.parts)
        self.advances = 0  # Successes for the top goal since it last had fewer parts unmet.
        self.vetoed = ""  # Why a step was last ruled out.
        self.objected = False  # Whether one was ruled out or shunned, since this was last cleared.
        self.withheld: GroundAction | None = None  # The last guess that was not taken.
        self.gave_up = False

        self.script: deque[Cue | None] = deque()  # None stands for "rehearse again from here".
        self.unrehearsed = False
        self.rehearsed_at = -1  # The count of actions at the last rehearsal.
        self.trial: object = None  # A rehearsal that has paused.
        self.foreseen: dict[tuple[int, tuple[Condition, ...]], str] = {}  # Why plans failed in it.

    @classmethod
    def of(cls, frames: Sequence[Frame], keep_history: bool, max_depth: int | None) -> Intention:
        """Return an intention that is already under way."""
        intention = cls(frames[0].desire, keep_history, max_depth)
        intention.root, intention.frames = frames[0], Filo(frames, max_depth)
        intention.passing = any(frame.passing for frame in frames)
        return intention

    def is_circular(self, subgoal: Desire, state: int) -> bool:
        """Return whether a subgoal is already being pursued, with nothing changed since."""
        for frame in islice(reversed(self.frames), _CIRCLE):
            if not (frame.course and frame.course.choice and frame.course.choice[2] == state):
                break
            if frame.desire.parts == subgoal.parts and frame.course.option:
                return True
        return False

    def drop_script(self) -> None:
        self.script.clear()
        for frame in self.frames:
            if frame.course:
                frame.course.encores, frame.course.rehearsed = 0, None

    def resume(self) -> None:
        """Give a failed intention a fresh start from where it stands, with its history."""
        self.root = Frame(self.root.desire, draft=self.root.draft)
        self.frames = Filo([self.root], self.frames.capacity)
        self.status, self.passing, self.setbacks = Status.RUNNING, False, 0
        self.stacked.clear()
