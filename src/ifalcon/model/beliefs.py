"""What an agent holds true: indexed facts, numeric values and typed objects, with undo."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import Any

from ifalcon.model.domain import Domain, Problem
from ifalcon.model.logic import Atom, Literal

type Table = dict[Atom, None]
"""A set of atoms in order of arrival, so that no hash decides anything."""

type Index = dict[Any, Table]
"""Atoms by their terms at some positions: one term, or a tuple of several."""


class Facts:
    """A set of ground atoms, with indexes that are built on demand and then kept current."""

    def __init__(self, atoms: Iterable[Atom] = ()) -> None:
        self.fingerprint = 0  # Comes back to a value whenever the contents come back.
        self._tables: dict[str, Table] = {}
        self._indexes: dict[str, dict[Hashable, tuple[Callable[[Atom], Any], Index]]] = {}
        for atom in atoms:
            self.table(atom[0])[atom] = None

    def __contains__(self, atom: Atom) -> bool:
        return atom in self._tables.get(atom[0], ())

    def __iter__(self) -> Iterator[Atom]:
        return (atom for table in self._tables.values() for atom in table)

    def __len__(self) -> int:
        return sum(map(len, self._tables.values()))

    def table(self, predicate: str) -> Table:
        """Return the live table of a predicate's atoms."""
        if predicate not in self._tables:
            self._tables[predicate] = {}
            self._indexes[predicate] = {}
        return self._tables[predicate]

    def index(self, predicate: str, positions: tuple[int, ...]) -> Index:
        """Return the live index of a predicate's atoms. The first term is at position 1."""
        if positions not in self._indexes.get(predicate, ()):
            self.classify(predicate, positions, itemgetter(*positions), {})
        return self._indexes[predicate][positions][1]

    def classify(
        self, predicate: str, name: Hashable, key: Callable[[Atom], Any], index: Index
    ) -> None:
        """Keep a predicate's atoms in `index` under their keys, in place of any of that name."""
        for atom in self.table(predicate):
            index.setdefault(key(atom), {})[atom] = None
        self._indexes[predicate][name] = key, index

    def add(self, atom: Atom) -> bool:
        """Add an atom, and return whether it is new."""
        table = self.table(atom[0])
        if atom in table:
            return False
        table[atom] = None
        self.fingerprint ^= hash(atom)
        for key, index in self._indexes[atom[0]].values():
            index.setdefault(key(atom), {})[atom] = None
        return True

    def discard(self, atom: Atom) -> bool:
        """Remove an atom, and return whether it was there."""
        table = self.table(atom[0])
        if atom not in table:
            return False
        del table[atom]
        self.fingerprint ^= hash(atom)
        for key, index in self._indexes[atom[0]].values():
            terms = key(atom)
            del index[terms][atom]
            if not index[terms]:
                del index[terms]
        return True


class Beliefs:
    """A state of the world. An atom is false unless it is among `facts` or `unknown`.

    Change it through its methods, which keep the trail for `undo` once `mark` has been called.
    """

    def __init__(self, domain: Domain, facts: Iterable[Atom] = ()) -> None:
        self.domain = domain
        self.facts = Facts(facts)
        self.unknown: set[Atom] = set()
        self.values: dict[Atom, float] = {}
        self.objects: dict[str, tuple[str, ...]] = {}
        self.compiled: dict[Any, Any] = {}  # Matchers, which close over the live tables.
        self.sizes: dict[str, int] = {}  # Joins are planned for these, in place of today's sizes.
        self._values_print = 0
        self._members: dict[tuple[str, ...], dict[str, None]] = {}
        self._trail: list[tuple[Callable[..., object], tuple[Any, ...]]] | None = None
        for name, types in domain.constants.items():
            self.declare(name, types)

    @classmethod
    def of(cls, problem: Problem) -> Beliefs:
        """Return a problem's stated facts. `Dynamics` adds the derived ones."""
        beliefs = cls(problem.domain, problem.facts)
        beliefs.objects.update(problem.objects)
        beliefs.values.update(problem.values)
        return beliefs

    @property
    def fingerprint(self) -> int:
        """A number that recurs when this object's facts and values recur. It is not for storing."""
        return self.facts.fingerprint ^ self._values_print

    def copy(self) -> Beliefs:
        twin = Beliefs(self.domain, self.facts)
        twin.objects.update(self.objects)
        twin.values.update(self.values)
        twin.unknown.update(self.unknown)
        twin.facts.fingerprint, twin._values_print = self.facts.fingerprint, self._values_print
        return twin

    def declare(self, name: str, types: tuple[str, ...]) -> None:
        """Introduce an object."""
        self.objects[name] = types
        kinds = set(self.domain.supertypes(types))
        for wanted, members in self._members.items():
            if not kinds.isdisjoint(wanted):
                members[name] = None

    def members(self, types: tuple[str, ...]) -> dict[str, None]:
        """Return the live, ordered set of the objects that have any of `types`."""
        if types not in self._members:
            declared = set(self.objects.values())
            fitting = {each for each in declared if set(self.domain.supertypes(each)) & set(types)}
            self._members[types] = {
                name: None for name, each in self.objects.items() if each in fitting
            }
        return self._members[types]

    def satisfies(self, literal: Literal) -> bool:
        """Return whether a ground literal is known to hold."""
        atom, positive = literal
        if atom[0] == "=":
            return (atom[1] == atom[2]) == positive
        return positive if atom in self.facts else not (positive or atom in self.unknown)

    def add(self, atom: Atom) -> None:
        if self.unknown:
            self._settle(atom)
        if self.facts.add(atom) and self._trail is not None:
            self._trail.append((self.facts.discard, (atom,)))

    def discard(self, atom: Atom) -> None:
        if self.unknown:
            self._settle(atom)
        if self.facts.discard(atom) and self._trail is not None:
            self._trail.append((self.facts.add, (atom,)))

    def doubt(self, atom: Atom) -> None:
        """Make an atom unknown: neither it nor its negation holds."""
        self.discard(atom)
        self.unknown.add(atom)
        if self._trail is not None:
            self._trail.append((self.unknown.discard, (atom,)))

    def assign(self, function: Atom, value: float | None) -> None:
        """Give a numeric function a value, or none."""
        if self._trail is not None:
            self._trail.append((self._store, (function, self.values.get(function))))
        self._store(function, value)

    def mark(self) -> int:
        """Return a point that `undo` can come back to."""
        if self._trail is None:
            self._trail = []
        return len(self._trail)

    def undo(self, mark: int) -> None:
        assert self._trail is not None
        while len(self._trail) > mark:
            revert, arguments = self._trail.pop()
            revert(*arguments)

    @contextmanager
    def supposing(self) -> Iterator[None]:
        """Undo all that is changed within, and keep no trail afterwards unless one was kept."""
        kept, mark = self._trail is not None, self.mark()
        try:
            yield
        finally:
            self.undo(mark)
            self._trail = self._trail if kept else None

    def _settle(self, atom: Atom) -> None:
        if atom in self.unknown:
            self.unknown.remove(atom)
            if self._trail is not None:
                self._trail.append((self.unknown.add, (atom,)))

    def _store(self, function: Atom, value: float | None) -> None:
        old = self.values.get(function)
        if old is not None:  # The comparison tells -1 from -2, which have one hash.
            self._values_print ^= hash((function, old, old == -1))
        if value is None:
            self.values.pop(function, None)
        else:
            self._values_print ^= hash((function, value, value == -1))
            self.values[function] = value
