from itertools import pairwise

import pytest
from robots import forever, robot, step_until

from ifalcon import parse_domain
from ifalcon.memory import Memory
from ifalcon.runtime import Cause

SHOP = parse_domain("""
(define (domain shop) (:constants a b)
  (:predicates (packed ?x) (sent ?x))
  (:action pack :parameters (?x)) (:action send :parameters (?x)) (:action lose :parameters (?x)))
""")


def shop(**options):
    """An agent with no plans and no model, which was shown how to send `a`."""
    bot, begun = robot("", SHOP, (), learner="default")
    bot.does("pack")(lambda x: bot.observe([("packed", x)]))
    bot.does("send")(lambda x: bot.believes(f"(packed {x})") and bot.observe([("sent", x)]))
    episodes = bot.remembers(**options)
    episodes.teach("(sent a)", "(pack a)")
    bot.observe("(packed a)")
    episodes.teach("(sent a)", "(send a)")
    bot.observe("(not (packed a))")
    return bot, begun


def test_recall_carries_over_to_another_object_and_what_worked_needs_no_recall_again():
    bot, begun = shop()
    for source in ("by recalled steps", "by learned plan"):
        bot.observe((), complete=["packed", "sent"])
        job = bot.achieve("(sent b)")
        assert bot.run_sync(job)
        assert job.explain().count(source) == 2
    assert begun == ["(pack b)", "(send b)"] * 2


def test_one_agents_experience_serves_another_with_no_plan_and_no_search():
    memory = Memory()
    teacher, _ = robot("")
    teacher.remembers(memory)
    assert teacher.run_sync(teacher.achieve("(lies p1 office)"))
    pupil, begun = robot("", improvisers=())
    pupil.observe(["(lies p2 lab)"], complete=["lies"])
    pupil.remembers(memory)
    assert pupil.run_sync(pupil.achieve("(lies p2 office)"))
    assert begun == ["(move hall lab)", "(grasp p2 lab)", "(move lab office)", "(put p2 office)"]


def test_an_action_that_failed_is_recorded_as_such():
    bot, _ = shop()
    bot.does("pack", retries=0)(lambda x: False)
    assert not bot.run_sync(bot.achieve("(sent b)"))
    assert ("not", "pack", "?1") in [each.action for each in bot.episodes.memory.traces()]


@pytest.mark.parametrize("options", [{"abstain_below": 1.1}, {"approve": lambda guess: False}])
def test_an_unsure_or_unapproved_guess_is_not_taken(options):
    bot, begun = shop(**options)
    outcome = bot.run_sync(bot.achieve("(sent b)"))
    assert (outcome.cause, begun) == (Cause.ABSTAINED, [])
    assert "(pack b)" in outcome.detail


def test_each_guess_is_put_up_for_approval():
    asked = []
    bot, begun = shop(approve=lambda guess: asked.append(str(guess.action)) or True)
    assert bot.run_sync(bot.achieve("(sent b)"))
    assert asked == begun


def test_never_binds_recall():
    bot, begun = robot("", improvisers=())
    bot.remembers().teach("(at lab)", "(move hall lab)")
    bot.never("(at lab)")
    assert bot.run_sync(bot.achieve("(at lab)")).cause is Cause.FORBIDDEN
    assert not begun


@pytest.mark.parametrize("inherited", [False, True])
def test_a_reflex_halts_any_plan_which_then_goes_on(inherited):
    bot, begun = robot()
    memory = Memory()
    episodes = bot.remembers(memory)
    if inherited:
        memory.add({"(smoke)": True, "(alarmed)": False}, "(alarm)", layer="inheritance")
    else:
        episodes.reflex({"(smoke)": True, "(alarmed)": False}, "(alarm)")
    bot.does("move")(forever)
    job = bot.achieve("(lies p1 office)", priority=1e9)
    step_until(bot, lambda: len(begun) == 2)
    bot.does("move")(lambda a, b: None)
    bot.observe("(smoke)")
    assert bot.run_sync(job)
    assert begun[:4] == ["(greet)", "(move hall lab)", "(alarm)", "(move hall lab)"]
    assert begun.count("(alarm)") == 1


def test_a_reflex_whose_cause_stays_fires_once_and_lets_the_jobs_go_on():
    bot, begun = robot()
    bot.remembers().reflex("(smoke)", "(alarm)")
    bot.observe("(smoke)")
    assert bot.run_sync(bot.achieve("(lies p1 office)"))
    assert begun.count("(alarm)") == 1
    bot.observe("(not (alarmed))")
    bot.run_sync()
    assert begun.count("(alarm)") == 2


def test_an_episode_of_the_very_situation_is_not_outvoted_by_similar_ones():
    corridor = pairwise(["hall", "lab", "office", "stairs"])
    doors = [("door", *pair) for each in corridor for pair in (each, each[::-1])]
    facts = ["(at hall)", "(lies p1 stairs)", *doors]
    (teacher, shown), (pupil, begun) = robot(facts=facts), robot("", facts=facts, improvisers=())
    pupil.remembers(teacher.remembers().memory)
    for bot in (teacher, pupil):
        assert bot.run_sync(bot.achieve("(lies p1 hall)"))
    assert begun == shown
