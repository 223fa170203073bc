"""Writing a learned plan out: what is bound late, and what everything is called."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count, filterfalse
from typing import NamedTuple

from ifalcon.model.domain import Action, Effect
from ifalcon.model.logic import (
    OBJECT,
    TRUE,
    And,
    Condition,
    Literal,
    Variable,
    free_variables,
    leaves,
    negate,
    substitute,
    unify,
)
from ifalcon.plans.desire import kind
from ifalcon.plans.plan import Achieve, Do, Plan, Record, Source


class Outline(NamedTuple):
    """A plan that ends with `action`, for the sake of `effect`."""

    action: Action
    effect: Effect
    context: Sequence[Condition]
    subgoals: Sequence[Condition]
    incidental: Sequence[Condition]
    destinations: Mapping[Condition, list[str]]  # Places to travel to, with their open variables.


def draft_plan(
    outline: Outline,
    types: Mapping[str, Variable],
    changing: frozenset[str],
    successes: int,
    steps: float,
) -> Plan:
    action, goal = outline.action, outline.effect.change
    assert isinstance(goal, Literal)
    context = [part for part in dict.fromkeys(outline.context) if part != negate(goal)]
    outline = _from_anywhere(outline._replace(context=context), goal)
    context = list(outline.context)
    fluent = [part for part in context if any(leaf.atom[0] in changing for leaf in leaves(part))]

    # What comes true by the way is not known beforehand, so the action binds it.
    anchored = _variables([goal, *fluent, *outline.subgoals])
    unknown = set(_variables(outline.incidental)).difference(anchored)
    context = [part for part in context if unknown.isdisjoint(free_variables(part))]

    context = _connected(context, [*action.variables, *_variables([goal, *fluent])])
    bound = set(_variables([goal, *outline.subgoals, *filterfalse(_is_inequality, context)]))
    context = [part for part in context if bound.issuperset(free_variables(part))]
    for part in context[::-1]:
        if _is_implied(part, context, [*action.variables, *_variables([goal])]):
            context.remove(part)

    # Where several places would do, choose one on setting out.
    subgoals: list[list[Condition]] = []
    for subgoal in outline.subgoals:
        fixed = _variables([goal, *fluent, *(s for s in outline.subgoals if s != subgoal)])
        late = set(outline.destinations.get(subgoal, ())).difference(fixed)
        constraints = [part for part in context if late.intersection(free_variables(part))]
        context = [part for part in context if part not in constraints]
        subgoals.append([subgoal, *constraints])

    typed = {**types, **{v.name: v for v in (*action.parameters, *outline.effect.variables)}}
    used = _variables([goal, *context, *(part for parts in subgoals for part in parts)])
    names = _readable_names(used, action.variables)

    def renamed(parts: Iterable[Condition]) -> tuple[Condition, ...]:
        return tuple(substitute(part, names) for part in parts)

    record = Record(successes, steps=round(steps, 1))
    return Plan(
        name=f"{'' if goal.positive else 'not-'}{goal.atom[0]}-by-{action.name}",
        goal=(goal,),
        when=renamed(context),
        body=(
            *(Achieve(renamed(parts)) for parts in subgoals),
            Do((action.name, *action.variables)),
        ),
        variables=tuple(
            Variable(names[name], typed[name].types)
            for name in used
            if OBJECT not in typed[name].types
        ),
        utility=round(record.reward, 3),
        origin=Source.LEARNED,
        record=record,
    )


def _from_anywhere(outline: Outline, goal: Literal) -> Outline:
    """Leave a carrier's starting place to the action, if nothing says which it should be."""
    if outline.effect.condition == TRUE:
        return outline
    changes = [e.change for e in outline.action.effects if isinstance(e.change, Literal)]
    binding = [part for part in outline.context if not _is_inequality(part)]
    for place in outline.subgoals:
        others = [each for each in outline.subgoals if each != place]
        free = set(free_variables(place)).difference(_variables([goal, *binding, *others]))
        if free and negate(place) in changes and kind(place) in map(kind, changes):
            context = [part for part in outline.context if free.isdisjoint(free_variables(part))]
            return outline._replace(context=context, subgoals=others)
    return outline


def _is_inequality(part: Condition) -> bool:
    return isinstance(part, Literal) and part.atom[0] == "=" and not part.positive


def _variables(parts: Iterable[Condition]) -> list[str]:
    return free_variables(And(tuple(parts)))


def _connected(context: list[Condition], variables: list[str]) -> list[Condition]:
    """Leave out the parts that share no variable, however indirectly, with the rest of a plan."""
    reached, size = set(variables), -1
    while size < len(reached):
        size = len(reached)
        for names in map(free_variables, context):
            reached.update(names if reached.intersection(names) else ())
    return [part for part in context if reached.issuperset(free_variables(part))]


def _is_implied(part: Condition, context: list[Condition], shared: list[str]) -> bool:
    """Return whether another part says the same, but for variables that nothing else uses."""
    others = [each for each in context if each != part]
    fixed = {name: name for name in (*shared, *_variables(others))}
    return any(unify(part, other, fixed) is not None for other in others)


def _readable_names(used: list[str], reserved: Sequence[str]) -> dict[str, str]:
    """Give each variable pulled up from a subgoal its short name, numbered if that is taken."""
    names = {name: name for name in (*reserved, *used) if " " not in name}
    for name in used:
        stem = name.split()[0]
        choices = (f"{stem}{'' if number == 1 else number}" for number in count(1))
        names.setdefault(name, next(each for each in choices if each not in names.values()))
    return names
