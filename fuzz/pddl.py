"""Fuzz a reader with atheris: python fuzz/pddl.py READER SECONDS

Any text must be read or refused with `InputError`. What is read must run, and must read back the
same once written. Further arguments go to libFuzzer, which saves a failing input as `crash-*`.
"""

import argparse
import contextlib
import random
import re
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ifalcon"]):
    from ifalcon import pddl
    from ifalcon.errors import InputError
    from ifalcon.model.validation import validate
    from ifalcon.plans.check import check_library
    from ifalcon.plans.text import format_library, parse_library
    from ifalcon.recognition.reading import parse_goals, parse_observations
    from ifalcon.recognition.recognizer import Recognizer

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
GOALS = f"(R),(p k)\n\n(not (p i)), (s j) ; comment\n{CONDITION}\n"
LIBRARY = f"""(:library :version 1 :domain d :critic (:vigilance 0.5))
  (:order :first (p ?x) :then (not (p ?y)) :when (q ?x ?y) :origin learned)
  (:plan one :vars (?x - c) :goal (p ?x) :when (and (q ?x ?y) {CONDITION})
    :body ((achieve (and (r) (p ?y))) (m ?x)) :utility 0.5 :successes 2 :steps 1.5)
  (:plan two :goal (r) :body ((achieve (p k)) (m ?z) (achieve (r)))) ; comment"""

TASK = pddl.parse_problem(PROBLEM, pddl.parse_domain(DOMAIN))
STEPS = pddl.parse_plan(PLAN)
TOKEN = re.compile(r"\([^()]*\)|[()]|[^\s()]+")


def reread(parse, text):
    try:
        return parse(text)
    except InputError as error:
        if "nested more than" in error.cause:  # Normal form can be a level deeper.
            raise
        raise AssertionError(f"cannot read back {text}") from error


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


def check_plans(text):
    library = parse_library(text)
    written = format_library(library)
    assert format_library(reread(parse_library, written)) == written
    check_library(library, TASK.domain)


def recognize(goals, steps):
    recognizer = Recognizer(goals, TASK, parse_library(LIBRARY))
    for step in steps:
        recognizer.observe(step)
    assert all(0 <= score <= 1 for score in recognizer.scores)


def check_goals(text):
    goals = parse_goals(text, TASK)
    assert reread(lambda text: parse_goals(text, TASK), "\n".join(map(str, goals))) == goals
    recognize(goals, STEPS)


def check_observations(text):
    recognize(parse_goals(GOALS, TASK), parse_observations(text))


READERS = {
    "domain": (check_domain, DOMAIN),
    "problem": (check_problem, PROBLEM),
    "condition": (check_condition, CONDITION),
    "plan": (check_plan, PLAN),
    "library": (check_plans, LIBRARY),
    "goals": (check_goals, GOALS),
    "observations": (check_observations, PLAN),
}
SPARE = TOKEN.findall(f"{DOMAIN} {PROBLEM} {LIBRARY} () ? , ; and not either object")


def mutate(data, max_size, seed):
    """Mostly swap whole words and forms, since changed bytes rarely get past the parentheses."""
    rng = random.Random(seed)
    tokens = TOKEN.findall(data.decode(errors="replace"))
    if rng.random() < 0.25:
        return atheris.Mutate(data, max_size)
    at = rng.randint(0, len(tokens))
    old = tokens[at : at + rng.randrange(3)]
    new = rng.choice([[], [rng.choice(SPARE)], ["(", rng.choice(SPARE), *old, ")"], old * 2])
    tokens[at : at + len(old)] = new
    return " ".join(tokens).encode()[:max_size]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("seconds", type=int)
    arguments, rest = parser.parse_known_args()
    check, sample = READERS[arguments.reader]

    def run(data):
        with contextlib.suppress(InputError):
            check(data.decode(errors="replace"))

    with tempfile.TemporaryDirectory() as corpus:
        Path(corpus, "sample").write_text(sample)
        options = [f"-max_total_time={arguments.seconds}", "-timeout=5", *rest]
        atheris.Setup([sys.argv[0], corpus, *options], run, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
