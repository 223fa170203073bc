"""`ifalcon run`: the agent in a simulated world that pushes back."""

import contextlib
import json
import math

import click

from ifalcon.cli import options
from ifalcon.cli.console import counted, progress, say
from ifalcon.cli.group import Exit
from ifalcon.cli.loading import load_library, spare_inputs
from ifalcon.files import write_text
from ifalcon.pddl import format_plan, read_domain, read_problem
from ifalcon.runtime import Agent, Cause, Trace
from ifalcon.runtime.disturbance import DisturbedWorld

_THOUGHT = 0.5  # Seconds between two looks at the time limit.
_RETRIES = 100  # Here every failure is bad luck, so another try is always worth making.


@click.command("run")
@click.argument("domain")
@click.argument("problem")
@options.library
@click.option(
    "--fail-rate",
    type=float,
    default=0,
    metavar="P",
    help="The chance that an action does nothing.",
)
@click.option(
    "--disturb-rate",
    type=float,
    default=0,
    metavar="P",
    help="The chance that, after a step, the world takes a random legal action.",
)
@options.seed
@options.time_limit
@click.option("--trace", "trace_path", metavar="FILE", help="Write the events here, as JSON Lines.")
@click.option("--plan-file", metavar="FILE", help="Write every action that took effect here.")
@options.as_json
@click.pass_context
def command(
    context: click.Context,
    domain: str,
    problem: str,
    library_path: str | None,
    fail_rate: float,
    disturb_rate: float,
    seed: int,
    time_limit: float | None,
    trace_path: str | None,
    plan_file: str | None,
    as_json: bool,
) -> None:
    """Run the agent on PROBLEM in a simulation where actions fail and the world interferes.

    It prints the actions that took effect, the world's included, as a plan. The library file is
    left as it is. Exit codes: 0 reached, 1 no way is left, 2 bad input, 3 out of time or patience.
    """
    task = read_problem(problem, read_domain(domain))
    world = DisturbedWorld(task, fail_rate, disturb_rate, seed)
    library = load_library(library_path, task.domain)
    for output in (trace_path, plan_file):
        spare_inputs(output, domain, problem, library_path)
    think = None if time_limit is None else max(_THOUGHT, time_limit / 10)
    agent = Agent(task, library, seed=seed, retries=_RETRIES, think=think)
    world.attach(agent)
    with contextlib.ExitStack() as stack:
        if trace_path:
            agent.listen(stack.enter_context(Trace(trace_path)))
        stack.enter_context(progress(f"running {task.name}"))
        job = agent.achieve(task.goal, deadline=math.inf if time_limit is None else time_limit)
        outcome = agent.run_sync(job, interval=0)
    plan = format_plan(world.steps, world.cost)
    if as_json:
        result = {
            "status": outcome.state,
            "cause": outcome.cause,
            "detail": outcome.detail,
            "plan": [str(step) for step in world.steps],
            "cost": world.cost,
            "actions": outcome.actions,
            "failures": world.failures,
            "disturbances": world.disturbances,
        }
        click.echo(json.dumps(result))
    else:
        click.echo(plan, nl=False)
    if plan_file:
        write_text(plan_file, plan)
    verdict = "reached the goal" if outcome else f"failed ({outcome.detail})"
    say(
        f"{verdict}: {counted(outcome.actions, 'action')}, of which {world.failures:,} failed; "
        f"{counted(world.disturbances, 'disturbance')}"
    )
    if not outcome:
        context.exit(Exit.REFUTED if outcome.cause is Cause.NO_WAY else Exit.OUT_OF_BUDGET)
