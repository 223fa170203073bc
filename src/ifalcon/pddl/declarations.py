"""What domains and problems share: the `define` frame, typed lists and refusals by name."""

from collections.abc import Collection, Iterator, Sequence

from ifalcon.errors import did_you_mean
from ifalcon.model.logic import OBJECT, Variable, is_variable
from ifalcon.pddl.syntax import Form, Node, only, parse, quote

_TEMPORAL = "write instantaneous actions with (:action ...)"
_HIERARCHICAL = "state a goal with (:goal ...); hierarchical plans belong in a plan library"
_DETERMINISTIC = "give each action one outcome"
_HARD_GOALS = "state what must hold in :goal or in a precondition"

UNSUPPORTED = {
    ":durative-action": ("durative actions", _TEMPORAL),
    ":process": ("processes", _TEMPORAL),
    ":event": ("events", _TEMPORAL),
    ":constraints": ("trajectory constraints", _HARD_GOALS),
    "preference": ("preferences", _HARD_GOALS),
    ":task": ("HDDL tasks", _HIERARCHICAL),
    ":method": ("HDDL methods", _HIERARCHICAL),
    ":htn": ("HDDL task networks", _HIERARCHICAL),
    ":axiom": ("PDDL 1.2 axioms", "write (:derived (PREDICATE ?x ...) CONDITION)"),
    ":timeless": ("timeless facts", "list them under :init"),
    ":extends": ("domains that extend others", "copy the other domain's text into this one"),
    ":private": ("private parts of multi-agent PDDL", "remove the (:private ...) around them"),
    "probabilistic": ("probabilistic effects", _DETERMINISTIC),
    "oneof": ("non-deterministic choices (oneof)", _DETERMINISTIC),
    "unknown": ("unknown facts", "list exactly the facts that hold"),
}


def refuse_unsupported(form: Form) -> None:
    if form.head in UNSUPPORTED:
        feature, hint = UNSUPPORTED[form.head]
        raise form.error(f"{feature} are not supported", hint)


def definition(
    text: str, source: str, kind: str, keys: Collection[str]
) -> tuple[Form, str, dict[str, list[Form]]]:
    """Return `(define (KIND NAME) ...)`, its name, and its sections under each of `keys`."""
    root = parse(text, source)
    shape = f"(define ({kind} NAME) ...)"
    items = [item for item in root if isinstance(item, str) or item.head != "in-package"]
    form = only(items, root, shape)
    match form:
        case ["define", ["domain" | "problem" as found, _], *_] if found != kind:
            hint = "give the domain first and the problem after it"
            raise form.error(f"expected a {kind}, but this is a {found}", hint)
        case ["define", [found, str(name)], *_] if found == kind:
            pass
        case _:
            raise root.expected(shape, form)
    sections: dict[str, list[Form]] = {key: [] for key in keys}
    for item in form[2:]:
        section = form.form(item, "a section in parentheses")
        refuse_unsupported(section)
        if section.head not in sections:
            hint = did_you_mean(section.head, keys, "look for a ')' too many before it")
            raise form.expected(f"a section of a {kind}", section, hint)
        sections[section.head].append(section)
    return form, name, sections


def typed_list(
    form: Form, start: int, known: Collection[str] | None
) -> Iterator[tuple[list[Node], tuple[str, ...]]]:
    """Yield each run of items from `start` on with its types, which are among `known` if given."""
    run: list[Node] = []
    items = iter(form[start:])
    for item in items:
        if isinstance(item, str) and item[0] == "-":
            kind = item[1:] or next(items, None)
            if kind is None:
                raise form.error("no type follows the last '-'", "add a type or remove the '-'")
            yield run, _types(form, kind, known)
            run = []
        else:
            run.append(item)
    if run:
        yield run, (OBJECT,)


def _types(form: Form, node: Node, known: Collection[str] | None) -> tuple[str, ...]:
    either = isinstance(node, Form) and node.head == "either" and len(node) > 1
    listed: Sequence[Node] = node[1:] if either else [node]
    types = tuple(dict.fromkeys(form.name(item, "a type") for item in listed))
    for name in types:
        if known is not None and name not in known and name != OBJECT:
            hint = did_you_mean(name, known, "declare it under :types in the domain")
            raise form.error(f"unknown type {quote(name)}", hint, at=name)
    return types


def variables(form: Form, start: int, known: Collection[str] | None) -> tuple[Variable, ...]:
    """Return the typed variables that make up `form` from item `start` on."""
    found = []
    for run, types in typed_list(form, start, known):
        for item in run:
            if not isinstance(item, str) or not is_variable(item) or item == "?":
                hint = "variables are written like ?x, and a type follows as in ?x - block"
                raise form.expected("a variable", item, hint)
            found.append(Variable(item, types))
    return tuple(found)


def declare(
    table: dict[str, tuple[str, ...]], section: Form, known: Collection[str] | None
) -> None:
    """Add a section's typed names to `table`. A name declared twice has both types."""
    for run, types in typed_list(section, 1, known):
        for item in run:
            name = section.name(item, "a name")
            table[name] = tuple(dict.fromkeys(table[name] + types)) if name in table else types
