import random

import problems
import pytest

import ifalcon
from ifalcon.agent.solving import Solver
from ifalcon.experiments import bundled
from ifalcon.plans.check import check_library
from ifalcon.search.budget import Budget

MINE = """
(define (domain mine) (:requirements :typing)
  (:types level fuse rock)
  (:predicates (at ?l - level) (shaft ?a ?b - level) (lies ?f - fuse ?l - level) (has ?f - fuse)
               (bottom ?l - level) (broken ?r - rock))
  (:action slide :parameters (?a ?b - level) :precondition (and (at ?a) (shaft ?a ?b))
    :effect (and (at ?b) (not (at ?a))))
  (:action take :parameters (?f - fuse ?l - level) :precondition (and (at ?l) (lies ?f ?l))
    :effect (and (has ?f) (not (lies ?f ?l))))
  (:action blast :parameters (?r - rock ?f - fuse ?l - level)
    :precondition (and (at ?l) (bottom ?l) (has ?f)) :effect (and (broken ?r) (not (has ?f)))))
"""
LAUNDRY = """
(define (domain laundry) (:requirements :adl)
  (:types shirt)
  (:predicates (in-drum ?s - shirt) (clean ?s - shirt) (folded ?s - shirt) (soap))
  (:action load :parameters (?s - shirt) :effect (in-drum ?s))
  (:action add-soap :effect (soap))
  (:action wash :precondition (soap)
    :effect (and (not (soap))
                 (forall (?s - shirt) (when (in-drum ?s) (and (clean ?s) (not (in-drum ?s)))))))
  (:action fold :parameters (?s - shirt) :precondition (clean ?s) :effect (folded ?s)))
"""
LOCKSMITH = """
(define (domain locksmith) (:requirements :typing)
  (:types key door)
  (:predicates (spare ?k - key) (master ?k - key) (plain ?d - door) (open ?d - door))
  (:action open-plain :parameters (?d - door ?k - key) :precondition (and (plain ?d) (spare ?k))
    :effect (and (open ?d) (not (spare ?k))))
  (:action open-any :parameters (?d - door ?k - key) :precondition (and (master ?k) (spare ?k))
    :effect (and (open ?d) (not (spare ?k)))))
"""
BARROW = """
(define (domain barrow) (:requirements :adl)
  (:types bed pot)
  (:predicates (here ?b - bed) (at ?p - pot ?b - bed) (loaded ?p - pot))
  (:action wheel :parameters (?from ?to - bed) :precondition (here ?from)
    :effect (and (not (here ?from)) (here ?to)
                 (forall (?p - pot) (when (loaded ?p) (and (not (at ?p ?from)) (at ?p ?to))))))
  (:action load :parameters (?p - pot ?b - bed) :precondition (and (here ?b) (at ?p ?b))
    :effect (loaded ?p))
  (:action unload :parameters (?p - pot) :precondition (loaded ?p) :effect (not (loaded ?p))))
"""
RELAY = """
(define (domain relay) (:requirements :adl :derived-predicates)
  (:types mast dish)
  (:predicates (first ?m - mast) (sees ?a ?b - mast) (has ?m - mast ?d - dish) (aimed ?d - dish)
               (on ?m - mast) (reached ?m - mast))
  (:derived (reached ?m - mast)
    (or (first ?m) (exists (?a - mast) (and (sees ?a ?m) (on ?m) (reached ?a)))))
  (:action aim :parameters (?d - dish) :effect (aimed ?d))
  (:action switch-on :parameters (?m - mast)
    :precondition (forall (?d - dish) (imply (has ?m ?d) (aimed ?d))) :effect (on ?m)))
"""


def numbered(pattern, numbers):
    return " ".join(pattern.format(number, number + 1) for number in numbers)


def task(domain, objects, facts, goals):
    name = ifalcon.parse_domain(domain).name
    sections = f"(:objects {objects}) (:init {facts}) (:goal (and {goals}))"
    return problems.parse(domain, f"(define (problem p) (:domain {name}) {sections})")


def mine(size):
    rng, items = random.Random(size), range(size)
    levels = numbered("l{}", range(size + 1))
    fuses = " ".join(f"(lies f{number} l{rng.randrange(size)})" for number in items)
    return task(
        MINE,
        f"{levels} - level {numbered('f{}', items)} - fuse {numbered('r{}', items)} - rock",
        f"(at l0) (bottom l{size}) {numbered('(shaft l{} l{})', items)} {fuses}",
        numbered("(broken r{})", items),
    )


def laundry(size):
    items = range(size)
    return task(LAUNDRY, f"{numbered('s{}', items)} - shirt", "", numbered("(folded s{})", items))


def locksmith(size):
    items = range(2 * size)
    masters, plain = numbered("(master k{})", items[::2]), numbered("(plain d{})", items[1::2])
    return task(
        LOCKSMITH,
        f"{numbered('k{}', items)} - key {numbered('d{}', items)} - door",
        f"{numbered('(spare k{})', items)} {masters} {plain}",
        numbered("(open d{})", items),
    )


def barrow(size):
    items = range(size)
    return task(
        BARROW,
        f"{numbered('b{}', range(size + 1))} - bed {numbered('p{}', items)} - pot",
        f"(here b0) {numbered('(at p{0} b{1})', items)}",
        numbered("(at p{0} b{0})", items),
    )


def relay(size):
    items = range(size)
    return task(
        RELAY,
        f"{numbered('m{}', range(size + 1))} - mast {numbered('d{}', items)} - dish",
        f"(first m0) {numbered('(sees m{0} m{1}) (has m{1} d{0})', items)}",
        f"(reached m{size})",
    )


def by_plans_alone(problem, library):
    solver = Solver(problem, library)
    solver.rehearse(Budget())
    assert ifalcon.validate(problem, solver.best.steps)
    return solver.best


@pytest.mark.parametrize("name", bundled.NAMES)
def test_plans_from_small_problems_solve_one_twenty_times_larger(name):
    training = problems.training(name)

    assert by_plans_alone(problems.problem(name, 160), training.library)
    assert len(training.library) <= 15
    assert training.held_out_solved == training.held_out == 2
    assert not list(check_library(training.library, problems.domain(name)))


def test_stacks_are_learned_from_the_bottom_up_and_with_no_search():
    library = problems.library("warehouse")
    problem = problems.problem("warehouse", 100)
    solution = by_plans_alone(problem, library)

    assert any(order.first.atom[:2] == ("on", order.then.atom[-1]) for order in library.orders)
    assert solution.steps_from_search == 0
    assert solution.cost <= 4 * 100


def test_what_lies_along_a_one_way_path_is_taken_in_passing():
    library = ifalcon.learn(map(mine, range(2, 7))).library

    assert [str(plan.body[0]) for plan in library if not plan.goal] == ["(take ?f ?l)"]
    assert by_plans_alone(mine(100), library).cost == 300


def test_plans_are_learned_from_conditional_and_quantified_effects():
    library = ifalcon.learn(map(laundry, range(1, 5))).library

    assert by_plans_alone(laundry(80), library).steps_from_search == 0


def test_the_least_capable_resource_is_spent_first():
    library = ifalcon.learn(map(locksmith, range(1, 5))).library

    assert by_plans_alone(locksmith(50), library).cost == 100


def test_learning_is_repeatable_and_learning_again_keeps_what_was_there():
    written = ifalcon.parse_library(
        """(:library :version 1 :domain mine)
        ; Never any use.
        (:plan mine :goal (bottom ?l) :body ((slide ?l ?l)))"""
    )
    tasks = [mine(size) for size in range(2, 6)]

    first, second = (ifalcon.learn(tasks, written).library for _ in range(2))
    again = ifalcon.learn(tasks, first).library

    assert list(first) == list(second) == list(again)
    assert next(iter(first)) == next(iter(written))
    assert len(first) > len(written) == 1


def test_when_time_runs_out_the_library_so_far_is_returned():
    before = problems.library("courier")

    training = ifalcon.learn([problems.problem("courier", 5)], before, time_limit=0)

    assert not training.finished
    assert list(training.library) == list(before)


def test_what_is_carried_by_a_conditional_effect_is_put_down_on_arrival():
    library = ifalcon.learn(map(barrow, range(2, 7))).library

    assert by_plans_alone(barrow(60), library).cost <= 4 * 60


def test_quantified_preconditions_and_derived_goals_are_taken_apart():
    library = ifalcon.learn(map(relay, range(2, 7))).library

    assert by_plans_alone(relay(60), library).cost == 2 * 60
