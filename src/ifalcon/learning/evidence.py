"""Explanations merged into plans with variables.

A plan's variables are those of its last action, so two objects are one variable only where the
action model says that they must be. Successes of one plan are merged by template learning: the
evidence codes what held in each, and fuzzy AND wipes out what was incidental.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from ifalcon.art.resonance import learned
from ifalcon.learning.drafting import Outline, draft_plan
from ifalcon.learning.explanation import Explanation, Run, instance
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import Action, Effect
from ifalcon.model.logic import (
    And,
    Condition,
    Literal,
    Variable,
    free_variables,
    ground,
    is_variable,
    leaves,
    negate,
    substitute,
)
from ifalcon.plans.plan import Plan

_PULL_DEPTH = 2  # Levels of subgoals whose needs are pulled up into a plan's context.

type _Way = tuple[Action, Effect]


class Candidates(NamedTuple):
    """`general` has one plan for each way to a goal; `special` ones are for easier cases."""

    general: list[Plan]
    special: list[Plan]


@dataclass
class _Template:
    """What the successes of one plan had in common. A weight of 0 stands for the pair (0, 0)."""

    weights: dict[Condition, float] | None = None
    successes: int = 0
    steps: int = 0

    def learn(self, held: Iterable[Condition], steps: int) -> None:
        signal = dict.fromkeys(held, 1.0)
        known = signal if self.weights is None else self.weights
        self.weights = {p: learned(weight, signal.get(p, 0), 1) for p, weight in known.items()}
        self.successes += 1
        self.steps += steps

    @property
    def common(self) -> list[Condition]:
        return [part for part, weight in (self.weights or {}).items() if weight]


@dataclass
class _Experience:
    """All that has been seen of one effect of one action."""

    own: _Template = field(default_factory=_Template)
    needs: dict[Condition, _Template] = field(default_factory=dict)  # Pulled up, by subgoal.
    variants: dict[tuple[tuple[Condition, ...], Hashable], _Template] = field(default_factory=dict)
    incidental: dict[Condition, None] = field(default_factory=dict)
    precedence: dict[tuple[Condition, Condition], int] = field(default_factory=dict)
    places: dict[Literal, None] = field(default_factory=dict)
    ambiguous: dict[str, None] = field(default_factory=dict)


class Evidence:
    def __init__(self) -> None:
        self._ways: dict[_Way, _Experience] = {}
        self._types: dict[str, Variable] = {}

    def observe(self, runs: Iterable[Run]) -> None:
        """Take in every explanation that has been made of some runs."""
        for run in runs:
            for node in run.explanations:
                self._observe(run, node)

    def candidates(self, changing: frozenset[str]) -> Candidates:
        """Return the plans that the evidence suggests, the best attested first."""
        general, special = [], []
        for way, seen in self._ways.items():
            for (subgoals, _), template in seen.variants.items():
                steps = template.steps / template.successes
                special.append(
                    self._plan(way, subgoals, template.common, template, steps, changing)
                )
            subgoals = _majority_order(seen)
            needs = [
                part
                for subgoal in subgoals
                for part in seen.needs[subgoal].common
                if all(leaf.atom[0] not in changing for leaf in leaves(part))
            ]
            # It answers the hardest cases too, so it must yield to every plan for an easier one.
            subgoals = (*_side_effects(way, seen, changing), *subgoals)
            steps = max(each.steps / each.successes for each in seen.variants.values())
            steps += 0.5 * bool(subgoals)
            context = seen.own.common + needs
            general.append(self._plan(way, subgoals, context, seen.own, steps, changing))
        general = _distinct(general, [])
        return Candidates(general, _distinct(special, general))

    def _observe(self, run: Run, node: Explanation) -> None:
        action, effect, *_ = node.cause
        seen = self._ways.setdefault((action, effect), _Experience())
        steps, subgoals = len(node.times), tuple(node.subgoals)
        seen.own.learn(node.context, steps)
        seen.incidental.update(dict.fromkeys(node.incidental))
        pulled: list[Condition] = []
        hops: list[Condition] = []
        for number, (subgoal, child) in enumerate(node.subgoals.items()):
            needs = list(self._needs(run, node, subgoal, child, [node.goal.atom[0]]))
            if child and child.travel and isinstance(subgoal, Literal):
                seen.places[subgoal] = None
                hops += needs
                needs = []
            seen.needs.setdefault(subgoal, _Template()).learn(needs, 0)
            pulled += needs
            for later in subgoals[number + 1 :]:
                seen.precedence[subgoal, later] = seen.precedence.get((subgoal, later), 0) + 1
        # One template merges all cases with these subgoals; the others keep each case apart.
        cases = {None: pulled, frozenset(pulled): pulled, frozenset(pulled + hops): pulled + hops}
        for case, held in cases.items():
            template = seen.variants.setdefault((subgoals, case), _Template())
            template.learn(node.context + held, steps)
        for part in node.context:
            if isinstance(part, Literal):
                seen.ambiguous.update(dict.fromkeys(_alternatives(part, node, run.beliefs)))

    def _needs(
        self,
        run: Run,
        root: Explanation,
        subgoal: Condition,
        child: Explanation | None,
        above: list[str],
    ) -> Iterator[Literal]:
        """Yield what a subgoal relied on that already held when work on `root` began."""
        if child is None or not isinstance(subgoal, Literal):
            return
        if child.far or len(above) > _PULL_DEPTH or subgoal.atom[0] in above:
            return
        if child.travel and len(above) > 1:
            return
        action, effect, binding, _ = child.cause
        renaming = dict(zip(child.goal.atom[1:], subgoal.atom[1:], strict=True))
        renaming = {old: new for old, new in renaming.items() if is_variable(old)}
        renaming |= _same_links(root, child, renaming, run.beliefs.domain.changing)
        for name, types in (*action.parameters, *effect.variables):
            if name not in renaming:  # The space keeps it apart from every name in a file.
                renaming[name] = f"{name} {action.name} {subgoal}"
                self._types[renaming[name]] = Variable(renaming[name], types)
        for need in child.context:
            if (
                isinstance(need, Literal)
                and need != negate(child.goal)
                and run.achieved(instance(need, binding), root.start, child.time) is None
            ):
                yield instance(need, renaming)
        for need, grandchild in child.subgoals.items():
            deeper = [*above, subgoal.atom[0]]
            yield from self._needs(run, root, substitute(need, renaming), grandchild, deeper)

    def _plan(
        self,
        way: _Way,
        subgoals: Sequence[Condition],
        context: list[Condition],
        template: _Template,
        steps: float,
        changing: frozenset[str],
    ) -> Plan:
        seen = self._ways[way]
        outline = Outline(
            *way,
            context=context,
            subgoals=subgoals,
            incidental=[p for p in seen.incidental if p not in subgoals and p not in context],
            destinations={
                place: [term for term in place.atom if term in seen.ambiguous]
                for place in seen.places
            },
        )
        return draft_plan(outline, self._types, changing, template.successes, steps)


def _same_links(
    root: Explanation, child: Explanation, renaming: dict[str, str], changing: frozenset[str]
) -> dict[str, str]:
    """Return the child's variables that stand in the very static fact that the root relies on."""
    links = {
        ground(part.atom, root.cause.binding): part.atom
        for part in root.context
        if isinstance(part, Literal) and part.positive and part.atom[0] not in changing
    }
    same: dict[str, str] = {}
    for part in child.context:
        if isinstance(part, Literal) and (
            link := links.get(ground(part.atom, child.cause.binding))
        ):
            pairs = [
                pair for pair in zip(part.atom, link, strict=True) if all(map(is_variable, pair))
            ]
            if any(renaming.get(own) == other for own, other in pairs):
                same.update((own, other) for own, other in pairs if own not in renaming)
    return same


def _alternatives(part: Literal, node: Explanation, beliefs: Beliefs) -> Iterator[str]:
    """Yield the variables of a static fact for which another object would have done as well."""
    predicate, *_ = atom = ground(part.atom, node.cause.binding)
    if not part.positive or predicate in beliefs.domain.changing or len(atom) < 3:
        return
    for others in combinations(range(1, len(atom)), len(atom) - 2):
        key = atom[others[0]] if len(others) == 1 else tuple(atom[place] for place in others)
        if len(beliefs.facts.index(predicate, others).get(key, ())) > 1:
            yield from (part.atom[place] for place in range(1, len(atom)) if place not in others)


def _side_effects(way: _Way, seen: _Experience, changing: frozenset[str]) -> list[Literal]:
    """Return what has so far come true by the way, but could be pursued should it not."""
    known = free_variables(And((Literal(way[1].change.atom), *seen.needs)))
    return [
        part
        for part in seen.incidental
        if isinstance(part, Literal) and part not in seen.needs and part.atom[0] in changing
        if set(free_variables(part)) <= set(known)
    ]


def _majority_order(seen: _Experience) -> tuple[Condition, ...]:
    def wins(subgoal: Condition) -> tuple[int, bool]:
        count = seen.precedence.get
        ahead = sum(count((subgoal, s), 0) > count((s, subgoal), 0) for s in seen.needs)
        return -ahead, subgoal in seen.places

    return tuple(sorted(seen.needs, key=wins))


def _distinct(plans: list[Plan], known: list[Plan]) -> list[Plan]:
    contents = {plan.content for plan in known}
    kept = []
    for plan in sorted(plans, key=lambda plan: -plan.record.successes):
        if plan.content not in contents:
            contents.add(plan.content)
            kept.append(plan)
    return kept
