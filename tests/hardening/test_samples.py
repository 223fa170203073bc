"""Each stored sample opens whole: what was read holds all that the file does."""

import json
from pathlib import Path

import numpy as np
import pytest
from robots import robot

from ifalcon import read_library
from ifalcon.jobs.journal import Journal
from ifalcon.memory import Memory
from ifalcon.plans.text import format_library
from ifalcon.runtime.trace import read_trace

SAMPLES = sorted((Path(__file__).parents[1] / "samples").iterdir())


def records(path):
    """Return the whole lines that follow the header."""
    return [json.loads(line) for line in path.read_text().split("\n")[1:-1]]


def arrays(path):
    with np.load(path) as archive:
        return {name: archive[name].tobytes() for name in archive}


def library(sample, _):
    return format_library(read_library(sample)), sample.read_text()


def trace(sample, _):
    return read_trace(sample), records(sample)


def journal(sample, copy):
    copy.write_bytes(sample.read_bytes())
    return Journal(copy).entries, dict(records(sample))


def settled(path):
    """Return a checkpoint without what the action in flight, a move, leaves in doubt."""
    record = json.loads(path.read_text())
    (job,) = record["jobs"]
    del record["unknown"], job["state"], job["in_flight"]["doubt"]
    job.setdefault("failures", [])
    return record | {"facts": set(record["facts"]) - {"(at hall)"}}


def checkpoint(sample, copy):
    agent, _ = robot(facts=())
    agent.restore(sample)
    agent.save(copy)
    return settled(copy), settled(sample)


def memory(sample, copy):
    Memory.load(sample).save(copy)
    return arrays(copy), arrays(sample)


OPENERS = {each.__name__: each for each in (library, trace, journal, checkpoint, memory)}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_sample_opens_whole(sample, tmp_path):
    read, stored = OPENERS[sample.name.partition("-")[0]](sample, tmp_path / "copy")

    assert read
    assert read == stored
