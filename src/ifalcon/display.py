"""HTML for notebooks, in which users' text stays text."""

from collections.abc import Iterable
from itertools import islice

_ROWS = 100
_CHARACTERS = 1000  # In a cell. A goal alone can run to megabytes.

# These classes stop a notebook from reading users' dollar signs as mathematics.
_PLAIN = 'class="tex2jax_ignore mathjax_ignore" style="text-align: left; white-space: pre-wrap"'


def paragraph(text: object) -> str:
    return _element("p", text)


def table(headings: Iterable[str], rows: Iterable[Iterable[object]], total: int = 0) -> str:
    """Return all the rows or, given their `total`, only the first ones and a count of the rest."""
    body = "".join(_row("td", row) for row in islice(rows, _ROWS if total else None))
    rest = paragraph(f"and {total - _ROWS:,} more") if total > _ROWS else ""
    return f"<table><thead>{_row('th', headings)}</thead><tbody>{body}</tbody></table>{rest}"


def _row(tag: str, cells: Iterable[object]) -> str:
    return f"<tr>{''.join(_element(tag, cell) for cell in cells)}</tr>"


def _element(tag: str, content: object) -> str:
    from html import escape  # Its table of entities would slow every command's start.

    text = str(content)
    clipped = text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS]}…"
    return f"<{tag} {_PLAIN}>{escape(clipped)}</{tag}>"
