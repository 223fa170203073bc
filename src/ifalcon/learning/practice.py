"""The agent's own examples: short solutions of one goal at a time, from varied states."""

import random
from collections.abc import Iterator

from ifalcon.agent.rehearsal import Stage
from ifalcon.learning.explanation import Run, instance
from ifalcon.model.logic import Condition, Literal, Variable
from ifalcon.search.budget import Budget, Outcome
from ifalcon.search.lookahead import Lookahead

_EXPANSIONS = 4000  # A goal that needs more makes no short plan.
_GOALS = 8  # Taken in a row, before going back to the start.
_MISSES = 2
_DRILLS = 3
_WALK = 8


class Practice:
    """Exercises on one problem, which is grounded once for all of them."""

    def __init__(self, stage: Stage, rng: random.Random, budget: Budget) -> None:
        self.stage, self.rng, self.budget = stage, rng, budget
        self._subgoals: dict[Literal, tuple[Variable, ...]] = {}
        stage.reset()
        self._lookahead = Lookahead(stage.beliefs, stage.problem.goal, shortest=True)
        self._lookahead.advance(budget, _EXPANSIONS // 10)

    def exercises(self) -> Iterator[Run]:
        """Yield explained runs from the start, then from after a random walk, for rarer plans."""
        stage = self.stage
        stage.reset()
        yield from self.carry_on()
        stage.reset()
        for _ in range(self.rng.randint(1, _WALK)):
            if options := stage.dynamics.options():
                action = self.rng.choice(options).action  # Or travel would crowd out the rest.
                stage.dynamics.apply(self.rng.choice([o for o in options if o.action is action]))
        yield from self.carry_on()

    def carry_on(self) -> Iterator[Run]:
        """Yield explained runs from where the stage stands, for goals in a random order."""
        holds = self.stage.dynamics.holds
        goals = list(self.stage.goals)
        self.rng.shuffle(goals)
        unmet = (goal for goal in goals if not holds(goal))
        misses = 0
        for _, goal in zip(range(_GOALS), unmet, strict=False):
            if run := self._achieve(self._lookahead, goal):
                yield run
            elif (misses := misses + 1) == _MISSES:
                break
        yield from self._drills()

    def _drills(self) -> Iterator[Run]:
        """Pursue subgoals for random objects, since a search for a goal avoids their hard cases."""
        beliefs, kinds = self.stage.beliefs, list(self._subgoals.items())
        for subgoal, variables in self.rng.sample(kinds, min(len(kinds), _DRILLS)):
            objects = {v.name: list(beliefs.members(v.types)) for v in variables}
            tries = ({name: self.rng.choice(objects[name]) for name in objects} for _ in range(8))
            goals = [instance(subgoal, binding) for binding in tries]
            if all(map(beliefs.satisfies, goals)):  # Earlier work has met them all.
                self.stage.reset()
            goal = next((goal for goal in goals if not beliefs.satisfies(goal)), None)
            if goal and (run := self._achieve(Lookahead(beliefs, goal, shortest=True), goal)):
                yield run

    def _achieve(self, lookahead: Lookahead, goal: Condition) -> Run | None:
        dynamics = self.stage.dynamics
        lookahead.restart(dynamics.beliefs, goal, seed=self.rng.getrandbits(31))
        result = lookahead.advance(self.budget, _EXPANSIONS)
        if result.outcome is not Outcome.SOLVED:
            return None
        run = Run(dynamics, result.steps, [goal])
        for literal in run.reached:
            run.explain(literal, 0, run.length)
        for node in run.explanations:
            if instance(node.goal, node.cause.binding) != goal and not node.travel:
                action, effect, *_ = node.cause
                self._subgoals[node.goal] = (*action.parameters, *effect.variables)
        dynamics.run(result.steps)
        return run
