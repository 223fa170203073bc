"""The plan library as a fusion ART network (iFALCON: Subagdja and Tan, 2009).

A plan is a node with four sets of weights: its context on the belief field, its goal on the
desire field, its utility on the critic field, and its body as a gradient over the sequencer. The
weights are the only stored form; `Library.read` decodes a plan from them.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from ifalcon.art import gradient
from ifalcon.art.channel import Channel
from ifalcon.art.coding import decode_sparse, encode_sparse
from ifalcon.art.sparse import Pattern, SparseWeights
from ifalcon.display import paragraph
from ifalcon.errors import InputError
from ifalcon.model.logic import Atom, Condition, Literal, Variable, negate
from ifalcon.plans.plan import (
    Achieve,
    Do,
    GoalOrder,
    Plan,
    Record,
    Source,
    Step,
    orders_as_html,
    plans_as_html,
)

BELIEFS, DESIRES, CRITIC, BODY = range(4)  # The channels of a plan node.
_ACTION, _SUBGOAL = range(2)  # The channels of a sequencer node.
_ACHIEVE: Atom = ()  # The one internal action.


class Channels(NamedTuple):
    """The parameters of the three input fields."""

    beliefs: Channel = Channel()
    desires: Channel = Channel()
    critic: Channel = Channel(learning_rate=0.25, vigilance=0)


class _Label(NamedTuple):
    """What is said about a plan. None of it takes part in the choice."""

    name: str
    origin: Source
    record: Record
    comment: str


class _Numbering[Item: Hashable]:
    def __init__(self) -> None:
        self.items: list[Item] = []
        self._numbers: dict[Item, int] = {}

    def number(self, item: Item) -> int:
        if item not in self._numbers:
            self._numbers[item] = len(self.items)
            self.items.append(item)
        return self._numbers[item]


class Library:
    """The plans and goal orders for one domain. Iterating reads the plans out, oldest first."""

    def __init__(
        self,
        domain: str,
        plans: Iterable[Plan] = (),
        orders: Iterable[GoalOrder] = (),
        channels: Channels | None = None,
        comment: str = "",
    ) -> None:
        self.domain = domain
        self.orders = list(orders)
        self.channels = channels or Channels()
        self.comment = comment
        self.weights = SparseWeights([0, 0, 2, 0])
        self._sequencer = SparseWeights([0, 0])
        self._propositions = _Numbering[Condition | Variable]()
        self._actions = _Numbering[Atom]()
        self._step_nodes: dict[Step, list[int]] = {}
        self._labels: dict[int, _Label] = {}
        self._reinforcements = 0
        self.derived: dict[Any, Any] = {}  # What selectors read from the weights, to share it.
        for plan in plans:
            self.insert(plan)

    def __len__(self) -> int:
        return len(self.weights)

    def __iter__(self) -> Iterator[Plan]:
        return (self.read(node) for node in self.weights)

    def _repr_html_(self) -> str:
        title = paragraph(f"Plans for {self.domain}")
        return title + plans_as_html(self, len(self)) + orders_as_html(self.orders)

    @property
    def revision(self) -> int:
        """Rises with every change to the weights but a reinforcement."""
        return self.weights.version - self._reinforcements

    @property
    def propositions(self) -> int:
        """The size of the belief and desire fields. It follows the plans, never a problem."""
        return len(self._propositions.items)

    @property
    def atoms(self) -> list[Atom]:
        """The propositions that are plain atoms, with or without variables."""
        return [part.atom for part in self._propositions.items if isinstance(part, Literal)]

    def proposition(self, number: int) -> Condition | Variable:
        """Return what a pair of nodes in the belief and desire fields stands for."""
        return self._propositions.items[number]

    def copy(self) -> Library:
        return Library(self.domain, self, self.orders, self.channels, self.comment)

    def insert(self, plan: Plan) -> int:
        """Commit a fresh node for a plan, and return it."""
        node = self.weights.commit(self._patterns(plan))
        self._labels[node] = _Label(plan.name, plan.origin, plan.record, plan.comment)
        return node

    def remove(self, node: int) -> None:
        self.weights.remove(node)
        del self._labels[node]

    def read(self, node: int) -> Plan:
        context = self._decode(self.weights.read(node, BELIEFS))
        label = self._labels[node]
        return Plan(
            name=label.name,
            goal=tuple(self._decode(self.weights.read(node, DESIRES))),
            when=tuple(part for part in context if not isinstance(part, Variable)),
            body=tuple(map(self._read_step, gradient.decode(self.weights.read(node, BODY)))),
            variables=tuple(part for part in context if isinstance(part, Variable)),
            utility=self.utility(node),
            origin=label.origin,
            record=label.record,
            comment=label.comment,
        )

    def utility(self, node: int) -> float:
        """Return the overlap of the critic weight (u, 1 - u) with the constant input (1, 0)."""
        return self.weights.read(node, CRITIC).get(0, 1.0)

    def reinforce(self, node: int, success: bool) -> None:
        """Add a result to a plan's record, and move its utility towards the reward."""
        name, origin, record, comment = self._labels[node]
        record = Record(record.successes + success, record.failures + (not success), record.steps)
        self._labels[node] = _Label(name, origin, record, comment)
        utility = self.utility(node)
        change = self.channels.critic.learning_rate * (success * record.reward - utility)
        if abs(change) > 1e-3:  # Leave a settled weight alone, and with it what is derived from it.
            self.weights.write(node, CRITIC, encode_sparse({0: utility + change}))
            self._reinforcements += 1

    def unused_name(self, stem: str) -> str:
        """Return `stem`, numbered if a plan already has that name."""
        taken = {label.name for label in self._labels.values()}
        names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
        return next(name for name in names if name not in taken)

    def _patterns(self, plan: Plan) -> list[Pattern]:
        if not 0 <= plan.utility <= 1:
            raise InputError(f"plan '{plan.name}' has the utility {plan.utility}, not from 0 to 1")
        context = self._encode(plan, (*plan.when, *plan.variables))
        goal = self._encode(plan, plan.goal)
        # A node holds one activation, so a step takes a further node each time that it recurs.
        nodes, uses = [], dict.fromkeys(plan.body, 0)
        for step in plan.body:
            equal = self._step_nodes.setdefault(step, [])
            if uses[step] == len(equal):
                equal.append(self._commit_step(plan, step))
            nodes.append(equal[uses[step]])
            uses[step] += 1
        self.weights.widths[BODY] = len(self._sequencer)
        return [context, goal, encode_sparse({0: plan.utility}), gradient.encode(nodes)]

    def _commit_step(self, plan: Plan, step: Step) -> int:
        action = self._actions.number(step.atom if isinstance(step, Do) else _ACHIEVE)
        subgoal = {} if isinstance(step, Do) else self._encode(plan, step.goal)
        self._sequencer.widths[:] = len(self._actions.items), 2 * self.propositions
        return self._sequencer.commit([{action: 0.0}, subgoal])  # One-hot, as its complement.

    def _read_step(self, node: int) -> Step:
        (action,) = self._sequencer.read(node, _ACTION)
        if atom := self._actions.items[action]:
            return Do(atom)
        return Achieve(tuple(self._decode(self._sequencer.read(node, _SUBGOAL))))

    def _encode(self, plan: Plan, parts: Iterable[Condition | Variable]) -> Pattern:
        values: dict[int, float] = {}
        for part in parts:
            proposition, truth = part, 1.0
            if isinstance(part, Literal) and not part.positive:
                proposition, truth = negate(part), 0.0
            if values.setdefault(self._propositions.number(proposition), truth) != truth:
                raise InputError(f"plan '{plan.name}' needs {proposition} both true and false")
        self.weights.widths[BELIEFS] = self.weights.widths[DESIRES] = 2 * self.propositions
        return encode_sparse(values)

    def _decode(self, pattern: Pattern) -> list[Any]:
        parts = []
        for number, truth in decode_sparse(pattern).items():
            part = self._propositions.items[number]
            parts.append(part if truth > 0.5 or isinstance(part, Variable) else negate(part))
        return parts
