"""The small readers: goals, observations, traces, checkpoints, journals and memories' headers."""

import contextlib
from pathlib import Path

import numpy as np

from fuzz.library import LIBRARY
from fuzz.pddl import CONDITION, PLAN, STEPS, SYNTAX, TASK
from fuzz.readers import Reader, Syntax, forms, reread, saved
from ifalcon import InputError, Recognizer, demonstrations_from_trace, parse_library
from ifalcon.jobs.journal import Journal
from ifalcon.memory import Memory
from ifalcon.recognition.reading import parse_goals, parse_observations
from ifalcon.report import format_report
from ifalcon.runtime.trace import read_trace
from tests.robots import DOMAIN, robot

SAMPLES = Path(__file__).parents[1] / "tests" / "samples"
ARRAYS = dict(np.load(SAMPLES / "memory-v1.npz"))
GOALS = f"(R),(p k)\n\n(not (p i)), (s j) ; comment\n{CONDITION}\n"
VALUES = r"""null true false 0 1 -1 2.5 99 1e999 NaN "" "x" "()" "(rang)" "\ud800" [] {} [[]] ["x"]
    {"x":1} {"(rang)":[]} "open-minded" "waiting" "done" "learned" "recall" "observed" "literal" """
JSON = Syntax(
    r'\[[^][{}]*\]|\{[^][{}]*\}|"(?:[^"\\]|\\.)*"|[-\w.]+',
    [*VALUES.split(), "9" * 400],
    ["{new}"] * 6 + ["[{old}]", "{old}, {new}"],
)
LINES = Syntax(r".*\n", ["\n"], ["", "{old}{new}"])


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


def check_trace(text):
    with saved(text) as path:
        with contextlib.suppress(InputError):
            demonstrations_from_trace(path, DOMAIN)
        format_report(read_trace(path)).encode()


def check_checkpoint(text):
    agent, _ = robot(facts=(), improvisers=())
    with saved(text) as path:
        for job in agent.restore(path):
            if job.in_doubt:
                job.resolve(False)
        for _ in range(10):
            agent.step()
        agent.save(path)
        reread(robot()[0].restore, path)


def check_journal(text):
    with saved(text) as path:
        Journal(path).record("new", 1)
        assert Journal(path).entries["new"] == 1


def check_memory(text):
    with saved("") as path:
        with path.open("wb") as file:
            np.savez(file, **ARRAYS | {"header": np.frombuffer(text.encode(), np.uint8)})
        memory = Memory.load(path)
        memory.recall({"charge": 1}).explain()
        memory.add({"charge": 2}, layer="unexpected")
        memory.save(path)
        assert len(reread(Memory.load, path)) == len(memory)


def stored(check, name):
    text = (SAMPLES / name).read_text("utf-8")
    return Reader(check, text, [JSON, JSON, JSON, LINES, *forms(text)])


READERS = [
    Reader(check_goals, GOALS, SYNTAX),
    Reader(check_observations, PLAN, SYNTAX),
    stored(check_trace, "trace-v1.jsonl"),
    stored(check_checkpoint, "checkpoint-v1.json"),
    stored(check_journal, "journal-v1.jsonl"),
    Reader(check_memory, ARRAYS["header"].tobytes().decode(), [JSON]),
]
