"""A folder of problems, and what the tests of batches and clusters ask of it."""

import csv
from pathlib import Path

import problems
from click.testing import CliRunner

import ifalcon
from ifalcon.cli import main
from ifalcon.experiments import bundled

FILES = [f"p{size}.pddl" for size in range(3, 9)]


def prepare():
    Path("domain.pddl").write_text(bundled.domain_text("warehouse"))
    for size, name in enumerate(FILES, 3):
        Path(name).write_text(bundled.problem_text("warehouse", size))
    ifalcon.write_library(problems.library("warehouse"), "known")


def run(command, options):
    line = [command, "domain.pddl", *FILES, *options.split()]
    return CliRunner().invoke(main, line, catch_exceptions=False)


def solve(output, files=FILES, **options):
    library = problems.library("warehouse")
    return ifalcon.solve_batch("domain.pddl", files, output, library, **options)


def summary(folder):
    with open(Path(folder, "summary.csv"), newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    """Return all that a batch wrote, but for the times."""
    plans = {path.name: path.read_text() for path in Path(folder).glob("*.plan")}
    return plans, [row | {"seconds": None} for row in summary(folder)]
