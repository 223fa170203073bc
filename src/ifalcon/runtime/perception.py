"""Readings, as users and sensors give them, written into beliefs."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from ifalcon.authoring import Symbol
from ifalcon.errors import InputError, did_you_mean
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction, Update
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import (
    OBJECT,
    Atom,
    Comparison,
    Condition,
    Fluent,
    Literal,
    conjunction,
    conjuncts,
    ground,
    show,
)
from ifalcon.pddl.formulas import Scope, parse_condition
from ifalcon.pddl.syntax import Form, only, parse
from ifalcon.plans.desire import Desire
from ifalcon.runtime.arguments import expect

type Reading = bool | float | None
"""The truth of a fact or the value of a function. None is unknown."""

type Readings = Mapping[Any, Any] | Iterable[str | Atom] | str
"""Atoms with their readings, or statements: `(at hall)`, `(not (dark))`, `(= (battery) 80)`."""

type Changes = dict[Atom, Reading]

Name = str | Symbol  # type: ignore[type-arg]  # Bare, for isinstance.
"""The name of an action or a predicate, or what `DomainBuilder` returned for it."""

type Stated = str | Condition | list[str]
"""A condition, its text, or the parts of a conjunction."""

_CONDITIONS = 1024  # Those kept with their compiled tests, since goals may differ without end.
_REMEMBERED = 2**16  # Spellings whose atoms are kept, since sensors repeat themselves.


class Perception:
    """Checks readings against the domain, and tells `on_change` of those that are news."""

    def __init__(self, dynamics: Dynamics, on_change: Callable[[Changes], None]) -> None:
        self.dynamics, self.on_change = dynamics, on_change
        self.beliefs, self.domain = dynamics.beliefs, dynamics.beliefs.domain
        self._atoms: dict[str | Atom, Atom] = {}
        self._conditions: dict[str, Condition] = {}

    def declare(self, name: str, kind: str = OBJECT) -> None:
        expect(name, str, "an object's name")
        name, kind = name.lower(), kind.lower()
        if kind != OBJECT and kind not in self.domain.types:
            hint = did_you_mean(kind, self.domain.types, "declare it in the domain")
            raise InputError(f"unknown type {kind!r}", hint=hint)
        if (root := parse(name, "<object>")) != [name]:
            raise InputError(f"{name!r} cannot name an object", hint="use one word")
        types = self.beliefs.objects.get(root.name(name, "the name of an object"), ())
        self.beliefs.declare(name, tuple(dict.fromkeys((*types, kind))))

    def condition(self, text: Stated) -> Condition:
        """Read a condition about the objects that the agent knows."""
        if isinstance(text, list):
            return conjunction(map(self.condition, text))
        if not isinstance(text, str):
            expect(text, Condition, "a condition", "for == between numbers, use .equals()")
            return text
        if text not in self._conditions:
            if len(self._conditions) == _CONDITIONS:
                self._conditions.clear()
                compiled = self.beliefs.compiled
                for key in [key for key in compiled if isinstance(key, Condition)]:
                    del compiled[key]
            self._conditions[text] = parse_condition(text, self.domain, self.beliefs.objects)
        return self._conditions[text]

    def pattern(self, text: str | list[str]) -> Condition:
        """Read a condition that may have free variables."""
        if isinstance(text, list):
            return conjunction(map(self.pattern, text))
        expect(text, str, "a condition")
        return parse_condition(text, self.domain)

    def desire(self, text: Stated) -> Desire:
        return Desire(conjuncts(self.condition(text)))

    def action(self, text: str | Atom) -> Atom:
        """Read an action's name and arguments."""
        declared = {action.name: action.parameters for action in self.domain.actions}
        return self._scope().atom(_form(text), "action", declared)

    def atom(self, text: str | Atom) -> Atom:
        """Read a fact or a function."""
        if (atom := self._atoms.get(text)) is None:
            form, scope = _form(text), self._scope()
            numeric = form.head in self.domain.functions
            atom = scope.function(form, form) if numeric else scope.fact(form)
            if len(self._atoms) == _REMEMBERED:
                self._atoms.clear()
            self._atoms[text] = atom
        return atom

    def read(self, atom: Atom) -> Reading:
        if atom[0] in self.domain.functions:
            return self.beliefs.values.get(atom)
        return None if atom in self.beliefs.unknown else atom in self.beliefs.facts

    def observe(self, readings: Readings, complete: Collection[Name] = ()) -> Changes:
        """Take in all the readings or none. Unlisted facts of `complete` predicates are false."""
        return self.accept(self.stated(readings, complete))

    def stated(self, readings: Readings, complete: Collection[Name] = ()) -> Changes:
        """Check readings, and return them by atom."""
        stated = dict(self._statements(readings))
        for predicate in map(str, [complete] if isinstance(complete, Name) else complete):
            if predicate not in self.domain.predicates or predicate in self.domain.derived:
                hint = did_you_mean(predicate, self.domain.predicates.keys() - {predicate})
                raise InputError(f"{predicate!r} is no predicate that can be observed", hint=hint)
            doubted = sorted(atom for atom in self.beliefs.unknown if atom[0] == predicate)
            for atom in (*self.beliefs.facts.table(predicate), *doubted):
                stated.setdefault(atom, False)
        return stated

    def accept(self, readings: Changes) -> Changes:
        """As `write`, with a word to `on_change` if there was news."""
        if changes := self.write(readings):
            self.on_change(changes)
        return changes

    def write(self, readings: Changes) -> Changes:
        """Make beliefs agree with checked readings, and return those that were news."""
        beliefs = self.beliefs
        changes = {atom: each for atom, each in readings.items() if self.read(atom) != each}
        for atom, reading in changes.items():
            if atom[0] in self.domain.functions:
                beliefs.assign(atom, reading)
            elif reading is None:
                beliefs.doubt(atom)
            elif reading:
                beliefs.add(atom)
            else:
                beliefs.discard(atom)
        if changes:
            self.dynamics.derive()
        return changes

    def touched(self, step: GroundAction) -> list[Atom]:
        """Return the facts and functions that the model says a step would now set."""
        deletes, adds = self.dynamics.changes(step)
        functions = [
            ground(effect.change.atom, binding)
            for effect, binding in self.dynamics.firing(step)
            if isinstance(effect.change, Update)
        ]
        return [*deletes, *adds, *functions]

    def _statements(self, readings: Readings) -> Iterator[tuple[Atom, Reading]]:
        if isinstance(readings, Mapping):
            for key, reading in readings.items():
                yield self._checked(self.atom(key), reading)
            return
        expect(readings, Iterable, "readings", "give a dictionary or a list of facts")
        if isinstance(readings, set | frozenset):  # Their order would differ from run to run.
            readings = sorted(readings, key=str)
        for text in [readings] if isinstance(readings, str) else readings:
            if not isinstance(text, str) or self._atoms.get(text, " ")[0] in self.domain.predicates:
                yield self._checked(self.atom(text), True)
                continue
            for part in conjuncts(self.condition(text)):
                match part:
                    case Literal(atom, positive):
                        yield self._checked(atom, positive)
                    case Comparison("=", Fluent(atom), int() | float() as number):
                        yield self._checked(atom, number)
                    case _:
                        hint = "state a fact, its negation, or (= (FUNCTION ...) NUMBER)"
                        raise InputError(f"{part} cannot be observed", hint=hint)

    def _checked(self, atom: Atom, reading: Any) -> tuple[Atom, Reading]:
        if atom[0] in self.domain.derived or atom[0] == "=":
            raise InputError(f"{show(atom)} follows from other facts, and cannot be observed")
        if reading is None:
            return atom, None
        if atom[0] not in self.domain.functions:
            if reading not in (True, False):
                raise InputError(f"{show(atom)} must be True, False or None, got {reading!r}")
            return atom, bool(reading)
        if isinstance(reading, bool) or not hasattr(reading, "__float__"):
            raise InputError(f"{show(atom)} must be a number or None, got {reading!r}")
        return atom, float(reading) if math.isfinite(reading) else None

    def _scope(self) -> Scope:
        return Scope(self.domain, self.beliefs.objects, closed=True)


def spelled(changes: Changes) -> dict[str, Reading]:
    return {show(atom): reading for atom, reading in changes.items()}


def _form(text: str | Atom) -> Form:
    expect(text, str | tuple, "a name and its objects")
    root = parse(text if isinstance(text, str) else show(tuple(map(str, text))), "<atom>")
    return only(root, root, "a name and its objects in parentheses")


def snapshot(beliefs: Beliefs) -> dict[str, Any]:
    """Return beliefs as plain values, ready for JSON. Derived facts are left out."""
    derived = beliefs.domain.derived
    return {
        "objects": {name: list(types) for name, types in beliefs.objects.items()},
        "facts": [show(atom) for atom in beliefs.facts if atom[0] not in derived],
        "unknown": sorted(map(show, beliefs.unknown)),
        "values": {show(atom): value for atom, value in beliefs.values.items()},
    }
