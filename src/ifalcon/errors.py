"""The error that bad input raises, and the one for a package that is not installed."""

import contextlib
from collections.abc import Iterable, Iterator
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


class MissingExtra(ImportError):
    """An optional package is not installed. The message gives the command that installs it."""


@contextlib.contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around imports of optional packages: name the extra of ours that brings them."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package == "ifalcon":
            raise
        message = f"this needs the package '{package}'\n  hint: pip install 'ifalcon[{extra}]'"
        raise MissingExtra(message, name=package) from error


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """Return a hint that names the closest known name, or `otherwise` if none is close."""
    import difflib

    closest = difflib.get_close_matches(name, list(known), n=1)
    return f"did you mean '{closest[0]}'?" if closest else otherwise
