"""Action-model learning in a running agent: watch each action, revise the model, start afresh."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral

from ifalcon.agent.acting import Actor
from ifalcon.agent.choice import Chooser
from ifalcon.agent.cycle import Cycle, Improviser
from ifalcon.agent.intention import Intention
from ifalcon.agent.stack import unwind
from ifalcon.learning.action_models import ActionModel
from ifalcon.learning.exploration import Exploration
from ifalcon.model.domain import Domain, GroundAction
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import Atom
from ifalcon.plans.selection import Selector
from ifalcon.runtime.arguments import expect
from ifalcon.runtime.body import Result
from ifalcon.runtime.jobs import Cause, Job
from ifalcon.runtime.schedule import Schedule
from ifalcon.search.routes import Routes


class Explorer:
    """Learns an agent's actions while it pursues its goals. Make one with `Agent.explores`.

    Until `freeze`, the agent neither rehearses nor learns plans: both would trust a passing model.
    """

    def __init__(
        self,
        schedule: Schedule,
        improvisers: Sequence[Improviser],
        foresight: Callable[[Cycle, Intention], bool] | None,
        curiosity: int,
        patience: int,
    ) -> None:
        for number in (curiosity, patience):
            expect(number, Integral, "whole numbers for curiosity and patience")
        self.schedule, self.cycle, self.body = schedule, schedule.cycle, schedule.body
        self.model = ActionModel(self.body.beliefs.domain)
        self.domain = self.model.domain(bold=True)
        self.experiments = self.revisions = 0
        self.frozen = False
        self._exploration = exploration = Exploration(self.model, curiosity)
        self._before: list[Atom] = []
        self._context: list[Atom] = []  # The same, with the views that held.
        self._surprised = False
        self._experimented = False

        cycle = self.cycle
        self._usual = improvisers, foresight, cycle.learner, cycle.profile
        cycle.improvisers = [exploration.curious, *improvisers, exploration.stuck]
        cycle.foresight = cycle.learner = None
        cycle.profile = replace(cycle.profile, max_actions=patience)
        self.body.before.append(self._note)
        self.body.after.append(self._learn)
        schedule.on_begin.append(self._begin)

    def freeze(self) -> Domain:
        """Stop learning and experimenting, and return the model that the agent goes on with."""
        if not self.frozen:
            self.frozen, cycle = True, self.cycle
            cycle.improvisers, cycle.foresight, cycle.learner, cycle.profile = self._usual
            self.body.before.remove(self._note)
            self.body.after.remove(self._learn)
            self.schedule.on_begin.remove(self._begin)
            self.domain = self.model.domain(bold=True)
            self._install(self.domain)
            self._surprised = True
        return self.domain

    def review(self) -> None:
        """Between steps: take in what the last action showed, and drop what was planned before."""
        if not (self._surprised or self._experimented) or self.body.running:
            return
        if self._surprised and not self.frozen:
            self._revise()
        job = self.schedule.focus
        if job and job.intention and job.intention.frames:
            intention = job.intention
            reached = intention.root.improviser
            unwind(self.cycle, intention, 0)
            intention.resume()
            standing = set(self.domain.actions)  # The failure of any other step is a finding.
            intention.failed = {s: n for s, n in intention.failed.items() if s.action in standing}
            intention.shunned[:] = [step for step in intention.shunned if step.action in standing]
            if not self._surprised:  # The searches that failed would again.
                intention.root.improviser = reached
        self._surprised = self._experimented = False

    def _begin(self, job: Job) -> None:
        self._exploration.begin()
        self._revise()  # The model may have been shown steps from elsewhere.

    def _note(self, step: GroundAction) -> None:
        self._before = list(self.body.beliefs.facts)
        self._context = self._exploration.state(self.body.beliefs)

    def _learn(self, result: Result) -> None:
        step = result.action
        declared = self.model.vocabulary.alternatives[step.action.name][0]
        if result.cause is Cause.HALTED or declared.effects:
            return
        atom = step.atom[: 1 + len(declared.parameters)]
        before, after = self._before, list(self.body.beliefs.facts)
        surprised = self.model.observe(before, atom, after)
        self._surprised |= surprised
        confirmed = not surprised and set(before) != set(after)
        self._exploration.ledger.record(self._context, atom, confirmed)
        self._exploration.ledger.meet(after)
        if not step.action.effects:
            self._experimented = True
            self.experiments += 1

    def _revise(self) -> None:
        domain = self.model.domain(bold=True)
        if domain == self.domain:
            return
        self.domain = domain
        self.revisions += 1
        self._exploration.revise(domain)
        self._install(replace(domain, actions=(*domain.actions, *self.model.unknown)))

    def _install(self, domain: Domain) -> None:
        """Put a model in place of the agent's own, and with it all that was compiled from that."""
        cycle, body, beliefs = self.cycle, self.body, self.body.beliefs
        cycle.library.derived.pop(beliefs.domain, None)
        beliefs.domain = domain
        beliefs.compiled.clear()
        body.dynamics = body.perception.dynamics = Dynamics(beliefs)
        cycle.actor = Actor(body, cycle.actor.constraints)
        cycle.routes = Routes(body.dynamics)
        cycle.selector = Selector(cycle.library, beliefs, cycle.rng)
        cycle.chooser = Chooser(cycle.selector, cycle.routes, cycle.profile.breadth)
