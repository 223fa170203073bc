import itertools
import random

import pytest
from click.testing import CliRunner
from judge import assert_valid, is_valid, judge

from ifalcon.cli import main
from ifalcon.errors import InputError
from ifalcon.model import validation
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.validation import validate
from ifalcon.pddl import format_domain, format_plan, format_problem, parse_domain, parse_problem

DOMAIN = """(define (domain garden)
  (:requirements :adl :fluents :action-costs)
  (:types bed tool)
  (:predicates (at ?b - bed) (wet ?b - bed) (near ?a ?b - bed) (sown ?b - bed))
  (:functions (water) (path ?a ?b - bed) (total-cost))
  (:action walk :parameters (?a ?b - bed)
    :precondition (and (at ?a) (or (near ?a ?b) (near ?b ?a) (= ?a ?b)))
    :effect (and (not (at ?a)) (at ?b) (increase (total-cost) 2)))
  (:action fill :parameters ()
    :precondition (and (< (water) 4) (exists (?b - bed) (and (at ?b) (not (sown ?b)))))
    :effect (and (increase (water) 3) (increase (total-cost) 1)))
  (:action spray :parameters (?a - bed)
    :precondition (and (at ?a) (>= (water) 2))
    :effect (and (decrease (water) 2) (forall (?b - bed) (when (near ?a ?b) (wet ?b)))))
  (:action sow :parameters (?a - bed)
    :precondition (and (at ?a) (forall (?b - bed) (imply (near ?a ?b) (wet ?b))))
    :effect (and (sown ?a) (increase (total-cost) (path ?a ?a)))))"""
PROBLEM = """(define (problem spring) (:domain garden)
  (:objects x y z - bed hoe - tool)
  (:init (at x) (near x y) (near y z) (= (water) 0) (= (total-cost) 0)
         (= (path x x) 5) (= (path y y) 1) (= (path z z) 1))
  (:goal (and (sown x) (wet z)))
  (:metric minimize (total-cost)))"""
PLAN = ["fill", "fill", "spray x", "walk x x", "sow x", "walk x y", "spray y"]


def read(domain=DOMAIN, problem=PROBLEM):
    return parse_problem(problem, parse_domain(domain))


def atoms(steps):
    return [tuple(step.split()) for step in steps]


def test_verdicts_and_costs_agree_with_an_outside_judge_on_mutated_plans():
    rng, problem, valid = random.Random(0), read(), 0
    spare = atoms([*PLAN, "walk y x", "walk y z", "walk x z", "sow y", "spray z"])
    for _ in range(60):
        plan = atoms(PLAN)
        at = rng.randrange(len(plan) + 1)
        plan[at : at + rng.randrange(2)] = rng.sample(spare, rng.randrange(2))
        text = format_plan(plan, 0)

        verdict = validate(problem, plan)

        assert verdict.valid == is_valid(DOMAIN, PROBLEM, text), text
        if verdict:
            valid += 1
            assert [verdict.cost] == list(judge(DOMAIN, PROBLEM, text).metric_evaluations.values())
    assert 10 < valid < 50


def test_the_outside_judge_reads_what_we_write_and_can_say_no():
    texts = format_domain(read().domain), format_problem(read())

    assert_valid(*texts, format_plan(atoms(PLAN), 11))
    with pytest.raises(AssertionError):
        assert_valid(*texts, format_plan(atoms(PLAN[1:]), 10))


@pytest.mark.parametrize(
    ("plan", "step", "reason"),
    [
        (["fill", "spray y"], 1, "the precondition (at y) does not hold"),
        (["spray x"], 0, "the precondition (>= (water) 2) does not hold"),
        (["sow x"], 0, "the precondition (or (not (near x y)) (wet y)) does not hold"),
        (PLAN[:-1], None, "the goal (wet z) does not hold at the end"),
        (["fill", "dig"], 1, "the domain has no action 'dig'"),
        (["sow w"], 0, "the problem has no object 'w'"),
        (["sow x y"], 0, "'sow' takes 1 argument, got 2"),
        (["sow hoe"], 0, "'hoe' is not of type bed"),
    ],
)
def test_a_verdict_names_the_failing_step_and_its_cause(plan, step, reason):
    verdict = validate(read(), atoms(plan))

    assert (verdict.valid, verdict.step, verdict.reason) == (False, step, reason)


def test_a_step_whose_cost_has_no_value_fails():
    verdict = validate(read(problem=PROBLEM.replace("(= (path x x) 5)", "")), atoms(PLAN))

    assert verdict.step == PLAN.index("sow x")


def test_the_empty_plan_solves_a_goal_that_already_holds():
    verdict = validate(read(problem=PROBLEM.replace("(sown x) (wet z)", "(at x)")), [])

    assert (verdict.valid, verdict.cost) == (True, 0)


def coins(count, goal):
    domain = """(define (domain coins) (:predicates (heads ?c) (tails ?c) (never))
      (:action toss :parameters (?c) :effect (and (heads ?c) (not (tails ?c))))
      (:action toss :parameters (?c) :effect (and (tails ?c) (not (heads ?c)))))"""
    names = " ".join(f"c{n}" for n in range(count))
    return read(domain, f"(define (problem p) (:objects {names}) (:goal {goal}))")


def test_a_plan_is_valid_if_some_choice_of_alternatives_works():
    plan = atoms(["toss c0", "toss c1", "toss c2"])

    assert validate(coins(3, "(and (tails c0) (heads c1) (tails c2))"), plan).cost == 3
    assert not validate(coins(3, "(and (tails c0) (heads c0))"), plan)


def test_choices_that_meet_again_are_not_tried_twice():
    assert validate(coins(1, "(never)"), atoms(["toss c0"] * 2000)).step is None


def test_choices_past_the_limit_are_refused_and_not_called_invalid(monkeypatch):
    monkeypatch.setattr(validation, "MAX_BACKTRACKING", 1000)

    with pytest.raises(InputError, match="too many ways"):
        validate(coins(40, "(never)"), [("toss", f"c{n}") for n in range(40)])


@pytest.mark.parametrize("seed", range(40))
def test_backtracking_agrees_with_trying_every_choice(seed):
    rng = random.Random(seed)

    def literals(count):
        signed = (rng.choice(["({})", "(not ({}))"]).format(p) for p in rng.sample("pqrs", count))
        return f"(and {' '.join(signed)})"

    actions = [
        f"(:action {name} :precondition {literals(rng.randrange(2))} :effect {literals(2)})"
        for name in "aaabb"
    ]
    problem = read(
        f"(define (domain d) (:predicates (p) (q) (r) (s)) {' '.join(actions)})",
        f"(define (problem p) (:goal {literals(2)}))",
    )
    names = rng.choices("ab", k=4)

    def works(choice):
        dynamics = Dynamics(Beliefs.of(problem))
        for step in map(GroundAction, choice):
            if not dynamics.applicable(step):
                return False
            dynamics.apply(step)
        return dynamics.holds(problem.goal)

    choices = itertools.product(*(problem.domain.alternatives[name] for name in names))
    assert validate(problem, atoms(names)).valid == any(map(works, choices))


@pytest.mark.parametrize(
    ("plan", "code", "output"),
    [
        (format_plan(atoms(PLAN), 11), 0, "valid: 7 steps, cost 11\n"),
        ("; go\n(fill)\n(spray y)", 1, "plan:3: step 2, (spray y): the precondition (at y)"),
        ("(fil)", 1, "did you mean 'fill'?"),
        ("", 1, "the goal (sown x) does not hold"),
        ("(fill", 2, "plan:1: expected a step"),
    ],
)
def test_the_command_tells_valid_from_invalid_from_unreadable(plan, code, output, tmp_path):
    files = {tmp_path / "domain": DOMAIN, tmp_path / "problem": PROBLEM, tmp_path / "plan": plan}
    for path, text in files.items():
        path.write_text(text)

    result = CliRunner().invoke(main, ["validate", *map(str, files)])

    assert result.exit_code == code
    assert output in result.output


def test_a_value_that_outgrows_every_number_becomes_infinite():
    domain = "(define (domain d) (:functions (f)) (:action square :effect (scale-up (f) (f))))"
    problem = read(domain, "(define (problem p) (:init (= (f) 3)) (:goal (> (f) 1e300)))")

    assert validate(problem, [("square",)] * 12)
