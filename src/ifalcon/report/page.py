"""The page: its markup, style, scripts and data in one file."""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping
from importlib import resources
from string import Template

from ifalcon.errors import InputError, Position
from ifalcon.files import PathLike, write_text
from ifalcon.plans.library import Library
from ifalcon.report.network import describe_network, with_lessons
from ifalcon.report.story import Story, tell
from ifalcon.runtime.trace import Event

_SCRIPTS = ("dom", "timeline", "intention", "beliefs", "library", "recalls", "learning", "main")


type Libraries = Library | Mapping[str, Library] | None
"""One library for all the agents, or each one's own by its name."""


def write_report(events: Iterable[Event], path: PathLike, library: Libraries = None) -> None:
    """Write the page for the events that an agent's listener got, or that `read_trace` gave."""
    write_text(path, format_report(events, library))


def format_report(
    events: Iterable[Event], library: Libraries = None, position: Position | None = None
) -> str:
    """Return the page. Errors name the trace as `position`."""
    stories = tell(events, position)
    libraries = library if isinstance(library, Mapping) else _shared(library, stories, position)
    agents = [
        story.as_dict()
        | describe_network(with_lessons(libraries.get(story.agent), story.lessons, position))
        for story in stories
    ]
    script = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    style = _asset("style.css")
    # Users' text is only ever in this JSON, where no "<" is left that could end the element.
    data = json.dumps(agents, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    policy = f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}"
    return Template(_asset("page.html")).substitute(
        policy=policy, style=style, data=data, script=script
    )


def _shared(
    library: Library | None, stories: list[Story], position: Position | None
) -> dict[str, Library]:
    """Give a library to each agent of its domain. One that began no attempt names no domain."""
    if library is None:
        return {}
    users = [story.agent for story in stories if story.domain in ("", library.domain)]
    if not users:
        cause = f"this trace is of the domain '{stories[0].domain}', not '{library.domain}'"
        raise InputError(cause, position, "give the library that the agent ran with")
    return dict.fromkeys(users, library)


def _asset(name: str) -> str:
    return (resources.files("ifalcon.report") / "assets" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
