"""The improvisers that experiment: try an action where it is new, or look ahead to such a place."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, product
from typing import NamedTuple

from ifalcon.agent.cycle import Cycle
from ifalcon.agent.improvisers import LookAhead
from ifalcon.agent.intention import Course, Frame, Intention
from ifalcon.agent.world import FAILED, Status
from ifalcon.learning.action_models import ActionModel
from ifalcon.learning.novelty import Attributes, Context, Ledger, contexts
from ifalcon.learning.views import views
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import Action, Domain, GroundAction
from ifalcon.model.logic import (
    FALSE,
    TRUE,
    And,
    Atom,
    Condition,
    Exists,
    Literal,
    Or,
    conjunction,
    is_variable,
    negate,
    required_literals,
)
from ifalcon.model.matching import Query, holds
from ifalcon.plans.desire import Desire
from ifalcon.plans.plan import Source

_TARGETS = 48  # Contexts that one search looks for.
_WIDEST = 3


class _Standard(NamedTuple):
    """An action is known once it has had `tries` in every context, in this job if `afresh`.

    `general` contexts have views in place of the facts about particular objects.
    """

    width: int
    tries: int = 1
    afresh: bool = False
    general: bool = False


_GENERAL = tuple(_Standard(width, general=True) for width in (1, 2))

# An action may have failed by chance, or because of facts that only now are different.
_EVER_STRICTER = (
    *(_Standard(width) for width in (1, 2, 3)),
    *(_Standard(width, tries, True) for tries in (1, 2, 4, 8) for width in (0, 1, 2, 3)),
)


@dataclass(frozen=True)
class _Approach(LookAhead):
    target: Condition = FALSE

    def _goal(self, frame: Frame) -> Sequence[Condition]:
        return [self.target]


class Exploration:
    """`curious` goes before look-ahead, with contexts of width `curiosity`; `stuck` goes last."""

    def __init__(self, model: ActionModel, curiosity: int) -> None:
        self.model, self.curiosity = model, curiosity
        self.ledger = Ledger()
        self.unreachable: set[Context] = set()
        self._views: dict[Atom, Condition] = {}
        self._since = 0

    def revise(self, domain: Domain) -> None:
        """Take note of a new model. Actions that name their objects need no views."""
        self.unreachable.clear()
        if not any(action.parameters for action in self.model.unknown):
            self._views = views(domain)
            self.ledger.meet(self._views)

    def state(self, beliefs: Beliefs) -> list[Atom]:
        """Return the facts and the views that hold, as the ledger takes them."""
        return [*beliefs.facts, *(a for a, view in self._views.items() if holds(view, beliefs))]

    def begin(self) -> None:
        """Take note that a job begins, perhaps in a world that is laid out anew."""
        self._since = self.ledger.length
        self.unreachable.clear()

    def curious(self, cycle: Cycle, intention: Intention) -> Frame | Status:
        standards = [_Standard(self.curiosity, general=bool(self._views))]
        return self._explore(cycle, intention, standards) if self.curiosity else FAILED

    def stuck(self, cycle: Cycle, intention: Intention) -> Frame | Status:
        standards = (*_GENERAL, *_EVER_STRICTER) if self._views else _EVER_STRICTER
        return self._explore(cycle, intention, standards)

    def _explore(
        self, cycle: Cycle, intention: Intention, standards: Iterable[_Standard]
    ) -> Frame | Status:
        beliefs = cycle.beliefs
        state = dict.fromkeys(self.state(beliefs))

        def is_true(literal: Literal) -> bool:
            return (literal.atom in state) == literal.positive

        for standard in standards:
            attributes = self._attributes(beliefs.domain, state, standard.general)
            present = [list(filter(is_true, group)) for group in attributes]
            here: dict[GroundAction, list[Context]] = {}
            for context, step in self._questions(beliefs, present, standard):
                if all(map(is_true, context)):
                    here.setdefault(step, []).append(context)
            if experiment := self._experiment(cycle, intention, here, standard):
                return Frame(Desire([FALSE]), Course([experiment], Source.EXPLORED))
            asked = dict.fromkeys(c for c, _ in self._questions(beliefs, attributes, standard))
            elsewhere = sorted(
                (context for context in asked if context not in self.unreachable),
                key=lambda context: sum(not is_true(part) for part in context),
            )
            for start in range(0, len(elsewhere), _TARGETS):
                targets = elsewhere[start : start + _TARGETS]
                if (proposal := self._approach(cycle, intention, targets)) is not FAILED:
                    return proposal
                self.unreachable.update(targets)
        return FAILED

    def _attributes(self, domain: Domain, state: Iterable[Atom], general: bool) -> Attributes:
        if not general:
            return self.ledger.attributes(domain.changing, state)
        groups = self.ledger.attributes({*domain.changing, *(a[0] for a in self._views)}, state)
        return [g for g in groups if all(t in domain.constants for a, _ in g for t in a[1:])]

    def _questions(
        self, beliefs: Beliefs, attributes: Attributes, standard: _Standard
    ) -> Iterator[tuple[Context, GroundAction]]:
        """Yield the open contexts of each step.

        They are wider for an action that has yet to do anything, and as wide as any of its rules.
        A rule's own conditions with any one more put that rule to the test.
        """
        domain = beliefs.domain
        for action in self.model.unknown:
            rules = [rule for rule in domain.alternatives[action.name] if rule.effects]
            width = max((_width(rule, domain) for rule in rules), default=standard.width + 1)
            width = max(standard.width, min(width, _WIDEST))
            bases = dict.fromkeys(_base(rule, domain, standard) for rule in rules)
            for arguments in product(*(beliefs.members(p.types) for p in action.parameters)):
                step = GroundAction(action, arguments)
                near = _about(arguments, attributes, domain)
                asked = [contexts(near, width)]
                for base in filter(None, bases):
                    others = [group for group in near if set(group).isdisjoint(base)]
                    asked.append(map(base.__add__, contexts(others, 1)))
                yield from ((c, step) for c in self._open(chain(*asked), step, standard))

    def _experiment(
        self,
        cycle: Cycle,
        intention: Intention,
        here: Mapping[GroundAction, Sequence[Context]],
        standard: _Standard,
    ) -> GroundAction | None:
        """Return a step that is new here: if possible, one that should leave the agent here."""

        def should_act(step: GroundAction) -> bool:
            rules = cycle.beliefs.domain.alternatives[step.action.name]
            return any(_extensions(step, rules, cycle.beliefs))

        for step in sorted(cycle.rng.sample(list(here), len(here)), key=should_act):
            if self._is_permitted(cycle, intention, step):
                return step
            while list(self._open(here[step], step, standard)):
                self.ledger.record(self.state(cycle.beliefs), step.atom)  # Or it lures us back.
        return None

    def _open(
        self, asked: Iterable[Context], step: GroundAction, standard: _Standard
    ) -> Iterator[Context]:
        enough = max(standard.tries, self.model.tries(step.action.name))
        return self.ledger.untried(asked, step.atom, enough, self._since * standard.afresh)

    def _is_permitted(self, cycle: Cycle, intention: Intention, step: GroundAction) -> bool:
        """An experiment is off if anything that its action has ever done would be forbidden now."""
        actor = cycle.actor
        if not cycle.world.dynamics.applicable(step):
            return False
        hazards = self.model.hazards(step.action.name) if actor.constraints.forbidden else []
        risks = [step, *_extensions(step, hazards, cycle.beliefs)]
        return not any(actor.objection(intention, risk) for risk in risks)

    def _approach(
        self, cycle: Cycle, intention: Intention, targets: Sequence[Context]
    ) -> Frame | Status:
        """Look for a way to a context. It must not lead through the goal, where the job ends."""
        guards = (
            Exists(a.parameters, a.precondition) if a.parameters else a.precondition
            for a in self.model.unknown
        )
        target: Condition = Or(tuple(And(tuple(map(self._meaning, c))) for c in targets))
        if all(action.precondition != TRUE for action in self.model.unknown):
            target = And((target, Or(tuple(dict.fromkeys(guards)))))
        forbidden = cycle.actor.constraints.forbidden
        forbidden.append(conjunction(intention.root.desire.parts))
        try:
            proposal = _Approach(20_000, shortest=True, target=target)(cycle, intention)
        finally:
            forbidden.pop()
        if isinstance(proposal, Frame) and proposal.course:
            proposal.course.source = Source.EXPLORED
        elif proposal is FAILED:
            intention.frames.top().thought = None
        return proposal

    def _meaning(self, literal: Literal) -> Condition:
        if (view := self._views.get(literal.atom)) is None:
            return literal
        return view if literal.positive else negate(view)


def _width(rule: Action, domain: Domain) -> int:
    predicates = {atom[0] for atom, _ in required_literals(rule.precondition) if len(atom) > 1}
    return len(predicates & domain.changing)


def _base(rule: Action, domain: Domain, standard: _Standard) -> Context:
    """Return the facts that a rule needs whatever its objects."""
    return tuple(
        Literal(atom)
        for atom, positive in required_literals(rule.precondition)
        if positive and not any(map(is_variable, atom))
        if atom[0] in domain.changing or not standard.afresh
    )


def _about(arguments: Sequence[str], attributes: Attributes, domain: Domain) -> Attributes:
    """Leave out what holds of other objects alone, which hardly bears on a step that names some."""
    if not arguments:
        return attributes
    near = {*arguments, *domain.constants}
    groups = (
        [literal for literal in group if not literal.atom[1:] or near & {*literal.atom[1:]}]
        for group in attributes
    )
    return list(filter(None, groups))


def _extensions(
    step: GroundAction, rules: Iterable[Action], beliefs: Beliefs
) -> Iterator[GroundAction]:
    """Yield the instances of learned rules that apply to a step."""
    for rule in rules:
        if rule.effects:
            for hidden in _query(rule, len(step.arguments)).over(beliefs)(*step.arguments):
                yield GroundAction(rule, (*step.arguments, *hidden))


@lru_cache(maxsize=1024)
def _query(rule: Action, named: int) -> Query:
    return Query(rule.precondition, rule.parameters[:named], rule.parameters[named:])
