"""Weighing candidate goals against observed actions, one observation at a time."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ifalcon.errors import InputError
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import Problem
from ifalcon.model.logic import Atom, Condition, conjuncts, required_literals
from ifalcon.model.validation import HasAtom
from ifalcon.pddl import parse_condition
from ifalcon.pddl.plans import as_steps
from ifalcon.plans.fit import require_domain
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Achieve, Step
from ifalcon.recognition.activation import Pathways, Support, support
from ifalcon.recognition.forecast import Evidence, Forecast, continuation, readings
from ifalcon.search.budget import Budget

if TYPE_CHECKING:
    from ifalcon.recognition.progress import Progress

NAMED = 0.53
"""A goal is named if its score is at least this share of the highest."""

_SPURIOUS = 0.05  # What is left to a goal that an observation does not activate; the best has 1.
_MET = 0.3  # The weight of a goal's literal that holds from the start, and may need no work.
_LIBRARY_ALONE, _LIBRARY_BESIDE_MODEL = 0.9, 0.3  # Weights in the log-likelihood.


class _Observation(NamedTuple):
    action: Atom
    nearer: list[float] | None  # By goal; None without a model, or if the model has no use for it.


class Recognizer:
    """Tells which of some goals an agent pursues, from a library, an action model or both.

    `problem` gives the state that the agent starts in and the action model; its goal is not used.
    With `model=False`, the actions' conditions and effects are not. The library is left as it is.
    """

    def __init__(
        self,
        goals: Iterable[Condition | str],
        problem: Problem | None = None,
        library: Library | None = None,
        *,
        model: bool = True,
    ) -> None:
        domain, objects = (problem.domain, problem.objects) if problem else (None, None)
        self.goals = [
            parse_condition(goal, domain, objects) if isinstance(goal, str) else goal
            for goal in goals
        ]
        if not self.goals:
            raise InputError("there is no goal to choose from", hint="give the candidates")
        if library is not None and domain:
            require_domain(library, domain)
        self._library = Library(domain.name if domain else "") if library is None else library
        self._problem = problem if model and domain and domain.actions else None
        if not (self._problem or len(self._library)):
            cause = "recognition needs an action model or a library with plans"
            raise InputError(cause, hint="give either, or both")
        beliefs = Beliefs.of(problem) if problem else None
        self._pathways = Pathways(self._library, beliefs)
        self._progress: Progress | None = None
        if self._problem and beliefs:
            from ifalcon.recognition import progress  # NumPy is slow to import.

            self._progress = progress.Progress(beliefs, self.goals)
        self._literals = [list(dict.fromkeys(required_literals(goal))) for goal in self.goals]
        self._weights = {
            literal: _MET if beliefs and beliefs.satisfies(literal) else 1.0
            for literals in self._literals
            for literal in literals
        }
        self._sizes = [math.fsum(map(self._weights.__getitem__, each)) for each in self._literals]
        self._activation = [0.0] * len(self.goals)  # As a log-likelihood.
        self._observations: list[_Observation] = []
        self._scores: list[float] | None = None

    def observe(self, action: Atom | HasAtom | str) -> None:
        """Take in the next action seen. One that nothing explains changes no score."""
        atom = _one_action(action)
        nearer = None
        if self._progress and self._problem:
            nearer = self._progress.observe(readings(atom, self._problem))
        self._observations.append(_Observation(atom, nearer))
        if nearer or not self._progress:
            self._activate(atom)
            self._scores = None

    @property
    def scores(self) -> list[float]:
        """For each goal, its share of the belief. They sum to 1, unless none can be reached."""
        if self._scores is None:
            logs = [_LIBRARY_ALONE * each for each in self._activation]
            if self._progress:
                pairs = zip(self._progress.log_likelihoods(), self._activation, strict=True)
                logs = [model + _LIBRARY_BESIDE_MODEL * library for model, library in pairs]
            top = max(logs)
            odds = [math.exp(each - top) if each > -math.inf else 0.0 for each in logs]
            total = sum(odds) or 1
            self._scores = [each / total for each in odds]
        return list(self._scores)

    @property
    def best(self) -> list[int]:
        """The positions of the goals that it would name, in order. No unreachable goal is named."""
        scores = self.scores
        least = NAMED * max(scores)
        return [place for place, score in enumerate(scores) if score and score >= least]

    def forecast(
        self,
        goal: int | None = None,
        *,
        time_limit: float | None = 5,
        notify: Callable[[str], None] | None = None,
    ) -> Forecast:
        """Return the likely plan, with its evidence, for a goal's position or for the likeliest.

        With a model this solves a problem, for at most `time_limit` seconds. Failing that, the
        steps are read from the plans that the latest telling observation activated.
        """
        if goal is None:
            goal = self.scores.index(max(self.scores))
        supports = [self._strongest(each, goal) for each in self._observations]
        evidence = tuple(
            Evidence(
                action,
                nearer[goal] if nearer else 0,
                tuple(active.plan.name for active in way.descent())[::-1] if way else (),
                way.literal if way else None,
            )
            for (action, nearer), way in zip(self._observations, supports, strict=True)
        )
        steps = None
        if self._problem:
            problem = replace(self._problem, goal=self.goals[goal])
            budget = Budget(time_limit, notify=notify)
            steps = continuation(problem, self._library, evidence, budget)
        if steps is None:
            steps = _read_out(self.goals[goal], next(filter(None, reversed(supports)), None))
        return Forecast(self.goals[goal], tuple(steps), evidence)

    def _activate(self, action: Atom) -> None:
        if not (served := self._pathways.spread(action)):
            return
        ways = {
            literal: weight * way.strength
            for literal, weight in self._weights.items()
            if (way := support(served, literal))
        }
        # A mean, since an agent with more to do is less likely to be seen at any one part of it.
        levels = [
            math.fsum(ways.get(literal, 0) for literal in literals) / (size or 1)
            for literals, size in zip(self._literals, self._sizes, strict=True)
        ]
        if highest := max(levels):
            for place, level in enumerate(levels):
                self._activation[place] += math.log(_SPURIOUS + level / highest)

    def _strongest(self, observation: _Observation, goal: int) -> Support | None:
        if self._progress and not observation.nearer:
            return None
        served = self._pathways.spread(observation.action)
        ways = filter(None, (support(served, literal) for literal in self._literals[goal]))
        return max(ways, key=lambda way: way.strength, default=None)


def _read_out(goal: Condition, way: Support | None) -> list[Step]:
    """Return the rest of the active plans, and then the parts of the goal that they leave."""
    others = [part for part in conjuncts(goal) if not way or part != way.literal]
    steps = way.steps_left() if way else []
    return [*steps, Achieve(tuple(others))] if others else steps


def _one_action(action: Atom | HasAtom | str) -> Atom:
    steps = as_steps([action], "<observation>")
    if len(steps) != 1:
        raise InputError(f"expected one action, got {len(steps)}", hint="observe one at a time")
    return steps[0].atom
