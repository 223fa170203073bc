"""The desire field: what is wanted, whether it holds, and which parts of it come next."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

from ifalcon.art.resonance import TOLERANCE
from ifalcon.model.beliefs import Beliefs, Facts
from ifalcon.model.logic import (
    And,
    Condition,
    Literal,
    Variable,
    conjunction,
    free_variables,
    unify,
)
from ifalcon.model.matching import Query, ground_test, holds
from ifalcon.plans.plan import GoalOrder

_PATIENCE = 4  # Rounds through a desire that may end no nearer to it than the best before.


def kind(condition: Condition) -> Hashable:
    """Return what two conditions must have in common if one is to be an instance of the other."""
    if isinstance(condition, Literal):
        return condition.atom[0], condition.positive
    return type(condition).__name__


class Desire:
    """A ground conjunction. It counts as met when the share `vigilance` of its parts holds."""

    def __init__(self, parts: Sequence[Condition], vigilance: float = 1.0) -> None:
        self.parts = tuple(parts)
        self.vigilance = vigilance
        self.only = parts[0] if len(parts) == 1 else None
        self._unmet = 0  # The part that failed last time will probably fail again.
        self.compiled: dict[Any, Any] = {}  # Tests and joins, for desires that are not literals.

    @cached_property
    def kinds(self) -> frozenset[Hashable]:
        return frozenset(map(kind, self.parts))

    def holds(self, beliefs: Beliefs) -> bool:
        """The critic."""
        parts, only = self.parts, self.only
        if only is not None and self.vigilance == 1:
            if isinstance(only, Literal):
                return beliefs.satisfies(only)
            if beliefs not in self.compiled:
                self.compiled[beliefs] = ground_test(only, beliefs)
            met: bool = self.compiled[beliefs]()
            return met
        if self.vigilance < 1:
            count = sum(holds(part, beliefs) for part in parts)
            return count >= (self.vigilance - TOLERANCE) * len(parts)
        for _ in parts:
            if not holds(parts[self._unmet], beliefs):
                return False
            self._unmet = (self._unmet + 1) % len(parts)
        return True

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        """Kept, since a traced agent names its whole goal at every choice."""
        return str(conjunction(self.parts))


class Agenda:
    """The literals of a desire that are ready: unmet, with all that must precede them settled.

    `ready` is kept by sign and indexed, so that choosing a goal is part of a plan's join.
    """

    def __init__(self, desire: Desire, orders: Iterable[GoalOrder], beliefs: Beliefs) -> None:
        self.beliefs = beliefs
        self._later: dict[Literal, list[Literal]] = {
            part: [] for part in desire.parts if isinstance(part, Literal)
        }
        for order in orders:
            for first, then in ordered_pairs(order, self._later, beliefs):
                self._later[first].append(then)
        self.restart()

    def restart(self) -> None:
        """Take stock afresh, as after a surprise."""
        self._fewest_unmet = len(self._later) + 1
        self._stalls = 0
        self.refresh()

    @property
    def stalled(self) -> bool:
        """Whether meeting the parts one by one keeps undoing others."""
        return self._stalls >= _PATIENCE

    def pending(self) -> Iterator[Literal]:
        """Yield the ready literals that are still unmet, or none once stalled."""
        literals = (Literal(atom, sign) for sign, atoms in self.ready.items() for atom in atoms)
        return (each for each in literals if not (self.stalled or self.beliefs.satisfies(each)))

    def refresh(self) -> None:
        """Take stock, since plans undo goals and meet others by the way."""
        self.ready = {True: Facts(), False: Facts()}
        self.settled: list[Literal] = []
        self.stale = False
        self._waiting = dict.fromkeys(self._later, 0)
        for successors in self._later.values():
            for literal in successors:
                self._waiting[literal] += 1
        self._admit([literal for literal, count in self._waiting.items() if not count])
        unmet = [literal for literal in self._later if not self.beliefs.satisfies(literal)]
        if not any(self.ready.values()):  # The orders make a cycle, so they say nothing.
            for atom, positive in unmet:
                self.ready[positive].add(atom)
        self._stalls = 0 if len(unmet) < self._fewest_unmet else self._stalls + 1
        self._fewest_unmet = min(self._fewest_unmet, len(unmet))

    def settle(self, part: Condition) -> None:
        """Note that a plan has achieved a part, and admit what waited for it."""
        self.stale = True
        if isinstance(part, Literal) and self.ready[part.positive].discard(part.atom):
            self._admit([part])

    def _admit(self, literals: list[Literal]) -> None:
        for literal in literals:
            if not self.beliefs.satisfies(literal):
                self.ready[literal.positive].add(literal.atom)
                continue
            self.settled.append(literal)
            for successor in self._later[literal]:
                self._waiting[successor] -= 1
                if not self._waiting[successor]:
                    literals.append(successor)


def ordered_pairs(
    order: GoalOrder, goals: Iterable[Literal], beliefs: Beliefs
) -> list[tuple[Literal, Literal]]:
    """Return the pairs of goals (first, then) that an order applies to."""
    goals = list(goals)
    earlier = Facts(goal.atom for goal in goals if kind(goal) == kind(order.first))
    matcher = _predecessors(order).over(beliefs)
    pairs = []
    for then in goals:
        if kind(then) == kind(order.then) and (binding := unify(order.then, then, {})) is not None:
            for terms in matcher(earlier, *binding.values()):
                values = dict(zip(free_variables(order.first), terms, strict=True))
                atom = tuple(values.get(term, term) for term in order.first.atom)
                pairs.append((Literal(atom, order.first.positive), then))
    return [(first, then) for first, then in pairs if first != then]


@lru_cache(maxsize=256)
def _predecessors(order: GoalOrder) -> Query:
    given, sought = free_variables(order.then), free_variables(order.first)
    hidden = [name for name in free_variables(And(order.when)) if name not in given + sought]
    scope = [[Variable(name) for name in names] for names in (given, sought, hidden)]
    return Query(And(order.when), scope[0], scope[1], scope[2], order.first.atom)
