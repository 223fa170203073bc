import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from ifalcon.memory import kernels
from ifalcon.memory.nearest import MISSING, Metric, Traces, plain_nearest


def assert_same_as_plain(probes, traces, barred, *rest):
    rows, distances = kernels.nearest(probes, traces, barred, *rest)
    plain_rows, plain_distances = plain_nearest(probes, traces, barred, *rest)
    found = np.isfinite(plain_distances)
    assert (distances == plain_distances).all()
    assert (rows[found] == plain_rows[found]).all()
    assert ((rows >= 0) & (rows < len(barred))).all()


@pytest.mark.parametrize("seed", range(40))
def test_the_kernel_agrees_with_the_plain_search_to_the_bit(seed):
    rng = np.random.default_rng(seed)
    width, size = rng.integers(0, 19), rng.choice([2, 40, 700, 5000, 40_000])
    probes = rng.choice([1, 6, 130 if size < 9000 else 9])
    values = rng.normal(size=(width, size + probes)).round(rng.choice([0, 5])).astype(np.float32)
    values[rng.random(values.shape) < rng.choice([0, 0.1], (width, 1))] = MISSING
    metric = Metric(
        *(rng.random((2, width)) * [[1], [seed % 2]] * 0.7 ** np.arange(width)).astype(np.float32)
    )
    barred = np.where(rng.random(size) < rng.choice([0, 0.3, 0.99]), np.inf, 0).astype(np.float32)
    own = rng.integers(size, size=probes * rng.integers(2))
    count = min(size, rng.choice([1, 32, 256]))
    traces = Traces(values, (values[:, :size] != MISSING).all(axis=1))
    assert_same_as_plain(values[:, size:].T.copy(), traces, barred, own, metric, count)


@pytest.mark.parametrize("shape", ["even", "tied", "wild traces", "wild probe", "constant"])
@pytest.mark.parametrize("seed", range(8))
def test_the_coarse_scan_agrees_with_the_plain_search_to_the_bit(seed, shape):
    rng = np.random.default_rng(seed)
    width, size = [1, 3, 16, 31][seed % 4], rng.choice([5200, 10_240, 23_000])
    values = rng.normal(size=(width, size + 20)).astype(np.float32)
    match shape:
        case "tied":
            values = values.round(1)
        case "wild traces":
            values[:, rng.integers(size, size=20)] *= 200
        case "wild probe":
            values[:, -1] = 1000  # The others are left with few codes, so rounding counts.
        case "constant":
            values[:] = 0.5
    rates = rng.lognormal(0, 2, width).astype(np.float32)
    metric, traces = Metric(rates, 0 * rates), Traces(values, np.ones(width, bool))
    barred = np.where(rng.random(size) < [0, 0.3, 0.99][seed % 3], np.inf, 0).astype(np.float32)
    own = rng.integers(size, size=20 * rng.integers(2))
    probes = values[:, own if len(own) else slice(size, None)].T.copy()

    assert kernels.coarse_range(probes, traces, size, metric)
    assert_same_as_plain(probes, traces, barred, own, metric, rng.choice([1, 32, 256]))


def test_the_search_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    traces, probes = rng.random((300, 4), np.float32), rng.random((20, 4), np.float32)
    rates = np.float32([1, 2, 3, 4])
    judge = NearestNeighbors(n_neighbors=5, p=1).fit(traces * rates)

    stored = Traces(traces.T, np.ones(4, bool))

    rows, _ = plain_nearest(
        probes, stored, np.zeros(300, np.float32), np.empty(0, int), Metric(rates, 0 * rates), 5
    )

    assert (rows == judge.kneighbors(probes * rates, return_distance=False)).all()
