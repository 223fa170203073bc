import math

import psutil
import pytest

from ifalcon.search import budget as module
from ifalcon.search import compilation
from ifalcon.search.budget import Budget
from ifalcon.search.runner import Runner


@pytest.fixture
def clock(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(module, "perf_counter", lambda: now[0])
    return now


def test_time_runs_out_only_where_there_is_a_limit(clock):
    limited, unlimited = Budget(2), Budget()
    clock[0] += 1.5
    assert (limited.remaining, limited.exhausted) == (0.5, False)
    clock[0] += 1.5
    assert (limited.remaining, limited.exhausted) == (0, True)
    assert (unlimited.remaining, unlimited.exhausted) == (math.inf, False)


def test_a_portion_ends_no_later_than_its_parent(clock):
    parent = Budget(5)
    assert [parent.portion(seconds).remaining for seconds in (2, 9, None)] == [2, 5, 5]


def test_uncharged_time_is_announced_and_costs_no_relative_anything(clock):
    said = []
    parent = Budget(5, notify=said.append)
    child = parent.portion(2)
    with child.uncharged("compiling"), parent.uncharged():
        clock[0] += 60
    assert said == ["compiling"]
    assert (parent.remaining, child.remaining, parent.portion(1).remaining) == (5, 2, 1)


def test_the_memory_limit_is_for_the_whole_process():
    assert Budget(memory_mb=1).exhausted
    roomy = Budget(memory_mb=2**20)
    assert not roomy.exhausted
    assert not roomy.portion(1).affords(2**41)
    assert roomy.exhausted


def test_kernels_stay_interpreted_where_numba_would_not_fit(monkeypatch):
    loads = []
    monkeypatch.setattr(compilation, "compiled", lambda *_: loads.append(1))
    tight = Budget(memory_mb=psutil.Process().memory_info().rss / 2**20 + 50)

    Runner().prepare((), tight, 10**12)
    assert (loads, tight.exhausted) == ([], False)
    Runner().prepare((), Budget(), 10**12)
    assert loads
