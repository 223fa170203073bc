"""Where actions take effect."""

import abc
import enum

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction
from ifalcon.model.dynamics import Dynamics


class Status(enum.Enum):
    RUNNING = enum.auto()
    SUCCEEDED = enum.auto()
    FAILED = enum.auto()


RUNNING, SUCCEEDED, FAILED = Status  # Looking a member up on its class is slow.


class World(abc.ABC):
    """Performs actions, and keeps `beliefs` in step with what comes of them."""

    def __init__(self, beliefs: Beliefs, dynamics: Dynamics | None = None) -> None:
        self.beliefs = beliefs
        self.dynamics = dynamics or Dynamics(beliefs)

    @abc.abstractmethod
    def perform(self, step: GroundAction) -> Status:
        """Start an action or, if the last answer was RUNNING, say how it is getting on."""

    def halt(self) -> Status:
        """Stop the running action: RUNNING until it has stopped, SUCCEEDED if it was too late."""
        return FAILED

    def retries(self, step: GroundAction) -> int | None:
        """Return how often to try a failed step again, after which it is shunned.

        With None, it fails its plan at once and other plans may still take it.
        """
        return None

    def mark(self) -> int | None:
        """Return a point that `beliefs.undo` can come back to, or None if deeds are final."""
        return None


class Simulation(World):
    """A world that does just what the action model says."""

    def perform(self, step: GroundAction) -> Status:
        self.dynamics.apply(step)
        return SUCCEEDED


class Rehearsal(Simulation):
    """A simulation that can undo, so that the agent backtracks over plans and bindings."""

    def mark(self) -> int:
        return self.beliefs.mark()
