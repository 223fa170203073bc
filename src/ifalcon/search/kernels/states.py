"""Testing and changing the one state that a search has in hand."""

import math
from typing import NamedTuple

from ifalcon.search import task as codes
from ifalcon.search.task import Buffer, Numerics, Task


class Hand(NamedTuple):
    """A state, with room to work on it."""

    state: Buffer
    values: Buffer  # A view of the state's numeric values.
    bits: Buffer  # A view of the state's facts.
    goal: Buffer
    true_facts: Buffer  # Filled by `list_facts`.
    options: Buffer  # Filled by `list_options`.
    pending: Buffer  # Rules that fire, or derived facts that have yet to trigger theirs.
    old_values: Buffer
    stack: Buffer


def copy(target: Buffer, source: Buffer) -> None:
    target[:] = source


def lowest_bit(word: int) -> int:
    return (word & -word).bit_length() - 1


def holds(bits: Buffer, fact: int) -> int:
    bit: int = bits[fact >> 5] >> (fact & 31) & 1
    return bit


def put(bits: Buffer, fact: int, truth: int) -> None:
    bits[fact >> 5] = bits[fact >> 5] & ~(1 << (fact & 31)) | truth << (fact & 31)


def satisfied(needs: Buffer, rule: int, bits: Buffer) -> bool:
    for at in range(needs[rule], needs[rule + 1]):
        fact = needs[at]
        if not bits[fact >> 5] >> (fact & 31) & 1:
            return False
    return True


def count_unmet(goal: Buffer, bits: Buffer) -> int:
    unmet = len(goal)
    for fact in goal:
        unmet -= bits[fact >> 5] >> (fact & 31) & 1
    return unmet


def list_facts(bits: Buffer, facts: Buffer) -> int:
    """Put the facts that hold in `facts`, and return how many they are."""
    count = 0
    for at in range(len(bits)):
        word = bits[at] + 0
        while word:
            facts[count] = 32 * at + lowest_bit(word)
            count += 1
            word &= word - 1
    return count


def list_options(task: Task, hand: Hand) -> tuple[int, int]:
    """List the actions whose preconditions hold. Return their number, and the work done."""
    watchers, needs, bits, options = task.watchers, task.needs, hand.bits, hand.options
    count, work = 0, len(bits)
    for fact in hand.true_facts[: list_facts(bits, hand.true_facts)]:
        work += 2 + 3 * (watchers[fact + 1] - watchers[fact])
        for at in range(watchers[fact], watchers[fact + 1]):
            if satisfied(needs, watchers[at], bits):
                options[count] = watchers[at]
                count += 1
    return count, work


def apply(task: Task, numerics: Numerics, hand: Hand, action: int) -> bool:
    """Take an action whose precondition holds. Return False, with the state spoilt, if barred."""
    bits, fired, changes, negation = hand.bits, hand.pending, task.changes, task.negation
    fired[0] = action
    count = 1
    for effect in range(task.effects[action], task.effects[action + 1]):
        if satisfied(task.needs, effect, bits):
            fired[count] = effect
            count += 1
    if len(hand.values) and not _update(numerics, hand, action, count):
        return False
    for truth in range(2):  # Deletes go first, since an add beats a delete.
        for rule in fired[:count]:
            for at in range(changes[rule], changes[rule + 1]):
                if (changes[at] >= 0) == truth:
                    fact = changes[at] if truth else ~changes[at]
                    put(bits, fact, truth)
                    if negation[fact] >= 0:
                        put(bits, negation[fact], 1 - truth)
    if len(task.strata) > 1 or len(numerics.comparisons):
        derive(task, numerics, hand)
    return not holds(bits, task.forbidden)


def price(task: Task, numerics: Numerics, hand: Hand, action: int) -> float:
    """Return the cost of taking an action now."""
    formula = numerics.costs[action]
    if formula < 0:
        return float(task.costs[action])
    cost = _evaluate(numerics, formula, hand.values, hand.stack)
    return cost if cost > 0 else 0.0


def derive(task: Task, numerics: Numerics, hand: Hand) -> None:
    """Decide the comparisons and the derived facts."""
    bits, news, triggers = hand.bits, hand.pending, task.triggers
    for at in range(0, len(numerics.comparisons), 2):
        verdict = _evaluate(numerics, numerics.comparisons[at + 1], hand.values, hand.stack)
        put(bits, numerics.comparisons[at], int(verdict))
    for stratum in range(len(task.strata) - 1):
        first, stop = task.strata[stratum], task.strata[stratum + 1]
        decided = task.derived[task.derived[stratum] : task.derived[stratum + 1]]
        for fact in decided:
            put(bits, fact, 0)
        count = 0
        for axiom in range(first, stop):
            count = _fire(task.needs, task.changes, axiom + 0, bits, news, count)
        while count:
            count -= 1
            fact = news[count]
            for axiom in triggers[triggers[fact] : triggers[fact + 1]]:
                if first <= axiom < stop:
                    count = _fire(task.needs, task.changes, axiom + 0, bits, news, count)
        for fact in decided:
            if task.negation[fact] >= 0:
                put(bits, task.negation[fact], 1 - holds(bits, fact))


def _fire(needs: Buffer, heads: Buffer, axiom: int, bits: Buffer, news: Buffer, count: int) -> int:
    head = heads[heads[axiom]]
    if holds(bits, head) or not satisfied(needs, axiom, bits):
        return count
    put(bits, head, 1)
    news[count] = head
    return count + 1


def _update(numerics: Numerics, hand: Hand, action: int, fired: int) -> bool:
    """Make the fired rules' numeric changes, and return whether they and the cost have values."""
    values, updates, cost = hand.values, numerics.updates, numerics.costs[action]
    if cost >= 0 and math.isnan(_evaluate(numerics, cost, values, hand.stack)):
        return False
    copy(hand.old_values, values)
    for rule in hand.pending[:fired]:
        for at in range(updates[rule], updates[rule + 1], 3):
            amount = _evaluate(numerics, updates[at], hand.old_values, hand.stack)
            slot = updates[at + 1]
            value = _operate(updates[at + 2], values[slot], amount)
            if math.isnan(value):
                return False
            values[slot] = 0.0 if numerics.tallies[slot] else value
    return True


def _evaluate(numerics: Numerics, formula: int, values: Buffer, stack: Buffer) -> float:
    depth = 0
    for token in numerics.formulas[numerics.formulas[formula] : numerics.formulas[formula + 1]]:
        if token < 0:
            depth -= 1
            stack[depth - 1] = _operate(~token, stack[depth - 1], stack[depth])
        else:
            stack[depth] = numerics.constants[token >> 1] if token & 1 else values[token >> 1]
            depth += 1
    return float(stack[0])


def _operate(operator: int, left: float, right: float) -> float:
    if operator == codes.ASSIGN:
        return right
    if operator == codes.ADD:
        return left + right
    if operator == codes.SUBTRACT:
        return left - right
    if operator == codes.MULTIPLY:
        return left * right
    if operator == codes.DIVIDE:
        return left / right if right else math.nan
    verdict = False  # It stays so if a side has no value.
    if left < right:
        verdict = operator in (codes.LESS, codes.AT_MOST, codes.UNEQUAL)
    elif left > right:
        verdict = operator in (codes.MORE, codes.AT_LEAST, codes.UNEQUAL)
    elif left == right:
        verdict = operator in (codes.EQUAL, codes.AT_MOST, codes.AT_LEAST)
    return 1.0 if verdict else 0.0
