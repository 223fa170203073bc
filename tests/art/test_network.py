import math
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from ifalcon.art import dense
from ifalcon.art.channel import Channel
from ifalcon.art.dense import DenseWeights
from ifalcon.art.network import Network
from ifalcon.art.resonance import compete
from ifalcon.art.sparse import SparseWeights
from ifalcon.errors import InputError


class Plain:
    """The formulas as the papers print them, with the search as a loop of choice and reset."""

    def __init__(self, channels, widths):
        self.channels = channels
        self.weights = [np.empty((0, width)) for width in widths]

    def resonate(self, inputs):
        choice = np.zeros(len(self.weights[0]))
        matched = np.ones(len(choice), bool)
        for channel, w, x in zip(self.channels, self.weights, inputs, strict=True):
            if x is not None and x.any():
                overlap = np.minimum(x, w).sum(axis=1)
                choice += channel.contribution * overlap / (channel.choice + w.sum(axis=1))
                matched &= overlap / x.sum() >= channel.vigilance - 1e-9
        return next((int(j) for j in np.argsort(-choice, kind="stable") if matched[j]), None)

    def learn(self, inputs):
        node = self.resonate(inputs)
        if node is None:
            self.weights = [np.vstack([w, x]) for w, x in zip(self.weights, inputs, strict=True)]
            return len(self.weights[0]) - 1
        for channel, w, x in zip(self.channels, self.weights, inputs, strict=True):
            beta = channel.learning_rate
            w[node] = (1 - beta) * w[node] + beta * np.minimum(x, w[node])
        return node


def sparse(inputs):
    return [None if x is None else {i: v for i, v in enumerate(x) if v != 1} for x in inputs]


def draw(rng, kind, shape):
    values = rng.random(shape)
    if kind == "grid":  # Exact ties, and matches that equal their vigilance.
        return np.round(values * 4) / 4
    return values if kind == "real" else (values < 0.7).astype(float)


@pytest.mark.parametrize("kinds", ["real", "grid", "binary", "binary real"])
@pytest.mark.parametrize("seed", range(8))
def test_both_stores_follow_the_plain_formulas(seed, kinds):
    rng = np.random.default_rng(seed)
    widths = rng.choice([1, 3, 6, 13, 70], size=rng.integers(1, 4)).tolist()
    rates = [0, 1, 1] if seed % 2 else [0.5, 1]
    channels = [
        Channel(
            choice=rng.choice([0.001, 0.5]),
            learning_rate=rng.choice(rates),
            contribution=rng.choice([0.25, 1, 3]),
            vigilance=rng.choice([0, 0.5, 0.75, 1]),
        )
        for _ in widths
    ]
    plain = Plain(channels, widths)
    thin = Network(channels, SparseWeights(widths))
    single, batch = (Network(channels, DenseWeights(widths)) for _ in range(2))

    for kind in kinds.split():
        samples = [[draw(rng, kind, width) for width in widths] for _ in range(30)]
        expected = [plain.learn(inputs) for inputs in samples]
        assert [thin.learn(sparse(inputs)) for inputs in samples] == expected
        assert [single.learn(inputs) for inputs in samples] == expected
        assert batch.learn_rows(list(map(np.concatenate, samples))).tolist() == expected

    for node in range(len(plain.weights[0])):
        for k, width in enumerate(widths):
            filled = [thin.readout(node)[k].get(i, 1) for i in range(width)]
            for weights in filled, single.readout(node)[k], batch.readout(node)[k]:
                assert np.allclose(weights, plain.weights[k][node], rtol=0, atol=1e-12)

    for _ in range(10):
        inputs = [draw(rng, kind, width) if rng.random() < 0.7 else None for width in widths]
        winner = plain.resonate(inputs)
        assert thin.resonate(sparse(inputs)) == batch.resonate(inputs) == winner
        ranking = thin.rank(sparse(inputs))
        assert batch.rank(inputs) == ranking
        assert ranking == [] if winner is None else winner in ranking[0]


@pytest.mark.parametrize("kind", ["real", "grid", "binary"])
def test_many_tiles_slices_and_threads_change_no_winner(kind, monkeypatch):
    monkeypatch.setattr(dense, "_MOST_ROWS", 100)
    rng = np.random.default_rng(0)
    channels = [Channel(vigilance=0.8), Channel(contribution=2, vigilance=0.7)]
    plain, network = Plain(channels, [18, 8]), Network(channels, DenseWeights([18, 8]))
    a, b = draw(rng, kind, (2400, 9)), draw(rng, kind, (2400, 4))
    rows = np.hstack([a, 1 - a, b, 1 - b])

    learned = [plain.learn(np.split(row, [18])) for row in rows[:2000]]
    assert network.learn_rows(rows[:2000]).tolist() == learned
    assert len(network) > 256
    winners = [plain.resonate(np.split(row, [18])) for row in rows[2000:]]
    assert network.resonate_rows(rows[2000:]).tolist() == [-1 if w is None else w for w in winners]


@pytest.mark.parametrize("coded", [True, False])
@pytest.mark.parametrize(
    ("kind", "columns"), [("real", 21), ("grid", 20), ("binary", 64), ("binary", 300)]
)
def test_leaving_a_tile_early_loses_no_match(kind, columns, coded):
    rng = np.random.default_rng(0)
    points = draw(rng, kind, (300, columns))[rng.integers(300, size=700)]
    # The first columns differ, so a match can use up its vigilance before the first look.
    changed = (np.arange(columns) < columns // 4) & (rng.random((700, 1)) < 0.5)
    points = np.where(changed, draw(rng, kind, points.shape), points)
    rows = np.hstack([points, 1 - points if coded else points[:, ::-1]])
    channels = [Channel(vigilance=0.9)]
    plain, network = Plain(channels, [2 * columns]), Network(channels, DenseWeights([2 * columns]))

    assert network.learn_rows(rows).tolist() == [plain.learn([row]) for row in rows]
    assert 256 < len(network) < 600
    assert np.array_equal(network.weights.rows(), plain.weights[0])


def test_differences_too_small_for_float32_still_decide():
    rng = np.random.default_rng(0)
    weights = rng.random(20) / 2 + rng.random((600, 20)) * 1e-7
    inputs = weights[0] + rng.random((50, 20)) * 1e-7
    plain = Plain([Channel(vigilance=0)], [20])
    plain.weights = [weights]
    network = Network(plain.channels, DenseWeights([20], weights))

    assert network.resonate_rows(inputs).tolist() == [plain.resonate([x]) for x in inputs]


@pytest.mark.parametrize(("shortfall", "winner"), [(0, 0), (1e-10, 0), (1e-8, None)])
def test_a_match_may_miss_its_vigilance_by_the_tolerance_and_no_more(shortfall, winner):
    network = Network([Channel(vigilance=0.7)], DenseWeights([1], [[0.7 - shortfall]]))
    assert network.resonate([[1.0]]) == winner


def test_recall_fills_the_silent_channels():
    network = Network([Channel(), Channel()], SparseWeights([4, 2]))
    network.learn([{0: 0.0, 3: 0.0}, {0: 0.0}])
    network.learn([{1: 0.0, 3: 0.0}, {1: 0.0}])

    assert network.recall([{1: 0.0, 3: 0.0}, None])[1] == {1: 0.0}
    assert network.recall([None, {0: 0.0}])[0] == {0: 0.0, 3: 0.0}
    assert network.recall([{1: 0.0, 2: 0.0}, None]) is None
    assert network.relaxed().recall([{1: 0.0, 2: 0.0}, None])[1] == {1: 0.0}


def test_ties_come_in_the_order_given_and_reset_nodes_do_not_come():
    candidates = [
        ("general", [2], [4]),
        ("first", [2], [3 + 1e-12]),
        ("reset", [1], [1]),
        ("second", [2], [3]),
    ]
    assert compete([Channel()], candidates, [2]) == [["first", "second"], ["general"]]


def test_sparse_nodes_do_not_care_about_new_positions():
    widths = [2]
    weights = SparseWeights(widths)
    node = weights.commit([{1: 0.0}])
    widths[0] = 4
    assert weights.norm(node, 0) == 3
    assert weights.overlap(node, 0, {1: 0.0, 2: 0.0}) == 2


def test_every_change_raises_the_version_and_ids_are_not_reused():
    weights = SparseWeights([2])
    for change in (
        lambda: weights.commit([{}]),
        lambda: weights.write(0, 0, {0: 0.5}),
        lambda: weights.learn(0, 0, {1: 0.0}, 1),
        lambda: weights.remove(0),
    ):
        before = weights.version
        change()
        assert weights.version > before
    assert weights.commit([{}]) == 1
    assert list(weights) == [1]


@pytest.mark.parametrize("value", [1, 0.3])
def test_a_copied_dense_store_has_the_same_weights(value):
    weights = DenseWeights([1, 2], [[value, 0, 1]])
    assert pickle.loads(pickle.dumps(weights)).rows().tolist() == [[value, 0, 1]]


@pytest.mark.parametrize("row", [[0.5, 1.5], [0.5, math.nan], [-1, 0], [0.5]])
def test_a_bad_batch_is_refused_before_anything_is_learned(row):
    network = Network([Channel()], DenseWeights([2]))
    with pytest.raises(InputError):
        network.learn_rows([[0.5] * len(row), row])
    assert len(network) == 0


@pytest.mark.parametrize("name", ["choice", "learning_rate", "contribution", "vigilance"])
@pytest.mark.parametrize("value", [-0.1, math.nan, math.inf])
def test_a_bad_parameter_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=name.replace("_", " ")):
        Channel(**{name: value})


def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from ifalcon.art.kernels import kernel\nprint(kernel(lambda: 42)())")
    # A file in the folder's place stops even a user whom permissions do not.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    env = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert subprocess.check_output([sys.executable, script], env=env).strip() == b"42"
