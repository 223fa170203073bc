"""A ground planning task, as the flat arrays that the kernels read.

A *fact* is a literal: an atom's negation is a fact of its own wherever a condition needs it, so
conditions only ever ask for facts that hold, and an unknown atom has neither. A *rule* is an
action, a conditional effect or an axiom, and rules are numbered in that order.

A state is 32-bit words: first the numeric values, two words each, then one bit per fact.

A field described as *lists* keeps list `i` of integers at `lists[lists[i] : lists[i + 1]]`.
"""

from typing import Any, NamedTuple

type Buffer = Any
"""An array when a kernel runs compiled; a memoryview of that array when it is interpreted."""

TRUE_FACT, FALSE_FACT = 0, 1

OPERATORS = ("+", "-", "*", "/", "<", "<=", "=", "!=", ">=", ">", "assign")
ADD, SUBTRACT, MULTIPLY, DIVIDE, LESS, AT_MOST, EQUAL, UNEQUAL, AT_LEAST, MORE, ASSIGN = range(11)


class Task(NamedTuple):
    needs: Buffer  # Lists of facts, by rule. An effect's include its action's.
    changes: Buffer  # Lists of the facts that a rule makes true; ~fact for false, those first.
    gives: Buffer  # Lists of the facts that a rule makes true, negations included.
    triggers: Buffer  # Lists of the rules that need a fact.
    watchers: Buffer  # Lists, by fact, of actions. Each is under one of the facts that it needs.
    negation: Buffer  # By fact: the fact that says the opposite of an atom, or -1.
    owner: Buffer  # By rule: its action, or -1 for an axiom.
    effects: Buffer  # Action `a` has the effects from `effects[a]` up to `effects[a + 1]`.
    strata: Buffer  # Stratum `s` has the axioms from `strata[s]` up to `strata[s + 1]`.
    derived: Buffer  # Lists, by stratum, of the facts that its axioms decide.
    assumed: Buffer  # Facts that no rule gives, and that may still come true.
    forbidden: int  # A fact that no state entered may have.
    costs: Buffer  # By action, in the state that was grounded.


class Numerics(NamedTuple):
    formulas: Buffer  # Lists, in postfix: 2 * slot, 2 * constant + 1, or ~operator.
    constants: Buffer
    comparisons: Buffer  # A fact and its formula, one pair after another.
    updates: Buffer  # Lists, by rule, of formula, slot and operator, one update after another.
    costs: Buffer  # By action: the formula of a cost that can change, or -1.
    tallies: Buffer  # By slot: whether nothing reads it, so all that counts is to have a value.
