"""Reading and writing users' files."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeAlias

from ifalcon.errors import InputError, Position

PathLike: TypeAlias = str | os.PathLike[str]

MAX_TEXT_BYTES = 256 * 2**20


@contextlib.contextmanager
def file_errors(path: PathLike, verb: str) -> Iterator[None]:
    """Report the system's refusal to `verb` a file as bad input."""
    try:
        yield
    except OSError as error:
        cause = f"cannot {verb} the file: {error.strerror or error}"
        hint = "check the path, its permissions and the free disk space"
        raise InputError(cause, Position(str(path)), hint) from error


def read_text(path: PathLike) -> str:
    """Return a UTF-8 file's text. Other bytes, such as old accents in comments, become U+FFFD."""
    with file_errors(path, "read"), open(path, encoding="utf-8-sig", errors="replace") as file:
        too_large = os.fstat(file.fileno()).st_size > MAX_TEXT_BYTES
        text = "" if too_large else file.read(MAX_TEXT_BYTES + 1)
    if too_large or len(text) > MAX_TEXT_BYTES:
        raise InputError(f"the file is larger than {MAX_TEXT_BYTES >> 20} MB", Position(str(path)))
    if "\0" in text:
        raise InputError("this is not UTF-8 text", Position(str(path)), "save it as UTF-8")
    return text


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is whole and on disk."""
    with file_errors(path, "write"):
        if Path(path).is_char_device() or Path(path).is_fifo():
            with open(path, "wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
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
