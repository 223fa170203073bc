"""`ifalcon plans`: show a library, or check it against a domain."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator

import click

from ifalcon.cli.console import counted
from ifalcon.cli.group import Exit
from ifalcon.errors import Position
from ifalcon.model.logic import conjunction
from ifalcon.pddl import read_domain
from ifalcon.plans.check import check_library
from ifalcon.plans.fit import require_domain
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Achieve, GoalOrder, Plan
from ifalcon.plans.reading import read_listing

_WIDTH = 100


@click.command("plans")
@click.argument("library")
@click.option("--check", metavar="DOMAIN", help="Find plans that do not fit, cannot run or loop.")
@click.pass_context
def command(context: click.Context, library: str, check: str | None) -> None:
    """Show the plans of LIBRARY, with their origins and records.

    Exit codes: 0 done, 1 --check found a flaw, 2 a file cannot be read or is for another domain.
    """
    listing = read_listing(library)
    if check is None:
        _echo(describe_library(listing.library))
        return
    domain = read_domain(check)
    require_domain(listing.library, domain, Position(library))
    flaws = check_library(listing.library, domain)
    for flaw in flaws:
        form = listing.forms[flaw.item.name if isinstance(flaw.item, Plan) else flaw.item]
        _echo([f"{form.position}: {flaw}"])
    _echo([f"{counted(len(flaws), 'flaw')} in {_size(listing.library)}"])
    context.exit(Exit.REFUTED if flaws else Exit.DONE)


def describe_library(library: Library) -> Iterator[str]:
    origins = Counter(plan.origin for plan in library)
    shares = ", ".join(f"{count} {origin}" for origin, count in origins.items())
    yield f"{library.domain}: {_size(library)}" + (f" (plans: {shares})" if shares else "")
    yield from _remarks(library.comment)
    for plan in library:
        yield ""
        yield from describe_plan(plan)
    for order in library.orders:
        yield ""
        yield from _describe_order(order)


def describe_plan(plan: Plan) -> Iterator[str]:
    successes, failures, steps = plan.record
    standing = [str(plan.origin)]
    if successes or failures:
        standing.append(f"worked {successes} of {counted(successes + failures, 'time')}")
    if steps:
        standing.append(f"{counted(round(steps, 1), 'action')} on average")
    if plan.utility != 1:
        standing.append(f"utility {plan.utility:.2f}")
    yield f"{plan.name} ({', '.join(standing)})"
    yield from _remarks(plan.comment)
    yield from _row("goal", plan.goal or ["none: taken in passing"])
    yield from _row("for", plan.variables, ", ")
    yield from _row("when", plan.when)
    for number, step in enumerate(plan.body, 1):
        text = f"achieve {conjunction(step.goal)}" if isinstance(step, Achieve) else step
        yield from _row(f"{number}.", [text])


def _describe_order(order: GoalOrder) -> Iterator[str]:
    yield f"goal order ({order.origin})"
    yield from _remarks(order.comment)
    yield from _row("first", [order.first])
    yield from _row("then", [order.then])
    yield from _row("when", order.when)


def _row(label: str, items: Iterable[object], separator: str = " and ") -> Iterator[str]:
    """Yield a label and its items, wrapped between the items only."""
    text = separator.join(str(item).replace(" ", "\0") for item in items)
    lead = f"  {label:<6}"
    lines = textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return (line.replace("\0", " ") for line in lines)


def _remarks(comment: str) -> list[str]:
    return [f"  ; {line}" for line in comment.expandtabs().splitlines()]


def _size(library: Library) -> str:
    orders = f" and {counted(len(library.orders), 'goal order')}" if library.orders else ""
    return counted(len(library), "plan") + orders


def _echo(lines: Iterable[str]) -> None:
    for line in lines:  # A comment must not steer the terminal.
        click.echo(re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", line))
