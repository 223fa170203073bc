import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from ifalcon.memory import kernels
from ifalcon.memory.nearest import MISSING, Metric, Traces, plain_nearest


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
    search = values[:, size:].T.copy(), traces, barred, own, metric, count

    rows, distances = kernels.nearest(*search)

    plain_rows, plain_distances = plain_nearest(*search)
    found = np.isfinite(plain_distances)
    assert (distances == plain_distances).all()
    assert (rows[found] == plain_rows[found]).all()
    assert ((rows >= 0) & (rows < size)).all()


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
