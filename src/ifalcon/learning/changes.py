"""What an action was seen to change, with variables for objects, and the cases that bear on it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from ifalcon.model.domain import Action, Domain
from ifalcon.model.logic import Atom, Binding, Variable, ground, is_variable

_BINDINGS = 2000  # Of one change in one state. Those of the objects that changed come first.


class Delta(NamedTuple):
    deleted: frozenset[Atom] = frozenset()
    added: frozenset[Atom] = frozenset()


NOTHING = Delta()


class Situation:
    """A state, indexed so that what holds of a few objects is quick to find."""

    def __init__(self, facts: frozenset[Atom], domain: Domain) -> None:
        self.facts, self.domain = facts, domain
        self.tables: dict[str, list[Atom]] = {}
        self.about: dict[str | None, list[Atom]] = {}  # By their first object that is no constant.
        for atom in facts:
            self.tables.setdefault(atom[0], []).append(atom)
            subject = next((term for term in atom[1:] if term not in domain.constants), None)
            self.about.setdefault(subject, []).append(atom)

    @cached_property
    def roles(self) -> dict[str, str]:
        """Variables for the objects of each predicate's only fact, such as where the agent is."""
        return {
            role(predicate, place): term
            for predicate, (atom, *others) in self.tables.items()
            if not others
            for place, term in enumerate(atom[1:])
            if term not in self.domain.constants
        }

    @cached_property
    def objects(self) -> dict[str, set[str]]:
        """Each object, with the types that its facts call for."""
        found: dict[str, set[str]] = {}
        for predicate, *terms in self.facts:
            for term, parameter in zip(terms, self.domain.predicates[predicate], strict=True):
                found.setdefault(term, set()).update(parameter.types)
        return found

    def lifted(self, binding: Binding) -> Iterator[Atom]:
        """Yield every way to state a fact with the binding's variables and the constants."""
        names: dict[str, list[str]] = {}
        for variable, term in binding.items():
            names.setdefault(term, []).append(variable)
        constants = self.domain.constants
        for subject in (None, *names):
            for predicate, *terms in self.about.get(subject, ()):
                choices = [names.get(term, []) + [term] * (term in constants) for term in terms]
                yield from product([predicate], *choices)


def role(predicate: str, place: int) -> str:
    return f"?{predicate} {place}"  # The space keeps it apart from every name in a file.


def _predicate_of(role: str) -> str:
    return role[1:].partition(" ")[0]


@dataclass(eq=False)
class Trial:
    """An action's arguments in one state, and how often each change followed."""

    situation: Situation
    arguments: tuple[str, ...]
    outcomes: Counter[Delta] = field(default_factory=Counter)


class Case(NamedTuple):
    """One binding of a change in a trial: a bit for each atom that held, and what it foretells."""

    held: int
    delta: Delta


class Change:
    """An outcome of an action. Objects that it touches and the action does not name are hidden."""

    def __init__(self, action: Action, trial: Trial, delta: Delta, plural: Iterable[str]) -> None:
        self.action, self.domain = action, trial.situation.domain
        names = dict(zip(reversed(trial.arguments), reversed(action.variables), strict=True))
        self.hidden: dict[str, Variable] = {}
        for predicate, *terms in (*sorted(delta.deleted), *sorted(delta.added)):
            for term, parameter in zip(terms, self.domain.predicates[predicate], strict=True):
                if term not in names and term not in self.domain.constants:
                    name = names[term] = f"? {len(names)}"
                    self.hidden[name] = Variable(name, parameter.types)
        self.deleted, self.added = (
            tuple((atom[0], *ground(atom[1:], names)) for atom in sorted(atoms)) for atoms in delta
        )
        self.bits: dict[Atom, int] = {}
        self._cases: dict[Trial, list[Case]] = {}
        self._roleless = {*plural, *(atom[0] for atom in self.deleted)}

    def drop_roles(self, predicates: Iterable[str]) -> None:
        """Stop taking these predicates to have one fact. All codes are void afterwards."""
        self._roleless.update(predicates)
        self.bits.clear()
        self._cases.clear()

    @cached_property
    def loose(self) -> list[Variable]:
        """The hidden variables that no deleted fact binds."""
        bound = {term for atom in self.deleted for term in atom}
        return [variable for name, variable in self.hidden.items() if name not in bound]

    def cases(self, trial: Trial) -> list[Case]:
        """Return the ways in which this change could have made a difference in a trial."""
        if trial not in self._cases:
            self._cases[trial] = list(self._find_cases(trial))
        return self._cases[trial]

    def anchors(self, atoms: Iterable[Atom]) -> list[Atom]:
        """Return the facts that bind the roles in some atoms."""
        predicates = (
            _predicate_of(term)
            for atom in atoms
            for term in atom[1:]
            if " " in term and term not in self.hidden
        )
        return [
            (name, *(role(name, k) for k in range(len(self.domain.predicates[name]))))
            for name in dict.fromkeys(predicates)
        ]

    def _find_cases(self, trial: Trial) -> Iterator[Case]:
        situation, bits = trial.situation, self.bits
        roles = {
            name: term
            for name, term in situation.roles.items()
            if _predicate_of(name) not in self._roleless
        }
        for binding in islice(self._bindings(trial), _BINDINGS):
            deleted, added = (
                frozenset(ground(atom, binding) for atom in atoms)
                for atoms in (self.deleted, self.added)
            )
            delta = Delta(deleted - added, added - situation.facts)
            if delta != NOTHING:
                atoms = situation.lifted({**binding, **roles})
                yield Case(sum(bits.setdefault(atom, 1 << len(bits)) for atom in atoms), delta)

    def _bindings(self, trial: Trial) -> Iterator[Binding]:
        situation = trial.situation
        touched = {t for delta in trial.outcomes for side in delta for a in side for t in a[1:]}
        choices = [
            sorted(self._fitting(v, situation, touched), key=lambda o: (o not in touched, o))
            for v in self.loose
        ]
        names = [variable.name for variable in self.loose]
        given = dict(zip(self.action.variables, trial.arguments, strict=True))
        for binding in _join(self.deleted, given, situation, touched):
            for terms in product(*choices):
                yield {**binding, **dict(zip(names, terms, strict=True))}

    def _fitting(self, variable: Variable, situation: Situation, touched: set[str]) -> set[str]:
        supertypes, wanted = self.domain.supertypes, variable.types
        above = set(supertypes(wanted))
        return touched | {
            name
            for name, types in situation.objects.items()
            if types <= above or not set(wanted).isdisjoint(supertypes(tuple(types)))
        }


def _join(
    patterns: Sequence[Atom], binding: Binding, situation: Situation, first: Collection[str]
) -> Iterator[Binding]:
    """Yield the extensions of a binding under which all the patterns are facts."""
    for place, pattern in enumerate(patterns):
        atom = ground(pattern, binding)
        if any(map(is_variable, atom)):
            facts = situation.tables.get(atom[0], ())
            for fact in sorted(facts, key=lambda f: (sum(t not in first for t in f[1:]), f)):
                news = {old: new for old, new in zip(atom, fact, strict=True) if is_variable(old)}
                if ground(atom, news) == fact:
                    yield from _join(patterns[place + 1 :], {**binding, **news}, situation, first)
            return
        if atom not in situation.facts:
            return
    yield binding
