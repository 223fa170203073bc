import io
import subprocess
import sys
import warnings
from fractions import Fraction
from itertools import pairwise

import problems
import pytest
from unified_planning import shortcuts as up
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.engines import SequentialPlanValidator
from unified_planning.io import PDDLReader
from unified_planning.test.examples import get_example_problems

import ifalcon
from ifalcon.adapters.unified_planning import Planner, convert, register
from ifalcon.experiments import bundled


def solve(problem, timeout=20, **params):
    register()
    with up.OneshotPlanner(name="ifalcon", params=params) as planner:
        return planner.solve(problem, timeout=timeout)


def assert_solved(problem, result):
    assert result.status is Status.SOLVED_SATISFICING, result.log_messages
    validator = SequentialPlanValidator()
    validator.skip_checks = True
    assert validator.validate(problem, result.plan).status


def read(name, size):
    texts = bundled.domain_text(name), bundled.problem_text(name, size)
    return PDDLReader().parse_problem_string(*texts)


def tour(names, kind="Place", fluent="Seen It", action="Go & See"):
    """A problem of visiting places along a one-way road."""
    place = up.UserType(kind)
    problem = up.Problem("A tour (of sorts)")
    seen = problem.add_fluent(fluent, p=place, default_initial_value=False)
    road = problem.add_fluent("road", a=place, b=place, default_initial_value=False)
    go = up.InstantaneousAction(action, X=place, x=place)
    go.add_precondition(up.And(seen(go.X), road(go.X, go.x)))
    go.add_effect(seen(go.x), True)
    problem.add_action(go)
    places = [problem.add_object(name, place) for name in names]
    problem.set_initial_value(seen(places[0]), True)
    for here, there in pairwise(places):
        problem.set_initial_value(road(here, there), True)
    problem.add_goal(seen(places[-1]))
    return problem


def counter(kind, step, goal):
    problem = up.Problem("counter")
    level = problem.add_fluent("level", kind, default_initial_value=0)
    fill = up.InstantaneousAction("fill")
    fill.add_precondition(up.LT(level, 9 * step))
    fill.add_increase_effect(level, step)
    problem.add_action(fill)
    problem.add_goal(goal(level))
    return problem


@pytest.mark.parametrize("name", bundled.NAMES)
def test_a_library_learned_from_pddl_solves_the_same_domain_here(name, tmp_path):
    ifalcon.write_library(problems.library(name), path := tmp_path / "learned.plans")
    problem = read(name, 12)

    result = solve(problem, library=path)

    assert_solved(problem, result)
    direct = ifalcon.solve(problems.problem(name, 12), problems.library(name))
    assert int(result.metrics["steps_from_plans"]) > 0.5 * direct.steps_from_plans > 0


def test_every_example_of_unified_planning_is_solved_or_refused_as_supports_says():
    solved = 0
    for name, example in get_example_problems().items():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = solve(example.problem)
        if not Planner.supports(example.problem.kind):
            assert result.status is Status.UNSUPPORTED_PROBLEM, name
            assert "not supported" in result.log_messages[0].message
        elif example.solvable:
            assert_solved(example.problem, result)
            solved += 1
        else:
            assert result.plan is None, name
    assert solved >= 20


@pytest.mark.parametrize(
    "words",
    [
        {},
        {"kind": "object", "fluent": "=", "action": "achieve"},
        {"kind": "?", "fluent": "not", "action": "(;"},
        {"fluent": "ROAD"},
    ],
)
def test_names_survive_whatever_they_are(words):
    names = ["Dock", "dock", "DOCK", "dock-2", "a b", "a_b", "?x", "-", "Zürich", "(1)", "1", "'\n"]
    problem = tour(names, **words)

    result = solve(problem)

    assert_solved(problem, result)
    assert [step.actual_parameters[1].object().name for step in result.plan.actions] == names[1:]
    assert all(step.action is problem.actions[0] for step in result.plan.actions)


def test_a_library_learned_from_converted_problems_can_be_saved_and_used(tmp_path):
    def lamps(count):
        lamp, problem = up.UserType("Lamp"), up.Problem()
        lit = problem.add_fluent("Is Lit?", lamp=lamp, default_initial_value=False)
        switch = up.InstantaneousAction("Switch (on)", lamp=lamp)
        switch.add_effect(lit(switch.lamp), True)
        problem.add_action(switch)
        for number in range(count):
            problem.add_goal(lit(problem.add_object(f"Lamp #{number}", lamp)))
        return problem

    training = ifalcon.learn([convert(lamps(count), "My Lamps") for count in (2, 3)])
    ifalcon.write_library(training.library, path := tmp_path / "lamps.plans")

    result = solve(problem := lamps(30), library=str(path))

    assert_solved(problem, result)
    assert result.metrics["steps_from_plans"] == "30"


def test_a_type_called_object_is_not_above_the_others():
    problem = tour(["a", "b"], kind="object")
    other = problem.add_object("other", up.UserType("thing"))

    converted = convert(problem)

    parameter = converted.domain.actions[0].parameters[0]
    assert parameter.types[0] not in converted.domain.supertypes(converted.objects[other.name])


def test_a_parameter_is_not_captured_by_a_variable_of_its_name():
    problem = tour(["a", "b", "c"])
    go, road = problem.actions[0], problem.fluent("road")
    x = up.Variable("x", go.x.type)
    go.add_precondition(up.Exists(road(x, go.x), x))

    assert_solved(problem, solve(problem))


def test_a_default_of_true_holds_wherever_it_is_not_denied():
    problem = tour(["a", "b", "c"])
    go = problem.actions[0]
    unlocked = problem.add_fluent("unlocked", p=go.x.type, default_initial_value=True)
    go.add_precondition(unlocked(go.x))
    assert_solved(problem, solve(problem))

    problem.set_initial_value(unlocked(problem.object("b")), False)
    assert solve(problem).status is Status.UNSOLVABLE_PROVEN


def test_a_goal_that_holds_has_the_empty_plan():
    result = solve(tour(["a"]))

    assert (result.status, result.plan.actions) == (Status.SOLVED_SATISFICING, [])


def test_limits_have_their_own_statuses():
    problem = read("warehouse", 30)

    assert solve(problem, timeout=0).status is Status.TIMEOUT
    assert solve(problem, memory_limit=1).status is Status.MEMOUT


@pytest.mark.parametrize(
    ("kind", "step", "goal", "status"),
    [
        (up.IntType(0, 6), 2, lambda level: up.GE(level, 6), Status.SOLVED_SATISFICING),
        (up.IntType(0, 5), 2, lambda level: up.GE(level, 5), Status.UNSOLVABLE_PROVEN),
        # In floats, three tenths are a little more than 0.3.
        (
            up.RealType(),
            Fraction(1, 10),
            lambda level: up.Equals(level, Fraction(3, 10)),
            Status.UNSOLVABLE_INCOMPLETELY,
        ),
        (
            up.RealType(),
            Fraction(1, 10),
            lambda level: up.GT(level, Fraction(3, 10)),
            Status.UNSOLVABLE_INCOMPLETELY,
        ),
    ],
)
def test_numbers_give_neither_a_false_proof_nor_a_false_plan(kind, step, goal, status):
    assert solve(counter(kind, step, goal)).status is status


def test_numbers_that_outgrow_a_float_give_no_false_proof():
    problem = counter(up.IntType(), 1, lambda level: up.GE(level, 6))
    power = problem.add_fluent("power", up.IntType(), default_initial_value=3)
    problem.actions[0].add_effect(power, power * power)
    problem.add_goal(up.GT(power + 1, power))

    assert solve(problem).status is Status.UNSOLVABLE_INCOMPLETELY


def test_a_numeric_problem_may_have_metrics_that_the_validator_refuses():
    problem = counter(up.IntType(), 1, lambda level: up.GE(level, 3))
    problem.add_quality_metric(up.MinimizeActionCosts({}))
    problem.add_quality_metric(up.MinimizeSequentialPlanLength())

    assert len(solve(problem).plan.actions) == 3


@pytest.mark.parametrize(
    ("quantifier", "status"),
    [(up.Forall, Status.SOLVED_SATISFICING), (up.Exists, Status.UNSOLVABLE_PROVEN)],
)
def test_a_type_that_only_a_quantifier_names_has_no_objects(quantifier, status):
    problem = tour(["a", "b"])
    ghost, other = (up.Variable(name, up.UserType("ghost")) for name in "gh")
    problem.add_goal(quantifier(up.Equals(ghost, other), ghost, other))

    assert solve(problem, seed="1", memory_limit="1e6", improve="0").status is status


def test_what_cannot_be_converted_is_named():
    stray, crowded = tour(["a"]), tour([f"p{number}" for number in range(50)])
    place = stray.user_type("Place")
    stray.add_goal(stray.fluent("Seen It")(up.Object("Atlantis", place)))
    crowded.add_fluent("apart", default_initial_value=True, **dict.fromkeys("abcd", place))
    huge = counter(up.IntType(), 10**400, lambda level: up.GE(level, 1))

    for problem, cause in [(stray, "'Atlantis'"), (crowded, "'apart'"), (huge, "too large")]:
        result = solve(problem)
        assert result.status is Status.UNSUPPORTED_PROBLEM
        assert cause in result.log_messages[0].message


def test_long_sums_are_taken_and_deep_nests_refused():
    long = counter(up.IntType(), 1, lambda level: up.GE(sum([level()] * 150), 300))
    assert_solved(long, solve(long))

    deep = tour(["a", "b"])
    goal = fact = deep.goals[0]
    for _ in range(40):
        goal = up.And(fact, up.Or(fact, goal))
    deep.add_goal(goal)
    assert solve(deep).status is Status.UNSUPPORTED_PROBLEM


def test_improving_follows_the_costs():
    problem = tour(["a", "b"])
    cheap = problem.actions[0].clone()
    cheap.name = "stroll"
    problem.add_action(cheap)
    for costs in ([9, 1], [1, 9]):
        problem.clear_quality_metrics()
        priced = dict(zip(problem.actions, costs, strict=True))
        problem.add_quality_metric(up.MinimizeActionCosts(priced))

        (step,) = solve(problem, improve=5).plan.actions

        assert priced[step.action] == 1


def test_what_goes_unused_is_named():
    problem, stream = tour(["a", "b"]), io.StringIO()

    with pytest.warns(UserWarning, match="not using plan|ignores heuristic") as caught:
        result = Planner(problems.library("warehouse")).solve(problem, len, output_stream=stream)

    assert_solved(problem, result)
    assert len(caught) == 2
    assert "the domain has no" in stream.getvalue()


def test_it_claims_no_optimality_and_registers_once():
    register()
    register()

    assert up.get_environment().factory.preference_list.count("ifalcon") == 1
    assert not Planner.satisfies(up.OptimalityGuarantee.SOLVED_OPTIMALLY)


def test_without_the_extra_the_error_names_it():
    code = "import sys; sys.modules['unified_planning'] = None\n"
    code += "import ifalcon.adapters.unified_planning"

    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)

    assert "ifalcon[up]" in result.stderr
