"""Views: what stands next to the agent, said without naming any object.

Rules hold for all objects alike, so facing a second wall teaches nothing that the first did not.
"""

from collections.abc import Iterator, Sequence
from itertools import product

from ifalcon.model.domain import Domain
from ifalcon.model.logic import And, Atom, Condition, Exists, Literal, Variable
from ifalcon.model.moves import positions

_OTHER = "?other"


def views(domain: Domain) -> dict[Atom, Condition]:
    """Return each quality of a position, or of an object linked to one, under a name."""
    found: dict[Atom, Condition] = {}
    for name, position in positions(domain).items():
        if any(move.action.parameters for move in position.moves):
            here = [Variable(f"?own{k}", p.types) for k, p in enumerate(domain.predicates[name])]
            anchor = Literal((name, *(variable.name for variable in here)))
            for variables, parts in _surroundings(domain, here, name):
                view = Exists(variables, And((anchor, *parts)))
                found[str(view),] = view
    return found


def _surroundings(
    domain: Domain, here: Sequence[Variable], position: str
) -> Iterator[tuple[tuple[Variable, ...], tuple[Literal, ...]]]:
    for variable in here:
        for quality in _qualities(domain, variable, position):
            yield tuple(here), (quality,)
    for name, parameters in domain.predicates.items():
        for place, parameter in enumerate(parameters if len(parameters) > 1 else ()):
            other = Variable(_OTHER, parameter.types)
            choices = [[v.name for v in here if _overlap(domain, v, p)] for p in parameters]
            choices[place] = [_OTHER]
            for terms in product(*choices) if name != position else ():
                for quality in _qualities(domain, other, position):
                    yield (*here, other), (Literal((name, *terms)), quality)


def _qualities(domain: Domain, variable: Variable, position: str) -> list[Literal]:
    return [
        Literal((name, variable.name))
        for name, parameters in domain.predicates.items()
        if name != position and len(parameters) == 1 and _overlap(domain, variable, parameters[0])
    ]


def _overlap(domain: Domain, one: Variable, other: Variable) -> bool:
    """Return whether an object can have the types of both."""
    pairs = (one.types, other.types), (other.types, one.types)
    return any(not set(upper).isdisjoint(domain.supertypes(lower)) for upper, lower in pairs)
