"""The results of finished jobs, on disk, so that a second run picks up where the first stopped."""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import Any

from ifalcon.errors import InputError, Position
from ifalcon.files import PathLike, file_errors, parse_json, read_text, write_text

_HEADER = {"format": "ifalcon-journal", "version": 1}


class Journal:
    """JSON Lines: a header, then `[key, value]` pairs, of which the last for a key counts.

    It holds only what can be worked out again, so a line that a crash cut short is left out.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.entries: dict[str, Any] = {}
        if not self.path.exists():
            write_text(path, json.dumps(_HEADER))
        header, *lines = read_text(path).split("\n")
        if header.strip() != json.dumps(_HEADER):
            cause = f"this is not a journal of version {_HEADER['version']}"
            raise InputError(cause, Position(str(path)), "remove it to start afresh")
        for line in lines:
            with contextlib.suppress(ValueError, TypeError):
                key, value = parse_json(line)
                self.entries[key] = value

    def record(self, key: str, value: Any) -> None:
        self.entries[key] = value
        with file_errors(self.path, "write"), self.path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([key, value]))  # The line end closes off a torn entry.


def digest(*parts: object) -> str:
    """Return a key for values whose `repr` says all about them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
