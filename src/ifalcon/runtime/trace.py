"""Traces: an agent's events as JSON Lines, after a first line that gives the format's version."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any, Self

from ifalcon.errors import InputError, Position
from ifalcon.files import PathLike, file_errors, parse_json, read_text, sole_writer

type Event = dict[str, Any]

FORMAT, VERSION = "ifalcon-trace", 1


class Trace:
    """A listener that writes each event as it comes, so that a crash leaves all before it."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        with file_errors(path, "write"), contextlib.ExitStack() as held:
            held.enter_context(sole_writer(path, patience=0))
            self._file = held.enter_context(open(path, "w", encoding="utf-8", buffering=1))
            self({"format": FORMAT, "version": VERSION})
            self._held = held.pop_all()

    def __call__(self, event: Event) -> None:
        if not self._file.closed:
            with file_errors(self.path, "write"):
                self._file.write(json.dumps(event, ensure_ascii=False) + "\n")

    def close(self) -> None:
        with file_errors(self.path, "write"):
            self._held.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read_trace(path: PathLike) -> list[Event]:
    """Return a trace's events. A last line that a crash cut short is left out."""
    return list(stream_trace(path))


def stream_trace(path: PathLike) -> Iterator[Event]:
    """As `read_trace`, one at a time: parsed, the events take many times the file's size."""
    lines, begun = read_text(path).split("\n"), False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        position = Position(str(path), number)
        try:
            record = parse_json(line)
        except ValueError as error:
            if begun and number == len(lines):
                break
            if begun:
                raise InputError(
                    f"this line is not an event: {error}", position, "remove it"
                ) from None
            record = None
        if not begun:
            check_format(record, FORMAT, VERSION, position)
            begun = True
        elif not isinstance(record, dict) or "event" not in record:
            raise InputError("this line is not an event", position, "remove it")
        else:
            yield record
    if not begun:
        raise InputError("the trace is empty", Position(str(path)))


def check_format(header: object, name: str, version: int, position: Position) -> None:
    if not isinstance(header, dict) or header.get("format") != name:
        raise InputError(f"this is not an {name.replace('-', ' ')}", position)
    if header.get("version") != version:
        cause = f"this file has version {header.get('version')!r}, and only {version} can be read"
        raise InputError(cause, position, "upgrade ifalcon")
