"""Whether a plan's body works towards its goal at all."""

from collections.abc import Hashable, Iterable
from functools import lru_cache

from ifalcon.model.domain import Domain
from ifalcon.model.logic import And, Condition, Literal, free_variables, required_literals
from ifalcon.plans.desire import kind
from ifalcon.plans.foresight import Knowledge, changes, schemas
from ifalcon.plans.plan import Achieve, Do, Plan


def misses_goal(plan: Plan, known: Knowledge) -> bool:
    """Return whether no step aims at any part of the goal, or at one that the context denies."""
    domain = known.domain
    goal = basic_literals(plan.goal, domain)
    if not goal or (plan.record.successes and _delegates(plan)):  # By some side effect, then.
        return False
    # An effect on another variable than the goal's is a slip, unless the plan goes on from there.
    tied = any(a[0] == "=" and positive for a, positive in required_literals(And(plan.when)))
    bound = set() if tied else set(free_variables(And((*plan.goal, *plan.when))))

    def brings(change: Literal, part: Literal) -> bool:
        pairs = zip(change.atom, part.atom, strict=False)
        slip = any(one != other and {one, other} <= bound for one, other in pairs)
        return (
            change.positive == part.positive
            and not slip
            and known.may_coincide(change.atom, part.atom)
        )

    def aims(step: Do | Achieve, part: Literal) -> bool:
        if isinstance(step, Achieve):
            return may_bring(step, part, domain)
        effects = (e for option in schemas(step, domain) for e in changes(*option))
        return any(brings(change, part) for change in effects)

    missed = [part for part in goal if not any(aims(step, part) for step in plan.body)]
    denied = any(Literal(atom, not positive) in plan.when for atom, positive in missed)
    return denied or all(part in missed or part in plan.when for part in goal)


def may_bring(step: Do | Achieve, literal: Literal, domain: Domain) -> bool:
    """Return whether a step may bring about a literal of this predicate and sign.

    A subgoal does so through the actions that achieve it. It may use up any fact on its way.
    """
    if isinstance(step, Do):
        return any(_alike(changes(*option), literal) for option in schemas(step, domain))
    parts = basic_literals(step.goal, domain)
    if parts is None or not literal.positive:
        return True
    companions = _companions(domain)
    return any(kind(literal) in companions.get(kind(part), ()) for part in parts)


def basic_literals(parts: tuple[Condition, ...], domain: Domain) -> list[Literal] | None:
    """Return the parts if the actions' effects say directly how they change, or else None."""
    literals = [p for p in parts if isinstance(p, Literal) and p.atom[0] not in domain.derived]
    return literals if len(literals) == len(parts) and domain.modelled else None


@lru_cache(maxsize=8)
def _companions(domain: Domain) -> dict[Hashable, set[Hashable]]:
    """Return, for each kind of effect, the kinds that some action has together with it."""
    companions: dict[Hashable, set[Hashable]] = {}
    for action in domain.actions:
        kinds = set(map(kind, changes(action, {})))
        for each in kinds:
            companions.setdefault(each, set()).update(kinds)
    return companions


def _alike(effects: Iterable[Literal], literal: Literal) -> bool:
    return any((atom[0], sign) == (literal.atom[0], literal.positive) for atom, sign in effects)


def _delegates(plan: Plan) -> bool:
    return any(isinstance(step, Achieve) for step in plan.body)
