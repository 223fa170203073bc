import numpy as np
import pytest

from ifalcon.memory import Memory, calibration
from ifalcon.memory.compiled import CompiledNumbers
from ifalcon.memory.graded import GradedNumbers


def houses(rng, count):
    area, rooms = rng.lognormal(7, 0.5, count), rng.integers(1, 6, count).astype(float)
    district = rng.integers(40, size=count)
    prices = area * (1 + district % 5) * rng.lognormal(rooms / 9, 0.1)
    area[rng.random(count) < 0.005] = np.nan
    rooms[rng.random(count) < 0.2] = np.nan
    names = np.array([f"d{n}" for n in district], object)
    return {"area": area, "rooms": rooms, "district": names, "flat": np.ones(count)}, prices


@pytest.mark.parametrize("seed", range(4))
def test_the_compiled_steps_agree_with_the_plain_ones(seed):
    rng, memory = np.random.default_rng(seed), Memory()
    memory.add_table(*houses(rng, 1200))
    memory.calibrate()
    memory.add({"area": 900.0, "pool": True}, 5000.0)  # An attribute that comes after calibration.
    probes, _ = houses(rng, 300)
    probes["area"][:4], probes["district"][4] = [np.nan, 0, -1e99, 1e99], "new"
    probes["pool"] = rng.random(300) < 0.5
    fast = memory.recall_table(probes)

    (recaller,) = memory._recallers.values()
    assert type(recaller) is CompiledNumbers
    recaller.__class__ = GradedNumbers
    plain = memory.recall_table(probes)

    assert fast.actions == pytest.approx(plain.actions, rel=1e-6)
    assert fast.intervals == pytest.approx(plain.intervals, rel=1e-6)
    assert fast.unexpected.tolist() == plain.unexpected.tolist()


def test_tuning_on_a_part_of_the_traces_answers_as_well_as_on_all(monkeypatch):
    rng = np.random.default_rng(0)
    examples, (probes, prices) = houses(rng, 8000), houses(rng, 2000)
    errors = []
    for least in 8000, 1000:
        monkeypatch.setattr(calibration, "LEAST_POOL", least)
        memory = Memory()
        for trace in memory.add_table(*examples)[:500]:
            memory.remove(trace)
        errors.append(np.abs(np.log(memory.recall_table(probes).actions / prices)).mean())
    assert errors[0] != errors[1]
    assert errors[1] == pytest.approx(errors[0], rel=0.03)
