"""HTML for notebooks, in which users' text stays text."""

from collections.abc import Iterable


def table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [_row("th", headings), *(_row("td", row) for row in rows)]
    return f"<table>{''.join(lines)}</table>"


def _row(tag: str, cells: Iterable[object]) -> str:
    from html import escape  # Its table of entities would slow every command's start.

    opening = f'<{tag} style="text-align: left; white-space: pre-wrap">'
    return f"<tr>{''.join(f'{opening}{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"
