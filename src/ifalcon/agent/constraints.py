"""What the agent may not do: make a forbidden condition true, or repeat a broken action."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from ifalcon.model.domain import Action, Domain, GroundAction
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import Condition, Literal, Or, conjunction


class Constraints:
    """A forbidden condition that already holds binds nothing, so that the agent can get out."""

    def __init__(self) -> None:
        self.forbidden: list[Condition] = []
        self.vetoes: list[Callable[[GroundAction], bool]] = []
        self.active = False

    def forbid(self, condition: Condition) -> None:
        if condition not in self.forbidden:
            self.forbidden.append(condition)
        self.active = True

    def add_veto(self, veto: Callable[[GroundAction], bool]) -> None:
        self.vetoes.append(veto)
        self.active = True

    def in_force(self, dynamics: Dynamics) -> list[Condition]:
        return [each for each in self.forbidden if not dynamics.holds(each)]

    def objection(self, dynamics: Dynamics, step: GroundAction) -> str | None:
        """Return why a step may not be taken now, or None if it may."""
        if any(veto(step) for veto in self.vetoes):
            return f"{step} is vetoed"
        if (condition := self._broken_by(dynamics, lambda: dynamics.apply(step))) is not None:
            return f"{step} would bring about {condition}, which is forbidden"
        return None

    def must_stop(self, dynamics: Dynamics, step: GroundAction) -> bool:
        """Return whether a step that is under way would now end in a forbidden state.

        Its numeric effects are left out, since sensors may already show a part of them.
        """

        def finish() -> None:
            deletes, adds = dynamics.changes(step)
            for atom in deletes:
                dynamics.beliefs.discard(atom)
            for atom in adds:
                dynamics.beliefs.add(atom)
            dynamics.derive()

        return self._broken_by(dynamics, finish) is not None

    def _broken_by(self, dynamics: Dynamics, change: Callable[[], None]) -> Condition | None:
        if not (conditions := self.in_force(dynamics)):
            return None
        with dynamics.beliefs.supposing():
            change()
            return next(filter(dynamics.holds, conditions), None)


def without(domain: Domain, steps: Collection[GroundAction]) -> Domain:
    """Return a domain whose actions, in the same order, never apply with these arguments."""
    return replace(domain, actions=tuple(_excepting(action, steps) for action in domain.actions))


def _excepting(action: Action, steps: Iterable[GroundAction]) -> Action:
    exceptions = [
        Or(tuple(Literal(("=", *pair), False) for pair in step.binding.items()))
        for step in steps
        if step.action == action
    ]
    return replace(action, precondition=conjunction((action.precondition, *exceptions)))
