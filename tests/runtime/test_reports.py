import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from judge import assert_valid
from robots import DELIVER, robot

from ifalcon import InputError, Trace
from ifalcon.cli import main
from ifalcon.experiments import bundled
from ifalcon.runtime import read_trace

SAMPLE = Path(__file__).parents[1] / "samples" / "trace-v1.jsonl"
RIVAL = "(:plan carry :goal (lies ?p ?r) :when (and (at ?here) (holding ?p)) :body ((put ?p ?r)))"


def of_kind(events, kind):
    return [event for event in events if event["event"] == kind]


def test_explain_gives_each_steps_basis_and_the_condition_that_a_rival_lacked():
    bot, _ = robot(DELIVER + RIVAL)
    job = bot.achieve("(lies p1 office)")
    bot.run_sync(job)
    text = job.explain()
    assert "not carry: (holding p1) does not hold" in text
    assert "(move hall lab) done: for (at lab), by searched steps" in text
    assert "for (lies p1 office), by written plan deliver ?p=p1 ?to=office ?from=lab" in text


def test_a_trace_holds_the_choices_and_enough_to_replay_the_beliefs(tmp_path):
    bot, begun = robot(DELIVER + RIVAL, retries=1)
    slips = [False, True]
    bot.does("grasp")(lambda *_: slips.pop(0))
    with Trace(tmp_path / "trace.jsonl") as trace:
        bot.listen(trace)
        job = bot.achieve("(lies p1 office)")
        bot.step()
        bot.observe("(smoke)")
        bot.run_sync(job)
    events = read_trace(tmp_path / "trace.jsonl")

    assert [event["action"] for event in of_kind(events, "action")] == begun
    first, *subgoals = of_kind(events, "plan")
    assert (first["plan"], first["depth"], first["source"]) == ("deliver", 1, "written")
    assert first["rejected"][0]["condition"] == "(holding p1)"
    assert len(of_kind(events, "plan-end")) == 1 + len(subgoals)
    assert of_kind(events, "outcome")[0]["sources"] == {"written": 3, "searched": 2}
    facts = dict.fromkeys(of_kind(events, "attempt")[0]["facts"], True)
    for event in events:
        facts |= event.get("changes", {})
    believed = {f"({' '.join(atom)})" for atom in bot.beliefs.facts}
    assert {atom for atom, truth in facts.items() if truth} == believed


def test_listening_changes_nothing_that_the_agent_does():
    quiet, heard = robot("", learner="default"), robot("", learner="default")
    events = []
    heard[0].listen(events.append)
    for bot, _ in (quiet, heard):
        assert bot.run_sync(bot.achieve("(and (lies p1 office) (at hall) (rang))"))
    assert quiet[1] == heard[1]
    assert len(of_kind(events, "learned")) >= len(heard[0].library) > 0


def test_the_first_version_still_opens_even_if_a_crash_cut_it_short(tmp_path):
    events = read_trace(SAMPLE)
    assert events[-1]["state"] == "succeeded"
    (tmp_path / "cut").write_text(SAMPLE.read_text()[:-9])
    assert read_trace(tmp_path / "cut") == events[:-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("(define)\n", "not an ifalcon trace"),
        ('{"format": "ifalcon-trace", "version": 2}\n', "upgrade"),
        ('{"format": "ifalcon-trace", "version": 1}\n[]\n', ":2: this line is not an event"),
    ],
)
def test_a_bad_trace_is_refused(tmp_path, text, message):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(InputError, match=message):
        read_trace(tmp_path / "bad")


def test_notebook_displays_keep_users_text_as_text():
    bot, _ = robot("(:plan <b>ring :goal (rang) :body ((ring)))", improvisers=())

    @bot.does("ring")
    def ring():
        raise ValueError("<script>")

    job = bot.achieve("(rang)")
    outcome = bot.run_sync(job)
    for shown in (job, outcome, bot.library, next(iter(bot.library))):
        html = shown._repr_html_()
        assert "&lt;" in html
        assert "<script>" not in html
        assert "<b>" not in html


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("d.pddl").write_text(bundled.domain_text("warehouse"))
    Path("p.pddl").write_text(bundled.problem_text("warehouse", 4))
    return lambda options: CliRunner().invoke(main, ["run", "d.pddl", "p.pddl", *options.split()])


def test_the_commands_plan_file_validates_with_the_worlds_actions_in_it(run):
    result = run("--fail-rate 0.6 --disturb-rate 0.3 --plan-file plan --trace trace --json")
    report, events = json.loads(result.stdout), read_trace("trace")
    assert (result.exit_code, report["status"]) == (0, "succeeded")
    assert report["failures"] > 0
    assert len(of_kind(events, "disturbance")) == report["disturbances"] > 0
    assert len(report["plan"]) == report["actions"] - report["failures"] + report["disturbances"]
    assert_valid("d.pddl", "p.pddl", Path("plan").read_text())


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("--fail-rate 1", 3),
        ("--time-limit 0", 3),
        ("--fail-rate 2", 2),
        ("--disturb-rate nan", 2),
        ("--trace no/such/folder", 2),
        ("--trace ./p.pddl", 2),
        ("--plan-file d.pddl", 2),
    ],
)
def test_the_command_ends_with_a_code_and_no_traceback(run, options, code):
    result = run(options)
    assert result.exit_code == code
    assert isinstance(result.exception, SystemExit)
