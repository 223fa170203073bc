"""`ifalcon learn`: a library from small problems."""

from collections.abc import Iterator
from pathlib import Path

import click

from ifalcon import api
from ifalcon.cli import executors, options
from ifalcon.cli.console import counted, progress, say
from ifalcon.cli.group import Exit
from ifalcon.cli.loading import load_library
from ifalcon.errors import InputError, Position
from ifalcon.jobs.naming import problem_files
from ifalcon.learning.demonstrations import Demonstration
from ifalcon.learning.training import Training
from ifalcon.model.domain import Problem
from ifalcon.pddl import read_domain, read_plan, read_problem
from ifalcon.plans.library import Library
from ifalcon.plans.store import update_library


@click.command("learn")
@click.argument("domain")
@click.argument("problems", metavar="PROBLEM...", nargs=-1, required=True)
@click.option("--library", "path", metavar="FILE", required=True, help="Made, or extended.")
@click.option(
    "--demonstrations",
    "folder",
    metavar="DIR",
    help="Learn from the files DIR/NAME.plan, and not by practice.",
)
@click.option(
    "--time-limit",
    type=options.AMOUNT,
    default=api.LEARNING_SECONDS,
    show_default=True,
    metavar="S",
    help="After S seconds, save the best library so far.",
)
@options.seed
@executors.jobs
@executors.scheduler
@click.pass_context
def command(
    context: click.Context,
    domain: str,
    problems: tuple[str, ...],
    path: str,
    folder: str | None,
    time_limit: float,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Solve small problems, or study others' solutions, and keep what worked as plans.

    A problem that cannot be read is reported and left out, and the exit code is then 2.
    """
    model, files = read_domain(domain), problem_files(problems, domain)
    tasks = {}
    for name, file in files.items():
        try:
            tasks[name] = read_problem(file, model)
        except InputError as error:
            say(f"error: {error}")
    if files and not tasks:
        context.exit(Exit.BAD_INPUT)
    library, target = load_library(path, model, create=True), Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError("there is no such folder", Position(path), "make the folder first")
    shown = None if folder is None else list(_demonstrations(Path(folder), tasks))
    with executors.executor_for(jobs, scheduler) as executor, progress("learning") as update:
        training = api.learn(
            tasks.values(),
            library,
            demonstrations=shown,
            executor=executor,
            journal=target.with_name(f".{target.name}.journal"),
            time_limit=time_limit,
            seed=seed,
            notify=say,
            progress=update,
        )
    save(path, library, training.library)
    if shown:
        say(f"learned from {counted(len(shown) - len(training.rejected), 'demonstration')}")
    report(training, "held out" if shown is None else "not rehearsed")
    context.exit(Exit.DONE if len(tasks) == len(files) else Exit.BAD_INPUT)


def _demonstrations(folder: Path, problems: dict[str, Problem]) -> Iterator[Demonstration]:
    """Yield each problem's plan file: that of its file's name, or else of its name in PDDL."""
    if not folder.is_dir():
        raise InputError("there is no such folder", Position(str(folder)))
    files = {str(file.relative_to(folder)): file for file in sorted(folder.rglob("*"))}
    folded = {name.casefold(): file for name, file in files.items()}
    missing = []
    for name, problem in problems.items():
        wanted = [f"{stem}.plan" for stem in (name, f"{name}.pddl", problem.name)]
        found = (files.get(each) or folded.get(each.casefold()) for each in wanted)
        if not (file := next(filter(None, found), None)):
            missing.append(wanted[0])
            continue
        try:
            yield Demonstration(problem, read_plan(file), str(file))
        except InputError as error:
            say(f"not using {error}")
    if missing:
        some = counted(len(missing), "problem")
        say(f"{folder}: no demonstration for {some}; the first would be {missing[0]}")


def save(path: str, before: Library, after: Library) -> None:
    update_library(path, before, after)
    plans, orders = counted(len(after), "plan"), counted(len(after.orders), "goal order")
    say(f"{path}: {plans} ({len(after) - len(before)} new) and {orders}")


def report(training: Training, others: str = "held out") -> None:
    if not training.finished:
        say("time ran out, so this is the best library so far")
    rehearsed = f"{training.rehearsed_solved} of {counted(training.rehearsed, 'rehearsed problem')}"
    held_out = f"{training.held_out_solved} of {training.held_out} {others}"
    if not training.held_out:
        held_out = "there were too few to hold any out"
    say(f"plans and routes alone solve {rehearsed}, and {held_out}")
