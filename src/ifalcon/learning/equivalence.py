"""Telling equal plans, whatever their variables are called and in whatever order conjuncts come.

Variables are numbered by colour refinement, as in graph canonisation: each is known by the parts
that it stands in. Ties are broken without backtracking, so the time is polynomial. Plans with one
signature are always equal. Equal plans have one signature unless refinement cannot tell unlike
variables apart, which takes a context as regular as a ring of six beside two rings of three.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from ifalcon.model.logic import (
    OBJECT,
    And,
    Condition,
    Exists,
    ForAll,
    Literal,
    Or,
    Variable,
    conjuncts,
    free_variables,
    substitute,
)
from ifalcon.plans.plan import Do, GoalOrder, Plan

type Signature = tuple[str, ...]

type _Part = tuple[str, Condition]  # With the role that it has in its plan.


def signature(item: Plan | GoalOrder) -> Signature:
    """Return a value that equal plans, or equal orders, share. Names and records do not count."""
    if isinstance(item, GoalOrder):
        roles = [("first", (item.first,)), ("then", (item.then,)), ("when", item.when)]
        return _canonical(_parts(roles), ())
    steps: list[tuple[str, Sequence[Condition]]] = [
        (f"do {place}", [Literal(step.atom)])
        if isinstance(step, Do)
        else (f"achieve {place}", step.goal)
        for place, step in enumerate(item.body)
    ]
    parts = _parts([("goal", item.goal), ("when", item.when), *steps])
    return (f"{len(item.body)} steps", *_canonical(parts, item.variables))


def _parts(roles: Sequence[tuple[str, Sequence[Condition]]]) -> tuple[_Part, ...]:
    found = ((role, part) for role, parts in roles for part in conjuncts(And(tuple(parts))))
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=4096)
def _canonical(parts: tuple[_Part, ...], variables: tuple[Variable, ...]) -> Signature:
    uses: dict[str, list[_Part]] = {}
    for role, part in parts:
        for name in free_variables(part):
            uses.setdefault(name, []).append((role, part))
    declared = {variable.name: _types(variable) for variable in variables}
    types = {name: declared.get(name, OBJECT) for name in uses}
    colours = _refined(types, uses)
    while tied := [colour for colour, count in Counter(colours.values()).items() if count > 1]:
        chosen = min(colours, key=lambda name: colours[name] != min(tied))
        colours = _refined(colours | {chosen: f"{colours[chosen]}*"}, uses)
    texts = [f"{role} {_text(part, colours)}" for role, part in parts]
    return tuple(sorted({*texts, *(f"{colours[name]} - {types[name]}" for name in uses)}))


def _refined(colours: dict[str, str], uses: Mapping[str, Sequence[_Part]]) -> dict[str, str]:
    """Split the variables of each colour by what they stand in, until none splits."""
    while True:
        views = {}
        for name, parts in uses.items():
            seen = colours | {name: "?"}
            views[name] = colours[name], *sorted(f"{role} {_text(p, seen)}" for role, p in parts)
        ranks = {view: f"?{rank}" for rank, view in enumerate(sorted(set(views.values())))}
        stable = len(ranks) == len(set(colours.values()))
        colours = {name: ranks[view] for name, view in views.items()}
        if stable:
            return colours


def _text(condition: Condition, names: Mapping[str, str], depth: int = 0) -> str:
    match condition:
        case And(parts) | Or(parts):
            texts = sorted({_text(part, names, depth) for part in parts})
            return f"({type(condition).__name__} {' '.join(texts)})"
        case Exists(variables, body) | ForAll(variables, body):
            bound = {each.name: f"?{depth}.{place}" for place, each in enumerate(variables)}
            inner = _text(body, {**names, **bound}, depth + 1)
            return f"({type(condition).__name__} {list(map(_types, variables))} {inner})"
        case Literal(("=", *terms), positive):
            return str(Literal(("=", *sorted(names.get(term, term) for term in terms)), positive))
    return str(substitute(condition, names))


def _types(variable: Variable) -> str:
    return OBJECT if OBJECT in variable.types else "|".join(sorted(set(variable.types)))
