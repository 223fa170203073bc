"""Why a run of actions achieved a literal: a tree of last achievers and what they needed."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ifalcon.model.domain import Action, Effect, GroundAction
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import (
    TRUE,
    Binding,
    Condition,
    Literal,
    conjuncts,
    free_variables,
    ground,
    is_variable,
    substitute,
)
from ifalcon.model.moves import positions
from ifalcon.model.parts import is_compound, support

_LOOK_BACK = 4  # Goals, since work on several may be interleaved.
_MAX_DEPTH = 60  # A deeper recursion only repeats what is above it.


class Cause(NamedTuple):
    """An effect of an action, as it fired."""

    action: Action
    effect: Effect
    binding: Binding
    supports: dict[Condition, list[Literal]]  # What its compound needs rested on.


@dataclass(eq=False)
class Explanation:
    """How one literal was achieved between the times `start` and `time`.

    The achiever's conditions, over its own variables, fall into `context` (held all along),
    `subgoals` (made true, in this order) and `incidental` (came true along with a subgoal).
    """

    cause: Cause
    start: int
    time: int
    travel: bool = False
    far: bool = False  # Travel of more than one move.
    context: list[Condition] = field(default_factory=list)
    subgoals: dict[Condition, Explanation | None] = field(default_factory=dict)
    incidental: list[Condition] = field(default_factory=list)
    times: set[int] = field(default_factory=set)  # All the steps that took part.

    @property
    def goal(self) -> Literal:
        assert isinstance(self.cause.effect.change, Literal)
        return self.cause.effect.change


class Run:
    """Steps replayed from the beliefs of `dynamics`, which are then left as they were."""

    def __init__(
        self, dynamics: Dynamics, steps: Iterable[GroundAction], goals: Iterable[Condition]
    ) -> None:
        self.beliefs = beliefs = dynamics.beliefs
        self.length = 0
        self._times: dict[Literal, list[int]] = {}
        self._causes: dict[tuple[Literal, int], Cause] = {}
        self._explained: dict[tuple[Literal, int, int], Explanation] = {}
        mark = beliefs.mark()
        for time, step in enumerate(steps):
            news = {
                literal: cause
                for literal, cause in _causes(dynamics, step)
                if not beliefs.satisfies(literal)
            }
            dynamics.apply(step)
            for literal, cause in news.items():
                if beliefs.satisfies(literal):
                    self._times.setdefault(literal, []).append(time)
                    self._causes[literal, time] = cause
            self.length += 1
        self.reached = [literal for goal in goals for literal in support(goal, beliefs)]
        beliefs.undo(mark)

    @property
    def explanations(self) -> list[Explanation]:
        """Every explanation made so far, those of subgoals included."""
        return list(self._explained.values())

    def achieved(self, literal: Literal, start: int, end: int) -> int | None:
        """Return the last step from `start` and before `end` that made a literal true."""
        times = self._times.get(literal, ())
        place = bisect_left(times, end)
        return times[place - 1] if place and times[place - 1] >= start else None

    def explain(self, literal: Literal, start: int, end: int, depth: int = 0) -> Explanation | None:
        time = self.achieved(literal, start, end)
        if time is None or depth > _MAX_DEPTH:
            return None
        lost = self.achieved(Literal(literal.atom, not literal.positive), start, time)
        start = start if lost is None else lost + 1
        if (literal, start, time) not in self._explained:
            self._explained[literal, start, time] = self._explain(literal, start, time, depth)
        return self._explained[literal, start, time]

    def _explain(self, literal: Literal, start: int, time: int, depth: int) -> Explanation:
        action, effect, binding, supports = cause = self._causes[literal, time]
        origins = self._origins(literal, time)
        node = Explanation(cause, start, time, travel=bool(origins), times={time})
        achieved: dict[int, list[Condition]] = {}
        grounds = {
            need: supports.get(need, [instance(need, binding)] if isinstance(need, Literal) else [])
            for need in _needs(action, effect)
        }
        for need, literals in grounds.items():
            times = [self.achieved(each, start, time) for each in literals]
            if (when := max((each for each in times if each is not None), default=None)) is None:
                node.context.append(need)
            elif need in origins:  # Travel only recurses on itself; routes see to that.
                node.context.append(need)
                node.far = True
            else:
                achieved.setdefault(when, []).append(need)
        for when in sorted(achieved):
            principal = max(achieved[when], key=lambda need: self._weight(need, node, when))
            node.incidental += [need for need in achieved[when] if need != principal]
            node.subgoals[principal] = None
            node.times.add(when)
            for each in grounds[principal]:
                if child := self.explain(each, start, when + 1, depth + 1):
                    node.subgoals[principal] = None if principal in supports else child
                    node.times |= child.times
                    if child.far:
                        node.times.add(-1 - when)  # One more step stands for the rest of the way.
            start = when + 1
        return node

    def _origins(self, literal: Literal, time: int) -> list[Literal]:
        """Return the place that a step left, if it reached the literal by travel."""
        position = positions(self.beliefs.domain).get(literal.atom[0])
        moves = position.moves if position and literal.positive else ()
        return [Literal(m.source) for m in moves if m.action == self._causes[literal, time].action]

    def _weight(self, need: Condition, node: Explanation, time: int) -> tuple[bool, bool, int]:
        """Rank the needs that one step met: the first is the subgoal, the rest came with it."""
        if need in node.cause.supports or not isinstance(need, Literal):
            return False, True, sum(name in node.goal.atom for name in free_variables(need))
        travelled = bool(self._origins(instance(need, node.cause.binding), time))
        shared = sum(is_variable(term) and term in node.goal.atom for term in need.atom)
        return travelled, need.positive, shared


def explain_goals(
    dynamics: Dynamics, steps: Iterable[GroundAction], goals: Iterable[Condition]
) -> Run:
    """Explain each goal that a run achieves, from the last one before it and from further back."""
    run = Run(dynamics, steps, goals)
    times = [(time, g) for g in run.reached if (time := run.achieved(g, 0, run.length)) is not None]
    starts = [0]
    for time, goal in sorted(times):
        for start in dict.fromkeys((starts[-1], starts[max(len(starts) - _LOOK_BACK, 0)])):
            run.explain(goal, start, time + 1)
        starts.append(time + 1)
    return run


def instance(literal: Literal, binding: Binding) -> Literal:
    return Literal(ground(literal.atom, binding), literal.positive)


def _causes(dynamics: Dynamics, step: GroundAction) -> Iterator[tuple[Literal, Cause]]:
    binding, beliefs = step.binding, dynamics.beliefs
    plain = [(e, binding) for e in step.action.effects if e.condition == TRUE and not e.variables]
    for effect, scope in (*plain, *dynamics.firing(step)):
        if isinstance(effect.change, Literal):
            supports = {
                need: support(substitute(need, scope), beliefs)
                for need in _needs(step.action, effect)
                if is_compound(need, beliefs)
            }
            yield instance(effect.change, scope), Cause(step.action, effect, scope, supports)


def _needs(action: Action, effect: Effect) -> tuple[Condition, ...]:
    return conjuncts(action.precondition) + conjuncts(effect.condition)
