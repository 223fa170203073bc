"""A quick guess at the work in a plan, by following its subgoals through the library."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import chain

from ifalcon.model.logic import Atom, Binding, Condition, Literal, ground, substitute
from ifalcon.model.matching import holds
from ifalcon.model.parts import Parts, is_compound
from ifalcon.plans.desire import Desire, kind
from ifalcon.plans.plan import Do
from ifalcon.plans.recipe import OpenSubgoal, Recipe
from ifalcon.plans.selection import Selector
from ifalcon.search.routes import Routes

UNSEEN = 1e7
"""The least estimate for work that goes deeper than was looked."""

UNPLANNED = 1e11
"""The least estimate for work that no plan answers. It is infinite where no route leads."""

_RECURSION = 2.0  # The guess where depth has no bound: a compound goal, or one like the plan's own.
_EFFORT = 4000  # Plans to look into for one choice.

type Moved = dict[Atom, Atom]
"""Where the steps so far would leave each traveller."""


class Estimator:
    def __init__(self, selector: Selector, routes: Routes) -> None:
        self.selector, self.routes, self.beliefs = selector, routes, selector.beliefs
        self.estimates = 0  # Of bodies, so far: a measure of thought that no clock sways.
        self.begin(None)

    def begin(self, goal: Condition | None) -> None:
        """Start on a choice in the present beliefs. A way to `goal` must not pass through it."""
        self._goal = goal
        self._known: dict[tuple[Condition, int], float] = {}
        self.effort = _EFFORT

    def work(
        self,
        recipe: Recipe,
        binding: Binding,
        depth: int,
        start: int = 0,
        moved: Moved | None = None,
    ) -> float:
        """Estimate a body from the step `start`, looking `depth` levels into its subgoals."""
        self.estimates += 1
        late = recipe.open_subgoals(self.beliefs.domain.changing)
        moved = {} if moved is None else moved
        work = 0.0
        for place in range(start, len(recipe.body) - recipe.recurs):
            step = recipe.body[place]
            if isinstance(step, Do):
                work += 1
            elif all(name in binding for name in recipe.step_variables[place]):
                for part in step.goal:
                    work += self._subgoal(recipe.kinds, part, binding, depth, moved)
            elif place in late and all(name in binding for name in late[place].given):
                ways = self.completions(late[place], binding)
                rests = (self.work(recipe, way, depth, place, dict(moved)) for way in ways)
                return work + self._first_sound(rests)
            if work >= UNPLANNED:
                break
        return work

    def total(self, goals: Parts, depth: int) -> float:
        """Estimate the work for some ground goals."""
        return sum(self._subgoal((), goal, {}, depth, {}) for goal in goals)

    def completions(self, subgoal: OpenSubgoal, binding: Binding) -> Iterator[Binding]:
        """Yield values for a subgoal's free variables, first those under which it holds."""
        given = [binding[name] for name in subgoal.given]
        met, allowed = subgoal.met.over(self.beliefs), subgoal.allowed.over(self.beliefs)
        for values in chain(met(*given), allowed(*given)):
            yield {**binding, **dict(zip(subgoal.sought, values, strict=True))}

    def _subgoal(
        self,
        kinds: Sequence[Hashable],
        pattern: Condition,
        binding: Binding,
        depth: int,
        moved: Moved,
    ) -> float:
        if isinstance(pattern, Literal):
            atom = ground(pattern.atom, binding)
            if pattern.positive and (trip := self._trip(atom, moved)) is not None:
                return trip
            goal: Condition = Literal(atom, pattern.positive)
        else:
            goal = substitute(pattern, binding)
        if holds(goal, self.beliefs):
            return 0
        if goal == self._goal:
            return UNPLANNED
        if kind(goal) in kinds or is_compound(goal, self.beliefs):
            return _RECURSION
        if not depth:
            return UNSEEN
        if (goal, depth) not in self._known:
            self._known[goal, depth] = self._first_sound(
                self.work(way, dict(zip(way.names, values, strict=True)), depth - 1, 0, dict(moved))
                for candidate, bindings in self.selector.resonate(Desire((goal,)))
                for way in [candidate.recipe]
                for values in bindings
            )
        return self._known[goal, depth]

    def _first_sound(self, estimates: Iterator[float]) -> float:
        """Return the first estimate that sees its work to the end, or else the least."""
        least = UNPLANNED
        for estimate in estimates:
            self.effort -= 1
            least = min(least, estimate)
            if least < UNSEEN or self.effort <= 0:
                return min(least, UNSEEN)
        return least

    def _trip(self, place: Atom, moved: Moved) -> float | None:
        routes = self.routes
        if not routes.is_place(place):
            return None
        traveller = routes.positions[place[0]].traveller(place)
        source = moved.get(traveller) or routes.whereabouts(place)
        if source is None:
            return None
        moved[traveller] = place
        return routes.distance(source, place)
