import pytest
from robots import DELIVER, Clock, forever, robot, step_until

from ifalcon import InputError
from ifalcon.runtime import Cause, State

DELIVERY = ["(greet)", "(move hall lab)", "(grasp p1 lab)", "(move lab office)", "(put p1 office)"]


def test_a_goal_that_holds_takes_no_action():
    bot, begun = robot()
    assert bot.run_sync(bot.achieve("(at hall)"))
    assert not begun


def test_jobs_go_by_priority_then_deadline_then_age():
    bot, begun = robot("(:plan ring :goal (rang) :body ((ring)))", clock=Clock())
    bot.achieve("(rang)")
    bot.achieve("(at lab)")
    bot.achieve("(greeted)", deadline=5)
    bot.achieve("(alarmed)", priority=2)
    bot.run_sync()
    assert begun == ["(alarm)", "(greet)", "(ring)", "(move hall lab)"]
    assert not bot.jobs


def test_a_missed_deadline_fails_the_job_and_halts_its_action():
    clock = Clock()
    bot, _ = robot(clock=clock)
    bot.does("move")(forever)
    job = bot.achieve("(at lab)", deadline=5)
    bot.step()
    clock.now = 5
    assert bot.run_sync(job).cause is Cause.DEADLINE
    assert bot.body.running is None


def test_a_goal_ends_when_it_comes_true_in_the_middle_of_a_subgoal():
    bot, begun = robot()
    bot.does("move")(forever)
    job = bot.achieve("(lies p1 office)")
    step_until(bot, lambda: len(begun) == 2)
    bot.observe("(lies p1 office)")
    assert bot.run_sync(job)
    assert begun == DELIVERY[:2]
    assert bot.believes("(at hall)")


def test_an_action_whose_work_is_seen_early_has_all_its_effects():
    bot, _ = robot()
    bot.does("move")(forever)
    job = bot.achieve("(at lab)")
    bot.step()
    bot.observe("(at lab)")
    assert bot.run_sync(job)
    assert not bot.believes("(at hall)")


def test_a_goal_is_checked_when_its_plan_ends():
    bot, begun = robot("(:plan hope :goal (wanted) :body ((ring)))")
    bot.observe("(rang)")
    outcome = bot.run_sync(bot.achieve("(wanted)"))
    assert (outcome.state, outcome.cause, begun) == (State.FAILED, Cause.NO_WAY, ["(ring)"])


@pytest.mark.parametrize("rehearse", [0, 1000])
@pytest.mark.parametrize("done", range(1, 5))
def test_preemption_at_any_point_repeats_no_finished_step_and_blames_no_plan(done, rehearse):
    bot, begun = robot(rehearse=rehearse)
    job = bot.achieve("(lies p1 office)")
    step_until(bot, lambda: len(begun) == done)
    urgent = bot.achieve("(at stairs)", priority=1)
    bot.step()
    assert job.state is State.PREEMPTED
    assert bot.run_sync(job)
    assert urgent.outcome
    assert [step for step in begun if "move" not in step] == DELIVERY[::2]
    assert next(iter(bot.library)).record[:2] == (1, 0)


def test_a_suspended_job_stays_visible_and_goes_on_when_resumed():
    bot, begun = robot()
    job = bot.achieve("(lies p1 office)")
    step_until(bot, lambda: len(begun) == 3)
    job.suspend()
    assert bot.run_sync(job).state is State.SUSPENDED
    assert (bot.jobs, len(begun)) == ([job], 3)
    job.resume()
    assert bot.run_sync(job)
    assert begun == DELIVERY


def test_a_handler_may_drop_its_own_job():
    bot, begun = robot()
    job = bot.achieve("(lies p1 office)")
    bot.does("grasp")(lambda *_: job.drop())
    assert bot.run_sync(job).cause is Cause.CANCELLED
    bot.run_sync()
    assert begun == DELIVERY[:3]
    assert bot.believes("(holding p1)")


def test_maintenance_wakes_below_one_level_and_works_up_to_another():
    bot, begun = robot()
    upkeep = bot.maintain("(>= (battery) 20)", until="(>= (battery) 95)")
    for level, charges in ((21, 0), (None, 0), (19, 1), (50, 1), (5, 2)):
        bot.observe({"(battery)": level})
        bot.run_sync()
        assert (begun, upkeep.state) == (["(charge)"] * charges, State.WAITING)


def test_maintenance_that_cannot_succeed_starves_no_other_job():
    bot, _ = robot()
    bot.does("charge")(lambda: False)
    upkeep = bot.maintain("(>= (battery) 60)", priority=9)
    job = bot.achieve("(lies p1 office)")
    step_until(bot, lambda: job.done)
    assert job.outcome
    assert upkeep.failures


def test_a_single_minded_goal_fails_where_a_blind_one_waits_for_a_change():
    bot, _ = robot()
    single, blind = (bot.achieve("(holding p2)", commitment=c) for c in (None, "blind"))
    for _ in range(50):
        bot.step()
    assert (single.state, blind.state) == (State.FAILED, State.WAITING)
    assert blind.outcome.cause is Cause.NO_WAY
    bot.observe("(lies p2 lab)")
    assert bot.run_sync(blind, interval=0)


def test_a_blind_goal_that_comes_true_in_a_pause_ends_at_once():
    bot, _ = robot("(:plan greet :goal (greeted) :body ((greet)))", improvisers=(), retries=0)
    bot.does("greet")(lambda: False)
    job = bot.achieve("(greeted)", commitment="blind")
    step_until(bot, lambda: job.failures == 5)
    bot.observe("(greeted)")
    bot.step()
    assert job.outcome


def test_an_open_minded_goal_is_dropped_with_its_motive():
    bot, begun = robot()
    bot.observe("(wanted)")
    job = bot.achieve("(lies p1 office)", motive="(wanted)")
    bot.step()
    bot.observe("(not (wanted))")
    outcome = bot.run_sync(job)
    assert (outcome.state, outcome.cause, len(begun)) == (State.DROPPED, Cause.UNMOTIVATED, 1)


@pytest.mark.parametrize("rehearse", [0, 1000])
@pytest.mark.parametrize("room", ["lab", "stairs"])
@pytest.mark.parametrize("planned", [False, True])
def test_never_binds_plans_routes_and_search(room, planned, rehearse):
    plan = f"(:plan via :goal (at office) :body ((move hall {room}) (move {room} office)))"
    bot, begun = robot(plan if planned else "", rehearse=rehearse)
    bot.never(f"(at {room})")
    assert bot.run_sync(bot.achieve("(at office)"))
    assert len(begun) == 2
    assert not any(room in step for step in begun)


def test_a_goal_that_needs_the_forbidden_fails_with_that_cause():
    bot, begun = robot()
    bot.never("(exists (?p - parcel) (holding ?p))")
    assert bot.run_sync(bot.achieve("(lies p1 office)")).cause is Cause.FORBIDDEN
    assert not any("grasp" in step for step in begun)


def test_an_agent_that_is_put_where_it_must_never_be_can_leave():
    bot, _ = robot()
    bot.never("(or (at hall) (at lab))")
    assert bot.run_sync(bot.achieve("(at stairs)"))


def test_a_veto_needs_no_model():
    bot, begun = robot(DELIVER + "(:plan a :goal (rang) :body ((ring)))")
    bot.veto(lambda action: action.action.name == "ring")
    bot.run_sync(bot.achieve("(rang)"))
    assert "(ring)" not in begun


def test_an_unknown_fact_supports_neither_it_nor_its_negation():
    plans = """(:plan yes :goal (rang) :when (smoke) :body ((ring)))
               (:plan no :goal (rang) :when (not (smoke)) :body ((knock)))"""
    bot, begun = robot(plans, improvisers=())
    bot.observe({"(smoke)": None})
    job = bot.achieve("(rang)")
    assert not bot.run_sync(job)
    assert not begun
    assert "not yes: (smoke) is unknown" in job.explain()


@pytest.mark.parametrize(
    "terms",
    [
        {"commitment": "stubborn"},
        {"commitment": "open-minded"},
        {"deadline": -1},
        {"priority": float("nan")},
        {"motive": "(wnted)"},
    ],
)
def test_bad_terms_are_refused_and_leave_no_job(terms):
    bot, _ = robot()
    with pytest.raises(InputError):
        bot.achieve("(rang)", **terms)
    assert not bot.jobs
