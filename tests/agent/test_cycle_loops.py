"""The short cuts for a plan that calls itself change nothing but the speed."""

import random

import pytest
from robots import robot

from ifalcon import parse_domain
from ifalcon.agent.acting import Actor
from ifalcon.agent.cycle import Cycle

MILL = parse_domain("""
(define (domain mill) (:constants a b c)
  (:predicates (wind) (gale) (ready ?x) (sack ?x) (next ?x ?y))
  (:functions (n))
  (:action grind :precondition (wind) :effect (decrease (n) 1))
  (:action crank :effect (decrease (n) 1))
  (:action race :effect (decrease (n) 2))
  (:action oil :parameters (?x) :precondition (ready ?x))
  (:action swap :parameters (?x ?y) :effect (and (not (sack ?x)) (sack ?y))))
""")
PLANS = {
    "grind": (0.9, "(> (n) 0)", "(oil ?any) (grind)"),
    "crank": (0.2, "(and)", "(crank)"),
    "race": (1, "(and (> (n) 0) (gale))", "(race)"),
    "swap": (1, "(and (> (n) 9) (sack ?x) (next ?x ?y))", "(swap ?x ?y) (grind)"),
}
LIBRARY = "".join(
    f"(:plan {name} :goal (<= (n) 0) :when {when} :body ({body} (achieve (<= (n) 0))) :utility {u})"
    for name, (u, when, body) in PLANS.items()
)
FACTS = ["(= (n) 150)", "(wind)", "(ready a)", "(next a b)", "(next b c)", "(next c a)"]
WEATHER = ["(wind)", "(gale)", "(ready a)", "(ready b)", "(sack a)"]


def day(seed):
    """Return the actions of a run in changing weather, each checked against the model."""
    rng = random.Random(seed)
    bot, begun = robot(LIBRARY, MILL, FACTS, improvisers=(), rehearse=rng.choice([0, 5, 1000]))
    legal = []
    bot.before_action(lambda action: legal.append(bot.body.dynamics.applicable(action)))
    job = bot.achieve("(<= (n) 0)")
    while bot.step():
        if rng.random() < 0.06:
            bot.observe({rng.choice(WEATHER): rng.random() < 0.5})
    assert job.outcome
    assert all(legal)
    return begun


@pytest.mark.parametrize("seed", range(12))
def test_a_looping_plan_acts_as_if_each_lap_were_chosen_and_bound_afresh(seed, monkeypatch):
    fast = day(seed)
    monkeypatch.setattr(Cycle, "_again", lambda *_: None)
    monkeypatch.setattr(Actor, "_is_fixed", lambda *_: False)
    assert fast == day(seed)


def test_a_rule_that_is_made_in_mid_loop_binds_the_next_lap():
    bot, begun = robot(LIBRARY, MILL, FACTS, improvisers=(), rehearse=0)
    job = bot.achieve("(<= (n) 0)")
    for _ in range(20):
        bot.step()
    bot.veto(lambda action: action.atom[0] == "grind")
    assert bot.run_sync(job)
    assert begun.count("(grind)") == 10
