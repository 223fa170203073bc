"""Conditions and expressions made ground, for many bindings at a time.

A condition becomes a conjunction of literals. A real choice inside it becomes a new derived
atom with an axiom for each alternative, so nothing is ever multiplied out.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ifalcon.model.domain import Update
from ifalcon.model.logic import (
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
    free_variables,
    leaves,
    negate,
)
from ifalcon.search.database import Database
from ifalcon.search.program import ALWAYS, NEVER, Program
from ifalcon.search.relations import ROW, Array, Relation, Table, Work, blank, renumbered
from ifalcon.search.task import OPERATORS

_FUNCTIONS: dict[str, Callable[[Array, Array], Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda left, right: left / np.where(right == 0, np.nan, right),
    "<": np.less,
    "<=": np.less_equal,
    "=": np.equal,
    "!=": lambda left, right: (left < right) | (left > right),  # False for NaN, like the rest.
    ">=": np.greater_equal,
    ">": np.greater,
}
_UPDATES = {"increase": "+", "decrease": "-", "scale-up": "*", "scale-down": "/"}


class Needs(NamedTuple):
    """Whether a condition can hold in each row; and that `rows[i]` then needs `literals[i]`."""

    possible: Array
    rows: Array
    literals: Array


class Instantiator:
    """Writes to `program` whatever the conditions that it instantiates depend on.

    Changing atoms may be instantiated only once they have their `first_literals`.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self.program = Program()
        self.stratum = 0  # Where new axioms go.
        self.first_literals: dict[str, int] = {}  # By changing predicate.
        self.slots: dict[str, tuple[Relation, list[int]]] = {}  # Where a state keeps each value.

    def literals(self, predicate: str, columns: Array, positive: bool = True) -> Array:
        relation = self.database.atoms(predicate, len(columns))
        numbers = relation.find(columns)
        if predicate not in self.database.changing:
            return np.where((numbers >= 0) == positive, ALWAYS, NEVER)
        literals = np.where(numbers >= 0, self.first_literals[predicate] + 2 * numbers, NEVER)
        return literals if positive else literals ^ 1

    def instances(self, literal: Literal, table: Table) -> Array:
        predicate, *terms = literal.atom
        return self.literals(predicate, self.database.columns(terms, table), literal.positive)

    def condition(self, condition: Condition, table: Table) -> Work[Needs]:
        """Instantiate a condition for a table whose rows are numbered from 0."""
        size = len(table[ROW])
        match condition:
            case Literal():
                return _needing(self.instances(condition, table))
            case And(parts):
                return _all(size, (yield from self._each(parts, table)))
            case ForAll(variables, body):
                return _all(size, (yield from self._cases(variables, negate(body), body, table)))
        # Rows that agree on the condition's own variables share one new atom.
        names = free_variables(condition)
        distinct = self.database.relation(len(names))
        shared = distinct.intern(self.database.columns(names, table))
        table = dict(zip(names, distinct.columns, strict=True)) | blank(len(distinct))
        if isinstance(condition, Comparison):
            return _needing(self._comparison(condition, table)[shared])
        return _needing((yield from self._choice(condition, table))[shared])

    def is_static(self, formula: Expression | Comparison) -> bool:
        return not any(leaf.atom[0] in self.database.changing for leaf in leaves(formula))

    def values(self, expression: Expression | Comparison, table: Table) -> Array:
        """Return an expression's present values, with NaN where it has none."""
        match expression:
            case Fluent((function, *terms)):
                return self.database.values(function, self.database.columns(terms, table))
            case Arithmetic(operator, left, right) | Comparison(operator, left, right):
                with np.errstate(all="ignore"):
                    sides = self.values(left, table), self.values(right, table)
                    return np.asarray(_FUNCTIONS[operator](*sides))
        return np.full(len(table[ROW]), expression, float)

    def formulas(self, expression: Expression | Comparison, table: Table) -> Array:
        return self.program.new_formulas(self._postfix(expression, table))

    def update(self, update: Update, table: Table, rules: Array) -> None:
        operator = OPERATORS.index(_UPDATES.get(update.operator, update.operator))
        formulas, slots = self.formulas(update.value, table), self._slots(update.atom, table)
        self.program.updates.add(rules, formulas, slots, np.full(len(rules), operator))

    def _choice(self, condition: Or | Exists, table: Table) -> Work[Array]:
        """Return a literal for each row, true when one of the row's alternatives is."""
        if isinstance(condition, Or):
            pieces = yield from self._each(condition.parts, table)
        else:
            body = condition.body
            pieces = yield from self._cases(condition.variables, body, body, table)
        literals = np.full(len(table[ROW]), NEVER)
        for origins, needs in pieces:
            literals[origins[needs.possible]] = -1
        for origins, needs in pieces:
            free = np.bincount(needs.rows, minlength=len(origins)) == 0
            literals[origins[needs.possible & free]] = ALWAYS
        undecided = literals < 0
        literals[undecided] = self.program.new_derived(int(undecided.sum()), self.stratum)
        for origins, (possible, rows, needed) in pieces:
            kept = possible & undecided[origins]
            rules = self.program.new_rules(kept, rows, needed, stratum=self.stratum)
            self.program.changes.add(rules, literals[origins[kept]])
        return literals

    def _comparison(self, comparison: Comparison, table: Table) -> Array:
        if self.is_static(comparison):
            return np.where(self.values(comparison, table), ALWAYS, NEVER)
        literals = self.program.new_atoms(len(table[ROW]))
        self.program.comparisons.add(literals, self.formulas(comparison, table))
        return literals

    def _each(self, parts: Sequence[Condition], table: Table) -> Work[list[tuple[Array, Needs]]]:
        pieces = []
        for part in parts:
            needs = yield from self.condition(part, table)
            pieces.append((table[ROW], needs))
        return pieces

    def _cases(
        self, variables: Sequence[Variable], guard: Condition, body: Condition, table: Table
    ) -> Work[list[tuple[Array, Needs]]]:
        """Instantiate a quantifier's body for the bindings under which `guard` may hold."""
        patterns, ranges = self.database.query(variables, guard)
        visible = {name: column for name, column in table.items() if name not in ranges}
        pieces = []
        for cases in self.database.join(visible, patterns, ranges):
            yield len(cases[ROW])
            if len(cases[ROW]):
                pieces.append((cases[ROW], (yield from self.condition(body, renumbered(cases)))))
        return pieces

    def _postfix(self, expression: Expression | Comparison, table: Table) -> list[Array]:
        """Return a column for each token. See `Numerics.formulas`."""
        if not self.is_static(expression):
            match expression:
                case Fluent(atom):
                    return [2 * self._slots(atom, table)]
                case Arithmetic(operator, left, right) | Comparison(operator, left, right):
                    token = np.full(len(table[ROW]), ~OPERATORS.index(operator))
                    return [*self._postfix(left, table), *self._postfix(right, table), token]
        return [2 * self.program.new_constants(self.values(expression, table)) + 1]

    def _slots(self, atom: Atom, table: Table) -> Array:
        function, *terms = atom
        relation, slots = self.slots.setdefault(function, (self.database.relation(len(terms)), []))
        numbers = relation.intern(self.database.columns(terms, table))
        for objects in relation.columns[:, len(slots) :].T.tolist():
            slots.append(len(self.program.fluents))
            self.program.fluents.append((function, *(self.database.names[i] for i in objects)))
        return np.array(slots, np.int64)[numbers]


def _needing(literals: Array) -> Needs:
    rows = (literals > NEVER).nonzero()[0]
    return Needs(literals != NEVER, rows, literals[rows])


def _all(size: int, pieces: list[tuple[Array, Needs]]) -> Needs:
    """Conjoin needs, each given with the rows that its own rows belong to."""
    possible = np.ones(size, bool)
    rows, literals = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for origins, needs in pieces:
        possible[origins[~needs.possible]] = False
        rows.append(origins[needs.rows])
        literals.append(needs.literals)
    return Needs(possible, np.concatenate(rows), np.concatenate(literals))
