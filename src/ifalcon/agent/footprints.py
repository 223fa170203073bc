"""What each step of a solution reads and writes."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ifalcon.agent.intention import Deed
from ifalcon.agent.rehearsal import Stage
from ifalcon.model.domain import Action
from ifalcon.model.logic import Atom, Literal, ground, required_literals
from ifalcon.plans.desire import Desire


class Footprint(NamedTuple):
    """`needs` leaves out what is static, and all that is not a plain literal."""

    deed: Deed
    cost: float
    needs: list[Literal]
    deletes: list[Atom]
    adds: list[Atom]
    news: list[Literal]  # The effects that did not hold already.
    state: int  # The fingerprint of the beliefs before it.


def footprints(stage: Stage, deeds: Iterable[Deed]) -> list[Footprint] | None:
    """Replay steps from the initial state. Return None unless they solve the problem."""
    stage.reset()
    dynamics, facts, changing = stage.dynamics, stage.beliefs.facts, stage.problem.domain.changing
    objects, prints = stage.problem.objects, []
    for deed in deeds:
        step = deed.step
        if not (dynamics.applicable(step) and all(map(objects.__contains__, step.arguments))):
            return None
        binding = step.binding
        needs = [Literal(ground(a, binding), sign) for a, sign in _needs(step.action, changing)]
        deletes, adds = dynamics.changes(step)
        news = [Literal(atom) for atom in adds if atom not in facts]
        news += [Literal(atom, False) for atom in deletes if atom in facts and atom not in adds]
        state = stage.beliefs.fingerprint
        prints.append(Footprint(deed, dynamics.cost(step), needs, deletes, adds, news, state))
        dynamics.apply(step)
    return prints if Desire(stage.goals).holds(stage.beliefs) else None


@lru_cache(maxsize=1024)
def _needs(action: Action, changing: frozenset[str]) -> list[Literal]:
    return [need for need in required_literals(action.precondition) if need.atom[0] in changing]
