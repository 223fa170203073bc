import json
from pathlib import Path

import pytest
import robots
from click.testing import CliRunner

from ifalcon import InputError, write_library
from ifalcon.cli import main
from ifalcon.report import format_report
from ifalcon.runtime import read_trace

SAMPLE = Path(__file__).parents[1] / "samples" / "trace-v1.jsonl"
TEXT = SAMPLE.read_text()
HEADER = TEXT.splitlines(keepends=True)[0]


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("trace").write_text(TEXT)
    Path("page").write_text("an earlier report")
    write_library(robots.library(robots.DELIVER), "robot.plans")
    write_library(robots.library("", "other"), "other.plans")
    return lambda words: CliRunner().invoke(main, ["report", *words.split()])


def test_the_page_is_the_same_however_the_trace_was_saved(report):
    Path("windows").write_text(TEXT + "\n", encoding="utf-8-sig", newline="\r\n")

    for name in ("trace", "windows"):
        assert report(f"{name} --library robot.plans --output {name}.html").exit_code == 0

    assert Path("trace.html").read_bytes() == Path("windows.html").read_bytes()
    assert "(:plan deliver" in Path("trace.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(define (domain d))", "trace:1: this is not an ifalcon trace"),
        (HEADER, "trace: the trace has no events"),
        (HEADER + "oops\n", "trace:2: this line is not an event"),
        (TEXT.replace('"body"', '"torso"'), "trace: event 5 of the trace lacks 'body'"),
        (TEXT.replace('"time": 0.0', '"time": "noon"'), "event 1 of the trace has a malformed"),
    ],
    ids=["pddl", "no events", "not json", "missing field", "wrong type"],
)
def test_a_bad_trace_is_named_and_nothing_is_written(report, text, message):
    Path("trace").write_text(text)

    result = report("trace --output page")

    assert (result.exit_code, Path("page").read_text()) == (2, "an earlier report")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("gone --output page", "gone: cannot read"),
        ("trace --output gone/page", "cannot write"),
        ("trace --output ./trace", "would replace its input"),
        ("trace --library robot.plans --output robot.plans", "would replace its input"),
        ("trace --library other.plans --output page", "of the domain 'robot', not 'other'"),
    ],
)
def test_bad_arguments_lose_nothing(report, words, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}

    result = report(words)

    assert result.exit_code == 2
    assert message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "value", [None, "x", -1, float("nan"), pytest.param(10**400, id="huge"), [[]], {"a": {}}]
)
def test_any_value_in_any_field_gives_a_page_or_an_input_error(value):
    events, refused = read_trace(SAMPLE), 0
    examples = {event["event"]: number for number, event in enumerate(events)}
    for number in examples.values():
        for field in events[number]:
            edited = [*events[:number], events[number] | {field: value}, *events[number + 1 :]]
            try:
                page = format_report(edited)
            except InputError:
                refused += 1
            else:
                assert json.loads(page.split('application/json">')[1].split("</script>")[0])
    assert refused
