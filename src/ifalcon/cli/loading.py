"""The files that a command is given: opening its library, and keeping its inputs from harm."""

import os
from pathlib import Path

from ifalcon.cli.console import say
from ifalcon.errors import InputError, Position
from ifalcon.model.domain import Domain
from ifalcon.plans.fit import require_domain, set_aside
from ifalcon.plans.library import Library
from ifalcon.plans.store import read_library


def load_library(path: str | None, domain: Domain, create: bool = False) -> Library:
    """Read a library and name what no longer fits the domain. With no path, it is empty."""
    if path is None or (create and not Path(path).exists()):
        return Library(domain.name)
    library = read_library(path)
    require_domain(library, domain, Position(path))
    for reason in set_aside(library, domain):
        say(f"{path}: not using {reason}")
    return library


def spare_inputs(output: str | None, *inputs: str | None) -> None:
    """Refuse an output that is one of the files that the command has read."""
    if output and os.path.exists(output):
        for path in filter(None, inputs):
            if os.path.exists(path) and os.path.samefile(output, path):
                cause = "the command would replace its input"
                raise InputError(cause, Position(output), "name a new file")
