"""Failure stays local and bounded, and rehearsal keeps the agent out of dead ends."""

import random

import pytest
from robots import DELIVER, FACTS, robot, step_until

from ifalcon import Agent, parse_domain, parse_problem, validate
from ifalcon.agent.improvisers import follow_route
from ifalcon.agent.intention import Course, Frame
from ifalcon.experiments import bundled
from ifalcon.plans.desire import Desire
from ifalcon.plans.plan import Source
from ifalcon.runtime import Cause, State
from ifalcon.runtime.disturbance import DisturbedWorld

BELLS = """(:plan ring :goal (rang) :body ((ring)))
           (:plan knock :goal (rang) :body ((knock)) :utility 0.7)"""

BRIDGE = parse_domain("""
(define (domain bridge)
  (:predicates (near) (far) (key) (done) (pole))
  (:functions (n))
  (:action cross :precondition (near) :effect (and (far) (not (near))))
  (:action take :precondition (near) :effect (key))
  (:action fetch :precondition (near) :effect (pole))
  (:action unlock :precondition (and (far) (key)) :effect (done))
  (:action tick :effect (decrease (n) 1))
  (:action flip :effect (assign (n) (- 41 (n)))))
""")
RASH = "(:plan rash :goal (done) :body ((cross) (achieve (key)) (unlock)))"
WARY = "(:plan wary :goal (done) :body ((take) (cross) (unlock)) :utility 0.5)"


def test_a_failure_brings_retries_then_another_plan():
    bot, begun = robot(BELLS, retries=1)
    bot.does("ring")(lambda: False)
    assert bot.run_sync(bot.achieve("(rang)"))
    assert begun == ["(ring)", "(ring)", "(knock)"]


@pytest.mark.parametrize("rehearse", [0, 1000])
@pytest.mark.parametrize("jammed", ["lab", "stairs"])
def test_look_ahead_goes_round_a_broken_action_and_the_parent_plan_goes_on(jammed, rehearse):
    facts = [*FACTS, "(lies p2 hall)"]
    bot, begun = robot(facts=facts, retries=1, rehearse=rehearse)
    bot.does("move")(lambda a, b: (a, b) != (jammed, "office"))
    assert bot.run_sync(bot.achieve("(lies p2 office)"))
    assert begun.count(f"(move {jammed} office)") in (0, 2)
    assert begun.count("(greet)") == 1


@pytest.mark.parametrize("rehearse", [0, 1000])
def test_a_failed_subgoal_reaches_the_parent_even_if_the_clean_up_fails(rehearse):
    plans = """
    (:plan outer :goal (greeted) :body ((achieve (holding p1)) (greet)))
    (:plan spare :goal (greeted) :body ((knock) (greet)) :utility 0.1)
    (:plan inner :goal (holding ?p) :body ((move hall lab) (grasp ?p lab)))
    (:plan back :goal (at hall) :body ((move lab hall)))"""
    bot, begun = robot(plans, improvisers=(), retries=0, rehearse=rehearse)
    bot.cleans_up("inner", "(at hall)")
    bot.does("grasp")(lambda *_: False)
    bot.does("move")(lambda a, b: b == "lab")
    assert bot.run_sync(bot.achieve("(greeted)"))
    assert begun == ["(move hall lab)", "(grasp p1 lab)", "(move lab hall)", "(knock)", "(greet)"]


@pytest.mark.parametrize("rehearse", [0, 1000])
def test_a_clean_up_runs_before_the_next_plan(rehearse):
    plans = "(:plan far :goal (rang) :body ((move hall lab) (ring)))"
    bot, begun = robot(plans, retries=0, rehearse=rehearse)
    bot.cleans_up("far", "(at hall)")
    bot.does("ring")(lambda: False)
    assert bot.run_sync(bot.achieve("(rang)"))
    assert begun == ["(move hall lab)", "(ring)", "(move lab hall)", "(knock)"]


@pytest.mark.parametrize("rehearse", [0, 1000])
def test_a_plan_gets_its_turn_however_many_have_failed_before_it(rehearse):
    duds = "".join(f"(:plan dud-{k} :goal (done) :body ({'(tick)' * k}))" for k in range(1, 10))
    bot, begun = robot(
        duds + WARY, BRIDGE, ["(near)", "(= (n) 0)"], improvisers=(), rehearse=rehearse
    )
    assert bot.run_sync(bot.achieve("(done)"))
    assert begun[-3:] == ["(take)", "(cross)", "(unlock)"]


def test_each_failed_plan_is_cleaned_up_and_none_sets_out_again_for_a_broken_action():
    plans = """
    (:plan outer :goal (greeted) :body ((achieve (holding p1)) (greet)))
    (:plan inner :goal (holding ?p) :body ((achieve (at lab)) (grasp ?p lab)))"""
    bot, begun = robot(plans, retries=0, improvisers=[follow_route])
    bot.cleans_up("inner", "(at hall)")
    bot.cleans_up("outer", "(at stairs)")
    bot.does("grasp")(lambda *_: False)
    assert bot.run_sync(bot.achieve("(greeted)")).cause is Cause.ACTION_FAILED
    assert begun == ["(move hall lab)", "(grasp p1 lab)", "(move lab hall)", "(move hall stairs)"]


def test_a_written_plan_is_not_begun_if_it_leads_to_a_forbidden_step():
    bot, begun = robot()
    bot.never("(holding p1)")
    assert bot.run_sync(bot.achieve("(lies p1 office)")).cause is Cause.FORBIDDEN
    assert not begun


def test_a_written_plan_that_only_the_model_doubts_is_tried_beside_a_forbidden_one():
    plans = """(:plan peek :goal (done) :body ((cross) (unlock)) :utility 0.9)
               (:plan vault :goal (done) :body ((fetch) (take) (cross) (unlock)) :utility 0.5)"""
    bot, begun = robot(plans, BRIDGE, "(near)", improvisers=())
    bot.never("(pole)")
    bot.does("cross")(lambda: bot.observe("(key)"))
    assert bot.run_sync(bot.achieve("(done)"))
    assert begun == ["(cross)", "(unlock)"]


@pytest.mark.parametrize("rehearse", [0, 1000])
def test_a_precondition_that_vanishes_in_mid_plan_leads_to_a_new_choice(rehearse):
    bot, begun = robot(rehearse=rehearse)
    job = bot.achieve("(lies p1 office)")
    step_until(bot, lambda: len(begun) == 2)
    bot.observe(["(not (lies p1 lab))", "(lies p1 stairs)"])
    assert bot.run_sync(job)
    assert [step for step in begun if "grasp" in step] == ["(grasp p1 stairs)"]


def test_an_action_whose_effects_the_sensors_deny_has_failed():
    bot, begun = robot(retries=2)
    bot.senses(lambda: {"(holding p1)": False, "(lies p1 lab)": True})
    assert bot.run_sync(bot.achieve("(lies p1 office)")).cause is Cause.NO_EFFECT
    assert begun.count("(grasp p1 lab)") == 3


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize(("planned", "searching"), [(False, True), (True, True), (True, False)])
def test_a_parcel_that_always_slips_cannot_keep_the_agent_for_ever(planned, searching, noisy):
    bot, _ = robot(DELIVER * planned, **({} if searching else {"improvisers": [follow_route]}))
    rng = random.Random(0)
    bot.does("move")(lambda a, b: bot.observe({"(holding p1)": False, "(lies p1 lab)": True}))
    if noisy:
        bot.senses(lambda: {"(battery)": rng.random()})
    job = bot.achieve("(lies p1 office)")
    step_until(bot, lambda: job.done, limit=100)
    assert job.state is State.FAILED


def test_a_world_that_undoes_one_goal_for_each_that_is_met_is_given_up_on():
    bot, _ = robot(BELLS + "(:plan hello :goal (greeted) :body ((greet)))", improvisers=())
    rng = random.Random(0)
    bot.senses(lambda: {"(battery)": rng.random()})
    bot.does("greet")(lambda: bot.observe("(not (rang))"))
    bot.does("ring")(lambda: bot.observe("(not (greeted))"))
    job = bot.achieve("(and (rang) (greeted))")
    step_until(bot, lambda: job.done, limit=400)
    assert job.outcome.cause is Cause.GAVE_UP


def test_an_improviser_that_succeeds_without_progress_is_given_up():
    def pace(cycle, intention):
        step = next(cycle.world.dynamics.instances(("move", "?a", "?b")))
        return Frame(Desire(intention.root.desire.parts), Course([step], Source.SEARCHED))

    bot, begun = robot("", improvisers=[pace])
    assert not bot.run_sync(bot.achieve("(wanted)"))
    assert 2 < len(begun) < 20


def test_an_unreliable_plan_loses_to_a_reliable_one_though_retries_save_it():
    bot, begun = robot(BELLS, retries=20)
    rng = random.Random(0)
    bot.does("ring")(lambda: rng.random() < 0.5)
    for _ in range(30):
        bot.observe("(not (rang))")
        assert bot.run_sync(bot.achieve("(rang)"))
    assert begun[0] == "(ring)"
    assert begun[-10:] == ["(knock)"] * 10


@pytest.mark.parametrize("plans", [RASH + WARY, RASH])
def test_rehearsal_avoids_the_dead_end_that_acting_at_once_walks_into(plans):
    hasty, _ = robot(plans, BRIDGE, "(near)", rehearse=0)
    assert hasty.run_sync(hasty.achieve("(done)")).cause is Cause.NO_WAY
    bot, begun = robot(plans, BRIDGE, "(near)")
    job = bot.achieve("(done)")
    assert bot.run_sync(job)
    assert begun == ["(take)", "(cross)", "(unlock)"]
    assert "not rash: in rehearsal, nothing achieves its subgoal (key)" in job.explain()


@pytest.mark.parametrize("good", "ab")
def test_a_variable_that_is_bound_late_takes_the_value_that_worked_in_rehearsal(good):
    domain = parse_domain("""(define (domain keys) (:constants a b)
      (:predicates (free) (has ?k) (fits ?k) (open))
      (:action take :parameters (?k) :precondition (free) :effect (and (has ?k) (not (free))))
      (:action turn :parameters (?k) :precondition (and (has ?k) (fits ?k)) :effect (open)))""")
    plans = """(:plan take :goal (has ?k) :body ((take ?k)))
               (:plan try :goal (open) :body ((achieve (has ?k)) (turn ?k)))"""
    bot, begun = robot(plans, domain, ["(free)", ("fits", good)], improvisers=())
    assert bot.run_sync(bot.achieve("(open)"))
    assert begun == [f"(take {good})", f"(turn {good})"]


def test_goals_that_are_met_one_by_one_do_not_lead_into_a_dead_end():
    plan = "(:plan go :goal (far) :body ((cross)))"
    bot, begun = robot(plan, BRIDGE, "(near)")
    assert bot.run_sync(bot.achieve("(and (far) (key))"))
    assert begun == ["(take)", "(cross)"]


def test_a_surprise_is_rehearsed_before_the_next_step_that_cannot_be_undone():
    plan = "(:plan go :goal (done) :body ((take) (fetch) (cross) (unlock)))"
    bot, begun = robot(plan, BRIDGE, "(near)")
    job = bot.achieve("(done)")
    step_until(bot, lambda: len(begun) == 2)
    bot.observe("(not (key))")
    assert bot.run_sync(job)
    assert begun[2] == "(take)"


def test_learned_plans_are_not_run_towards_a_goal_that_the_model_rules_out():
    plan = "(:plan go :goal (done) :body ((tick) (cross) (unlock)) :origin learned)"
    bot, begun = robot(plan, BRIDGE, "(= (n) 1)")
    assert bot.run_sync(bot.achieve("(done)")).cause is Cause.NO_WAY
    assert not begun


@pytest.mark.parametrize("rehearse", [0, 7, 1000])
def test_a_plan_that_calls_itself_runs_in_one_frame_and_keeps_no_history(rehearse):
    plan = "(:plan count :goal (<= (n) 0) :when (> (n) 0) :body ((tick) (achieve (<= (n) 0))))"
    bot, begun = robot(plan, BRIDGE, "(= (n) 3000)", rehearse=rehearse, learner="default")
    job = bot.achieve("(<= (n) 0)")
    step_until(bot, lambda: len(begun) == 2500, limit=2501)
    assert (len(job.intention.frames), job.intention.history) == (1, None)
    assert bot.run_sync(job).actions == 3000


def test_a_plan_that_calls_itself_in_a_circle_is_stopped():
    plan = "(:plan spin :goal (done) :body ((flip) (achieve (done))))"
    bot, begun = robot(plan, BRIDGE, "(= (n) 1)", improvisers=())
    assert not bot.run_sync(bot.achieve("(done)"))
    assert begun == ["(flip)"] * 2


def test_what_look_ahead_finds_becomes_a_plan():
    bot, _ = robot("", learner="default")
    assert bot.run_sync(bot.achieve("(holding p1)"))
    bot.observe(["(not (holding p1))", "(lies p2 lab)"])
    bot.improvisers.clear()
    job = bot.achieve("(holding p2)")
    assert bot.run_sync(job)
    assert "learned plan" in job.explain()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", bundled.NAMES)
def test_a_disturbed_run_is_a_valid_plan_and_the_seed_decides_it(name, seed):
    domain = parse_domain(bundled.domain_text(name))
    problem = parse_problem(bundled.problem_text(name, 4, seed), domain)
    runs = []
    for _ in range(2):
        world, agent = DisturbedWorld(problem, 0.3, 0.2, seed), Agent(problem, retries=50)
        world.attach(agent)
        assert agent.run_sync(agent.achieve(problem.goal))
        runs.append(world.steps)
    assert world.failures + world.disturbances
    assert validate(problem, runs[0])
    assert runs[0] == runs[1]
