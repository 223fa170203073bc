import numpy as np
import pytest

from ifalcon.memory import Memory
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
