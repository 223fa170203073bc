"""Choosing a binding: the network picks the plan, and a look at the work left picks its objects."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from ifalcon.model.logic import Atom, Binding, Condition, Literal, ground, substitute
from ifalcon.model.matching import holds
from ifalcon.plans.desire import Agenda, Desire
from ifalcon.plans.plan import Do
from ifalcon.plans.recipe import OpenSubgoal, Recipe, Values
from ifalcon.plans.selection import Candidate, Selector
from ifalcon.search.routes import Routes

_DEPTH = 2  # Levels of subgoals that an estimate follows through the library.
_DISTANT = 2.0  # The guess for a subgoal below that depth.
_UNPLANNED = 1e6  # The guess for one that no plan answers.


class Option(NamedTuple):
    """A plan with values for its variables."""

    candidate: Candidate
    values: Values

    @property
    def binding(self) -> dict[str, str]:
        return dict(zip(self.candidate.recipe.names, self.values, strict=True))

    @property
    def goal(self) -> list[Condition]:
        binding = self.binding
        return [substitute(part, binding) for part in self.candidate.plan.goal]


class Chooser:
    def __init__(self, selector: Selector, routes: Routes, breadth: int) -> None:
        self.selector, self.routes, self.breadth = selector, routes, breadth
        self.beliefs = selector.beliefs
        self._persistence = min(breadth**2, 1000)  # Bindings to scan while all look hopeless.
        self._cheapest: dict[Recipe, float] = {}  # The least work that a recipe has ever needed.

    def choose(
        self,
        desire: Desire,
        agenda: Agenda | None,
        barred: Callable[[int, Values], bool],
        vigilance: float | None = None,
    ) -> Option | None:
        """Return the most active plan that has a binding not barred, with its cheapest binding."""
        for candidate, bindings in self.selector.resonate(desire, agenda, vigilance):
            for values in bindings:
                if barred(candidate.node, values):
                    continue
                if candidate.recipe.delegates:
                    node = candidate.node
                    others = (each for each in bindings if not barred(node, each))
                    cheapest = self._cheapest_of(candidate.recipe, values, others)
                    if cheapest is None:
                        break
                    values = cheapest
                return Option(candidate, values)
        return None

    def complete(self, subgoal: OpenSubgoal, binding: Binding) -> Binding | None:
        """Bind a subgoal's free variables so that it is cheapest to reach, if any values fit."""
        given = [binding[name] for name in subgoal.given]
        for values in subgoal.met.over(self.beliefs)(*given):
            return dict(zip(subgoal.sought, values, strict=True))
        best, least = None, math.inf
        allowed = subgoal.allowed.over(self.beliefs)(*given)
        for values in islice(allowed, self._persistence):
            extended = {**binding, **dict(zip(subgoal.sought, values, strict=True))}
            work = self._subgoal_work(subgoal.targets, extended, _DEPTH, {})
            if best is None or work < least:
                best, least = extended, work
                if work <= 1:
                    break
        return best

    def _cheapest_of(
        self, recipe: Recipe, first: Values, others: Iterator[Values]
    ) -> Values | None:
        second = next(others, None)
        if second is None:
            return first
        best, least, record = None, math.inf, self._cheapest.get(recipe, -1)
        for count, values in enumerate(chain((first, second), others), 1):
            work = self._work(recipe, values, _DEPTH, {})
            if work < least:
                best, least = values, work
            if least <= record or count >= (
                self.breadth if least < _UNPLANNED else self._persistence
            ):
                break
        if least < self._cheapest.get(recipe, _UNPLANNED):
            self._cheapest[recipe] = least
        return best

    def _work(self, recipe: Recipe, values: Values, depth: int, moved: dict[Atom, Atom]) -> float:
        """Estimate a body's cost. `moved` follows the travellers along it."""
        binding = dict(zip(recipe.names, values, strict=True))
        late = recipe.open_subgoals(self.beliefs.domain.changing)
        work = 0.0
        for place, step in enumerate(recipe.body):
            if isinstance(step, Do) or place in late or (recipe.recurs and step is recipe.body[-1]):
                work += 1
            elif all(name in binding for name in recipe.step_variables[place]):
                work += self._subgoal_work(step.goal, binding, depth, moved)
        return work

    def _subgoal_work(
        self, parts: Iterable[Condition], binding: Binding, depth: int, moved: dict[Atom, Atom]
    ) -> float:
        work = 0.0
        for part in parts:
            if isinstance(part, Literal):
                part = Literal(ground(part.atom, binding), part.positive)
                if part.positive and (trip := self._trip(part.atom, moved)) is not None:
                    work += trip
                    continue
            else:
                part = substitute(part, binding)
            if not holds(part, self.beliefs):
                work += self._plan_work(part, depth, moved) if depth else _DISTANT
        return work

    def _trip(self, place: Atom, moved: dict[Atom, Atom]) -> float | None:
        routes = self.routes
        if not routes.is_place(place):
            return None
        traveller = routes.positions[place[0]].traveller(place)
        source = moved.get(traveller) or routes.whereabouts(place)
        if source is None:
            return None
        moved[traveller] = place
        return routes.distance(source, place)

    def _plan_work(self, goal: Condition, depth: int, moved: dict[Atom, Atom]) -> float:
        for candidate, bindings in self.selector.resonate(Desire((goal,))):
            for values in bindings:
                return self._work(candidate.recipe, values, depth - 1, moved)
        return _UNPLANNED
