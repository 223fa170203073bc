"""Numbers as spreadsheets show them: either decimal mark, grouped digits, currency and percent."""

import contextlib
import math
import re

import numpy as np

from ifalcon.errors import InputError
from ifalcon.memory.arrays import Floats
from ifalcon.memory.columns import MAX_MAGNITUDE
from ifalcon.tables.sheet import Sheet

MARKS = {".": "point", ",": "comma"}
BLANKS = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"])
NUMBER_BLANKS = BLANKS | {"none", "n.a.", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "."}
UNREADABLE = math.inf

CODES = {"$": "USD", "€": "EUR", "£": "GBP"}
SIGN = re.compile(r"[$€£¥₹]|\b(?:USD|EUR|GBP|CHF)\b")
CURRENCY = re.compile(rf"\s*(?:{SIGN.pattern})\s*")
SIMPLE = {mark: re.compile(rf"[-+0-9eE{mark}\n]*") for mark in MARKS}
NUMERAL = {
    mark: re.compile(
        rf"""(?P<sign>[-+]?)
        (?P<whole>[0-9]* | [1-9][0-9]{{0,2}} (?P<by>[{other}'\u2019\s])
            (?: (?:[0-9]{{3}}(?P=by))* | (?<=,)(?:[0-9]{{2}},)+ ) [0-9]{{3}})
        (?:[{mark}](?P<fraction>[0-9]*))?
        (?:[eE](?P<power>[-+]?[0-9]{{1,3}}))?
        (?P<percent>\s?%)?""",
        re.VERBOSE,
    )
    for mark, other in [(".", ","), (",", ".")]
}


def number(cell: str, mark: str) -> float:
    """Return a cell's number, NaN for a blank, or UNREADABLE."""
    text = CURRENCY.sub("", cell.replace("\N{MINUS SIGN}", "-"), count=1) if len(cell) < 99 else "x"
    if text.casefold() in NUMBER_BLANKS:
        return math.nan if text or not cell else UNREADABLE
    if text[0] + text[-1] == "()":  # Accountants' minus.
        text = f"-{text[1:-1]}"
    found = NUMERAL[mark].fullmatch(text)
    if not found or not (found["whole"] or found["fraction"]):
        return UNREADABLE
    whole = found["whole"].replace(found["by"] or " ", "")
    power = int(found["power"] or 0) - 2 * bool(found["percent"])
    value = float(f"{found['sign']}0{whole}.{found['fraction'] or 0}e{power}")
    return value if abs(value) <= MAX_MAGNITUDE else UNREADABLE


def numbers(cells: list[str], mark: str) -> Floats:
    """Return `number` of each cell."""
    text = "\n".join(cells)
    if SIMPLE[mark].fullmatch(text) and text.count("\n") == len(cells) - 1:
        with contextlib.suppress(ValueError):
            plain = np.array([cell or "nan" for cell in text.replace(mark, ".").split("\n")], float)
            return np.where(np.abs(plain) > MAX_MAGNITUDE, UNREADABLE, plain)
    known = {cell: number(cell, mark) for cell in set(cells)}
    return np.array([known[cell] for cell in cells])


def check_currency(sheet: Sheet, at: int) -> None:
    """Refuse a column of amounts that cannot be compared."""
    cells = sheet.columns[at]
    found = dict.fromkeys(SIGN.findall("\n".join(cells)))
    if len(signs := {CODES.get(sign, sign): sign for sign in found}) > 1:
        first, second, *_ = signs.values()
        row = next(row for row, cell in enumerate(cells) if second in cell)
        cause = f"'{sheet.names[at]}' holds amounts in both {first} and {second}"
        raise InputError(cause, sheet.position(row), "convert them to one currency")


def marks_that_read(cell: str) -> list[str]:
    return [mark for mark in MARKS if math.isfinite(number(cell, mark))]


def mostly_numbers(cells: list[str]) -> bool:
    """Whether numbers, by either mark, are at least half of what a column holds."""
    filled = [cell for cell in cells if cell and cell.casefold() not in NUMBER_BLANKS]
    sample = filled[:: len(filled) // 1000 + 1]
    return bool(sample) and 2 * sum(bool(marks_that_read(cell)) for cell in sample) >= len(sample)


def decimal_mark(sheet: Sheet, places: list[int], usual: str | None) -> str | None:
    """Return the mark that the columns at `places` show, or else `usual`. None if none is needed.

    Without `usual`, a number such as 1,234 that could be read both ways is an error.
    """
    shown: dict[str, str] = {}
    doubtful = None
    for at in places:
        cells = sheet.columns[at]
        for cell in dict.fromkeys(cells):
            marks = marks_that_read(cell) if "." in cell or "," in cell else []
            if len(marks) == 2:
                doubtful = doubtful or (cell, sheet.position(cells.index(cell)))
            elif marks:
                row = cells.index(cell)
                shown.setdefault(marks[0], f"'{cell}' on line {sheet.lines[row]}")
                if len(shown) == 2:
                    cause = f"{shown['.']} has a decimal point, but {shown[',']} a decimal comma"
                    raise InputError(cause, sheet.position(row), "use one of the two throughout")
                break
    if doubtful and not shown and not usual:
        cause = f"'{doubtful[0]}' could have a decimal mark or a thousands separator"
        raise InputError(cause, doubtful[1], "pass --decimal point or --decimal comma")
    return next(iter(shown), usual)
