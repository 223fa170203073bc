"""CSV tables of examples and of queries."""

import csv
import io
import warnings
import zlib

import numpy as np
from click.testing import CliRunner

from fuzz.readers import Reader, Syntax, saved
from ifalcon.cli.recall import command
from ifalcon.tables.examples import read_examples
from ifalcon.tables.writing import inert

EXAMPLES = """Houses,,,
town,Area,acres,price
Hill,"1,200",0.5,$100
hill ,900,NA,90

"Old ""Town\""",1500,25%,(1e2)
Port,700,1.5,
Port,800,2,75
"""
EUROPEAN = "sep=;\r\ntown;area;price\r\nHill;1.200,5;low\r\nPort;900;high\r\n;1 000;low\r\n"
QUERIES = "town\tarea\tacres\tnote\nHill\t1000\t0.75\t=1+1\nNew\t\t3\t\n"
CELLS = """price area low total NA - ? . () $ % e 0 -0 1 007 1e100 -1e100 1e-320 1e999 inf 1.234
    1,234 1,5 12,34,567 1'000 5kg ² ٣ ß € =x @x " "" , ; |"""
SYNTAX = [
    Syntax(r'"[^"]*"|[^,;\t\r\n]+', ["", *CELLS.split()], ["{new}", "{old}{new}", '"{new}"']),
    Syntax(r".*\n", ["\n", ",,,\n", "\r", "a,1,1,1\n"], ["", "{old}{new}", "{old}" * 9]),
]


def check(examples_text, queries_text):
    with saved(examples_text) as one, saved(queries_text) as other, warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        examples = read_examples(one, "price", lambda _: None)
        sheet, _, queries = examples.reader.queries(other, examples)
        for values in [*examples.attributes.values(), examples.outcomes, *queries.values()]:
            assert values.dtype == object or not np.isinf(values).any()
        draw = zlib.crc32((examples_text + queries_text).encode()) % 16
        if draw < 2:  # Answering takes far longer than reading.
            options = ["--target", "price", "--explain", "--method", ["graded", "literal"][draw]]
            result = CliRunner().invoke(
                command, [str(one), str(other), *options], catch_exceptions=False
            )
            _, *rows = csv.reader(io.StringIO(result.stdout, newline=""))
            assert len(rows) == len(sheet.lines)
            assert all(inert(cell) == cell for row in rows for cell in row)


READERS = [
    Reader(lambda text: check(text, QUERIES), EXAMPLES, SYNTAX),
    Reader(lambda text: check(text, text), EUROPEAN, SYNTAX),
    Reader(lambda text: check(EXAMPLES, text), QUERIES, SYNTAX),
]
