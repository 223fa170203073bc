"""What the commands that read a table of examples have in common."""

import click

from ifalcon.files import PathLike
from ifalcon.tables.examples import Examples, read_examples
from ifalcon.tables.numerals import MARKS

categorical_option = click.option(
    "--categorical",
    metavar="COLUMN",
    multiple=True,
    help="Read this column as categories, exactly as written. May be repeated.",
)
decimal_option = click.option(
    "--decimal",
    type=click.Choice(list(MARKS.values())),
    help="The decimal mark, for files that do not show it.",
)


def load_examples(
    path: PathLike, target: str, categorical: tuple[str, ...], decimal: str | None
) -> Examples:
    mark = next((mark for mark, name in MARKS.items() if name == decimal), None)
    return read_examples(
        path, target, lambda note: click.echo(f"note: {note}", err=True), categorical, mark
    )
