"""Finding the plans of a library that cannot do their job in a domain, with no problem at hand."""

from collections.abc import Iterator
from typing import NamedTuple

from ifalcon.model.domain import Action, Domain
from ifalcon.model.logic import (
    And,
    Condition,
    Literal,
    conjunction,
    conjuncts,
    free_variables,
    is_variable,
    leaves,
    negate,
    required_literals,
    substitute,
)
from ifalcon.plans.aims import misses_goal
from ifalcon.plans.fit import misfit
from ifalcon.plans.foresight import Knowledge, schemas
from ifalcon.plans.library import Library
from ifalcon.plans.loops import Loops
from ifalcon.plans.plan import Achieve, Do, GoalOrder, Plan


class Flaw(NamedTuple):
    item: Plan | GoalOrder
    reason: str

    def __str__(self) -> str:
        if isinstance(self.item, Plan):
            return f"plan '{self.item.name}' {self.reason}"
        return f"the order of {self.item.first} before {self.item.then} {self.reason}"


def check_library(library: Library, domain: Domain) -> list[Flaw]:
    """Return the first flaw of each goal order and plan that has one."""
    plans = list(library)
    items: list[Plan | GoalOrder] = [*library.orders, *plans]
    loops = Loops([plan for plan in plans if not misfit(plan, domain)], domain)
    found = ((item, next(_reasons(item, domain, loops), None)) for item in items)
    return [Flaw(item, reason) for item, reason in found if reason]


def _reasons(item: Plan | GoalOrder, domain: Domain, loops: Loops) -> Iterator[str]:
    """Each test may take for granted that those before it found nothing."""
    if reason := misfit(item, domain):
        yield f"does not fit: {reason}"
    if isinstance(item, Plan):
        known = Knowledge(domain)
        yield from (f"is never chosen: {reason}" for reason in _enter(item, known))
        start = known.fork()
        yield from (f"cannot run: {reason}" for reason in _run(item, known))
        if reason := loops.through(item, start):
            yield f"loops: {reason}"
        if misses_goal(item, known):
            yield f"cannot achieve its goal: no step brings {conjunction(item.goal)} about"


def _enter(plan: Plan, known: Knowledge) -> Iterator[str]:
    """Learn what holds when a plan is chosen: its context, and not yet its goal."""
    for name, types in plan.variables:
        known.restrict(name, types)
    yield from _wrong_types((*plan.goal, *plan.when), known)
    known.assume(plan.when)
    for part in plan.when:
        if known.value(part) is False:
            yield f"{part} cannot hold in its context"
    if plan.goal and known.value(And(plan.goal)):
        yield "its context says that its goal already holds"
    if len(plan.goal) == 1:
        known.assume([negate(plan.goal[0])])


def _run(plan: Plan, known: Knowledge) -> Iterator[str]:
    yield from _missing_marks(plan, known.domain)
    for number, step in enumerate(plan.body, 1):
        reasons = _post(step, known) if isinstance(step, Achieve) else _take(step, known)
        yield from (f"at step {number}, {step}, {reason}" for reason in reasons)


def _post(step: Achieve, known: Knowledge) -> Iterator[str]:
    yield from _wrong_types(step.goal, known)
    if not known.value(And(step.goal)):
        known.forget()
    for part in step.goal:
        if known.value(part) is False:
            yield f"{part} is false and no action changes it"
    known.assume(step.goal)


def _take(step: Do, known: Knowledge) -> Iterator[str]:
    options = schemas(step, known.domain)
    obstacles = [_obstacle(action, binding, known.fork()) for action, binding in options]
    open_ones = [option for option, why in zip(options, obstacles, strict=True) if not why]
    if not open_ones:
        yield obstacles[0]
    if len(open_ones) == 1:
        action, binding = open_ones[0]
        known.mistyped(binding.values(), action.parameters)
        known.assume([substitute(action.precondition, binding)])
    known.act(open_ones)


def _obstacle(action: Action, binding: dict[str, str], known: Knowledge) -> str:
    if wrong := known.mistyped(binding.values(), action.parameters):
        return f"{wrong.name} would have to be of type {' or '.join(wrong.types)}, and is not"
    for part in conjuncts(substitute(action.precondition, binding)):
        if known.value(part) is False:
            return f"the precondition {part} is false by then"
        known.assume([part])
    return ""


def _wrong_types(parts: tuple[Condition, ...], known: Knowledge) -> Iterator[str]:
    for literal in required_literals(And(parts)):
        name, *terms = literal.atom
        declared = known.domain.predicates.get(name)
        if literal.positive and declared and (wrong := known.mistyped(terms, declared)):
            types = " or ".join(wrong.types)
            yield f"in {literal}, {wrong.name} would have to be of type {types}, and is not"


def _missing_marks(plan: Plan, domain: Domain) -> Iterator[str]:
    """Find a variable that is once written without its question mark, and so names an object."""
    steps = (step.goal if isinstance(step, Achieve) else [Literal(step.atom)] for step in plan.body)
    whole = And((*plan.goal, *plan.when, *(part for parts in steps for part in parts)))
    variables = set(free_variables(whole))
    for term in (term for leaf in leaves(whole) for term in leaf.atom[1:]):
        if not is_variable(term) and f"?{term}" in variables and term not in domain.constants:
            yield f"'{term}' is no constant of the domain; did you mean ?{term}?"
