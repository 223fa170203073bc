"""`ifalcon solve`: one problem, with a library or without."""

import gc
import json

import click

from ifalcon import api
from ifalcon.agent.solving import Solution
from ifalcon.cli import options
from ifalcon.cli.console import counted, progress, say
from ifalcon.cli.group import Exit
from ifalcon.cli.loading import load_library, spare_inputs
from ifalcon.files import write_text
from ifalcon.model.domain import Problem
from ifalcon.pddl import read_domain, read_problem
from ifalcon.plans.library import Library
from ifalcon.search.budget import Budget, Outcome

_LEARNING_SECONDS = 20
_EXITS = {
    Outcome.SOLVED: Exit.DONE,
    Outcome.UNSOLVABLE: Exit.REFUTED,
    Outcome.OUT_OF_BUDGET: Exit.OUT_OF_BUDGET,
}


@click.command("solve")
@click.argument("domain")
@click.argument("problem")
@options.library
@options.plan_file
@options.time_limit
@options.memory_limit
@options.improve
@options.seed
@click.option("--learn", is_flag=True, help="Add what this problem teaches to the library.")
@options.as_json
@click.pass_context
def command(
    context: click.Context,
    domain: str,
    problem: str,
    library_path: str | None,
    plan_file: str | None,
    time_limit: float | None,
    memory_limit: float | None,
    improve: float,
    seed: int,
    learn: bool,
    as_json: bool,
) -> None:
    """Solve PROBLEM, and print the plan in the competition's format."""
    if learn and library_path is None:
        raise click.UsageError("--learn needs --library, the file to learn into.")
    clock = Budget(time_limit, memory_limit, say)
    gc.set_threshold(200_000)  # Atoms by the million, and hardly a cycle among them.
    task = read_problem(problem, read_domain(domain))
    library = load_library(library_path, task.domain, create=learn)
    spare_inputs(plan_file, domain, problem, library_path)
    with progress(f"solving {task.name}"):
        solution = api.solve_within(clock, task, library, improve, seed)
    click.echo(json.dumps(solution.as_dict()) + "\n" if as_json else _plan_text(solution), nl=False)
    say(summary(solution, clock))
    if solution and plan_file:
        write_text(plan_file, str(solution))
    if solution and learn and library_path:
        _learn(task, solution, library, library_path, clock)
    context.exit(_EXITS[solution.outcome])


def summary(solution: Solution, budget: Budget) -> str:
    if solution.outcome is Outcome.UNSOLVABLE:
        return "unsolvable: no sequence of actions reaches the goal"
    if solution.outcome is Outcome.OUT_OF_BUDGET:
        spent = "memory" if budget.out_of_memory else "time"
        return f"out of {spent}: a larger --{spent}-limit, or a learned library, may help"
    return (
        f"solved: {counted(len(solution.deeds), 'step')}, cost {solution.cost:.15g}; "
        f"{solution.steps_from_plans:,} from plans, {solution.steps_from_search:,} from search"
    )


def _plan_text(solution: Solution) -> str:
    return str(solution) if solution else ""


def _learn(task: Problem, solution: Solution, library: Library, path: str, clock: Budget) -> None:
    from ifalcon.cli.learn import save
    from ifalcon.learning.training import train

    budget = Budget(max(1, min(clock.remaining, _LEARNING_SECONDS)), notify=say)
    with progress("learning") as update:
        training = train([task], library, budget, progress=update, solutions=[solution.steps])
    save(path, library, training.library)
