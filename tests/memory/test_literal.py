import numpy as np
import pytest

from ifalcon.errors import InputError
from ifalcon.memory import Literal, Memory, Status
from ifalcon.memory.literal import histogram_cut


@pytest.mark.parametrize("seed", range(10))
def test_similarity_and_echo_follow_the_papers_bit_formulas(seed):
    rng = np.random.default_rng(seed)
    table = np.vstack([np.zeros(5, int), np.full(5, 3), rng.integers(4, size=(40, 5))])
    probe, threshold = rng.integers(4, size=4), 0.07
    bits = np.eye(4)[table].reshape(len(table), 20)
    similarity = bits[:, :16] @ np.eye(4)[probe].ravel() / 20
    passed = similarity > threshold
    echo = similarity[passed] @ bits[passed, 16:] / similarity[passed].sum()
    memory = Memory(Literal(threshold, "echo"))
    memory.add_table(table[:, :4], table[:, 4])

    recall = memory.recall({f"x{at}": value for at, value in enumerate(probe)})

    assert sorted(e.trace.id for e in recall.evidence) == np.flatnonzero(passed).tolist()
    assert recall.echo == pytest.approx({bit: share for bit, share in enumerate(echo) if share})
    assert recall.action == pytest.approx(echo @ np.arange(4))


def displaced(method):
    memory = Memory(method)
    memory.add({"a": 0, "b": 4, "c": "x"}, "cancels")
    memory.add({"a": 2, "b": 1, "c": "x"}, "close")
    memory.add({"a": 4, "b": 0, "c": "y"}, "matches nothing")
    return memory.recall({"a": 2, "b": 2, "c": "x"})


def test_signed_displacements_cancel_and_absolute_ones_do_not():
    assert displaced(Literal()).action == "cancels"
    assert displaced(Literal(filter="absolute")).action == "close"
    assert [e.differences for e in displaced(Literal()).evidence] == [{"b": 1}, {"a": 2, "b": -2}]


def test_users_may_replace_the_filter():
    assert displaced(Literal(filter=lambda found: max(found.actions))).action == "close"
    with pytest.raises(InputError, match="no candidate's action"):
        displaced(Literal(filter=lambda found: "made up"))


def test_a_threshold_that_no_trace_passes_gives_no_answer():
    assert displaced(Literal(threshold=0.9)).status is Status.NO_ANSWER


def test_seven_candidates_pass_with_all_that_tie_with_the_seventh():
    memory = Memory("literal")
    for matches in [3] * 5 + [2] * 4 + [1] * 6:
        memory.add({name: at < matches for at, name in enumerate("abc")}, 1)

    assert len(memory.recall(dict.fromkeys("abc", True)).evidence) == 9


@pytest.mark.parametrize(
    ("heights", "cut"), [([50, 100, 60, 8, 4, 2], 4), ([5, 1], 1), ([0, 0, 9], 2), ([4], 0)]
)
def test_the_histogram_is_cut_beyond_its_knee(heights, cut):
    assert histogram_cut(np.repeat(np.arange(len(heights)), heights)) == cut


def test_the_histogram_threshold_keeps_the_best_matches():
    assert displaced(Literal("histogram")).action == "close"
