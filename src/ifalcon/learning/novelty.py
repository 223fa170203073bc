"""Where an action has yet to be tried, by novelty (Lipovetzky and Geffner, 2012).

A context is a few literals, as many as its width. There are far fewer contexts than states, and
trying an action in each finds every outcome that needs no more conditions than that.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, combinations, islice, product
from operator import or_

from ifalcon.model.logic import Atom, Literal

type Context = tuple[Literal, ...]

type Attributes = Sequence[Sequence[Literal]]
"""Groups of literals, of which one holds at a time."""

_CONTEXTS = 20_000  # The narrowest come first.


class Ledger:
    """Every try so far. Bit k of an atom says that it held in try k, or was its action."""

    def __init__(self) -> None:
        self.length = 0
        self._held: dict[Atom, int] = {}
        self._taken: dict[Atom, int] = {}
        self._confirmed = 0

    def meet(self, facts: Iterable[Atom]) -> None:
        """Take note of facts that can hold, whether or not anything was tried under them."""
        for atom in facts:
            self._held.setdefault(atom, 0)

    def record(self, facts: Iterable[Atom], action: Atom, confirmed: bool = False) -> None:
        """Enter a try. It is `confirmed` if it made the very change that was expected."""
        bit = 1 << self.length
        self.length += 1
        self._confirmed |= bit * confirmed
        self._taken[action] = self._taken.get(action, 0) | bit
        for atom in facts:
            self._held[atom] = self._held.get(atom, 0) | bit

    def untried(
        self, asked: Iterable[Context], action: Atom, enough: int, since: int = 0
    ) -> Iterator[Context]:
        """Yield the contexts with fewer than `enough` tries from `since` on, and none confirmed."""
        taken, held = self._taken.get(action, 0) >> since << since, self._held
        for context in asked:
            tries = taken
            for atom, positive in context:
                tries &= held.get(atom, 0) if positive else ~held.get(atom, 0)
            if not tries & self._confirmed and tries.bit_count() < enough:
                yield context

    def attributes(self, predicates: Collection[str], facts: Iterable[Atom]) -> Attributes:
        """Group the literals of some predicates, for the atoms met so far and those that hold."""
        tables: dict[str, dict[Atom, int]] = {}
        now = 1 << self.length
        for atom, bits in chain(self._held.items(), ((atom, now) for atom in facts)):
            if atom[0] in predicates:
                table = tables.setdefault(atom[0], {})
                table[atom] = table.get(atom, 0) | bits
        groups = []
        for table in tables.values():
            if sum(table.values()) == reduce(or_, table.values()) == 2 * now - 1:
                groups.append([Literal(atom) for atom in table])
            else:
                groups += [[Literal(atom), Literal(atom, False)] for atom in table]
        return groups


def contexts(attributes: Attributes, width: int) -> Iterator[Context]:
    """Yield the contexts up to a width."""
    chosen = (groups for size in range(width + 1) for groups in combinations(attributes, size))
    return islice((context for groups in chosen for context in product(*groups)), _CONTEXTS)
