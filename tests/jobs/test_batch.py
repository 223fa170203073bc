import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import batches
import problems
import pytest
from batches import FILES, contents, run, solve, summary
from judge import assert_valid

import ifalcon
from ifalcon.experiments import bundled


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    batches.prepare()


def solved_anew(output, **options):
    fresh = []
    solve(output, progress=lambda row, resumed: resumed or fresh.append(row.problem), **options)
    return fresh


def test_results_do_not_depend_on_the_workers():
    solve("here")
    with ThreadPoolExecutor(3) as executor:
        solve("threads", executor=executor)
    codes = [run("batch", f"--library known --output {n} --jobs {n}").exit_code for n in (1, 2)]

    assert codes == [0, 0]
    assert contents("here") == contents("threads") == contents("1") == contents("2")
    assert [(row["problem"], row["status"]) for row in summary("2")] == [
        (name, "solved") for name in FILES
    ]
    assert_valid("domain.pddl", "p8.pddl", Path("2/p8.plan").read_text())


def test_a_bad_problem_loses_only_itself_and_its_name_stays_text():
    Path("=1+1.pddl").write_text("(define (problem")

    result = run("batch", "=1+1.pddl gone.pddl --library known --output out")

    *good, bad, gone = summary("out")
    assert (result.exit_code, {row["status"] for row in good}) == (2, {"solved"})
    assert (bad["problem"], bad["status"], gone["status"]) == ("'=1+1.pddl", *["bad_input"] * 2)
    assert bad["message"].startswith("'=1+1.pddl:1: ")
    assert "6 solved, 2 bad input" in result.stderr


def test_a_line_break_in_a_name_starts_no_row():
    solve("out", ["gone\r=1+1"])

    assert [row["problem"] for row in summary("out")] == ["gone?=1+1"]


def test_a_plan_that_cannot_be_written_loses_only_itself():
    Path("out/p4.plan").mkdir(parents=True)

    failed = [row for row in solve("out") if row.status != "solved"]

    assert [(row.problem, row.status) for row in failed] == [("p4.pddl", "bad_input")]
    assert "p4.plan: cannot write" in failed[0].message
    Path("out/p4.plan").rmdir()
    assert solved_anew("out") == ["p4.pddl"]


def test_a_second_run_picks_up_where_the_first_stopped():
    def stop(row, _):
        if row.problem == FILES[1]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solve("out", progress=stop)
    assert [row["status"] for row in summary("out")] == ["solved"] * 2 + ["pending"] * 4

    assert solved_anew("out") == FILES[2:]
    solve("whole")
    assert contents("out") == contents("whole")


def test_what_has_changed_is_solved_again():
    solve("out")
    Path("p3.pddl").write_text(bundled.problem_text("warehouse", 3, seed=1))
    Path("out/p4.plan").unlink()
    Path("out/p5.plan").write_text("(lift")

    assert solved_anew("out", time_limit=60) == FILES[:3]
    assert solved_anew("out", seed=1) == FILES


def test_the_command_passes_on_the_time_for_improving():
    solve("out", improve=0.001)

    result = run("batch", "--library known --output out --improve 0.001")

    assert "6 problems (6 from an earlier run)" in result.stderr
    assert solved_anew("out") == FILES


def test_a_problem_that_ran_out_is_tried_again_under_other_limits():
    assert {row.status for row in solve("out", time_limit=0)} == {"out_of_budget"}
    assert solved_anew("out", time_limit=0) == []
    assert solved_anew("out") == FILES


def test_a_plan_stays_for_as_long_as_it_is_that_of_its_problem():
    solve("out")
    Path("p3.pddl").write_text(bundled.problem_text("warehouse", 9))

    solve("out", time_limit=0, seed=1)

    assert (Path("out/p3.plan").exists(), Path("out/p4.plan").exists()) == (False, True)


def test_problems_of_one_name_keep_their_own_plans():
    Path("more").mkdir()
    Path("more/p3.pddl").write_text(bundled.problem_text("warehouse", 9))

    rows = solve("out", ["p3.pddl", "more/p3.pddl"])

    assert [row.plan for row in rows] == ["p3.plan", "more/p3.plan"]
    assert ifalcon.validate(problems.problem("warehouse", 9), ifalcon.read_plan("out/more/p3.plan"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--output known", "known: cannot make a folder"),
        ("--output out --jobs 0", "--jobs"),
        ("--output out --jobs 2 --scheduler=", "not both"),
        ("--output out --scheduler=", "address is empty"),
    ],
)
def test_bad_options_are_refused(options, message):
    result = run("batch", options)

    assert (result.exit_code, message in result.stderr) == (2, True)


def test_an_address_within_one_process_never_reaches_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)

    result = run("batch", "--output out --scheduler inproc://127.0.0.1/1/1")

    assert (result.exit_code, "within one process" in result.stderr) == (2, True)
