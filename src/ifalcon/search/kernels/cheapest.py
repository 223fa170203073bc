"""Weighted A* with deferred evaluation. With no weight on the estimate, its plans are optimal."""

from ifalcon.search.kernels.relaxation import COST_SHIFT, DEAD_END, Relaxation, is_preferred, relax
from ifalcon.search.kernels.space import (
    BEST,
    EDGES,
    END,
    EXHAUSTED,
    EXPANSIONS,
    FOUND,
    MARGIN,
    NEXT,
    NODES,
    PARENT,
    VIA,
    VIA_END,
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
from ifalcon.search.kernels.states import Hand, apply, count_unmet, list_options, price
from ifalcon.search.task import Numerics, Task

_STEP = 2.0**-20  # Added to a key for each step, so that ties go to the shorter path.


def cheapest(
    task: Task,
    numerics: Numerics,
    hand: Hand,
    relaxation: Relaxation,
    space: Space,
    weight: float,
    bound: float,
) -> int:
    """Search for a plan cheaper than `bound`. One unit of the estimate counts for `weight`."""
    nodes, counters, edges, costs = space.nodes, space.counters, space.edges, space.costs
    while status(space) < 0:
        if not space.sizes[0]:
            return EXHAUSTED
        node = space.items[0, 0] + 0
        if nodes[node, END]:  # It has been expanded since it last got cheaper.
            pop(space.keys, space.items, space.sizes, 0)
            continue
        load(space.states, node, hand.state)
        count, effort = list_options(task, hand)
        if count > counters[MARGIN]:
            counters[MARGIN] = count
            continue
        pop(space.keys, space.items, space.sizes, 0)
        nodes[node, END] = 1
        unmet = count_unmet(hand.goal, hand.bits)
        if not unmet:
            counters[BEST] = node
            return FOUND
        counters[EXPANSIONS] += 1
        estimate, work = relax(task, hand, relaxation) if weight else (0, 0)
        counters[WORK] += work
        rate(nodes, counters, node, unmet, estimate)
        if estimate == DEAD_END:
            continue
        counters[WORK] += effort + 100 * count
        shuffle(hand.options[:count], counters)
        for action in hand.options[:count]:
            load(space.states, node, hand.state)
            cost = costs[node] + price(task, numerics, hand, action + 0)
            if cost >= bound or not apply(task, numerics, hand, action + 0):
                continue
            at, known = counters[EDGES], counters[NODES]
            child = register(space, hand.state, node, at, at + 1)
            if child < 0 or (child < known and cost >= costs[child]):
                continue
            nodes[child, PARENT], nodes[child, VIA], nodes[child, VIA_END] = node, at, at + 1
            edges[at], costs[child], nodes[child, END] = action, cost, 0
            nodes[child, NEXT] = nodes[node, NEXT] + 1  # Its depth.
            counters[EDGES] += 1
            guess = estimate
            if weight and is_preferred(relaxation, action):
                guess -= relaxation.fresh_tallies[action] >> COST_SHIFT
            key = cost + weight * guess * (1 + 2.0**-10) + _STEP * nodes[child, NEXT]
            push(space.keys, space.items, space.sizes, 0, key, child)
    return status(space)
