"""Atoms, numeric expressions and conditions, always in negation normal form.

Names are lower case. A term that starts with `?` is a variable; any other names an object.
`str()` of a formula is its PDDL text.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

type Atom = tuple[str, ...]
"""A predicate, function or action name, then its terms. Equality is the predicate `=`."""

type Binding = Mapping[str, str]

OBJECT = "object"


def is_variable(term: str) -> bool:
    return term[0] == "?"


def show(atom: Atom) -> str:
    return f"({' '.join(atom)})"


def ground(atom: Atom, binding: Binding) -> Atom:
    return tuple([binding.get(term, term) for term in atom])


class Variable(NamedTuple):
    name: str
    types: tuple[str, ...] = (OBJECT,)  # Any one of them will do.

    def __str__(self) -> str:
        either = self.types[0] if len(self.types) == 1 else show(("either", *self.types))
        return f"{self.name} - {either}"


@dataclass(frozen=True, slots=True)
class Fluent:
    """The value of a numeric function."""

    atom: Atom

    def __str__(self) -> str:
        return show(self.atom)


@dataclass(frozen=True, slots=True)
class Arithmetic:
    operator: str  # One of + - * /
    left: Expression
    right: Expression

    def __str__(self) -> str:
        return f"({self.operator} {self.left} {self.right})"


type Expression = int | float | Fluent | Arithmetic


class Literal(NamedTuple):
    atom: Atom
    positive: bool = True

    def __str__(self) -> str:
        return show(self.atom) if self.positive else f"(not {show(self.atom)})"


@dataclass(frozen=True, slots=True)
class Comparison:
    """Holds only if both sides have a value."""

    operator: str  # One of < <= = != >= >
    left: Expression
    right: Expression

    def __str__(self) -> str:
        if self.operator == "!=":
            return f"(not (= {self.left} {self.right}))"
        return f"({self.operator} {self.left} {self.right})"


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple[Condition, ...] = ()

    def __str__(self) -> str:
        return show(("and", *map(str, self.parts)))


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple[Condition, ...] = ()

    def __str__(self) -> str:
        return show(("or", *map(str, self.parts)))


@dataclass(frozen=True, slots=True)
class Exists:
    variables: tuple[Variable, ...]
    body: Condition

    def __str__(self) -> str:
        return f"(exists {show(tuple(map(str, self.variables)))} {self.body})"


@dataclass(frozen=True, slots=True)
class ForAll:
    variables: tuple[Variable, ...]
    body: Condition

    def __str__(self) -> str:
        return f"(forall {show(tuple(map(str, self.variables)))} {self.body})"


Condition = Literal | Comparison | And | Or | Exists | ForAll  # A plain union, for isinstance.

TRUE = And()
FALSE = Or()

_OPPOSITE = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<="}


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    """Return the parts that must all hold, with nested conjunctions flattened."""
    if isinstance(condition, And):
        return tuple(each for part in condition.parts for each in conjuncts(part))
    return (condition,)


def conjunction(parts: Iterable[Condition]) -> Condition:
    flat = tuple(dict.fromkeys(conjuncts(And(tuple(parts)))))
    return flat[0] if len(flat) == 1 else And(flat)


def required_literals(condition: Condition) -> list[Literal]:
    """Return the conjuncts that are plain literals."""
    return [part for part in conjuncts(condition) if isinstance(part, Literal)]


def negate(condition: Condition) -> Condition:
    match condition:
        case Literal(atom, positive):
            return Literal(atom, not positive)
        case Comparison(operator, left, right):
            return Comparison(_OPPOSITE[operator], left, right)
        case And(parts):
            return Or(tuple(map(negate, parts)))
        case Or(parts):
            return And(tuple(map(negate, parts)))
        case Exists(variables, body):
            return ForAll(variables, negate(body))
        case ForAll(variables, body):
            return Exists(variables, negate(body))


def substitute(condition: Condition, binding: Binding) -> Condition:
    """Replace free variables. The new terms must not be names that `condition` quantifies."""
    match condition:
        case Literal(atom, positive):
            return Literal(ground(atom, binding), positive)
        case Comparison(operator, left, right):
            return Comparison(operator, instantiate(left, binding), instantiate(right, binding))
        case And(parts) | Or(parts):
            return type(condition)(tuple(substitute(part, binding) for part in parts))
        case Exists(variables, body) | ForAll(variables, body):
            hidden = {variable.name for variable in variables}
            visible = {name: term for name, term in binding.items() if name not in hidden}
            return type(condition)(variables, substitute(body, visible))


def instantiate(expression: Expression, binding: Binding) -> Expression:
    match expression:
        case Fluent(atom):
            return Fluent(ground(atom, binding))
        case Arithmetic(operator, left, right):
            return Arithmetic(operator, instantiate(left, binding), instantiate(right, binding))
    return expression


def leaves(formula: Condition | Expression) -> Iterator[Literal | Fluent]:
    """Yield every literal and fluent in a formula, from left to right."""
    match formula:
        case Literal() | Fluent():
            yield formula
        case Comparison(_, left, right) | Arithmetic(_, left, right):
            yield from leaves(left)
            yield from leaves(right)
        case And(parts) | Or(parts):
            for part in parts:
                yield from leaves(part)
        case Exists(_, body) | ForAll(_, body):
            yield from leaves(body)


def free_variables(formula: Condition | Expression) -> list[str]:
    """Return the variables that no quantifier binds, in order of first use."""
    match formula:
        case And(parts) | Or(parts):
            names = [name for part in parts for name in free_variables(part)]
        case Exists(variables, body) | ForAll(variables, body):
            hidden = {variable.name for variable in variables}
            names = [name for name in free_variables(body) if name not in hidden]
        case _:
            names = [term for leaf in leaves(formula) for term in leaf.atom if is_variable(term)]
    return list(dict.fromkeys(names))


def unify(pattern: Condition, instance: Condition, binding: Binding) -> dict[str, str] | None:
    """Extend a binding so that it turns `pattern` into the ground `instance`, if any does."""
    extended, free = dict(binding), free_variables(pattern)
    for general, special in zip(leaves(pattern), leaves(instance), strict=False):
        for term, value in zip(general.atom, special.atom, strict=False):
            if term in free:
                extended.setdefault(term, value)
    return extended if substitute(pattern, extended) == instance else None
