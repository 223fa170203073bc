"""`ifalcon validate`: check a plan."""

import click

from ifalcon.cli.group import Exit
from ifalcon.model.logic import show
from ifalcon.model.validation import validate
from ifalcon.pddl import read_domain, read_plan, read_problem


@click.command("validate")
@click.argument("domain")
@click.argument("problem")
@click.argument("plan")
@click.pass_context
def command(context: click.Context, domain: str, problem: str, plan: str) -> None:
    """Check that PLAN solves PROBLEM, and say where it fails if not.

    Exit codes: 0 valid, 1 invalid, 2 a file cannot be read. A plan that names an unknown action
    or object is invalid.
    """
    task = read_problem(problem, read_domain(domain))
    steps = read_plan(plan)
    verdict = validate(task, steps)
    if verdict.valid:
        click.echo(f"valid: {len(steps)} step{'s' * (len(steps) != 1)}, cost {verdict.cost:.15g}")
        return
    where = plan
    if verdict.step is not None:
        atom, position = steps[verdict.step]
        where = f"{position}: step {verdict.step + 1}, {show(atom)}"
    click.echo(f"invalid: {where}: {verdict.reason}")
    if verdict.hint:
        click.echo(f"  hint: {verdict.hint}")
    context.exit(Exit.REFUTED)
