import itertools
import math
import operator
import random

import problems
import pytest
from random_domains import BASIC, OBJECTS, ground_atoms, random_problem

from ifalcon.model.beliefs import Beliefs, Facts
from ifalcon.model.domain import Domain, GroundAction, Problem
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import (
    And,
    Arithmetic,
    Comparison,
    Exists,
    Fluent,
    ForAll,
    Literal,
    Or,
    Variable,
    ground,
)
from ifalcon.model.matching import Query, holds

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else math.nan,
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": lambda a, b: a < b or a > b,
    ">=": operator.ge,
    ">": operator.gt,
}


def bindings(variables, beliefs):
    for values in itertools.product(*(beliefs.members(each.types) for each in variables)):
        yield {each.name: value for each, value in zip(variables, values, strict=True)}


def plainly(formula, binding, beliefs):
    match formula:
        case Literal(atom, positive):
            return beliefs.satisfies(Literal(ground(atom, binding), positive))
        case Fluent(atom):
            return beliefs.values.get(ground(atom, binding), math.nan)
        case Comparison(sign, left, right) | Arithmetic(sign, left, right):
            return OPERATORS[sign](*(plainly(side, binding, beliefs) for side in (left, right)))
        case And(parts) | Or(parts):
            combine = all if isinstance(formula, And) else any
            return combine(plainly(part, binding, beliefs) for part in parts)
        case Exists(variables, body) | ForAll(variables, body):
            combine = all if isinstance(formula, ForAll) else any
            return combine(
                plainly(body, binding | b, beliefs) for b in bindings(variables, beliefs)
            )
    return formula


@pytest.mark.parametrize("seed", range(60))
def test_a_join_finds_the_bindings_that_a_plain_walk_does(seed):
    problem = random_problem(seed, numeric=True)
    beliefs = Dynamics(Beliefs.of(problem)).beliefs
    for atom in random.Random(seed).sample(ground_atoms(BASIC), seed % 3):
        beliefs.doubt(atom)

    for action in problem.domain.actions:
        found = Query(action.precondition, sought=action.parameters).over(beliefs)()

        expected = bindings(action.parameters, beliefs)
        expected = [b for b in expected if plainly(action.precondition, b, beliefs)]
        assert sorted(found) == sorted(tuple(binding.values()) for binding in expected)


@pytest.mark.parametrize("seed", range(20))
def test_undo_restores_facts_values_indexes_and_the_fingerprint(seed):
    dynamics = Dynamics(Beliefs.of(random_problem(seed, numeric=True)))
    beliefs, rng = dynamics.beliefs, random.Random(seed)

    def state():
        options = sorted(map(str, dynamics.options()))
        return set(beliefs.facts), dict(beliefs.values), beliefs.fingerprint, options

    before, mark = state(), beliefs.mark()
    for _ in range(10):
        if options := dynamics.options():
            dynamics.apply(rng.choice(options))
    beliefs.undo(mark)

    assert state() == before


@pytest.mark.parametrize("seed", range(10))
def test_options_are_exactly_the_applicable_steps(seed):
    dynamics = Dynamics(Beliefs.of(random_problem(seed, numeric=True)))
    steps = [
        GroundAction(action, arguments)
        for action in dynamics.beliefs.domain.actions
        for arguments in itertools.product(OBJECTS, repeat=len(action.parameters))
    ]

    assert set(dynamics.options()) == set(filter(dynamics.applicable, steps))


def test_names_that_look_like_code_stay_names():
    name = "__import__('os').abort()"
    beliefs = Beliefs(Domain("odd"), [(name, name, "b")])
    variable = Variable(f"?{name}")

    query = Query(Literal((name, name, variable.name)), sought=[variable])

    assert list(query.over(beliefs)()) == [("b",)]


def test_a_join_starts_from_among_once_a_table_has_outgrown_it():
    x = Variable("?x")
    names = [f"o{number}" for number in range(300)]
    domain = Domain("d", predicates={"free": (x,), "wanted": (x,)})
    beliefs = Beliefs.of(Problem("p", domain, dict.fromkeys(names, ("object",)), (), And(())))
    beliefs.add(("free", "o0"))
    query = Query(Literal(("free", "?x")), sought=[x], among=("wanted", "?x"))
    among = Facts(("wanted", name) for name in ("o2", "o0", "o1", "absent"))
    assert list(query.over(beliefs)(among)) == [("o0",)]

    for name in names:
        beliefs.add(("free", name))

    assert list(query.over(beliefs)(among)) == [("o1",), ("o0",), ("o2",)]  # The newest first.


def test_a_wide_forall_looks_only_at_the_facts():
    names = [f"x{number}" for number in range(300)]
    domain = """(define (domain d) (:predicates (in ?a ?b))
        (:action put :parameters (?a ?b) :effect (in ?a ?b)))"""
    text = f"""(define (problem p) (:domain d) (:objects {" ".join(names)}) (:init (in x0 x1))
        (:goal (forall (?a ?b ?c ?d) (or (= ?a ?c) (not (in ?a ?b)) (not (in ?c ?d))))))"""
    problem = problems.parse(domain, text)
    beliefs = Beliefs.of(problem)

    assert holds(problem.goal, beliefs)  # Of 8 billion bindings.
    beliefs.doubt(("in", "x2", "x0"))
    assert not holds(ForAll((Variable("?a"),), Literal(("in", "?a", "x0"), False)), beliefs)
