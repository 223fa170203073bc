import json
from pathlib import Path

import numpy as np
import pytest

from ifalcon.errors import InputError
from ifalcon.memory import Layer, Literal, Memory

SAMPLE = Path(__file__).parents[1] / "samples" / "memory-v1.npz"


def test_the_sample_of_version_1_opens():
    memory = Memory.load(SAMPLE)

    assert list(memory.traces()) == [
        (0, Layer.INHERITANCE, {"cliff": True}, {"verb": "stop"}),
        (2, Layer.TRAINING, {"at": ("room", 1), "charge": 0.5}, {"verb": "drive", "speed": 2}),
        (3, Layer.UNEXPECTED, {"charge": 9, "zip": 98178}, None),
    ]
    assert memory.capacity == 100
    assert memory.reflex({"cliff": True, "charge": 1}).id == 0
    assert memory.add({"zip": "unknown"}, {"verb": "wait"}) == 4


@pytest.mark.parametrize("method", ["graded", Literal("histogram", "absolute")])
@pytest.mark.parametrize("removed", [[], [3]])
def test_a_loaded_memory_goes_on_exactly_as_the_saved_one(method, removed, tmp_path):
    rng, memory = np.random.default_rng(0), Memory(method)
    steps = [({"x": rng.random(), "k": str(rng.integers(5))}, rng.random()) for _ in range(90)]

    def live(memory, steps):
        return [(memory.recall(state).action, memory.add(state, action)) for state, action in steps]

    live(memory, steps[:60])
    for trace_id in removed:
        memory.remove(trace_id)
    memory.save(tmp_path / "memory")

    assert live(Memory.load(tmp_path / "memory"), steps[60:]) == live(memory, steps[60:])


def test_a_removed_trace_leaves_nothing_in_the_file(tmp_path):
    memory = Memory()
    memory.add_table({"name": ["ann", "bob", "cy", "secret"]}, [1, 2, 3, 4])
    memory.remove(3)
    memory.save(tmp_path / "memory")

    assert b"secret" not in (tmp_path / "memory").read_bytes()


def test_an_empty_memory_with_a_custom_filter_asks_for_it_again(tmp_path):
    method = Literal(filter=lambda found: found.actions[0])
    Memory(method).save(tmp_path / "memory")

    with pytest.raises(InputError, match="custom filter"):
        Memory.load(tmp_path / "memory")
    assert len(Memory.load(tmp_path / "memory", method)) == 0


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"version": 2}, {}, "format version 2"),
        ({"format": "other"}, {}, "not a saved memory"),
        ({"next_id": 1}, {}, "damaged"),
        ({"columns": []}, {}, "damaged"),
        ({}, {"layers": np.uint8([0, 9, 3])}, "damaged"),
        ({}, {"ids": np.array([0, 2, {}])}, "damaged"),
    ],
)
def test_a_foreign_or_altered_file_is_refused(header, arrays, message, tmp_path):
    with np.load(SAMPLE) as sample:
        contents = dict(sample) | arrays
    text = json.dumps(json.loads(contents["header"].tobytes()) | header)
    np.savez(tmp_path / "bad.npz", **contents | {"header": np.frombuffer(text.encode(), np.uint8)})

    with pytest.raises(InputError, match=f"bad.npz: .*{message}"):
        Memory.load(tmp_path / "bad.npz")


def test_a_truncated_or_absent_file_is_refused(tmp_path):
    (tmp_path / "half").write_bytes(SAMPLE.read_bytes()[:700])

    with pytest.raises(InputError, match="damaged"):
        Memory.load(tmp_path / "half")
    with pytest.raises(InputError, match="cannot read"):
        Memory.load(tmp_path / "absent")
