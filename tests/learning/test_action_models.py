import itertools
import random
from dataclasses import replace

import pytest

from ifalcon import InputError, parse_domain, parse_problem
from ifalcon.experiments import bundled
from ifalcon.learning.action_models import ActionModel
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import Action, GroundAction
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import conjuncts
from ifalcon.pddl import format_domain

SWITCHES = parse_domain("""(define (domain switches)
  (:predicates (a) (b) (c) (d) (lit) (smoke)) (:action press))""")
SETTINGS = [
    {(name,) for name in names} for n in range(5) for names in itertools.combinations("abcd", n)
]


def world(name, size, seed):
    domain = parse_domain(bundled.domain_text(name))
    return Dynamics(Beliefs.of(parse_problem(bundled.problem_text(name, size, seed), domain)))


def walk(dynamics, steps, rng):
    for _ in range(steps):
        before, step = list(dynamics.beliefs.facts), rng.choice(dynamics.options())
        dynamics.apply(step)
        yield before, step.atom, list(dynamics.beliefs.facts)


def stripped(domain):
    actions = (Action(a.name, a.parameters) for a in domain.actions)
    return replace(domain, actions=tuple(actions))


def successors(domain, beliefs):
    beliefs = beliefs.copy()
    beliefs.domain = domain
    dynamics, found = Dynamics(beliefs), set()
    for step in dynamics.options():
        with beliefs.supposing():
            dynamics.apply(step)
            found.add((step.action.name, frozenset(beliefs.facts)))
    return found


def predicts(domain, facts):
    beliefs = Beliefs(domain, sorted(facts))
    return {after - facts for _, after in successors(domain, beliefs)}


@pytest.mark.parametrize("name", bundled.NAMES)
@pytest.mark.parametrize("reread", [True, False])
def test_a_model_from_small_problems_gives_the_true_successors_in_a_large_one(name, reread):
    rng, large = random.Random(0), world(name, 12, 9)
    truth = large.beliefs.domain
    model = ActionModel(stripped(truth))
    for seed in range(8):
        for before, action, after in walk(world(name, 4, seed), 60, rng):
            model.observe(before, action, after)
    learned = model.domain()
    if reread:  # What is learned is PDDL like any other.
        learned = parse_domain(format_domain(learned))

    for _ in walk(large, 15, rng):
        assert successors(learned, large.beliefs) == successors(truth, large.beliefs)


def test_failures_tell_which_conditions_matter():
    rng, dynamics = random.Random(1), world("courier", 3, 0)
    truth, beliefs = dynamics.beliefs.domain, dynamics.beliefs
    model = ActionModel(stripped(truth))
    for before, action, after in walk(dynamics, 150, rng):
        model.observe(before, action, after)
        for schema in truth.actions * 10:
            terms = tuple(rng.choice(list(beliefs.members(p.types))) for p in schema.parameters)
            if not dynamics.applicable(step := GroundAction(schema, terms)):
                model.observe(after, step.atom, after)

    go = model.domain(bold=True).alternatives["go"]

    assert [set(conjuncts(a.precondition)) for a in go] == [
        set(conjuncts(truth.alternatives["go"][0].precondition))
    ]


def test_objects_that_an_action_does_not_name_become_parameters():
    vocabulary = parse_domain("""(define (domain belt) (:types cell)
      (:predicates (at ?c - cell) (next ?c ?d - cell) (crumb ?c - cell)) (:action wipe))""")
    model, belt = ActionModel(vocabulary), {("next", a, b) for a, b in itertools.pairwise("pqrst")}
    for here, ahead in itertools.pairwise("pqrst"):
        for crumbs in itertools.combinations("pqrst", 2):
            before = belt | {("at", here)} | {("crumb", cell) for cell in crumbs}
            model.observe(before, ("wipe",), before - {("crumb", ahead)})

    (wipe,) = model.domain(bold=True).actions

    assert str(wipe.precondition) == "(and (at ?cell) (crumb ?cell2) (next ?cell ?cell2))"


def test_match_tracking_splits_a_disjunction_into_rules():
    def works(facts):
        return {("a",), ("b",)} <= facts or {("c",), ("d",)} <= facts

    model = ActionModel(SWITCHES)
    for facts in SETTINGS:
        model.observe(facts, ("press",), facts | {("lit",)} if works(facts) else facts)

    for facts in SETTINGS:
        assert bool(predicts(model.domain(bold=True), facts)) == works(facts)


@pytest.mark.parametrize("seed", range(10))
def test_lapses_and_slips_leave_the_rule_as_it_is(seed):
    rng, model = random.Random(seed), ActionModel(SWITCHES)
    for facts in rng.choices(SETTINGS, k=400):
        news = rng.choices([{("lit",)}, {("smoke",)}, set()], [7, 1, 2])[0]
        model.observe(facts, ("press",), facts | news if ("a",) in facts else facts)

    (press,) = model.domain(bold=True).actions

    assert (str(press.precondition), str(press.effects[0].change)) == ("(a)", "(lit)")
    assert model.tries("press") > 3
    assert len(model.hazards("press")) == 2


def test_given_and_learned_actions_keep_their_declared_order():
    model = ActionModel(
        parse_domain("""(define (domain lamp) (:predicates (lit))
          (:action press) (:action unplug :effect (not (lit))))""")
    )
    model.observe([], ("press",), [("lit",)])

    assert [action.name for action in model.domain().actions] == ["press", "unplug"]


def test_only_a_step_that_the_model_gets_wrong_is_a_surprise():
    model, step = ActionModel(SWITCHES), ([("a",)], ("press",), [("a",), ("lit",)])

    assert model.observe(*step)
    model.domain()
    assert not model.observe(*step)
    assert model.observe([], ("press",), [])


@pytest.mark.parametrize(
    ("facts", "action", "message"),
    [
        ([], ("pres",), "did you mean 'press'"),
        ([], ("press", "x"), "takes 0 arguments"),
        ([("lid",)], ("press",), "fits no predicate"),
        ([("lit", "x")], ("press",), "fits no predicate"),
    ],
)
def test_a_step_outside_the_vocabulary_is_refused(facts, action, message):
    with pytest.raises(InputError, match=message):
        ActionModel(SWITCHES).observe(facts, action, facts)
