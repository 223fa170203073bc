"""One search: it owns the arrays that a kernel works on, and grows them on demand."""

import math
from typing import NamedTuple

import numpy as np

from ifalcon.search import runner
from ifalcon.search.budget import Budget
from ifalcon.search.kernels import entry, greedy
from ifalcon.search.kernels import space as at
from ifalcon.search.kernels.relaxation import COST_SHIFT, UNREACHED, Relaxation
from ifalcon.search.kernels.states import Hand
from ifalcon.search.relations import Array
from ifalcon.search.task import Numerics, Task

_BUCKETS = 2048
_COST_STEPS = 16  # A cost-aware estimate tells this many costs apart, up to the typical one.


class Query(NamedTuple):
    task: Task
    numerics: Numerics
    start: Array
    goal: Array
    seed: int


class Style(NamedTuple):
    """How a search is guided."""

    weight: float | None = None  # Of the estimate, in weighted A*. Without it, search is greedy.
    additive: bool = False  # Whether relaxed plans follow additive costs, and not layers.
    leaps: bool = False  # Whether a greedy search follows its relaxed plans.


class Turn(NamedTuple):
    """A search, and the totals at which to stop running it if it has no verdict by then."""

    search: Search
    work: float = math.inf
    expansions: float = math.inf


class Search:
    """A search for a plan. Only weighted A* heeds costs, and keeps below `bound`."""

    def __init__(self, query: Query, style: Style, bound: float = math.inf) -> None:
        task, is_greedy = query.task, style.weight is None
        self.query = query
        self.verdict = at.RUNNING
        self._job = entry.GREEDY if is_greedy else entry.CHEAPEST
        unit, weights = (1.0, np.ones_like(task.costs)) if is_greedy else _weights(task.costs)
        self._weight, self._bound = (style.weight or 0) * unit, float(bound)
        self._hand = _hand(query)
        self._relaxation = _relaxation(query, weights, _BUCKETS if style.additive else 1)
        self._space = _space(query, self._job)
        self._counters = self._space.counters
        self._counters[at.LEAPS] = style.leaps
        self._begun = False

    @property
    def work(self) -> int:
        return int(self._counters[at.WORK])

    @property
    def expansions(self) -> int:
        return int(self._counters[at.EXPANSIONS])

    @property
    def promise(self) -> tuple[float, float]:
        """The unmet goals and the estimate at the end of `path`. Less is better."""
        node = self._space.nodes[self._counters[at.BEST]]
        if self.verdict == at.FOUND:
            return 0, 0
        return (
            (int(node[at.UNMET]), int(node[at.ESTIMATE]))
            if self.expansions
            else (math.inf, math.inf)
        )

    @property
    def cost(self) -> float:
        """The cost of `path`, in weighted A*."""
        return float(self._space.costs[self._counters[at.BEST]])

    @property
    def step_work(self) -> int:
        """About the work of one expansion."""
        return 1000 + 3 * len(self.query.task.needs)

    def state(self) -> Array:
        """Return the state at the end of `path`."""
        width = len(self.query.start)
        state: Array = self._space.states[self._counters[at.BEST] * width :][:width].copy()
        return state

    def path(self) -> list[int]:
        """Return the actions that lead to the goal, or else to the most promising state."""
        nodes, edges = self._space.nodes.data, self._space.edges.data
        node, actions = int(self._counters[at.BEST]), list[int]()
        while node > 0:
            actions += edges[nodes[node, at.VIA] : nodes[node, at.VIA_END]][::-1]
            node = nodes[node, at.PARENT]
        return actions[::-1]

    def run(self, budget: Budget, work: float, expansions: float) -> None:
        """Go on until there is a verdict, the budget ends, or a counter reaches its limit."""
        counters = self._counters
        counters[at.EXPANSION_LIMIT] = min(expansions, 2**62)
        while self.verdict == at.RUNNING and self.work < work and self.expansions < expansions:
            if budget.exhausted:
                return
            runner.SHARED.prepare(self._arrays, budget, 20 * len(self.query.task.triggers))
            self._begin()
            counters[at.WORK_LIMIT] = min(work, self.work + runner.SHARED.allowance(budget))
            verdict = runner.SHARED.run(self._job, self._arrays, self._weight, self._bound)
            if verdict == at.CRAMPED:
                self._grow(budget)
            else:
                self.verdict = verdict

    def discount(self, actions: Array) -> None:
        """Leave the actions in a mask out of the estimate, by a need that is never met."""
        self._relaxation.fresh_tallies[np.append(actions, False)[self.query.task.owner]] += 1

    def suggest(self, actions: Array, budget: Budget) -> None:
        """Offer a search the states along a path from the start."""
        runner.SHARED.prepare(self._arrays, budget, len(actions) * (100 + len(self.query.start)))
        self._begin()
        if self._grow(budget, len(actions)):
            start = int(self._counters[at.EDGES])
            self._space.edges[start : start + len(actions)] = actions
            self._counters[at.EDGES] += len(actions)
            runner.SHARED.run(entry.SUGGEST, self._arrays, 0.0, float(start))

    def confine(self, actions: Array, budget: Budget, work: float) -> bool:
        """Keep weighted A* to the states nearest to a path, as many as `work` reaches.

        Return whether those are all the states that there are.
        """
        self.suggest(actions, budget)
        self._job = entry.SPREAD
        self.run(budget, self.work + work, math.inf)
        whole = self.verdict == at.EXHAUSTED
        self._job, self.verdict = entry.CHEAPEST, at.RUNNING
        self._counters[at.CONFINED] = True
        self._space.costs[1 : self._counters[at.NODES]] = math.inf
        return whole

    @property
    def _arrays(self) -> entry.Arrays:
        return self.query.task, self.query.numerics, self._hand, self._relaxation, self._space

    def _begin(self) -> None:
        if not self._begun:
            self._begun = True
            runner.SHARED.run(entry.BEGIN, self._arrays, 0.0, 0.0)
            self._counters[at.WORK] = 0

    def _grow(self, budget: Budget, extra: int = 0) -> bool:
        """Make room for an expansion and `extra` more nodes, if memory allows."""
        space, counters = self._space, self._counters.tolist()
        margin = counters[at.MARGIN] + extra
        nodes = _capacity(len(space.nodes), counters[at.NODES] + margin)
        entries = _capacity(len(space.keys), int(space.sizes.max()) + margin)
        edges = _capacity(len(space.edges), counters[at.EDGES] + counters[at.EDGE_MARGIN] + extra)
        if edges > 2**31:  # More than a node's fields can count.
            budget.out_of_memory = True
            return False
        lengths = {"nodes": nodes, "costs": nodes, "states": nodes * len(self._hand.state)}
        lengths |= {"keys": entries, "items": entries, "edges": edges}
        for name, length in lengths.items():
            old = getattr(self._space, name)
            if length > len(old):
                if old.nbytes > 2**20 and not budget.affords(old.nbytes):
                    return False
                new = np.zeros((length, *old.shape[1:]), old.dtype)  # Resident only once used.
                new[: len(old)] = old
                self._space = self._space._replace(**{name: new})
        if nodes > len(space.table):
            self._space = self._space._replace(table=np.zeros(nodes, np.int32))
            self._counters[at.LINKED] = 0
        return True


def additive_relaxation(query: Query, weights: Array) -> entry.Arrays:
    """Return the arrays for `entry.RELAX`, outside a search. `weights` are whole costs."""
    relaxation = _relaxation(query, weights, _BUCKETS)
    return query.task, query.numerics, _hand(query), relaxation, _space(query, entry.RELAX)


def _capacity(present: int, wanted: int) -> int:
    return max(present, 1 << (wanted - 1).bit_length())


def _weights(costs: Array) -> tuple[float, Array]:
    """Return a unit of cost, and each action's cost in whole units, which is never nothing."""
    paid = costs[costs > 0]
    if not len(paid) or (paid.size == costs.size and paid.min() == paid.max()):
        return float(paid.max(initial=0) or 1), np.ones_like(costs)
    unit = float(paid.mean()) / _COST_STEPS
    return unit, np.clip(np.rint(costs / unit), 1, 2**16)


def _hand(query: Query) -> Hand:
    task, state = query.task, query.start.copy()
    slots, facts = len(query.numerics.tallies), len(task.negation)
    formulas = query.numerics.formulas
    return Hand(
        state=state,
        values=state[: 2 * slots].view(float),
        bits=state[2 * slots :],
        goal=query.goal.astype(np.int32),
        true_facts=np.empty(facts, np.int32),
        options=np.empty(len(task.costs), np.int32),
        pending=np.empty(len(task.owner) + facts, np.int32),
        old_values=np.empty(slots),
        stack=np.empty(np.diff(formulas[: formulas[0]]).max(initial=0)),
    )


def _relaxation(query: Query, weights: Array, buckets: int) -> Relaxation:
    task = query.task
    facts, rules = len(task.negation), len(task.owner)
    tallies = np.append(weights, 0).astype(np.int64)[task.owner] << COST_SHIFT
    tallies += np.diff(task.needs[: rules + 1])
    is_goal = np.zeros(facts, np.int8)
    is_goal[query.goal] = 1
    return Relaxation(
        fresh_tallies=tallies,
        tallies=np.empty_like(tallies),
        fresh_costs=np.full(facts, UNREACHED, np.int32),
        costs=np.empty(facts, np.int32),
        supports=np.empty(facts, np.int32),
        is_goal=is_goal,
        queue=np.empty(facts, np.int32),
        waiting=np.empty(buckets + len(task.gives), np.int32),
        links=np.empty(buckets + len(task.gives), np.int32),
        fresh_ends=np.arange(buckets, dtype=np.int32),
        ends=np.empty(buckets, np.int32),
        subgoals=np.empty(facts, np.int32),
        ranks=np.zeros(facts, np.int32),
        marks=np.zeros(facts, np.int32),
        size=np.zeros(1, np.int64),
    )


def _space(query: Query, job: int) -> at.Space:
    facts, actions = len(query.task.negation), len(query.task.costs)
    is_greedy, capacity = job == entry.GREEDY, 64
    queues = greedy.QUEUES if is_greedy else 1
    counters = np.zeros(at.COUNTERS, np.int64)
    counters[at.MARGIN] = 2
    counters[at.EDGE_MARGIN] = actions + 2 * facts
    counters[at.RANDOM] = 1 + pow(query.seed + 2, 65537, 2**31 - 1) % (2**31 - 2)
    counters[at.LEAST_ESTIMATE] = 2**62
    sizes = np.zeros(queues, np.int64)
    sizes[0] = not is_greedy  # The start is on the open list or, being node 0, is urgent.
    return at.Space(
        nodes=np.zeros((capacity, at.FIELDS), np.int32),
        costs=np.zeros(capacity),
        states=np.zeros(capacity * len(query.start), np.uint32),
        table=np.zeros(capacity, np.int32),
        edges=np.zeros(_capacity(capacity, 2 * (actions + 2 * facts)), np.int32),
        keys=np.zeros((capacity, queues)),
        items=np.zeros((capacity, queues), np.int32),
        sizes=sizes,
        turns=np.zeros(queues, np.int64),
        seen=np.zeros(min(2**22, _capacity(64, 64 * actions)) if is_greedy else 0, np.uint32),
        counters=counters,
    )
