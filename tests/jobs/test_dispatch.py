import math
import multiprocessing
import os
import shutil
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import problems
import pytest

from ifalcon import InputError, Workers, format_library, learn
from ifalcon.jobs.dispatch import Dispatcher, Lost
from ifalcon.jobs.journal import Journal
from ifalcon.jobs.naming import problem_files

SPAWN = multiprocessing.get_context("spawn")


def results(executor, jobs):
    with Dispatcher(executor) as dispatcher:
        return dict(dispatcher.run(enumerate(jobs)))


@pytest.mark.parametrize("pool", [Workers, partial(ProcessPoolExecutor, mp_context=SPAWN)])
def test_a_job_that_kills_its_worker_loses_only_itself(pool):
    jobs = [partial(os._exit, 9) if n == 3 else partial(pow, n, 2) for n in range(12)]

    with pool(2) as executor:
        found = results(executor, jobs)

    assert found.pop(3) == Lost("WorkerDied: its worker ended with code 9")
    assert found == {n: n * n for n in range(12) if n != 3}


@pytest.mark.parametrize("threads", [0, 2])
def test_a_job_that_raises_loses_only_itself(threads):
    with ThreadPoolExecutor(2) as executor:
        found = results(executor if threads else None, [partial(math.sqrt, n) for n in (-1, 4)])

    assert (found[0].reason.startswith("ValueError"), found[1]) == (True, 2)


def test_a_job_that_fails_once_gets_a_second_try():
    with ThreadPoolExecutor(1) as executor:
        assert results(executor, [lambda divisors=[1, 0]: 1 // divisors.pop()]) == {0: 1}


class Deserted(Executor):
    """As Dask's when its scheduler dies: some jobs done, one cancelled, the rest never ending."""

    def __init__(self, done):
        self.done, self.taken = done, 0

    def submit(self, job):
        future, self.taken = Future(), self.taken + 1
        if self.taken <= self.done:
            future.set_result(job())
        elif self.taken == self.done + 1:
            future.cancel()
        return future


def test_jobs_are_lost_and_not_awaited_once_the_scheduler_is_gone():
    executor = Deserted(done=2)

    found = results(executor, [partial(pow, n, 2) for n in range(600)])

    assert [found.pop(0), found.pop(1)] == [0, 1]
    assert [type(each) for each in found.values()] == [Lost] * 598
    assert executor.taken < 600


def test_learning_goes_on_alone_once_the_scheduler_is_gone():
    tasks = [problems.problem("warehouse", size) for size in (3, 4)]

    training = learn(tasks, executor=Deserted(done=2), time_limit=None)

    assert format_library(training.library) == format_library(learn(tasks).library)


def test_a_journal_survives_a_torn_line(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "samples/journal-v1.jsonl", tmp_path)

    Journal(path).record("new", [1])

    entries = Journal(path).entries
    assert (list(entries), entries["p3"][3][1]) == (["p3", "new"], "solved")


def test_a_file_that_is_no_journal_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("mine")

    with pytest.raises(InputError, match="not a journal"):
        Journal(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["a/p1.pddl", "b/p2.pddl", "./a/p1.pddl", "domain.pddl"], ["p1", "p2"]),
        (["t/easy/p1.pddl", "t/hard/P1.pddl"], ["easy/p1", "hard/P1"]),
        (["p1.pddl", "p1.txt"], ["p1.pddl", "p1.txt"]),
    ],
)
def test_problems_get_names_that_tell_them_apart(paths, names):
    assert list(problem_files(paths, "domain.pddl")) == names
