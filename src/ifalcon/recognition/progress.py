"""How much nearer the observations bring each goal, by an action model.

An observation implies the steps of a relaxed plan to its precondition. A goal's distance is the
length of its relaxed plan from all the facts that have held so far.
"""

import math
from collections.abc import Collection, Sequence

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import Condition
from ifalcon.recognition.relaxed import RelaxedPlanner, ground_for, members

# Weights in the log-likelihood, the same in every domain.
_USEFUL = 1.5  # Of an observation that, with the steps it implies, is all on the way to the goal.
_SUBGOAL = 1.5  # Of one that is the first to give a fact that the goal's relaxed plan needs.
_GOAL = 0.8  # Of one that makes a part of the goal true.
_COVERAGE = 1.5
_UNDONE = 0.3  # Of each step that has to be taken again.
_UNFINISHED = 0.3  # The chance that the observations stop before the agent does.


class Progress:
    """The estimated course of an observed agent, and where that leaves each goal."""

    def __init__(self, beliefs: Beliefs, goals: Sequence[Condition]) -> None:
        self._grounding = ground_for(beliefs, goals)
        self._planner = RelaxedPlanner(self._grounding, beliefs)
        self._goals: list[list[int]] = []
        for goal in goals:
            facts = self._grounding.goal(goal)
            assert facts is not None
            self._goals.append(facts.tolist())
        derived = self._planner.task.derived
        self._derived = frozenset(derived[derived[0] :])
        self._ever = set(self._planner.start)  # The facts that have held.
        self._still = set(self._ever)  # Those of them that no observed action has since undone.
        self._seen = self._taken = 0  # Steps observed; and with those implied.
        self._merits = [0.0] * len(goals)  # The terms that are sums over the observations.
        self._explored: frozenset[int] | None = None
        self.distances = self._distances_from(self._ever)

    def observe(self, alternatives: Sequence[GroundAction]) -> list[float] | None:
        """Take in one of some actions of one name, and return how much nearer each goal is.

        Return None for an action that can never be taken, or that no goal has a use for.
        """
        planner = self._planner
        self._explore(self._ever)
        ways = [
            (action, rules)
            for action in self._grounding.actions(alternatives).tolist()
            if (rules := planner.plan(members(planner.task.needs, action))) is not None
        ]
        if not ways:
            return None
        action, implied = min(ways, key=lambda way: planner.length(way[1]))
        subgoals = list(map(self._subgoals, self._goals))
        ever, still = set(self._ever), set(self._still)
        given = self._take(action, implied)
        steps = 1 + planner.length(implied)
        self._seen, self._taken = self._seen + 1, self._taken + steps
        before, self.distances = self.distances, self._distances_from(self._ever)
        nearer = []
        for place, (old, new) in enumerate(zip(before, self.distances, strict=True)):
            # Relaxed plans are not the shortest, so a difference of two may overshoot either way.
            gain = min(old - new, steps) if old > new else 0
            needed = not subgoals[place].isdisjoint(given - ever)
            self._merits[place] += (
                _USEFUL * gain / steps  # So a spurious action, however far off, counts only once.
                + _SUBGOAL * needed
                + _GOAL * (not (given - still).isdisjoint(self._goals[place]))
            )
            nearer.append(max(gain, int(needed)))
        return nearer

    def log_likelihoods(self) -> list[float]:
        """Return how well each goal explains the observations, up to a constant."""
        now = self._distances_from(self._still)
        return [
            merit
            + _COVERAGE * self._coverage(left)
            - _UNDONE * min(max(again - left, 0), self._taken + left)
            if left < math.inf
            else -math.inf
            for merit, left, again in zip(self._merits, self.distances, now, strict=True)
        ]

    def _coverage(self, left: float) -> float:
        """Return the log of the chance to see just these steps of a plan with `left` more.

        They are a sample either of the whole plan, or of the part until some moment.
        """
        if not self._seen:
            return 0
        of_whole = math.exp(self._samples(self._taken) - self._samples(self._taken + left))
        return math.log((1 - _UNFINISHED) * of_whole + _UNFINISHED / (1 + left))

    def _samples(self, length: float) -> float:
        """Return the log of the number of ways to draw the steps seen, in order, from a plan."""
        return math.lgamma(length + 1) - math.lgamma(length - self._seen + 1)

    def _subgoals(self, goal: list[int]) -> set[int]:
        """Return the facts that a goal and its relaxed plan need, as last explored."""
        needs = self._planner.task.needs
        return set(goal).union(*(members(needs, rule) for rule in self._planner.plan(goal) or ()))

    def _take(self, action: int, implied: list[int]) -> set[int]:
        """Move on past an action, and return the facts that it gives."""
        task = self._planner.task
        # The implied steps are a guess, so what they would undo is left alone.
        held = {fact for rule in implied for fact in members(task.gives, rule)}
        held = held.union(members(task.needs, action)) - self._derived
        self._still |= held
        possible = self._still | self._derived
        fired = [action] + [
            effect
            for effect in range(task.effects[action], task.effects[action + 1])
            if possible.issuperset(members(task.needs, effect))
        ]
        changes = [change for rule in fired for change in members(task.changes, rule)]
        given = {fact for rule in fired for fact in members(task.gives, rule)}
        self._still -= {~change if change < 0 else task.negation[change] for change in changes}
        self._still |= given
        self._ever |= held | given
        return given

    def _distances_from(self, facts: Collection[int]) -> list[float]:
        self._explore(facts)
        plans = map(self._planner.plan, self._goals)
        return [math.inf if rules is None else self._planner.length(rules) for rules in plans]

    def _explore(self, facts: Collection[int]) -> None:
        if facts != self._explored:
            self._explored = frozenset(facts)
            self._planner.explore(facts)
