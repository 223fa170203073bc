"""A simulated world that pushes back: actions fail, and it takes actions of its own."""

import random
from functools import partial

from ifalcon.errors import InputError
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction, Problem
from ifalcon.model.dynamics import Dynamics
from ifalcon.runtime.agent import Agent
from ifalcon.runtime.perception import Changes, Perception


class DisturbedWorld:
    """Has a state of its own, which an agent reaches only through handlers and a sensor.

    An action does nothing with the chance `fail_rate`. After each, failed or not, the world takes
    a random legal action with the chance `disturb_rate`.
    """

    def __init__(
        self, problem: Problem, fail_rate: float = 0, disturb_rate: float = 0, seed: int = 0
    ) -> None:
        if not (0 <= fail_rate <= 1 and 0 <= disturb_rate <= 1):
            raise InputError(f"rates must be from 0 to 1, got {fail_rate} and {disturb_rate}")
        self.problem, self.fail_rate, self.disturb_rate = problem, fail_rate, disturb_rate
        self.dynamics = Dynamics(Beliefs.of(problem))
        self.rng = random.Random(seed)
        self.steps: list[GroundAction] = []  # All that took effect, whoever took them.
        self.cost = 0.0
        self.failures = self.disturbances = 0
        self._state = Perception(self.dynamics, lambda _: None)
        self._due = False  # Whether the world has yet to have its turn after an action.

    @property
    def solved(self) -> bool:
        return self.dynamics.holds(self.problem.goal)

    def attach(self, agent: Agent) -> None:
        for name in self.problem.domain.alternatives:
            agent.does(name)(partial(self._perform, agent))
        agent.senses(partial(self._sense, agent))

    def _perform(self, agent: Agent, *_: str) -> bool:
        step = agent.body.running  # Actions may share a name, so the arguments do not say which.
        assert step
        self._due = True
        if self.rng.random() < self.fail_rate or not self.dynamics.applicable(step):
            self.failures += 1
            return False
        self._take(step)
        return True

    def _sense(self, agent: Agent) -> Changes | None:
        if not self._due or agent.body.running:
            return None
        self._due = False
        if self.rng.random() >= self.disturb_rate or not (options := self.dynamics.options()):
            return None
        step = self.rng.choice(options)
        touched = self._state.touched(step)
        self._take(step)
        self.disturbances += 1
        agent.reporter.emit("disturbance", action=str(step))
        return {atom: self._state.read(atom) for atom in touched}

    def _take(self, step: GroundAction) -> None:
        self.cost += self.dynamics.cost(step)
        self.dynamics.apply(step)
        self.steps.append(step)
