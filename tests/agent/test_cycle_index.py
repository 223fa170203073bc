"""The index over many plans must choose what the plain competition chooses."""

import random

import pytest
from robots import library

from ifalcon import parse_domain
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.logic import conjuncts
from ifalcon.pddl import parse_condition
from ifalcon.plans import selection
from ifalcon.plans.desire import Agenda, Desire
from ifalcon.plans.library import Library
from ifalcon.plans.selection import Selector

DOMAIN = parse_domain("""
(define (domain many) (:constants a b c d)
  (:predicates (goal ?x) (p ?x) (q ?x ?y) (r)) (:functions (n))
  (:action act :effect (r)))
""")
NAMES = "abcd"


def random_plan(number, rng):
    x, y = rng.choices([*NAMES, "?x", "?y"], k=2)
    sign, bound = rng.choice(["<", "<=", "=", ">=", ">"]), rng.randrange(4)
    parts = [f"(p {x})", f"(q {x} {y})", "(r)", f"(not (q {y} a))" if y != "a" else "(r)"]
    parts += [f"({sign} (n) {bound})", f"({sign} {bound} (n))", f"(not (= (n) {bound}))"]
    return (
        f"(:plan p{number} :goal (goal {rng.choice([*NAMES, '?x', '?x'])}) :body ((act))"
        f" :when (and {' '.join(rng.sample(parts[:3] + parts[4:], rng.randrange(3)))}"
        f" {parts[3] if x != y and rng.random() < 0.2 else ''}) :utility {rng.randrange(3) / 2})"
    )


def resonant(selector, desire):
    agenda = Agenda(desire, (), selector.beliefs) if len(desire.parts) > 1 else None
    groups = [
        [c.node for c in group if next(c.recipe.exact(desire, agenda, selector.beliefs), 0) != 0]
        for group in selector.ranking(desire)
    ]
    return [group for group in groups if group]


@pytest.mark.parametrize("seed", range(5))
def test_the_index_ranks_as_the_plain_competition_does(seed, monkeypatch):
    rng = random.Random(seed)
    plans = library("".join(random_plan(k, rng) for k in range(150)), "many")
    beliefs = Beliefs(DOMAIN)
    indexed, entrants = Selector(plans, beliefs, rng), 0
    for _ in range(30):
        atom = rng.choice([("p", rng.choice(NAMES)), ("q", *rng.choices(NAMES, k=2)), ("r",)])
        (beliefs.discard if atom in beliefs.facts else beliefs.add)(atom)
        beliefs.assign(("n",), rng.choice([None, 0, 1, 1.5, 2, 3]))
        node = rng.choice(list(plans.weights))
        plans.reinforce(node, rng.random() < 0.5)
        if rng.random() < 0.2:
            plans.insert(plans.read(node))
            plans.remove(node)
        goals = " ".join(f"(goal {name})" for name in rng.sample(NAMES, rng.choice([1, 2])))
        desire = Desire(conjuncts(parse_condition(f"(and {goals})", DOMAIN)))
        with monkeypatch.context() as patch:
            patch.setattr(selection, "FEW", 10**6)
            expected = resonant(Selector(plans, beliefs, rng), desire)
        assert resonant(indexed, desire) == expected
        entrants += sum(map(len, indexed.ranking(desire)))
    assert 0 < entrants < 30 * 100


def test_neither_a_result_nor_a_new_plan_has_the_library_read_again(monkeypatch):
    rng = random.Random(0)
    plans = library("".join(random_plan(k, rng) for k in range(100)), "many")
    selector, desire = (
        Selector(plans, Beliefs(DOMAIN), rng),
        Desire([parse_condition("(goal a)", DOMAIN)]),
    )
    winner = selector.ranking(desire)[0][0]
    read, nodes = Library.read, []
    monkeypatch.setattr(Library, "read", lambda self, node: nodes.append(node) or read(self, node))
    for _ in range(20):
        plans.reinforce(winner.node, False)
    assert winner not in selector.ranking(desire)[0]
    added = plans.insert(winner.plan)
    assert added in [each.node for each in selector.ranking(desire)[0]]
    assert nodes == [added]
