"""Whether plans still speak a domain's language, which they may not once it has been edited."""

from collections.abc import Iterator

from ifalcon.errors import InputError, Position
from ifalcon.model.domain import Domain
from ifalcon.model.logic import OBJECT, And, Condition, Fluent, leaves
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Achieve, Do, GoalOrder, Plan


def misfit(item: Plan | GoalOrder, domain: Domain) -> str | None:
    """Return why a plan or a goal order cannot be used in a domain, or None if it can."""
    return next(_misfits(item, domain), None)


def set_aside(library: Library, domain: Domain) -> list[str]:
    """Name each plan and goal order that the agent will not use in a domain, with the reason."""
    named: list[tuple[str, Plan | GoalOrder]] = [(f"plan '{p.name}'", p) for p in library]
    named += [(f"the order of {o.first} before {o.then}", o) for o in library.orders]
    return [f"{name}: {reason}" for name, item in named if (reason := misfit(item, domain))]


def require_domain(library: Library, domain: Domain, position: Position | None = None) -> None:
    if library.domain != domain.name:
        raise InputError(
            f"this library is for the domain '{library.domain}', not '{domain.name}'",
            position,
            "use another library or, if the domain was renamed, change the library's :domain",
        )


def _misfits(item: Plan | GoalOrder, domain: Domain) -> Iterator[str]:
    if isinstance(item, GoalOrder):
        yield from _unknown_symbols(And((item.first, item.then, *item.when)), domain)
        return
    subgoals = [part for step in item.body if isinstance(step, Achieve) for part in step.goal]
    yield from _unknown_symbols(And((*item.goal, *item.when, *subgoals)), domain)
    for name, *terms in (step.atom for step in item.body if isinstance(step, Do)):
        arities = [len(action.parameters) for action in domain.alternatives.get(name, ())]
        yield from _wrong_use("action", name, len(terms), arities)
    for variable in item.variables:
        for name in variable.types:
            if name != OBJECT and name not in domain.types:
                yield f"the domain has no type '{name}'"


def _unknown_symbols(condition: Condition, domain: Domain) -> Iterator[str]:
    for leaf in leaves(condition):
        name, *terms = leaf.atom
        numeric = isinstance(leaf, Fluent)
        declared = domain.functions if numeric else domain.predicates
        arities = [len(declared[name])] if name in declared else [2] if name == "=" else []
        yield from _wrong_use("function" if numeric else "predicate", name, len(terms), arities)


def _wrong_use(kind: str, name: str, given: int, arities: list[int]) -> Iterator[str]:
    if not arities:
        yield f"the domain has no {kind} '{name}'"
    elif given not in arities:
        yield f"the {kind} '{name}' takes {arities[0]} arguments, not {given}"
