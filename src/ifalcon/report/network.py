"""A library's plans with their weights, as plain values for the page."""

from collections.abc import Iterable
from typing import Any

from ifalcon.art import gradient
from ifalcon.art.coding import decode_sparse
from ifalcon.errors import Position
from ifalcon.model.logic import Condition, Literal, show
from ifalcon.plans.layout import format_order, format_plan
from ifalcon.plans.library import BELIEFS, BODY, DESIRES, Library
from ifalcon.plans.plan import Achieve, Do
from ifalcon.plans.text import parse_plans


def with_lessons(
    library: Library | None, lessons: Iterable[str], position: Position | None
) -> Library:
    """Return a copy of a library that also has the plans which were learned during a run."""
    extended = Library("") if library is None else library.copy()
    source = f"a plan learned in {position or 'the trace'}"
    latest = {plan.name: plan for text in lessons for plan in parse_plans(text, source)[0]}
    for plan in extended:
        latest.pop(plan.name, None)
    for plan in latest.values():
        extended.insert(plan)
    return extended


def describe_network(library: Library) -> dict[str, Any]:
    return {
        "propositions": [str(library.proposition(p)) for p in range(library.propositions)],
        "plans": [_plan(library, node) for node in library.weights],
        "orders": [format_order(order) for order in library.orders],
    }


def _plan(library: Library, node: int) -> dict[str, Any]:
    plan, body = library.read(node), library.weights.read(node, BODY)
    subgoals = [part for step in plan.body if isinstance(step, Achieve) for part in step.goal]
    return {
        "name": plan.name,
        "source": plan.origin,
        "text": format_plan(plan),
        "goals": _distinct(map(_family, plan.goal)),
        "subgoals": _distinct(map(_family, subgoals)),
        "actions": _distinct(step.atom[0] for step in plan.body if isinstance(step, Do)),
        "beliefs": _pairs(library, node, BELIEFS),
        "desires": _pairs(library, node, DESIRES),
        "utility": plan.utility,
        "gradient": [
            (str(step), 1 - body[place])  # The weight is the activation's complement.
            for step, place in zip(plan.body, gradient.decode(body), strict=True)
        ],
    }


def _pairs(library: Library, node: int, channel: int) -> list[tuple[int, float, float]]:
    """Return each proposition that is not a don't-care, with its two weights."""
    weights = library.weights.read(node, channel)
    return [(p, weights.get(2 * p, 1), weights.get(2 * p + 1, 1)) for p in decode_sparse(weights)]


def _family(goal: Condition) -> str:
    """Return a goal without its terms, which is what a plan and a subgoal have in common."""
    if not isinstance(goal, Literal):
        return str(goal)
    pattern = show((goal.atom[0], *"·" * len(goal.atom[1:])))
    return pattern if goal.positive else f"(not {pattern})"


def _distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))
