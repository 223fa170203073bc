"""Atoms, numeric expressions and conditions, over a scope of variables."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from ifalcon.errors import did_you_mean
from ifalcon.model.domain import Domain
from ifalcon.model.logic import (
    TRUE,
    And,
    Arithmetic,
    Atom,
    Comparison,
    Condition,
    Exists,
    Expression,
    Fluent,
    ForAll,
    Literal,
    Or,
    Variable,
    conjunction,
    free_variables,
    is_variable,
    negate,
    show,
)
from ifalcon.pddl import declarations
from ifalcon.pddl.syntax import MAX_DEPTH, Form, Node, only, parse, quote

TOTAL_COST = "total-cost"
MAX_VARIABLES = 200  # Planning a join takes more than linear time.

_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?")
_OPERATORS = ("+", "-", "*", "/")
_SHAPES = {
    "not": "(not CONDITION)",
    "imply": "(imply CONDITION CONDITION)",
    "exists": "(exists (?x - TYPE ...) CONDITION)",
    "forall": "(forall (?x - TYPE ...) CONDITION)",
    **{sign: f"({sign} VALUE VALUE)" for sign in ("<", "<=", "=", ">=", ">")},
}


def number(word: Node) -> int | float | None:
    """Return the finite number that a word spells, if any."""
    if not isinstance(word, str) or not _NUMBER.fullmatch(word):
        return None
    value = float(word)
    if abs(value) == float("inf"):
        return None
    return int(value) if value.is_integer() and abs(value) <= 2**53 else value


@dataclass(frozen=True)
class Scope:
    """Reads formulas, checking them against whatever it is given.

    `Scope()` checks syntax alone. `Scope(domain)` adds predicates, functions and types, and
    `Scope(domain, objects, closed=True)` also refuses unknown objects and free variables.
    """

    domain: Domain | None = None
    objects: Collection[str] | None = None
    closed: bool = False
    bound: Mapping[str, str] = field(default_factory=dict)  # As written, to the model's name.
    taken: frozenset[str] = frozenset()  # Names that a new variable must not have.

    def bind(self, form: Form, start: int = 0) -> tuple[tuple[Variable, ...], Scope]:
        """Return the variables that `form` lists, renamed if they would shadow, and their scope."""
        listed = declarations.variables(form, start, self.domain.types if self.domain else None)
        if len(self.bound) + len(listed) > MAX_VARIABLES:
            cause = f"there are more than {MAX_VARIABLES} variables in scope"
            raise form.error(cause, "split the action or the formula")
        taken = set(self.taken)
        renamed: dict[str, Variable] = {}
        for name, types in listed:
            if name in renamed:
                hint = "give each variable its own name"
                raise form.error(f"{quote(name)} is listed twice", hint, at=name)
            fresh, suffixes = name, count(2)
            while fresh in taken or (fresh != name and fresh in form.source.text):
                fresh = f"{name}-{next(suffixes)}"
            renamed[name] = Variable(fresh, types)
            taken.add(fresh)
        bound = {**self.bound, **{name: variable.name for name, variable in renamed.items()}}
        return tuple(renamed.values()), replace(self, bound=bound, taken=frozenset(taken))

    def avoiding(self, names: Iterable[str]) -> Scope:
        """Return a scope whose new variables have none of `names`."""
        return replace(self, taken=self.taken.union(names))

    def term(self, form: Form, item: Node) -> str:
        """Return the variable or object that an item of `form` names."""
        if not isinstance(item, str):
            raise form.expected("an object or a variable", item, "look for a missing ')' before it")
        if item in self.bound:
            return self.bound[item]
        if is_variable(item):
            if self.closed or item == "?":
                hint = did_you_mean(item, self.bound, "add it to :parameters, or quantify it")
                raise form.error(f"unknown variable {quote(item)}", hint, at=item)
        elif self.objects is None:
            form.name(item, "an object or a variable")
        elif item not in self.objects:
            otherwise = "declare it under the domain's :constants or the problem's :objects"
            hint = did_you_mean(item, [*self.bound, *self.objects], otherwise)
            raise form.error(f"unknown object {quote(item)}", hint, at=item)
        return item

    def atom(
        self, form: Form, kind: str, declared: Mapping[str, tuple[Variable, ...]] | None = None
    ) -> Atom:
        """Return `(NAME TERM ...)`, where the name is a `kind` among `declared`, if given."""
        if not form.head:
            raise form.expected(f"({kind.upper()} ...)", form, "join several parts with (and ...)")
        name = form.name(form[0], f"the name of a {kind}")
        if declared is not None:
            if name not in declared:
                declarations.refuse_unsupported(form)
                hint = did_you_mean(name, declared, f"declare it under :{kind}s in the domain")
                raise form.error(f"unknown {kind} {quote(name)}", hint)
            if (given := len(form) - 1) != (arity := len(declared[name])):
                cause = f"{quote(name)} takes {arity} argument{'s' * (arity != 1)}, got {given}"
                raise form.error(
                    cause, f"it is declared as {show((name, *map(str, declared[name])))}"
                )
        return (name, *[self.term(form, item) for item in form[1:]])

    def fact(self, form: Form) -> Atom:
        """Return an atom of a predicate."""
        if (
            self.domain
            and form.head in self.domain.functions
            and form.head not in self.domain.predicates
        ):
            cause = f"{quote(form.head)} is a numeric function, not a predicate"
            raise form.error(cause, f"compare it or give it a value, as in (= ({form.head} ...) 1)")
        return self.atom(form, "predicate", self.domain.predicates if self.domain else None)

    def function(self, form: Form, item: Node) -> Atom:
        """Return the atom of the numeric function that an item of `form` names."""
        if isinstance(item, str):  # A function without arguments may go without parentheses.
            unknown = self.domain and item not in (*self.domain.functions, TOTAL_COST)
            if unknown or item in _OPERATORS:
                raise form.expected("a number or a function", item, "write 2.5 or (FUNCTION ...)")
            item = form.holding(item)
        if item.head == TOTAL_COST:
            cause = "total-cost can only be increased, by an action's effect"
            raise item.error(cause, "keep a running total in a function of another name")
        return self.atom(item, "function", self.domain.functions if self.domain else None)

    def expression(self, form: Form, item: Node, depth: int = 0) -> Expression:
        """Return the numeric expression that an item of `form` spells."""
        if (value := number(item)) is not None:
            return value
        if isinstance(item, str) or item.head not in _OPERATORS:
            return Fluent(self.function(form, item))
        if item.head == "-" and len(item) == 2:
            return self._fold(item, ["0", item[1]], depth)
        if len(item) < 3 or (len(item) > 3 and item.head in "-/"):
            raise form.expected(f"({item.head} VALUE VALUE)", item)
        return self._fold(item, item[1:], depth)

    def _fold(self, form: Form, operands: Sequence[Node], depth: int) -> Expression:
        """Join operands in a balanced tree, so that a long sum does not nest deeply."""
        if depth > MAX_DEPTH:
            raise form.error(f"arithmetic is nested more than {MAX_DEPTH} deep", "simplify it")
        if len(operands) == 1:
            return self.expression(form, operands[0], depth)
        half = (len(operands) + 1) // 2
        left, right = (
            self._fold(form, part, depth + 1) for part in (operands[:half], operands[half:])
        )
        return Arithmetic(form.head, left, right)

    def condition(self, form: Form) -> Condition:
        """Return a condition in negation normal form, in which no variable shadows another."""
        condition = self._condition(form)
        if self.closed:
            return condition
        return self.avoiding(free_variables(condition))._condition(form)

    def _condition(self, form: Form) -> Condition:
        match form:
            case []:
                return TRUE
            case ["and" | "or" as connective, *items]:
                parts = [self._condition(form.form(item, "a condition")) for item in items]
                return _normal(And(tuple(parts)) if connective == "and" else Or(tuple(parts)))
            case ["not", Form() as inner]:
                return negate(self._condition(inner))
            case ["imply", Form() as premise, Form() as conclusion]:
                return _normal(Or((negate(self._condition(premise)), self._condition(conclusion))))
            case ["exists" | "forall" as word, Form() as listed, Form() as inner]:
                variables, scope = self.bind(listed)
                body = scope._condition(inner)
                quantifier = Exists if word == "exists" else ForAll
                return quantifier(variables, body) if variables else body
            case ["=", str(left), str(right)] if not self._numeric(left) and not self._numeric(
                right
            ):
                return Literal(self.atom(form, "predicate"))
            case ["<" | "<=" | "=" | ">=" | ">" as sign, one, other]:
                return Comparison(sign, self.expression(form, one), self.expression(form, other))
        if form.head in _SHAPES:
            raise form.expected(_SHAPES[form.head], form, "join several conditions with (and ...)")
        if form.head == "when" and any(isinstance(item, Form) for item in form):
            raise form.error("'when' belongs in an effect", "in a condition, write (imply ...)")
        return Literal(self.fact(form))

    def _numeric(self, word: str) -> bool:
        if self.objects is not None and word in self.objects:
            return False
        return number(word) is not None or bool(self.domain and word in self.domain.functions)


def _normal(condition: And | Or) -> Condition:
    """Flatten a connective, drop repeated parts and unwrap a lone one."""
    if isinstance(condition, And):
        return conjunction(condition.parts)
    nested = (part.parts if isinstance(part, Or) else (part,) for part in condition.parts)
    flat = tuple(dict.fromkeys(each for parts in nested for each in parts))
    return flat[0] if len(flat) == 1 else Or(flat)


def parse_condition(
    text: str, domain: Domain | None, objects: Collection[str] | None = None
) -> Condition:
    """Read one condition. Without `objects` it may name any object and have free variables."""
    root = parse(text, "<condition>")
    scope = Scope(domain, objects, closed=objects is not None)
    return scope.condition(only(root, root, "a condition"))
