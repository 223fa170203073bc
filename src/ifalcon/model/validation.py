"""Checks a plan by running it."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from ifalcon.errors import InputError, did_you_mean
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction, Problem
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import (
    Atom,
    Condition,
    ForAll,
    conjuncts,
    negate,
    show,
    substitute,
)
from ifalcon.model.matching import Query

MAX_BACKTRACKING = 1_000_000
"""Steps undone and facts compared while choosing among alternatives, which is NP-hard."""


class HasAtom(Protocol):
    """A step read from a file, or a ground action."""

    @property
    def atom(self) -> Atom: ...


def atom_of(step: Atom | HasAtom) -> Atom:
    return step.atom if hasattr(step, "atom") else step


@dataclass(frozen=True)
class Verdict:
    """Whether a plan works. It is true only if the plan is valid."""

    valid: bool
    cost: float  # Of the steps before the failing one, if any.
    step: int | None = None  # The failing step's index; None if only the goal fails.
    condition: Condition | None = None  # The ground condition that failed, if it was one.
    reason: str = ""
    hint: str = ""
    steps: tuple[GroundAction, ...] = field(default=(), compare=False, repr=False)  # If valid.

    def __bool__(self) -> bool:
        return self.valid


def validate(problem: Problem, steps: Iterable[Atom | HasAtom]) -> Verdict:
    """Run a plan from the initial state, and check the goal.

    Among actions of one name the cheapest that applies is tried first, and the others if the plan
    then fails. If no choice works, the verdict is on the one that got furthest.
    """
    return _Run(problem, [atom_of(step) for step in steps]).verdict()


class _Option(NamedTuple):
    cost: float
    step: GroundAction


class _Branch(NamedTuple):
    """A step with several outcomes."""

    at: int
    mark: int
    spent: float
    untried: list[_Option]


class _Run:
    def __init__(self, problem: Problem, atoms: Sequence[Atom]) -> None:
        self.problem, self.atoms = problem, atoms
        self.beliefs = Beliefs.of(problem)
        self.dynamics = Dynamics(self.beliefs)
        self.dead_ends: dict[int, set[Hashable]] = {}  # By step, states that no choice saves.
        self.backtracking = 0

    def verdict(self) -> Verdict:
        branches: list[_Branch] = []
        failure, furthest = Verdict(False, 0), -1
        index, spent, taken = 0, 0.0, list[GroundAction]()
        while True:
            if index == len(self.atoms) and self.dynamics.holds(self.problem.goal):
                return Verdict(True, _tidy(spent), steps=tuple(taken))
            options = self.options(index) if index < len(self.atoms) else []
            if len(options) > 1:
                if index in self.dead_ends and self.state() in self.dead_ends[index]:
                    options = []
                else:
                    branches.append(_Branch(index, self.beliefs.mark(), spent, options))
            if not options:
                if index > furthest:
                    failure, furthest = replace(self.explain(index), cost=_tidy(spent)), index
                branch = self.backtrack(branches, index)
                if branch is None:
                    return failure
                index, _, spent, options = branch
            cost, step = options.pop(0)  # From the branch's own list, if there is one.
            self.dynamics.apply(step)
            taken[index:] = [step]
            index, spent = index + 1, spent + cost

    def options(self, index: int) -> list[_Option]:
        """Return the ways to take a step now, cheapest first and one for each outcome."""
        name, arguments = self.atoms[index][0], self.atoms[index][1:]
        if not all(map(self.problem.objects.__contains__, arguments)):
            return []
        options = [
            _Option(cost, step)
            for action in self.problem.domain.alternatives.get(name, ())
            if len(action.parameters) == len(arguments)
            and self.dynamics.applicable(step := GroundAction(action, arguments))
            and not math.isnan(cost := self.dynamics.cost(step))
        ]
        if len(options) < 2:
            return options
        outcomes: dict[Hashable, _Option] = {}
        for option in sorted(options, key=lambda option: option.cost):
            deletes, adds = self.dynamics.changes(option.step)
            effects = tuple(
                (each, *names.items()) for each, names in self.dynamics.firing(option.step)
            )
            outcomes.setdefault((frozenset(deletes), frozenset(adds), effects), option)
        return list(outcomes.values())

    def backtrack(self, branches: list[_Branch], index: int) -> _Branch | None:
        """Go back to the latest step that has an untried option, if there is one."""
        if not any(branch.untried for branch in reversed(branches)):
            return None
        while not (branch := branches[-1]).untried:
            self.beliefs.undo(branches.pop().mark)
            self.dead_ends.setdefault(branch.at, set()).add(self.state())
        self.beliefs.undo(branch.mark)
        self.charge(index - branch.at)
        return branch

    def state(self) -> Hashable:
        tables = map(self.beliefs.facts.table, self.problem.domain.changing)
        facts = frozenset().union(*tables)
        self.charge(len(facts) + len(self.beliefs.values))
        return facts, frozenset(self.beliefs.values.items())

    def charge(self, work: int) -> None:
        self.backtracking += work
        if self.backtracking > MAX_BACKTRACKING:
            cause = "the plan's steps can be read in too many ways to try them all"
            raise InputError(cause, hint="give actions with different effects different names")

    def explain(self, index: int) -> Verdict:
        """Say why the step at `index`, or the goal after the last one, fails now."""
        if index == len(self.atoms):
            unmet = self.unmet(self.problem.goal)
            return Verdict(False, 0, None, unmet, f"the goal {unmet} does not hold at the end")
        name, *arguments = self.atoms[index]
        actions, objects = self.problem.domain.alternatives, self.problem.objects
        if name not in actions:
            reason = f"the domain has no action {name!r}"
            return Verdict(False, 0, index, None, reason, did_you_mean(name, actions))
        for argument in arguments:
            if argument not in objects:
                reason = f"the problem has no object {argument!r}"
                return Verdict(False, 0, index, None, reason, did_you_mean(argument, objects))
        verdicts = [self.obstacle(index, GroundAction(a, tuple(arguments))) for a in actions[name]]
        return next((each for each in verdicts if each.condition is not None), verdicts[0])

    def obstacle(self, index: int, step: GroundAction) -> Verdict:
        action = step.action
        hint = f"it is declared as {show((action.name, *map(str, action.parameters)))}"
        if (arity := len(action.parameters)) != (given := len(step.arguments)):
            reason = f"{action.name!r} takes {arity} argument{'s' * (arity != 1)}, got {given}"
            return Verdict(False, 0, index, None, reason, hint)
        for parameter, argument in zip(action.parameters, step.arguments, strict=True):
            if argument not in self.beliefs.members(parameter.types):
                reason = f"{argument!r} is not of type {' or '.join(parameter.types)}"
                return Verdict(False, 0, index, None, reason, hint)
        if (unmet := self.unmet(substitute(action.precondition, step.binding))) is not None:
            return Verdict(False, 0, index, unmet, f"the precondition {unmet} does not hold")
        reason = "its cost or an effect needs a function that has no value, or divides by zero"
        return Verdict(False, 0, index, None, reason, "give each function a value under :init")

    def unmet(self, condition: Condition) -> Condition | None:
        """Return the first conjunct that fails; for a `forall`, an instance that does."""
        part = next((part for part in conjuncts(condition) if not self.dynamics.holds(part)), None)
        if isinstance(part, ForAll):
            names = [variable.name for variable in part.variables]
            for values in Query(negate(part.body), sought=part.variables).over(self.beliefs)():
                return self.unmet(substitute(part.body, dict(zip(names, values, strict=True))))
        return part


def _tidy(cost: float) -> float:
    return int(cost) if cost.is_integer() else cost
