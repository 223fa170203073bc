"""The files of a recognition problem: a template, candidate goals and observed actions."""

import re
from dataclasses import replace
from itertools import islice

from ifalcon.errors import InputError, Position
from ifalcon.files import PathLike, read_text
from ifalcon.model.domain import Domain, Problem
from ifalcon.model.logic import TRUE, Condition, conjunction
from ifalcon.pddl import Step, parse_problem
from ifalcon.pddl.formulas import Scope
from ifalcon.pddl.plans import scan_plan
from ifalcon.pddl.syntax import Form, clean, parse

MAX_MEGABYTES = 32
MAX_GOALS = 10_000
MAX_OBSERVATIONS = 100_000

_HINT = "write a goal to a line, as in (on a b), (clear a)"
_PLACEHOLDER = "<hypothesis>"
_SEMICOLON_BETWEEN = re.compile(r"[^;]*\)\s*;\s*\([^;]*\)\s*(;|$)")


def read_template(path: PathLike, domain: Domain) -> Problem:
    """Read the problem that the observed agent starts in.

    The result's goal is what all candidates share: whatever stands beside `<HYPOTHESIS>`. The goal
    of an ordinary problem, which has no such placeholder, is dropped.
    """
    text = clean(read_text(path))
    problem = parse_problem(text.replace(_PLACEHOLDER, "(and)"), domain, str(path))
    return problem if _PLACEHOLDER in text else replace(problem, goal=TRUE)


def read_goals(path: PathLike, problem: Problem) -> list[Condition]:
    """Read a candidate goal from each line that holds more than a comment."""
    return parse_goals(read_text(path, MAX_MEGABYTES), problem, str(path))


def parse_goals(text: str, problem: Problem, source: str = "<goals>") -> list[Condition]:
    """Read the text of a goals file. Commas or spaces separate a goal's conditions."""
    _refuse_semicolons(text, source)
    scope = Scope(problem.domain, problem.objects, closed=True)
    goals: list[Condition] = []
    for number, line in enumerate(clean(text).replace(",", " ").split("\n"), 1):
        if not line.strip():
            continue
        if len(goals) == MAX_GOALS:
            cause = f"there are more than {MAX_GOALS:,} goals"
            raise InputError(cause, Position(source, number), "list the plausible ones")
        try:
            parts = parse(line, source)
            forms = [part for part in parts if isinstance(part, Form)]
            if word := next((part for part in parts if isinstance(part, str)), ""):
                raise parts.expected("a condition", word, f"{_HINT}, and start a comment with ';'")
            goals.append(conjunction(map(scope.condition, forms)))
        except InputError as error:
            raise InputError(error.cause, Position(source, number), error.hint) from None
    if not goals:
        raise InputError("there is no goal in the file", Position(source), _HINT)
    return goals


def read_observations(path: PathLike) -> list[Step]:
    """Read observed actions, which are written as in a plan file."""
    return parse_observations(read_text(path, MAX_MEGABYTES), str(path))


def parse_observations(text: str, source: str = "<observations>") -> list[Step]:
    _refuse_semicolons(text, source)
    steps = list(islice(scan_plan(text.replace(",", " "), source), MAX_OBSERVATIONS + 1))
    if len(steps) > MAX_OBSERVATIONS:
        cause = f"there are more than {MAX_OBSERVATIONS:,} observations"
        raise InputError(cause, steps[MAX_OBSERVATIONS].position, "keep the latest ones")
    return steps


def _refuse_semicolons(text: str, source: str) -> None:
    """Where commas are separators, a semicolon may be meant as one, and would hide what follows."""
    for number, line in enumerate(text.splitlines(), 1):
        if _SEMICOLON_BETWEEN.match(line):
            hint = "separate with commas, or start a comment with ';;'"
            raise InputError(
                "this ';' may be a separator or a comment", Position(source, number), hint
            )
