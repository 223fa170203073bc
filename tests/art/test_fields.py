import random
import subprocess
import sys

import pytest

from ifalcon.art import coding, gradient
from ifalcon.art.gradient import Fifo, Filo
from ifalcon.art.sparse import SparseWeights


def test_dense_and_sparse_codes_agree_and_read_back():
    values = [True, False, None, 0.3]
    cared = {p: value for p, value in enumerate(values) if value is not None}
    vector, pattern = coding.encode_dense(values), coding.encode_sparse(cared)

    assert vector == [1, 0, 0, 1, 1, 1, 0.3, 0.7]
    assert [pattern.get(i, 1) for i in range(8)] == vector
    assert coding.decode_dense(vector) == values
    assert coding.decode_sparse(pattern) == cared


def test_a_learned_range_reads_as_its_middle():
    assert coding.decode_dense([0.25, 0.25]) == [0.5]


@pytest.mark.parametrize("length", [0, 1, 2, 3, 64, 65, 100_000])
def test_a_body_of_any_length_reads_back_from_the_weights(length):
    nodes = random.Random(length).sample(range(2 * length), length)
    weights = SparseWeights([2 * length])
    plan = weights.commit([dict(sorted(gradient.encode(nodes).items()))])
    assert gradient.decode(weights.read(plan, 0)) == nodes


def test_a_body_refuses_to_lose_a_repeated_node():
    with pytest.raises(ValueError, match="each occurrence"):
        gradient.encode([1, 2, 1])


@pytest.mark.parametrize(("kind", "order"), [(Fifo, "abacb"), (Filo, "bcaba")])
def test_a_field_pops_its_most_active_item_and_keeps_repeats(kind, order):
    field = kind("abacb")
    for expected in order:
        activations = field.activations()
        v = gradient.step(len(field))
        assert len(set(activations)) == len(field)
        assert all(0 < a <= 1 and (a / v).is_integer() for a in activations)
        most_active = list(field)[activations.index(max(activations))]
        assert most_active == field.top() == field.pop() == expected
    assert not field


def test_a_full_field_refuses_a_push_and_loses_nothing():
    field = Filo("a", capacity=2)
    assert not field.full
    field.push("b")
    assert field.full
    with pytest.raises(OverflowError):
        field.push("c")
    assert list(field) == ["a", "b"]


def test_the_sparse_network_needs_no_numpy():
    modules = ", ".join(f"ifalcon.art.{name}" for name in ("network", "coding", "gradient"))
    code = f"import sys, {modules}; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
