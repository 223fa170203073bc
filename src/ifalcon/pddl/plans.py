"""Plan files: a ground action to a line."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ifalcon.errors import InputError, Position
from ifalcon.files import PathLike, read_text
from ifalcon.model.logic import Atom, show
from ifalcon.pddl.syntax import clean, quote

_STEP = re.compile(
    r"""\s*+ (?: (?:step\s*+)? [0-9.]++ \s*+ :? \s*+ )?   # A number or a time.
        \( \s*+ ([^()]++) \)
        \s*+ (?: \[ [^][()]*+ \] \s*+ )?                  # A duration or a cost.
    """,
    re.VERBOSE,
)


class Step(NamedTuple):
    """An action's name and arguments, and where they were written."""

    atom: Atom
    position: Position | None = None


def read_plan(path: PathLike) -> list[Step]:
    """Read a plan file. Raise `InputError` if a line is neither a step nor a comment."""
    return parse_plan(read_text(path), str(path))


def parse_plan(text: str, source: str = "<plan>") -> list[Step]:
    """Read a plan's text. Errors name it as `source`."""
    steps = []
    for number, line in enumerate(clean(text).split("\n"), 1):
        position = Position(source, number)
        line, done = line.strip(), 0
        while done < len(line):
            found = _STEP.match(line, done)
            if not found:
                cause = f"expected a step, got {quote(line[done:])}"
                hint = "write (ACTION OBJECT ...) on one line, and start a comment with ';'"
                raise InputError(cause, position, hint)
            steps.append(Step(tuple(found[1].split()), position))
            done = found.end()
    return steps


def format_plan(steps: Iterable[Atom], cost: float) -> str:
    """Return a plan in the competition's format."""
    lines = [show(atom) for atom in steps]
    kind = "unit" if cost == len(lines) else "general"
    return "\n".join([*lines, f"; cost = {cost:.15g} ({kind} cost)", ""])
