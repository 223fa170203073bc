"""Spotting rows of totals by their arithmetic, since a label such as "Total" may be a name."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ifalcon.errors import InputError
from ifalcon.memory.arrays import Floats
from ifalcon.tables.sheet import Sheet

LABEL = re.compile(r"\b(sub)?(totals?|sum)\b", re.IGNORECASE)
ROUNDING = 1e-3
MIN_ROWS = 3  # Above a total with no label. Fewer add up by chance.


def refuse_totals(sheet: Sheet, columns: Iterable[Floats]) -> None:
    """Refuse a row that adds up those above it, if it says so, or comes last and has a gap."""
    adds_up = np.array([_adds_up(values) for values in columns], bool)
    for row in np.flatnonzero(adds_up.any(axis=0)).tolist():
        cells = [column[row] for column in sheet.columns]
        last = row == len(sheet.lines) - 1 >= MIN_ROWS
        unlabelled = last and not all(cells) and adds_up[:, row].sum() == sum(map(bool, cells))
        if unlabelled or any(map(LABEL.search, cells)):
            cause = "this row adds up those above it"
            raise InputError(cause, sheet.position(row), "delete the rows of totals")


def _adds_up(values: Floats) -> NDArray[np.bool_]:
    above = np.nancumsum(values) - np.nan_to_num(values)
    return np.abs(values - above) < ROUNDING * np.abs(above)
