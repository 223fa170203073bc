"""Agents that learn their own plans.

Names are imported on first use, so that a command pays only for what it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ifalcon.agent.solving import Solution as Solution
    from ifalcon.api import learn as learn
    from ifalcon.api import solve as solve
    from ifalcon.authoring import DomainBuilder as DomainBuilder
    from ifalcon.batch import solve_batch as solve_batch
    from ifalcon.errors import InputError as InputError
    from ifalcon.imitation.states import StateTrace as StateTrace
    from ifalcon.imitation.states import demonstrations_from_states as demonstrations_from_states
    from ifalcon.imitation.traces import demonstrations_from_trace as demonstrations_from_trace
    from ifalcon.jobs.workers import Workers as Workers
    from ifalcon.learning.demonstrations import Demonstration as Demonstration
    from ifalcon.learning.merging import merge_libraries as merge_libraries
    from ifalcon.model.validation import validate as validate
    from ifalcon.pddl import parse_domain as parse_domain
    from ifalcon.pddl import parse_problem as parse_problem
    from ifalcon.pddl import read_domain as read_domain
    from ifalcon.pddl import read_plan as read_plan
    from ifalcon.pddl import read_problem as read_problem
    from ifalcon.plans.library import Library as Library
    from ifalcon.plans.store import read_library as read_library
    from ifalcon.plans.store import write_library as write_library
    from ifalcon.plans.text import format_library as format_library
    from ifalcon.plans.text import parse_library as parse_library
    from ifalcon.recognition.recognizer import Recognizer as Recognizer
    from ifalcon.runtime import Agent as Agent
    from ifalcon.runtime import Team as Team
    from ifalcon.runtime import Trace as Trace
    from ifalcon.search.budget import Outcome as Outcome

_EXPORTS = {
    "agent.solving": ["Solution"],
    "api": ["learn", "solve"],
    "authoring": ["DomainBuilder"],
    "batch": ["solve_batch"],
    "errors": ["InputError"],
    "imitation.states": ["StateTrace", "demonstrations_from_states"],
    "imitation.traces": ["demonstrations_from_trace"],
    "jobs.workers": ["Workers"],
    "learning.demonstrations": ["Demonstration"],
    "learning.merging": ["merge_libraries"],
    "model.validation": ["validate"],
    "pddl": ["parse_domain", "parse_problem", "read_domain", "read_plan", "read_problem"],
    "plans.library": ["Library"],
    "plans.store": ["read_library", "write_library"],
    "plans.text": ["format_library", "parse_library"],
    "recognition.recognizer": ["Recognizer"],
    "runtime": ["Agent", "Team", "Trace"],
    "search.budget": ["Outcome"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ifalcon' has no attribute '{name}'")
    return getattr(importlib.import_module(f"ifalcon.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
