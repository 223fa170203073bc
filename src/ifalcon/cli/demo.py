"""`ifalcon demo`: the whole job on a bundled domain."""

import time

import click

from ifalcon import api
from ifalcon.cli.console import progress, say
from ifalcon.cli.learn import report
from ifalcon.cli.plans import describe_library
from ifalcon.cli.solve import summary
from ifalcon.experiments import bundled
from ifalcon.model.domain import Problem
from ifalcon.pddl import parse_domain, parse_problem
from ifalcon.plans.library import Library
from ifalcon.search.budget import Budget

_DOMAIN = "warehouse"
_SMALL = range(4, 13)


@click.command("demo")
@click.option("--size", default=400, type=click.IntRange(2, 10_000), help="Crates to restack.")
@click.option("--time-limit", default=10, type=click.IntRange(1), help="Seconds for each attempt.")
def command(size: int, time_limit: int) -> None:
    """Learn on a bundled domain, then solve a big problem with the plans and without."""
    domain = parse_domain(bundled.domain_text(_DOMAIN))

    def problem(crates: int, seed: int = 0) -> Problem:
        return parse_problem(bundled.problem_text(_DOMAIN, crates, seed), domain)

    problems = [problem(crates, seed) for crates in _SMALL for seed in range(2)]
    _heading(f"1. A crane learns from {len(problems)} problems of up to {max(_SMALL)} crates")
    with progress("learning") as update:
        training = api.learn(problems, notify=say, progress=update)
    click.echo("\n".join(describe_library(training.library)) + "\n")
    report(training)

    big = problem(size)
    _heading(f"2. With those plans, it restacks {size} crates")
    _attempt(big, training.library, time_limit)
    _heading(f"3. Without them, it searches for up to {time_limit} s")
    _attempt(big, None, time_limit)


def _heading(text: str) -> None:
    click.secho(f"\n{text}\n", bold=True)


def _attempt(problem: Problem, library: Library | None, seconds: float) -> None:
    budget, start = Budget(seconds, notify=say), time.perf_counter()
    with progress("solving"):
        solution = api.solve_within(budget, problem, library)
    result = summary(solution, budget) if solution else "no plan found"
    click.echo(f"{result} ({time.perf_counter() - start:.2f} s)")
