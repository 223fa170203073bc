"""Libraries on disk. A save is atomic, and writers take turns."""

from __future__ import annotations

from ifalcon.files import PathLike, read_text, write_text
from ifalcon.plans.library import Library
from ifalcon.plans.text import format_library, parse_library


def read_library(path: PathLike) -> Library:
    return parse_library(read_text(path), str(path))


def write_library(library: Library, path: PathLike) -> None:
    write_text(path, format_library(library))
