"""Finding the table in a CSV file: its separator, its header and its rows."""

import contextlib
import csv
import dataclasses
import io
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterator

from ifalcon.errors import InputError, Position, did_you_mean
from ifalcon.files import PathLike, read_text
from ifalcon.memory.store import MAX_COLUMNS

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # Rows, not counting empty ones.
HEAD = 2**20  # Characters searched for the header.
SUMMARY = re.compile(r"(grand |sub-?)?totals?:?|sum:?|average:?", re.IGNORECASE)


def folded(text: str) -> str:
    """Return text without the differences of case and spacing that people overlook."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def name_key(name: str) -> str:
    return folded(name.replace("_", " "))


@dataclasses.dataclass
class Sheet:
    """A table of text. Cells have no spaces at their ends."""

    file: str
    separator: str
    names: list[str]
    columns: list[list[str]]
    lines: list[int]  # Where each row starts.

    def position(self, row: int) -> Position:
        return Position(self.file, self.lines[row])

    def places(self) -> dict[str, int]:
        """Return the place of each named column, by `name_key`."""
        return {key: at for at, name in enumerate(self.names) if (key := name_key(name))}

    def find(self, name: str) -> int:
        if (at := self.places().get(name_key(name))) is None:
            raise no_column(self.file, name, self.names)
        return at


def no_column(file: str, name: str, names: list[str]) -> InputError:
    listed = f"the columns are {', '.join(map(repr, names[:12]))}{', ...' * (len(names) > 12)}"
    return InputError(
        f"there is no column '{name}'", Position(file), did_you_mean(name, names, listed)
    )


def records(text: str, separator: str, file: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not empty, each with its first line."""
    lines = io.StringIO(text, newline="")
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 1
    try:
        for row in reader:
            if any(cells := list(map(str.strip, row))):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        hint = 'look for a stray quotation mark; within a quoted cell it is written ""'
        raise InputError(f"cannot read this row: {error}", Position(file, line), hint) from error


def find_header(text: str, expected: Collection[str], file: str) -> tuple[str, int]:
    """Return the separator and the line of the row that best names the `expected` columns."""
    keys, found, widest = set(map(name_key, expected)), [], list[str]()
    for separator in SEPARATORS:
        rows: list[tuple[int, list[str]]] = []
        with contextlib.suppress(InputError):  # The right separator will meet it again later.
            rows.extend(
                itertools.islice(records(text[:HEAD], separator, file, False), HEADER_WITHIN)
            )
        width = max((sum(map(bool, cells)) for _, cells in rows), default=0)
        for line, cells in rows:
            filled = sum(map(bool, cells))
            widest = max(widest, cells, key=lambda row: sum(map(bool, row)))
            if named := len(keys.intersection(map(name_key, cells))):
                # A title may mention a column too, but it is narrower than the table.
                found.append(((named, filled > max(width / 2, 1), -line, filled), separator, line))
    if not widest:
        raise InputError("the file is empty", Position(file), "it needs a header and some rows")
    if not found:
        raise no_column(file, next(iter(expected)), widest)
    _, separator, line = max(found, key=lambda candidate: candidate[0])
    return separator, line


def read_sheet(path: PathLike, expected: Collection[str]) -> Sheet:
    """Read the table whose header names some of the `expected` columns. Titles are skipped."""
    file, text = str(path), read_text(path)
    if (at := text.find("\ufffd")) >= 0:
        position = Position(file, text.count("\n", 0, at) + 1)
        raise InputError("this is not UTF-8 text", position, "save it as 'CSV UTF-8'")
    separator, first = find_header(text, expected, file)
    text = "\n" * (first - 1) + text.split("\n", first - 1)[-1]
    body = records(text, separator, file, strict=True)
    _, names = next(body)
    check_names(names, Position(file, first))
    lines, rows = [], []
    for line, cells in body:
        if cells != names:  # Joined exports repeat the header.
            lines.append(line)
            rows.append(
                cells if len(cells) == len(names) else fit(cells, names, Position(file, line))
            )
    if len(rows) > 1 and SUMMARY.fullmatch(label := next(filter(None, rows[-1]))):
        at = rows[-1].index(label)
        if all(row[at] != label for row in rows[:-1]):
            cause = f"the last row looks like a summary ('{label}')"
            raise InputError(cause, Position(file, lines[-1]), "delete it, or rename that cell")
    columns = [[row[at] for row in rows] for at in range(len(names))]
    used = [at for at, name in enumerate(names) if name or any(columns[at])]
    return Sheet(file, separator, [names[at] for at in used], [columns[at] for at in used], lines)


def check_names(names: list[str], position: Position) -> None:
    if sum(map(bool, names)) > MAX_COLUMNS:
        hint = "keep those that matter, with an example to a row"
        raise InputError(f"there are more than {MAX_COLUMNS:,} columns", position, hint)
    seen = set()
    for name in names:
        if (key := name_key(name)) and key in seen:
            raise InputError(f"two columns are named '{name}'", position, "rename one")
        seen.add(key)


def fit(cells: list[str], names: list[str], position: Position) -> list[str]:
    """Return a row at the header's width, if no named cell is lacking and none is left over."""
    if any(cells[len(names) :]):
        hint = "put quotation marks around a cell that holds the separator"
    elif any(names[len(cells) :]):
        hint = "keep the separators of empty cells, and delete notes below the table"
    else:
        return (cells + [""] * len(names))[: len(names)]
    raise InputError(
        f"this row has {len(cells)} cells, and the header {len(names)}", position, hint
    )
