"""The `ifalcon` command. Each subcommand is a module with a `command`, imported on use."""

import click

from ifalcon.cli.group import LazyGroup

COMMANDS = {
    "demo": "Learn on a bundled domain, then solve a big problem.",
    "learn": "Learn a plan library from small problems.",
    "solve": "Solve a problem, with a library or without.",
    "batch": "Solve many problems, on many workers.",
    "run": "Run the agent in a simulation that pushes back.",
    "report": "Turn a trace into a page to step through.",
    "validate": "Check a plan against a domain and a problem.",
    "plans": "Show or check the plans of a library.",
    "merge": "Join libraries into one.",
    "recognize": "Name the goal behind observed actions.",
    "recall": "Answer the rows of a table from similar examples.",
    "reproduce": "Run an experiment from one of the two papers.",
}


@click.group(cls=LazyGroup, summaries=COMMANDS)
@click.version_option(package_name="ifalcon")
def main() -> None:
    """Agents that learn their own plans.

    Exit codes: 0 done, 1 proved unsolvable or invalid plan, 2 bad input, 3 out of budget.
    """
