"""Reading and writing users' files."""

import contextlib
import errno
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from ifalcon.errors import InputError, Position

type PathLike = str | os.PathLike[str]

MAX_MEGABYTES = 256
MAX_JSON_DEPTH = 60


@contextlib.contextmanager
def file_errors(path: PathLike, verb: str) -> Iterator[None]:
    """Report the system's refusal to `verb` a file as bad input."""
    try:
        yield
    except OSError as error:
        cause = f"cannot {verb} the file: {error.strerror or error}"
        hint = "check the path, its permissions and the free disk space"
        raise InputError(cause, Position(str(path)), hint) from error


def read_text(path: PathLike, megabytes: int = MAX_MEGABYTES) -> str:
    """Return a UTF-8 file's text. Other bytes, such as old accents in comments, become U+FFFD."""
    limit = megabytes << 20
    with file_errors(path, "read"), open(path, encoding="utf-8-sig", errors="replace") as file:
        too_large = os.fstat(file.fileno()).st_size > limit
        text = "" if too_large else file.read(limit + 1)
    if too_large or len(text) > limit:
        raise InputError(f"the file is larger than {megabytes} MB", Position(str(path)))
    if "\0" in text:
        raise InputError("this is not UTF-8 text", Position(str(path)), "save it as UTF-8")
    return text


def parse_json(text: str) -> Any:
    """Return a value shallow enough for any code to walk, or raise `ValueError`."""
    too_deep = f"it is nested more than {MAX_JSON_DEPTH} deep"
    try:
        value = json.loads(text)
    except RecursionError:
        raise ValueError(too_deep) from None
    if text.count("[") + text.count("{") <= MAX_JSON_DEPTH:
        return value
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(MAX_JSON_DEPTH):
        members = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for each in members for item in each if isinstance(item, list | dict)]
    if level:
        raise ValueError(too_deep)
    return value


@contextlib.contextmanager
def sole_writer(path: PathLike, patience: float) -> Iterator[None]:
    """Hold the system's lock on a file beside `path`, waiting `patience` seconds at most.

    A killed writer releases it.
    """
    import filelock  # Slow to import, and not needed for reading.

    with file_errors(path, "write"), contextlib.ExitStack() as held:
        if Path(path).is_file() or not Path(path).exists():  # A device or a pipe stores nothing.
            target = Path(path).resolve()
            lock = target.parent.resolve(strict=True) / f".{target.name}.lock"
            try:
                held.enter_context(filelock.FileLock(lock, timeout=patience, thread_local=False))
            except filelock.Timeout:
                cause = "another writer has this file open"
                hint = "close or stop it, or use another file"
                raise InputError(cause, Position(str(path)), hint) from None
        yield


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is whole and on disk."""
    with file_errors(path, "write"):
        if Path(path).is_char_device() or Path(path).is_fifo():
            with open(path, "wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        if target.exists() and not os.access(target, os.W_OK):  # Renaming would not ask.
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as file:
        file.write(text.encode())
