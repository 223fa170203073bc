"""A snapshot of beliefs as relations, which reachability then extends."""

from collections.abc import Iterable, Sequence

import numpy as np

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.logic import Atom, Condition, Variable, leaves, required_literals
from ifalcon.search.relations import CHUNK, Array, Pattern, Relation, Universe, Work


def by_symbol(atoms: Iterable[Atom]) -> dict[str, list[Atom]]:
    """Return the atoms' terms, grouped by predicate or function."""
    groups: dict[str, list[Atom]] = {}
    for atom in atoms:
        groups.setdefault(atom[0], []).append(atom[1:])
    return groups


class Database(Universe):
    """The atoms that may ever hold or be unknown, and the values of functions."""

    def __init__(self, beliefs: Beliefs, conditions: Sequence[Condition]) -> None:
        atoms = [*beliefs.facts, *sorted(beliefs.unknown), *beliefs.values]
        atoms += [leaf.atom for condition in conditions for leaf in leaves(condition)]
        # A name that was never declared has no type, but may still stand in a fact or goal.
        mentioned = [term for atom in atoms for term in atom[1:]]
        super().__init__(list(dict.fromkeys([*beliefs.objects, *mentioned])))
        self.beliefs = beliefs
        self.changing = beliefs.domain.changing.union(atom[0] for atom in beliefs.unknown)
        self.everything = np.ones(len(self.names), bool)
        self._atoms: dict[str, Relation] = {}
        self._functions: dict[str, tuple[Relation, Array]] = {}
        self._types: dict[tuple[str, ...], tuple[Relation, Array]] = {}
        self.atoms("=", 2).append(np.tile(np.arange(len(self.names)), (2, 1)))

    def load(self) -> Work[None]:
        beliefs = self.beliefs
        for predicate, tuples in by_symbol([*beliefs.facts, *sorted(beliefs.unknown)]).items():
            if predicate not in beliefs.domain.derived:
                for start in range(0, len(tuples), CHUNK):
                    chunk = tuples[start : start + CHUNK]
                    yield len(chunk)
                    self.atoms(predicate, len(chunk[0])).append(self.encode(chunk))
        for function, tuples in by_symbol(beliefs.values).items():
            yield len(tuples)
            relation = self.relation(len(tuples[0]))
            relation.append(self.encode(tuples))
            values = [beliefs.values[(function, *terms)] for terms in tuples]
            self._functions[function] = relation, np.array([*values, np.nan])

    def atoms(self, predicate: str, arity: int) -> Relation:
        if predicate not in self._atoms:
            self._atoms[predicate] = self.relation(arity)
        return self._atoms[predicate]

    def values(self, function: str, columns: Array) -> Array:
        """Return a function's present values, with NaN where it has none."""
        if function not in self._functions:
            return np.full(columns.shape[1], np.nan)
        relation, values = self._functions[function]
        return values[relation.find(columns)]

    def query(
        self, variables: Sequence[Variable], condition: Condition
    ) -> tuple[list[Pattern], dict[str, Array]]:
        """Return the patterns and ranges of a join that finds where a condition may hold."""
        atoms = [atom for atom, positive in required_literals(condition) if positive]
        patterns = [Pattern(self.atoms(atom[0], len(atom) - 1), atom[1:]) for atom in atoms]
        joined = {term for pattern in patterns for term in pattern.terms}
        patterns += [
            Pattern(self._typed(types)[0], (name,))
            for name, types in variables
            if name not in joined
        ]
        return patterns, {name: self._typed(types)[1] for name, types in variables}

    def _typed(self, types: tuple[str, ...]) -> tuple[Relation, Array]:
        """Return the objects that have any of `types`, as a relation and as a mask."""
        if types not in self._types:
            mask = np.zeros(len(self.names), bool)
            mask[[self.numbers[name] for name in self.beliefs.members(types)]] = True
            relation = self.relation(1)
            relation.append(np.flatnonzero(mask)[None])
            self._types[types] = relation, mask
        return self._types[types]
