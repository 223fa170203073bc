"""Writing CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

# A sign alone, or before plain digits, starts no formula.
HARMLESS = re.compile(r"[-+]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[-+]")
FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # With their full-width forms.


def inert(text: str) -> str:
    """Put an apostrophe before text that would run as a formula."""
    return (
        f"'{text}"
        if text.lstrip().startswith(FORMULA_STARTS) and not HARMLESS.fullmatch(text)
        else text
    )


def numeral(value: float, digits: int = 15) -> str:
    """Return a number to so many significant digits, but with all its whole ones."""
    if not math.isfinite(value):
        return ""
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e18 else f"{value:.{digits}g}"


def as_csv(names: Sequence[str], columns: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(inert, names))
    writer.writerows(zip(*(map(inert, column) for column in columns), strict=True))
    return text.getvalue()
