"""Lazy greedy best-first search that alternates between open lists (Richter and Westphal, 2010).

An open list holds parents, each of which stays until its actions have all been tried.
"""

from ifalcon.search.kernels.novelty import novelty
from ifalcon.search.kernels.relaxation import DEAD_END, Relaxation, follow, is_preferred, relax
from ifalcon.search.kernels.space import (
    BEST,
    EDGES,
    END,
    ESTIMATE,
    EXHAUSTED,
    EXPANSIONS,
    FOUND,
    LEAP_WORK,
    LEAPS,
    LEAST_ESTIMATE,
    NEXT,
    PARENT,
    PREFERRED_END,
    UNEVALUATED,
    UNMET,
    URGENT,
    WORK,
    Space,
    load,
    pop,
    push,
    rate,
    register,
    shuffle,
    status,
)
from ifalcon.search.kernels.states import Hand, apply, count_unmet, list_options
from ifalcon.search.task import Buffer, Numerics, Task

# The odd ones offer only preferred actions. The last holds nodes that await evaluation.
BY_ESTIMATE, BY_ESTIMATE_PREFERRED, BY_NOVELTY, BY_NOVELTY_PREFERRED, SUGGESTED = range(5)
QUEUES = 5
_REWARD = 10  # Turns that the lists of preferred actions gain by progress.


def greedy(task: Task, numerics: Numerics, hand: Hand, relaxation: Relaxation, space: Space) -> int:
    nodes, counters = space.nodes, space.counters
    while status(space) < 0:
        if counters[URGENT] < 0:
            queue = _next_queue(space.sizes, space.turns)
            if queue < 0:
                return EXHAUSTED
            _draw(task, numerics, hand, space, queue)
            continue
        node, counters[URGENT] = counters[URGENT], -1
        load(space.states, node, hand.state)
        unmet = count_unmet(hand.goal, hand.bits)
        if not unmet:
            counters[BEST] = node
            return FOUND
        counters[EXPANSIONS] += 1
        estimate, work = relax(task, hand, relaxation)
        counters[WORK] += work
        progress = rate(nodes, counters, node, unmet, estimate)
        if estimate == DEAD_END:
            continue
        if estimate < counters[LEAST_ESTIMATE]:
            counters[LEAST_ESTIMATE], progress = estimate, True
        if progress:
            space.turns[BY_ESTIMATE_PREFERRED] -= _REWARD
            space.turns[BY_NOVELTY_PREFERRED] -= _REWARD
        _open(task, hand, relaxation, space, node)
        closer = node == 0 or estimate < nodes[nodes[node, PARENT], ESTIMATE]
        affordable = 3 * counters[LEAP_WORK] < counters[WORK]
        if counters[LEAPS] and (progress or (closer and affordable)):
            _leap(task, numerics, hand, relaxation, space, node)
    return status(space)


def _draw(task: Task, numerics: Numerics, hand: Hand, space: Space, queue: int) -> None:
    """Take one step on an open list. If that gives a node to evaluate, make it urgent."""
    nodes, node = space.nodes, space.items[0, queue] + 0
    at = nodes[node, NEXT] + 0
    if queue == SUGGESTED or at >= nodes[node, PREFERRED_END if queue & 1 else END]:
        pop(space.keys, space.items, space.sizes, queue)
        child = node
    else:
        nodes[node, NEXT] += 1
        load(space.states, node, hand.state)
        if not apply(task, numerics, hand, space.edges[at] + 0):
            return
        child = register(space, hand.state, node, at, at + 1)
    if nodes[child, ESTIMATE] == UNEVALUATED:
        space.turns[queue] += 1
        space.counters[URGENT] = child


def _leap(
    task: Task, numerics: Numerics, hand: Hand, relaxation: Relaxation, space: Space, node: int
) -> None:
    """Follow the relaxed plan of the node in hand, and make the state at its end urgent."""
    counters = space.counters
    start = counters[EDGES]
    length, work = follow(task, numerics, hand, relaxation, space.edges[start:])
    counters[WORK] += work
    counters[LEAP_WORK] += work
    if length > 1:
        child = register(space, hand.state, node, start, start + length)
        if space.nodes[child, ESTIMATE] == UNEVALUATED:
            counters[EDGES] += length
            counters[URGENT] = child


def _next_queue(sizes: Buffer, turns: Buffer) -> int:
    chosen = -1
    for queue in range(QUEUES):
        if sizes[queue] and (chosen < 0 or turns[queue] < turns[chosen]):
            chosen = queue
    return chosen


def _open(task: Task, hand: Hand, relaxation: Relaxation, space: Space, node: int) -> None:
    """List the actions of the node in hand, and put it on the open lists."""
    nodes, counters, edges = space.nodes, space.counters, space.edges
    count, work = list_options(task, hand)
    shuffle(hand.options[:count], counters)
    front = nodes[node, NEXT] = counters[EDGES]
    back = nodes[node, END] = counters[EDGES] = front + count
    for action in hand.options[:count]:
        if is_preferred(relaxation, action):
            edges[front] = action
            front += 1
        else:
            back -= 1
            edges[back] = action
    nodes[node, PREFERRED_END] = front

    unmet, estimate, parent = nodes[node, UNMET], nodes[node, ESTIMATE], max(nodes[node, PARENT], 0)
    stop = (parent + 1) * len(hand.state)
    same = node > 0 and unmet == nodes[parent, UNMET] and estimate == nodes[parent, ESTIMATE]
    before = space.states[stop - len(hand.bits) : stop]
    size, effort = novelty(hand, before, space.seen, (unmet * 4099 + estimate) & 0xFFFFFF, same)
    counters[WORK] += work + effort + 8 * count + 200
    for queue in range(SUGGESTED):
        key = estimate + (0.0 if queue < BY_NOVELTY else size * 2.0**50 + unmet * 2.0**30)
        push(space.keys, space.items, space.sizes, queue, key, node)
