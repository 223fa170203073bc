"""Libraries on disk. A save is atomic, and writers take turns, so nothing stored is ever lost."""

from pathlib import Path

from ifalcon.errors import InputError, Position
from ifalcon.files import PathLike, sole_writer, write_text
from ifalcon.plans.library import Library
from ifalcon.plans.reading import read_listing
from ifalcon.plans.reconciling import reconcile
from ifalcon.plans.text import format_library, parse_library

_PATIENCE = 60  # Seconds to wait for other writers, each of whom needs a fraction of one.


def read_library(path: PathLike) -> Library:
    return read_listing(path).library


def write_library(library: Library, path: PathLike) -> None:
    """Replace whatever is at `path`. To keep what others have stored, use `update_library`."""
    with sole_writer(path, _PATIENCE):
        _write(library, path)


def update_library(path: PathLike, before: Library | None, after: Library) -> Library:
    """Apply the changes from `before` to `after` to what is stored now, and return the result.

    `before` is a `copy()` made when the library was loaded or last saved, or None for a new one.
    """
    with sole_writer(path, _PATIENCE):
        exists = Path(path).is_file() and Path(path).stat().st_size
        stored = read_library(path) if exists else Library(after.domain)
        if stored.domain != after.domain:
            cause = f"this library is for the domain '{stored.domain}', not '{after.domain}'"
            raise InputError(cause, Position(str(path)), "save to another file")
        if before is None or not exists:
            before = Library(after.domain)
        merged = reconcile(before, after, stored)
        # If nothing has changed, spare the user's own layout.
        if not exists or format_library(merged) != format_library(stored):
            _write(merged, path)
        return merged


def _write(library: Library, path: PathLike) -> None:
    text = format_library(library)
    try:  # Plans built in Python can hold what the format cannot, such as a name with a space.
        parse_library(text)
    except InputError as error:
        cause = f"not saved, since it could not be read again: {error.cause}"
        raise InputError(cause, Position(str(path))) from None
    write_text(path, text)
