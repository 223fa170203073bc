"""Subgoals that the agent improvises for its plans: a way cleared, or a part of a compound goal."""

import pytest
from robots import robot, step_until

from ifalcon import parse_domain
from ifalcon.agent.improvisers import LookAhead
from ifalcon.report import format_report

KEEP = parse_domain("""
(define (domain keep) (:types room) (:constants a b c d - room)
  (:predicates (at ?r - room) (door ?a ?b - room) (shut ?r - room) (lit ?r - room)
               (bright ?r - room))
  (:derived (bright ?r - room) (or (lit ?r) (exists (?s - room) (and (door ?s ?r) (bright ?s)))))
  (:action move :parameters (?a ?b - room)
    :precondition (and (at ?a) (door ?a ?b) (not (shut ?b))) :effect (and (not (at ?a)) (at ?b)))
  (:action open :parameters (?a - room) :effect (not (shut ?a)))
  (:action light :parameters (?a - room) :precondition (at ?a) :effect (lit ?a)))
""")
PLANS = """(:plan open :goal (not (shut ?r)) :body ((open ?r)))
           (:plan light :goal (lit ?r) :body ((achieve (at ?r)) (light ?r)))"""
DOORS = [("door", *pair) for each in ("ab", "bc", "cd") for pair in (each, each[::-1])]
FACTS = ["(at a)", "(shut c)", *DOORS]
GOALS = {
    "(at d)": 4,
    "(or (lit d) (lit b))": 2,
    "(forall (?r - room) (lit ?r))": 8,
    "(exists (?r - room) (and (lit ?r) (door ?r d)))": 4,
    "(bright b)": 2,
}


def keeper(facts=FACTS, **options):
    """Return an agent with the default improvisers, but for look-ahead."""
    bot, begun = robot(PLANS, KEEP, facts, **options)
    bot.improvisers[:] = [each for each in bot.improvisers if not isinstance(each, LookAhead)]
    return bot, begun


@pytest.mark.parametrize("rehearse", [0, 1000])
@pytest.mark.parametrize("goal", GOALS)
def test_plans_reach_compound_goals_and_blocked_places_with_no_search(goal, rehearse):
    bot, begun = keeper(rehearse=rehearse)
    assert bot.run_sync(bot.achieve(goal))
    assert bot.believes(goal)
    assert len(begun) <= GOALS[goal]


def test_a_goal_whose_parts_have_no_plans_is_searched_for_whole():
    bot, begun = robot("", KEEP, FACTS)
    assert bot.run_sync(bot.achieve("(or (lit d) (lit b))"))
    assert begun == ["(move a b)", "(light b)"]


def test_a_recursive_goal_that_is_out_of_reach_ends():
    bot, _ = keeper()
    bot.veto(lambda action: action.atom[0] == "light")
    job = bot.achieve("(bright d)")
    step_until(bot, lambda: job.done)
    assert not job.outcome


@pytest.mark.parametrize("goal", GOALS)
def test_a_checkpoint_inside_such_a_subgoal_restores_just_what_was_left(goal, tmp_path):
    bot, begun = keeper()
    job, paths = bot.achieve(goal), {}
    while bot.step() and not job.done:
        bot.save(paths.setdefault(len(begun), tmp_path / f"{len(begun)}.json"))
    assert '"steps": ["(achieve ' in paths[1].read_text()
    for done, path in paths.items():
        reborn, rest = keeper(facts=())
        assert reborn.run_sync(*reborn.restore(path))
        assert rest == begun[done:]


def test_explanations_and_traces_name_the_subgoal():
    (bot, _), events = keeper(), []
    bot.listen(events.append)
    job = bot.achieve("(at d)")
    bot.run_sync(job)
    assert "for (at d), chose the subgoal (not (shut c))" in job.explain()
    plans = [event for event in events if event["event"] == "plan"]
    assert (plans[0]["plan"], plans[0]["body"]) == (None, ["(achieve (not (shut c)))"])
    assert (plans[1]["plan"], plans[1]["place"]) == ("open", 0)
    assert len(plans) == sum(event["event"] == "plan-end" for event in events)
    assert "(achieve (not (shut c)))" in format_report(events)
