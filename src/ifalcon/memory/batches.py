"""Actions that come, and answers that go, a table at a time."""

import math
from typing import Any

import numpy as np

from ifalcon.errors import InputError
from ifalcon.memory.answers import Recalls
from ifalcon.memory.arrays import Floats, full
from ifalcon.memory.columns import ACTION, Key, as_array
from ifalcon.memory.recaller import Recaller
from ifalcon.memory.store import Block, Store, columns_of


def encode_actions(store: Store, actions: Any, count: int) -> list[Block]:
    if hasattr(actions, "items") and getattr(actions, "ndim", 2) == 2:
        parts = columns_of(actions)
        actions = [dict(zip(parts, row, strict=True)) for row in zip(*parts.values(), strict=True)]
    actions = as_array(actions)
    if len(actions) != count:
        raise InputError(f"there are {count} states and {len(actions)} actions")
    if not count:
        return []
    if store.named_parts or actions.dtype == object or ACTION not in store.by_key:
        store.split(actions[0])  # Settles, or checks, whether actions have named parts.
    columns: dict[Key, Any] = {ACTION: actions}
    if store.named_parts:
        rows = [store.split(action) for action in actions]
        keys = dict.fromkeys(key for row in rows for key in row)
        columns = {key: as_array([row.get(key) for row in rows]) for key in keys}
    blocks = store.encode_columns(columns, learn=True)
    if np.count_nonzero(missing := np.isnan(blocks[0][1])):
        raise InputError(f"row {missing.argmax()} has no action", hint="leave such rows out")
    return blocks


def collect(recaller: Recaller | None, probes: Floats, coverage: float, brief: bool) -> Recalls:
    count, numeric = len(probes), bool(recaller and recaller.target.numeric)
    categories = list(recaller.target.levels) if recaller else []
    recalls = Recalls(
        actions=full(count, math.nan, float) if numeric else full(count, None, object),
        confidence=full(count, math.nan if brief else 0.0, float),
        unexpected=full(count, not brief, bool),
        intervals=full((count, 2), math.nan, float),
        categories=categories,
        shares=np.zeros((count, len(categories))),
    )
    if recaller is None:
        return recalls
    start = 0
    for echo in recaller.recall_all(probes):
        rows = slice(start, start := start + len(echo.answers))
        if not brief:
            recalls.unexpected[rows] = echo.unexpected()
            recalls.confidence[rows] = echo.confidence()
            recalls.intervals[rows] = echo.intervals(coverage) if numeric else math.nan
        if numeric:
            recalls.actions[rows] = recaller.scale.back(echo.answers)
        else:
            by_code = as_array([*categories, None])
            recalls.actions[rows] = by_code[np.fmin(echo.answers, len(categories)).astype(np.intp)]
            recalls.shares[rows] = echo.shares()
    return recalls
