"""What the targets share: how a reader is described, and how its text is varied."""

import contextlib
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ifalcon.errors import InputError


class Syntax(NamedTuple):
    """Swaps whole tokens, since changed bytes rarely get past a parser's first check."""

    token: str  # A regular expression.
    spares: list[str]
    joins: list[str]  # Templates for what replaces the token `old`, given the spare `new`.

    def mutate(self, text, rng):
        spans = [each.span() for each in re.finditer(self.token, text)] or [(0, 0)]
        start, stop = rng.choice(spans)
        new = rng.choice(self.spares) if rng.random() < 0.7 else text[slice(*rng.choice(spans))]
        return (
            text[:start]
            + rng.choice(self.joins).format(old=text[start:stop], new=new)
            + text[stop:]
        )


class Reader(NamedTuple):
    check: Callable[[str], None]
    sample: str
    syntaxes: list[Syntax]


def forms(vocabulary):
    """Return the syntax of S-expressions, with the words and innermost forms of a text."""
    token = r"""\([^()"]*\)|[()]|[^\s()"]+"""
    spares = re.findall(token, f"{vocabulary} () ? , ; and not either object 1e308 -0 É")
    joins = ["", "{new}", "{new}", "{old} {new}", "({new} {old})", "{old} {old}", "{old}\n"]
    return [Syntax(token, spares, joins)]


@contextlib.contextmanager
def saved(text):
    """Yield the path of a file that holds the text."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        path.write_bytes(text.encode())
        yield path


def reread(parse, text):
    try:
        return parse(text)
    except InputError as error:
        if "nested more than" in error.cause:  # Normal form can be a level deeper.
            raise
        raise AssertionError(f"cannot read back {text}") from error
