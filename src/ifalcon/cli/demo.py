"""`ifalcon demo`: the whole job on a bundled domain."""

import random
import time
from itertools import count, filterfalse, islice
from pathlib import Path

import click

from ifalcon import api
from ifalcon.cli.console import counted, progress, say
from ifalcon.cli.learn import report
from ifalcon.cli.plans import describe_library
from ifalcon.cli.solve import summary
from ifalcon.experiments import bundled
from ifalcon.model.domain import Problem
from ifalcon.pddl import parse_domain, parse_problem
from ifalcon.plans.library import Library
from ifalcon.report import write_report
from ifalcon.runtime import Agent
from ifalcon.runtime.disturbance import DisturbedWorld
from ifalcon.runtime.trace import Event
from ifalcon.search.budget import Budget

_DOMAIN = "warehouse"
_SMALL = range(4, 10)
_ERRANDS = 30


@click.command("demo")
@click.option("--size", default=400, type=click.IntRange(2, 10_000), help="Crates to restack.")
@click.option("--time-limit", default=5, type=click.IntRange(1), help="Seconds for each attempt.")
@click.option("--report", "page", metavar="FILE.html", help="Also write a report of two agents.")
def command(size: int, time_limit: int, page: str | None) -> None:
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
    if page is None:
        say("\nTo step through agents at work, add --report FILE.html")
        return

    _heading("4. Two agents go to work")
    library = training.library
    events = _crane(problem(20), library) + _apprentice(problem(4), library)
    write_report(events, page, {"crane": library})
    click.echo(f"\nTo step through their runs, open {Path(page).resolve().as_uri()}")


def _heading(text: str) -> None:
    click.secho(f"\n{text}\n", bold=True)


def _attempt(problem: Problem, library: Library | None, seconds: float) -> None:
    budget, start = Budget(seconds, notify=say), time.perf_counter()
    with progress("solving"):
        solution = api.solve_within(budget, problem, library)
    result = summary(solution, budget) if solution else "no plan found"
    click.echo(f"{result} ({time.perf_counter() - start:.2f} s)")


def _crane(problem: Problem, library: Library) -> list[Event]:
    """Follow the plans in a world that pushes back."""
    crane = Agent(problem, library.copy(), name="crane")
    world = DisturbedWorld(problem, fail_rate=0.06, disturb_rate=0.06)
    world.attach(crane)
    events: list[Event] = []
    crane.listen(events.append)
    outcome = crane.run_sync(crane.achieve(problem.goal), interval=0)
    click.echo(
        f"The crane, with those plans, {outcome.state} after {counted(outcome.actions, 'action')}, "
        f"{counted(world.failures, 'slip')} and {counted(world.disturbances, 'disturbance')}."
    )
    return events


def _apprentice(problem: Problem, library: Library) -> list[Event]:
    """Start with no plans and no search, but with the memories of an agent that has plans."""
    crates = [name for name, types in problem.objects.items() if "crate" in types]
    rng = random.Random(0)

    def work(agent: Agent, errands: int) -> int:
        wishes = ("(on {} {})".format(*rng.sample(crates, 2)) for _ in count())
        goals = islice(filterfalse(agent.believes, wishes), errands)
        return sum(bool(agent.run_sync(agent.achieve(goal), interval=0)) for goal in goals)

    master = Agent(problem, library.copy(), simulated=True)
    memory = master.remembers().memory
    work(master, 2 * _ERRANDS)
    apprentice = Agent(problem, name="apprentice", simulated=True, improvisers=())
    apprentice.remembers(memory)
    events: list[Event] = []
    apprentice.listen(events.append)
    met = work(apprentice, _ERRANDS)
    click.echo(
        f"An apprentice, with only a crane's memories, met {met} of {_ERRANDS} goals "
        f"and learned {counted(len(apprentice.library), 'plan')}."
    )
    return events
