"""The part of the cycle that touches the world: starting, polling, retrying and halting actions."""

from collections.abc import Iterable

from ifalcon.agent.constraints import Constraints
from ifalcon.agent.intention import Course, Deed, Intention
from ifalcon.agent.world import FAILED, RUNNING, SUCCEEDED, Status, World
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import ground, is_variable
from ifalcon.plans.plan import Do


class Actor:
    def __init__(self, world: World, constraints: Constraints | None = None) -> None:
        self.world, self.dynamics = world, world.dynamics
        self.constraints = constraints or Constraints()

    def instance(
        self, intention: Intention, course: Course, step: Do | GroundAction
    ) -> GroundAction | None:
        """Return the permitted action that a step stands for, and bind what it left free."""
        dynamics, binding = self.dynamics, course.binding
        if isinstance(step, GroundAction):
            return self.permitted(intention, [step]) if dynamics.applicable(step) else None
        checked = self.constraints.active or intention.shunned
        if course.lapped and not checked:
            known = course.lapped.get(course.cursor)
            if known and dynamics.applicable(known):
                return known
        atom = ground(step.atom, binding) if binding else step.atom
        if checked:  # Checking would disturb a running join.
            action = self.permitted(intention, list(dynamics.instances(atom)))
        else:
            action = dynamics.instance(atom)
        if action is None:
            return None
        if action.arguments != atom[1:]:
            pairs = zip(atom[1:], action.arguments, strict=True)
            binding.update(pair for pair in pairs if is_variable(pair[0]))
        elif course.laps and self._is_fixed(course, action):
            course.lapped = {**(course.lapped or {}), course.cursor: action}
        return action

    def _is_fixed(self, course: Course, action: GroundAction) -> bool:
        """Return whether the plan's own binding settles a step, so that every lap repeats it."""
        alone = len(self.world.beliefs.domain.alternatives[action.action.name]) == 1
        return (
            alone and course.option is not None and len(course.binding) == len(course.option.values)
        )

    def permitted(self, intention: Intention, steps: Iterable[GroundAction]) -> GroundAction | None:
        """Return the first of some applicable steps that nothing rules out."""
        return next((step for step in steps if self.objection(intention, step) is None), None)

    def objection(self, intention: Intention, step: GroundAction) -> str | None:
        reason = None
        if intention.shunned and step in intention.shunned:
            reason = f"{step} has failed too often"
        elif self.constraints.active and (
            reason := self.constraints.objection(self.dynamics, step)
        ):
            intention.vetoed = reason
        intention.objected |= reason is not None
        return reason

    def permits_path(self, intention: Intention, steps: Iterable[GroundAction]) -> bool:
        if not (self.constraints.active or intention.shunned):
            return True
        with self.world.beliefs.supposing():
            for step in steps:
                if self.objection(intention, step):
                    return False
                self.dynamics.apply(step)
        return True

    def perform(self, intention: Intention, course: Course, action: GroundAction) -> None:
        """Start an action, or poll it if it is pending."""
        intention.pending = action
        status = self.world.perform(action)
        if status is not RUNNING:
            self._record(intention, course, action, status)
            if status is FAILED:
                self._retry(intention, course, action)

    def halt(self, intention: Intention) -> bool:
        """Ask the pending action to stop, and return whether it has."""
        status = self.world.halt()
        if status is not RUNNING:
            self.settle(intention, status is SUCCEEDED)
        return status is not RUNNING

    def settle(self, intention: Intention, happened: bool) -> None:
        """End the pending action. If it did not happen it is still to do, and nothing failed."""
        course, action = intention.frames.top().course, intention.pending
        assert course
        assert action
        self._record(intention, course, action, SUCCEEDED if happened else RUNNING)
        course.cursor -= not happened

    def _record(
        self, intention: Intention, course: Course, action: GroundAction, status: Status
    ) -> None:
        intention.pending = None
        if intention.recent is not None:
            intention.recent.append((action, course, status))
        if status is SUCCEEDED:
            if intention.history is not None:
                fingerprint = self.world.beliefs.fingerprint
                intention.history.append(Deed(action, course.source, fingerprint))
            if intention.failed:
                intention.failed.pop(action, None)

    def _retry(self, intention: Intention, course: Course, action: GroundAction) -> None:
        """Step back, so that the precondition is checked again, until the tries are used up."""
        retries = self.world.retries(action)
        failures = intention.failed[action] = intention.failed.get(action, 0) + 1
        course.stumbled = True
        if retries is not None and failures <= retries:
            course.cursor -= 1
            return
        course.abandon()
        if retries is not None:
            intention.shunned.append(action)
            intention.drop_script()
            intention.unrehearsed = True
