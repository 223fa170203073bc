import random

import pytest

from ifalcon import Agent, InputError, parse_domain
from ifalcon.learning.novelty import Ledger
from ifalcon.learning.views import views
from ifalcon.model.logic import Literal
from ifalcon.runtime import Cause

KITCHEN = parse_domain("""(define (domain kitchen) (:types pot)
  (:predicates (full ?p - pot) (hot ?p - pot) (served ?p - pot) (burnt ?p - pot))
  (:action fill :parameters (?p - pot)) (:action heat :parameters (?p - pot))
  (:action serve :parameters (?p - pot)) (:action scorch :parameters (?p - pot)))""")
RECIPE = {  # What each action needs, and what it makes.
    "fill": ([], "full"),
    "heat": (["full"], "hot"),
    "serve": (["full", "hot"], "served"),
    "scorch": ([], "burnt"),
}
BURNT = "(exists (?p - pot) (burnt ?p))"
HOPELESS = "(and (served a) (not (hot a)))"  # The agent tries all that it may.

HALL = parse_domain("""(define (domain hall) (:types cell)
  (:predicates (at ?c - cell) (next ?c ?d - cell) (bell ?c - cell) (rung))
  (:action on) (:action back) (:action pull))""")


def cook(seed, pots="a b c", lapses=0.0, **exploring):
    """Return an agent, the facts of its world, and the calls that it has made."""
    agent = Agent(KITCHEN, objects={"pot": pots}, seed=seed, retries=12)
    facts, calls, rng = {}, [], random.Random(seed)

    def handler(name):
        def act(pot):
            needs, made = RECIPE[name]
            calls.append((name, pot))
            if all((need, pot) in facts for need in needs) and rng.random() >= lapses:
                facts[made, pot] = None

        return act

    for name in RECIPE:
        agent.does(name)(handler(name))
    agent.explores(lambda: list(facts), **exploring)
    return agent, facts, calls


def walker(seed, length, bell, **exploring):
    """Return an agent in a hall, and its trail. The bell rings if pulled from the cell before."""
    cells = [f"c{k}" for k in range(length)]
    agent, trail, rung = Agent(HALL, objects={"cell": cells}, seed=seed), [0], []
    fixed = [("bell", cells[bell]), *(("next", cells[k - 1], cells[k]) for k in range(1, length))]
    agent.does("on")(lambda: trail.append(min(trail[-1] + 1, length - 1)))
    agent.does("back")(lambda: trail.append(max(trail[-1] - 1, 0)))
    agent.does("pull")(lambda: rung.extend([("rung",)] * (trail[-1] == bell - 1)))
    agent.explores(lambda: [*fixed, *rung, ("at", cells[trail[-1]])], **exploring)
    return agent, trail


def reach(agent, goal):
    return agent.run_sync(agent.achieve(goal))


@pytest.mark.parametrize("seed", range(5))
def test_what_was_learned_on_some_objects_serves_for_another(seed):
    agent, facts, calls = cook(seed, "a b")
    assert reach(agent, "(served a)")
    assert reach(agent, "(served b)")
    agent.declare("new", "pot")
    experiments = agent.explorer.experiments

    assert reach(agent, "(served new)")

    assert agent.explorer.experiments == experiments
    assert calls[-3:] == [("fill", "new"), ("heat", "new"), ("serve", "new")]
    assert ("served", "new") in facts


@pytest.mark.parametrize("seed", range(5))
def test_actions_that_often_lapse_are_learned_too(seed):
    agent, facts, _ = cook(seed, lapses=0.4)

    assert all(reach(agent, f"(served {pot})") for pot in "abc")
    assert {("served", pot) for pot in "abc"} <= facts.keys()


@pytest.mark.parametrize(("seed", "curiosity"), [(0, 0), (1, 0), (2, 2)])
def test_never_stops_an_experiment_once_its_harm_has_been_seen(seed, curiosity):
    agent, facts, calls = cook(seed, curiosity=curiosity)
    agent.never(BURNT)

    for pot in "abc":
        assert reach(agent, f"(served {pot})")
        facts.clear()  # A forbidden condition that still held would bind nothing.
    first = next((k for k, (name, _) in enumerate(calls) if name == "scorch"), None)
    calls.clear()
    assert not reach(agent, HOPELESS)

    assert [name for name, _ in calls].count("scorch") == (first is None)


@pytest.mark.parametrize("seed", range(5))
def test_never_holds_from_the_first_step_if_the_model_was_shown_the_harm(seed):
    agent, _, calls = cook(seed, curiosity=2, patience=60)
    agent.explorer.model.observe([], ("scorch", "elsewhere"), [("burnt", "elsewhere")])
    for pot in "ab":
        agent.never(f"(burnt {pot})")

    assert not reach(agent, HOPELESS)

    assert {pot for name, pot in calls if name == "scorch"} == {"c"}


@pytest.mark.parametrize("seed", range(5))
def test_never_binds_the_way_to_an_experiment(seed):
    free, far = walker(seed, 8, bell=7)
    bound, near = walker(seed, 8, bell=7)
    bound.never("(at c5)")

    assert reach(free, "(rung)")
    assert not reach(bound, "(rung)")

    assert (max(far) >= 6, max(near)) == (True, 4)


def test_a_veto_needs_no_experience():
    agent, _, calls = cook(0, curiosity=2)
    agent.veto(lambda step: step.action.name == "scorch")

    assert reach(agent, "(served a)")
    assert {name for name, _ in calls} == {"fill", "heat", "serve"}


def test_a_declared_precondition_binds_experiments():
    domain = parse_domain("""(define (domain lab) (:predicates (goggles) (mixed))
      (:action mix :precondition (goggles)) (:action dress))""")
    agent, facts = Agent(domain), []
    agent.does("mix")(lambda: facts.append(("mixed",)))
    agent.does("dress")(lambda: facts.append(("goggles",)))
    agent.explores(lambda: facts)

    assert reach(agent, "(mixed)")
    assert facts[0] == ("goggles",)


def test_views_spare_it_from_trying_everything_in_every_cell():
    agent, _ = walker(0, 40, bell=38)

    assert reach(agent, "(rung)")
    assert agent.explorer.experiments < 38


def test_a_view_is_a_quality_of_the_position_or_of_a_neighbour():
    agent, _ = walker(0, 4, bell=3)
    reach(agent, "(rung)")

    seen = [str(view.body) for view in views(agent.explorer.domain).values()]

    assert seen == [
        "(and (at ?own0) (bell ?own0))",
        "(and (at ?own0) (next ?other ?own0) (bell ?other))",
        "(and (at ?own0) (next ?own0 ?other) (bell ?other))",
    ]


def test_patience_bounds_a_hopeless_job():
    agent, _, calls = cook(0, patience=20)

    outcome = reach(agent, HOPELESS)

    assert (outcome.cause, len(calls)) == (Cause.GAVE_UP, 20)


def test_a_frozen_agent_no_longer_experiments():
    agent, _, calls = cook(0)
    assert reach(agent, "(served a)")
    agent.explorer.freeze()
    calls.clear()

    assert reach(agent, "(not (served a))").cause is Cause.NO_WAY
    assert calls == []


def test_an_agent_explores_only_once():
    with pytest.raises(InputError, match="already explores"):
        cook(0)[0].explores(list)


@pytest.mark.parametrize("seed", range(5))
def test_the_ledger_counts_as_a_plain_scan_does(seed):
    rng, ledger, atoms = random.Random(seed), Ledger(), [(name,) for name in "pqrs"]
    tries = [(rng.sample(atoms, rng.randint(0, 4)), (rng.choice("xy"),)) for _ in range(80)]
    for facts, action in tries:
        ledger.record(facts, action)
    context = tuple(Literal(atom, rng.random() < 0.5) for atom in rng.sample(atoms, 2))

    expected = sum(
        action == ("x",) and all((atom in facts) == positive for atom, positive in context)
        for facts, action in tries[30:]
    )

    assert not list(ledger.untried([context], ("x",), expected, since=30))
    assert list(ledger.untried([context], ("x",), expected + 1, since=30)) == [context]
