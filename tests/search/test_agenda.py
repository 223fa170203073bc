import math

import numpy as np
import pytest
from random_domains import cost_if_valid, random_problem

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.logic import FALSE
from ifalcon.pddl import read_domain, read_problem
from ifalcon.search import runner
from ifalcon.search.agenda import Agenda, claims
from ifalcon.search.assembly import restricted
from ifalcon.search.budget import Budget
from ifalcon.search.engine import Query, Search, Style
from ifalcon.search.grounding import ground
from ifalcon.search.kernels.space import FOUND

SIDING = """(define (domain siding) (:predicates (at ?car ?spot) (free ?spot) (next ?a ?b))
  (:action roll :parameters (?car ?a ?b) :precondition (and (at ?car ?a) (next ?a ?b) (free ?b))
    :effect (and (not (at ?car ?a)) (not (free ?b)) (at ?car ?b) (free ?a))))"""

# Three cars enter a blind siding, so only one order of the goals works.
PARKING = """(define (problem parking) (:domain siding) (:objects x y z p q r s1 s2 s3)
  (:init (at x p) (at y q) (at z r) (free s1) (free s2) (free s3)
    (next p s1) (next q s1) (next r s1) (next s1 s2) (next s2 s3))
  (:goal (and (at x s1) (at y s3) (at z s2))))"""


@pytest.fixture(autouse=True)
def _interpreted(monkeypatch):
    monkeypatch.setattr(runner, "SHARED", runner.Runner(patience=math.inf))


def finish(job, take=lambda _: None):
    try:
        while True:
            take(next(job))
    except StopIteration as end:
        return end.value


def grounded(problem, seed=0):
    beliefs = Beliefs.of(problem)
    grounding = finish(ground(beliefs, problem.goal, FALSE))
    start, goal = grounding.state(beliefs), grounding.goal(problem.goal)
    return beliefs, grounding, Query(*grounding.assembly[:2], start, goal, seed)


@pytest.mark.parametrize("seed", range(6))
def test_a_goal_that_would_block_another_is_put_off(seed, tmp_path):
    (tmp_path / "d").write_text(SIDING)
    (tmp_path / "p").write_text(PARKING)
    problem = read_problem(tmp_path / "p", read_domain(tmp_path / "d"))
    beliefs, grounding, query = grounded(problem, seed)
    agenda = Agenda(query, claims(query, grounding.symbols))

    path = finish(agenda.attempt(), lambda turn: turn.search.run(Budget(), *turn[1:]))

    assert cost_if_valid(beliefs, grounding.steps(path), problem.goal) == 6


def test_plans_of_a_restricted_task_are_plans_of_the_whole():
    lengths = []
    for seed in range(80):
        problem = random_problem(seed, numeric=seed % 2)
        beliefs, grounding, query = grounded(problem)
        actions = np.flatnonzero(np.random.default_rng(seed).random(len(query.task.costs)) < 0.7)
        task, numerics = restricted(query.task, query.numerics, actions)
        search = Search(query._replace(task=task, numerics=numerics), Style())
        search.run(Budget(), math.inf, 100)
        if search.verdict == FOUND:
            steps = grounding.steps(actions[search.path()])
            assert cost_if_valid(beliefs, steps, problem.goal) is not None, seed
            lengths.append(len(steps))
    assert sum(map(bool, lengths)) > 15
