import pytest

from ifalcon.errors import InputError, Position
from ifalcon.model.domain import Action, GroundAction
from ifalcon.pddl import format_plan, parse_plan

STEPS = [("lift", "a", "b"), ("wait",)]


@pytest.mark.parametrize(
    "text",
    [
        "(lift a b)\n(wait )\n; cost = 2 (unit cost)\n",
        "\ufeff; (my plan)\r\n\r\n(LIFT A B) ; up\r\n(WAIT)",
        "0: (lift a b) [1]\n1: (wait) [1]",
        "0.001: (lift a b)  [1.000]\n0.002:(wait)",
        "1. (lift a b)\n2) (wait)",
        "step 9: (lift a b)\nstep 10: (wait)",
        "( lift\ta\n  b )(wait)",
    ],
)
def test_plans_are_read_as_planners_and_people_write_them(text):
    assert [step.atom for step in parse_plan(text)] == STEPS


def test_steps_know_their_lines():
    steps = parse_plan("; title\n(lift a\n b)\n\n(wait)", "x.plan")

    assert [step.position for step in steps] == [Position("x.plan", 2), Position("x.plan", 5)]


@pytest.mark.parametrize("text", ["", "; cost = 0 (unit cost)\n"])
def test_a_plan_may_be_empty(text):
    assert parse_plan(text) == []


@pytest.mark.parametrize(
    "line", ["(lift a b", "lift a b", "( )", "(lift (a))", "(wait))", "0: (wait)", "(a\x1b[2J)"]
)
def test_a_line_that_is_no_step_is_refused_and_never_skipped(line):
    with pytest.raises(InputError, match=r"^<plan>:2: "):
        parse_plan(f"1: (wait)\n{line}\n(wait)")


def test_plans_are_written_in_the_competitions_format():
    assert format_plan(STEPS, 2.0) == "(lift a b)\n(wait)\n; cost = 2 (unit cost)\n"
    assert format_plan([GroundAction(Action("wait"))], 1234567.5) == (
        "(wait)\n; cost = 1234567.5 (general cost)\n"
    )
