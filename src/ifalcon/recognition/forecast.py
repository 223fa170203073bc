"""What an observed agent will probably do next, and the grounds for thinking so."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction, Problem
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import Atom, Condition, Literal, show, substitute
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Do, Step
from ifalcon.search.budget import Budget, Outcome

_GAP_EXPANSIONS = 2000


class Evidence(NamedTuple):
    """What one observation says for one goal."""

    action: Atom
    nearer: float = 0  # By how many steps, according to the action model.
    plans: tuple[str, ...] = ()  # The plans that it activates, from the action upwards.
    serves: Literal | None = None  # The part of the goal that they lead to.

    def __str__(self) -> str:
        reasons = [f"{self.nearer:g} step{'s' * (self.nearer != 1)} nearer"] if self.nearer else []
        if self.serves:
            reasons.append(" -> ".join([*self.plans, str(self.serves)]))
        return f"{show(self.action)}: {'; '.join(reasons) or 'no sign that it serves this goal'}"


@dataclass(frozen=True)
class Forecast:
    """The likely rest of the agent's plan, if `goal` is the one that it pursues."""

    goal: Condition
    steps: tuple[Step, ...]  # Actions; or, where the library alone is read, subgoals too.
    evidence: tuple[Evidence, ...]  # One for each observation.

    @property
    def next_action(self) -> Atom | None:
        """The first action among the steps. A term that is not known is left as a variable."""
        return next((step.atom for step in self.steps if isinstance(step, Do)), None)


def readings(action: Atom, problem: Problem) -> list[GroundAction]:
    """Return the ground actions that an observed name and arguments may stand for."""
    name, arguments = action[0], action[1:]
    return [
        GroundAction(schema, arguments)
        for schema in problem.domain.alternatives.get(name, ())
        if len(schema.parameters) == len(arguments)
        and all(argument in problem.objects for argument in arguments)
    ]


def continuation(
    problem: Problem, library: Library, evidence: Iterable[Evidence], budget: Budget
) -> list[Step] | None:
    """Replay the observations, and return how our own agent would go on to the problem's goal."""
    from ifalcon.agent.solving import Solver

    beliefs = Beliefs.of(problem)
    dynamics, replay = Dynamics(beliefs), budget.portion(budget.remaining / 2)
    for each in evidence:
        steps = readings(each.action, problem)
        # An action that neither applies nor helps is more likely spurious than past a gap.
        if each.nearer and not any(map(dynamics.applicable, steps)):
            any(_bridge(dynamics, step, replay) for step in steps)
        if step := next(filter(dynamics.applicable, steps), None):
            dynamics.apply(step)
    facts = tuple(atom for atom in beliefs.facts if atom[0] not in problem.domain.derived)
    solution = Solver(replace(problem, facts=facts, values=beliefs.values), library).solve(budget)
    return [Do(step.atom) for step in solution.steps] if solution else None


def _bridge(dynamics: Dynamics, step: GroundAction, budget: Budget) -> bool:
    """Take the unseen steps that make an observed one possible, and return whether any do."""
    from ifalcon.search.lookahead import Lookahead

    needed = substitute(step.action.precondition, step.binding)
    result = Lookahead(dynamics.beliefs, needed).advance(budget, _GAP_EXPANSIONS)
    return result.outcome is Outcome.SOLVED and dynamics.run(result.steps)
