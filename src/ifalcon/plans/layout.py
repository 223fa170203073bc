"""Plans as text, laid out for a person to read. Whatever has its default value is left out."""

from collections.abc import Iterable, Iterator, Sequence

from ifalcon.art.channel import Channel
from ifalcon.model.logic import Condition
from ifalcon.plans.comments import format_comment
from ifalcon.plans.library import Channels, Library
from ifalcon.plans.plan import Do, GoalOrder, Plan, Source, Step

VERSION = 1
PARAMETERS = {
    ":choice": "choice",
    ":learning-rate": "learning_rate",
    ":contribution": "contribution",
    ":vigilance": "vigilance",
}
"""The keys of a channel's parameters, and the attributes that they stand for."""

_WIDTH = 96


def format_library(library: Library) -> str:
    forms = [_header(library), *map(format_order, library.orders), *map(format_plan, library)]
    return "\n\n".join(forms) + "\n"


def format_plan(plan: Plan) -> str:
    lines = []
    if plan.variables:
        lines.append(_listed(":vars (", map(str, plan.variables)))
    if plan.goal:
        lines.append(_all_of(":goal ", plan.goal))
    if plan.when:
        lines.append(_all_of(":when ", plan.when))
    lines.append(":body (" + "\n       ".join(map(_step, plan.body)) + ")")
    standing = [*_origin(plan.origin)]
    if plan.utility != 1:
        standing.append(f":utility {_number(plan.utility)}")
    record = plan.record._asdict().items()
    standing += [f":{key} {_number(value)}" for key, value in record if value]
    return _form(plan.comment, f":plan {plan.name}", [*lines, " ".join(standing)])


def format_order(order: GoalOrder) -> str:
    lines = [f":first {order.first}", f":then {order.then}"]
    if order.when:
        lines.append(_all_of(":when ", order.when))
    return _form(order.comment, ":order", [*lines, *_origin(order.origin)])


def _header(library: Library) -> str:
    channels = zip(Channels._fields, library.channels, Channels(), strict=True)
    lines = [
        f":{name} ({' '.join(_differences(channel, default))})"
        for name, channel, default in channels
        if channel != default
    ]
    return _form(library.comment, f":library :version {VERSION} :domain {library.domain}", lines)


def _differences(channel: Channel, default: Channel) -> Iterator[str]:
    for key, name in PARAMETERS.items():
        if getattr(channel, name) != getattr(default, name):
            yield f"{key} {_number(getattr(channel, name))}"


def _form(comment: str, head: str, lines: Iterable[str]) -> str:
    inside = "\n".join([head, *filter(None, lines)]).replace("\n", "\n  ")
    return f"{format_comment(comment)}({inside})"


def _step(step: Step) -> str:
    if isinstance(step, Do):
        return str(step)
    margin = " " * len(":body (")
    return _all_of(f"{margin}(achieve ", step.goal).removeprefix(margin) + ")"


def _all_of(lead: str, parts: Sequence[Condition]) -> str:
    return f"{lead}{parts[0]}" if len(parts) == 1 else _listed(f"{lead}(and ", map(str, parts))


def _listed(lead: str, items: Iterable[str]) -> str:
    """Return `lead`, the items and ")", with further lines starting under the first item."""
    lines = [lead.removesuffix(" ")]
    for item in items:
        if len(lines[-1]) > len(lead) and len(lines[-1]) + len(item) >= _WIDTH:
            lines.append(" " * len(lead) + item)
        else:
            lines[-1] += item if lines[-1].endswith("(") else f" {item}"
    return "\n".join(lines) + ")"


def _origin(origin: Source) -> list[str]:
    return [] if origin is Source.WRITTEN else [f":origin {origin}"]


def _number(value: float) -> str:
    """Return the shortest text that reads back as the same number."""
    return repr(float(value)).removesuffix(".0")
