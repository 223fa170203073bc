"""`ifalcon recall`: answer the rows of a table from similar examples."""

from collections.abc import Iterator

import click

from ifalcon.cli.table_options import categorical_option, decimal_option, load_examples
from ifalcon.memory import Memory, Recalls
from ifalcon.memory.display import brief, main_differences
from ifalcon.tables.examples import Columns, Examples
from ifalcon.tables.sheet import name_key
from ifalcon.tables.writing import as_csv, numeral

DIGITS = 7
TRACES_NAMED = 3


@click.command("recall")
@click.argument("examples_file", metavar="EXAMPLES.csv")
@click.argument("queries_file", metavar="QUERIES.csv")
@click.option("--target", required=True, metavar="COLUMN", help="The column to answer.")
@click.option(
    "--method",
    type=click.Choice(["graded", "literal"]),
    default="graded",
    show_default=True,
    help="Ours, or the paper's.",
)
@click.option("--explain", is_flag=True, help="Add a column that names the weightiest examples.")
@categorical_option
@decimal_option
def command(
    examples_file: str,
    queries_file: str,
    target: str,
    method: str,
    explain: bool,
    categorical: tuple[str, ...],
    decimal: str | None,
) -> None:
    """Answer the rows of a table from similar examples.

    Prints the queries as CSV, with the answer in the target column. Beside it are a confidence, a
    flag for rows unlike any example and, for numbers, the low and high ends of a 90% interval.
    """
    examples = load_examples(examples_file, target, categorical, decimal)
    sheet, attributes, queries = examples.reader.queries(queries_file, examples)
    states = {name: values for name, values in examples.attributes.items() if name in queries}
    memory = Memory(method)
    memory.add_table(states, examples.outcomes)
    answers, beside = results(memory.recall_table(queries))
    if explain:
        beside["explanation"] = list(explanations(memory, queries, examples))

    names, columns = list(sheet.names), list(sheet.columns)
    for at, name in attributes.items():
        if queries[name].dtype != object:
            columns[at] = list(map(plain_numeral, columns[at], queries[name].tolist(), strict=True))
    at = sheet.places().get(name_key(target), len(names))
    names[at : at + 1] = [target, *(unused(name, target, sheet.names) for name in beside)]
    columns[at : at + 1] = [answers, *beside.values()]
    click.echo(as_csv(names, columns).encode(), nl=False)


def plain_numeral(cell: str, value: float) -> str:
    """Keep digits as they were written, since a long identifier does not survive as a float."""
    return cell if cell.isdigit() else numeral(value)


def unused(name: str, target: str, taken: list[str]) -> str:
    while name_key(name) in map(name_key, [target, *taken]):
        name = f"{target}_{name}"
    return name


def results(recalls: Recalls) -> tuple[list[str], dict[str, list[str]]]:
    beside = {
        "confidence": [f"{confidence:.3f}" for confidence in recalls.confidence.tolist()],
        "unexpected": ["true" if flag else "false" for flag in recalls.unexpected.tolist()],
    }
    if recalls.categories:
        return [action or "" for action in recalls.actions], beside
    for name, ends in zip(["low", "high"], recalls.intervals.T.tolist(), strict=True):
        beside[name] = [numeral(end, DIGITS) for end in ends]
    return [numeral(action, 10) for action in recalls.actions.tolist()], beside


def explanations(memory: Memory, queries: Columns, examples: Examples) -> Iterator[str]:
    for row in zip(*(values.tolist() for values in queries.values()), strict=True):
        recall = memory.recall({n: v for n, v in zip(queries, row, strict=True) if v == v})
        yield " | ".join(
            f"line {examples.lines[e.trace.id]} ({e.weight:.0%}): {brief(e.trace.action)}"
            + (f", differs in {main_differences(recall, e)}" if e.differences else "")
            for e in recall.weightiest(TRACES_NAMED)
        )
