import pytest

from ifalcon.model.domain import Effect, Update
from ifalcon.model.logic import TRUE, Arithmetic, Fluent, Literal, Variable, free_variables
from ifalcon.pddl import (
    format_domain,
    format_problem,
    parse_condition,
    parse_domain,
    parse_problem,
    read_domain,
    read_problem,
)

DOMAIN = """; A café's cellar.
(define (domain cellar)
  (:requirements :strips)
  (:types keg bottle - vessel shelf)
  (:constants top - shelf)
  (:predicates (on ?v - vessel ?s - shelf) (full ?v - (either keg bottle)) (lit)
               (stocked ?s - shelf) (bare ?s - shelf))
  (:functions (litres ?v - vessel) (height ?s - shelf) (total-cost) - number)
  (:derived (bare ?s - shelf) (not (stocked ?s)))
  (:derived (stocked ?s - shelf) (exists (?v - vessel) (on ?v ?s)))
  (:action shift
    :parameters (?v - vessel ?a ?b - shelf)
    :precondition (and (on ?v ?a) (not (= ?a ?b)) (imply (full ?v) (< (litres ?v) 9.5)))
    :effect (and (not (on ?v ?a)) (on ?v ?b) (increase (total-cost) (height ?b))))
  (:action drain
    :parameters (?s - shelf)
    :effect (forall (?v - vessel)
              (when (on ?v ?s) (and (not (full ?v)) (assign (litres ?v) 0))))))
"""
PROBLEM = """(define (problem tidy) (:domain cellar)
  (:objects ale - keg gin - bottle low - shelf)
  (:init (on gin low) (on ale low) (full ale) (on gin low) (not (lit))
         (= (litres ale) 7.5) (= (height top) 3) (= (total-cost) 0))
  (:goal (and (on ale top) (bare low)))
  (:metric minimize (total-cost)))
"""


def action(text, declarations="(:predicates (p ?x) (q ?x) (r)) (:functions (f) (g ?x))"):
    return parse_domain(f"(define (domain d) {declarations} (:action a {text}))").actions[0]


def test_a_problem_holds_constants_values_and_facts_in_order_without_repeats():
    problem = parse_problem(PROBLEM, parse_domain(DOMAIN))

    assert list(problem.objects) == ["top", "ale", "gin", "low"]
    assert problem.facts == (("on", "gin", "low"), ("on", "ale", "low"), ("full", "ale"))
    assert problem.values == {("litres", "ale"): 7.5, ("height", "top"): 3}


def test_effects_are_flattened():
    drain = parse_domain(DOMAIN).actions[1]
    context = Literal(("on", "?v", "?s")), (Variable("?v", ("vessel",)),)

    assert drain.effects == (
        Effect(Literal(("full", "?v"), False), *context),
        Effect(Update("assign", ("litres", "?v"), 0), *context),
    )
    assert drain.precondition == TRUE


def test_a_negated_derived_predicate_is_in_an_earlier_stratum():
    strata = parse_domain(DOMAIN).strata

    assert [[axiom.predicate for axiom in each] for each in strata] == [["stocked"], ["bare"]]


def test_total_cost_becomes_the_cost_of_actions():
    domain = parse_domain(DOMAIN)

    assert [each.cost for each in domain.actions] == [Fluent(("height", "?b")), 0]
    assert "total-cost" not in domain.functions
    assert parse_problem(PROBLEM, domain).domain is domain


@pytest.mark.parametrize(
    ("effect", "cost"),
    [
        ("(r)", 1),
        ("(increase total-cost 2.5)", 2.5),
        ("(and (increase (total-cost) 2) (increase (total-cost) 3))", Arithmetic("+", 2, 3)),
    ],
)
def test_an_action_costs_the_sum_of_its_increases_or_else_one(effect, cost):
    assert action(f":effect {effect}").cost == cost


@pytest.mark.parametrize("metric", ["", "(:metric minimize (total-time))"])
def test_steps_cost_one_unless_the_metric_is_total_cost(metric):
    text = PROBLEM.replace("(:metric minimize (total-cost))", metric)

    problem = parse_problem(text, parse_domain(DOMAIN))

    assert [each.cost for each in problem.domain.actions] == [1, 1]


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("()", "(and)"),
        ("(and (and (a) (and (b))) (a))", "(and (a) (b))"),
        ("(not (not (A)))", "(a)"),
        ("(imply (and (a) (b)) (or (c) (d)))", "(or (not (a)) (not (b)) (c) (d))"),
        ("(and (a) (not (or (b) (c))))", "(and (a) (not (b)) (not (c)))"),
        ("(not (exists (?x - t) (a ?x)))", "(forall (?x - t) (not (a ?x)))"),
        ("(forall () (a))", "(a)"),
        ("(not (< (f) (- 2)))", "(>= (f) (- 0 2))"),
        ("(= (+ 1 2 3) (f x))", "(= (+ (+ 1 2) 3) (f x))"),
        (
            "(exists (?x - t) (forall (?x - t) (a ?x)))",
            "(exists (?x - t) (forall (?x-2 - t) (a ?x-2)))",
        ),
        ("(or (exists (?x - t) (a ?x)) (b ?x))", "(or (exists (?x-2 - t) (a ?x-2)) (b ?x))"),
    ],
)
def test_conditions_are_normalised_even_without_a_domain(written, normal):
    assert str(parse_condition(written, None)) == normal


def test_renaming_never_captures_a_free_variable():
    condition = parse_condition("(exists (?x) (exists (?x) (a ?x ?x-2)))", None)

    assert free_variables(condition) == ["?x-2"]


def test_flattening_an_effect_shadows_no_variable():
    text = ":parameters (?x) :effect (when (exists (?x) (p ?x)) (forall (?x) (q ?x)))"

    (effect,) = action(text).effects

    assert len({"?x", effect.condition.variables[0].name, effect.variables[0].name}) == 3
    assert effect.change.atom == ("q", effect.variables[0].name)


def test_a_long_chain_of_conjunctions_is_not_deep():
    text = "".join(f"(and (p o{n}) " for n in range(5000)) + ")" * 5000

    assert len(parse_condition(text, None).parts) == 5000


def test_forms_survive_the_seams_between_megabytes():
    facts = [("p", f"{'o' * 300}{n}") for n in range(8000)]

    condition = parse_condition(f"(and {' '.join(f'(p {name})' for _, name in facts)})", None)

    assert [part.atom for part in condition.parts] == facts


RESAVED = {
    "upper case": lambda text: text.upper().encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "Latin-1 comment": lambda text: text.encode("latin-1"),
    "no space before variables": lambda text: text.replace(" ?", "?").encode(),
    "no space before types": lambda text: text.replace("- shelf", "-shelf").encode(),
    "no requirements": lambda text: text.replace("(:requirements :strips)", "").encode(),
    "wrong requirements": lambda text: text.replace(":strips", ":durative-actions").encode(),
    "misnamed domain": lambda text: text.replace(":domain cellar", ":domain attic").encode(),
    "Lisp package": lambda text: f'(in-package "PDDL")\n{text}'.encode(),
    "parentheses in comments": lambda text: text.replace("\n", " ; :-) ((\n").encode(),
    "declared equality": lambda text: text.replace(":predicates", ":predicates (= ?a ?b)").encode(),
}


@pytest.mark.parametrize("change", RESAVED)
def test_files_as_people_save_them_read_like_clean_ones(change, tmp_path):
    (tmp_path / "d").write_bytes(RESAVED[change](DOMAIN))
    (tmp_path / "p").write_bytes(RESAVED[change](PROBLEM))

    problem = read_problem(tmp_path / "p", read_domain(tmp_path / "d"))

    assert problem == parse_problem(PROBLEM, parse_domain(DOMAIN))


QUIRKS = """(define (domain quirks)
  (:predicates (near ?x ?x) (assign ?a ?b))
  (:types cart - thing cart - place)
  (:constants cart - cart 1 2)
  (:action go :effect (assign 1 2))
  (:action go :parameters (?x) :precondition (= ?x 1) :effect ()))"""


def test_names_may_repeat_where_real_files_repeat_them():
    domain = parse_domain(QUIRKS)

    assert len(domain.predicates["near"]) == 2
    assert domain.types["cart"] == ("thing", "place")
    assert domain.constants["cart"] == ("cart",)
    first, second = domain.alternatives["go"]
    assert first.effects == (Effect(Literal(("assign", "1", "2"))),)
    assert second.precondition == Literal(("=", "?x", "1"))


@pytest.mark.parametrize(
    ("domain_text", "problem_text"),
    [
        (DOMAIN, PROBLEM),
        (QUIRKS, "(define (problem p) (:objects cart - thing a - (either cart place)) (:goal ()))"),
    ],
)
def test_written_text_reads_back_as_the_same_model(domain_text, problem_text):
    problem = parse_problem(problem_text, parse_domain(domain_text))

    domain = parse_domain(format_domain(problem.domain))

    assert parse_problem(format_problem(problem), domain) == problem
