"""The FF heuristic (Hoffmann and Nebel, 2001), and look-ahead along its plan (Vidal, 2004)."""

from typing import NamedTuple

from ifalcon.search.kernels.states import (
    Hand,
    apply,
    copy,
    holds,
    list_facts,
    list_options,
    satisfied,
)
from ifalcon.search.task import Buffer, Numerics, Task

DEAD_END = -1
COST_SHIFT = 24  # A rule's tally is its cost so far above this bit, and its unmet needs below.
_UNMET = (1 << COST_SHIFT) - 1
_DEAREST = 1 << 22
UNREACHED = 1 << 30
_HELD, _ASSUMED = -1, -2  # In place of a supporting rule.
_USEFUL, _PLANNED, _HARMLESS = 1 << 32, 1 << 33, 1 << 34  # Merits of an action to follow.


class Relaxation(NamedTuple):
    fresh_tallies: Buffer  # By rule.
    tallies: Buffer
    fresh_costs: Buffer  # By fact.
    costs: Buffer
    supports: Buffer  # By fact: the rule that gives it most cheaply.
    is_goal: Buffer
    queue: Buffer  # The facts reached, in the order taken up.
    waiting: Buffer  # By entry of a bucket: its fact.
    links: Buffer  # By entry: the next in its bucket.
    fresh_ends: Buffer  # By bucket: its last entry.
    ends: Buffer
    subgoals: Buffer  # The facts that the relaxed plan achieves, earliest first.
    ranks: Buffer  # By fact: its place in `subgoals`, from 1, or else 0.
    marks: Buffer  # By fact. All zero between calls.
    size: Buffer  # The number of subgoals, as its one item.


def relax(task: Task, hand: Hand, relaxation: Relaxation) -> tuple[int, int]:
    """Find a plan that ignores deletes. Return its cost, or `DEAD_END`, and the work done.

    Facts wait in buckets by additive cost, and the last bucket takes all that cost more. So with
    a single bucket they are taken up breadth first, each with its cheapest support until then.
    """
    triggers, gives, queue = task.triggers, task.gives, relaxation.queue
    tallies, costs, supports = relaxation.tallies, relaxation.costs, relaxation.supports
    links, waiting, ends = relaxation.links, relaxation.waiting, relaxation.ends
    copy(tallies, relaxation.fresh_tallies)
    copy(costs, relaxation.fresh_costs)
    copy(ends, relaxation.fresh_ends)
    work = 20 + (len(tallies) + len(costs)) // 4
    tail = list_facts(hand.bits, queue)
    for fact in queue[:tail]:
        costs[fact], supports[fact] = 0, _HELD
    for fact in task.assumed:
        if costs[fact]:
            costs[fact], supports[fact], queue[tail] = 1, _ASSUMED, fact
            tail += 1
    # Entry `b` heads bucket `b`, and `entry` is the last one taken from the present bucket.
    last, entries, taken = len(ends) - 1, len(ends), len(ends)
    head, bucket, entry, unmet = 0, 0, 0, len(hand.goal)
    while head < tail or taken < entries:
        if head == tail:
            while entry == ends[bucket]:
                entry = bucket = bucket + 1
            entry = links[entry] + 0
            taken += 1
            if costs[waiting[entry]] < 0:
                continue
            queue[tail] = waiting[entry]
            tail += 1
        fact = queue[head]
        head += 1
        unmet -= relaxation.is_goal[fact]
        if not unmet:
            return _extract(task, hand, relaxation, head), work + 6 * head
        change = (costs[fact] << COST_SHIFT) - 1
        costs[fact] = -1  # No rule can support it from now on, so supports form no cycle.
        work += triggers[fact + 1] - triggers[fact]
        for rule in triggers[triggers[fact] : triggers[fact + 1]]:
            tally = tallies[rule] = tallies[rule] + change
            if tally & _UNMET:
                continue
            cost = min(tally >> COST_SHIFT, _DEAREST)
            work += 4
            for at in range(gives[rule], gives[rule + 1]):
                given = gives[at]
                if cost < costs[given]:
                    if cost < last or costs[given] == UNREACHED:
                        place = max(bucket, min(cost, last))
                        waiting[entries], links[ends[place]] = given, entries
                        ends[place] = entries
                        entries += 1
                    costs[given], supports[given] = cost, rule
    return DEAD_END, work + 6 * head


def _extract(task: Task, hand: Hand, relaxation: Relaxation, reached: int) -> int:
    """Collect the subgoals, working back from the goal, and return the cost of their actions."""
    needs, supports, ranks = task.needs, relaxation.supports, relaxation.ranks
    subgoals, tallies = relaxation.subgoals, relaxation.tallies
    for fact in subgoals[: relaxation.size[0]]:
        ranks[fact] = 0
    for fact in hand.goal:
        ranks[fact] = supports[fact] != _HELD
    total = size = 0
    for at in range(reached - 1, -1, -1):
        fact = relaxation.queue[at]
        if ranks[fact]:
            rule = supports[fact]
            subgoals[size] = fact
            size += 1
            if rule == _ASSUMED:
                total += 1
                continue
            for need in needs[needs[rule] : needs[rule + 1]]:
                ranks[need] = supports[need] != _HELD
            action = task.owner[rule]
            if action >= 0 and tallies[action]:
                tallies[action] = 0  # Counted once, however many subgoals it gives.
                total += relaxation.fresh_tallies[action] >> COST_SHIFT
    for at in range(size // 2):
        subgoals[at], subgoals[size - 1 - at] = subgoals[size - 1 - at], subgoals[at]
    for at in range(size):
        ranks[subgoals[at]] = at + 1
    relaxation.size[0] = size
    return total


def is_preferred(relaxation: Relaxation, action: int) -> bool:
    """Return whether an applicable action is in the last relaxed plan."""
    return bool(relaxation.tallies[action] == 0)


def follow(
    task: Task, numerics: Numerics, hand: Hand, relaxation: Relaxation, path: Buffer
) -> tuple[int, int]:
    """Carry out as much of the last relaxed plan as really works, and use the plan up.

    Any action that gives a subgoal may stand in for the planned one. Return the number of
    actions put in `path`, and the work done.
    """
    ranks, subgoals, bits = relaxation.ranks, relaxation.subgoals, hand.bits
    length = work = 0
    while length < len(path):
        count, effort = list_options(task, hand)
        work += effort + 20 * count + 6 * relaxation.size[0]
        action = _choose(task, hand, relaxation, count)
        if action < 0:
            break
        if not apply(task, numerics, hand, action):
            return 0, work
        path[length] = action
        length += 1
        size = 0
        for fact in subgoals[: relaxation.size[0]]:
            if holds(bits, fact):
                ranks[fact] = 0
            else:
                subgoals[size] = fact
                size += 1
        if size == relaxation.size[0]:
            break
        relaxation.size[0] = size
    return length, work


def _choose(task: Task, hand: Hand, relaxation: Relaxation, count: int) -> int:
    """Return the best of the options that give a subgoal, or -1.

    The best spoils no other such option, is the one planned, and gives the earliest subgoal.
    """
    needs, gives, changes, bits = task.needs, task.gives, task.changes, hand.bits
    options, ranks, marks = hand.options, relaxation.ranks, relaxation.marks
    merits, useful = relaxation.tallies, 0
    for action in options[:count]:
        merit = 0
        for effect in range(task.effects[action] - 1, task.effects[action + 1]):
            rule = action + 0 if effect < task.effects[action] else effect
            if rule == action or satisfied(needs, rule, bits):
                for fact in gives[gives[rule] : gives[rule + 1]]:
                    if ranks[fact]:
                        bonus = _PLANNED if relaxation.supports[fact] == rule else 0
                        merit = max(merit, _USEFUL + bonus - ranks[fact])
        if merit < _PLANNED:  # A stand-in may not undo a goal.
            for change in changes[changes[action] : changes[action + 1]]:
                if change < 0 and relaxation.is_goal[~change] and holds(bits, ~change):
                    merit = 0
        if merit:
            options[useful], merits[action] = action, merit
            useful += 1
            for fact in needs[needs[action] : needs[action + 1]]:
                marks[fact] += 1
    best, most = -1, 0
    for action in options[:useful]:
        bonus = _HARMLESS
        for change in changes[changes[action] : changes[action + 1]]:
            if change < 0 and marks[~change] > 1:
                bonus = 0
        if merits[action] + bonus > most:
            best, most = action + 0, merits[action] + bonus
    for action in options[:useful]:
        for fact in needs[needs[action] : needs[action + 1]]:
            marks[fact] = 0
    return best
