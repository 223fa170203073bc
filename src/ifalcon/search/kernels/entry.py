"""The one way into the kernels, so that they are compiled and loaded together."""

from ifalcon.search.kernels.cheapest import cheapest
from ifalcon.search.kernels.greedy import BY_ESTIMATE, SUGGESTED, greedy
from ifalcon.search.kernels.relaxation import Relaxation, relax
from ifalcon.search.kernels.space import (
    EDGES,
    ESTIMATE,
    RUNNING,
    UNEVALUATED,
    URGENT,
    Space,
    load,
    push,
    register,
)
from ifalcon.search.kernels.spread import spread
from ifalcon.search.kernels.states import Hand, apply, derive, satisfied
from ifalcon.search.task import Numerics, Task

Arrays = tuple[Task, Numerics, Hand, Relaxation, Space]

BEGIN, SUGGEST, GREEDY, CHEAPEST, SPREAD, RELAX = range(6)


def run(job: int, arrays: Arrays, weight: float, bound: float) -> int:
    task, numerics, hand, relaxation, space = arrays
    if job == GREEDY:
        return greedy(task, numerics, hand, relaxation, space)
    if job == CHEAPEST:
        return cheapest(task, numerics, hand, relaxation, space, weight, bound)
    if job == SPREAD:
        return spread(task, numerics, hand, space)
    if job == RELAX:
        return relax(task, hand, relaxation)[0]
    if job == BEGIN:
        derive(task, numerics, hand)
        register(space, hand.state, -1, 0, 0)
    else:
        _suggest(task, numerics, hand, space, int(bound))
    return RUNNING


def _suggest(task: Task, numerics: Numerics, hand: Hand, space: Space, start: int) -> None:
    """Make nodes along the path that ends `edges`. A greedy search begins at its far end."""
    node, is_greedy = 0, len(space.sizes) > SUGGESTED
    load(space.states, node, hand.state)
    for at in range(start, space.counters[EDGES]):
        action = space.edges[at] + 0
        if not (satisfied(task.needs, action, hand.bits) and apply(task, numerics, hand, action)):
            break
        node = register(space, hand.state, node, at, at + 1)
        if is_greedy:
            push(space.keys, space.items, space.sizes, SUGGESTED, -float(at), node)
    if not is_greedy:
        return
    space.turns[SUGGESTED] = min(space.turns[SUGGESTED], space.turns[BY_ESTIMATE])
    if space.nodes[node, ESTIMATE] == UNEVALUATED and node:
        if space.counters[URGENT] >= 0:
            push(space.keys, space.items, space.sizes, SUGGESTED, 0.0, space.counters[URGENT])
        space.counters[URGENT] = node
