"""Goal orders and plans worth a rehearsal, which solutions of one goal would not suggest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, permutations, product

from ifalcon.agent.rehearsal import Stage
from ifalcon.learning.drafting import Outline, draft_plan
from ifalcon.model.domain import Domain, Effect
from ifalcon.model.logic import (
    OBJECT,
    TRUE,
    And,
    Atom,
    Exists,
    Literal,
    conjunction,
    conjuncts,
    free_variables,
    negate,
    required_literals,
    unify,
)
from ifalcon.model.moves import Move, positions
from ifalcon.plans.desire import kind, ordered_pairs
from ifalcon.plans.plan import Achieve, Do, GoalOrder, Plan, Record, Source

_PREFERENCE = 0.9  # The power that lifts a utility above that of the plan it comes from.
_MAX_ORDERS = 40
_MAX_GOALS = 60  # Of one problem; a relation that matters shows among so many.


def goal_orders(stages: Sequence[Stage]) -> list[GoalOrder]:
    """Return an order for each way in which two goals differ in kind, share an object or link."""
    seen: Counter[GoalOrder] = Counter()
    for problem in (stage.problem for stage in stages):
        links: dict[tuple[str, str], list[Atom]] = {}
        for atom in problem.facts:
            if atom[0] not in problem.domain.changing and len(atom) <= 4:
                for one, other in permutations(atom[1:], 2):
                    links.setdefault((one, other), []).append(atom)
        goals = required_literals(problem.goal)[:_MAX_GOALS]
        found = (order for pair in permutations(goals, 2) for order in _relations(*pair, links))
        seen.update(dict.fromkeys(found, 1))
    orders = (order for order, _ in seen.most_common())
    sound = (order for order in orders if not any(_is_mutual(order, stage) for stage in stages))
    return list(islice(sound, _MAX_ORDERS))


def clearing_plans(domain: Domain) -> list[Plan]:
    """Return plans that first clear what obstructs a move. Small problems seldom show a queue."""
    plans = []
    for move in _moves(domain):
        needs = conjuncts(move.action.precondition)
        obstacles = [
            need
            for need in required_literals(move.action.precondition)
            if need.atom[0] in domain.changing and need.atom[0] != move.source[0]
        ]
        context = [need for need in needs if need not in obstacles]
        if obstacles and (permit := _permit_plan(move, obstacles, domain)):
            plans.append(permit)
            continue
        wanted = {kind(Literal(move.target)), *map(kind, obstacles)}
        for effect in move.action.effects if obstacles else ():
            if isinstance(effect.change, Literal) and kind(effect.change) in wanted:
                outline = Outline(move.action, effect, context, obstacles, (), {})
                plans.append(draft_plan(outline, {}, domain.changing, successes=0, steps=3))
    return plans


def passing_plans(domain: Domain) -> list[Plan]:
    """Return a plan that takes an action whenever it can, for each action that is not travel."""
    moves = [move.action for move in _moves(domain)]
    plans = []
    for action in domain.actions:
        needs = conjuncts(action.precondition)
        changes = [
            effect.change
            for effect in action.effects
            if isinstance(effect.change, Literal) and effect.condition == TRUE
            if not effect.variables
        ]
        news = [
            change for change in changes if negate(change) not in changes and change not in needs
        ]
        if action in moves or not news:
            continue
        disables_itself = any(negate(change) in needs for change in news)
        plans.append(
            Plan(
                name=f"{action.name}-in-passing",
                when=needs if disables_itself else (*needs, negate(news[0])),
                body=(Do((action.name, *action.variables)),),
                variables=tuple(p for p in action.parameters if OBJECT not in p.types),
                origin=Source.LEARNED,
                record=Record(),
            )
        )
    return plans


def securing_plans(plans: Sequence[Plan], domain: Domain) -> Iterator[Plan]:
    """Yield plans that end by undoing a subgoal which would let a later action undo their goal."""
    effects = [
        (action, effect.change, effect)
        for action in domain.actions
        for effect in action.effects
        if isinstance(effect.change, Literal)
    ]
    for plan in plans:
        subgoals = [part for step in plan.body if isinstance(step, Achieve) for part in step.goal]
        threats = [
            kind(need)
            for _, change, effect in effects
            if kind(negate(change)) in map(kind, plan.goal)
            for need in required_literals(effect.condition)
        ]
        for subgoal, (action, change, effect) in product(subgoals, effects):
            names = unify(negate(change), subgoal, {})
            if names is not None and kind(subgoal) in threats and effect == Effect(change):
                terms = (names.get(name, f"{name}-{action.name}") for name in action.variables)
                body = (*plan.body, Do((action.name, *terms)))
                yield replace(plan, body=body, utility=round(plan.utility**_PREFERENCE, 3))


def _permit_plan(move: Move, obstacles: list[Literal], domain: Domain) -> Plan | None:
    """Where a move needs the same wherever it goes, such as a driver, get that and then travel."""
    ends = set(move.source) ^ set(move.target)
    if any(ends.intersection(obstacle.atom) for obstacle in obstacles):
        return None
    goal, types = Literal(move.target), {p.name: p for p in move.action.parameters}
    names = free_variables(And((goal, *obstacles)))
    statics = [
        need
        for need in required_literals(move.action.precondition)
        if need.atom[0] not in domain.changing and set(free_variables(need)) <= set(names)
    ]
    others = tuple(types[name] for name in names if name not in move.target)
    permitted = conjunction(obstacles)
    record = Record(steps=5)
    return Plan(
        name=f"{goal.atom[0]}-prepare-to-{move.action.name}",
        goal=(goal,),
        when=(*statics, negate(Exists(others, permitted) if others else permitted)),
        body=(*(Achieve((obstacle,)) for obstacle in obstacles), Achieve((goal,))),
        variables=tuple(types[name] for name in names if OBJECT not in types[name].types),
        utility=round(record.reward, 3),
        origin=Source.LEARNED,
        record=record,
    )


def _moves(domain: Domain) -> list[Move]:
    return [move for position in positions(domain).values() for move in position.moves]


def _is_mutual(order: GoalOrder, stage: Stage) -> bool:
    """Return whether an order puts each of some two goals before the other."""
    goals = required_literals(stage.problem.goal)[:_MAX_GOALS]
    pairs = set(ordered_pairs(order, goals, stage.beliefs))
    return any((then, first) in pairs for first, then in pairs)


def _relations(
    first: Literal, then: Literal, links: dict[tuple[str, str], list[Atom]]
) -> Iterator[GoalOrder]:
    earlier, later = _pattern(first, "a"), _pattern(then, "b")
    if kind(first) != kind(then):
        yield GoalOrder(earlier, later, (), Source.LEARNED)
    for one, one_name in zip(first.atom[1:], earlier.atom[1:], strict=True):
        for other, other_name in zip(then.atom[1:], later.atom[1:], strict=True):
            if one == other:
                shared = tuple(one_name if term == other_name else term for term in later.atom)
                yield GoalOrder(earlier, Literal(shared, then.positive), (), Source.LEARNED)
            for predicate, *terms in links.get((one, other), ()):
                names = {one: one_name, other: other_name}
                link = Literal((predicate, *(names.get(term, "?c") for term in terms)))
                yield GoalOrder(earlier, later, (link,), Source.LEARNED)


def _pattern(goal: Literal, stem: str) -> Literal:
    variables = (f"?{stem}{place}" for place in range(1, len(goal.atom)))
    return Literal((goal.atom[0], *variables), goal.positive)
