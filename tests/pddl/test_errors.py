import contextlib
import gc
import random
import re

import pytest

from ifalcon.errors import InputError
from ifalcon.model.validation import validate
from ifalcon.pddl import parse_condition, parse_domain, parse_problem
from ifalcon.pddl.syntax import MAX_DEPTH

DOMAIN = """(define (domain post)
  (:types letter box)
  (:predicates (in ?l - letter ?b - box)
               (open ?b - box)
               (used ?b - box))
  (:functions (weight ?l - letter))
  (:derived (used ?b - box) (exists (?l - letter) (in ?l ?b)))
  (:action drop
    :parameters (?l - letter ?b - box)
    :precondition (and (open ?b)
                       (< (weight ?l) 20))
    :effect (in ?l ?b))
  (:action shut :parameters (?b - box) :effect (not (open ?b))))
"""
PROBLEM = """(define (problem one) (:domain post)
  (:objects bill - letter
            red - box)
  (:init (open red)
         (= (weight bill) 5))
  (:goal (in bill red)))
"""


def refusal(domain=DOMAIN, problem=PROBLEM):
    with pytest.raises(InputError) as caught:
        parse_problem(problem, parse_domain(domain, "d.pddl"), "p.pddl")
    return str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("(and (open ?b)", "(and (opne ?b)", 10, "did you mean 'open'?"),
        ("(and (open ?b)", "(and (open ?b ?l)", 10, "takes 1 argument, got 2"),
        ("(and (open ?b)", "(and (open ?box)", 10, "unknown variable '?box'"),
        ("(and (open ?b)", "(and (open b)", 10, "did you mean '?b'?"),
        ("(and (open ?b)", "(and (weight ?l)", 10, "a numeric function"),
        ("(and (open ?b)", "(and (not (open ?b) (used ?b))", 10, "expected (not CONDITION)"),
        ("(and (open ?b)", "(and (when (open ?b) (used ?b))", 10, "write (imply"),
        ("(and (open ?b)", "(and (open ?b", 10, "'(open' is never closed"),
        ("(open ?b - box)", "(open ?b - box", 4, "'(open' is never closed"),
        ("20))", "20)", 10, "':effect' on line 12"),
        ("20))", "20)))", 11, "'(:action' ends too early"),
        ("20))", "2,5))", 11, "expected a number"),
        (":effect (in ?l ?b))", ":effect (in ?l ?b)", 8, "':action' on line 13"),
        (":effect (in ?l ?b))", ":effect (in ?l ?b)))", 12, "'(define' ends too early"),
        ("(not (open ?b))))", "(not (open ?b)))))", 13, "closes nothing"),
        ("(not (open ?b))))", "(not (open ?b)))", 1, "'(define' is never closed"),
        (":effect (in ?l ?b)", ":effects (in ?l ?b)", 12, "did you mean ':effect'?"),
        (":effect (in ?l ?b)", ":effect (in ?l ?b) (open ?b)", 12, "with (and ...)"),
        (":effect (in ?l ?b)", ":effect (used ?b)", 12, "derived predicate 'used'"),
        (":effect (in ?l ?b)", ":effect (or (in ?l ?b))", 12, "'or' cannot be used"),
        (":effect (in ?l ?b)", ":effect (increase (total-cost) -1)", 12, "negative"),
        (":effect (in ?l ?b)", ":effect (decrease (total-cost) 1)", 12, "only be increased"),
        ("(?l - letter ?b - box)", "(?l - leter ?b - box)", 9, "did you mean 'letter'?"),
        ("(?l - letter ?b - box)", "(?l ?l ?b)", 9, "listed twice"),
        ("(?l - letter ?b - box)", "(l - letter)", 9, "expected a variable"),
        ("(open ?b - box)", "(open ?b) (open)", 4, "declared twice"),
        ("(in ?l ?b)))\n  (:action d", "(not (used ?b))))\n  (:action d", 7, "own negation"),
        ("(:types", "(:type", 2, "did you mean ':types'?"),
    ],
)
def test_a_mistake_in_a_domain_is_located_and_named(old, new, line, message):
    text = refusal(domain=DOMAIN.replace(old, new))

    assert text.startswith(f"d.pddl:{line}: ")
    assert message in text


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("red - box", "red - bx", 3, "did you mean 'box'?"),
        ("red - box", "red, blue - box", 3, "not commas"),
        ("red - box", "r\ufffdd - box", 3, "UTF-8"),
        ("(open red)", "(open reed)", 4, "did you mean 'red'?"),
        ("(open red)", "(open)", 4, "takes 1 argument, got 0"),
        ("(open red)", "(open red", 4, "'(open' is never closed"),
        ("(open red)", "(open red))", 4, "'(:init' ends too early"),
        ("(open red)", "(used red)", 4, "derived predicate"),
        ("(open red)", "(open red) (not (open red))", 4, "both true and false"),
        ("(open red)", "(= (weight bill) 6)", 5, "two values"),
        ("bill) 5)", "bill) nan)", 5, "expected a number"),
        ("bill) 5)", "bill) 1e999)", 5, "expected a number"),
        ("(in bill red)", "(in ?l red)", 6, "unknown variable"),
        ("(in bill red)", "(in bill red) (open red)", 6, "nothing after the goal"),
        ("(:goal (in bill red))", "", 1, "needs one :goal"),
        ("post)\n  (:objects", "zoo)\n  (:objects a - ape", 2, "for the domain 'zoo', not 'post'"),
    ],
)
def test_a_mistake_in_a_problem_is_located_and_named(old, new, line, message):
    text = refusal(problem=PROBLEM.replace(old, new))

    assert text.startswith(f"p.pddl:{line}: ")
    assert message in text
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("old", "new", "feature"),
    [
        (":action shut", ":durative-action shut", "durative actions"),
        (":action shut", ":process shut", "processes"),
        (":action shut", ":method shut", "HDDL methods"),
        ("(not (open ?b))", "(probabilistic 0.5 (open ?b))", "probabilistic effects"),
        ("(not (open ?b))", "(oneof (open ?b) (and))", "non-deterministic"),
        ("(not (open ?b))", "(when (open ?b) (increase (total-cost) 1))", "costs under 'when'"),
        ("(weight ?l - letter)", "(home ?l - letter) - box", "values are objects"),
        ("(in bill red)", "(preference p (in bill red))", "preferences"),
        ("(open red)", "(at 10 (open red))", "timed initial literals"),
        ("(:goal", "(:constraints (always (open red))) (:goal", "trajectory constraints"),
    ],
)
def test_what_is_unsupported_is_refused_by_name(old, new, feature):
    text = refusal(DOMAIN.replace(old, new), PROBLEM.replace(old, new))

    assert re.search(f"{feature}.* not supported", text)


def test_swapped_files_are_recognised():
    assert "expected a domain, but this is a problem" in refusal(PROBLEM, DOMAIN)


@pytest.mark.parametrize("text", ["(" * 10**6, "(not " * 10**5 + "(p)" + ")" * 10**5], ids=len)
def test_absurd_nesting_is_refused(text):
    assert f"nested more than {MAX_DEPTH} deep" in refusal(domain=text)


def test_long_sums_cannot_nest_past_the_limit():
    with pytest.raises(InputError, match="nested more than"):
        parse_condition(f"(< {'(+ ' * 30}1{' 1 1 1 1 1 1 1)' * 30} 2)", None)


@pytest.mark.parametrize(
    "layers",
    [
        ["(exists (?b - box) "],
        ["(forall (?b - box) "],
        ["(and (open red) ", "(or (used red) "],
        ["(forall (?b - box) ", "(imply (open ?b) ", "(exists (?b - box) ", "(and (open ?b) "],
    ],
)
def test_the_deepest_condition_that_is_read_can_be_run(layers):
    depth = MAX_DEPTH - 4
    goal = "".join((layers * depth)[:depth]) + "(in bill red)" + ")" * depth

    problem = parse_problem(PROBLEM.replace("(in bill red)", goal), parse_domain(DOMAIN))

    assert validate(problem, [("drop", "bill", "red")])
    assert not validate(problem, [])


@pytest.mark.parametrize("seed", range(10))
def test_mangled_files_are_read_or_refused_and_never_crash(seed):
    rng = random.Random(seed)
    tokens = re.findall(r"\([^()]*\)|[()]|[^\s()]+", f"{DOMAIN} | {PROBLEM}")
    spare = [token for token in tokens if token not in "()|"] + ["()", "-", "?", "(())", "not"]
    for _ in range(150):
        mangled = list(tokens)
        at = rng.choice([index for index, token in enumerate(tokens) if token != "|"])
        mangled[at : at + rng.randrange(2)] = rng.sample(spare, rng.randrange(2))
        domain, problem = " ".join(mangled).split("|")
        with contextlib.suppress(InputError):
            validate(parse_problem(problem, parse_domain(domain)), [("drop", "bill", "red")])
