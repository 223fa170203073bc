"""An agent's trace as demonstrations."""

from collections.abc import Iterator

from ifalcon.errors import InputError, Position
from ifalcon.files import PathLike
from ifalcon.learning.demonstrations import Demonstration
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import Domain, Problem
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import Atom, Condition, conjunction, conjuncts
from ifalcon.pddl import parse_plan
from ifalcon.runtime.perception import Perception
from ifalcon.runtime.trace import Event, stream_trace


def demonstrations_from_trace(path: PathLike, domain: Domain) -> list[Demonstration]:
    """Return a demonstration for each stretch of a trace in which an agent met some of its goals.

    A stretch ends where the world does what the model does not foresee, so that no agent is
    credited with luck. Actions that failed are left out.
    """
    followers: dict[str, _Follower] = {}
    found: list[Demonstration] = []
    for number, event in enumerate(stream_trace(path), 1):
        source = f"{path}, event {number}"
        try:
            follower = followers.setdefault(event["agent"], _Follower(domain))
            found += follower.follow(event, source)
        except InputError as error:
            raise InputError(error.cause, Position(source), error.hint) from None
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"a field of this event is missing or malformed ({error})"
            raise InputError(cause, Position(source), "remove the event") from None
    return found + [each for follower in followers.values() for each in follower.close()]


class _Follower:
    """Replays one agent's events on the model."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self._goals: dict[int, tuple[Condition, ...]] = {}  # Of the jobs under way.
        self._world: Perception | None = None  # None until an attempt gives the whole state.
        self._steps: list[Atom] = []

    def follow(self, event: Event, source: str) -> Iterator[Demonstration]:
        kind = event["event"]
        if kind == "attempt":
            yield from self.close()
            self._world = world = self._restored(event)
            self._goals[event["job"]] = conjuncts(world.condition(event["goal"]))
            self._open(world, source)
        elif kind == "outcome":
            yield from self.close()
            self._goals.pop(event["job"], None)
            if self._world:
                self._open(self._world, source)
        elif kind in ("result", "observed"):
            if self._world and kind == "result" and event["succeeded"]:
                yield from self._take(self._world, parse_plan(event["action"])[0].atom)
            if self._world:
                yield from self._observe(self._world, event["changes"], source)

    def close(self) -> Iterator[Demonstration]:
        if self._world and self._steps:
            met = list(filter(self._world.dynamics.holds, self._wanted()))
            if not self._met.issuperset(met):
                yield self._demonstration(met)
        self._steps = []

    def _take(self, world: Perception, atom: Atom) -> Iterator[Demonstration]:
        self._steps.append(atom)
        if step := next(world.dynamics.instances(atom), None):
            world.dynamics.apply(step)
        else:  # The learner will say what is wrong with it.
            yield self._demonstration(self._wanted())
            self._world = None

    def _observe(
        self, world: Perception, changes: dict[str, object], source: str
    ) -> Iterator[Demonstration]:
        try:
            readings = world.stated(changes)
        except InputError:  # It names an object that was declared since the attempt began.
            yield from self.close()
            self._world = None
            return
        if any(world.read(atom) != reading for atom, reading in readings.items()):
            yield from self.close()
            world.write(readings)
            self._open(world, source)

    def _restored(self, attempt: Event) -> Perception:
        if attempt["domain"] != self.domain.name:
            cause = f"this trace is of the domain '{attempt['domain']}', not '{self.domain.name}'"
            raise InputError(cause)
        world = Perception(Dynamics(Beliefs(self.domain)), lambda _: None)
        for name, types in attempt["objects"].items():
            for kind in types:
                world.declare(name, kind)
        world.observe(dict.fromkeys(attempt["facts"], True) | attempt["values"])
        return world

    def _open(self, world: Perception, source: str) -> None:
        self._start, self._source, self._steps = world.beliefs.copy(), source, []
        self._met = set(filter(world.dynamics.holds, self._wanted()))

    def _wanted(self) -> list[Condition]:
        return [part for parts in self._goals.values() for part in parts]

    def _demonstration(self, goals: list[Condition]) -> Demonstration:
        start, domain = self._start, self.domain
        facts = tuple(atom for atom in start.facts if atom[0] not in domain.derived)
        goal = conjunction(goals)
        problem = Problem(self._source, domain, start.objects, facts, goal, start.values)
        return Demonstration(problem, self._steps)
