"""What the plan file of a problem is called, for those who write it and those who look for it."""

import os
from collections.abc import Iterable
from pathlib import Path

from ifalcon.files import PathLike


def problem_files(paths: Iterable[PathLike], domain: PathLike) -> dict[str, PathLike]:
    """Return each problem file once, by a name that tells it from the others.

    That is its name less the suffix or, if two share that, its path from their common folder.
    """
    # A pattern such as *.pddl often catches the domain too.
    model = os.path.realpath(domain)
    files = {os.path.abspath(path): path for path in paths if os.path.realpath(path) != model}
    root = os.path.commonpath([os.path.dirname(file) for file in files] or ["."])
    whole = [Path(file).relative_to(root) for file in files]
    for names in ([path.stem for path in whole], [str(p.parent / p.stem) for p in whole]):
        if len({name.casefold() for name in names}) == len(names):
            return dict(zip(names, files.values(), strict=True))
    return dict(zip(map(str, whole), files.values(), strict=True))
