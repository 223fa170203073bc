"""Looking ahead without an action model, by taking the library's primitive plans for one.

A primitive plan has one action as its body. Read as "where the context holds, the action brings
the goal about", such plans make a model, but a rough one: they leave out side effects, and may
promise too much. So only the first action of a path is taken, and the search is then made anew.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ifalcon.agent.choice import Option
from ifalcon.agent.cycle import Cycle
from ifalcon.agent.intention import Frame, Intention
from ifalcon.agent.world import Status
from ifalcon.model.domain import Action, Domain, Effect
from ifalcon.model.logic import And, free_variables, required_literals
from ifalcon.plans.desire import Desire
from ifalcon.plans.plan import Do, Plan, Source
from ifalcon.plans.recipe import Recipe
from ifalcon.plans.selection import Candidate
from ifalcon.search.budget import Outcome

if TYPE_CHECKING:
    from ifalcon.search.lookahead import Lookahead

_EXPANSIONS = 100_000


def primitive_model(domain: Domain, plans: Iterable[Plan]) -> Domain:
    """Return the domain with one action for each primitive plan, under the plan's name."""
    actions = []
    for plan in plans:
        literals = required_literals(And(plan.goal))
        changes = [each for each in literals if each.atom[0] not in ("=", *domain.derived)]
        if changes and len(plan.body) == 1 and isinstance(plan.body[0], Do):
            parameters = Recipe.of(plan).typed(free_variables(And((*plan.goal, *plan.when))))
            effects = tuple(map(Effect, changes))
            actions.append(Action(plan.name, tuple(parameters), And(plan.when), effects))
    return replace(domain, actions=tuple(actions))


class _Search(NamedTuple):
    lookahead: Lookahead
    candidates: dict[str, Candidate]


def look_ahead_by_primitives(cycle: Cycle, intention: Intention) -> Frame | Status:
    """Borrow the primitive plan that starts the shortest predicted path to the desire."""
    frame = intention.frames.top()
    search = frame.thought if isinstance(frame.thought, _Search) else _begin(cycle, frame.desire)
    result = search.lookahead.advance(cycle.budget, _EXPANSIONS)
    if result.outcome is Outcome.OUT_OF_BUDGET and cycle.budget.exhausted:
        frame.thought = search
        return Status.RUNNING
    if not result.steps:
        return Status.FAILED
    candidate, binding = search.candidates[result.steps[0].action.name], result.steps[0].binding
    option = Option(candidate, tuple(binding[name] for name in candidate.recipe.names))
    # A wrong model can lead round in circles, each step of which seems to succeed.
    frame.repeats += (candidate.node, option.values, cycle.beliefs.fingerprint) in frame.tried
    if frame.repeats > len(frame.tried):
        return Status.FAILED
    return Frame(Desire(option.goal), cycle.adopt(intention, option, Source.SEARCHED))


def _begin(cycle: Cycle, desire: Desire) -> _Search:
    from ifalcon.search.lookahead import Lookahead  # NumPy is slow to import.

    candidates = {each.plan.name: each for each in cycle.selector.usable()}
    beliefs = cycle.beliefs.copy()
    beliefs.domain = primitive_model(beliefs.domain, (each.plan for each in candidates.values()))
    seed = cycle.rng.getrandbits(31)
    return _Search(Lookahead(beliefs, And(desire.parts), seed=seed, shortest=True), candidates)
