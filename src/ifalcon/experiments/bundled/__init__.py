"""Two domains that come with the package, and seeded problems of any size for them."""

from importlib import resources
from random import Random

from ifalcon.errors import InputError
from ifalcon.experiments.bundled.generators import courier, warehouse
from ifalcon.model.domain import Problem
from ifalcon.model.logic import And, Literal
from ifalcon.pddl import format_problem, parse_domain

_GENERATORS = {"warehouse": warehouse, "courier": courier}

NAMES = tuple(_GENERATORS)


def domain_text(name: str) -> str:
    """Return the PDDL text of one of `NAMES`."""
    if name not in NAMES:
        raise InputError(f"no bundled domain is called {name!r}", hint=f"use {' or '.join(NAMES)}")
    return resources.files(__name__).joinpath(f"{name}.pddl").read_text(encoding="utf-8")


def problem_text(name: str, size: int, seed: int = 0) -> str:
    """Return a solvable problem with `size` crates or parcels, whose goal does not yet hold."""
    domain = parse_domain(domain_text(name))
    if size < 1:
        raise InputError(f"a problem's size must be 1 or more, got {size}")
    names, facts, goals = _GENERATORS[name](size, Random(f"{name} {size} {seed}"))
    objects = {each: (kind,) for kind, members in names.items() for each in members}
    goal = And(tuple(map(Literal, goals)))
    return format_problem(Problem(f"{name}-{size}-{seed}", domain, objects, tuple(facts), goal))
