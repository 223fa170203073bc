"""Why a plan was not chosen, and why a step could not be taken."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ifalcon.agent.choice import Option
from ifalcon.agent.intention import Course, Frame, Intention
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import (
    And,
    Binding,
    Condition,
    conjuncts,
    free_variables,
    ground,
    is_variable,
    leaves,
    show,
    substitute,
    unify,
)
from ifalcon.model.matching import Query, holds
from ifalcon.plans.desire import kind
from ifalcon.plans.plan import Do, Step
from ifalcon.plans.recipe import Recipe
from ifalcon.plans.selection import Candidate

if TYPE_CHECKING:
    from ifalcon.agent.cycle import Cycle

MAX_RIVALS = 8


class Rejection(NamedTuple):
    plan: str
    reason: str
    condition: Condition | None = None  # The part of its context that failed, if one did.


def unmet_context(recipe: Recipe, binding: Binding, beliefs: Beliefs) -> Condition | None:
    """Return the first part of a context that no values satisfy along with those before it."""
    given = tuple(binding)

    def solve(length: int) -> Binding | None:
        query = _prefix(recipe, given, length)
        for values in query.over(beliefs)(*binding.values()):
            return dict(zip((each.name for each in query.sought), values, strict=True))
        return None

    if not recipe.when or solve(len(recipe.when)) is not None:
        return None
    found: Binding = {}
    for length in range(1, len(recipe.when) + 1):
        if (longer := solve(length)) is None:
            break
        found = longer
    return substitute(recipe.when[length - 1], {**binding, **found})


def rejections(
    cycle: Cycle, intention: Intention, frame: Frame, chosen: Option | None
) -> list[Rejection]:
    """Say of a few plans for the same goal why each is not the one in use."""
    beliefs = cycle.beliefs
    unmet = (part for part in frame.desire.parts if not holds(part, beliefs))
    wanted = chosen.goal if chosen else list(islice(unmet, MAX_RIVALS))
    rivals = _rivals(cycle, wanted, chosen.candidate.node if chosen else None)
    found = []
    for (node, plan, recipe, _, _), binding in islice(rivals, MAX_RIVALS):
        if (part := unmet_context(recipe, binding, beliefs)) is not None:
            found.append(Rejection(plan.name, _fails(part, beliefs), part))
        elif foreseen := intention.foreseen.get((node, frame.desire.parts)):
            found.append(Rejection(plan.name, f"in rehearsal, {foreseen}"))
        elif any(choice[0] == node for choice in frame.tried):
            found.append(Rejection(plan.name, "it has been tried"))
        elif any(missed == node for missed, _ in frame.misses or ()):
            found.append(Rejection(plan.name, "it has failed"))
        elif chosen:
            rival = f"{chosen.candidate.plan.name} is at least as specific or useful"
            found.append(Rejection(plan.name, rival))
        else:
            found.append(Rejection(plan.name, "it cannot be used here"))
    return found


def obstacle(cycle: Cycle, intention: Intention, course: Course, step: Step | GroundAction) -> str:
    """Say why a step of a course cannot be taken now."""
    if not isinstance(step, Do | GroundAction):
        return f"{step} is already being pursued, or no objects fit it"
    atom = ground(step.atom, course.binding)
    for action in list(cycle.world.dynamics.instances(atom)):
        if objection := cycle.actor.objection(intention, action):
            return objection
    if not any(map(is_variable, atom)):
        for part in preconditions(cycle.beliefs, atom):
            if not holds(part, cycle.beliefs):
                return f"{show(atom)} cannot be taken: {_fails(part, cycle.beliefs)}"
    return f"{show(atom)} does not apply"


def preconditions(beliefs: Beliefs, atom: tuple[str, ...]) -> Sequence[Condition]:
    """Return the parts of a ground action's precondition."""
    for action in beliefs.domain.alternatives.get(atom[0], ()):
        if len(action.parameters) == len(atom) - 1:
            binding = GroundAction(action, atom[1:]).binding
            return conjuncts(substitute(action.precondition, binding))
    return ()


def _fails(part: Condition, beliefs: Beliefs) -> str:
    unknown = any(
        leaf.atom in beliefs.unknown
        or (leaf.atom[0] in beliefs.domain.functions and leaf.atom not in beliefs.values)
        for leaf in leaves(part)
    )
    return f"{part} {'is unknown' if unknown else 'does not hold'}"


def _rivals(
    cycle: Cycle, wanted: Sequence[Condition], chosen: int | None
) -> Iterator[tuple[Candidate, Binding]]:
    for part in wanted:
        for candidate in cycle.selector.of_kind(kind(part)):
            if candidate.node == chosen:
                continue
            fits = (unify(goal, part, {}) for goal in candidate.plan.goal)
            if (binding := next((fit for fit in fits if fit is not None), None)) is not None:
                yield candidate, binding


@lru_cache(maxsize=4096)
def _prefix(recipe: Recipe, given: tuple[str, ...], length: int) -> Query:
    context = And(recipe.when[:length])
    sought = [name for name in free_variables(context) if name not in given]
    return Query(context, recipe.typed(given), recipe.typed(sought))
