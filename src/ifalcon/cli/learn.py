"""`ifalcon learn`: a library from small problems."""

from pathlib import Path

import click

from ifalcon import api
from ifalcon.cli import options
from ifalcon.cli.console import counted, progress, say
from ifalcon.cli.loading import load_library
from ifalcon.errors import InputError, Position
from ifalcon.learning.training import Training
from ifalcon.pddl import read_domain, read_problem
from ifalcon.plans.library import Library
from ifalcon.plans.store import update_library


@click.command("learn")
@click.argument("domain")
@click.argument("problems", metavar="PROBLEM...", nargs=-1, required=True)
@click.option("--library", "path", metavar="FILE", required=True, help="Made, or extended.")
@click.option(
    "--time-limit",
    type=options.AMOUNT,
    default=api.LEARNING_SECONDS,
    show_default=True,
    metavar="S",
    help="After S seconds, save the best library so far.",
)
@options.seed
def command(
    domain: str, problems: tuple[str, ...], path: str, time_limit: float, seed: int
) -> None:
    """Solve small problems, and keep what worked as plans with variables."""
    model = read_domain(domain)
    # A pattern such as *.pddl often catches the domain too.
    tasks = [
        read_problem(p, model) for p in problems if Path(p).resolve() != Path(domain).resolve()
    ]
    library = load_library(path, model, create=True)
    if not Path(path).resolve().parent.is_dir():
        raise InputError("there is no such folder", Position(path), "make the folder first")
    with progress("learning") as update:
        training = api.learn(
            tasks, library, time_limit=time_limit, seed=seed, notify=say, progress=update
        )
    save(path, library, training.library)
    report(training)


def save(path: str, before: Library, after: Library) -> None:
    update_library(path, before, after)
    plans, orders = counted(len(after), "plan"), counted(len(after.orders), "goal order")
    say(f"{path}: {plans} ({len(after) - len(before)} new) and {orders}")


def report(training: Training) -> None:
    if not training.finished:
        say("time ran out, so this is the best library so far")
    rehearsed = f"{training.rehearsed_solved} of {counted(training.rehearsed, 'rehearsed problem')}"
    held_out = f"{training.held_out_solved} of {training.held_out} held out"
    if not training.held_out:
        held_out = "there were too few to hold any out"
    say(f"plans and routes alone solve {rehearsed}, and {held_out}")
