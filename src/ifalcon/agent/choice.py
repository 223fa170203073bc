"""Choosing a binding: the network picks the plan, and a look at the work left picks its objects."""

import math
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from ifalcon.agent.estimates import UNPLANNED, UNSEEN, Estimator
from ifalcon.model.logic import Binding, Condition, substitute
from ifalcon.model.parts import Parts
from ifalcon.plans.desire import Agenda, Desire
from ifalcon.plans.plan import Source
from ifalcon.plans.recipe import OpenSubgoal, Recipe, Values
from ifalcon.plans.selection import Candidate, Selector
from ifalcon.search.routes import Routes

_DEPTHS = (2, 4, 7)  # Levels of subgoals to look into, deeper while no binding is seen to work.


class Option(NamedTuple):
    """A plan with values for its variables."""

    candidate: Candidate
    values: Values

    @property
    def binding(self) -> dict[str, str]:
        return dict(zip(self.candidate.recipe.names, self.values, strict=True))

    @property
    def aim(self) -> tuple[int, Values]:
        """The plan's node, with the values of its goal's variables alone."""
        return self.candidate.node, self.values[: self.candidate.recipe.goal_width]

    @property
    def goal(self) -> list[Condition]:
        binding = self.binding
        return [substitute(part, binding) for part in self.candidate.plan.goal]


class Chooser:
    def __init__(self, selector: Selector, routes: Routes, breadth: int) -> None:
        self.selector, self.breadth = selector, breadth
        self.estimator = Estimator(selector, routes)
        self._persistence = min(breadth**2, 1000)  # Bindings to scan while all look hopeless.
        self.hopeless = 0  # Bindings looked at in vain, which a fuller context would have spared.
        self._records: dict[tuple[Recipe, int], float] = {}  # The least work ever needed.

    def choose(
        self,
        desire: Desire,
        agenda: Agenda | None,
        barred: Callable[[Candidate, Values], bool],
        vigilance: float | None = None,
    ) -> Option | None:
        """Return the most active plan that has a binding not barred, with its cheapest binding.

        A learned plan whose subgoals seem out of reach is reset, unless all the others are too.
        """
        fallback = None
        for candidate, bindings in self.selector.resonate(desire, agenda, vigilance):
            _, plan, recipe, _, _ = candidate
            for values in bindings:
                if barred(candidate, values):
                    continue
                if not recipe.delegates:
                    return Option(candidate, values)
                others = (each for each in bindings if not barred(candidate, each))
                second, trusted = next(others, None), plan.origin is not Source.LEARNED
                if second is None and (trusted or self._is_only(desire, vigilance)):
                    return Option(candidate, values)
                rivals = chain([values], () if second is None else [second], others)
                ways = (dict(zip(recipe.names, each, strict=True)) for each in rivals)
                self.estimator.begin(desire.only)
                best, work = self._cheapest(recipe, ways, 0, self.breadth)
                option = Option(candidate, tuple(best.values()))
                if trusted or work < UNSEEN:
                    return option
                fallback = fallback or (option if work < math.inf else None)
                break
        return fallback

    def complete(
        self,
        recipe: Recipe,
        place: int,
        subgoal: OpenSubgoal,
        binding: Binding,
        barred: Callable[[Values], bool],
    ) -> Binding | None:
        """Bind a subgoal's free variables so that the rest of the body is cheapest, if any fit."""
        self.estimator.begin(None)
        ways = self.estimator.completions(subgoal, binding)
        ways = (way for way in ways if not barred(tuple(way.values())))
        return self._cheapest(recipe, ways, place, self._persistence)[0] or None

    def easiest_first(self, ways: list[Parts]) -> list[Parts]:
        self.estimator.begin(None)
        return sorted(ways, key=lambda parts: self.estimator.total(parts, _DEPTHS[1]))

    def is_planned(self, parts: Parts) -> bool:
        """Return whether plans and routes seem to reach all of some goals."""
        self.estimator.begin(None)
        return self.estimator.total(parts, _DEPTHS[1]) < UNPLANNED

    def _is_only(self, desire: Desire, vigilance: float | None) -> bool:
        ranking = self.selector.ranking(desire, vigilance)
        return len(ranking) == 1 and len(ranking[0]) == 1

    def _cheapest(
        self, recipe: Recipe, ways: Iterator[Binding], start: int, breadth: int
    ) -> tuple[Binding, float]:
        """Compare `breadth` bindings, or stop at one as cheap as any that there has ever been."""
        estimator, key = self.estimator, (recipe, start)
        record = self._records.get(key, -1)
        best: Binding = {}
        least, seen = math.inf, list[Binding]()
        for depth in _DEPTHS:
            again, seen, least = seen, [], math.inf
            for binding in again or islice(ways, self._persistence):
                seen.append(binding)
                work = estimator.work(recipe, binding, depth, start)
                self.hopeless += work >= UNPLANNED
                if work < least or not best:
                    best, least = binding, work
                enough = least < UNSEEN and len(seen) >= breadth
                if least <= record or enough or estimator.effort <= 0:
                    break
            if not UNSEEN <= least < UNPLANNED or estimator.effort <= 0:
                break
        if least < self._records.get(key, UNSEEN):
            self._records[key] = least
        return best, least
