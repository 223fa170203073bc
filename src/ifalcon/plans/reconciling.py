"""Reconciling the changes of writers that started from the same library: a three-way merge.

A plan is known by its content, since two learners may give one name to different plans. So an edit
counts as a removal and an addition, and when both sides edit a plan, both versions are kept.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace

from ifalcon.plans.comments import join_comments
from ifalcon.plans.library import Library
from ifalcon.plans.plan import GoalOrder, Plan, Record


def reconcile(before: Library, after: Library, stored: Library) -> Library:
    """Return `stored` with the changes that lead from `before` to `after`."""
    plans, orphans = _merge_items(before, after, stored)
    orders, more_orphans = _merge_items(before.orders, after.orders, stored.orders)
    comment = _merge_comments(before.comment, after.comment, stored.comment)
    channels = _changed(before.channels, after.channels, stored.channels)
    merged = Library(stored.domain, (), orders, channels)
    names: set[str] = set()
    for plan in plans:
        name = merged.unused_name(plan.name) if plan.name in names else plan.name
        merged.insert(replace(plan, name=name))
        names.add(name)
    # What a user wrote outlives the plan that it stood by.
    kept = {item.comment for items in (plans, orders) for item in items}
    merged.comment = join_comments(comment, *(c for c in orphans + more_orphans if c not in kept))
    return merged


def _merge_items[Item: (Plan, GoalOrder)](
    before: Iterable[Item], after: Iterable[Item], stored: Iterable[Item]
) -> tuple[list[Item], list[str]]:
    """Return the merged items, and the comments of those that were removed."""
    old, ours, theirs = _keyed(before), _keyed(after), _keyed(stored)
    removed = [theirs.pop(key) for key in old if key not in ours and key in theirs]
    for key, item in ours.items():
        if key in theirs:
            theirs[key] = _combine(old.get(key), item, theirs[key])
        elif key not in old:
            theirs[key] = item
    return list(theirs.values()), [item.comment for item in removed]


def _keyed[Item: (Plan, GoalOrder)](items: Iterable[Item]) -> dict[Hashable, Item]:
    seen, keyed = Counter[Hashable](), dict[Hashable, Item]()
    for item in items:
        content = item.content if isinstance(item, Plan) else item
        seen[content] += 1
        keyed[content, seen[content]] = item
    return keyed


def _combine[Item: (Plan, GoalOrder)](old: Item | None, ours: Item, theirs: Item) -> Item:
    comment = _merge_comments(old.comment if old else "", ours.comment, theirs.comment)
    if isinstance(theirs, GoalOrder):
        return replace(theirs, comment=comment)
    base, record = old or ours, old.record if old else Record()
    return replace(
        theirs,
        name=_changed(base.name, ours.name, theirs.name),
        origin=_changed(base.origin, ours.origin, theirs.origin),
        utility=_changed(base.utility, ours.utility, theirs.utility),
        record=Record(
            max(theirs.record.successes + ours.record.successes - record.successes, 0),
            max(theirs.record.failures + ours.record.failures - record.failures, 0),
            _changed(record.steps, ours.record.steps, theirs.record.steps),
        ),
        comment=comment,
    )


def _changed[Value](old: Value, ours: Value, theirs: Value) -> Value:
    return theirs if ours == old else ours


def _merge_comments(old: str, ours: str, theirs: str) -> str:
    return _changed(old, ours, theirs) if old in (ours, theirs) else join_comments(theirs, ours)
