"""Ground conditions taken apart: into all that they require, and into the ways to meet them."""

from collections.abc import Iterator
from itertools import islice

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.logic import (
    And,
    Comparison,
    Condition,
    Exists,
    ForAll,
    Literal,
    Or,
    conjuncts,
    leaves,
    negate,
    substitute,
)
from ifalcon.model.matching import Query, holds

type Parts = tuple[Condition, ...]

_MAX_INSTANCES = 100_000  # A `forall` with more stays whole.
_MAX_DEPTH = 12  # Of derived predicates that rest on others.


def is_compound(condition: Condition, beliefs: Beliefs) -> bool:
    """Return whether a condition can only come true through others."""
    if isinstance(condition, Literal):
        return condition.atom[0] in beliefs.domain.derived
    return not isinstance(condition, Comparison)


def requirements(condition: Condition, beliefs: Beliefs) -> Parts:
    """Return the conjuncts, with each `forall` spelled out for the objects that it concerns."""
    parts: list[Condition] = []
    for part in conjuncts(condition):
        if isinstance(part, ForAll):
            doubts = _instances(Exists(part.variables, negate(part.body)), beliefs)
            instances = [negate(doubt) for doubt in islice(doubts, _MAX_INSTANCES)]
            if len(instances) < _MAX_INSTANCES:
                parts += requirements(And(tuple(instances)), beliefs)
                continue
        parts.append(part)
    return tuple(parts)


def alternatives(condition: Condition, beliefs: Beliefs) -> Iterator[Parts]:
    """Yield the sets of simpler conditions, any one of which makes a compound one true."""
    match condition:
        case Or(parts):
            for part in parts:
                if not _is_static(part, beliefs) or holds(part, beliefs):
                    yield requirements(part, beliefs)
        case Exists():
            yield from (requirements(each, beliefs) for each in _instances(condition, beliefs))
        case Literal((predicate, *terms), positive):
            bodies = Or(tuple(_definitions(predicate, terms, beliefs)))
            yield from alternatives(bodies if positive else negate(bodies), beliefs)
        case _:
            if (parts := requirements(condition, beliefs)) != (condition,):
                yield parts


def support(condition: Condition, beliefs: Beliefs, above: Parts = ()) -> list[Literal]:
    """Return plain literals by which a condition holds, or none if it rests on itself."""
    if not is_compound(condition, beliefs):
        return [condition] if isinstance(condition, Literal) else []
    if len(above) < _MAX_DEPTH:
        above = (*above, condition)
        for parts in alternatives(condition, beliefs):
            if all(part not in above and holds(part, beliefs) for part in parts):
                return [each for part in parts for each in support(part, beliefs, above)]
    return []


def _definitions(predicate: str, terms: list[str], beliefs: Beliefs) -> Iterator[Condition]:
    for axiom in (axiom for stratum in beliefs.domain.strata for axiom in stratum):
        if axiom.predicate == predicate:
            pairs = list(zip(axiom.parameters, terms, strict=True))
            if all(term in beliefs.members(variable.types) for variable, term in pairs):
                yield substitute(axiom.body, {variable.name: term for variable, term in pairs})


def _instances(condition: Exists, beliefs: Beliefs) -> Iterator[Condition]:
    """Yield what is left of the body for each binding that the static facts allow."""
    parts = conjuncts(condition.body)
    static = tuple(part for part in parts if _is_static(part, beliefs))
    rest = [part for part in parts if part not in static]
    body = rest[0] if len(rest) == 1 else And(tuple(rest))
    if (key := (condition.variables, static)) not in beliefs.compiled:
        beliefs.compiled[key] = Query(And(static), sought=condition.variables)
    names = [variable.name for variable in condition.variables]
    for values in beliefs.compiled[key].over(beliefs)():
        yield substitute(body, dict(zip(names, values, strict=True)))


def _is_static(condition: Condition, beliefs: Beliefs) -> bool:
    return all(leaf.atom[0] not in beliefs.domain.changing for leaf in leaves(condition))
