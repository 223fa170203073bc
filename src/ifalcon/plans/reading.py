"""Text to plans. No domain is consulted, so a plan that no longer fits its domain is kept."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ifalcon.errors import InputError, Position, did_you_mean
from ifalcon.files import PathLike, read_text
from ifalcon.model.logic import And, Condition, Literal, conjuncts, free_variables
from ifalcon.pddl.formulas import MAX_VARIABLES, Scope, number
from ifalcon.pddl.syntax import Form, Node, parse, quote
from ifalcon.plans.comments import gather_comments, join_comments
from ifalcon.plans.layout import PARAMETERS, VERSION
from ifalcon.plans.library import Channels, Library
from ifalcon.plans.plan import Achieve, Do, GoalOrder, Plan, Record, Source, Step

MAX_MEGABYTES = 32
MAX_PLANS = 50_000
MAX_CONTEXT = 1000  # Conditions. Planning their join takes more than linear time.

_HEADER = f"(:library :version {VERSION} :domain NAME)"
_LIBRARY_KEYS = (":version", ":domain", ":beliefs", ":desires", ":critic")
_RECORD_KEYS = (":successes", ":failures", ":steps")
_PLAN_KEYS = (":vars", ":goal", ":when", ":body", ":origin", ":utility", *_RECORD_KEYS)
_ORDER_KEYS = (":first", ":then", ":when", ":origin")
_PDDL_KEYS = {":parameters": ":vars", ":precondition": ":when", ":effect": ":goal"}
_UNCHECKED = Scope()


class Listing(NamedTuple):
    """A library, and the form in which each plan (by name) and each order was written."""

    library: Library
    forms: dict[str | GoalOrder, Form]


def read_listing(path: PathLike) -> Listing:
    return parse_listing(read_text(path, MAX_MEGABYTES), str(path))


def parse_library(text: str, source: str = "<library>") -> Library:
    return parse_listing(text, source).library


def parse_plans(text: str, source: str = "<plans>") -> tuple[list[Plan], list[GoalOrder]]:
    """Read plans and goal orders that have no header."""
    root = _parse(text, source)
    library = Library("")
    _fill(library, root, zip(root, gather_comments(text), strict=False))
    return list(library), library.orders


def parse_listing(text: str, source: str) -> Listing:
    root = _parse(text, source)
    match root:
        case [Form() as header, *items] if header.head == ":library":
            library = _header(header)
        case []:
            raise root.error("the library is empty", f"remove the file, or start it with {_HEADER}")
        case _:
            hint = "comments start with ';'" if isinstance(root[0], str) else "add it at the top"
            if isinstance(root[0], Form) and root[0].head == "define":
                hint = "this is a PDDL file; check the order of the arguments"
            raise root.expected(_HEADER, root[0], hint)
    opening, *comments, closing = gather_comments(text)
    library.comment = join_comments(opening, closing)
    return Listing(library, _fill(library, root, zip(items, comments, strict=False)))


def _parse(text: str, source: str) -> Form:
    if len(text) > MAX_MEGABYTES << 20:
        raise InputError(f"a library is at most {MAX_MEGABYTES} MB", Position(source))
    root = parse(text, source)
    if len(root) > MAX_PLANS + 1:
        raise InputError(f"a library holds at most {MAX_PLANS:,} plans", Position(source))
    return root


def _fill(
    library: Library, root: Form, items: Iterable[tuple[Node, str]]
) -> dict[str | GoalOrder, Form]:
    forms: dict[str | GoalOrder, Form] = {}
    for item, comment in items:
        if isinstance(item, Form) and item.head == ":order":
            library.orders.append(_order(item, comment))
            forms[library.orders[-1]] = item
        elif isinstance(item, Form) and item.head == ":plan":
            plan = _plan(item, comment)
            if (first := forms.setdefault(plan.name, item)) is not item:
                hint = f"rename this one or the one on line {first.position.line}"
                raise item.error(f"there are two plans named {quote(plan.name)}", hint)
            with _located(item, "remove one of the two"):
                library.insert(plan)
        else:
            hint = "comments start with ';'"
            if isinstance(item, Form):
                hint = did_you_mean(item.head, (":plan", ":order"), "remove it, or comment it out")
            raise root.expected("(:plan ...) or (:order ...)", item, hint)
    return forms


def _header(form: Form) -> Library:
    # Look at the version first, since a later one may have keys that this one does not know.
    pairs = zip(form[1::2], form[2::2], strict=False)
    version = next((number(value) for key, value in pairs if key == ":version"), None)
    if version is not None and version > VERSION:
        cause = f"this library has format version {version}, and this ifalcon reads up to {VERSION}"
        raise form.error(cause, "upgrade ifalcon")
    options = form.options(1, _LIBRARY_KEYS)
    if version != VERSION or ":domain" not in options:
        raise form.expected(_HEADER, form)
    channels = Channels()._asdict()
    for name, default in channels.items():
        if (given := options.get(f":{name}")) is not None:
            listed = form.form(given, "parameters, as in (:vigilance 0.9)")
            values = listed.options(0, PARAMETERS)
            changes = {PARAMETERS[key]: _number(listed, key, values[key]) for key in values}
            with _located(listed):
                channels[name] = replace(default, **changes)
    domain = form.name(options[":domain"], "the name of a domain")
    return Library(domain, channels=Channels(**channels))


def _plan(form: Form, comment: str) -> Plan:
    name = form.name(form[1] if len(form) > 1 else form, "the plan's name after :plan")
    for key in form[2::2]:
        if isinstance(key, str) and key in _PDDL_KEYS:
            raise form.error(f"a plan has no {key}", f"write {_PDDL_KEYS[key]}", at=key)
    options = form.options(2, _PLAN_KEYS)
    if ":body" not in options:
        raise form.error(f"plan {quote(name)} has no :body", "add :body (STEP ...)")
    body = form.form(options[":body"], "a list of steps")
    listed = options.get(":vars")
    variables = () if listed is None else _UNCHECKED.bind(form.form(listed, "(?x - TYPE ...)"))[0]
    successes, failures, steps = (_number(form, key, options.get(key, "0")) for key in _RECORD_KEYS)
    if successes % 1 or failures % 1:
        raise form.error(":successes and :failures are whole numbers")
    if (utility := _number(form, ":utility", options.get(":utility", "1"))) > 1:
        raise form.error(f"the :utility is from 0 to 1, got {utility}", at=":utility")
    return Plan(
        name,
        goal=_parts(form, options.get(":goal")),
        when=_context(form, options.get(":when")),
        body=tuple(_step(body, item) for item in body),
        variables=variables,
        utility=utility,
        origin=_origin(form, options),
        record=Record(int(successes), int(failures), steps),
        comment=comment,
    )


def _order(form: Form, comment: str) -> GoalOrder:
    options = form.options(1, _ORDER_KEYS)
    literals = []
    for key in (":first", ":then"):
        match _parts(form, options.get(key)):
            case [Literal() as literal]:
                literals.append(literal)
            case _:
                raise form.error(f"an order needs one literal after {key}", at=options.get(key, ""))
    first, then = literals
    when = _context(form, options.get(":when"))
    return GoalOrder(first, then, when, _origin(form, options), comment)


def _step(body: Form, item: Node) -> Step:
    if isinstance(item, str):
        raise body.expected("a step", item, "a body is a list, as in ((ACTION ?x) (achieve GOAL))")
    if not any(isinstance(part, Form) for part in item[1:]):
        return Do(_UNCHECKED.atom(item, "action"))
    if item.head == "achieve" and len(item) == 2:
        return Achieve(_parts(item, item[1]))
    otherwise = "list the steps in order, as in :body ((ACTION ?x) (achieve GOAL))"
    hint = did_you_mean(item.head, ["achieve"], otherwise)
    if item.head == "achieve":
        hint = "join several goals with (and ...)"
    raise body.expected("(ACTION TERM ...) or (achieve GOAL)", item, hint)


def _parts(form: Form, item: Node | None) -> tuple[Condition, ...]:
    return () if item is None else conjuncts(_UNCHECKED.condition(form.form(item, "a condition")))


def _context(form: Form, item: Node | None) -> tuple[Condition, ...]:
    parts = _parts(form, item)
    if len(parts) > MAX_CONTEXT or len(free_variables(And(parts))) > MAX_VARIABLES:
        cause = f"a :when has at most {MAX_CONTEXT:,} conditions and {MAX_VARIABLES} variables"
        raise form.error(cause, "keep only those that the plan needs", at=":when")
    return parts


def _origin(form: Form, options: dict[str, Node]) -> Source:
    word = options.get(":origin", Source.WRITTEN)
    if not isinstance(word, str) or word not in list(Source):
        raise form.expected("'written' or 'learned' after :origin", word)
    return Source(word)


def _number(form: Form, key: str, item: Node) -> float:
    value = number(item)
    if value is None or value < 0:
        raise form.expected(f"a number, 0 or more, after {key}", item, "write it like 12 or 0.5")
    return value


@contextlib.contextmanager
def _located(form: Form, hint: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise form.error(error.cause, hint) from None
