"""Novelty (Lipovetzky and Geffner, 2017), kept in a table of hashed bits.

A collision makes a state look less novel than it is, which only delays it.
"""

from ifalcon.search.kernels.states import Hand, holds, list_facts
from ifalcon.search.task import Buffer

STALE = 3
_PAIRS = 4096  # The most pairs of facts looked at for one state.


def novelty(hand: Hand, before: Buffer, seen: Buffer, group: int, same: bool) -> tuple[int, int]:
    """Return the size of the state's smallest tuple of facts that is new to its group.

    `before` has the parent's facts, and `same` says whether it was in the same group. The
    second number is the work done.
    """
    facts = hand.true_facts
    count = list_facts(hand.bits, facts)
    changed = 0
    for at in range(count):
        if not holds(before, facts[at]):
            facts[at], facts[changed] = facts[changed], facts[at]
            changed += 1
    mask = 32 * len(seen) - 1
    size, work = STALE, 0
    for at in range(changed if same else count):
        start = (group * 0x9E3779B + facts[at]) & 0x7FFFFFFF
        start = start * 0x2C1B3C6D >> 20
        stop = count if work + count <= _PAIRS else 0
        work += 1 + stop
        if _first_time(seen, start + facts[at] & mask):
            size = 1
        for other in facts[:stop]:
            if _first_time(seen, start + other & mask):
                size = min(size, 2)
    return size, 2 * (work + count)


def _first_time(seen: Buffer, bit: int) -> bool:
    if seen[bit >> 5] >> (bit & 31) & 1:
        return False
    seen[bit >> 5] |= 1 << (bit & 31)
    return True
