"""Actions, domains and problems."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ifalcon.model.logic import (
    OBJECT,
    TRUE,
    Atom,
    Condition,
    Expression,
    Literal,
    Variable,
    show,
)


@dataclass(frozen=True, slots=True)
class Update:
    """A change to a numeric function."""

    operator: str  # One of assign increase decrease scale-up scale-down
    atom: Atom
    value: Expression

    def __str__(self) -> str:
        return f"({self.operator} {show(self.atom)} {self.value})"


@dataclass(frozen=True, slots=True)
class Effect:
    """A change, made for each binding of `variables` under which `condition` held beforehand."""

    change: Literal | Update
    condition: Condition = TRUE
    variables: tuple[Variable, ...] = ()


@dataclass(frozen=True)
class Action:
    """An action schema. An add beats a delete, and two parameters may bind one object."""

    name: str
    parameters: tuple[Variable, ...] = ()
    precondition: Condition = TRUE
    effects: tuple[Effect, ...] = ()
    cost: Expression = 1

    def __hash__(self) -> int:
        return hash(self.name)  # Actions key hot tables, and names rarely repeat.

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)


class GroundAction(NamedTuple):
    action: Action
    arguments: tuple[str, ...] = ()

    @property
    def atom(self) -> Atom:
        return (self.action.name, *self.arguments)

    @property
    def binding(self) -> dict[str, str]:
        return dict(zip(self.action.variables, self.arguments, strict=True))

    def __str__(self) -> str:
        return show(self.atom)


@dataclass(frozen=True, slots=True)
class Axiom:
    """A rule for a derived predicate: it holds of the parameters for which `body` holds."""

    predicate: str
    parameters: tuple[Variable, ...]
    body: Condition


@dataclass(frozen=True)
class Domain:
    """An action model. Actions that share a name are alternatives."""

    name: str
    types: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Type to its parents.
    constants: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Name to its types.
    predicates: Mapping[str, tuple[Variable, ...]] = field(default_factory=dict)
    functions: Mapping[str, tuple[Variable, ...]] = field(default_factory=dict)
    actions: tuple[Action, ...] = ()
    strata: tuple[tuple[Axiom, ...], ...] = ()  # Each negates only what earlier ones derive.

    def __hash__(self) -> int:
        return hash(self.name)

    @cached_property
    def alternatives(self) -> dict[str, list[Action]]:
        """The actions by name."""
        named: dict[str, list[Action]] = {}
        for action in self.actions:
            named.setdefault(action.name, []).append(action)
        return named

    @cached_property
    def derived(self) -> frozenset[str]:
        return frozenset(axiom.predicate for stratum in self.strata for axiom in stratum)

    @cached_property
    def changing(self) -> frozenset[str]:
        """The predicates and functions that are not static."""
        effects = (effect for action in self.actions for effect in action.effects)
        return self.derived.union(effect.change.atom[0] for effect in effects)

    @cached_property
    def modelled(self) -> bool:
        """An action that is declared with no effects may do anything."""
        return all(action.effects for action in self.actions)

    def supertypes(self, types: tuple[str, ...]) -> list[str]:
        """Return `types` and every type above them."""
        found = list(dict.fromkeys((*types, OBJECT)))
        for name in found:
            found.extend(parent for parent in self.types.get(name, ()) if parent not in found)
        return found


@dataclass(frozen=True)
class Problem:
    name: str
    domain: Domain
    objects: Mapping[str, tuple[str, ...]]  # Name to its types; the domain's constants too.
    facts: tuple[Atom, ...]
    goal: Condition
    values: Mapping[Atom, float] = field(default_factory=dict)
