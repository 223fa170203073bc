import math
import subprocess
import sys

import numpy as np
import pytest

from ifalcon.errors import InputError
from ifalcon.memory import Graded, Layer, Memory, Status

methods = pytest.mark.parametrize("method", ["graded", "literal"])


def prices(count, seed=0):
    rng = np.random.default_rng(seed)
    area, town = rng.uniform(50, 250, count), rng.choice(["north", "south", "east"], count)
    states = {"area": area, "town": town, "pool": rng.random(count) < 0.3}
    states["noise"] = rng.random(count)
    price = area * np.where(town == "north", 3, 2) + 40 * states["pool"]
    return states, price * rng.lognormal(0, 0.05, count)


def priced(count=200, method="graded", **options):
    memory = Memory(method, **options)
    memory.add_table(*prices(count))
    return memory


def rows(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@methods
def test_an_empty_memory_says_that_it_has_no_answer(method):
    recall = Memory(method).recall({"a": 1})

    assert (recall.status, recall.action, recall.unexpected) == (Status.NO_ANSWER, None, True)
    assert (recall.confidence, recall.evidence, recall.interval()) == (0, [], None)


@methods
@pytest.mark.parametrize("action", [2.5, "go", ("move", "a", 1), {"verb": "go", "speed": 2}, False])
def test_one_trace_is_enough(method, action):
    memory = Memory(method)
    memory.add({"a": 1, "b": "x", "c": None}, action)

    recall = memory.recall({"a": 1, "b": "x"})

    assert recall.action == action
    assert not recall.unexpected
    assert recall.confidence <= 0.5


def test_a_new_state_is_answered_near_the_truth():
    recall = priced().recall({"area": 120, "town": "north", "pool": True, "noise": 0.5})

    low, high = recall.interval()
    assert recall.action == pytest.approx(400, rel=0.06)
    assert low < 400 < high < 500


@methods
@pytest.mark.parametrize("numeric", [True, False])
def test_a_table_gets_the_answers_that_its_rows_would(method, numeric):
    states, price = prices(150)
    memory = Memory(method)
    memory.add_table(states, price if numeric else np.where(price > 350, "dear", "cheap"))
    memory.add({"town": "east", "pool": True}, 1 if numeric else "never", "inheritance")
    probes, _ = prices(40, seed=1)
    probes["town"][0] = "new"

    table = memory.recall_table(probes)

    each = [memory.recall(state) for state in rows(probes)]
    assert Status.REFLEX in [recall.status for recall in each]
    assert table.actions.tolist() == pytest.approx([recall.action for recall in each])
    assert table.confidence.tolist() == pytest.approx([recall.confidence for recall in each])
    assert table.unexpected.tolist() == [recall.unexpected for recall in each]


def test_intervals_cover_what_they_promise():
    probes, truth = prices(3000, seed=1)

    low, high = priced(1000).recall_table(probes, coverage=0.8).intervals.T

    assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.8, abs=0.04)


def test_far_states_are_flagged_and_usual_ones_are_not():
    memory, (probes, _) = priced(400), prices(500, seed=1)

    assert memory.recall_table(probes).unexpected.mean() < 0.04
    assert memory.recall_table(probes | {"area": probes["area"] + 2000}).unexpected.all()


@pytest.mark.parametrize("change", [{"area": 1e90}, {"area": -5}, {"town": "new"}, {"area": None}])
def test_values_never_seen_still_get_a_finite_answer(change):
    recall = priced().recall({"area": 100, "town": "east", "pool": False, "noise": 0.5} | change)

    assert 0 < recall.action < 5000


def test_a_slip_in_even_an_idle_attribute_is_flagged_until_it_has_been_met():
    memory, state = priced(400), {"area": 100, "town": "east", "pool": False, "noise": 50}

    assert memory.recall(state).unexpected
    memory.add(state, 200)
    assert not memory.recall(state).unexpected


def test_a_gap_in_a_probe_does_not_pull_the_answer_to_the_average():
    rng, memory = np.random.default_rng(0), Memory()
    size = rng.normal(size=400)
    memory.add_table({"size": size, "like size": size + rng.normal(0, 0.1, 400)}, 10 * size)

    assert memory.recall({"like size": 1.5}).action > 8


def test_the_first_gap_of_a_large_memory_counts_as_a_gap_and_no_more():
    rng, memory = np.random.default_rng(0), Memory()
    memory.add_table(rng.random((1500, 4)), rng.random(1500))
    memory.calibrate()
    far = {"x0": 9, "x1": 9, "x2": 9}
    added = memory.add(far, 0.5)

    assert added in [e.trace.id for e in memory.recall(far | {"x3": 0.5}).evidence]


def test_a_rule_over_two_categories_is_learned():
    rng, memory = np.random.default_rng(0), Memory()
    codes = rng.integers(5, size=(6, 1200))
    states = {f"c{at}": column.astype(str) for at, column in enumerate(codes)}
    classes = codes[0] + codes[1] > codes[2] + 2
    memory.add_table({name: column[:800] for name, column in states.items()}, classes[:800])

    assert np.mean(memory.recall_table(states).actions[800:] == classes[800:]) > 0.97


def test_the_evidence_adds_up_to_the_answer():
    memory = Memory()
    for x in np.linspace(-5, 5, 50):
        memory.add({"x": x, "kind": "same"}, 2 * x)

    recall = memory.recall({"x": 1.03, "kind": "same"})

    assert sum(e.weight for e in recall.evidence) == pytest.approx(1)
    assert sum(e.weight * e.proposal for e in recall.evidence) == pytest.approx(recall.action)
    assert list(recall.evidence[0].differences) == ["x"]
    assert recall.evidence[0].trace.state["x"] == pytest.approx(1.03, abs=0.11)


def test_users_text_stays_text_in_a_notebook():
    memory = Memory()
    memory.add({"<b>": "<script>x</script>"}, {"<i>": "<img src=x>", "<u>": 1})

    recall = memory.recall({"<b>": "<hr>"})

    page = recall._repr_html_()
    assert not any(tag in page for tag in ["<b>", "<script", "<i>", "<img", "<u>", "<hr>"])
    assert "&lt;script&gt;" in page
    assert "<script>x</script>" in recall.explain()


def test_an_explanation_outlives_changes_to_the_memory():
    memory = priced(20, capacity=20)
    recall = memory.recall({"area": 100})
    memory.add({"garden": True}, 7)
    memory.recall({"garden": True})
    memory.add_table(*prices(100, seed=2))

    assert sorted(e.trace.id for e in recall.evidence) == list(range(20))


def test_an_inherited_rule_outweighs_any_experience():
    memory = Memory()
    memory.add({"cliff": True}, "stop", "inheritance")
    memory.add({"cliff": True, "wings": True}, "fly", "inheritance")
    for _ in range(30):
        memory.add({"cliff": True, "speed": 3}, "run")

    assert memory.recall({"cliff": True, "speed": 3}).action == "stop"
    assert memory.recall({"cliff": True, "wings": True}).action == "fly"
    assert memory.reflex({"cliff": True, "wings": True}, lambda a: a == "fly").action == "stop"
    assert memory.reflex({"cliff": False, "wings": True}) is None


@pytest.mark.parametrize("seed", range(5))
def test_reflex_lookup_agrees_with_a_plain_scan(seed):
    rng, memory = np.random.default_rng(seed), Memory()

    def state(size):
        return {str(name): int(rng.integers(2)) for name in rng.choice(list("abcdef"), size)}

    for _ in range(25):
        condition = state(rng.integers(2, 5))
        memory.add(condition, str(sorted(condition.items())), "inheritance")
    for probe in (state(rng.integers(9)) for _ in range(100)):
        rules = [rule for rule in memory.traces() if rule.state.items() <= probe.items()]

        assert memory.reflex(probe) == max(rules, key=lambda r: len(r.state), default=None)


def test_a_rule_that_contradicts_another_is_refused():
    memory = Memory()
    first = memory.add({"a": 1}, "left", "inheritance")

    assert memory.add({"a": 1.0}, "left", "inheritance") == first
    with pytest.raises(InputError, match="answers this state with 'left'"):
        memory.add({"a": 1}, "right", "inheritance")
    memory.remove(first)
    memory.add({"a": 1}, "right", "inheritance")
    assert memory.recall({"a": 1}).action == "right"


def test_an_unexpected_state_becomes_experience_only_with_its_real_outcome():
    memory, state = priced(), {"area": 9000, "town": "moon", "pool": False, "noise": 0}

    recall = memory.encounter(state)

    assert memory.trace(recall.pending) == (200, Layer.UNEXPECTED, state, None)
    assert memory.recall(state).unexpected
    memory.report(recall.pending, 77_000)
    assert memory.trace(recall.pending) == (200, Layer.EXPERIENCE, state, 77_000)
    assert memory.recall(state).action == pytest.approx(77_000, rel=0.05)
    assert memory.encounter(state).pending is None


def test_the_memory_abstains_when_asked_to():
    memory = Memory()
    for action in "ab" * 10:
        memory.add({"x": 1}, action)

    torn = memory.recall({"x": 1}, abstain_below=0.8)

    assert (torn.status, torn.action) == (Status.ABSTAINED, None)
    assert torn.guess in "ab"
    assert memory.recall({"x": 1}, abstain_below=0.3).action == torn.guess
    assert memory.recall({"x": 9}, abstain_if_unexpected=True).action is None


@methods
def test_forbidden_actions_give_way_even_to_distant_ones(method):
    memory = Memory(method)
    memory.add({"at": "b", "held": True}, ("drop", "b"))
    for _ in range(100):
        memory.add({"at": "a", "held": True}, ("move", "a", "b"))
    state = {"at": "a", "held": True}

    assert memory.recall(state).action == ("move", "a", "b")
    assert memory.recall(state, forbidden=lambda a: a[0] == "move").action == ("drop", "b")
    assert memory.recall(state, forbidden=lambda a: True).status is Status.NO_ANSWER


def test_numeric_parts_are_blended_only_within_the_chosen_action():
    memory = Memory()
    for x in range(40):
        forward = {"verb": "drive", "gear": "high", "speed": x}
        memory.add({"room": x}, forward if x >= 20 else {"verb": "turn", "angle": 90})

    assert memory.recall({"room": 3}).action == {"verb": "turn", "angle": 90}
    action = memory.recall_table({"room": [30.5]}).actions[0]
    assert action == {"verb": "drive", "gear": "high", "speed": pytest.approx(30.5, abs=0.3)}


def test_discrete_numbers_are_never_averaged():
    memory = Memory(discrete=True)
    memory.add_table({"x": [0, 0, 1, 1]}, [0, 0, 5, 5])

    assert memory.recall({"x": 0.4}).action == 0


@methods
def test_an_attribute_counts_as_soon_as_it_appears(method):
    memory = Memory(method)
    for step in range(120):
        memory.add({"mode": "busy", f"sees {step}": True, f"range {step}": step}, f"act {step}")

        recall = memory.recall({"mode": "busy", f"sees {step}": True, f"range {step}": step})

        assert recall.evidence[0].trace.id == step


def test_calibration_renews_itself_as_the_memory_grows():
    memory, (states, price) = priced(10), prices(500, seed=3)
    for state, action in zip(rows(states), price, strict=True):
        memory.recall(state)
        memory.add(state, action)
    probes, truth = prices(300, seed=1)

    assert np.abs(memory.recall_table(probes).actions / truth - 1).mean() < 0.05


def test_a_negative_outcome_ends_the_log_scale():
    memory = Memory()
    memory.add_table({"x": np.arange(60.0)}, np.exp(np.arange(60) / 10))
    memory.recall({"x": 1})
    memory.add({"x": -500}, -50)

    assert memory.recall({"x": -500}).action < 0


def test_gaps_are_filled_from_the_other_attributes():
    memory = Memory()
    for legs, kind, mass in [(2, "bird", 1), (4, "dog", 20)] * 10:
        memory.add({"legs": legs, "kind": kind, "mass": mass}, "watch")

    filled = memory.fill({"legs": 4, "mass": math.nan})

    assert filled == {"legs": 4, "kind": "dog", "mass": pytest.approx(20, abs=1)}
    with pytest.raises(InputError, match="did you mean 'mass'"):
        memory.infer({}, "mas")


@methods
def test_the_oldest_traces_are_forgotten_but_never_a_rule(method):
    memory = Memory(method, capacity=10)
    rule = memory.add({"fire": True}, "flee", "inheritance")
    for step in range(100):
        memory.add({"place": f"p{step}", f"saw {step}": True}, f"a{step}")
        assert memory.recall({"place": f"p{step}"}).action is not None

    assert [trace.id for trace in memory.traces()] == [rule, *range(92, 101)]
    assert memory.trace(100).state == {"place": "p99", "saw 99": True}
    assert len(memory.fill({})) < 20


@methods
def test_a_removed_trace_never_answers_again(method):
    memory, state = priced(method=method), rows(prices(200)[0])[5]
    assert memory.recall(state).evidence[0].trace.id == 5

    memory.remove(5)

    assert 5 not in [e.trace.id for e in memory.recall(state).evidence]
    with pytest.raises(InputError, match="no trace 5"):
        memory.remove(5)


@pytest.mark.parametrize(
    ("state", "action", "message"),
    [
        ({"area": "big"}, 1, "'area' holds numbers, got 'big'"),
        ({"town": 3}, 1, "'town' holds categories, got 3"),
        ({"area": math.inf}, 1, "infinite"),
        ({"area": [1]}, 1, "cannot hold"),
        ({1: 1}, 1, "name must be a string"),
        ({}, None, "action is missing"),
        ({}, "text", "'action' holds numbers"),
        ({}, {"a": 1}, "named parts"),
    ],
)
def test_a_bad_trace_is_refused_and_leaves_nothing_behind(state, action, message):
    memory = priced(5)
    before = list(memory.traces())

    with pytest.raises(InputError, match=message):
        memory.add({"new": 1, **state}, action)
    with pytest.raises(InputError, match=message.replace("action is missing", "action")):
        memory.add_table({"new": [1]} | {name: [value] for name, value in state.items()}, [action])

    assert list(memory.traces()) == before
    memory.add({"new": "text"}, 1)


@pytest.mark.parametrize("seed", range(30))
def test_awkward_tables_never_give_nan_or_a_warning(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.choice([1, 2, 3, 8, 9, 40]))
    columns = {
        "constant": [7] * count,
        "empty": [None] * count,
        "sparse": [1.5] + [None] * (count - 1),
        "tiny": rng.random(count) * 1e-200,
        "wild": rng.choice([0, 1, -1e99, 1e99], count),
        "unique": [f"id{at}" for at in range(count)],
    }
    states = {name: columns[name] for name in rng.choice(list(columns), 3)}
    targets = [np.ones(count), rng.choice([0, 1e90], count), columns["unique"], ["a"] * count]
    memory = Memory(Graded(neighbours=int(rng.choice([1, 32])), refine=seed % 3 > 0))
    memory.add_table(states, targets[seed % 4])

    with np.errstate(all="raise", under="ignore"):
        recalls = memory.recall_table(columns)

    assert all(action is not None and action == action for action in recalls.actions)
    assert ((recalls.confidence >= 0) & (recalls.confidence <= 1)).all()


def test_a_small_memory_loads_neither_numba_nor_pandas():
    code = """
import sys
from ifalcon.memory import Memory
memory = Memory()
for step in range(200):
    memory.add({"x": step, "y": str(step % 7)}, str(step % 3))
    memory.recall({"x": step})
print(sorted({"numba", "pandas", "sklearn"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
