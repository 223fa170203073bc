"""The memory: traces go in, and answers come out."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import Any, Self

import numpy as np

from ifalcon.errors import InputError, Position, did_you_mean
from ifalcon.files import PathLike
from ifalcon.memory import archive
from ifalcon.memory.answers import COVERAGE, Recall, Recalls, Status, check_coverage
from ifalcon.memory.arrays import Floats
from ifalcon.memory.batches import collect, encode_actions
from ifalcon.memory.calibration import Graded
from ifalcon.memory.columns import ACTION, Action, Column, Key, Part, State, Value
from ifalcon.memory.literal import Literal
from ifalcon.memory.recaller import Recaller, usable_rows
from ifalcon.memory.reflexes import Reflexes
from ifalcon.memory.store import LAYERS, Layer, Store, Table, Trace

type Method = Graded | Literal | str
type Forbidden = Callable[[Action], bool]


def method_named(method: Method) -> Graded | Literal:
    if isinstance(method, Graded | Literal):
        return method
    if method not in ("graded", "literal"):
        raise InputError(f"the method must be 'graded' or 'literal', got {method!r}")
    return Graded() if method == "graded" else Literal()


def layer_named(layer: Layer | str) -> Layer:
    if layer not in LAYERS:
        raise InputError(f"there is no layer {layer!r}", hint=f"use one of {', '.join(LAYERS)}")
    return LAYERS[LAYERS.index(layer)]


class Memory:
    """Traces of states and actions, which answer a new state by their similarity to it.

    A state maps names to numbers, categories (strings, booleans or tuples) or None. An action is
    one such value, or a mapping of named parts. Numbers are blended, unless their attribute is
    among `categorical` or, for actions, `discrete` is set. Past `capacity`, the oldest traces are
    forgotten, except inherited ones. One thread may use a memory at a time.
    """

    def __init__(
        self,
        method: Method = "graded",
        *,
        capacity: int | None = None,
        categorical: Collection[str] = (),
        discrete: bool = False,
    ) -> None:
        if capacity is not None and (not isinstance(capacity, int | np.integer) or capacity < 1):
            raise InputError(f"capacity must be a whole number from 1 up, got {capacity!r}")
        self.method = method_named(method)
        self.capacity = capacity
        self._store = Store(
            [categorical] if isinstance(categorical, str) else categorical, discrete
        )
        self._reflexes = Reflexes()
        self._recallers: dict[Key, Recaller] = {}

    def __len__(self) -> int:
        return len(self._store)

    def __repr__(self) -> str:
        return f"Memory({self.method}, {len(self)} traces)"

    def trace(self, trace_id: int) -> Trace:
        return self._store.trace(self._store.row_of(trace_id))

    def traces(self, layer: Layer | str | None = None) -> Iterator[Trace]:
        """Yield the traces, or those of one layer, oldest first."""
        rows = self._store.live_rows()
        if layer is not None:
            rows = rows[self._store.layers[rows] == LAYERS.index(layer_named(layer))]
        return map(self._store.trace, rows.tolist())

    def add(self, state: State, action: Action = None, layer: Layer | str = "experience") -> int:
        """Append a trace, and return its id. Only the unexpected layer takes no action."""
        store, layer = self._store, layer_named(layer)
        if layer is Layer.UNEXPECTED and action is not None:
            raise InputError("an unexpected state has no action yet", hint="give it to report()")
        self._check_room()
        with store:
            parts = {} if layer is Layer.UNEXPECTED else store.split(action)
            row = store.encode({**checked(state), **parts}, learn=True)
            if layer is Layer.INHERITANCE and (same := self._same_rule(state, row)):
                return same.id
        (trace_id,) = store.append([(slice(len(row)), row)], 1, layer)
        if layer is Layer.INHERITANCE:
            self._reflexes.add(store.trace(store.size - 1))
        self._forget()
        return trace_id

    def add_table(self, states: Table, actions: Any, layer: Layer | str = "training") -> range:
        """Append a trace for each row, and return their ids. If one row is refused, all are.

        `states` maps names to columns, as a data frame does, or is a matrix with columns x0, x1
        and so on. `actions` is a column, or maps the names of parts to columns.
        """
        store, layer = self._store, layer_named(layer)
        if layer not in (Layer.TRAINING, Layer.EXPERIENCE):
            raise InputError(f"a table cannot go into the {layer} layer", hint="use add()")
        self._check_room()
        with store:
            blocks, count = store.encode_table(states, learn=True)
            blocks += encode_actions(store, actions, count)
        ids = store.append(blocks, count, layer)
        self._forget()
        return ids

    def report(self, trace_id: int, action: Action) -> None:
        """Give an unexpected state its real outcome, which makes it experience."""
        store = self._store
        row = store.row_of(trace_id)
        if LAYERS[store.layers[row]] is not Layer.UNEXPECTED:
            raise InputError(f"trace {trace_id} already has its action")
        with store:
            parts = store.encode(store.split(action), learn=True)
        cells = store.values[row, : len(parts)]
        np.fmax(cells, parts, out=cells)  # Each cell is NaN on one side at least.
        store.layers[row] = LAYERS.index(Layer.EXPERIENCE)
        self._recallers = {key: r for key, r in self._recallers.items() if r.revise(row)}

    def remove(self, trace_id: int) -> None:
        """Delete a trace. It takes no part in any later answer's evidence."""
        self._remove(self._store.row_of(trace_id))
        self._forget()

    def reflex(self, state: State, forbidden: Forbidden | None = None) -> Trace | None:
        """Return the most specific inherited rule that matches `state` exactly, if there is one."""
        for rule in self._reflexes.matching(state):
            if not (forbidden and forbidden(rule.action)):
                return rule
        return None

    def recall(
        self,
        state: State,
        *,
        forbidden: Forbidden | None = None,
        abstain_below: float = 0.0,
        abstain_if_unexpected: bool = False,
    ) -> Recall:
        """Answer a state, with no action that is `forbidden`. No trace is added."""
        probe = np.array([self._store.encode(checked(state))])
        if self._reflexes.count and (rule := self.reflex(state, forbidden)):
            return Recall(state, rule=rule)
        recall = self._recall_action(state, probe, forbidden)
        doubtful = abstain_below and recall.confidence < abstain_below
        if recall.status is Status.RECALLED and (
            doubtful or (abstain_if_unexpected and recall.unexpected)
        ):
            recall.status = Status.ABSTAINED
        return recall

    def encounter(self, state: State, **options: Any) -> Recall:
        """Recall, and keep an unexpected state, without the guess, until `report` is called."""
        recall = self.recall(state, **options)
        if recall.unexpected:
            recall.pending = self.add(state, layer=Layer.UNEXPECTED)
        return recall

    def recall_table(
        self, states: Table, coverage: float = COVERAGE, *, brief: bool = False
    ) -> Recalls:
        """Answer each row of a table, as `recall` would, but much faster.

        With `brief`, only the actions and the shares are worked out.
        """
        store = self._store
        blocks, count = store.encode_table(states)
        probes = store.fill(np.empty((count, len(store.columns))), blocks)
        recaller = None if store.named_parts else self._recaller(store.by_key.get(ACTION))
        recalls = collect(recaller, probes, check_coverage(coverage), brief)
        if store.named_parts or self._reflexes.count:
            for at, probe in enumerate(probes):
                state, _ = store.decode(probe)
                if rule := self.reflex(state):
                    recalls.put(at, Recall(state, rule=rule), coverage)
                elif store.named_parts:
                    recalls.put(at, self._recall_action(state, probe[None], None), coverage)
        return recalls

    def infer(self, state: State, attribute: str) -> Recall:
        """Recall one attribute of a state from its others."""
        if attribute not in self._store.by_key:
            hint = did_you_mean(attribute, self._attributes())
            raise InputError(f"no trace has the attribute '{attribute}'", hint=hint)
        probe = np.array([self._store.encode(checked(state))])
        recaller = self._recaller(self._store.by_key[attribute])
        return Recall(state, recaller.recall(probe) if recaller else None)

    def fill(self, state: State) -> dict[str, Value]:
        """Return the state with every attribute that it lacks inferred from the others."""
        row = self._store.encode(checked(state))
        gaps = [name for name in self._attributes() if math.isnan(row[self._store.by_key[name].at])]
        return {**state, **{name: self.infer(state, name).action for name in gaps}}

    def calibrate(self) -> None:
        """Renew the calibration now. Otherwise a recall does so, once enough has changed."""
        self._recallers.clear()
        self._recaller(self._store.by_key.get(ACTION))

    def save(self, path: PathLike) -> None:
        """Write the traces atomically. This memory and a loaded one then give the same answers."""
        if self._store.removed:
            self._compact()
        archive.write(path, self._store, self.method, self.capacity)
        self._recallers = {key: r for key, r in self._recallers.items() if r.is_current()}

    @classmethod
    def load(cls, path: PathLike, method: Method | None = None) -> Self:
        """Read a saved memory. `method` replaces the one that it was saved with."""
        store, saved_method, capacity = archive.read(path)
        if (method := method or saved_method) is None:
            cause = "this memory was saved with a custom filter, which a file cannot hold"
            raise InputError(cause, Position(str(path)), "pass method=Literal(filter=...)")
        memory = cls(method, capacity=capacity)
        memory._store = store
        for rule in memory.traces(Layer.INHERITANCE):
            memory._reflexes.add(rule)
        return memory

    def _attributes(self) -> list[str]:
        return [key for key in self._store.by_key if isinstance(key, str)]

    def _recaller(self, target: Column | None) -> Recaller | None:
        """Return an up-to-date recaller, or None if no trace has a value for the target."""
        if target is None:
            return None
        recaller = self._recallers.get(target.key)
        if recaller and recaller.follow():
            return recaller
        self._recallers.pop(target.key, None)
        if not len(usable_rows(self._store, target)):
            return None
        del recaller  # Its arrays need not outlive the making of the next.
        return self._recallers.setdefault(target.key, self.method.calibrate(self._store, target))

    def _recall_action(self, state: State, probe: Floats, forbidden: Forbidden | None) -> Recall:
        """Recall, barring the traces of each forbidden answer in turn until one is allowed."""
        recaller = self._recaller(self._store.by_key.get(ACTION))
        if recaller is None:
            return Recall(state)
        barred = recaller.barred[: recaller.size]
        while True:
            echo = recaller.recall(probe, barred)
            recall = Recall(state, echo)
            if recall.status is Status.NO_ANSWER:
                return recall
            if forbidden or self._store.named_parts:
                chosen = recaller.outcomes[: recaller.size] == echo.answers[0]
            if self._store.named_parts:
                self._recall_parts(recall, probe, np.where(chosen, barred, np.float32(math.inf)))
            if not (forbidden and forbidden(recall.guess)):
                return recall
            barred = np.where(chosen, np.float32(math.inf), barred)
            if recaller.target.numeric or barred.all():
                return Recall(state)

    def _recall_parts(self, recall: Recall, probe: Floats, barred: Floats) -> None:
        """Blend each numeric part from the traces that made the same choice."""
        for key, column in self._store.by_key.items():
            if isinstance(key, Part) and key.name is not None and (r := self._recaller(column)):
                left_out = barred + r.barred[: r.size]
                if not left_out.all():
                    part = recall.parts[key.name] = Recall(recall.probe, r.recall(probe, left_out))
                    recall.guess[key.name] = part.guess

    def _same_rule(self, state: State, row: list[float]) -> Trace | None:
        """Return the rule that a new one repeats. Refuse one that could not always hold."""
        condition, action = self._store.decode(np.array(row))
        if not condition:
            raise InputError("an inherited rule needs a condition")
        if inexact := [name for name, value in condition.items() if state[name] != value]:
            hint = f"pass categorical=[{inexact[0]!r}]"
            raise InputError(f"'{inexact[0]}' cannot be stored exactly as a number", hint=hint)
        rule = self._reflexes.rule_for(condition)
        if rule and rule.action != action:
            cause = f"inherited trace {rule.id} answers this state with {rule.action!r}"
            raise InputError(cause, hint="remove it first")
        return rule

    def _check_room(self) -> None:
        if self.capacity is not None and self._reflexes.count >= self.capacity:
            raise InputError("inherited rules fill the memory", hint="raise its capacity")

    def _remove(self, row: int) -> None:
        if LAYERS[self._store.layers[row]] is Layer.INHERITANCE:
            self._reflexes.remove(self._store.trace(row))
        self._store.remove(row)
        for recaller in self._recallers.values():
            recaller.bar(row)

    def _forget(self) -> None:
        while self.capacity is not None and len(self._store) > self.capacity:
            self._remove(self._store.oldest_forgettable())
        if self._store.removed > len(self._store) // 2:
            self._compact()

    def _compact(self) -> None:
        self._recallers.clear()
        self._store = self._store.compacted()


def checked(state: State) -> State:
    if not hasattr(state, "items"):
        raise InputError(f"a state must map names to values, got a {type(state).__name__}")
    return state
