"""The meaning of actions and axioms: when they apply, and what they do to beliefs."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from ifalcon.errors import InputError
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.derivation import Stratum
from ifalcon.model.domain import Action, Effect, GroundAction, Update
from ifalcon.model.logic import (
    TRUE,
    And,
    Arithmetic,
    Atom,
    Binding,
    Comparison,
    Condition,
    Expression,
    Fluent,
    Literal,
    Variable,
    is_variable,
)
from ifalcon.model.matching import (
    Query,
    compile_assignments,
    compile_atoms,
    compile_test,
    compile_value,
    holds,
)

_UPDATES: dict[str, Callable[[float, float], float]] = {
    "assign": lambda _, value: value,
    "increase": operator.add,
    "decrease": operator.sub,
    "scale-up": operator.mul,
    "scale-down": lambda old, value: old / value if value else math.nan,
}
_SIGNS = {"increase": "+", "decrease": "-", "scale-up": "*", "scale-down": "/"}


class Dynamics:
    """Runs a domain's actions on one `Beliefs`, and keeps its derived facts current."""

    def __init__(self, beliefs: Beliefs) -> None:
        self.beliefs = beliefs
        self._schemas: dict[int, _Schema] = {}
        self._completions: dict[tuple[int, tuple[bool, ...]], Query] = {}
        self._strata = [Stratum(axioms, beliefs) for axioms in beliefs.domain.strata]
        self.derive()

    def holds(self, condition: Condition) -> bool:
        return holds(condition, self.beliefs)

    def applicable(self, step: GroundAction) -> bool:
        """Return whether the types fit, the precondition holds and every number has a value."""
        schema = self._schemas.get(id(step.action)) or self._schema(step.action)
        if not schema.test(*step.arguments) or (schema.priced and math.isnan(self.cost(step))):
            return False
        return not schema.uneven or not any(map(math.isnan, self._values(step).values()))

    def cost(self, step: GroundAction) -> float:
        """Return the cost of taking a step now; NaN if the problem gives it no value."""
        cost = step.action.cost
        if isinstance(cost, int | float):
            return cost
        if (value := self._schema(step.action).cost(*step.arguments)) < 0:
            raise InputError(f"{step} costs {value:g}", hint="an action's cost must be 0 or more")
        return value

    def changes(self, step: GroundAction) -> tuple[list[Atom], list[Atom]]:
        """Return the atoms that a step would now delete, and those that it would add."""
        schema, arguments = self._schema(step.action), step.arguments
        deletes, adds = schema.deletes(*arguments), schema.adds(*arguments)
        for effect, values, atom in schema.firing(arguments) if schema.conditional else ():
            if isinstance(effect.change, Literal):
                (adds if effect.change.positive else deletes).extend(atom(*arguments, *values))
        return deletes, adds

    def firing(self, step: GroundAction) -> Iterator[tuple[Effect, Binding]]:
        """Yield the conditional, quantified and numeric effects that a step would have now."""
        for effect, values, _ in self._schema(step.action).firing(step.arguments):
            names = (variable.name for variable in effect.variables)
            yield effect, step.binding | dict(zip(names, values, strict=True))

    def apply(self, step: GroundAction) -> None:
        """Make a step's changes, without checking that it is applicable."""
        beliefs = self.beliefs
        schema = self._schemas.get(id(step.action)) or self._schema(step.action)
        deletes, adds = self.changes(step) if schema.factual else ((), ())
        if schema.numeric:
            values = self._values(step) if schema.uneven else schema.values(*step.arguments)
            for function, value in values.items():
                beliefs.assign(function, value)
        for atom in deletes:
            beliefs.discard(atom)
        for atom in adds:
            beliefs.add(atom)
        if self._strata:
            changes = {(atom[0], False) for atom in deletes} | {(atom[0], True) for atom in adds}
            for stratum in self._strata:
                changes |= stratum.follow(changes, schema.numeric)

    def run(self, steps: Iterable[GroundAction]) -> bool:
        """Take steps for as long as they apply, and return whether all did."""
        for step in steps:
            if not self.applicable(step):
                return False
            self.apply(step)
        return True

    def instances(self, pattern: Atom) -> Iterator[GroundAction]:
        """Yield the applicable steps that fit an action's name and terms, variables allowed."""
        terms = pattern[1:]
        for action in self.beliefs.domain.alternatives.get(pattern[0], ()):
            if len(action.parameters) == len(terms):
                for arguments in self._completed(action, terms):
                    if self.applicable(step := GroundAction(action, arguments)):
                        yield step

    def instance(self, pattern: Atom) -> GroundAction | None:
        """Return the first of `instances`, which for a ground pattern takes no join."""
        terms = pattern[1:]
        if "?" in "".join(terms):
            return next(self.instances(pattern), None)
        for action in self.beliefs.domain.alternatives.get(pattern[0], ()):
            step = GroundAction(action, terms)
            if len(action.parameters) == len(terms) and self.applicable(step):
                return step
        return None

    def options(self) -> list[GroundAction]:
        """Return every applicable step."""
        return [
            step
            for action in self.beliefs.domain.actions
            for arguments in self._completed(action, action.variables)
            if self.applicable(step := GroundAction(action, arguments))
        ]

    def derive(self) -> None:
        """Recompute the derived facts. Call it after changing beliefs by other means."""
        for stratum in self._strata:
            stratum.derive()

    def _schema(self, action: Action) -> _Schema:
        schema = self._schemas.get(id(action))
        if schema is None:
            schema = self._schemas[id(action)] = _Schema(action, self.beliefs)
        return schema

    def _completed(self, action: Action, terms: Atom) -> Iterator[tuple[str, ...]]:
        """Yield the terms with their variables bound by the action's precondition."""
        free = tuple(map(is_variable, terms))
        if not any(free):
            yield terms
            return
        if (id(action), free) not in self._completions:
            given = [p for p, unbound in zip(action.parameters, free, strict=True) if not unbound]
            sought = [p for p in action.parameters if p not in given]
            self._completions[id(action), free] = Query(action.precondition, given, sought)
        matcher = self._completions[id(action), free].over(self.beliefs)
        names = [term for term in terms if is_variable(term)]
        for values in matcher(*(term for term in terms if not is_variable(term))):
            binding = dict(zip(names, values, strict=True))
            if values == tuple(binding[name] for name in names):  # A variable may stand twice.
                yield tuple(binding.get(term, term) for term in terms)

    def _values(self, step: GroundAction) -> dict[Atom, float]:
        """Return the functions that a step would change, with their new values."""
        schema, new = self._schema(step.action), dict[Atom, float]()
        for effect, values, atom in schema.firing(step.arguments):
            if isinstance(effect.change, Update):
                (function,) = atom(*step.arguments, *values)
                old = new.get(function, self.beliefs.values.get(function, math.nan))
                amount = schema.amounts[id(effect)](*step.arguments, *values)
                new[function] = _UPDATES[effect.change.operator](old, amount)
        return new


def _plain_updates(action: Action) -> dict[Atom, Expression]:
    """Return the functions' new values, unless an update is conditional or two may meet."""
    values: dict[Atom, Expression] = {}
    for effect in action.effects:
        if isinstance(update := effect.change, Update):
            if effect != Effect(update) or any(atom[0] == update.atom[0] for atom in values):
                return {}
            sign, old = _SIGNS.get(update.operator), Fluent(update.atom)
            values[update.atom] = Arithmetic(sign, old, update.value) if sign else update.value
    return values


class _Schema:
    """An action compiled against one `Beliefs`."""

    def __init__(self, action: Action, beliefs: Beliefs) -> None:
        self.action, self.beliefs = action, beliefs
        self.untyped = [Variable(name) for name in action.variables]
        updates = _plain_updates(action)
        defined = [Comparison("=", value, value) for value in updates.values()]  # Not NaN.
        self.test = compile_test(And((action.precondition, *defined)), action.parameters, beliefs)
        plain: dict[bool, list[Atom]] = {False: [], True: []}
        self.irregular: list[tuple[Effect, Query, Callable[..., list[Atom]]]] = []
        self.amounts: dict[int, Callable[..., float]] = {}
        for effect in action.effects:
            change = effect.change
            if isinstance(change, Literal) and effect.condition == TRUE and not effect.variables:
                plain[change.positive].append(change.atom)
                continue
            scope = [*self.untyped, *effect.variables]
            query = Query(effect.condition, self.untyped, effect.variables)
            self.irregular.append((effect, query, compile_atoms([change.atom], scope, beliefs)))
            if isinstance(change, Update):
                self.amounts[id(effect)] = compile_value(change.value, scope, beliefs)
        self.numeric = bool(self.amounts)
        self.uneven = self.numeric and not updates
        self.conditional = len(self.irregular) > len(self.amounts)
        self.factual = len(action.effects) > len(self.amounts)
        if updates:
            self.values = compile_assignments(updates, self.untyped, beliefs)
        self.priced = not isinstance(action.cost, int | float)
        self.deletes = compile_atoms(plain[False], self.untyped, beliefs)
        self.adds = compile_atoms(plain[True], self.untyped, beliefs)

    @cached_property
    def cost(self) -> Callable[..., float]:
        return compile_value(self.action.cost, self.untyped, self.beliefs)

    def firing(
        self, arguments: tuple[str, ...]
    ) -> Iterator[tuple[Effect, tuple[str, ...], Callable[..., list[Atom]]]]:
        for effect, query, atom in self.irregular:
            for values in query.over(self.beliefs)(*arguments):
                yield effect, values, atom
