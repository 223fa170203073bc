"""What is certain at each point of a plan's body, whatever objects its variables stand for."""

from collections.abc import Iterable, Mapping
from copy import copy

from ifalcon.model.domain import Action, Domain
from ifalcon.model.logic import (
    OBJECT,
    TRUE,
    And,
    Atom,
    Condition,
    Literal,
    Or,
    Variable,
    ground,
    is_variable,
    required_literals,
)
from ifalcon.plans.plan import Do

ANY = "?"  # Stands for the variable of a quantified effect. No plan can have a variable so named.


def schemas(step: Do, domain: Domain) -> list[tuple[Action, dict[str, str]]]:
    """Return the actions that a step may stand for, each with the step's terms by parameter."""
    return [
        (action, dict(zip(action.variables, step.atom[1:], strict=True)))
        for action in domain.alternatives[step.atom[0]]
        if len(action.parameters) == len(step.atom) - 1
    ]


def changes(action: Action, binding: Mapping[str, str]) -> list[Literal]:
    """Return every literal that an action may make true, conditionally or not."""
    return [
        Literal(ground(atom, {**binding, **{v.name: ANY for v in effect.variables}}), positive)
        for effect in action.effects
        if isinstance(effect.change, Literal)
        for atom, positive in [effect.change]
    ]


def is_plain(action: Action) -> bool:
    """Return whether an action's effects are stated, and are all unconditional literals."""
    return bool(action.effects) and all(
        isinstance(effect.change, Literal) and effect.condition == TRUE and not effect.variables
        for effect in action.effects
    )


class Knowledge:
    """Literals over a plan's terms that are sure to hold, and the types that the terms can have."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.truths: dict[Atom, bool] = {}
        self._types: dict[str, frozenset[str]] = {}
        for name, types in domain.constants.items():
            self._types[name] = frozenset(domain.supertypes(types))

    def fork(self) -> Knowledge:
        twin = copy(self)
        twin.truths, twin._types = dict(self.truths), dict(self._types)
        return twin

    def value(self, condition: Condition) -> bool | None:
        """Return whether a condition holds, or None if that depends on the problem."""
        match condition:
            case Literal(("=", left, right), positive):
                return None if (same := self._same(left, right)) is None else same == positive
            case Literal(atom, positive):
                return self.truths[atom] == positive if atom in self.truths else None
            case And(parts) | Or(parts):
                values, decisive = {self.value(part) for part in parts}, isinstance(condition, Or)
                return decisive if decisive in values else None if None in values else not decisive
        return None

    def assume(self, parts: Iterable[Condition]) -> None:
        self.truths.update(required_literals(And(tuple(parts))))

    def restrict(self, term: str, types: tuple[str, ...]) -> bool:
        """Note that a term has one of `types`, and return whether it can."""
        if OBJECT in types:
            return True
        fitting = {t for t in self.domain.types if set(self.domain.supertypes((t,))) & set(types)}
        if possible := self._types.get(term, frozenset(fitting)) & fitting:
            self._types[term] = possible if is_variable(term) else self._types.get(term, possible)
        return bool(possible)

    def mistyped(self, terms: Iterable[str], parameters: Iterable[Variable]) -> Variable | None:
        """Restrict terms to the types of parameters. Return the first that fails, with its need."""
        for term, (_, types) in zip(terms, parameters, strict=True):
            if not self.restrict(term, types):
                return Variable(term, types)
        return None

    def may_coincide(self, one: Atom, other: Atom) -> bool:
        return one[0] == other[0] and all(
            self._same(left, right) is not False
            for left, right in zip(one[1:], other[1:], strict=True)
        )

    def act(self, options: list[tuple[Action, dict[str, str]]]) -> None:
        """Move past a step that is one of these actions."""
        effects = [change for action, binding in options for change in changes(action, binding)]
        if not all(action.effects for action, _ in options):
            self.forget()
        certain = effects if len(options) == 1 and is_plain(options[0][0]) else []
        self.assume(certain)
        self.truths = {
            atom: truth
            for atom, truth in self.truths.items()
            if atom[0] not in self.domain.derived
            if not any(e.positive != truth and self.may_coincide(atom, e.atom) for e in effects)
        }
        self.assume(change for change in certain if change.positive)  # An add beats a delete.

    def forget(self) -> None:
        """Move past a subgoal, which may change whatever can change."""
        modelled, changing = self.domain.modelled, self.domain.changing
        self.truths = {
            atom: truth
            for atom, truth in self.truths.items()
            if atom[0] == "=" or (modelled and atom[0] not in changing)
        }

    def _same(self, left: str, right: str) -> bool | None:
        if left == right != ANY:
            return True
        if not (is_variable(left) or is_variable(right)):
            return False
        if (
            left in self._types
            and right in self._types
            and not self._types[left] & self._types[right]
        ):
            return False
        return self.truths.get(("=", left, right), self.truths.get(("=", right, left)))
