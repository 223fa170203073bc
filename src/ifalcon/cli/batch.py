"""`ifalcon batch`: many problems, on as many workers as there are."""

from collections import Counter
from pathlib import Path

import click

from ifalcon.batch import SUMMARY, Row, solve_batch
from ifalcon.cli import executors, options
from ifalcon.cli.console import counted, progress, say
from ifalcon.cli.group import Exit
from ifalcon.cli.loading import load_library
from ifalcon.pddl import read_domain

_EXITS = {  # The first that applies.
    "bad_input": Exit.BAD_INPUT,
    "lost": Exit.OUT_OF_BUDGET,
    "out_of_budget": Exit.OUT_OF_BUDGET,
    "unsolvable": Exit.REFUTED,
    "solved": Exit.DONE,
}


@click.command("batch")
@click.argument("domain")
@click.argument("problems", metavar="PROBLEM...", nargs=-1, required=True)
@click.option("--output", metavar="DIR", required=True, help=f"For the plans and {SUMMARY}.")
@options.library
@executors.jobs
@executors.scheduler
@options.time_limit
@options.memory_limit
@options.improve
@options.seed
@click.pass_context
def command(
    context: click.Context,
    domain: str,
    problems: tuple[str, ...],
    output: str,
    library_path: str | None,
    jobs: int | None,
    scheduler: str | None,
    time_limit: float | None,
    memory_limit: float | None,
    improve: float,
    seed: int,
) -> None:
    """Solve each PROBLEM into DIR/NAME.plan, under limits that apply to each one alone.

    A second run picks up where the first stopped. Exit codes: 2 if a problem could not be read,
    else 3 if one ran out of budget or was lost, else 1 if one is unsolvable, else 0.
    """
    library = load_library(library_path, read_domain(domain))
    done = Counter[bool]()
    # Even one worker is a process apart, so that a problem which kills it ends no more than that.
    jobs = jobs or (1 if scheduler is None else None)
    with executors.executor_for(jobs, scheduler) as executor, progress("solving") as update:

        def note(row: Row, resumed: bool) -> None:
            done[resumed] += 1
            update(f"{done.total():,} of {len(problems):,} done")
            if row.status == "bad_input":
                say(f"error: {row.message}")
            elif row.status == "lost":
                say(f"{row.problem}: lost: {row.message}")

        rows = solve_batch(
            domain,
            problems,
            output,
            library,
            executor=executor,
            time_limit=time_limit,
            memory_limit=memory_limit,
            improve=improve,
            seed=seed,
            progress=note,
        )
    tally = Counter(row.status for row in rows)
    shares = ", ".join(f"{tally[s]:,} {s.replace('_', ' ')}" for s in reversed(_EXITS) if tally[s])
    kept = f" ({done[True]:,} from an earlier run)" if done[True] else ""
    say(f"{Path(output, SUMMARY)}: {counted(len(rows), 'problem')}{kept}: {shares}")
    context.exit(next(code for status, code in _EXITS.items() if tally[status]))
