import math

import numpy as np
import pytest

from ifalcon.tables.numerals import UNREADABLE, number, numbers


@pytest.mark.parametrize(
    ("cell", "mark", "value"),
    [
        ("1,234,567.5", ".", 1_234_567.5),
        ("1.234.567,5", ",", 1_234_567.5),
        ("12,34,567", ".", 1_234_567),
        ("1'234.5", ".", 1234.5),
        ("1\N{NARROW NO-BREAK SPACE}234,5 €", ",", 1234.5),
        ("-$5", ".", -5),
        ("($1,200)", ".", -1200),
        ("\N{MINUS SIGN}1,5E-3", ",", -0.0015),
        ("12.3%", ".", 0.123),
        ("0,123", ".", UNREADABLE),
        ("1,23", ".", UNREADABLE),
        ("1_000", ".", UNREADABLE),
        ("inf", ".", UNREADABLE),
        ("$", ".", UNREADABLE),
        ("2024-01-02", ".", UNREADABLE),
        ("N/A", ".", math.nan),
    ],
)
def test_a_cell_is_read_as_its_spreadsheet_meant_it(cell, mark, value):
    np.testing.assert_equal(number(cell, mark), value)


@pytest.mark.parametrize("mark", ".,")
def test_whole_columns_are_read_as_their_cells_would_be(mark):
    rng = np.random.default_rng(0)
    for _ in range(2000):
        cells = ["".join(rng.choice(list("0123.,-+e\n"), rng.integers(5))).strip() for _ in "ab"]

        np.testing.assert_equal(numbers(cells, mark), [number(cell, mark) for cell in cells])
