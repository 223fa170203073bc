"""A kill, a full disk or a second writer during a save loses nothing that was stored."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from robots import library, robot

from ifalcon import InputError, Trace, read_library, write_library
from ifalcon.jobs.journal import Journal
from ifalcon.memory import Memory
from ifalcon.runtime.trace import read_trace


def save_library(path, count):
    write_library(library(" ".join(f"(:plan p{n} :body ((a{n})))" for n in range(count))), path)


def save_checkpoint(path, count):
    agent, _ = robot()
    for _ in range(count):
        agent.achieve("(rang)")
    agent.save(path)


def save_memory(path, count):
    memory = Memory()
    memory.add_table({"x": range(count)}, range(count))
    memory.save(path)


def save_trace(path, count):
    with Trace(path) as trace:
        for number in range(count):
            trace({"event": "note", "number": number})


def save_journal(path, count):
    journal = Journal(path)
    for number in range(count):
        journal.record(f"p{number}", number)


# How to store so many items, and how to count those that are stored.
FORMATS = {
    "library": (save_library, lambda path: len(read_library(path))),
    "checkpoint": (save_checkpoint, lambda path: len(robot()[0].restore(path))),
    "memory": (save_memory, lambda path: len(Memory.load(path))),
    "trace": (save_trace, lambda path: len(read_trace(path))),
    "journal": (save_journal, lambda path: len(Journal(path).entries)),
}
# Once a file reaches its cap, the system fails the write, or by default kills the writer.
WRITER = """
import resource, runpy, signal, sys
module, name, path, ending = sys.argv[1:]
save, _ = runpy.run_path(module)["FORMATS"][name]
signal.signal(signal.SIGXFSZ, signal.SIG_DFL if ending == "kill" else signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
save(path, 300)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "stored"


@pytest.mark.parametrize("ending", ["kill", "full"])
@pytest.mark.parametrize("name", FORMATS)
def test_a_save_that_stops_halfway_loses_nothing(name, ending, path):
    pytest.importorskip("resource")
    save, count = FORMATS[name]
    save(path, 3)

    command = [sys.executable, "-B", "-c", WRITER, __file__, name, path, ending]
    result = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)

    if ending == "kill":
        assert result.returncode == -signal.SIGXFSZ
    else:
        assert f"InputError: {path}: cannot write the file" in result.stderr
        assert {each.name for each in path.parent.iterdir()} <= {"stored", ".stored.lock"}
    if name in ("trace", "journal"):  # All whole lines but the header.
        assert count(path) >= len(set(path.read_text().split("\n")[1:-1])) > 3
    else:
        assert count(path) == 3
    save(path, 200)
    assert count(path) == 200


@pytest.mark.parametrize("name", ["checkpoint", "memory"])
def test_of_two_saves_at_once_each_is_stored_whole(name, path, monkeypatch):
    save, count = FORMATS[name]

    def intrude(_):
        monkeypatch.undo()
        save(path, 50)
        assert count(path) == 50

    monkeypatch.setattr(os, "fsync", intrude)
    save(path, 3)

    assert count(path) == 3


def test_a_trace_in_use_refuses_a_second_writer(path):
    with Trace(path) as trace:
        trace({"event": "first"})
        with pytest.raises(InputError, match="another writer"):
            Trace(path)
        trace({"event": "second"})

    assert read_trace(path) == [{"event": "first"}, {"event": "second"}]


def test_two_writers_of_a_journal_both_append(path):
    writers = [Journal(path), Journal(path)]
    for number in range(4):
        writers[number % 2].record(str(number), number)

    assert list(Journal(path).entries.values()) == [0, 1, 2, 3]


def test_a_write_protected_file_is_not_replaced(path):
    save_library(path, 3)
    path.chmod(0o444)
    if os.access(path, os.W_OK):
        pytest.skip("this user may write any file")

    with pytest.raises(InputError, match="Permission denied"):
        save_library(path, 1)
    assert len(read_library(path)) == 3
