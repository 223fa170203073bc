"""`ifalcon merge`: several libraries in one."""

import os
from pathlib import Path

import click

from ifalcon.cli import options
from ifalcon.cli.console import counted, progress, say
from ifalcon.errors import InputError, Position
from ifalcon.jobs.naming import problem_files
from ifalcon.learning.merging import merge_libraries
from ifalcon.pddl import read_domain, read_problem
from ifalcon.plans.fit import require_domain
from ifalcon.plans.store import read_library, update_library, write_library


@click.command("merge")
@click.argument("paths", metavar="LIBRARY... [PROBLEM...]", nargs=-1, required=True)
@click.option("--output", metavar="FILE", required=True, help="It may be one of the libraries.")
@click.option("--domain", metavar="FILE", help="Settle conflicts by rehearsal in this domain.")
@options.time_limit
def command(
    paths: tuple[str, ...], output: str, domain: str | None, time_limit: float | None
) -> None:
    """Join libraries. Equal plans become one, and their records add up.

    Conflicts are reported. With --domain, the files named *.pddl are problems, and rehearsal on
    them settles the conflicts that it can.
    """
    tasks = [path for path in paths if path.lower().endswith(".pddl")]
    files = problem_files(tasks, domain).values() if domain else tasks
    if bool(files) != bool(domain):
        raise click.UsageError("Rehearsal needs both --domain and problems named *.pddl.")
    # A file that is named twice would count its records twice.
    given = {Path(path).resolve(): path for path in paths if path not in tasks}
    sources = {path: read_library(path) for path in given.values()}
    if not (own := given.get(Path(output).resolve())):
        _refuse_other_file(output)
    problems = []
    if domain:
        model = read_domain(domain)
        problems = [read_problem(path, model) for path in files]
    libraries = list(sources.values())
    for path, library in sources.items():
        if domain:
            require_domain(library, model, Position(path))
        if library.domain != (wanted := libraries[0].domain):
            cause = f"this library is for the domain '{library.domain}', not '{wanted}'"
            raise InputError(cause, Position(path), "merge those of one domain")
    with progress("merging"):
        merger = merge_libraries(libraries, problems, time_limit=time_limit)
    merged = merger.library
    if own:  # Keep what a learner has stored there meanwhile.
        merged = update_library(output, sources[own], merged)
    else:
        write_library(merged, output)
    for conflict in merger.conflicts:
        say(f"{'settled' if conflict.settled else 'conflict'}: {conflict}")
    plans, orders = counted(len(merged), "plan"), counted(len(merged.orders), "goal order")
    say(f"{output}: {plans} and {orders}, after joining {counted(merger.duplicates, 'duplicate')}")


def _refuse_other_file(output: str) -> None:
    if os.path.isfile(output) and os.path.getsize(output):
        try:
            read_library(output)
        except InputError:
            cause = "the output would replace this file, which is not a library"
            raise InputError(cause, Position(output), "remove it, or give another name") from None
