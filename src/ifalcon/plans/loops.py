"""Recursion that makes no progress. Recursion on other objects, or after a change, is sound."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ifalcon.model.domain import Domain
from ifalcon.model.logic import (
    And,
    Atom,
    Binding,
    Condition,
    Literal,
    conjunction,
    free_variables,
    negate,
    substitute,
    unify,
)
from ifalcon.plans.aims import basic_literals, may_bring
from ifalcon.plans.desire import kind
from ifalcon.plans.foresight import Knowledge, changes, is_plain, schemas
from ifalcon.plans.plan import Achieve, Plan

_VISITS = 2  # Twice round finds a plan that only swaps its goal's terms.


class _Call(NamedTuple):
    """A plan as chosen for a subgoal of the one under test, before anything has changed."""

    plan: Plan
    binding: Binding  # To the terms of the plan under test, or to new ones.
    known: Knowledge
    via: tuple[str, ...]


class Loops:
    def __init__(self, plans: Sequence[Plan], domain: Domain) -> None:
        self.domain = domain
        self._answers: dict[Hashable, list[Plan]] = {}
        self._posters: dict[Hashable, set[Hashable]] = {}  # The goals whose plans post a subgoal.
        self._above: dict[Hashable, set[Hashable]] = {}
        for plan in plans:
            for each in dict.fromkeys(map(kind, plan.goal)):
                self._answers.setdefault(each, []).append(plan)
            for part in (p for step in plan.body if isinstance(step, Achieve) for p in step.goal):
                self._posters.setdefault(kind(part), set()).update(map(kind, plan.goal))
        self._trades = {
            frozenset((lost.atom[0], won.atom[0]))
            for effects in (changes(action, {}) for action in domain.actions)
            for lost in effects
            for won in effects
            if won.positive and not lost.positive
        }

    def through(self, plan: Plan, known: Knowledge) -> str | None:
        """Say how a plan loops, if it does, given what is known when it is chosen."""
        if not plan.goal:
            return None
        goal = conjunction(plan.goal)
        if (via := self._way_back(plan, known)) is not None:
            route = f", by way of {', '.join(map(repr, via))}," if via else ""
            return f"it comes back{route} to its own goal {goal} before anything has changed"
        if self._has_no_way_out(plan):
            return f"it posts its own goal {goal} again, and no step or other plan can end that"
        return None

    def _way_back(self, plan: Plan, known: Knowledge) -> tuple[str, ...] | None:
        calls, visits = deque([_Call(plan, {}, known, ())]), Counter[str]()
        promising = self._leading_to(kind(plan.goal[0]))
        while calls:
            call = calls.popleft()
            subgoal = self._first_subgoal(call)
            if set(plan.goal) <= set(subgoal):
                return call.via
            for part in subgoal:
                for answer in self._answers[kind(part)] if kind(part) in promising else ():
                    if visits[answer.name] < _VISITS and (
                        deeper := self._choose(answer, subgoal, call)
                    ):
                        visits[answer.name] += 1
                        calls.append(deeper)
        return None

    def _leading_to(self, subgoal: Hashable) -> set[Hashable]:
        """Return the kinds of goal under which a kind of subgoal can be posted, at any depth."""
        if subgoal not in self._above:
            found, stack = set[Hashable](), [subgoal]
            while stack:
                further = self._posters.get(stack.pop(), set()) - found
                found |= further
                stack += further
            self._above[subgoal] = found
        return self._above[subgoal]

    def _first_subgoal(self, call: _Call) -> list[Condition]:
        """Return the first subgoal that may need work, unless actions change something before."""
        first: dict[Atom, bool] = {}
        last: dict[Atom, bool] = {}
        for step in call.plan.body:
            if isinstance(step, Achieve):
                if any(first[atom] == last[atom] for atom in first):  # Not every change is undone.
                    break
                parts = [substitute(part, call.binding) for part in step.goal]
                if not call.known.value(And(tuple(parts))):
                    return parts
                continue
            options = schemas(step, self.domain)
            if len(options) > 1 or not is_plain(options[0][0]):
                break
            for atom, positive in sorted(changes(*options[0]), key=lambda change: change.positive):
                first.setdefault(atom, positive)
                last[atom] = positive
        return []

    def _choose(self, plan: Plan, subgoal: list[Condition], caller: _Call) -> _Call | None:
        """Return the call of a plan for a subgoal, if it can be chosen in the caller's state."""
        known, binding = caller.known.fork(), dict[str, str]()
        for part in plan.goal:
            if (extended := next(_matches(part, subgoal, binding), None)) is None:
                return None
            binding = extended
        truths = [Literal(*truth) for truth in known.truths.items()]
        for part in plan.when:
            binding = next(_matches(part, truths, binding), binding)
        names = free_variables(And(plan.when)) + [n for step in plan.body for n in step.variables]
        binding = {name: f"{name} {len(caller.via)}" for name in names} | binding
        when = [substitute(part, binding) for part in plan.when]
        goal = substitute(conjunction(plan.goal), binding)
        typed = all(
            known.restrict(binding[v.name], v.types) for v in plan.variables if v.name in binding
        )
        if not typed or not all(self._is_plausible(part, known) for part in when):
            return None
        known.assume(when)
        if known.value(goal):
            return None
        known.assume([negate(goal)])
        return _Call(plan, binding, known, (*caller.via, plan.name))

    def _is_plausible(self, part: Condition, known: Knowledge) -> bool:
        """Contexts often exclude each other without saying so. Where they may, assume they do."""
        if (value := known.value(part)) is not None:
            return value
        if not isinstance(part, Literal):
            return False
        others = (atom for atom, truth in known.truths.items() if truth and part.positive)
        return not any(self._may_exclude(part.atom, other) for other in others)

    def _may_exclude(self, one: Atom, other: Atom) -> bool:
        fixed = self.domain.changing.isdisjoint((one[0], other[0]))
        return fixed or frozenset((one[0], other[0])) in self._trades

    def _has_no_way_out(self, plan: Plan) -> bool:
        goal, when = (basic_literals(parts, self.domain) for parts in (plan.goal, plan.when))
        if goal is None or when is None or Achieve(plan.goal) not in plan.body:
            return False
        if any(other is not plan for part in goal for other in self._answers[kind(part)]):
            return False
        exits = [*goal, *(Literal(atom, not positive) for atom, positive in when)]
        earlier = plan.body[: plan.body.index(Achieve(plan.goal))]
        movable = [each for each in exits if each.atom[0] in self.domain.changing]
        return not any(may_bring(step, each, self.domain) for step in earlier for each in movable)


def _matches(
    pattern: Condition, instances: Sequence[Condition], binding: Binding
) -> Iterator[dict[str, str]]:
    """Yield the bindings that turn a pattern into an instance, whose variables count as objects."""
    fits = (unify(pattern, each, binding) for each in instances if kind(each) == kind(pattern))
    return (fit for fit in fits if fit is not None)
