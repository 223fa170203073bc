"""Problem files."""

import gc
from dataclasses import replace

from ifalcon.errors import InputError
from ifalcon.files import PathLike, read_text
from ifalcon.model.domain import Domain, Problem
from ifalcon.model.logic import Atom, Fluent, show
from ifalcon.pddl.declarations import declare, definition
from ifalcon.pddl.formulas import TOTAL_COST, Scope, number
from ifalcon.pddl.syntax import Form, Node, only, quote

_SECTIONS = (":domain", ":requirements", ":objects", ":init", ":goal", ":metric", ":length")


def read_problem(path: PathLike, domain: Domain) -> Problem:
    """Read a problem file. Raise `InputError` if it is malformed or does not fit `domain`."""
    return parse_problem(read_text(path), domain, str(path))


def parse_problem(text: str, domain: Domain, source: str = "<problem>") -> Problem:
    """Read a problem's text. Errors name it as `source`.

    Unless its metric is to minimise total-cost, the problem has a copy of `domain` in which every
    action costs 1.
    """
    collecting = gc.isenabled()
    gc.disable()  # Forms hold no cycles, and searching them for any doubles the time.
    try:
        return _problem(text, domain, source)
    finally:
        if collecting:
            gc.enable()


def _problem(text: str, domain: Domain, source: str) -> Problem:
    form, name, sections = definition(text, source, "problem", _SECTIONS)
    try:
        return _contents(form, name, sections, domain)
    except InputError as error:
        # Real files often misname their domain, so the name matters only once something fails.
        match sections[":domain"]:
            case [[_, str(wanted)]] if wanted != domain.name:
                note = f"this problem is for the domain {quote(wanted)}, not {quote(domain.name)}"
                hint = f"{note}; {error.hint}" if error.hint else note
                raise InputError(error.cause, error.position, hint) from None
        raise


def _contents(form: Form, name: str, sections: dict[str, list[Form]], domain: Domain) -> Problem:
    objects = dict(domain.constants)
    for section in sections[":objects"]:
        declare(objects, section, domain.types)
    metrics = [section[1:] for section in sections[":metric"]]
    if not any(each in metrics for each in (["minimize", [TOTAL_COST]], ["minimize", TOTAL_COST])):
        domain = _with_unit_costs(domain)
    scope = Scope(domain, objects, closed=True)
    facts, values = _initial_state(sections[":init"], scope, domain, objects)
    if len(goals := sections[":goal"]) != 1:
        cause = f"a problem needs one :goal, and this has {len(goals)}"
        raise (goals[1] if goals else form).error(cause, "write (:goal (and CONDITION ...))")
    goal = scope.condition(only(goals[0][1:], goals[0], "the goal"))
    return Problem(name, domain, objects, facts, goal, values)


def _with_unit_costs(domain: Domain) -> Domain:
    if all(action.cost == 1 for action in domain.actions):
        return domain
    return replace(domain, actions=tuple(replace(action, cost=1) for action in domain.actions))


def _initial_state(
    sections: list[Form], scope: Scope, domain: Domain, objects: dict[str, tuple[str, ...]]
) -> tuple[tuple[Atom, ...], dict[Atom, float]]:
    # One look-up for each word checks it, and swaps it for the one copy of that name.
    canonical = {name: name for name in objects}.__getitem__
    stated = {
        name: (name, len(parameters) + 1)
        for name, parameters in domain.predicates.items()
        if name not in domain.derived
    }
    prices = {action.cost.atom[0] for action in domain.actions if isinstance(action.cost, Fluent)}
    facts: dict[Atom, None] = {}
    values: dict[Atom, float] = {}
    denied: list[Form] = []
    for section in sections:
        for item in section[1:]:
            try:  # The common case, kept short: there may be a million of them.
                name, length = stated[item[0]]  # type: ignore[index]
                if len(item) == length and type(item) is Form:
                    facts[name, *map(canonical, item[1:])] = None  # type: ignore[arg-type]
                    continue
            except LookupError, TypeError:
                pass
            match form := section.form(item, "a fact in parentheses"):
                case ["=", target, word]:
                    _assign(form, target, word, scope, values, prices)
                case ["not", Form() as inner]:
                    denied.append(inner)
                case ["at", word, Form()] if number(word) is not None:
                    cause = "timed initial literals are not supported"
                    raise form.error(cause, "list only what holds at the start")
                case ["and", *_]:
                    raise form.error(":init is a plain list of facts", "remove the (and ...)")
                case _:
                    cause = f"the derived predicate '{scope.fact(form)[0]}' cannot be stated"
                    raise form.error(cause, "remove it; it follows from the other facts")
    for form in denied:
        if (atom := scope.fact(form)) in facts:
            raise form.error(f"{show(atom)} is stated as both true and false", "remove one")
    return tuple(facts), values


def _assign(
    form: Form, target: Node, word: Node, scope: Scope, values: dict[Atom, float], prices: set[str]
) -> None:
    if (value := number(word)) is None:
        raise form.expected("a number", word, "write (= (FUNCTION OBJECT ...) NUMBER)")
    if target not in (TOTAL_COST, [TOTAL_COST]):
        atom = scope.function(form, target)
        if value < 0 and atom[0] in prices:
            raise form.error(f"{show(atom)} is an action's cost, and is negative", "use 0 or more")
        if values.setdefault(atom, float(value)) != value:
            raise form.error(f"{show(atom)} is given two values", "remove one")
