"""What others were seen to do, checked and straightened so that plans can be learned from it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ifalcon.agent.intention import Deed
from ifalcon.agent.rehearsal import Stage
from ifalcon.agent.shortening import Shortener
from ifalcon.errors import InputError, Position
from ifalcon.learning.explanation import Run, explain_goals
from ifalcon.model.domain import GroundAction, Problem
from ifalcon.model.logic import Atom, show
from ifalcon.model.validation import HasAtom, validate
from ifalcon.pddl.plans import as_steps
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Source
from ifalcon.search.budget import Budget


class Demonstration(NamedTuple):
    """Steps that are said to solve a problem. Messages call it `source`, or else the problem.

    Text, whole or a step at a time, is read as a plan file.
    """

    problem: Problem
    steps: str | Sequence[str | Atom | HasAtom]
    source: str = ""


def sift(
    demonstrations: Iterable[Demonstration], notify: Callable[[str], None] | None = None
) -> tuple[list[tuple[Problem, list[GroundAction]]], list[InputError]]:
    """Return the valid demonstrations, the shortest first, and what is wrong with the others."""
    valid, faults = [], []
    for demonstration in demonstrations:
        try:
            valid.append((demonstration.problem, _checked_steps(demonstration)))
        except InputError as fault:
            faults.append(fault)
            if notify:
                notify(f"not using {fault}")
    if not valid:
        hint = "mend one of them, or learn by practice without any"
        cause = "there is no valid demonstration"
        raise InputError(f"{cause}: {faults[0]}" if faults and not notify else cause, hint=hint)
    return sorted(valid, key=lambda pair: len(pair[1])), faults


def _checked_steps(demonstration: Demonstration) -> list[GroundAction]:
    """Return the steps as actions. Raise `InputError`, naming the step, if they are no solution."""
    problem, given, source = demonstration
    position = Position(source := source or problem.name)
    steps = as_steps(given, source)
    verdict = validate(problem, steps)
    if verdict:
        return list(verdict.steps)
    if verdict.step is None:
        raise InputError(f"after step {len(steps)}, {verdict.reason}", position, verdict.hint)
    step = steps[verdict.step]
    cause = f"step {verdict.step + 1}, {show(step.atom)}: {verdict.reason}"
    raise InputError(cause, step.position or position, verdict.hint)


def imitate(stage: Stage, steps: Sequence[GroundAction], budget: Budget) -> Iterator[Run]:
    """Yield explained runs of a solution without its detours."""
    nothing = Library(stage.problem.domain.name)
    shortened = Shortener(stage, nothing, budget)([Deed(step, Source.WRITTEN) for step in steps])
    assert shortened, "a checked solution does not replay"
    stage.reset()
    yield explain_goals(stage.dynamics, [deed.step for deed in shortened[0]], stage.goals)
