import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from ifalcon.cli import main
from ifalcon.recognition import reading

FILES = {
    "domain": """(define (domain LAMPS) (:predicates (near ?l) (lit ?l) (wired ?l))
      (:action APPROACH :parameters (?l) :effect (near ?l))
      (:action LIGHT :parameters (?l) :precondition (and (near ?l) (wired ?l))
        :effect (lit ?l)))""",
    "problem": """(define (problem hall) (:domain lamps) (:objects A B C D)
      (:init (wired A) (wired B) (wired C)) (:goal (and\n<HYPOTHESIS>\n)))""",
    "goals": "(LIT A),(LIT B)\n(LIT B), (LIT C)\n",
    "observed": "(APPROACH C)\n(LIGHT B)\n",
    "library": """(:library :version 1 :domain lamps)
      (:plan light-up :goal (lit ?l) :body ((approach ?l) (light ?l)))""",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*options, **texts):
        for name, text in (FILES | texts).items():
            Path(name).write_bytes(text.encode())
        words = ["recognize", "domain", "problem", "--goals", "goals", "--observed", "observed"]
        return CliRunner().invoke(main, [*words, *options], catch_exceptions=False)

    return run


@pytest.mark.parametrize("options", ["", "--library library", "--library library --no-model"])
def test_json_has_a_score_for_each_goal_and_the_positions_named(run, options):
    answer = json.loads(run("--json", *options.split()).stdout)

    assert list(answer) == ["scores", "best"]
    assert len(answer["scores"]) == 2
    assert answer["best"] == [1]


def test_the_report_has_the_goal_the_evidence_and_the_next_action(run):
    report = run("--library", "library").stdout

    assert report.splitlines()[1].startswith("*   1")
    assert "(light b): 2 steps nearer; light-up -> (lit b)" in report
    assert "next action: (light c)" in report


@pytest.mark.parametrize(
    "texts",
    [
        {"goals": "\ufeff\r\n(lit a) (lit b)\r\n  \r\n; the other\r\n(and (lit b) (lit c)),"},
        {"goals": "(lit a),(lit b),(lit a) ; (the first) one\r(lit b),\t(lit c) ;; (lit a)"},
        {"observed": "\n0: (approach c), (light b)\n\n; cost = 2 (unit cost)"},
        {"problem": FILES["problem"].replace("(and\n<HYPOTHESIS>\n)", "<hypothesis>")},
        {"problem": FILES["problem"].replace("<HYPOTHESIS>", "(lit d)") + "; <HYPOTHESIS>"},
    ],
)
def test_files_as_people_save_them_give_the_same_answer(run, texts):
    assert run("--json", **texts).stdout == run("--json").stdout


def test_what_stands_beside_the_placeholder_belongs_to_every_goal(run):
    problem = FILES["problem"].replace("<HYPOTHESIS>", "(near d) <HYPOTHESIS>")

    assert "(and (near d) (lit b) (lit c))" in run(problem=problem).stdout


def test_a_repeated_goal_keeps_its_position(run):
    assert json.loads(run("--json", goals=FILES["goals"] * 2).stdout)["best"] == [1, 3]


def test_an_unknown_action_among_others_is_reported_and_taken_for_noise(run):
    result = run("--json", observed=FILES["observed"] + "(dance)\n")

    assert result.stdout == run("--json").stdout
    assert "observed:3: taken for noise: the domain has no action 'dance'" in result.stderr


def test_it_says_so_if_nothing_was_observed(run):
    result = run("--json", observed="")

    assert json.loads(result.stdout)["best"] == [0, 1]
    assert "there is no observation" in result.stderr


def test_it_says_so_if_no_goal_can_be_reached(run):
    result = run("--json", goals="(lit d)")

    assert (result.exit_code, json.loads(result.stdout)) == (1, {"scores": [0], "best": []})


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"goals": "(lit a)\n\n(lid b)"}, "goals:3: unknown predicate 'lid'"),
        ({"goals": "(lit a)\n(lit e)"}, "goals:2: unknown object 'e'"),
        ({"goals": "(lit a)\n(lit b\n(lit c))"}, "goals:2: "),
        ({"goals": "Goals\n(lit a)"}, "goals:1: expected a condition"),
        ({"goals": "(lit a);(lit b)"}, "goals:1: this ';' may be a separator"),
        ({"goals": "\n"}, "goals: there is no goal"),
        ({"goals": "(lit a)\n" * 6}, "goals:6: there are more than 5 goals"),
        ({"observed": "(light a)\n" * 6}, "observed:6: there are more than 5 observations"),
        ({"observed": "(light a); (light b)"}, "observed:1: this ';' may be a separator"),
        ({"observed": "(light a)\nlight b"}, "observed:2: expected a step"),
        ({"observed": "(sail a b)\n(board c)"}, "observed:1: the domain has no action 'sail'"),
    ],
)
def test_bad_input_is_located(run, monkeypatch, texts, message):
    monkeypatch.setattr(reading, "MAX_GOALS", 5)
    monkeypatch.setattr(reading, "MAX_OBSERVATIONS", 5)
    result = run(**texts)

    assert result.exit_code == 2
    assert message in result.stderr


def test_without_a_model_it_asks_for_a_library(run):
    assert "--no-model needs --library" in run("--no-model").stderr
