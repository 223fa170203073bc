"""Breadth-first search from all the nodes made so far, which only makes more nodes."""

from ifalcon.search.kernels.space import (
    EXHAUSTED,
    MARGIN,
    NODES,
    SPREAD,
    WORK,
    Space,
    load,
    register,
    status,
)
from ifalcon.search.kernels.states import Hand, apply, list_options
from ifalcon.search.task import Numerics, Task


def spread(task: Task, numerics: Numerics, hand: Hand, space: Space) -> int:
    counters = space.counters
    while status(space) < 0:
        node = counters[SPREAD]
        if node == counters[NODES]:
            return EXHAUSTED
        load(space.states, node, hand.state)
        count, effort = list_options(task, hand)
        if count > counters[MARGIN]:
            counters[MARGIN] = count
            continue
        counters[SPREAD] += 1
        counters[WORK] += effort + 100 * count
        for action in hand.options[:count]:
            load(space.states, node, hand.state)
            if apply(task, numerics, hand, action + 0):
                register(space, hand.state, node, 0, 0)
    return status(space)
