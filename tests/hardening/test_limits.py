"""Input past a limit of docs/limits.md is refused by a process with little memory and time."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("resource")

SAMPLES = Path(__file__).parents[1] / "samples"
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]) << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
import ifalcon, ifalcon.cli
try:
    exec(sys.argv[2])
except ifalcon.InputError as error:
    print("error:", error, file=sys.stderr)
    sys.exit(2)
"""
GOOD = {
    "domain": "(define (domain d) (:predicates (p)) (:action a :effect (p)))",
    "problem": "(define (problem p) (:domain d) (:goal (p)))",
    "plan": "(a)",
    "goals": "(p)",
    "table": "x,y\n1,2\n",
}
COMMANDS = {
    "domain": "validate bad problem plan",
    "problem": "validate domain bad plan",
    "plan": "validate domain problem bad",
    "library": "plans bad",
    "goals": "recognize domain problem --goals bad --observed plan",
    "observations": "recognize domain problem --goals goals --observed bad",
    "examples": "recall bad table --target y",
    "queries": "recall table bad --target y",
    "trace": "report bad --output page.html",
}
READERS = {name: f"ifalcon.cli.main({line.split()})" for name, line in COMMANDS.items()} | {
    "checkpoint": "ifalcon.Agent(ifalcon.read_domain('domain')).restore('bad')",
    "journal": "from ifalcon.jobs.journal import Journal; assert not Journal('bad').entries",
    "memory": "from ifalcon.memory import Memory; Memory.load('bad')",
}
LIBRARY = "(:library :version 1 :domain d)"
TRACE = '{"format": "ifalcon-trace", "version": 1}\n'
DEEP = "(not " * 100_000
VARIABLES = " ".join(f"?x{number}" for number in range(201))
ATOMS = " ".join(f"(p{number})" for number in range(1001))


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.fixture
def bad(tmp_path):
    for name, text in GOOD.items():
        (tmp_path / name).write_text(text)
    return tmp_path / "bad"


def read(reader, bad, megabytes=1000):
    return subprocess.run(
        [sys.executable, "-c", CAPPED, str(megabytes), READERS[reader]],
        cwd=bad.parent,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Each thread reserves memory.
        capture_output=True,
        text=True,
    )


def assert_refused(reader, bad, message):
    result = read(reader, bad)
    assert (result.returncode, result.stderr[:10]) == (2, "error: bad"), result.stderr
    assert message in result.stderr


@pytest.mark.parametrize("reader", [name for name in READERS if name != "memory"])
def test_a_huge_file_is_refused_unread(reader, bad):
    bad.touch()
    os.truncate(bad, 2**31)  # Sparse, so it takes no room.
    limit = 32 if reader in ("library", "goals", "observations") else 256

    assert_refused(reader, bad, f"larger than {limit} MB")


def test_an_endless_stream_is_refused(bad):
    bad.symlink_to("/dev/zero")

    assert_refused("library", bad, "larger than 32 MB")


PAST_A_LIMIT = [
    ("domain", DEEP, "nested more than 60"),
    ("domain", f"(define (domain d) (:action a :parameters ({VARIABLES})))", "200 variables"),
    ("problem", DEEP, "nested more than 60"),
    ("plan", "(" * 100_000, "expected a step"),
    ("library", LIBRARY + DEEP, "nested more than 60"),
    ("library", LIBRARY + "(:plan a)" * 50_001, "50,000 plans"),
    ("library", f"{LIBRARY} (:plan a :when (and {ATOMS}) :body ())", "1,000 conditions"),
    ("library", f"{LIBRARY} (:plan a :when (p {VARIABLES}) :body ())", "200 variables"),
    ("goals", DEEP, "nested more than 60"),
    ("goals", "(p)\n" * 10_001, "10,000 goals"),
    ("observations", "(a)\n" * 100_001, "100,000 observations"),
    ("examples", "y," + ",".join(f"x{number}" for number in range(10_000)), "10,000 columns"),
    ("examples", f"x,y\n{'a' * 131_073},1\n", "131072"),
    ("examples", "title\n" * 50 + GOOD["table"], "no column 'y'"),
    ("trace", f'{TRACE}{{"event": {nested(60)}}}\n', "nested more than 60"),
    ("trace", f"{TRACE}{nested(100_000)}\n", "nested more than 60"),
    ("checkpoint", nested(61), "nested more than 60"),
    ("checkpoint", "9" * 100_000, "not an ifalcon checkpoint"),
]


@pytest.mark.parametrize(
    ("reader", "text", "message"), PAST_A_LIMIT, ids=[f"{r}, {m}" for r, _, m in PAST_A_LIMIT]
)
def test_input_past_a_limit_is_refused(reader, text, message, bad):
    bad.write_text(text)

    assert_refused(reader, bad, message)


def test_a_journals_deep_entries_are_passed_over(bad):
    header = '{"format": "ifalcon-journal", "version": 1}'
    bad.write_text(f'{header}\n["a", {nested(60)}]\n["b", {nested(100_000)}]')

    assert read("journal", bad).returncode == 0


def test_a_memory_that_would_unpack_past_its_limit_is_refused(bad):
    with zipfile.ZipFile(bad, "w") as archive:
        archive.writestr("values.npy", "")
        archive.getinfo("values.npy").file_size = 9 * 2**30

    assert_refused("memory", bad, "larger than 8 GB")


def test_a_memory_with_a_deep_header_is_refused(bad):
    with np.load(SAMPLES / "memory-v1.npz") as sample, bad.open("wb") as file:
        text = sample["header"].tobytes().replace(b'"room"', nested(60).encode())
        np.savez(file, **dict(sample) | {"header": np.frombuffer(text, np.uint8)})

    assert_refused("memory", bad, "damaged")


def test_running_out_of_memory_within_the_limits_is_said_plainly(bad):
    bad.write_text("ab " * 12_000_000)

    result = read("domain", bad, megabytes=500)

    assert (result.returncode, result.stderr[:20]) == (3, "error: out of memory")
