"""`ifalcon reproduce`: the papers' experiments."""

import click

from ifalcon.cli.group import LazyGroup

EXPERIMENTS = {
    "blocks": "The block world of the iFALCON paper.",
    "houses": "The house prices of the episodic memory paper.",
}


@click.group("reproduce", cls=LazyGroup, summaries=EXPERIMENTS)
def command() -> None:
    """Run an experiment from one of the two papers."""
