"""Names that a plan library can spell, for things that may be called anything."""

import re
from collections.abc import Collection, Iterable
from itertools import count
from typing import Protocol

_RESERVED = ("achieve", "and", "either", "exists", "forall", "imply", "not", "or", "when")


class Named(Protocol):
    @property
    def name(self) -> str: ...


def spell(name: str, taken: Collection[str] = ()) -> str:
    """Return a name in lower case, with `_` for what PDDL forbids, and numbered if it is taken."""
    stem = re.sub(r"[^\w-]|^-|^$", "_", name.lower())
    spellings = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(each for each in spellings if each not in taken and each not in _RESERVED)


def spell_all[Thing: Named](
    things: Iterable[Thing], reserved: Iterable[str] = ()
) -> dict[Thing, str]:
    """Give each thing a name of its own. Those that need no change keep theirs."""
    names, taken = dict.fromkeys(things, ""), set(reserved)
    for thing in sorted(names, key=lambda thing: (spell(thing.name) != thing.name, thing.name)):
        names[thing] = spell(thing.name, taken)
        taken.add(names[thing])
    return names
