"""Plan files: a ground action to a line."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ifalcon.errors import InputError, Position
from ifalcon.files import PathLike, read_text
from ifalcon.model.logic import Atom, show
from ifalcon.model.validation import HasAtom, atom_of
from ifalcon.pddl.syntax import clean, quote

_ENTRY = re.compile(
    r"""(?: (?:step\s*+)? (?P<time> [0-9]++ (?:\.[0-9]*+)? ) \s*+ [:)]? \s*+ )?
        \( \s*+ (?P<words> [^()]++ ) \)
        (?: \s*+ \[ [^][()]*+ \] )?  # A duration or a cost.
      | \S.*
    """,
    re.VERBOSE,
)


class Step(NamedTuple):
    """An action's name and arguments, and where they were written."""

    atom: Atom
    position: Position | None = None


def read_plan(path: PathLike) -> list[Step]:
    """Read a plan file. Raise `InputError` if it holds anything but steps and comments."""
    return parse_plan(read_text(path), str(path))


def parse_plan(text: str, source: str = "<plan>") -> list[Step]:
    """Read a plan's text. Errors name it as `source`."""
    return list(scan_plan(text, source))


def as_steps(given: str | Iterable[str | Atom | HasAtom], source: str) -> list[Step]:
    """Return steps that a caller gave as text, whole or one by one, or as atoms in any case."""
    if isinstance(given, str):
        return parse_plan(given, source)
    steps = []
    for each in given:
        if isinstance(each, str):
            steps += [Step(step.atom) for step in parse_plan(each, source)]
        elif isinstance(each, Step):
            steps.append(each)
        else:
            steps.append(Step(tuple(str(term).lower() for term in atom_of(each))))
    return steps


def scan_plan(text: str, source: str) -> Iterator[Step]:
    text = clean(text)
    line, counted, latest = 1, 0, 0.0
    for entry in _ENTRY.finditer(text):
        line += text.count("\n", counted, counted := entry.start())
        position = Position(source, line)
        atom = tuple((entry["words"] or "").split())
        if not atom or not "".join(atom).isprintable():
            hint = "write (ACTION OBJECT ...), and start a comment with ';'"
            raise InputError(f"expected a step, got {quote(entry[0].strip())}", position, hint)
        if entry["time"]:
            if float(entry["time"]) < latest:  # Some tools go by the lines, others by the times.
                cause = f"step {quote(entry['time'])} comes after a step with a higher number"
                raise InputError(cause, position, "sort the steps, or remove their numbers")
            latest = float(entry["time"])
        yield Step(atom, position)


def format_plan(steps: Iterable[Atom | HasAtom], cost: float) -> str:
    """Return a plan in the competition's format."""
    lines = [show(atom_of(step)) for step in steps]
    kind = "unit" if cost == len(lines) else "general"
    return "\n".join([*lines, f"; cost = {cost:.15g} ({kind} cost)", ""])
