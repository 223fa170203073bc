"""The library's pathways run backwards (iFALCON: Subagdja and Tan, 2009).

An observed action activates the sequencer nodes that it fits. Each passes its activation to the
plans whose bodies have a weight on it. An active plan reads out its goal, which activates the
sequencer nodes that post that goal, and so on up to the candidate goals.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, product
from typing import NamedTuple

from ifalcon.art import gradient
from ifalcon.art.channel import Channel
from ifalcon.art.resonance import choice
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.logic import (
    And,
    Atom,
    Binding,
    Condition,
    Literal,
    ground,
    is_variable,
    required_literals,
    substitute,
)
from ifalcon.plans.library import BODY, Library
from ifalcon.plans.plan import Achieve, Do, Plan, Step

ANY = "?"  # In place of a term that the observation leaves open.

_BODY_CHANNEL = Channel(vigilance=0)
_OPEN_TERM = 0.4  # An open term fits many objects, so it is weaker evidence for each.


class Activation(NamedTuple):
    """A plan that an observation has activated, directly or by way of the plan `below`."""

    plan: Plan
    binding: dict[str, str]
    place: int  # The step of the body that was matched.
    strength: float
    below: Activation | None


class Support(NamedTuple):
    """How an observation bears on one literal of a goal."""

    literal: Literal
    strength: float
    top: Activation

    def descent(self) -> Iterator[Activation]:
        """Yield the plans from the literal down to the action, bound from above as well."""
        active: Activation | None = self.top
        posted = [self.literal.atom]
        while active:
            binding = active.binding
            for (own, _), atom in product(_literals(active.plan.goal), posted):
                if (more := _bind(ground(own, binding), atom)) is not None:
                    binding = binding | more
                    break
            yield active._replace(binding=binding)
            if isinstance(step := active.plan.body[active.place], Achieve):
                posted = [_opened(atom, binding) for atom, _ in _literals(step.goal)]
            active = active.below

    def steps_left(self) -> list[Step]:
        """Read out what follows the observed action in the bodies of the active plans."""
        return [
            _bound(step, active.binding)
            for active in reversed(list(self.descent()))
            for step in active.plan.body[active.place + 1 :]
        ]


class _Link(NamedTuple):
    """A connection to a plan node from the sequencer node of one of its steps."""

    pattern: Atom
    plan: Plan
    place: int
    share: float


class Pathways:
    """A library's connections as they are now, indexed from below."""

    def __init__(self, library: Library, beliefs: Beliefs | None) -> None:
        self._beliefs = beliefs
        self._actions: dict[str, list[_Link]] = defaultdict(list)
        self._subgoals: dict[tuple[str, bool], list[_Link]] = defaultdict(list)
        for node in library.weights:
            self._connect(library, node)

    def spread(self, action: Atom) -> dict[Literal, Activation]:
        """Return the goals that an action may serve, each with its most active plan."""
        served: dict[Literal, Activation] = {}
        arrivals = count()
        queue: list[tuple[float, int, Activation]] = []

        def excite(links: list[_Link], atom: Atom, below: Activation | None) -> None:
            for activation in self._activate(links, atom, below):
                heapq.heappush(queue, (-activation.strength, next(arrivals), activation))

        excite(self._actions.get(action[0], []), action, None)
        while queue:
            active = heapq.heappop(queue)[2]
            for atom, positive in _literals(active.plan.goal):
                if (goal := Literal(_opened(atom, active.binding), positive)) not in served:
                    served[goal] = active
                    excite(self._subgoals.get((atom[0], positive), []), goal.atom, active)
        return served

    def _connect(self, library: Library, node: int) -> None:
        plan, body = library.read(node), library.weights.read(node, BODY)
        weights = [1 - body[each] for each in gradient.decode(body)]  # Stored as complements.
        norm = sum(weights)
        for place, (step, weight) in enumerate(zip(plan.body, weights, strict=True)):
            # One sequencer node is fully active, so the overlap is the weight on that node.
            share = choice(_BODY_CHANNEL, weight, norm)
            if isinstance(step, Do):
                self._actions[step.atom[0]].append(_Link(step.atom, plan, place, share))
            else:
                for atom, positive in _literals(step.goal):
                    self._subgoals[atom[0], positive].append(_Link(atom, plan, place, share))

    def _activate(
        self, links: list[_Link], atom: Atom, below: Activation | None
    ) -> Iterator[Activation]:
        for pattern, plan, place, share in links:
            strength = share * (below.strength if below else 1)
            binding = _bind(pattern, atom)
            if binding is not None and self._well_typed(plan, binding):
                yield Activation(plan, binding, place, strength, below)

    def _well_typed(self, plan: Plan, binding: dict[str, str]) -> bool:
        return self._beliefs is None or all(
            binding[name] in self._beliefs.members(types)
            for name, types in plan.variables
            if name in binding
        )


def support(served: dict[Literal, Activation], wanted: Literal) -> Support | None:
    """Return the strongest way in which the goals served point to a ground literal."""
    ways = (
        Support(wanted, active.strength * _OPEN_TERM ** atom.count(ANY), active)
        for (atom, positive), active in served.items()
        if positive == wanted.positive and _bind(wanted.atom, atom) is not None
    )
    return max(ways, key=lambda way: way.strength, default=None)


def _literals(conditions: tuple[Condition, ...]) -> list[Literal]:
    return required_literals(And(conditions))


def _opened(atom: Atom, binding: Binding) -> Atom:
    return tuple([binding.get(term, ANY) if is_variable(term) else term for term in atom])


def _bound(step: Step, binding: Binding) -> Step:
    if isinstance(step, Do):
        return Do(ground(step.atom, binding))
    return Achieve(tuple(substitute(part, binding) for part in step.goal))


def _bind(pattern: Atom, atom: Atom) -> dict[str, str] | None:
    """Return the values that an atom, some of whose terms are open, gives a pattern's variables."""
    if len(pattern) != len(atom):
        return None
    binding: dict[str, str] = {}
    for term, value in zip(pattern, atom, strict=True):
        if value == ANY:
            continue
        if value != (binding.setdefault(term, value) if is_variable(term) else term):
            return None
    return binding
