import itertools
import math
import os
import random
import subprocess
import sys

import pytest
from random_domains import (
    BASIC,
    STATIC,
    cost_if_valid,
    ground_atoms,
    least_cost,
    random_condition,
    random_problem,
)

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import Action, Domain, Effect, GroundAction, Update
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import (
    FALSE,
    And,
    Comparison,
    Fluent,
    ForAll,
    Literal,
    Or,
    Variable,
    conjuncts,
)
from ifalcon.search import lookahead, neighbourhood, portfolio, runner
from ifalcon.search.budget import Budget, Outcome
from ifalcon.search.lookahead import Lookahead


@pytest.fixture(autouse=True)
def _interpreted(monkeypatch):
    """Interpreted kernels check their indexes."""
    monkeypatch.setattr(runner, "SHARED", runner.Runner(patience=math.inf))


@pytest.fixture
def _short_turns(monkeypatch):
    """Let every search in the portfolio have its turn even on a tiny task."""
    for name in ("_FIRST_LEAPS", "_HEAD_START", "_QUANTUM", "_TURN_WORK"):
        monkeypatch.setattr(portfolio, name, 1)


def case(seed):
    features = {"numeric": seed % 3 == 0, "derived": seed % 2 == 0}
    problem = random_problem(seed, **features)
    beliefs = Beliefs.of(problem)
    if seed % 5 == 0:
        for atom in random.Random(seed).sample(ground_atoms(BASIC | STATIC), 3):
            beliefs.doubt(atom)
    return beliefs, problem.goal, random_condition(seed, **features) if seed % 7 == 0 else FALSE


def literal(text):
    return Literal(tuple(text.lstrip("-").split()), text[0] != "-")


def strips(name, parameters, needs, changes):
    precondition = And(tuple(map(literal, needs)))
    effects = tuple(Effect(literal(change)) for change in changes)
    return Action(name, tuple(map(Variable, parameters.split())), precondition, effects)


def world(actions, objects, facts):
    changes = (effect.change for action in actions for effect in action.effects)
    predicates = {change.atom[0]: () for change in changes} | {"next": ()}
    beliefs = Beliefs(Domain("d", predicates=predicates, actions=tuple(actions)))
    for name in objects:
        beliefs.declare(name, ("object",))
    for fact in facts:
        beliefs.add(literal(fact).atom)
    return beliefs


SLIDE = strips(
    "slide",
    "?tile ?from ?to",
    ["at ?tile ?from", "free ?to", "next ?from ?to"],
    ["-at ?tile ?from", "-free ?to", "at ?tile ?to", "free ?from"],
)


def puzzle(width, height, targets):
    """Tile `i` starts on cell `i`, and must reach cell `targets[i]`."""
    cells = list(itertools.product(range(height), range(width)))
    facts = [
        f"next c{i} c{j}"
        for (i, one), (j, other) in itertools.permutations(enumerate(cells), 2)
        if math.dist(one, other) == 1
    ]
    facts += [f"at t{i} c{i}" if i < len(targets) else f"free c{i}" for i in range(len(cells))]
    objects = [f"c{i}" for i in range(len(cells))] + [f"t{i}" for i in range(len(targets))]
    goal = And(tuple(literal(f"at t{i} c{j}") for i, j in enumerate(targets)))
    return world([SLIDE], objects, facts), goal


HARD = (3, 3, [6, 5, 4, 3, 2, 1, 0])


@pytest.mark.parametrize("batch", range(8))
@pytest.mark.usefixtures("_short_turns")
def test_verdicts_and_least_costs_agree_with_a_plain_search(batch):
    verdicts = set()
    for seed in range(25 * batch, 25 * batch + 25):
        beliefs, goal, forbidden = case(seed)
        best = least_cost(beliefs, goal, forbidden, limit=120)
        for shortest in (False, True) if best is not None else ():
            search = Lookahead(beliefs, goal, seed=seed, forbidden=forbidden, shortest=shortest)
            outcome, steps, _ = search.advance(Budget())
            verdicts.add(outcome)
            assert (outcome == Outcome.SOLVED) == (best < math.inf), seed
            if outcome == Outcome.SOLVED:
                cost = cost_if_valid(beliefs, steps, goal, forbidden)
                assert cost == best if shortest else cost >= best, seed
    assert verdicts == {Outcome.SOLVED, Outcome.UNSOLVABLE}


def test_a_bound_admits_only_cheaper_plans():
    for seed in range(60):
        beliefs, goal, _ = case(seed)
        if (best := least_cost(beliefs, goal, limit=80)) not in (None, math.inf):
            search = Lookahead(beliefs, goal, bound=best)
            assert search.advance(Budget()).outcome == Outcome.UNSOLVABLE
            search.restart(beliefs, goal, bound=best + 0.5)
            assert cost_if_valid(beliefs, search.advance(Budget()).steps, goal) == best


@pytest.mark.usefixtures("_short_turns")
def test_compiled_kernels_give_what_interpreted_ones_give(monkeypatch):
    cases = [*map(case, range(40)), (*puzzle(*HARD), FALSE)]

    def results():
        return [
            Lookahead(beliefs, goal, forbidden=ban, shortest=shortest).advance(Budget(), 400)
            for beliefs, goal, ban in cases
            for shortest in (False, True)
        ]

    interpreted = results()
    monkeypatch.setattr(runner, "SHARED", runner.Runner(patience=0))
    assert results() == interpreted


@pytest.mark.usefixtures("_short_turns")
@pytest.mark.parametrize("size", [1, 7])
def test_slices_do_not_change_the_plan(size):
    beliefs, goal = puzzle(*HARD)
    whole = Lookahead(beliefs, goal, seed=3).advance(Budget())
    search, slices = Lookahead(beliefs, goal, seed=3), 1
    while (result := search.advance(Budget(), size)).outcome == Outcome.OUT_OF_BUDGET:
        assert result.expansions <= size * slices
        slices += 1
    assert slices > 5
    assert result == whole
    assert cost_if_valid(beliefs, result.steps, goal)


def test_the_plan_is_the_same_in_any_process():
    script = (
        "from test_lookahead import *\n"
        "for beliefs, goal, ban in map(case, range(0, 60, 5)):\n"
        "    print(*Lookahead(beliefs, goal, forbidden=ban).advance(Budget(), 100).steps)"
    )
    here = os.path.dirname(__file__)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([here, os.path.dirname(here)])}
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=environment | hashing)
        for hashing in ({"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2"})
    )
    assert b"act" in first
    assert first == second


def test_the_seed_draws_among_the_shortest_plans():
    beliefs, goal = puzzle(3, 3, [8])
    searches = (Lookahead(beliefs, goal, seed=seed, shortest=True) for seed in range(40))
    plans = {search.advance(Budget()).steps for search in searches}
    assert len(plans) > 3
    assert {len(plan) for plan in plans} == {4}


def test_restarting_for_part_of_the_goal_needs_no_grounding(monkeypatch):
    for seed in range(1, 60):
        beliefs, goal, _ = case(seed)
        search = Lookahead(beliefs, goal, shortest=True)
        search.advance(Budget(), 200)
        dynamics, rng = Dynamics(beliefs), random.Random(seed)
        with monkeypatch.context() as patch:
            patch.delattr(lookahead, "ground")
            for part in conjuncts(goal):
                if options := dynamics.options():
                    dynamics.apply(rng.choice(options))
                if (best := least_cost(beliefs, part, limit=60)) is not None:
                    search.restart(beliefs, part)
                    cost = cost_if_valid(beliefs, search.advance(Budget()).steps, part)
                    assert (math.inf if cost is None else cost) == best, seed


def test_restarting_in_a_changed_world_or_for_a_new_goal_is_still_right():
    for seed in range(1, 120, 2):
        beliefs, goal, _ = case(seed)
        search, rng = Lookahead(beliefs, goal), random.Random(seed)
        search.advance(Budget(), 200)
        rng.choice([beliefs.add, beliefs.discard])(rng.choice(ground_atoms(BASIC | STATIC)))
        goal = rng.choice([goal, Literal(rng.choice(ground_atoms(BASIC)), rng.random() < 0.5)])
        if (best := least_cost(beliefs, goal, limit=60)) is not None:
            search.restart(beliefs, goal)
            steps = search.advance(Budget()).steps
            assert (cost_if_valid(beliefs, steps, goal) is None) == (best == math.inf), seed


def test_the_beliefs_are_a_snapshot():
    beliefs, goal = puzzle(2, 2, [3])
    before, search = beliefs.copy(), Lookahead(beliefs, goal)
    beliefs.discard(("at", "t0", "c0"))
    assert cost_if_valid(before, search.advance(Budget()).steps, goal) == 2


def test_a_suggested_path_is_taken_up_at_once():
    beliefs, goal = puzzle(*HARD)
    plan = Lookahead(beliefs, goal, seed=1).advance(Budget())
    search = Lookahead(beliefs, goal)
    search.suggest([*plan.steps[:-2], GroundAction(SLIDE, ("t0", "c0", "nowhere"))])
    result = search.advance(Budget())
    assert result.expansions < 5 < plan.expansions
    assert cost_if_valid(beliefs, result.steps, goal)


def test_the_most_promising_path_meets_more_goals_than_the_start():
    beliefs, goal = puzzle(3, 3, [1, 0, 3, 2, 5, 4, 7, 6])
    search = Lookahead(beliefs, goal)
    assert search.most_promising() == ()
    assert search.advance(Budget(), 150).outcome == Outcome.OUT_OF_BUDGET
    steps = search.most_promising()
    assert sum(cost_if_valid(beliefs, steps, part) is not None for part in goal.parts) >= 2


@pytest.mark.usefixtures("_short_turns")
def test_a_puzzle_of_the_wrong_parity_is_proved_unsolvable():
    assert Lookahead(*puzzle(2, 2, [1, 0, 2])).advance(Budget()).outcome == Outcome.UNSOLVABLE


def test_a_counter_that_nothing_reads_does_not_make_the_states_endless():
    count = Effect(Update("increase", ("moves",), 1))
    action = Action(SLIDE.name, SLIDE.parameters, SLIDE.precondition, (*SLIDE.effects, count))
    start, goal = puzzle(2, 2, [1, 0, 2])
    beliefs = world([action], start.objects, map(" ".join, start.facts))
    beliefs.assign(("moves",), 0)
    assert Lookahead(beliefs, goal).advance(Budget(), 999).outcome == Outcome.UNSOLVABLE
    enough = Comparison(">=", Fluent(("moves",)), 5)
    assert len(Lookahead(beliefs, enough, shortest=True).advance(Budget()).steps) == 5


def test_a_conjunction_of_many_choices_is_not_multiplied_out():
    actions = [strips(name, "?x", [], [f"{name} ?x"]) for name in ("red", "blue")]
    beliefs = world(actions, [f"o{i}" for i in range(60)], [])
    goal = ForAll((Variable("?x"),), Or((literal("red ?x"), literal("blue ?x"))))
    assert cost_if_valid(beliefs, Lookahead(beliefs, goal).advance(Budget()).steps, goal) == 60


def test_atoms_too_long_for_one_machine_word_are_told_apart():
    names = [f"o{i}" for i in range(100)]
    terms = " ".join(f"?x{i}" for i in range(12))
    action = strips("mark", terms, [f"next {terms}"], [f"done {terms}"])
    rows = [" ".join([first, *names[88:99]]) for first in names[:2]]
    beliefs = world([action], names, [f"next {row}" for row in rows])
    (step,) = Lookahead(beliefs, literal(f"done {rows[1]}")).advance(Budget()).steps
    assert " ".join(step.arguments) == rows[1]


@pytest.mark.parametrize(
    ("limits", "expansions"), [({"seconds": 0.05}, None), ({"memory_mb": 1}, None), ({}, 500)]
)
def test_an_endless_grounding_keeps_to_its_budget(limits, expansions):
    action = strips("act", "?a ?b ?c ?d ?e ?f", [], ["done ?a"])
    search = Lookahead(world([action], [f"o{i}" for i in range(99)], []), literal("done o1"))
    assert search.advance(Budget(**limits), expansions).outcome == Outcome.OUT_OF_BUDGET


@pytest.mark.parametrize("seed", range(40))
def test_polishing_in_a_small_space_gives_the_optimum(seed, monkeypatch):
    monkeypatch.setattr(neighbourhood, "_LEAST", neighbourhood._FIRST)
    problem = random_problem(seed, derived=seed % 2 == 0)
    beliefs = Beliefs.of(problem)
    optimum = least_cost(beliefs, problem.goal, limit=300)
    if optimum in (None, math.inf):
        pytest.skip("no plan, or too many states for the plain search")
    search = Lookahead(beliefs, problem.goal)
    steps = search.advance(Budget()).steps

    polished = search.polish(steps, math.inf, Budget())

    assert cost_if_valid(beliefs, polished, problem.goal) == optimum
    assert search.polish(polished, optimum, Budget()) is None
