"""Conditions compiled to indexed joins over beliefs.

A query becomes one Python generator expression, which is several times faster than walking the
formula. The generated text holds only names made here: every predicate, object and table is
passed in as a value, so nothing from a user's file is ever run, and queries of one shape share
their code.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType
from typing import Any

from ifalcon.model.beliefs import Beliefs, Table
from ifalcon.model.logic import (
    OBJECT,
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
    conjuncts,
    free_variables,
    is_variable,
    negate,
)

type Matcher = Callable[..., Iterator[tuple[str, ...]]]
type Scope = dict[str, str]  # A bound variable to its name in the generated code.

_LONG_SCAN = 100  # Atoms. A shorter one is not worth a change in the order of the answers.


@dataclass(frozen=True, eq=False)
class Query:
    """Asks for the values of `sought` under which `condition` holds, with values for `given`.

    With `among`, the matcher takes a second `Facts` as its first argument, and that atom must be
    in it. `hidden` variables need some value, which is not reported; an answer may then repeat.
    No answer is one under which `unless` is known to hold.
    """

    condition: Condition
    given: Sequence[Variable] = ()
    sought: Sequence[Variable] = ()
    hidden: Sequence[Variable] = ()
    among: Atom | None = None
    unless: Condition | None = None

    def over(self, beliefs: Beliefs) -> Matcher:
        """Return the matcher, a generator function. Drop its generators when beliefs change."""
        matcher: Matcher | None = beliefs.compiled.get(self)
        if matcher is None:
            matcher = beliefs.compiled[self] = _Compiler(beliefs, self.given).matcher(self)
        return matcher


def compile_test(
    condition: Condition, given: Sequence[Variable], beliefs: Beliefs
) -> Callable[..., bool]:
    """Return a function from the values of `given` to whether `condition` holds now."""
    compiler = _Compiler(beliefs, given)
    return compiler.function(" and ".join([*compiler.guards, compiler.test(condition)]))


def compile_value(
    expression: Expression, given: Sequence[Variable], beliefs: Beliefs
) -> Callable[..., float]:
    """Return a function from the values of `given` to a number, NaN if it is undefined."""
    compiler = _Compiler(beliefs, given)
    return compiler.function(compiler.value(expression, compiler.given))


def compile_atoms(
    atoms: Sequence[Atom], given: Sequence[Variable], beliefs: Beliefs
) -> Callable[..., list[Atom]]:
    """Return a function from the values of `given` to the ground atoms."""
    compiler = _Compiler(beliefs, given)
    return compiler.function(f"[{', '.join(compiler.atom(a, compiler.given) for a in atoms)}]")


def compile_assignments(
    values: Mapping[Atom, Expression], given: Sequence[Variable], beliefs: Beliefs
) -> Callable[..., dict[Atom, float]]:
    """Return a function from the values of `given` to ground functions and numbers for them."""
    compiler = _Compiler(beliefs, given)
    scope = compiler.given
    pairs = (f"{compiler.atom(a, scope)}: {compiler.value(v, scope)}" for a, v in values.items())
    return compiler.function(f"{{{', '.join(pairs)}}}")


def holds(condition: Condition, beliefs: Beliefs) -> bool:
    """Return whether a ground condition is known to hold."""
    if isinstance(condition, Literal):
        return beliefs.satisfies(condition)
    if isinstance(condition, And):
        return all(holds(part, beliefs) for part in condition.parts)
    return ground_test(condition, beliefs)()


def ground_test(condition: Condition, beliefs: Beliefs) -> Callable[[], bool]:
    """Return the compiled test of a ground condition, which the beliefs keep."""
    test: Callable[[], bool] | None = beliefs.compiled.get(condition)
    if test is None:
        test = beliefs.compiled[condition] = compile_test(condition, (), beliefs)
    return test


@lru_cache(maxsize=4096)
def _code(source: str) -> CodeType:
    return compile(source, "<query>", "eval")


def _divide(dividend: float, divisor: float) -> float:
    return dividend / divisor if divisor else math.nan


_OPERATORS = {
    "+": "({} + {})",
    "-": "({} - {})",
    "*": "({} * {})",
    "/": "divide({}, {})",
    "<": "{} < {}",
    "<=": "{} <= {}",
    "=": "{} == {}",
    "!=": "abs({} - {}) > 0",  # False for NaN, like the others.
    ">=": "{} >= {}",
    ">": "{} > {}",
}


@dataclass(eq=False)
class _Part:
    """A conjunct that a join has yet to place."""

    condition: Condition
    variables: list[str]
    foreign: bool = False  # Looked up in the matcher's second `Facts`.
    denied: bool = False  # It must be false or unknown.


class _Compiler:
    def __init__(self, beliefs: Beliefs, given: Sequence[Variable]) -> None:
        self.beliefs = beliefs
        # Python compiles a generator twice under the name `all` or `any`, which nesting compounds.
        self.names: dict[str, Any] = {"divide": _divide, "nan": math.nan, "every": all, "some": any}
        self.count = 0
        self.scanned: list[Table | None] = []  # By scan: the table, if it goes through all of one.
        self.among_first = False
        self.certain: bool | None = None  # Within a `forall`: whether all facts are known.
        self.given: Scope = {variable.name: self.fresh() for variable in given}
        self.guards = [test for variable in given for test in self.typed(variable, self.given)]

    def function(self, body: str, *first: str) -> Callable[..., Any]:
        source = f"lambda {', '.join([*first, *self.given.values()])}: {body}"
        function: Callable[..., Any] = eval(_code(source), self.names)
        return function

    def matcher(self, query: Query) -> Matcher:
        parts = self.parts(query.condition)
        if query.unless:
            parts.append(_Part(query.unless, free_variables(query.unless), denied=True))
        if query.among:
            among = Literal(query.among)
            parts.insert(0, _Part(among, free_variables(among), foreign=True))
        source = self.answers(query, list(parts))
        if not query.among:
            return self.function(source)
        if self.scanned and (outermost := self.scanned[0]) is not None:
            # A table that was small when the join was ordered may since have outgrown `among`.
            self.among_first = True
            few = f"{_LONG_SCAN} + 2 * len(among.table({self.constant(query.among[0])}))"
            outgrown = f"len({self.constant(outermost)}) > {few}"
            source = f"{self.answers(query, parts)} if {outgrown} else {source}"
        return self.function(source, "among")

    def answers(self, query: Query, parts: list[_Part]) -> str:
        scope = dict(self.given)
        unbound = {v.name: v for v in (*query.sought, *query.hidden) if v.name not in scope}
        sought = [variable.name for variable in query.sought]
        guards = "".join(f" if {guard}" for guard in self.guards)
        clauses = self.join(parts, unbound, sought, scope)
        answer = "".join(f"{scope[name]}, " for name in sought)
        return f"(({answer}) for _ in (0,){guards}{clauses})"

    def fresh(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def constant(self, value: object) -> str:
        name = f"k{len(self.names)}"
        self.names[name] = value
        return name

    def term(self, term: str, scope: Scope) -> str:
        return scope[term] if is_variable(term) else self.constant(term)

    def atom(self, atom: Atom, scope: Scope) -> str:
        if not any(map(is_variable, atom)):
            return self.constant(atom)
        return f"({', '.join(self.term(term, scope) for term in atom)})"

    def typed(self, variable: Variable, scope: Scope) -> list[str]:
        if OBJECT in variable.types:
            return []
        return [f"{scope[variable.name]} in {self.constant(self.beliefs.members(variable.types))}"]

    def value(self, expression: Expression, scope: Scope) -> str:
        match expression:
            case Fluent(atom):
                return f"{self.constant(self.beliefs.values)}.get({self.atom(atom, scope)}, nan)"
            case Arithmetic(operator, left, right):
                return _OPERATORS[operator].format(
                    self.value(left, scope), self.value(right, scope)
                )
        return self.constant(float(expression))

    def test(self, condition: Condition, scope: Scope | None = None) -> str:
        scope = self.given if scope is None else scope
        match condition:
            case Literal(("=", left, right), positive):
                sign = "==" if positive else "!="
                return f"{self.term(left, scope)} {sign} {self.term(right, scope)}"
            case Literal(atom, positive):
                key, table = self.atom(atom, scope), self.beliefs.facts.table(atom[0])
                if positive:
                    return f"{key} in {self.constant(table)}"
                unknown = self.constant(self.beliefs.unknown)
                return f"not ({key} in {self.constant(table)} or {unknown} and {key} in {unknown})"
            case Comparison(operator, left, right):
                return _OPERATORS[operator].format(
                    self.value(left, scope), self.value(right, scope)
                )
            case And(parts):
                return f"({' and '.join(self.test(part, scope) for part in parts) or True})"
            case Or(parts):
                return f"({' or '.join(self.test(part, scope) for part in parts) or False})"
            case Exists(variables, body):
                return self.exists(self.parts(body), variables, scope)
            case ForAll(variables, body):
                return self.for_all(variables, body, scope)

    def for_all(self, variables: Sequence[Variable], body: Condition, scope: Scope) -> str:
        """Look only at the bindings that a join cannot rule out.

        Changing facts rule one out only while nothing is unknown. The outermost quantifier asks
        that for all within it, so that nesting does not double the code again.
        """
        if self.certain is not None:
            return self.each(variables, body, scope)
        ways = []
        for certain in (False, True):
            self.certain = certain
            ways.append(self.each(variables, body, scope))
        self.certain = None
        return f"({ways[0]} if {self.constant(self.beliefs.unknown)} else {ways[1]})"

    def each(self, variables: Sequence[Variable], body: Condition, scope: Scope) -> str:
        doubtful = () if self.certain else self.beliefs.domain.changing
        premises = [
            part
            for part in self.parts(negate(body))
            if isinstance(part.condition, Literal) and part.condition.atom[0] not in doubtful
        ]
        names = [variable.name for variable in variables]
        scope = {name: code for name, code in scope.items() if name not in names}
        clauses = self.join(premises, dict(zip(names, variables, strict=True)), names, scope)
        return f"every({self.test(body, scope)} for _ in (0,){clauses})"

    def exists(self, parts: list[_Part], variables: Sequence[Variable], scope: Scope) -> str:
        unbound = {variable.name: variable for variable in variables}
        scope = {name: code for name, code in scope.items() if name not in unbound}
        return f"some(True for _ in (0,){self.join(parts, unbound, list(unbound), scope)})"

    def parts(self, condition: Condition) -> list[_Part]:
        return [_Part(part, free_variables(part)) for part in conjuncts(condition)]

    def join(
        self, parts: list[_Part], unbound: dict[str, Variable], sought: list[str], scope: Scope
    ) -> str:
        """Return the clauses that bind `sought` in `scope`, each test as early as it can run."""
        clauses = ""
        while True:
            for group, names in _groups(parts, unbound):
                if any(name in sought for name in names):
                    continue
                parts = [part for part in parts if part not in group]
                if names:
                    clauses += f" if {self.exists(group, [unbound.pop(n) for n in names], scope)}"
                else:
                    clauses += f" if {self.check(group[0], scope)}"
            waiting = [name for name in sought if name in unbound]
            if not waiting:
                return clauses
            sources = [part for part in parts if _can_bind(part)]
            if sources:
                source = min(sources, key=lambda part: self.fan_out(part, scope))
                parts.remove(source)
                clauses += self.scan(source, unbound, scope)
            else:
                variable = unbound.pop(waiting[0])
                scope[variable.name] = self.fresh()
                members = self.constant(self.beliefs.members(variable.types))
                clauses += f" for {scope[variable.name]} in {members}"

    def check(self, part: _Part, scope: Scope) -> str:
        if part.foreign:
            assert isinstance(part.condition, Literal)
            return f"{self.atom(part.condition.atom, scope)} in among"
        test = self.test(part.condition, scope)
        return f"not ({test})" if part.denied else test

    def fan_out(self, part: _Part, scope: Scope) -> float:
        """Guess how many atoms a scan yields, as if the terms were independent."""
        assert isinstance(part.condition, Literal)
        if part.foreign and self.among_first:
            return 0
        atom = part.condition.atom
        size = len(self.beliefs.objects if part.foreign else self.beliefs.facts.table(atom[0]))
        size = size if part.foreign else self.beliefs.sizes.get(atom[0], size)
        free = sum(is_variable(term) and term not in scope for term in atom)
        return math.pow(size + 1, free / (len(atom) - 1))

    def scan(self, part: _Part, unbound: dict[str, Variable], scope: Scope) -> str:
        """Return the clauses that run through the atoms which fit a positive literal."""
        assert isinstance(part.condition, Literal)
        predicate, *_ = atom = part.condition.atom
        known = tuple(i for i, term in enumerate(atom) if i and term not in unbound)
        self.scanned.append(None if known or part.foreign else self.beliefs.facts.table(predicate))
        method = "index" if known else "table"
        arguments = (predicate, known) if known else (predicate,)
        if part.foreign:
            source = f"among.{method}(*{self.constant(arguments)})"
        else:
            source = self.constant(getattr(self.beliefs.facts, method)(*arguments))
        if known:
            source += f".get(({', '.join(self.term(atom[i], scope) for i in known)}), ())"
        if part.foreign or predicate in self.beliefs.domain.changing:
            source = f"reversed({source})"  # What changed last is most likely near at hand.
        targets, tests = ["_"] * len(atom), []
        for position, term in enumerate(atom):
            if position and position not in known:
                targets[position] = self.fresh()
                if term in scope:
                    tests.append(f"{targets[position]} == {scope[term]}")
                else:
                    scope[term] = targets[position]
                    tests += self.typed(unbound.pop(term), scope)
        return f" for {', '.join(targets)} in {source}" + "".join(f" if {t}" for t in tests)


def _can_bind(part: _Part) -> bool:
    condition = None if part.denied else part.condition
    return isinstance(condition, Literal) and condition.positive and condition.atom[0] != "="


def _groups(
    parts: list[_Part], unbound: dict[str, Variable]
) -> list[tuple[list[_Part], list[str]]]:
    """Split parts into groups that share no unbound variable, those with none first."""
    groups: list[tuple[list[_Part], list[str]]] = []
    for part in parts:
        members, names = [part], [name for name in part.variables if name in unbound]
        for group in [group for group in groups if any(name in group[1] for name in names)]:
            groups.remove(group)
            members, names = group[0] + members, list(dict.fromkeys(group[1] + names))
        groups.append((members, names))
    return sorted(groups, key=lambda group: len(group[1]))
