"""Action schemas, with their effects flattened and their cost set apart."""

from collections.abc import Iterator

from ifalcon.model.domain import Action, Effect, Update
from ifalcon.model.logic import (
    TRUE,
    And,
    Atom,
    Condition,
    Exists,
    Expression,
    ForAll,
    Literal,
    Or,
    Variable,
    conjunction,
)
from ifalcon.pddl.formulas import TOTAL_COST, Scope
from ifalcon.pddl.syntax import Form

_UPDATES = ("assign", "increase", "decrease", "scale-up", "scale-down")
_SHAPES = {
    "not": "(not (PREDICATE ...))",
    "when": "(when CONDITION EFFECT)",
    "forall": "(forall (?x - TYPE ...) EFFECT)",
    **{update: f"({update} (FUNCTION ...) VALUE)" for update in _UPDATES},
}


def read_action(form: Form, scope: Scope, default_cost: int) -> Action:
    """Return the action that `(:action NAME ...)` defines."""
    name = form.name(form[1] if len(form) > 1 else form, "the action's name")
    if ":vars" in form:
        raise form.error(":vars is not supported", "list them under :parameters", at=":vars")
    keys = (":parameters", ":precondition", ":effect")
    parts = {
        key: form.form(item, f"parentheses after {key}")
        for key, item in form.options(2, keys).items()
    }
    parameters, scope = scope.bind(parts.get(":parameters", Form()))
    precondition = scope.condition(parts.get(":precondition", Form()))
    costs: list[Form] = []
    effects = tuple(_effects(parts.get(":effect", Form()), scope, TRUE, (), costs))
    cost = _cost(costs, scope) if costs else default_cost
    return Action(name, parameters, precondition, effects, cost)


def _effects(
    form: Form, scope: Scope, condition: Condition, bound: tuple[Variable, ...], costs: list[Form]
) -> Iterator[Effect]:
    """Yield the changes in an effect, and add those of total-cost to `costs` instead."""
    match form:
        case []:
            pass
        case ["and", *items]:
            for item in items:
                yield from _effects(form.form(item, "an effect"), scope, condition, bound, costs)
        case ["forall", Form() as listed, Form() as inner]:
            variables, scope = scope.bind(listed)
            yield from _effects(inner, scope, condition, bound + variables, costs)
        case ["when", Form() as test, Form() as inner]:
            condition = conjunction((condition, scope.condition(test)))
            # Flattening moves the test inside any `forall` that follows.
            yield from _effects(
                inner, scope.avoiding(_quantified(condition)), condition, bound, costs
            )
        case ["increase", target, _] if target in (TOTAL_COST, [TOTAL_COST]):
            if bound or condition != TRUE:
                cause = "costs under 'when' or 'forall' are not supported"
                raise form.error(cause, "write one action for each case, each with its own cost")
            costs.append(form)
        case [str(operator), target, value] if operator in _UPDATES and not _is_fact(form, scope):
            update = Update(operator, scope.function(form, target), scope.expression(form, value))
            yield Effect(update, condition, bound)
        case ["not", Form() as inner]:
            yield Effect(Literal(_changeable(inner, scope), False), condition, bound)
        case _:
            yield Effect(Literal(_changeable(form, scope)), condition, bound)


def _quantified(condition: Condition) -> Iterator[str]:
    match condition:
        case And(parts) | Or(parts):
            for part in parts:
                yield from _quantified(part)
        case Exists(variables, body) | ForAll(variables, body):
            yield from (variable.name for variable in variables)
            yield from _quantified(body)


def _is_fact(form: Form, scope: Scope) -> bool:
    """Tell an atom of a predicate with a name like `assign` from the keyword's own use."""
    flat = all(isinstance(item, str) for item in form)
    return flat and scope.domain is not None and form.head in scope.domain.predicates


def _changeable(form: Form, scope: Scope) -> Atom:
    if not _is_fact(form, scope):
        if form.head in _SHAPES:
            raise form.expected(_SHAPES[form.head], form, "join several effects with (and ...)")
        if form.head in ("and", "or", "imply", "exists", "=", "<", "<=", ">=", ">"):
            hint = "an effect adds or deletes facts; for cases, write (when CONDITION EFFECT)"
            raise form.error(f"'{form.head}' cannot be used here in an effect", hint)
    atom = scope.fact(form)
    if scope.domain and atom[0] in scope.domain.derived:
        cause = f"an effect cannot change the derived predicate '{atom[0]}'"
        raise form.error(cause, "change the facts that it is derived from")
    return atom


def _cost(increases: list[Form], scope: Scope) -> Expression:
    total = increases[0].holding("+")
    total += [form[2] for form in increases]
    cost = scope.expression(total, total if len(increases) > 1 else total[1])
    if isinstance(cost, int | float) and cost < 0:
        raise increases[0].error("an action's cost cannot be negative", "use 0 or more")
    return cost
