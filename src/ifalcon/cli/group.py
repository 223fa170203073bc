"""A command group that imports only the command in use and turns bad input into a message."""

import enum
import importlib
from typing import Any

import click

from ifalcon.errors import InputError, MissingExtra


class Exit(enum.IntEnum):
    DONE = 0
    REFUTED = 1  # Proved unsolvable, or an invalid plan.
    BAD_INPUT = 2
    OUT_OF_BUDGET = 3
    INTERRUPTED = 130


class LazyGroup(click.Group):
    def __init__(self, *args: Any, summaries: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.summaries = summaries

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.summaries:
            return None
        command: click.Command = importlib.import_module(f"ifalcon.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self.summaries.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, MissingExtra) as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(Exit.BAD_INPUT)
        except MemoryError:
            click.echo("error: out of memory\n  hint: allow more, or use a smaller input", err=True)
            ctx.exit(Exit.OUT_OF_BUDGET)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(Exit.INTERRUPTED)
