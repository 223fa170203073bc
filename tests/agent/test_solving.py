import math
import random
from dataclasses import replace

import problems
import pytest
from judge import assert_valid
from random_domains import BASIC, least_cost, random_problem

import ifalcon
from ifalcon import Library, Outcome
from ifalcon.agent import solving
from ifalcon.experiments import bundled
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.logic import Literal
from ifalcon.plans.plan import Achieve, Do, GoalOrder, Plan, Source

SHUTTLE = """
(define (domain shuttle) (:requirements :typing :action-costs)
  (:types stop rider)
  (:predicates (at ?s - stop) (road ?a ?b - stop) (waits ?r - rider ?s - stop) (aboard ?r - rider))
  (:functions (total-cost) (length ?a ?b - stop))
  (:action drive :parameters (?a ?b - stop) :precondition (and (at ?a) (road ?a ?b))
    :effect (and (at ?b) (not (at ?a)) (increase (total-cost) (length ?a ?b))))
  (:action board :parameters (?r - rider ?s - stop) :precondition (and (at ?s) (waits ?r ?s))
    :effect (and (aboard ?r) (not (waits ?r ?s))))
  (:action alight :parameters (?r - rider ?s - stop) :precondition (and (at ?s) (aboard ?r))
    :effect (and (waits ?r ?s) (not (aboard ?r)))))
"""
ONE_AT_A_TIME = """
(:library :version 1 :domain shuttle)
(:plan ride :goal (waits ?r ?to) :when (waits ?r ?from)
  :body ((achieve (at ?from)) (board ?r ?from) (achieve (at ?to)) (alight ?r ?to)))
"""


def shuttle(riders, goal=None):
    """The direct road from a to c costs 9; the way by b costs 2."""
    lengths = {"a b": 1, "b a": 1, "b c": 1, "c b": 1, "a c": 9}
    roads = " ".join(f"(road {r}) (= (length {r}) {n})" for r, n in lengths.items())
    names = [f"r{number}" for number in range(riders)]
    text = f"""(define (problem p) (:domain shuttle)
        (:objects a b c island - stop {" ".join(names)} - rider)
        (:init (at a) {roads} {" ".join(f"(waits {name} a)" for name in names)})
        (:goal {goal or f"(and {' '.join(f'(waits {name} c)' for name in names)})"})
        (:metric minimize (total-cost)))"""
    return problems.parse(SHUTTLE, text)


def wrong_library(problem, rng):
    def terms(count):
        return rng.choices(["?x", "?y", "a", "b", "nobody"], k=count)

    def literal():
        name = rng.choice(list(BASIC))
        return Literal((name, *terms(BASIC[name])), rng.random() < 0.7)

    def step():
        action = rng.choice(problem.domain.actions)
        do = Do((action.name, *terms(len(action.parameters))))
        return rng.choice([do, do, Achieve((literal(),))])

    def some(make, *counts):
        return tuple(make() for _ in range(rng.choice(counts)))

    plans = [
        Plan(f"p{number}", some(literal, 0, 1, 1, 1), some(literal, 0, 1), some(step, 0, 1, 2, 3))
        for number in range(12)
    ]
    return Library(problem.domain.name, plans, [GoalOrder(literal(), literal()) for _ in range(3)])


@pytest.mark.parametrize("seed", range(80))
@pytest.mark.parametrize("source", ["wrong", "learned"])
def test_any_library_solves_exactly_what_a_plain_search_solves(seed, source):
    problem = random_problem(seed, adl=seed % 2, derived=seed % 4 == 1)
    cost = least_cost(Beliefs.of(problem), problem.goal, limit=2000)
    if cost is None:
        pytest.skip("too many states for the plain search")
    if source == "wrong":
        library = wrong_library(problem, random.Random(seed))
    else:
        library = ifalcon.learn([problem]).library

    solution = ifalcon.solve(problem, library)

    assert solution.outcome is (Outcome.UNSOLVABLE if cost == math.inf else Outcome.SOLVED)
    assert not solution or ifalcon.validate(problem, solution.steps)


@pytest.mark.parametrize("name", bundled.NAMES)
@pytest.mark.parametrize("learned", [True, False])
def test_an_outside_validator_accepts_the_plans(name, learned):
    size = 25 if learned else 6

    solution = ifalcon.solve(
        problems.problem(name, size), problems.library(name) if learned else None
    )

    assert_valid(bundled.domain_text(name), bundled.problem_text(name, size), str(solution))


def test_trips_are_shared_and_take_the_cheapest_route():
    solution = ifalcon.solve(shuttle(riders=40), ifalcon.parse_library(ONE_AT_A_TIME))

    assert (solution.cost, solution.steps_from_plans, solution.steps_from_search) == (2, 80, 2)


def test_search_competes_with_plans_that_stumble_to_a_long_way():
    domain = """(define (domain trail) (:predicates (at ?a) (road ?a ?b) (sign ?a) (arrived))
        (:action walk :parameters (?a ?b) :precondition (and (at ?a) (road ?a ?b))
          :effect (and (at ?b) (not (at ?a))))
        (:action arrive :parameters (?a) :precondition (and (at ?a) (sign ?a))
          :effect (arrived)))"""
    text = """(define (problem p) (:domain trail) (:objects a b c d island)
        (:init (at a) (road a b) (road b c) (road c d) (sign b) (sign d)) (:goal (arrived)))"""
    far = "(:plan far :goal (arrived) :body ((achieve (at d)) (arrive d)) :utility 0.5)"
    futile = "(:plan futile :goal (arrived) :body ((achieve (at island)) (arrive b)) :utility 0.9)"

    def cost(plans):
        library = ifalcon.parse_library(f"(:library :version 1 :domain trail) {plans}")
        return ifalcon.solve(problems.parse(domain, text), library).cost

    assert (cost(far), cost(futile + far)) == (4, 2)


def test_a_goal_that_holds_gives_the_empty_plan():
    solution = ifalcon.solve(shuttle(1, "(at a)"))

    assert (solution.outcome, solution.steps, solution.cost) == (Outcome.SOLVED, [], 0)


def test_a_plan_that_leads_nowhere_does_not_hide_the_proof():
    solution = ifalcon.solve(shuttle(2, "(waits r0 island)"), ifalcon.parse_library(ONE_AT_A_TIME))

    assert solution.outcome is Outcome.UNSOLVABLE


def test_look_ahead_fills_the_gaps_in_a_written_outline():
    outline = """(:library :version 1 :domain shuttle)
        (:plan ride :goal (waits ?r ?to)
          :body ((achieve (aboard ?r)) (achieve (at ?to)) (alight ?r ?to)))"""

    solution = ifalcon.solve(shuttle(1), ifalcon.parse_library(outline))

    sources = {deed.step.action.name: deed.source for deed in solution.deeds}
    assert (sources["board"], sources["alight"]) == (Source.SEARCHED, Source.WRITTEN)


def test_plans_with_the_goal_order_reversed_cost_time_but_not_the_answer():
    library = problems.library("warehouse")
    library.orders = [replace(o, first=o.then, then=o.first) for o in library.orders]
    problem = problems.problem("warehouse", 9)

    assert ifalcon.validate(problem, ifalcon.solve(problem, library).steps)


def test_solving_leaves_the_library_as_it_was():
    library = problems.library("courier")
    before = ifalcon.format_library(library)

    assert ifalcon.solve(problems.problem("courier", 20), library)
    assert ifalcon.format_library(library) == before


@pytest.mark.parametrize("seed", range(3))
def test_improving_reaches_the_optimum_of_a_small_problem(seed):
    problem = problems.problem("warehouse", 4, seed)

    solution = ifalcon.solve(problem, problems.library("warehouse"), improve=60)

    assert solution.cost == least_cost(Beliefs.of(problem), problem.goal, limit=20_000)


def test_no_time_is_out_of_budget_and_not_unsolvable():
    solution = ifalcon.solve(problems.problem("warehouse", 60), time_limit=0)

    assert solution.outcome is Outcome.OUT_OF_BUDGET


def test_a_library_for_another_domain_is_refused():
    with pytest.raises(ifalcon.InputError, match="for the domain 'shuttle', not 'courier'"):
        ifalcon.solve(problems.problem("courier", 2), ifalcon.parse_library(ONE_AT_A_TIME))


@pytest.mark.parametrize(
    ("cost", "message"),
    [("(length ?a ?b)", "1: .* is negative"), ("(* 2 (length ?a ?b))", "costs -4")],
)
def test_a_negative_cost_is_refused(cost, message):
    domain = SHUTTLE.replace("(total-cost) (length ?a ?b))))", f"(total-cost) {cost})))")
    text = """(define (problem p) (:domain shuttle) (:init (= (length a b) -2) (road a b) (at a))
        (:objects a b - stop) (:goal (at b)) (:metric minimize (total-cost)))"""

    with pytest.raises(ifalcon.InputError, match=message):
        ifalcon.solve(problems.parse(domain, text))


def test_steps_that_come_back_to_a_state_are_dropped():
    domain = """(define (domain hand) (:predicates (held) (free) (waved))
        (:derived (free) (not (held)))
        (:action take :precondition (free) :effect (held))
        (:action put :precondition (held) :effect (not (held)))
        (:action wave :precondition (free) :effect (waved)))"""
    text = "(define (problem p) (:domain hand) (:goal (waved)))"
    plans = "(:library :version 1 :domain hand) (:plan p :goal (waved) :body ((take) (put) (wave)))"

    assert ifalcon.solve(problems.parse(domain, text), ifalcon.parse_library(plans)).cost == 1


def test_plans_that_fail_dearly_get_no_second_try(monkeypatch):
    attempts, follow = [], solving.Solver._follow
    monkeypatch.setattr(
        solving.Solver, "_follow", lambda *args, **kw: attempts.append(1) or follow(*args, **kw)
    )

    def count():
        attempts.clear()
        ifalcon.solve(shuttle(2, "(waits r0 island)"), ifalcon.parse_library(ONE_AT_A_TIME))
        return len(attempts)

    assert count() > 1
    monkeypatch.setattr(solving, "_ESTIMATES", -1)
    assert count() == 1
