from dataclasses import replace
from random import Random

import numpy as np
import pytest
from random_plans import random_plan

from ifalcon.agent.cycle import Cycle
from ifalcon.agent.world import Simulation
from ifalcon.art.channel import Channel
from ifalcon.art.coding import encode_sparse
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.logic import Literal
from ifalcon.pddl import parse_domain
from ifalcon.plans.desire import Desire
from ifalcon.plans.library import BELIEFS, BODY, CRITIC, Channels, Library
from ifalcon.plans.plan import Do, Plan
from ifalcon.plans.selection import Selector
from ifalcon.plans.text import parse_plans

DOMAIN = parse_domain("""(define (domain commute)
  (:predicates (at-work) (dry) (fit) (rich) (p) (q) (r))
  (:action walk :effect (at-work)) (:action cycle :effect (at-work))
  (:action drive :effect (at-work)) (:action rest :effect (fit)))""")
AT_WORK = Literal(("at-work",))


@pytest.mark.parametrize("seed", range(20))
def test_a_plan_inserted_in_the_network_reads_back_the_same(seed):
    rng, library = Random(seed), Library("d")
    plans = [random_plan(rng, f"plan-{number}") for number in range(12)]
    nodes = [library.insert(plan) for plan in plans]
    library.remove(nodes.pop(3))
    del plans[3]

    assert [library.read(node) for node in nodes] == plans == list(library.copy())


@pytest.mark.parametrize("length", [1, 2, 64, 65, 5000])
def test_long_bodies_of_repeated_steps_survive(length):
    plans = [random_plan(Random(1), name, length + more) for more, name in enumerate("ab")]

    assert list(Library("d", plans)) == plans


def dense_choices(plans, channels, facts, desire):
    """The paper's formulas on whole vectors: the choice value of each plan that resonates."""
    atoms = sorted({part.atom for plan in plans for part in plan.when + plan.goal})

    def coded(literals):
        truths = dict(literals)
        return (
            np.ravel([(truths[a], not truths[a]) if a in truths else (1, 1) for a in atoms]) * 1.0
        )

    beliefs = [(atom, atom in facts) for atom in atoms]
    inputs = coded(beliefs), coded(desire), np.array([1, 0])
    values = {}
    for plan in plans:
        weights = coded(plan.when), coded(plan.goal), np.array([plan.utility, 1 - plan.utility])
        fields = [
            (channel, np.minimum(x, w).sum(), x.sum(), w.sum())
            for channel, x, w in zip(channels, inputs, weights, strict=True)
        ]
        matches = all(both / x >= channel.vigilance - 1e-9 for channel, both, x, _ in fields)
        if matches and not set(plan.goal) <= set(beliefs):
            values[plan.name] = sum(
                c.contribution * both / (c.choice + w) for c, both, _, w in fields
            )
    return values


@pytest.mark.parametrize("seed", range(150))
def test_ranking_by_counts_agrees_with_the_dense_formulas(seed):
    rng, atoms = Random(seed), [(name,) for name in DOMAIN.predicates]

    def literals(least, most):
        chosen = rng.sample(atoms, rng.randint(least, most))
        return tuple(Literal(atom, rng.random() < 0.7) for atom in chosen)

    plans = [
        Plan(f"p{i}", literals(1, 2), literals(0, 3), utility=rng.choice([1, 1, rng.random()]))
        for i in range(25)
    ]
    channels = Channels(
        *(
            Channel(rng.choice([0.001, 2]), 1, rng.choice([0, 1, 1, 3]), rng.choice(vigilances))
            for vigilances in ([1, 6 / 7, 0.6, 0], [1, 0.9, 0.7, 0], [0, 0.5])
        )
    )
    facts, desire = rng.sample(atoms, 3), literals(1, 6)
    library = Library("commute", plans, channels=channels)

    selector = Selector(library, Beliefs(DOMAIN, facts), rng)
    offers = selector.resonate(Desire(desire))
    ranked = list(dict.fromkeys(each.plan.name for each, bindings in offers if list(bindings)))

    expected = dense_choices(plans, channels, facts, desire)
    assert sorted(ranked) == sorted(expected)
    assert [expected[name] for name in ranked] == pytest.approx(sorted(expected.values())[::-1])


class Commuter:
    """One agent, whose network is changed under it. It is dry and fit, but not rich."""

    FACTS = (("dry",), ("fit",))

    def __init__(self):
        plans, _ = parse_plans("""
            (:plan walk :goal (at-work) :body ((walk)) :utility 0.7)
            (:plan cycle :goal (at-work) :when (and (dry) (fit)) :body ((cycle)) :utility 0.6)
            (:plan drive :goal (at-work) :when (and (dry) (fit) (rich)) :body ((drive)))""")
        self.library = Library("commute", plans)
        self.nodes = dict(zip(("walk", "cycle", "drive"), self.library.weights, strict=True))
        self.cycle = Cycle(Simulation(Beliefs(DOMAIN, self.FACTS)), self.library)

    def tune(self, field, **changes):
        channel = replace(getattr(self.library.channels, field), **changes)
        self.library.channels = self.library.channels._replace(**{field: channel})

    def prediction(self):
        values = dense_choices(list(self.library), self.library.channels, self.FACTS, [AT_WORK])
        return max(values, key=values.get)

    def action(self):
        self.cycle.beliefs.discard(AT_WORK.atom)
        intention = self.cycle.intend(Desire([AT_WORK]))
        self.cycle.step(intention)
        return intention.history[0].step.action.name


@pytest.fixture
def agent():
    # With n = 4, the contexts of walk and cycle score 4/8 and 4/6: a lead of 1/6 against 0.1.
    agent = Commuter()
    assert agent.prediction() == agent.action() == "cycle"
    return agent


@pytest.mark.parametrize(("utility", "action"), [(0.76, "cycle"), (0.77, "walk")])
def test_a_critic_weight_decides_what_the_agent_does(agent, utility, action):
    agent.library.weights.write(agent.nodes["walk"], CRITIC, encode_sparse({0: utility}))

    assert agent.prediction() == agent.action() == action


def test_a_belief_weight_decides_what_the_agent_does(agent):
    weights = agent.library.weights
    weights.write(agent.nodes["drive"], BELIEFS, weights.read(agent.nodes["cycle"], BELIEFS))

    assert agent.prediction() == agent.action() == "drive"


def test_a_body_weight_decides_what_the_agent_does():
    agent = Commuter()
    node = agent.library.insert(Plan("best", (AT_WORK,), (), (Do(("rest",)), Do(("drive",)))))
    assert agent.action() == "rest"

    body = agent.library.weights.read(node, BODY)
    agent.library.weights.write(node, BODY, dict(zip(body, [0.5, 0], strict=True)))

    assert agent.action() == "drive"


@pytest.mark.parametrize(("contribution", "action"), [(1.66, "cycle"), (1.68, "walk")])
def test_a_contribution_decides_what_the_agent_does(agent, contribution, action):
    agent.tune("critic", contribution=contribution)

    assert agent.prediction() == agent.action() == action


@pytest.mark.parametrize(
    ("field", "vigilance", "action"),
    [
        ("beliefs", 0.76, "cycle"),
        ("beliefs", 0.75, "drive"),  # Its context matches three beliefs of four.
        ("critic", 0.6, "cycle"),
        ("critic", 0.61, "walk"),
    ],
)
def test_a_vigilance_decides_what_the_agent_does(agent, field, vigilance, action):
    agent.tune(field, vigilance=vigilance)

    assert agent.prediction() == agent.action() == action
