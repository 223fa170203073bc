"""Libraries that use the whole plan language, and make no sense, never change an answer."""

import math
import random
from dataclasses import replace

import pytest
from random_domains import TYPES, least_cost, random_condition, random_problem
from random_plans import random_plan

import ifalcon
from ifalcon import Library, Outcome
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.logic import Variable, conjuncts, negate
from ifalcon.plans.plan import Achieve, Do, Plan

SCOPE = ["?x", "?y"]


def senseless_library(problem, rng, features):
    """Most plans claim a part of the problem's own goal, so that the agent does try them."""

    def condition():
        parts = conjuncts(random_condition(rng.random(), SCOPE, **features))
        return parts[:1] if any(negate(part) in parts for part in parts) else parts

    def goal():
        return (rng.choice(problem.goal.parts),) if rng.random() < 0.6 else condition()

    def step():
        action = rng.choice(problem.domain.actions)
        do = Do((action.name, *rng.choices([*SCOPE, "a"], k=len(action.parameters))))
        return rng.choice([do, do, Achieve(goal())])

    plans = [
        Plan(
            f"fit{number}",
            goal=rng.choice([goal(), goal(), goal(), ()]),
            when=rng.choice([condition(), ()]),
            body=tuple(step() for _ in range(rng.randint(1, 4))),
            variables=(Variable("?x", rng.choice(TYPES)),),
            utility=rng.random(),
        )
        for number in range(10)
    ]
    plans += [random_plan(rng, f"misfit{number}") for number in range(3)]
    return Library(problem.domain.name, plans)


def spoiled_library(problem, rng, _):
    plans = ifalcon.learn([problem]).library
    spoiled = [
        replace(p, when=p.when[1:], body=tuple(rng.sample(p.body, len(p.body)))) for p in plans
    ]
    return Library(problem.domain.name, spoiled, plans.orders)


@pytest.mark.parametrize("seed", range(100, 130))
@pytest.mark.parametrize("make", [senseless_library, spoiled_library])
def test_solvable_exactly_when_an_exhaustive_search_says_so(make, seed):
    features = {"derived": seed % 2 == 0, "numeric": seed % 3 == 0}
    problem = random_problem(seed, **features)
    cost = least_cost(Beliefs.of(problem), problem.goal)
    if cost is None:
        pytest.skip("too many states for the plain search")

    solution = ifalcon.solve(problem, make(problem, random.Random(seed), features), time_limit=60)

    assert solution.outcome is (Outcome.UNSOLVABLE if cost == math.inf else Outcome.SOLVED)
    assert not solution or ifalcon.validate(problem, solution.steps)
