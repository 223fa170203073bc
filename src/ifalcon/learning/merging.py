"""Joining libraries that were written or learned apart."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ifalcon.errors import InputError
from ifalcon.learning.equivalence import Signature, signature
from ifalcon.learning.pruning import Item, rehearse
from ifalcon.learning.sharing import steady_stage
from ifalcon.model.domain import Problem
from ifalcon.plans.comments import join_comments
from ifalcon.plans.fit import require_domain
from ifalcon.plans.library import Library
from ifalcon.plans.plan import GoalOrder, Plan, Record, Source
from ifalcon.search.budget import Budget

_GAIN = 0.02  # Of loss per problem, about that share of the cost. Less does not settle a conflict.


class Conflict(NamedTuple):
    """A disagreement between libraries, and what became of it."""

    cause: str
    outcome: str
    settled: bool

    def __str__(self) -> str:
        return f"{self.cause}: {self.outcome}"


@dataclass(frozen=True)
class Merger:
    library: Library
    duplicates: int  # The plans and orders that became one with an equal one.
    conflicts: list[Conflict]


@dataclass(eq=False)
class _Entry:
    """A plan or an order of the merged library, and the numbers of the libraries that hold it."""

    item: Item
    holders: set[int] = field(default_factory=set)

    def __str__(self) -> str:
        if isinstance(item := self.item, Plan):
            return f"plan '{item.name}'"
        return f"the order of {item.first} before {item.then}"


def merge_libraries(
    libraries: Iterable[Library],
    problems: Iterable[Problem] = (),
    *,
    time_limit: float | None = None,
) -> Merger:
    """Join libraries of one domain. Equal plans become one, and their records add up.

    Conflicts are settled by rehearsal on `problems`. Where that cannot tell, all sides are kept.
    """
    libraries, problems = list(libraries), list(problems)
    if not libraries:
        raise InputError("there is no library to merge")
    first = libraries[0]
    if other := next((each.domain for each in libraries if each.domain != first.domain), None):
        cause = f"the libraries are for two domains, '{first.domain}' and '{other}'"
        raise InputError(cause, hint="merge those of one domain")
    for problem in problems:
        require_domain(first, problem.domain)
    entries = _united(libraries)
    duplicates = sum(len(each) + len(each.orders) for each in libraries) - len(entries)
    comment = join_comments(*(each.comment for each in libraries))
    frame = Library(first.domain, (), (), first.channels, comment)
    conflicts = list(_rename_namesakes(entries))
    if any(each.channels != first.channels for each in libraries):
        cause = "the libraries set different channel parameters"
        conflicts.append(Conflict(cause, "those of the first are used", settled=False))

    judge = _Judge(frame, entries, problems, Budget(time_limit))
    conflicts += [judge.settle(*rivalry) for rivalry in _rivalries(entries)]
    if problems:
        conflicts += judge.drop_harmful(len(libraries))
    merged = judge.library(judge.kept)
    # What a user wrote outlives the plan that it stood by.
    orphans = (entry.item.comment for entry in entries if entry not in judge.kept)
    merged.comment = join_comments(comment, *orphans)
    return Merger(merged, duplicates, conflicts)


def _united(libraries: Sequence[Library]) -> list[_Entry]:
    equals: dict[Signature, list[tuple[int, Item]]] = {}
    for number, library in enumerate(libraries):
        for item in (*library.orders, *library):
            equals.setdefault(signature(item), []).append((number, item))
    return [
        _Entry(_sum([item for _, item in group]), {number for number, _ in group})
        for group in equals.values()
    ]


def _sum(items: Sequence[Item]) -> Item:
    """Return the first of equal items, with all that is known of any."""
    written = any(item.origin is Source.WRITTEN for item in items)
    origin = Source.WRITTEN if written else items[0].origin
    total = replace(items[0], origin=origin, comment=join_comments(*(i.comment for i in items)))
    if isinstance(total, GoalOrder):
        return total
    plans = [item for item in items if isinstance(item, Plan)]
    records = [plan.record for plan in plans]
    steps = _mean([(each.steps, each.successes) for each in records if each.steps])
    record = Record(sum(r.successes for r in records), sum(r.failures for r in records), steps)
    utility = _mean([(p.utility, p.record.successes + p.record.failures) for p in plans])
    return replace(total, record=record, utility=utility)


def _mean(samples: Sequence[tuple[float, int]]) -> float:
    """Weigh values by their counts, or equally if nobody has counted."""
    if len({value for value, _ in samples}) < 2:
        return samples[0][0] if samples else 0
    if not any(count for _, count in samples):
        samples = [(value, 1) for value, _ in samples]
    return round(sum(value * count for value, count in samples) / sum(n for _, n in samples), 6)


def _rename_namesakes(entries: Sequence[_Entry]) -> Iterator[Conflict]:
    plans = [(entry, entry.item) for entry in entries if isinstance(entry.item, Plan)]
    taken, seen = {plan.name for _, plan in plans}, set[str]()
    for entry, plan in plans:
        if plan.name in seen:
            names = (f"{plan.name}-{number}" for number in range(2, len(taken) + 3))
            taken.add(name := next(name for name in names if name not in taken))
            entry.item = replace(plan, name=name)
            cause = f"two different plans are called '{plan.name}'"
            yield Conflict(cause, f"the later one is now '{name}'", settled=True)
        seen.add(plan.name)


def _rivalries(entries: Sequence[_Entry]) -> Iterator[tuple[list[_Entry], str]]:
    """Yield the groups that say different things of one situation, unless one library has all."""
    groups: dict[Signature, list[_Entry]] = {}
    for entry in entries:
        if isinstance(item := entry.item, Plan):
            situation = signature(replace(item, body=()))
        else:
            opposite = replace(item, first=item.then, then=item.first)
            situation = min(signature(item), signature(opposite))
        groups.setdefault(situation, []).append(entry)
    for rivals in groups.values():
        if not set.intersection(*(entry.holders for entry in rivals)):
            plans = isinstance(rivals[0].item, Plan)
            how = "differ for one goal and context" if plans else "contradict each other"
            yield rivals, f"{' and '.join(map(str, rivals))} {how}"


class _Judge:
    """Takes entries out of `kept` where rehearsal does clearly better without them."""

    def __init__(
        self, frame: Library, entries: list[_Entry], problems: Sequence[Problem], budget: Budget
    ) -> None:
        self.frame, self.kept, self.budget = frame, entries, budget
        self.stages = [steady_stage(problem) for problem in problems]
        self._margin = _GAIN * len(problems)

    def library(self, entries: Sequence[_Entry]) -> Library:
        items = [entry.item for entry in entries]
        plans = [item for item in items if isinstance(item, Plan)]
        orders = [item for item in items if isinstance(item, GoalOrder)]
        return Library(self.frame.domain, plans, orders, self.frame.channels)

    def settle(self, rivals: list[_Entry], cause: str) -> Conflict:
        if not self.stages:
            return Conflict(cause, "all are kept, with no problems to rehearse on", settled=False)
        choices = [[e for e in self.kept if e is one or e not in rivals] for one in rivals]
        losses = list(map(self._loss, choices))
        best = min(losses)
        losers = [e for e, loss in zip(rivals, losses, strict=True) if loss > best + self._margin]
        rest = [entry for entry in self.kept if entry not in losers]
        # The loser may be the better plan where the winner fails.
        spared = not losers or self._loss(rest) > self._loss(self.kept) + self._margin
        if self.budget.exhausted:
            return Conflict(cause, "all are kept, since time ran out", settled=False)
        if spared:
            return Conflict(cause, "all are kept, since rehearsal favours none", settled=False)
        self.kept = rest
        return Conflict(cause, f"rehearsal drops {' and '.join(map(str, losers))}", settled=True)

    def drop_harmful(self, libraries: int) -> Iterator[Conflict]:
        """Plans that served their own library may get in the way of another's."""
        loss = self._loss(self.kept)
        for entry in self.kept[::-1]:
            if len(entry.holders) < libraries and entry.item.origin is Source.LEARNED:
                rest = [each for each in self.kept if each is not entry]
                if (without := self._loss(rest)) < loss - self._margin:
                    self.kept, loss = rest, without
                    cause = f"{entry} gets in the way of the others"
                    yield Conflict(cause, "rehearsal drops it", settled=True)
        if self.budget.exhausted:
            yield Conflict("not every plan was rehearsed", "time ran out", settled=False)

    def _loss(self, entries: Sequence[_Entry]) -> float:
        library, loss = self.library(entries), 0.0
        for stage in self.stages:
            if self.budget.exhausted:
                break
            loss += rehearse(stage, library, self.budget).loss
        return math.inf if self.budget.exhausted else loss
