import json
import runpy
import sys
from pathlib import Path

import pytest

from ifalcon.plans.plan import Source

EXAMPLES = Path(__file__).parents[2] / "examples"


def report(name, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, "--seed", "1", "--json"])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    return json.loads(capsys.readouterr().out)


def test_taxi_is_learned_in_a_few_episodes_and_then_driven_optimally(monkeypatch, capsys):
    figures = report("taxi.py", monkeypatch, capsys)

    assert figures["episodes"] <= 20
    assert (figures["delivered"], figures["mean_return"]) == (1, 7.93)


def test_plans_from_a_small_grid_solve_large_ones_with_no_look_ahead():
    example = runpy.run_path(str(EXAMPLES / "door_key.py"))
    _, model, library = example["practise"](seed=0)

    assert all(example["perform"](model, library, seed=0, episodes=2))
    assert not any(example["perform"](model, (), seed=0, episodes=2))


@pytest.mark.parametrize("seed", [0, 7, 17, 23])
def test_the_workflow_is_found_by_trial_and_ends_up_as_plans(seed):
    _, results = runpy.run_path(str(EXAMPLES / "tool_workflow.py"))["run"](seed)
    outcomes, sources = zip(*results, strict=True)

    assert all(outcomes)
    assert Source.EXPLORED in sources[0]
    assert list(sources[-1]) == [Source.LEARNED]
