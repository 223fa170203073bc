"""`ifalcon merge`: several libraries in one."""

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
    if bool(tasks) != bool(domain):
        raise click.UsageError("Rehearsal needs both --domain and problems named *.pddl.")
    target = Path(output).resolve()
    if domain and any(Path(path).resolve() == target for path in (domain, *tasks)):
        raise InputError("the output would replace this PDDL file", Position(output))
    sources = [(path, read_library(path)) for path in paths if path not in tasks]
    problems = []
    if domain:
        model = read_domain(domain)
        problems = [read_problem(path, model) for path in problem_files(tasks, domain).values()]
    for path, library in sources:
        if domain:
            require_domain(library, model, Position(path))
        if library.domain != (wanted := sources[0][1].domain):
            cause = f"this library is for the domain '{library.domain}', not '{wanted}'"
            raise InputError(cause, Position(path), "merge those of one domain")
    with progress("merging"):
        merger = merge_libraries([each for _, each in sources], problems, time_limit=time_limit)
    merged = merger.library
    own = [library for path, library in sources if Path(path).resolve() == target]
    if own:  # Keep what a learner has stored there meanwhile.
        merged = update_library(output, own[0], merged)
    else:
        write_library(merged, output)
    for conflict in merger.conflicts:
        say(f"{'settled' if conflict.settled else 'conflict'}: {conflict}")
    plans, orders = counted(len(merged), "plan"), counted(len(merged.orders), "goal order")
    say(f"{output}: {plans} and {orders}, after joining {counted(merger.duplicates, 'duplicate')}")
