"""Domains, problems, conditions and plan files."""

from fuzz.readers import Reader, forms, reread
from ifalcon import pddl
from ifalcon.model.validation import validate

DOMAIN = """(define (domain d) (:requirements :adl) (:types a b - c) (:constants k - a)
  (:predicates (p ?x - (either a b)) (q ?x ?y) (r) (s ?x))
  (:functions (f ?x) (g) (total-cost) - number)
  (:derived (s ?x) (or (p ?x) (exists (?y - c) (and (q ?x ?y) (s ?y)))))
  (:action m :parameters (?x - c)
    :precondition (imply (not (= ?x k)) (< (f ?x) (+ 1 (g) (- 2.5))))
    :effect (and (r) (increase (total-cost) (f ?x)) (scale-down (g) 2)
                 (forall (?y) (when (q ?x ?y) (not (p ?y))))))
  (:action m :parameters (?x) :effect (p ?x)))"""
CONDITION = "(and (r) (forall (?x - a) (imply (s ?x) (not (= ?x k)))) (>= (/ (g) 2) (f k)))"
PROBLEM = f"""(define (problem p) (:domain d) (:objects i j - b)
  (:init (p i) (q k i) (not (r)) (= (f k) 1) (= (g) 8))
  (:goal {CONDITION}) (:metric minimize (total-cost)))"""
PLAN = "0: (m k) [1]\n1: (M i) ; comment\n"

TASK = pddl.parse_problem(PROBLEM, pddl.parse_domain(DOMAIN))
STEPS = pddl.parse_plan(PLAN)


def check_domain(text):
    domain = pddl.parse_domain(text)
    written = pddl.format_domain(domain)
    assert pddl.format_domain(reread(pddl.parse_domain, written)) == written
    validate(pddl.parse_problem(PROBLEM, domain), STEPS)


def check_problem(text):
    problem = pddl.parse_problem(text, TASK.domain)
    written = pddl.format_problem(problem)
    assert reread(lambda text: pddl.parse_problem(text, TASK.domain), written) == problem
    validate(problem, STEPS)


def check_condition(text):
    condition = pddl.parse_condition(text, None)
    assert reread(lambda text: pddl.parse_condition(text, None), str(condition)) == condition


def check_plan(text):
    atoms = [step.atom for step in pddl.parse_plan(text)]
    assert [step.atom for step in reread(pddl.parse_plan, pddl.format_plan(atoms, 0))] == atoms
    validate(TASK, atoms)


SYNTAX = forms(f"{DOMAIN} {PROBLEM} {PLAN}")
READERS = [
    Reader(check_domain, DOMAIN, SYNTAX),
    Reader(check_problem, PROBLEM, SYNTAX),
    Reader(check_condition, CONDITION, SYNTAX),
    Reader(check_plan, PLAN, SYNTAX),
]
