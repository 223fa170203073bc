"""Words for the user, on standard error, so that standard output holds results alone."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import click

_PATIENCE = 0.5  # Seconds. Quicker work shows no progress, and does not pay for importing Rich.


def say(message: str) -> None:
    click.echo(message, file=sys.stderr)


def counted(number: float, noun: str) -> str:
    return f"{number:,.15g} {noun}{'' if number == 1 else 's'}"


@contextlib.contextmanager
def progress(message: str) -> Iterator[Callable[[str], None]]:
    """Show a spinner and a clock on a terminal, and yield a function that changes the message."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    spinner = _Spinner(message)
    timer = threading.Timer(_PATIENCE, spinner.show)
    timer.start()
    try:
        yield spinner.update
    finally:
        timer.cancel()
        timer.join()
        spinner.hide()


class _Spinner:
    def __init__(self, message: str) -> None:
        self.message = message
        self._display: Any = None

    def __str__(self) -> str:
        return self.message

    def update(self, message: str) -> None:
        self.message = message

    def show(self) -> None:
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        columns = (
            SpinnerColumn(),
            TextColumn("{task.fields[of]}", markup=False),
            TimeElapsedColumn(),
        )
        console = Console(stderr=True)
        self._display = Progress(*columns, console=console, transient=True, redirect_stdout=False)
        self._display.add_task("", of=self)
        self._display.start()

    def hide(self) -> None:
        if self._display:
            self._display.stop()
