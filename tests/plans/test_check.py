from random import Random

import pytest
from click.testing import CliRunner

from ifalcon.cli import main
from ifalcon.experiments import blocks_world, bundled
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import Literal
from ifalcon.pddl import parse_domain, parse_problem
from ifalcon.plans.check import check_library
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Do, Plan
from ifalcon.plans.text import parse_plans

WAREHOUSE, COURIER = (parse_domain(bundled.domain_text(name)) for name in bundled.NAMES)
SHOP = parse_domain("""(define (domain shop) (:predicates (lit ?x) (wired ?x) (bright) (open))
  (:functions (coins))
  (:derived (bright) (exists (?x) (lit ?x)))
  (:action mains :effect (forall (?x) (when (wired ?x) (lit ?x))))
  (:action earn :effect (increase (coins) 1))
  (:action unlock :precondition (bright) :effect (open))
  (:action unlock :precondition (> (coins) 9) :effect (open)))""")

STACKING = """
(:plan stack :goal (on ?a ?b)
  :body ((achieve (uncovered ?b)) (achieve (hanging ?a)) (lower ?a ?b)))
(:plan take :goal (hanging ?a) :when (on ?a ?b)
  :body ((achieve (uncovered ?a)) (achieve (hook-free)) (lift ?a ?b)))
(:plan uncover :goal (uncovered ?a) :when (on ?b ?a)
  :body ((achieve (uncovered ?b)) (achieve (hanging ?b)) (lower-to-floor ?b)))
(:plan release :goal (uncovered ?a) :when (hanging ?a) :body ((achieve (on-floor ?a))))
(:plan ground :goal (on-floor ?a) :body ((achieve (hanging ?a)) (lower-to-floor ?a)))
(:plan free :goal (hook-free) :when (hanging ?a) :body ((achieve (on-floor ?a))))
"""


def flaws(domain, text):
    return [str(flaw) for flaw in check_library(Library(domain.name, *parse_plans(text)), domain)]


@pytest.mark.parametrize(
    ("domain", "text"),
    [
        (WAREHOUSE, STACKING),
        (
            WAREHOUSE,
            """(:plan dig :goal (uncovered ?a) :when (and (on ?top ?b) (uncovered ?top))
                 :body ((lift ?top ?b) (lower-to-floor ?top) (achieve (uncovered ?a))))""",
        ),
        (
            COURIER,
            """(:plan hop :goal (robot-in ?r ?to) :when (and (robot-in ?r ?a) (door ?a ?b))
                 :body ((go ?r ?a ?b) (achieve (robot-in ?r ?to))))""",
        ),
        (
            COURIER,
            """(:plan back :goal (robot-in ?r ?to) :when (door ?via ?to)
                 :body ((achieve (robot-in ?r ?via)) (go ?r ?via ?to)))""",
        ),
        (
            COURIER,
            """(:plan fetch :goal (parcel-in ?p ?to) :when (parcel-in ?p ?from)
                 :body ((achieve (on-tray ?p ?t)) (achieve (parcel-in ?p ?to))))""",
        ),
        (
            WAREHOUSE,  # The two contexts exclude each other, though they do not say so.
            """(:plan a :goal (uncovered ?x) :when (hanging ?x) :body ((achieve (hook-free))))
               (:plan b :goal (hook-free) :when (on-floor ?x) :body ((achieve (uncovered ?x))))""",
        ),
        (SHOP, "(:plan a :goal (open) :when (not (bright)) :body ((mains) (unlock)))"),
        (SHOP, "(:plan a :goal (open) :when (not (bright)) :body ((unlock)))"),
        (SHOP, "(:plan a :goal (lit ?x) :body ((mains))) (:plan b :goal (bright) :body ((mains)))"),
        (SHOP, "(:plan a :goal (> (coins) 9) :body ((earn) (achieve (> (coins) 9))))"),
    ],
)
def test_sound_plans_raise_no_alarm(domain, text):
    assert flaws(domain, text) == []


def test_plans_raise_no_alarm_where_the_actions_have_no_stated_effects():
    library = Library("", [*blocks_world.PRIMITIVES, blocks_world.CONTROL])

    assert check_library(library, blocks_world.DOMAIN) == []


@pytest.mark.parametrize("name", bundled.NAMES)
@pytest.mark.parametrize("seed", range(25))
def test_a_plan_that_has_run_raises_no_alarm_even_with_two_names_for_one_object(name, seed):
    rng, domain = Random(seed), parse_domain(bundled.domain_text(name))
    beliefs = Beliefs.of(parse_problem(bundled.problem_text(name, 3, seed), domain))
    dynamics, start, steps = Dynamics(beliefs), list(beliefs.facts), []
    for _ in range(rng.randint(1, 12)):
        steps.append(rng.choice(dynamics.options()))
        dynamics.apply(steps[-1])
    news = [atom for atom in beliefs.facts if atom not in start]

    def lifted(suffixes, goal):
        def lift(atom):
            return (atom[0], *(f"?{term}{rng.choice(suffixes)}" for term in atom[1:]))

        when = [Literal(lift(atom), atom in start) for atom in start + news]
        body = tuple(Do(lift(step.atom)) for step in steps)
        return Plan(suffixes, tuple(Literal(lift(atom)) for atom in goal), tuple(when), body)

    assert check_library(Library(name, [lifted("a", news), lifted("ab", [])]), domain) == []


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        (":goal (hook-free) :body ((drop ?a))", "does not fit: the domain has no action 'drop'"),
        (":goal (hook-free) :when (hook-free) :body ()", "its goal already holds"),
        (":vars (?p - pallet) :when (hanging ?p) :body ()", "never chosen: in (hanging ?p)"),
        (":vars (?p - pallet) :body ((lift ?p ?b))", "?p would have to be of type crate"),
        (":when (not (hook-free)) :body ((lift ?a ?b))", "the precondition (hook-free) is false"),
        (":body ((lift ?a ?b) (lift-from-floor ?c))", "step 2, (lift-from-floor ?c), the pre"),
        (":body ((achieve (not (hanging ?a))) (lower ?a ?b))", "(hanging ?a) is false"),
        (":goal (hanging ?a) :body ((lower ?a ?b))", "(hanging ?a) is false"),
        (":goal (on ?a ?b) :body ((lower a ?b))", "did you mean ?a?"),
        (":goal (on ?a ?b) :body ((lower ?b ?a))", "no step brings (on ?a ?b) about"),
        (":goal (on ?a ?b) :body ((achieve (hanging ?a)))", "no step brings (on ?a ?b) about"),
        (":goal (on ?a ?b) :body ()", "cannot achieve its goal"),
        (":goal (on ?a ?b) :body ((achieve (on ?a ?b)) (lower ?a ?b))", "loops: it comes back to"),
        (":goal (on ?a ?b) :body ((achieve (on ?a ?b)))", "loops: it comes back to"),
        (":goal (on ?a ?b) :body ((achieve (on ?b ?a)))", "by way of 'bad'"),
        (
            ":goal (on ?a ?b) :body ((lift ?a ?c) (lower ?a ?c) (achieve (on ?a ?b)))",
            "before anything has changed",
        ),
        (
            ":goal (on ?a ?b) :body ((achieve (hanging ?a)) (achieve (on ?a ?b)))",
            "no step or other",
        ),
    ],
)
def test_a_flaw_is_named(plan, reason):
    (found,) = flaws(WAREHOUSE, f"(:plan bad {plan})")

    assert found.startswith("plan 'bad' ")
    assert reason in found


def test_a_subgoal_that_no_action_can_reach_is_named():
    text = "(:plan bad :when (not (door ?a ?b)) :body ((achieve (door ?a ?b))))"

    assert "no action changes it" in flaws(COURIER, text)[0]


def test_only_the_plans_on_a_mutual_loop_are_named():
    circular = (
        "(:plan lazy :goal (hanging ?c) :body ((achieve (on-floor ?c)) (lift-from-floor ?c)))"
    )
    found = flaws(WAREHOUSE, STACKING + circular)

    assert [flaw.split(" to its")[0] for flaw in found] == [
        "plan 'ground' loops: it comes back, by way of 'lazy',",
        "plan 'lazy' loops: it comes back, by way of 'ground',",
    ]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "domain.pddl").write_text(bundled.domain_text("warehouse"))

    def run(text, *options, domain="warehouse"):
        (tmp_path / "my.plans").write_text(f"(:library :version 1 :domain {domain})\n{text}")
        result = CliRunner().invoke(main, ["plans", "my.plans", *options], color=True)
        return result.exit_code, result.output

    return run


def test_the_command_shows_each_plan_with_its_origin_and_record(run):
    plan = "(:plan free :goal (hook-free) :body ((lower ?a ?b)) :origin learned :successes 3)"
    code, output = run(f"; careful\x1b[2J\n{plan}")

    assert code == 0
    assert output.splitlines()[2:] == [
        "free (learned, worked 3 of 3 times)",
        "  ; careful\ufffd[2J",
        "  goal  (hook-free)",
        "  1.    (lower ?a ?b)",
    ]


def test_the_check_exits_0_if_clean_1_on_a_flaw_and_2_for_another_domain(run):
    assert run(STACKING, "--check", "domain.pddl") == (0, "0 flaws in 6 plans\n")

    code, output = run("\n(:order :first (on ?a) :then (hook-free))", "--check", "domain.pddl")
    assert code == 1
    assert output.startswith("my.plans:3: the order of (on ?a) before (hook-free) does not fit")

    code, output = run(STACKING, "--check", "domain.pddl", domain="ferry")
    assert code == 2
    assert "for the domain 'ferry', not 'warehouse'" in output
