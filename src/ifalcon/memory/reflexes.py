"""Exact lookup of inherited rules. A rule matches every state that has all of its values."""

from ifalcon.memory.columns import State, Value
from ifalcon.memory.store import Trace

type Branches = dict[str, dict[Value, "Node"]]


class Node:
    __slots__ = ("branches", "rank", "rule")

    def __init__(self) -> None:
        self.branches: Branches = {}
        self.rule: Trace | None = None
        self.rank = (0, 0)


class Reflexes:
    """A trie over the rules' values, so that a lookup follows only what the state has."""

    def __init__(self) -> None:
        self._root = Node()
        self.count = 0

    def _node(self, state: State) -> Node:
        node = self._root
        for name in sorted(state):
            node = node.branches.setdefault(name, {}).setdefault(state[name], Node())
        return node

    def rule_for(self, state: State) -> Trace | None:
        """Return the rule whose condition is exactly `state`."""
        return self._node(state).rule

    def add(self, rule: Trace) -> None:
        node = self._node(rule.state)
        node.rule, node.rank = rule, (-len(rule.state), rule.id)
        self.count += 1

    def remove(self, rule: Trace) -> None:
        self._node(rule.state).rule = None
        self.count -= 1

    def matching(self, state: State) -> list[Trace]:
        """Return the rules that match: the most specific first, and then the oldest."""
        reached = [self._root]
        for node in reached:
            branches = node.branches
            for name in branches if len(branches) <= len(state) else state:
                if name in branches and (child := branches[name].get(state.get(name))):
                    reached.append(child)  # noqa: PERF401
        if len(reached) == 1:
            return []
        reached.sort(key=lambda node: node.rank)
        return [node.rule for node in reached if node.rule]
