"""`ifalcon recognize`: which goal lies behind some observed actions."""

import json
from collections.abc import Iterator, Sequence

import click

from ifalcon.cli import options
from ifalcon.cli.console import counted, progress, say
from ifalcon.cli.group import Exit
from ifalcon.cli.loading import load_library
from ifalcon.errors import InputError
from ifalcon.model.domain import Problem
from ifalcon.model.logic import conjunction, show
from ifalcon.model.validation import validate
from ifalcon.pddl import Step, read_domain
from ifalcon.recognition.forecast import Forecast, readings
from ifalcon.recognition.reading import read_goals, read_observations, read_template
from ifalcon.recognition.recognizer import Recognizer

_SHOWN = 10  # Goals in the ranking, unless more are named.
_REPORTED = 5  # Observations that do not fit the domain.


@click.command("recognize")
@click.argument("domain")
@click.argument("problem")
@click.option("--goals", required=True, metavar="FILE", help="Candidate goals, one to a line.")
@click.option("--observed", required=True, metavar="FILE", help="The actions seen, in order.")
@options.library
@click.option("--no-model", is_flag=True, help="Use the library alone, and not the actions' model.")
@options.as_json
@click.pass_context
def command(
    context: click.Context,
    domain: str,
    problem: str,
    goals: str,
    observed: str,
    library_path: str | None,
    no_model: bool,
    as_json: bool,
) -> None:
    """Name the goal of an agent that started in PROBLEM, and its likely next steps."""
    if no_model and library_path is None:
        raise click.UsageError("--no-model needs --library, the plans to recognise with.")
    task = read_template(problem, read_domain(domain))
    candidates = [conjunction([task.goal, goal]) for goal in read_goals(goals, task)]
    steps = read_observations(observed)
    if not steps:
        say(f"{observed}: there is no observation, so nothing tells the goals apart")
    _report_misfits(steps, task)
    library = load_library(library_path, task.domain)
    with progress("recognising"):
        recognizer = Recognizer(candidates, task, library, model=not no_model)
        for step in steps:
            recognizer.observe(step)
        forecast = recognizer.forecast(notify=say) if recognizer.best and not as_json else None
    if as_json:
        click.echo(json.dumps({"scores": recognizer.scores, "best": recognizer.best}))
    elif forecast:
        click.echo("\n".join([*_ranking(recognizer), *_outlook(forecast)]))
    if not recognizer.best:
        say("unsolvable: none of the goals can be reached from the problem's initial state")
        context.exit(Exit.REFUTED)


def _report_misfits(steps: Sequence[Step], task: Problem) -> None:
    """A few actions that the domain lacks are noise. If all are such, the file is the wrong one."""
    misfits = [step for step in steps if not readings(step.atom, task)]
    for step in misfits[:_REPORTED]:
        verdict = validate(task, [step])
        if len(misfits) == len(steps):
            raise InputError(verdict.reason, step.position, verdict.hint)
        say(f"{step.position}: taken for noise: {verdict.reason}")
    if len(misfits) > _REPORTED:
        say(f"and so for {counted(len(misfits) - _REPORTED, 'more observation')}")


def _ranking(recognizer: Recognizer) -> Iterator[str]:
    scores, best = recognizer.scores, set(recognizer.best)
    ranked = sorted(range(len(scores)), key=lambda place: -scores[place])
    shown = max(_SHOWN, len(best))
    yield "goals (* named):"
    for place in ranked[:shown]:
        mark = "*" if place in best else " "
        yield f"{mark} {place:3} {scores[place]:6.1%} {recognizer.goals[place]}"
    if len(ranked) > shown:
        yield f"  and {len(ranked) - shown:,} more"


def _outlook(forecast: Forecast) -> Iterator[str]:
    if forecast.evidence:
        yield "evidence for the first:"
        yield from (f"  {each}" for each in forecast.evidence)
    if forecast.next_action:
        yield f"next action: {show(forecast.next_action)}"
    yield "likely plan:" if forecast.steps else "likely plan: nothing is left to do"
    yield from (f"  {step}" for step in forecast.steps)
