"""Opening the library that a command is to use."""

from pathlib import Path

from ifalcon.cli.console import say
from ifalcon.errors import Position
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
