"""The nodes that a search has made, its open lists, and its counters."""

from typing import NamedTuple

from ifalcon.search.kernels.states import copy
from ifalcon.search.task import Buffer

# A node's fields. It is reached from PARENT by the actions in `edges` from VIA up to VIA_END.
# Those from NEXT up to END have yet to be tried from it, the preferred ones first.
PARENT, VIA, VIA_END, HASH, LINK, UNMET, ESTIMATE, NEXT, PREFERRED_END, END = range(10)
FIELDS = 10
UNEVALUATED = -2

(
    NODES,
    LINKED,  # How many nodes the hash table knows.
    EDGES,
    WORK,  # A deterministic stand-in for time, in units of about a nanosecond.
    WORK_LIMIT,
    EXPANSIONS,
    EXPANSION_LIMIT,
    MARGIN,  # The room for nodes that the next expansion needs.
    EDGE_MARGIN,
    RANDOM,
    BEST,  # The most promising node.
    LEAST_ESTIMATE,
    URGENT,  # A node to evaluate before any other, or -1.
    LEAPS,  # Whether a greedy search follows its relaxed plans.
    LEAP_WORK,
    SPREAD,  # How many nodes a breadth-first search has expanded.
    CONFINED,  # Whether no more nodes may be made.
) = range(17)
COUNTERS = 17

RUNNING, FOUND, EXHAUSTED, CRAMPED = range(4)


class Space(NamedTuple):
    nodes: Buffer
    costs: Buffer  # By node: the cost of the path to it.
    states: Buffer  # By node, one after another.
    table: Buffer  # By hash: 1 + the first node of a chain through LINK.
    edges: Buffer
    keys: Buffer  # A binary heap for each open list, in columns.
    items: Buffer
    sizes: Buffer
    turns: Buffer  # By open list: how often it has been used, less its rewards.
    seen: Buffer  # Bits for the tuples of facts that novelty has met.
    counters: Buffer


def status(space: Space) -> int:
    """Return `RUNNING` if the limits are reached, `CRAMPED` if arrays must grow, or else -1."""
    counters = space.counters
    if counters[WORK] >= counters[WORK_LIMIT] or counters[EXPANSIONS] >= counters[EXPANSION_LIMIT]:
        return RUNNING
    margin = counters[MARGIN]
    if counters[NODES] + margin > len(space.nodes):
        return CRAMPED
    if counters[EDGES] + counters[EDGE_MARGIN] > len(space.edges):
        return CRAMPED
    for size in space.sizes:
        if size + margin > len(space.keys):
            return CRAMPED
    return -1


def load(states: Buffer, node: int, state: Buffer) -> None:
    copy(state, states[node * len(state) : (node + 1) * len(state)])


def register(space: Space, state: Buffer, parent: int, via: int, via_end: int) -> int:
    """Return a state's node, which is made if it has none, or -1 if none may be made."""
    nodes, states, table, counters = space.nodes, space.states, space.table, space.counters
    width, mask, node = len(state), len(table) - 1, counters[NODES]
    for old in range(counters[LINKED], node):  # The table has grown.
        nodes[old, LINK] = table[nodes[old, HASH] & mask]
        table[nodes[old, HASH] & mask] = old + 1
    counters[LINKED] = node
    counters[WORK] += 60 + 3 * width
    code = 0
    for word in state:
        code = (code ^ word) * 0x2C1B3C6D
        code = (code ^ code >> 29) & 0xFFFFFFFF
    code >>= 1
    other = table[code & mask] - 1
    while other >= 0:
        if nodes[other, HASH] == code:
            at = 0
            while at < width and states[other * width + at] == state[at]:
                at += 1
            if at == width:
                return int(other)
        other = nodes[other, LINK] - 1
    if counters[CONFINED]:
        return -1
    copy(states[node * width : (node + 1) * width], state)
    nodes[node, PARENT], nodes[node, VIA], nodes[node, VIA_END] = parent, via, via_end
    nodes[node, HASH], nodes[node, LINK] = code, table[code & mask]
    nodes[node, ESTIMATE] = UNEVALUATED
    table[code & mask] = counters[NODES] = counters[LINKED] = node + 1
    return int(node)


def rate(nodes: Buffer, counters: Buffer, node: int, unmet: int, estimate: int) -> bool:
    """Record a node's evaluation, and return whether it is the most promising so far."""
    nodes[node, UNMET], nodes[node, ESTIMATE] = unmet, estimate
    best = counters[BEST]
    unrated = nodes[best, ESTIMATE] == UNEVALUATED
    record = nodes[best, UNMET], nodes[best, ESTIMATE]
    better = estimate >= 0 and (unrated or (unmet, estimate) < record)
    if better:
        counters[BEST] = node
    return better


def push(keys: Buffer, items: Buffer, sizes: Buffer, queue: int, key: float, node: int) -> None:
    """Add a node to an open list. Among equal keys, older nodes come out first."""
    at = sizes[queue]
    sizes[queue] += 1
    while at:
        above = at - 1 >> 1
        if (keys[above, queue], items[above, queue]) <= (key, node):
            break
        keys[at, queue], items[at, queue] = keys[above, queue], items[above, queue]
        at = above
    keys[at, queue], items[at, queue] = key, node


def pop(keys: Buffer, items: Buffer, sizes: Buffer, queue: int) -> int:
    first: int = items[0, queue] + 0
    size = sizes[queue] = sizes[queue] - 1
    key, node = keys[size, queue], items[size, queue]
    at, below = 0, 1
    while below < size:
        if below + 1 < size and (keys[below + 1, queue], items[below + 1, queue]) < (
            keys[below, queue],
            items[below, queue],
        ):
            below += 1
        if (key, node) <= (keys[below, queue], items[below, queue]):
            break
        keys[at, queue], items[at, queue] = keys[below, queue], items[below, queue]
        at, below = below, 2 * below + 1
    keys[at, queue], items[at, queue] = key, node
    return first


def shuffle(items: Buffer, counters: Buffer) -> None:
    random = counters[RANDOM]
    for at in range(1, len(items)):
        random = random * 48271 % 0x7FFFFFFF
        other = random % (at + 1)
        items[at], items[other] = items[other], items[at]
    counters[RANDOM] = random
