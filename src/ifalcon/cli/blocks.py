"""`ifalcon reproduce blocks`: the block world of the iFALCON paper."""

import json
import sys
from collections.abc import Iterator, Sequence
from functools import partial

import click

from ifalcon.experiments import blocks
from ifalcon.experiments.blocks import PROFILES, RUNS, STARTS, TRIALS, Cell, Published
from ifalcon.experiments.blocks_world import BlockWorld
from ifalcon.plans.text import format_plan
from ifalcon.search.budget import Budget

_LEGEND = f"""\
The block world of Subagdja and Tan (2009): build the tower ABC from each of {len(STARTS)} starts.
AB/C is A on B, and C alone. A cell covers {RUNS} runs of {TRIALS} trials. It gives the range of
actions in a trial, the gain (the largest drop from a run's first trial to its last), and the runs
that failed. "Last" is the mean number of actions in trial {TRIALS}, under our defaults."""

_CAVEAT = """\
Reconstructed: the goal, the starts and their numbering, the control plan, most of the primitive
plans, every parameter but the vigilance step, and the rule that a failed plan ends the trial. The
control plan, the numbering and that rule were fitted to Table 1, so the agreement confirms nothing
by itself. The paper's partial successes from starts 6, 9 and 11 are not reproduced."""

_EXAMPLES = ((True, 8), (False, 2))  # For each condition, a start from which both profiles learn.


@click.command("blocks")
@click.option("--json", "as_json", is_flag=True, help="Print the cells as a JSON list.")
@click.option("--seed", default=0, show_default=True, help="Seeds the draws that break ties.")
def command(as_json: bool, seed: int) -> None:
    """Run the paper's block world under its profile and under our defaults, beside its Table 1."""
    budget = Budget(notify=partial(click.echo, err=True))
    with click.progressbar(
        blocks.experiment(seed=seed, budget=budget),
        length=2 * len(PROFILES) * len(STARTS),
        file=sys.stderr,
        hidden=not sys.stderr.isatty(),
    ) as progress:
        cells = list(progress)
    if as_json:
        click.echo(json.dumps([cell._asdict() for cell in cells], indent=1))
    else:
        click.echo("\n\n".join([_LEGEND, *_tables(cells), *_examples(seed), _CAVEAT]))


def _tables(cells: Sequence[Cell]) -> Iterator[str]:
    found = {(cell.profile, cell.start, cell.control_plan): cell for cell in cells}
    failed = [0, 0, 0]
    for control_plan in (True, False):
        rows = [["Start", "Optimal", "Table 1", "Paper profile", "Our defaults", "Last"]]
        for number, start in STARTS.items():
            paper, default = (found[profile, number, control_plan] for profile in PROFILES)
            published = start.with_control if control_plan else start.without
            columns: list[Published | Cell] = [published, paper, default]
            failed = [sum_ + each.failed_runs for sum_, each in zip(failed, columns, strict=True)]
            last = "" if default.final_steps is None else f"{default.final_steps:.2f}"
            name = f"{number:>2} {start.towers}"
            rows.append([name, str(start.optimal), *map(_summary, columns), last])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
        yield "\n".join([_condition(control_plan).capitalize(), *lines])
    yield (
        f"Failed runs of {2 * RUNS * len(STARTS)}: {failed[0]} in Table 1, "
        f"{failed[1]} under the paper profile, {failed[2]} under our defaults."
    )


def _summary(cell: Cell | Published) -> str:
    least, most = cell.min_steps, cell.max_steps
    parts = [
        least and (f"{least}" if least == most else f"{least}-{most}"),
        cell.gain and f"gain {cell.gain}",
        cell.failed_runs and f"{cell.failed_runs} fail",
    ]
    return ", ".join(part for part in parts if part)


def _examples(seed: int) -> Iterator[str]:
    for profile in PROFILES:
        for control_plan, start in _EXAMPLES:
            run = blocks.Run(BlockWorld(), profile, control_plan, seed)
            run.trial(STARTS[start].towers)
            title = f"Learned in one trial from start {start}, {_condition(control_plan)}"
            yield f"{title} ({profile} profile):\n{format_plan(run.learned[-1])}"


def _condition(control_plan: bool) -> str:
    return "with the control plan" if control_plan else "with primitive plans only"
