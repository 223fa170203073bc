import runpy
from pathlib import Path

import pytest

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples/helping_agent.py"))


@pytest.fixture(scope="module")
def library():
    return EXAMPLE["learn_plans"]()


@pytest.mark.parametrize("errand", EXAMPLE["ERRANDS"])
def test_the_helper_recognises_the_errand_and_shortens_it(errand, library):
    together, guess = EXAMPLE["run"](errand, library)
    alone, _ = EXAMPLE["run"](errand, library, helped=False)

    assert guess == errand
    assert together < alone
