"""`ifalcon report`: a trace as a page to step through."""

import click

from ifalcon.cli import options
from ifalcon.cli.console import progress, say
from ifalcon.cli.loading import spare_inputs
from ifalcon.errors import Position
from ifalcon.files import write_text
from ifalcon.plans.store import read_library
from ifalcon.report import format_report
from ifalcon.runtime.trace import stream_trace


@click.command("report")
@click.argument("trace")
@options.library
@click.option("--output", metavar="FILE.html", required=True, help="Write the page here.")
def command(trace: str, library_path: str | None, output: str) -> None:
    """Turn TRACE, from `ifalcon run --trace`, into one HTML page that works offline."""
    with progress("writing the report"):
        library = read_library(library_path) if library_path else None
        page = format_report(stream_trace(trace), library, Position(trace))
        spare_inputs(output, trace, library_path)
        write_text(output, page)
    say(f"wrote {output}")
