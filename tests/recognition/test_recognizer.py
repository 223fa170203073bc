import random
import subprocess
import sys
from dataclasses import replace

import pytest
from random_domains import random_condition, random_problem

import ifalcon
from ifalcon import InputError, Recognizer
from ifalcon.art import gradient
from ifalcon.experiments import bundled
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import conjuncts
from ifalcon.plans.library import BODY
from ifalcon.recognition import relaxed
from ifalcon.recognition.progress import Progress
from ifalcon.search import runner

COURIER = ifalcon.parse_domain(bundled.domain_text("courier"))
CORRIDOR = ifalcon.parse_problem(
    """(define (problem corridor) (:domain courier)
      (:objects a b c d e island - room r - robot t - tray p q - parcel)
      (:init (door a b) (door b a) (door b c) (door c b) (door c d) (door d c) (door d e) (door e d)
             (robot-in r c) (has-tray r t) (empty t) (parcel-in p b) (parcel-in q d))
      (:goal (and)))""",
    COURIER,
)
GOALS = ["(parcel-in p a)", "(parcel-in p e)", "(parcel-in q e)"]
PLANS = """(:library :version 1 :domain courier)
  (:plan deliver :goal (parcel-in ?p ?to)
    :body ((achieve (on-tray ?p ?t)) (achieve (robot-in ?r ?to)) (hand-over ?r ?p ?t ?to)))
  (:plan fetch :goal (on-tray ?p ?t) :when (and (parcel-in ?p ?at) (has-tray ?r ?t))
    :body ((achieve (robot-in ?r ?at)) (collect ?r ?p ?t ?at)))"""
P_TO_E = [
    *("(go r c b)", "(collect r p t b)", "(go r b c)"),
    *("(go r c d)", "(go r d e)", "(hand-over r p t e)"),
]


def watching(actions, goals=GOALS, problem=CORRIDOR, plans=None, **options):
    library = ifalcon.parse_library(plans) if isinstance(plans, str) else plans
    recognizer = Recognizer(goals, problem, library, **options)
    for action in actions:
        recognizer.observe(action)
    return recognizer


def test_machine_code_gives_the_same_scores(monkeypatch):
    monkeypatch.setattr(runner, "SHARED", runner.Runner(patience=0))
    interpreted = watching(P_TO_E[:4]).scores
    assert runner.SHARED._compiled is None
    monkeypatch.setattr(relaxed, "_PATIENCE", 0)

    assert watching(P_TO_E[:4]).scores == interpreted
    assert runner.SHARED._compiled


def test_before_any_observation_all_goals_are_equal():
    assert watching([], plans=PLANS).scores == pytest.approx([1 / 3] * 3)


def test_a_tuple_in_capitals_is_the_same_observation():
    assert watching([("GO", "R", "C", "B")]).scores == watching(P_TO_E[:1]).scores != [1 / 3] * 3


def test_each_observation_narrows_the_goals():
    named = [watching(P_TO_E[:count]).best for count in range(len(P_TO_E) + 1)]

    assert named[0] == [0, 1, 2]
    assert 2 not in named[2]
    assert named[4:] == [[1]] * 3


@pytest.mark.parametrize("plans", [None, PLANS])
def test_asking_along_the_way_changes_nothing(plans):
    recognizer = watching([], plans=plans)
    for action in P_TO_E:
        recognizer.observe(action)
        assert sum(recognizer.scores) == pytest.approx(1)
        recognizer.forecast()

    assert recognizer.scores == watching(P_TO_E, plans=plans).scores


def test_missed_steps_are_filled_in_before_the_forecast():
    recognizer = watching(["(collect r p t b)", "(go r c d)"])

    assert recognizer.best == [1]
    assert [str(step) for step in recognizer.forecast().steps] == P_TO_E[4:]


@pytest.mark.parametrize("place", range(len(P_TO_E)))
def test_a_spurious_action_does_not_change_the_goal_named(place):
    assert watching([*P_TO_E[:place], "(hand-over r q t e)", *P_TO_E[place:]]).best == [1]


@pytest.mark.parametrize("action", ["(go r a e)", "(fly r)", "(go r)", "(collect r p t attic)"])
def test_an_impossible_action_changes_no_score(action):
    recognizer = watching([*P_TO_E[:2], action], plans=PLANS)

    assert recognizer.scores == watching(P_TO_E[:2], plans=PLANS).scores
    assert "no sign" in str(recognizer.forecast().evidence[-1])


def test_a_goal_that_cannot_be_reached_is_never_named():
    assert watching([], ["(parcel-in p island)", "(parcel-in p a)"]).scores == [0, 1]
    assert watching(P_TO_E, ["(parcel-in p island)"]).best == []


def test_undoing_a_goal_counts_against_it():
    goals = ["(and (robot-in r a) (parcel-in p b))", "(and (robot-in r a) (parcel-in q d))"]
    first, second = watching(P_TO_E[:2], goals).scores

    assert first < second


def test_a_needed_step_counts_even_if_the_steps_missed_before_it_seem_wasted():
    domain = ifalcon.parse_domain(
        """(define (domain shed) (:predicates (key) (torch) (open) (oil) (lit) (fed))
        (:action find-key :effect (key)) (:action find-torch :effect (torch))
        (:action unlock :precondition (key) :effect (open))
        (:action buy-oil :effect (oil)) (:action feed :effect (fed))
        (:action draw-oil :precondition (and (open) (torch)) :effect (oil))
        (:action light :precondition (oil) :effect (lit)))"""
    )
    problem = ifalcon.parse_problem("(define (problem p) (:domain shed) (:goal (and)))", domain)

    lit, fed = watching(["(draw-oil)"], ["(lit)", "(fed)"], problem).scores

    assert lit > 5 * fed


def test_an_action_climbs_through_plans_to_a_goal_without_any_problem():
    recognizer = watching(["(collect r q t d)"], problem=None, plans=PLANS)
    forecast = recognizer.forecast()

    assert recognizer.best == [2]
    assert str(forecast.evidence[0]) == "(collect r q t d): fetch -> deliver -> (parcel-in q e)"
    assert list(map(str, forecast.steps)) == ["(achieve (robot-in ?r e))", "(hand-over ?r q t e)"]
    assert forecast.next_action == ("hand-over", "?r", "q", "t", "e")


def test_the_body_weights_carry_the_activation():
    library = ifalcon.parse_library(
        """(:library :version 1 :domain home)
        (:plan tea :goal (tea) :body ((boil) (fetch-cup) (steep) (pour)))
        (:plan soup :goal (soup) :body ((chop) (fry) (season) (boil)))"""
    )
    assert watching(["(boil)"], ["(tea)", "(soup)"], None, library).best == [0]

    for node in list(library.weights):
        nodes = gradient.decode(library.weights.read(node, BODY))
        library.weights.write(node, BODY, gradient.encode(nodes[::-1]))

    assert watching(["(boil)"], ["(tea)", "(soup)"], None, library).best == [1]


def test_recursion_negation_and_types_are_followed():
    plans = """(:library :version 1 :domain courier)
      (:plan clear :vars (?p - parcel) :goal (not (parcel-in ?p ?at))
        :body ((collect ?r ?p ?t ?at) (achieve (not (parcel-in ?p ?at)))))"""
    goals = ["(parcel-in p b)", "(not (parcel-in p b))", "(not (parcel-in r b))"]

    assert watching(["(collect r p t b)"], goals, plans=plans, model=False).best == [1]
    assert watching(["(collect r r t b)"], goals, plans=plans, model=False).best == [0, 1, 2]


def test_a_library_breaks_a_tie_that_the_model_leaves():
    plans = """(:library :version 1 :domain courier)
      (:plan habit :goal (parcel-in p a) :body ((go r c b) (achieve (parcel-in p a))))"""
    goals = ["(parcel-in p a)", "(parcel-in p c)"]

    assert watching(P_TO_E[:1], goals).best == [0, 1]
    assert watching(P_TO_E[:1], goals, plans=plans).best == [0]


def test_recognising_leaves_the_library_as_it_was():
    library = ifalcon.parse_library(PLANS)
    before = ifalcon.format_library(library)
    watching(P_TO_E[:2], plans=library).forecast()

    assert ifalcon.format_library(library) == before


def test_the_goal_of_a_half_seen_solution_is_named_in_generated_problems():
    hits = named = 0
    for seed in range(20):
        rng = random.Random(seed)
        problem = ifalcon.parse_problem(bundled.problem_text("courier", 5, seed), COURIER)
        goals = conjuncts(problem.goal)
        steps = ifalcon.solve(replace(problem, goal=goals[seed % 5])).steps
        seen = [steps[at] for at in sorted(rng.sample(range(len(steps)), (len(steps) + 1) // 2))]
        best = watching(seen, goals, problem).best
        hits, named = hits + (seed % 5 in best), named + len(best)

    assert hits >= 17
    assert named <= 30


@pytest.mark.parametrize("seed", range(60))
def test_in_the_whole_language_a_forecast_completes_what_was_seen(seed):
    problem, rng = random_problem(seed, numeric=seed % 3 == 0), random.Random(seed)
    dynamics, seen = Dynamics(Beliefs.of(problem)), []
    unique = [named[0] for named in problem.domain.alternatives.values() if len(named) == 1]
    while len(seen) < 3 and (options := [o for o in dynamics.options() if o.action in unique]):
        seen.append(rng.choice(options))
        dynamics.apply(seen[-1])
    goals = [problem.goal, random_condition(seed)]
    recognizer = watching(seen, goals, problem)

    for place, goal in enumerate(goals):
        now = replace(problem, goal=goal)
        if dynamics.holds(goal):
            assert recognizer.scores[place] > 0
        steps = recognizer.forecast(place, time_limit=0.2).steps
        if all(hasattr(step, "atom") for step in steps):
            assert ifalcon.validate(now, [*seen, *steps])


def test_distances_are_the_lengths_of_relaxed_plans():
    goals = watching([]).goals

    assert Progress(Beliefs.of(CORRIDOR), goals).distances == [4, 5, 4]


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Recognizer([], CORRIDOR), "no goal"),
        (lambda: Recognizer(GOALS), "an action model or a library"),
        (lambda: Recognizer(GOALS, CORRIDOR, model=False), "an action model or a library"),
        (lambda: Recognizer(GOALS, CORRIDOR, ifalcon.Library("ferry")), "for the domain 'ferry'"),
        (lambda: Recognizer(["(parcel-in p attic)"], CORRIDOR), "unknown object 'attic'"),
        (lambda: watching(["(go r c b) (go r b a)"]), "expected one action"),
    ],
)
def test_misuse_is_explained(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()


def test_a_library_alone_needs_no_numpy():
    code = f"""import sys, ifalcon
recognizer = ifalcon.Recognizer({GOALS}, library=ifalcon.parse_library({PLANS!r}))
recognizer.observe("(collect r q t d)")
recognizer.forecast()
sys.exit("numpy" in sys.modules)"""

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
