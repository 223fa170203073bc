import json
import os
import subprocess
import sys
from pathlib import Path

import problems
import pytest
from click.testing import CliRunner
from judge import assert_valid

import ifalcon
from ifalcon.cli import main
from ifalcon.experiments import bundled


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("domain.pddl").write_text(bundled.domain_text("warehouse"))
    for size in (3, 4, 5, 6, 7, 30):
        Path(f"p{size}.pddl").write_text(bundled.problem_text("warehouse", size))
    ifalcon.write_library(problems.library("warehouse"), "known.plans")


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_learn_solve_and_validate_work_together():
    learned = run(
        "learn domain.pddl domain.pddl p3.pddl p4.pddl p5.pddl p6.pddl p7.pddl --library new"
    )
    solved = run("solve domain.pddl p30.pddl --library new --plan-file plan")

    assert (learned.exit_code, learned.stdout) == (0, "")
    assert "of 1 held out" in learned.stderr
    assert (solved.exit_code, solved.stdout) == (0, Path("plan").read_text())
    assert_valid("domain.pddl", "p30.pddl", solved.stdout)
    assert run("validate domain.pddl p30.pddl plan").exit_code == 0


def test_json_says_where_the_steps_came_from():
    plans = json.loads(run("solve domain.pddl p5.pddl --library known.plans --json").stdout)
    search = json.loads(run("solve domain.pddl p5.pddl --json").stdout)

    assert (plans["status"], plans["steps_from_search"]) == ("solved", 0)
    assert plans["cost"] == plans["steps_from_plans"] == len(plans["plan"])
    assert (search["steps_from_plans"], search["steps_from_search"]) == (0, len(search["plan"]))


def test_solve_changes_the_library_only_with_learn():
    ifalcon.write_library(ifalcon.Library("warehouse"), "empty")
    before = Path("empty").read_bytes()

    run("solve domain.pddl p6.pddl --library empty")
    assert Path("empty").read_bytes() == before
    run("solve domain.pddl p6.pddl --library empty --learn")
    answer = run("solve domain.pddl p6.pddl --library empty --json")
    assert json.loads(answer.stdout)["steps_from_search"] == 0


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("domain.pddl impossible.pddl", 1, "unsolvable"),
        ("domain.pddl missing.pddl", 2, "missing.pddl: cannot read"),
        ("domain.pddl p3.pddl --library missing", 2, "missing: cannot read"),
        ("domain.pddl p3.pddl --library other", 2, "other: this library is for the domain 'x'"),
        ("domain.pddl p3.pddl --learn", 2, "--learn needs --library"),
        ("domain.pddl p3.pddl --time-limit nan", 2, "not a number"),
        ("domain.pddl p30.pddl --time-limit 0", 3, "out of time"),
        ("domain.pddl p30.pddl --memory-limit 1", 3, "out of memory"),
    ],
)
def test_exit_codes_tell_the_endings_apart(arguments, code, message):
    Path("other").write_text("(:library :version 1 :domain x)")
    Path("impossible.pddl").write_text(
        """(define (problem p) (:domain warehouse) (:objects c - crate)
        (:init (hook-free) (uncovered c) (on-floor c)) (:goal (on c c)))"""
    )

    result = run(f"solve {arguments}")

    assert (result.exit_code, result.stdout) == (code, "")
    assert message in result.stderr


def test_after_an_edit_the_plans_that_no_longer_fit_are_named_and_kept():
    Path("domain.pddl").write_text(
        Path("domain.pddl").read_text().replace("lower-to-floor", "drop")
    )

    solved = run("solve domain.pddl p5.pddl --library known.plans")
    run("learn domain.pddl p4.pddl p5.pddl --library known.plans")

    assert "the domain has no action 'lower-to-floor'" in solved.stderr
    assert_valid("domain.pddl", "p5.pddl", solved.stdout)
    assert {"(lower-to-floor ?crate)", "(drop ?crate)"} <= {
        str(plan.body[-1]) for plan in ifalcon.read_library("known.plans")
    }


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def test_no_hash_decides_a_library_or_a_plan():
    code = """if True:
        import ifalcon
        domain = ifalcon.read_domain("domain.pddl")
        small = [ifalcon.read_problem(f"p{size}.pddl", domain) for size in (3, 4, 5)]
        library = ifalcon.learn(small).library
        big = ifalcon.read_problem("p7.pddl", domain)
        print(ifalcon.format_library(library), ifalcon.solve(big, library), ifalcon.solve(big))
    """

    assert python(code, PYTHONHASHSEED="1") == python(code, PYTHONHASHSEED="2")


def test_solving_by_plans_imports_nothing_heavy():
    code = """if True:
        import sys
        from ifalcon.cli import main
        main("solve domain.pddl p30.pddl --library known.plans".split(), standalone_mode=False)
        print(sorted({"numpy", "numba", "rich", "asyncio"}.intersection(sys.modules)))
    """

    assert python(code).endswith("[]\n")


def test_the_demo_shows_plans_and_both_attempts():
    result = run("demo --size 60 --time-limit 1")

    assert result.exit_code == 0
    assert "on-by-lower" in result.stdout
    assert ", 0 from search" in result.stdout


def test_the_plan_file_never_replaces_an_input():
    before = Path("p3.pddl").read_text()

    assert run("solve domain.pddl p3.pddl --plan-file p3.pddl").exit_code == 2
    assert Path("p3.pddl").read_text() == before
