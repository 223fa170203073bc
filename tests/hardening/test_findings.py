"""Inputs on which fuzzing, or a random library, once found a crash or a hang."""

from pathlib import Path

import numpy as np
import pytest

from ifalcon import Agent, InputError, pddl
from ifalcon.memory import Memory
from ifalcon.tables import numerals

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.mark.parametrize("sign", "+*/")
def test_a_stray_sign_is_not_a_function(sign):
    with pytest.raises(InputError, match="expected a number or a function"):
        pddl.parse_condition(f"(>= (/ {sign} (g)) 1)", None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'[["verb", "drive"]]', b'["levels"]'),
        (b'[["verb", "drive"]]', b'["ab"]'),
        (b'[["verb", "drive"]]', b'[[1, "drive"]]'),
        (b'"named_parts": true', b'"named_parts": false'),
    ],
)
def test_a_memory_whose_actions_do_not_name_their_parts_is_refused(old, new, tmp_path):
    with np.load(SAMPLES / "memory-v1.npz") as sample:
        header = np.frombuffer(sample["header"].tobytes().replace(old, new), np.uint8)
        np.savez(tmp_path / "bad.npz", **dict(sample) | {"header": header})

    with pytest.raises(InputError, match="damaged"):
        Memory.load(tmp_path / "bad.npz")


def test_a_derived_goal_that_rests_on_itself_is_reached_by_its_other_way():
    domain = pddl.parse_domain("""(define (domain d) (:predicates (lit) (warm) (hot) (ready))
        (:derived (warm) (or (hot) (and (lit) (ready)))) (:derived (hot) (warm))
        (:action light :effect (and (lit) (ready))))""")
    problem = pddl.parse_problem("(define (problem p) (:domain d) (:goal (warm)))", domain)
    agent = Agent(problem, simulated=True)

    assert agent.run_sync(agent.achieve("(warm)"))


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("cell", ["12.34,567", "12 34,567", "12'34,567"])
def test_digits_grouped_by_two_separators_are_no_number(cell, mark):
    assert numerals.number(cell, mark) == numerals.UNREADABLE
