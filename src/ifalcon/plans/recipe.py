"""A plan made ready to run: the joins that find its bindings."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.logic import (
    And,
    Binding,
    Condition,
    Literal,
    Variable,
    conjunction,
    free_variables,
    is_variable,
    leaves,
    unify,
)
from ifalcon.model.matching import Query
from ifalcon.plans.desire import Agenda, Desire, kind
from ifalcon.plans.plan import Achieve, Plan, Step

type Values = tuple[str, ...]


class OpenSubgoal(NamedTuple):
    """A subgoal with variables that are bound only when it is posted."""

    given: list[str]
    sought: list[str]
    targets: tuple[Condition, ...]  # The parts that actions can change; the rest only constrain.
    met: Query
    allowed: Query


class Recipe:
    """What follows from a plan's content alone, and so can be shared by all who hold the plan.

    Selection binds `names`: the variables of the goal, and those of the context that the body uses.
    """

    def __init__(
        self,
        goal: tuple[Condition, ...],
        when: tuple[Condition, ...],
        body: tuple[Step, ...],
        variables: tuple[Variable, ...],
    ) -> None:
        self.goal, self.when, self.body = goal, when, body
        self.kinds = [kind(part) for part in goal]
        self._types = {variable.name: variable for variable in variables}
        self._context = free_variables(And(when))
        self.step_variables = [step.variables for step in body]
        used = {name for names in self.step_variables for name in names}
        in_goal = free_variables(And(goal))
        self.goal_width = len(in_goal)
        self.names = list(dict.fromkeys(in_goal + [n for n in self._context if n in used]))
        self.literal = goal[0] if len(goal) == 1 and isinstance(goal[0], Literal) else None
        self.recurs = bool(goal and body) and body[-1] == Achieve(goal)
        self.delegates = any(isinstance(step, Achieve) for step in body[: -self.recurs or None])
        self._queries: dict[tuple[tuple[str, ...], tuple[Condition, ...]], Query] = {}
        self._open: dict[frozenset[str], dict[int, OpenSubgoal]] = {}

    @staticmethod
    def of(plan: Plan) -> Recipe:
        return _shared(*plan.content)

    def exact(self, desire: Desire, agenda: Agenda | None, beliefs: Beliefs) -> Iterator[Values]:
        """Yield the bindings under which the goal is wanted and unmet, and the context holds."""
        if self.literal is None:
            join = desire.compiled.get(self)
            if join is None:  # Placing the goal in the desire costs far more than the join.
                join = desire.compiled[self] = list(self._joins(desire, 0, 0))
            if len(join) == 1:
                return join[0][0].over(beliefs)(*join[0][1])  # type: ignore[no-any-return]
            return (values for query, given in join for values in query.over(beliefs)(*given))
        if agenda is not None:
            return self._from_agenda.over(beliefs)(agenda.ready[self.literal.positive])
        if isinstance(desire.only, Literal):
            return self._from_literal.over(beliefs)(*desire.only.atom[1:])
        return self.partial(desire, beliefs, 0, 0)

    def partial(
        self, desire: Desire, beliefs: Beliefs, unwanted: int, unmet: int
    ) -> Iterator[Values]:
        """As `exact`, but excusing so many parts of the goal, and so many of the context."""
        for query, given in self._joins(desire, unwanted, unmet):
            yield from query.over(beliefs)(*given)

    def _joins(self, desire: Desire, unwanted: int, unmet: int) -> Iterator[tuple[Query, Values]]:
        for binding in _placements(self.goal, desire.parts, {}, unwanted):
            for context in combinations(self.when, len(self.when) - unmet):
                key = tuple(binding), context
                if key not in self._queries:
                    self._queries[key] = self._query(context, self.typed(binding))
                yield self._queries[key], tuple(binding.values())

    def open_subgoals(self, changing: frozenset[str]) -> dict[int, OpenSubgoal]:
        """Return, by their place in the body, the subgoals that bind variables."""
        if changing not in self._open:
            found = self._open[changing] = {}
            bound = set(self.names)
            for place, step in enumerate(self.body):
                sought = [name for name in step.variables if name not in bound]
                if sought and isinstance(step, Achieve):
                    found[place] = self._open_subgoal(step, sought, changing)
                bound.update(sought)
        return self._open[changing]

    def typed(self, names: Iterable[str]) -> list[Variable]:
        return [self._types.get(name) or Variable(name) for name in names]

    @cached_property
    def _from_agenda(self) -> Query:
        assert self.literal
        return self._query(self.when, [], among=self.literal.atom)

    @cached_property
    def _from_literal(self) -> Query:
        """Takes the terms of the wanted atom, which must repeat the goal's objects and repeats."""
        assert self.literal
        given: list[str] = []
        equalities = []
        for place, term in enumerate(self.literal.atom[1:]):
            if is_variable(term) and term not in given:
                given.append(term)
            else:
                given.append(f"? {place}")
                equalities.append(Literal(("=", given[-1], term)))
        return self._query((*equalities, *self.when), self.typed(given))

    def _query(
        self, context: Sequence[Condition], given: list[Variable], among: Values | None = None
    ) -> Query:
        met = conjunction(self.goal) if self.goal else None
        hidden = self.typed(name for name in self._context if name not in self.names)
        return Query(And(tuple(context)), given, self.typed(self.names), hidden, among, met)

    def _open_subgoal(
        self, step: Achieve, sought: list[str], changing: frozenset[str]
    ) -> OpenSubgoal:
        given = [name for name in step.variables if name not in sought]
        fixed = [p for p in step.goal if all(leaf.atom[0] not in changing for leaf in leaves(p))]
        targets = tuple(part for part in step.goal if part not in fixed)
        scope = self.typed(given), self.typed(sought)
        met, allowed = Query(And(step.goal), *scope), Query(And(tuple(fixed)), *scope)
        return OpenSubgoal(given, sought, targets, met, allowed)


_shared = lru_cache(maxsize=2**15)(Recipe)


def _placements(
    goal: Sequence[Condition], wanted: Sequence[Condition], binding: Binding, excused: int
) -> Iterator[Binding]:
    """Yield the bindings under which all but at most `excused` parts of a goal are wanted."""
    pending = [(0, binding, excused)]
    while pending:
        place, binding, excused = pending.pop()
        if place == len(goal):
            yield binding
            continue
        part = goal[place]
        if free_variables(part):
            fits = [unify(part, each, binding) for each in wanted if kind(each) == kind(part)]
        else:
            fits = [dict(binding)] if part in wanted else []
        if excused and binding not in fits:
            pending.append((place + 1, binding, excused - 1))
        pending += [(place + 1, fit, excused) for fit in reversed(fits) if fit is not None]
