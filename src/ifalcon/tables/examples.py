"""Giving the columns of a sheet their types: numbers or categories."""

import dataclasses
import re
import unicodedata
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ifalcon.errors import InputError, Position, did_you_mean
from ifalcon.files import PathLike
from ifalcon.tables.numerals import (
    BLANKS,
    UNREADABLE,
    check_currency,
    decimal_mark,
    mostly_numbers,
    numbers,
)
from ifalcon.tables.sheet import Sheet, folded, name_key, read_sheet
from ifalcon.tables.totals import refuse_totals

type Columns = dict[str, NDArray[Any]]  # Floats with NaN, or strings with None.
type Notify = Callable[[str], None]

# A few small whole numbers among much text are grades, such as 2, 4 and "more".
GRADES = range(100)
MAX_GRADES = 10
MIN_TEXT_SHARE = 0.2
QUANTITY = re.compile(r"[-+]?[0-9][0-9.,]* ?([^\W\d_][^\s\d]{0,5}(?: ft|[23])?|°[CF]?)")


@dataclasses.dataclass
class Examples:
    """The rows of a table that have a target."""

    target: str  # As the file spells it, like the names of the attributes.
    attributes: Columns
    outcomes: NDArray[Any]
    lines: list[int]
    reader: Reader


class Reader:
    """Reads examples, and then queries in the same terms. Each guess that it makes is a note."""

    def __init__(self, notify: Notify, categorical: Collection[str], mark: str | None) -> None:
        self.notify = notify
        self.categorical = set(map(name_key, categorical))
        self.given_mark = mark
        self.separator = ","
        self.marks = {",": "."}  # By separator: the decimal mark to expect.
        self.spellings: dict[str, dict[str, str]] = {}  # By column: each category's first.

    def mark_of(self, sheet: Sheet, places: list[int]) -> str:
        if len(sheet.names) > 1:  # One column shows no separator, so it follows the examples.
            self.separator = sheet.separator
        mark = self.given_mark or decimal_mark(sheet, places, self.marks.get(self.separator))
        if mark == ",":  # Commas between cells then no longer imply a decimal point.
            self.marks.clear()
        if mark:
            self.marks[self.separator] = mark
        return mark or "."

    def categories(self, name: str, cells: list[str]) -> NDArray[Any]:
        """Return text in its first spelling; a column declared categorical is taken as written."""
        spellings = self.spellings.setdefault(name, {})
        known: dict[str, str | None] = {"": None}
        for cell in dict.fromkeys(filter(None, cells)):
            if name_key(name) in self.categorical:
                known[cell] = cell
            else:
                key = folded(unicodedata.normalize("NFKC", cell))
                known[cell] = (
                    None if key in BLANKS else spellings.setdefault(key.removesuffix("."), cell)
                )
        if merged := [cell for cell, first in known.items() if first not in (None, cell)]:
            self.notify(f"'{name}': reading '{merged[0]}' as '{known[merged[0]]}'")
        return np.array([known[cell] for cell in cells], object)

    def typed(self, sheet: Sheet, at: int, mark: str, numeric: bool) -> NDArray[Any]:
        name, cells = sheet.names[at], sheet.columns[at]
        if name_key(name) in self.categorical:
            return self.categories(name, cells)
        values = numbers(cells, mark)
        text, count = values == UNREADABLE, np.count_nonzero(~np.isnan(values))
        if not text.any():
            check_currency(sheet, at)
            return values
        distinct = np.unique(values[np.isfinite(values)])
        common = text.sum() >= max(MIN_TEXT_SHARE * count, 2)
        graded = common and len(distinct) <= MAX_GRADES and np.isin(distinct, GRADES).all()
        words = {cells[row] for row in np.flatnonzero(text).tolist()}
        if ((numeric or len(distinct) > len(words)) and not graded) or has_units(cells):
            raise not_a_number(sheet, at, int(text.argmax()))
        if len(distinct) or all(cell[0].isdigit() for cell in cells if cell):
            self.notify(f"'{name}' is read as categories, since it holds '{cells[text.argmax()]}'")
        return self.categories(name, cells)

    def queries(self, path: PathLike, examples: Examples) -> tuple[Sheet, dict[int, str], Columns]:
        """Return a sheet of queries, the attribute at each of its places, and their values."""
        sheet = read_sheet(path, [*examples.attributes, examples.target])
        places = sheet.places()
        found = {
            places[key]: name for name in examples.attributes if (key := name_key(name)) in places
        }
        others = [
            name
            for at, name in enumerate(sheet.names)
            if at not in found and name_key(name) != name_key(examples.target)
        ]
        absent = [name for name in examples.attributes if name not in found.values()]
        for name in absent:
            if not found or did_you_mean(name, others):
                hint = did_you_mean(name, others, "the queries need columns of the examples")
                raise InputError(f"there is no column '{name}'", Position(sheet.file), hint)
        if absent:
            self.notify(f"{sheet.file} lacks {', '.join(map(repr, absent))}; answering without")
        numeric = [at for at, name in found.items() if holds_numbers(examples.attributes[name])]
        mark, columns = self.mark_of(sheet, numeric), {}
        for at, name in found.items():
            if at not in numeric:
                columns[name] = self.categories(name, sheet.columns[at])
                self.note_new(sheet, name, columns[name], examples.attributes[name])
            elif (text := (values := numbers(sheet.columns[at], mark)) == UNREADABLE).any():
                raise not_a_number(sheet, at, int(text.argmax()))
            else:
                columns[name] = values
        return sheet, found, columns

    def note_new(self, sheet: Sheet, name: str, values: NDArray[Any], known: NDArray[Any]) -> None:
        """Say which categories are new, since another spelling, as of a date, looks just so."""
        seen = {None, *known.tolist()}
        if new := [row for row, value in enumerate(values.tolist()) if value not in seen]:
            cause = f"no example has '{values[new[0]][:40]}' for '{name}'"
            self.notify(f"{sheet.position(new[0])}: {cause} (rows with a new value: {len(new)})")


def holds_numbers(values: NDArray[Any]) -> bool:
    return values.dtype != object and not np.isnan(values).all()


def has_units(cells: list[str]) -> bool:
    """Whether a column holds many different numbers, each with one and the same unit."""
    distinct = {cell for cell in cells if cell.casefold() not in BLANKS}
    units = {found[1] if (found := QUANTITY.fullmatch(cell)) else None for cell in distinct}
    return len(distinct) > MAX_GRADES and len(units) == 1 and None not in units


def not_a_number(sheet: Sheet, at: int, row: int) -> InputError:
    name = sheet.names[at]
    return InputError(
        f"'{name}' holds numbers, but '{sheet.columns[at][row][:40]}' is not one",
        sheet.position(row),
        f"mend or empty the cell; if these are categories, pass --categorical '{name}'",
    )


def read_examples(
    path: PathLike,
    target: str,
    notify: Notify,
    categorical: Collection[str] = (),
    mark: str | None = None,
) -> Examples:
    sheet, reader = read_sheet(path, [target]), Reader(notify, categorical, mark)
    declared, target = set(map(sheet.find, categorical)), sheet.names[sheet.find(target)]
    places = [at for _, at in sorted(sheet.places().items())]  # So that their order cannot matter.
    if len(places) < len(sheet.names):
        notify(f"{sheet.file}: ignoring a column with no name")
    numeric = [at for at in places if at not in declared and mostly_numbers(sheet.columns[at])]
    mark = reader.mark_of(sheet, numeric)
    columns = {sheet.names[at]: reader.typed(sheet, at, mark, at in numeric) for at in places}
    refuse_totals(sheet, filter(holds_numbers, columns.values()))
    outcomes = columns.pop(target)
    known = outcomes.astype(bool) if outcomes.dtype == object else ~np.isnan(outcomes)
    if not known.any() or not columns:
        cause = f"there are no examples with both '{target}' and another column"
        raise InputError(cause, Position(sheet.file))
    if not known.all():
        first = sheet.position(int(known.argmin()))
        notify(
            f"{first}: skipping this row, and any other with no target ({(~known).sum()} in all)"
        )
    columns = {name: values[known] for name, values in columns.items()}
    return Examples(target, columns, outcomes[known], np.array(sheet.lines)[known].tolist(), reader)
