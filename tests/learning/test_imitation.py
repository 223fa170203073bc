import json
import random
from pathlib import Path

import problems
import pytest
from click.testing import CliRunner

import ifalcon
from ifalcon.agent.rehearsal import Stage
from ifalcon.cli import main
from ifalcon.experiments import bundled
from ifalcon.learning.demonstrations import sift
from ifalcon.learning.pruning import rehearse
from ifalcon.pddl import format_domain, format_plan
from ifalcon.search.budget import Budget

SIZES = range(3, 13)


def solution(name, size):
    return ifalcon.solve(problems.problem(name, size), problems.library(name)).steps


def wandering(problem, steps, rng):
    """Return a solution in which steps are taken and then undone, all along the way."""
    stage, longer = Stage(problem), []
    for step in steps:
        state, mark = set(stage.beliefs.facts), stage.beliefs.mark()
        stage.dynamics.apply(away := rng.choice(stage.dynamics.options()))
        for back in stage.dynamics.options():
            deletes, adds = stage.dynamics.changes(back)
            if set(stage.beliefs.facts).difference(deletes).union(adds) == state:
                longer += [away, back]
                break
        stage.beliefs.undo(mark)
        stage.dynamics.apply(step)
        longer.append(step)
    return longer


def large_cost(name, library):
    """The cost of a large problem by plans and routes alone, with nothing to shorten it."""
    trial = rehearse(Stage(problems.problem(name, 40)), library, Budget())
    assert trial.solved
    return trial.cost


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("domain.pddl").write_text(bundled.domain_text("warehouse"))
    Path("shown").mkdir()
    for size in SIZES:
        Path(f"p{size}.pddl").write_text(bundled.problem_text("warehouse", size))
        Path(f"shown/p{size}.plan").write_text(format_plan(solution("warehouse", size), 0))


def learn(options="--demonstrations shown"):
    files = " ".join(f"p{size}.pddl" for size in SIZES)
    line = f"learn domain.pddl {files} --library new {options}"
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.mark.parametrize("name", bundled.NAMES)
def test_wandering_demonstrations_teach_direct_plans_with_no_practice(name, monkeypatch):
    rng, shown = random.Random(0), []
    for size in SIZES:
        problem, direct = problems.problem(name, size), solution(name, size)
        shown.append(ifalcon.Demonstration(problem, wandering(problem, direct, rng)))
        assert len(shown[-1].steps) > 1.5 * len(direct)
    monkeypatch.setattr("ifalcon.learning.training.Practice", None)

    library = ifalcon.learn(demonstrations=shown).library

    assert large_cost(name, library) <= 1.15 * large_cost(name, problems.library(name))


def test_an_invalid_demonstration_is_reported_with_its_step_and_the_rest_are_used(folder):
    lines = Path("shown/p4.plan").read_text().splitlines()
    Path("shown/p4.plan").write_text("\n".join(["; twice", lines[0], *lines]))
    Path("shown/p5.plan").write_text("first lift the crate")

    result = learn()

    assert result.exit_code == 0
    assert f"shown/p4.plan:3: step 2, {lines[0]}: the precondition" in result.stderr
    assert "shown/p5.plan:1: expected a step" in result.stderr
    assert "learned from 8 demonstrations" in result.stderr
    assert large_cost("warehouse", ifalcon.read_library("new"))


def test_a_demonstration_that_stops_short_is_rejected():
    problem, steps = problems.problem("warehouse", 4), solution("warehouse", 4)
    shown = [ifalcon.Demonstration(problem, steps[:-1], "short"), (problem, steps, "whole")]

    training = ifalcon.learn(demonstrations=[ifalcon.Demonstration(*each) for each in shown])

    (fault,) = training.rejected
    assert str(fault).startswith(f"short: after step {len(steps) - 1}, the goal")


def test_steps_may_be_text_or_tuples_in_any_case():
    problem, steps = problems.problem("warehouse", 4), solution("warehouse", 4)
    loud = [tuple(map(str.upper, step.atom)) for step in steps]
    forms = [format_plan(steps, 0), list(map(str, steps)), loud, ["lift it"]]

    valid, (fault,) = sift(ifalcon.Demonstration(problem, each, "told") for each in forms)

    assert [list(found) for _, found in valid] == [list(steps)] * 3
    assert str(fault).startswith("told:1: expected a step")


def test_plan_files_are_found_by_either_name_in_any_case(folder):
    Path("shown/p3.plan").rename("shown/P3.PLAN")
    Path("shown/p4.plan").rename("shown/warehouse-4-0.plan")
    Path("shown/p5.plan").unlink()

    result = learn()

    assert "learned from 9 demonstrations" in result.stderr
    assert "no demonstration for 1 problem; the first would be p5.plan" in result.stderr


@pytest.mark.parametrize(("where", "cause"), [(".", "no valid demo"), ("gone", "no such folder")])
def test_without_demonstrations_nothing_is_learned(folder, where, cause):
    result = learn(f"--demonstrations {where}")

    assert (result.exit_code, Path("new").exists()) == (2, False)
    assert cause in result.stderr


def test_a_bad_problem_costs_learning_only_that_problem(folder):
    Path("p3.pddl").write_text("(define (problem")

    result = learn("")

    assert (result.exit_code, "error: p3.pddl:1" in result.stderr) == (2, True)
    assert large_cost("warehouse", ifalcon.read_library("new"))


def record(size, rate):
    ifalcon.write_library(problems.library("warehouse"), "known")
    line = f"run domain.pddl p{size}.pddl --library known --trace {size}.jsonl"
    result = CliRunner().invoke(main, f"{line} --fail-rate {rate} --disturb-rate {rate}".split())
    assert result.exit_code == 0
    return f"{size}.jsonl"


@pytest.mark.parametrize("rate", [0, 0.1])
def test_traces_teach_even_where_the_world_interfered(folder, rate):
    domain = problems.domain("warehouse")
    traces = [record(size, rate) for size in SIZES]
    shown = [each for path in traces for each in ifalcon.demonstrations_from_trace(path, domain)]

    training = ifalcon.learn(demonstrations=shown)

    assert len(shown) > len(traces) if rate else len(shown) == len(traces)
    assert training.rejected == ()
    found = ifalcon.solve(problems.problem("warehouse", 25), training.library, time_limit=20)
    assert found.steps_from_plans > 0.8 * len(found.steps) > 0


def test_a_trace_of_another_domain_or_with_a_broken_event_is_refused(folder):
    path = Path(record(3, 0))
    with pytest.raises(ifalcon.InputError, match="domain 'warehouse', not 'courier'"):
        ifalcon.demonstrations_from_trace(path, problems.domain("courier"))

    path.write_text(path.read_text() + json.dumps({"event": "attempt", "agent": "a"}) + "\n")
    with pytest.raises(ifalcon.InputError, match=r"event \d+: a field .*domain"):
        ifalcon.demonstrations_from_trace(path, problems.domain("warehouse"))


def watched(name, size, told):
    """Return what an onlooker sees of a solution, if told so many arguments of each action."""
    problem, steps = problems.problem(name, size), solution(name, size)
    stage, kinds = Stage(problem), {}
    states = [list(stage.beliefs.facts)]
    for step in steps:
        stage.dynamics.apply(step)
        states.append(list(stage.beliefs.facts))
    for each, (kind,) in problem.objects.items():
        kinds.setdefault(kind, []).append(each)
    actions = [step.atom[: 1 + told] for step in steps]
    return ifalcon.StateTrace(states, actions, str(problem.goal), kinds)


@pytest.mark.parametrize("name", bundled.NAMES)
def test_states_and_actions_teach_plans_that_work_in_the_real_domain(name):
    domain, shown = ifalcon.demonstrations_from_states([watched(name, n, 9) for n in SIZES], name)
    training = ifalcon.learn(demonstrations=shown)
    large = ifalcon.parse_problem(bundled.problem_text(name, 30), domain)

    found = ifalcon.solve(large, training.library, time_limit=20)

    assert training.rejected == ()
    assert found.steps_from_plans >= 60
    assert ifalcon.validate(problems.problem(name, 30), found.steps)
    assert ifalcon.parse_domain(format_domain(domain)).alternatives.keys() == set(
        domain.alternatives
    )


def test_objects_that_an_action_does_not_name_are_filled_in():
    rooms = ["hall", "den", "attic", "hall"]
    trace = ifalcon.StateTrace([f"(at {r})" for r in rooms], [("go", r) for r in rooms[1:]])

    _, (shown,) = ifalcon.demonstrations_from_states([trace._replace(goal="(at hall)")])

    assert shown.steps == [("go", "den", "hall"), ("go", "attic", "den"), ("go", "hall", "attic")]


@pytest.mark.parametrize(
    ("trace", "message"),
    [
        ((["(a)"], "(go)"), "trace 1: there are 1 actions and 1 states"),
        ((["(a)", "(a b)"], "(go)"), "'a' has 1 arguments here, and 0 before"),
        ((["(a ?x)", "(b)"], "(go)"), r"\?x is a variable"),
        ((["(a)", "b"], "(go)"), "trace 1, state 1"),
        ((["(a)", "(b)"], "(go)", "(c)"), "trace 1, goal"),
    ],
)
def test_a_malformed_state_trace_is_refused(trace, message):
    with pytest.raises(ifalcon.InputError, match=message):
        ifalcon.demonstrations_from_states([ifalcon.StateTrace(*trace)])
