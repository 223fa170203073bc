"""Reaching a goal one fact at a time, while leaving alone what the other facts are about.

A goal fact's *family* is the facts of its predicate that actions turn into it: the other places
of one thing, say. Without the actions that change other families, a search is small, and cannot
spoil them. The agenda is incomplete, so it only ever makes suggestions.
"""

import math
import random
from collections.abc import Generator

import numpy as np

from ifalcon.search.assembly import gather, pack, restricted
from ifalcon.search.engine import Query, Search, Style, Turn
from ifalcon.search.kernels.relaxation import DEAD_END
from ifalcon.search.kernels.space import FOUND
from ifalcon.search.relations import Array

_NOBODY, _SEVERAL = -1, -2
_PATIENCE = (1500, 6000, 24000)  # Expansions for one goal, in the passes of a try.


def claims(query: Query, symbols: Array) -> Array:
    """Return, for each action, the place in the goal of the one family that it changes."""
    task, count = query.task, len(query.task.costs)
    changes, actions = gather(task.changes, np.arange(count))
    adds = changes >= 0
    deletes, places = gather(pack(count, actions[~adds], ~changes[~adds]), actions[adds])
    results = changes[adds][places]
    kin = symbols[results] == symbols[deletes]
    sources = pack(len(symbols), results[kin], deletes[kin])
    family, frontier = np.full(len(symbols), _NOBODY), query.goal
    family[frontier] = np.arange(len(frontier))
    while len(frontier):
        facts, places = gather(sources, frontier)
        new = family[facts] == _NOBODY
        facts, first = np.unique(facts[new], return_index=True)
        family[facts] = family[frontier[places[new][first]]]
        frontier = facts
    touched = family[np.where(adds, changes, ~changes)]
    actions, touched = actions[touched != _NOBODY], touched[touched != _NOBODY]
    claimed = np.full(count, _NOBODY)
    claimed[actions] = touched
    claimed[actions[claimed[actions] != touched]] = _SEVERAL
    return claimed


class Agenda:
    """Tries orders of the goals. Those that could not be reached come first in the next try."""

    def __init__(self, query: Query, claimed: Array) -> None:
        self.query, self.claimed = query, claimed
        self.fewest_left = len(query.goal)
        self._random = random.Random(query.seed)
        self._order = list(range(len(query.goal)))
        self._random.shuffle(self._order)
        self._unclaimed = claimed == _NOBODY
        self._needed = [0.0] * len(query.goal)  # By goal: the most expansions that it has taken.

    def attempt(self) -> Generator[Turn, None, list[int]]:
        """Return a path that reaches as many of the goals as this try could."""
        state, path, left = self.query.start, list[int](), self._order
        for patience in _PATIENCE:
            before = math.inf
            while len(left) < before:
                before = len(left)
                for goal in left:
                    rest = [other for other in left if other != goal]
                    actions = np.flatnonzero(self._unclaimed | (self.claimed == goal))
                    search = self._search(state, goal, actions)
                    yield Turn(search, expansions=max(patience, 2 * self._needed[goal]))
                    if search.verdict == FOUND:
                        self._needed[goal] = max(self._needed[goal], search.expansions)
                        if (yield from self._is_open(search.state(), rest)):
                            path += actions[search.path()].tolist()
                            state, left = search.state(), rest
                            self.fewest_left = min(self.fewest_left, len(left))
                if len(left) > before // 2 and patience < _PATIENCE[-1]:
                    break
        self._order = left + [goal for goal in self._order if goal not in left]
        return path

    def _search(self, state: Array, goal: int, actions: Array) -> Search:
        task, numerics = restricted(self.query.task, self.query.numerics, actions)
        seed = self._random.getrandbits(30)
        return Search(Query(task, numerics, state, self.query.goal[[goal]], seed), Style())

    def _is_open(self, state: Array, left: list[int]) -> Generator[Turn, None, bool]:
        """Return whether, with deletes ignored, the goals left need not disturb those reached."""
        search = Search(self.query._replace(start=state, goal=self.query.goal[left]), Style())
        search.discount(~np.isin(self.claimed, [_NOBODY, _SEVERAL, *left]))
        yield Turn(search, expansions=1)
        return search.promise[1] != DEAD_END
