"""Beliefs as the attributes of an episode, keyed by role to carry over to other objects."""

from itertools import product

from ifalcon.memory import Value
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.logic import Atom, Literal, leaves, show
from ifalcon.model.matching import holds
from ifalcon.plans.desire import Desire

_MAX_CAST = 3  # Objects of a goal that get a role.


class Situation:
    """The next unmet part of a desire, what is believed of its objects, and the agent's own state.

    The goal's objects have the roles `?1`, `?2` and so on. Any other object has one if it alone
    fills a fact's open place, as in `(at _)` or `(lies ?1 _)`.
    """

    def __init__(self, beliefs: Beliefs, desire: Desire) -> None:
        self.beliefs = beliefs
        part = next((each for each in desire.parts if not holds(each, beliefs)), None)
        atoms = [leaf.atom for leaf in leaves(part)] if part else []
        cast = list(dict.fromkeys(term for atom in atoms for term in atom[1:]))[:_MAX_CAST]
        self.roles = {name: f"?{number}" for number, name in enumerate(cast, 1)}
        self.objects = {role: name for name, role in self.roles.items()}
        goal = str(part)
        if isinstance(part, Literal):
            goal = str(Literal(self.abstract(part.atom), part.positive))
        self.state: dict[str, Value] = {"goal": goal}
        domain = beliefs.domain
        for name, parameters in (*domain.predicates.items(), *domain.functions.items()):
            for terms in product(cast, repeat=len(parameters)):
                self._read((name, *terms))
        for name, parameters in domain.predicates.items():
            if len(parameters) == 1:
                self._fill((name, "_"), list(beliefs.facts.table(name)))
            for each, place in product(cast, (1, 2)) if len(parameters) == 2 else ():
                role = self.roles[each]
                pattern = (name, role, "_") if place == 1 else (name, "_", role)
                self._fill(pattern, list(beliefs.facts.index(name, (place,)).get(each, ())))

    def abstract(self, atom: Atom) -> Atom:
        return (atom[0], *(self.roles.get(term, term) for term in atom[1:]))

    def concrete(self, action: Value) -> Atom | None:
        """Return a remembered action with objects for its roles."""
        if not isinstance(action, tuple) or not action:
            return None
        name, *terms = map(str, action)
        return (name, *(self.objects.get(term, term) for term in terms))

    def _read(self, atom: Atom) -> None:
        beliefs, key = self.beliefs, show(self.abstract(atom))
        if atom in beliefs.values:
            self.state[key] = beliefs.values[atom]
        elif atom[0] in beliefs.domain.predicates and atom not in beliefs.unknown:
            self.state[key] = atom in beliefs.facts

    def _fill(self, pattern: Atom, atoms: list[Atom]) -> None:
        key = show(pattern)
        if len(atoms) != 1:
            self.state[key] = "(several)" if atoms else "(none)"
            return
        name = self.objects[key] = atoms[0][pattern.index("_", 1)]
        self.state[key] = self.roles.get(name, name)
        self.roles.setdefault(name, key)
