"""Domain files."""

from collections.abc import Iterable
from dataclasses import replace

from ifalcon.files import PathLike, read_text
from ifalcon.model.domain import Domain
from ifalcon.model.logic import OBJECT, Variable
from ifalcon.pddl.actions import read_action
from ifalcon.pddl.axioms import read_strata
from ifalcon.pddl.declarations import (
    declare,
    definition,
    refuse_unsupported,
    typed_list,
    variables,
)
from ifalcon.pddl.formulas import TOTAL_COST, Scope
from ifalcon.pddl.syntax import Form, quote, words

_SECTIONS = (
    ":requirements",  # Often wrong in real files, so what the text uses decides.
    ":types",
    ":constants",
    ":predicates",
    ":functions",
    ":derived",
    ":action",
)
_KEYWORDS = ("and", "or", "not", "imply", "exists", "forall", "when")
_SIGNS = ("<", "<=", ">=", ">", "+", "*", "/")


def read_domain(path: PathLike) -> Domain:
    """Read a domain file. Raise `InputError` if it is malformed or unsupported."""
    return parse_domain(read_text(path), str(path))


def parse_domain(text: str, source: str = "<domain>") -> Domain:
    """Read a domain's text. Errors name it as `source`."""
    _, name, sections = definition(text, source, "domain", _SECTIONS)
    types = _types(sections[":types"])
    constants: dict[str, tuple[str, ...]] = {}
    for section in sections[":constants"]:
        declare(constants, section, types)
    predicates = _signatures(
        (
            section.form(item, "a predicate in parentheses")
            for section in sections[":predicates"]
            for item in section[1:]
        ),
        types,
    )
    functions = _signatures(_numeric_functions(sections[":functions"]), types)
    has_costs = functions.pop(TOTAL_COST, None) is not None or any(
        TOTAL_COST in words(form) for form in sections[":action"]
    )
    domain = Domain(name, types, constants, predicates, functions)
    strata = read_strata(sections[":derived"], Scope(domain, constants, closed=True))
    scope = Scope(domain := replace(domain, strata=strata), constants, closed=True)
    actions = (read_action(form, scope, int(not has_costs)) for form in sections[":action"])
    return replace(domain, actions=tuple(actions))


def _types(sections: list[Form]) -> dict[str, tuple[str, ...]]:
    types: dict[str, tuple[str, ...]] = {}
    for section in sections:
        declare(types, section, None)
    for parents in list(types.values()):
        for parent in parents:
            types.setdefault(parent, (OBJECT,))
    if types.get(OBJECT) == (OBJECT,):
        del types[OBJECT]
    return types


def _numeric_functions(sections: list[Form]) -> Iterable[Form]:
    for section in sections:
        for run, types in typed_list(section, 1, None):
            # `typed_list` gives an untyped run the type `object`, but here it means a number.
            if types != ("number",) and (types != (OBJECT,) or OBJECT in section):
                cause = "functions whose values are objects are not supported"
                raise section.error(cause, "use a predicate with one more argument", at=types[0])
            yield from (section.form(item, "a function in parentheses") for item in run)


def _signatures(
    forms: Iterable[Form], types: dict[str, tuple[str, ...]]
) -> dict[str, tuple[Variable, ...]]:
    declared: dict[str, tuple[Variable, ...]] = {}
    for form in forms:
        if form.head == "=":  # Built in, but some files declare it.
            continue
        if form.head.startswith(":"):
            refuse_unsupported(form)
        name = form.name(form[0] if form else form, "a name to declare")
        if name in _KEYWORDS or name in _SIGNS:
            raise form.error(f"'{name}' is part of PDDL itself", "remove or rename the declaration")
        parameters = variables(form, 1, types)
        if len(declared.setdefault(name, parameters)) != len(parameters):
            cause = f"{quote(name)} is declared twice, with different numbers of arguments"
            raise form.error(cause, "rename one of the two")
    return declared
