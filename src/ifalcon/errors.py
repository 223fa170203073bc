"""The one error that bad input raises."""

from collections.abc import Iterable
from typing import NamedTuple


class Position(NamedTuple):
    """A place in a user's file. Lines count from 1; 0 stands for the file as a whole."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class InputError(ValueError):
    """Input that cannot be used: what is wrong, where, and how to mend it."""

    def __init__(self, cause: str, position: Position | None = None, hint: str = "") -> None:
        super().__init__(cause, position, hint)
        self.cause = cause
        self.position = position
        self.hint = hint

    def __str__(self) -> str:
        where = f"{self.position}: " if self.position else ""
        mend = f"\n  hint: {self.hint}" if self.hint else ""
        return f"{where}{self.cause}{mend}"


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """Return a hint that names the closest known name, or `otherwise` if none is close."""
    import difflib

    closest = difflib.get_close_matches(name, list(known), n=1)
    return f"did you mean '{closest[0]}'?" if closest else otherwise
