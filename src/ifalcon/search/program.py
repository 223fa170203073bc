"""Ground rules as they are produced, before the irrelevant ones are dropped.

Atom `a` has the literals `2 * a` and, for its negation, `2 * a + 1`. Atom 0 is always true.
"""

import numpy as np

from ifalcon.model.logic import Atom
from ifalcon.search.relations import Array

ALWAYS, NEVER = 0, 1
NONE = -1


class Columns:
    """Rows that arrive in chunks."""

    def __init__(self, width: int, dtype: type = np.int32) -> None:
        self._chunks: list[Array] = [np.empty((width, 0), dtype)]
        self.size = 0

    def add(self, *columns: Array) -> Array:
        """Add rows, and return their numbers."""
        self._chunks.append(np.array(columns, self._chunks[0].dtype))
        start, self.size = self.size, self.size + len(columns[0])
        return np.arange(start, self.size)

    def gathered(self) -> Array:
        self._chunks = [np.concatenate(self._chunks, axis=1)]
        return self._chunks[0]


class Program:
    """A rule is an action, which owns itself; an effect, owned by its action; or an axiom."""

    def __init__(self) -> None:
        self.atom_count = 1
        self.rules = Columns(2)  # Owner, stratum.
        self.needs = Columns(2)  # Rule, literal.
        self.changes = Columns(2)  # Rule, literal.
        self.costs = Columns(3, float)  # Rule, present cost, formula if it can change.
        self.derived = Columns(2)  # Positive literal, stratum.
        self.comparisons = Columns(2)  # Positive literal, formula.
        self.updates = Columns(4)  # Rule, formula, slot, operator.
        self.tokens = Columns(1)
        self.lengths = Columns(1)  # Of each formula, in tokens.
        self.constants = Columns(1, float)
        self.fluents: list[Atom] = []  # The function in each slot.

    def new_atoms(self, count: int) -> Array:
        """Return the positive literals of new atoms."""
        self.atom_count += count
        return 2 * np.arange(self.atom_count - count, self.atom_count)

    def new_derived(self, count: int, stratum: int) -> Array:
        literals = self.new_atoms(count)
        self.derived.add(literals, np.full(count, stratum))
        return literals

    def new_rules(
        self,
        kept: Array,
        rows: Array,
        literals: Array,
        *,
        owners: Array | None = None,
        stratum: int = NONE,
    ) -> Array:
        """Make a rule of each row that is `kept`, where `rows[i]` needs `literals[i]`."""
        numbers = self.rules.size + kept.cumsum() - 1
        rules: Array = numbers[kept]
        if owners is None:
            owners = rules if stratum == NONE else np.full(len(rules), NONE)
        self.rules.add(owners, np.full(len(rules), stratum))
        needed = kept[rows]
        self.needs.add(numbers[rows[needed]], literals[needed])
        return rules

    def new_constants(self, values: Array) -> Array:
        return self.constants.add(values)

    def new_formulas(self, tokens: list[Array]) -> Array:
        self.tokens.add(np.stack(tokens, axis=1).ravel())
        return self.lengths.add(np.full(len(tokens[0]), len(tokens)))
