"""The model as PDDL text, which reads back as the same model."""

from collections.abc import Iterable, Iterator, Mapping

from ifalcon.model.domain import Action, Domain, Effect, Problem, Update
from ifalcon.model.logic import (
    TRUE,
    And,
    Comparison,
    Condition,
    Exists,
    ForAll,
    Literal,
    Or,
    Variable,
    conjuncts,
    show,
)
from ifalcon.pddl.formulas import TOTAL_COST


def format_domain(domain: Domain) -> str:
    """Return a domain's text, with the requirements that it really has."""
    costs = _has_costs(domain)
    functions = {**domain.functions, **({TOTAL_COST: ()} if costs else {})}
    sections = [
        _line(":requirements", *_requirements(domain)),
        _block(":types", _typed(domain.types)),
        _block(":constants", _typed(domain.constants)),
        _block(":predicates", _signatures(domain.predicates)),
        _block(":functions", _signatures(functions)),
        *(
            _block(f":derived {_line(axiom.predicate, *axiom.parameters)}", [str(axiom.body)])
            for stratum in domain.strata
            for axiom in stratum
        ),
        *(_action(action, costs) for action in domain.actions),
    ]
    return _block(f"define (domain {domain.name})", sections) + "\n"


def format_problem(problem: Problem) -> str:
    """Return a problem's text."""
    domain, costs = problem.domain, _has_costs(problem.domain)
    objects = {
        name: tuple(each for each in types if each not in domain.constants.get(name, ()))
        for name, types in problem.objects.items()
    }
    values = problem.values.items()
    initial = [_line("=", show(atom), str(value).removesuffix(".0")) for atom, value in values]
    if costs:
        initial.append(f"(= ({TOTAL_COST}) 0)")
    goal = _block("and", map(str, conjuncts(problem.goal))) or str(TRUE)
    sections = [
        _line(":domain", domain.name),
        _block(":objects", _typed(objects)),
        _block(":init", [*map(show, problem.facts), *initial]) or "(:init)",
        _line(":goal", goal),
        f"(:metric minimize ({TOTAL_COST}))" if costs else "",
    ]
    return _block(f"define (problem {problem.name})", sections) + "\n"


def _line(*items: object) -> str:
    return show(tuple(map(str, items)))


def _block(head: str, items: Iterable[str]) -> str:
    """Return a form with an item to a line, or nothing if there are no items."""
    body = "".join(f"\n{item}" for item in items if item).replace("\n", "\n  ")
    return f"({head}{body})" if body else ""


def _typed(table: Mapping[str, tuple[str, ...]]) -> list[str]:
    return [f"{name} - {each}" for name, types in table.items() for each in types]


def _signatures(table: Mapping[str, tuple[Variable, ...]]) -> list[str]:
    return [_line(name, *parameters) for name, parameters in table.items()]


def _has_costs(domain: Domain) -> bool:
    return any(action.cost != 1 for action in domain.actions)


def _action(action: Action, costs: bool) -> str:
    effects = [_effect(effect) for effect in action.effects]
    if costs and action.cost != 0:
        effects.append(str(Update("increase", (TOTAL_COST,), action.cost)))
    parts = [
        f":parameters {_line(*action.parameters)}",
        f":precondition {action.precondition}",
        f":effect {_line('and', *effects)}",
    ]
    return _block(f":action {action.name}", parts)


def _effect(effect: Effect) -> str:
    text = str(effect.change)
    if effect.condition != TRUE:
        text = _line("when", effect.condition, text)
    return _line("forall", _line(*effect.variables), text) if effect.variables else text


def _requirements(domain: Domain) -> list[str]:
    needs = [":strips", ":typing"]
    for action in domain.actions:
        needs += _needs(action.precondition)
        for effect in action.effects:
            needs += _needs(effect.condition)
            if effect.variables or effect.condition != TRUE:
                needs.append(":conditional-effects")
            if isinstance(effect.change, Update):
                needs.append(":fluents")
    for stratum in domain.strata:
        needs += [
            ":derived-predicates",
            *(need for axiom in stratum for need in _needs(axiom.body)),
        ]
    if _has_costs(domain):
        needs.append(":action-costs")
    elif domain.functions:
        needs.append(":fluents")
    return list(dict.fromkeys(needs))


def _needs(condition: Condition) -> Iterator[str]:
    match condition:
        case Literal(atom, positive):
            if atom[0] == "=":
                yield ":equality"
            if not positive:
                yield ":negative-preconditions"
        case Comparison(operator):
            yield ":fluents"
            if operator == "!=":
                yield ":negative-preconditions"
        case And(parts) | Or(parts):
            if isinstance(condition, Or):
                yield ":disjunctive-preconditions"
            for part in parts:
                yield from _needs(part)
        case Exists(_, body) | ForAll(_, body):
            yield ":quantified-preconditions"
            yield from _needs(body)
