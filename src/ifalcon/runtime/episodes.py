"""Episodic memory in the loop: reflexes, a record of what was done, and acting from recall."""

import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ifalcon.agent.cycle import Cycle
from ifalcon.agent.intention import Course, Frame, Intention
from ifalcon.agent.world import Status
from ifalcon.errors import InputError
from ifalcon.memory import Layer, Memory, Recall, State, Value
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import Atom, show
from ifalcon.plans.desire import Desire
from ifalcon.plans.plan import Source
from ifalcon.runtime.arguments import expect
from ifalcon.runtime.body import Result
from ifalcon.runtime.jobs import Cause, Job
from ifalcon.runtime.perception import Readings, spelled
from ifalcon.runtime.reporting import Reporter
from ifalcon.runtime.situations import Situation

FAILED = "not"
"""Heads the action of an episode that went badly. No action can have this name."""

CAPACITY = 100_000
_LONGEST_STORY = 1000  # The steps of one attempt that are kept until its outcome is known.
_SHOWN = 5
_NEAREST = 32  # Episodes among which to look for the present situation.


class Guess(NamedTuple):
    """An action that recall proposes for a goal."""

    action: GroundAction
    goal: Desire
    recall: Recall


class _Episode(NamedTuple):
    fingerprint: int
    situations: list[Situation]
    action: Atom


class Episodes:
    """An agent's use of a memory, whose actions are tuples of a name and roles or objects."""

    def __init__(
        self,
        reporter: Reporter,
        memory: Memory | None,
        abstain_below: float,
        approve: Callable[[Guess], bool] | None,
    ) -> None:
        expect(memory, Memory | None, "a memory", "use Memory.load for a file")
        self.memory = Memory(capacity=CAPACITY) if memory is None else memory
        self.reporter, self.abstain_below, self.approve = reporter, abstain_below, approve
        self.schedule, self.body = reporter.schedule, reporter.body
        self._stories: dict[Job, deque[_Episode]] = {}
        self._begun: _Episode | None = None
        self._watched: dict[str, Atom] = {}  # The beliefs that reflexes name.
        self._size = self._rules = -1
        self._reflex: tuple[Job, int] | None = None  # With the beliefs in which it fired.
        self._seen: State | None = None  # The readings with which reflexes were last looked up.
        self.body.before.append(self._begin)
        self.body.after.append(self._end)
        self.schedule.on_attempt.append(self._conclude)

    def reflex(self, when: Readings, action: str) -> None:
        """Inherit a rule: on these readings take this action, ahead of every goal."""
        perception = self.body.perception
        state = spelled(perception.stated(when))
        self.memory.add(state, perception.action(action), Layer.INHERITANCE)
        self._size = -1

    def teach(self, goal: str, action: str) -> None:
        """Record that, in the present beliefs, an action is right for a goal."""
        perception = self.body.perception
        situation = Situation(self.body.beliefs, perception.desire(goal))
        self.memory.add(
            situation.state, situation.abstract(perception.action(action)), Layer.TRAINING
        )

    def react(self) -> None:
        """Put the action of a matching reflex ahead of every job.

        It is taken again if its readings change, or for as long as it changes anything itself.
        """
        beliefs, perception = self.body.beliefs, self.body.perception
        if self._size != len(self.memory):
            self._size = len(self.memory)
            rules = list(self.memory.traces(Layer.INHERITANCE))
            self._watched = {name: perception.atom(name) for rule in rules for name in rule.state}
            if len(rules) != self._rules:
                self._rules, self._seen = len(rules), None
        if self._reflex:
            job, fingerprint = self._reflex
            if not job.done:
                return
            self._reflex = None
            if job.outcome and beliefs.fingerprint != fingerprint:
                self._seen = None
        state = {name: perception.read(atom) for name, atom in self._watched.items()}
        if not state or state == self._seen:
            return
        self._seen = state
        intention = Intention(Desire(()), keep_history=False)

        def step_of(action: Value) -> GroundAction | None:
            if not isinstance(action, str | tuple):
                raise InputError(f"a reflex must name an action, got {action!r}")
            step = self._allowed(intention, perception.action(action))  # type: ignore[arg-type]
            return None if step is None or self._needless(step) else step

        rule = self.memory.reflex(state, lambda action: step_of(action) is None)
        if rule is None and self.memory.reflex(state):  # Its action may yet become possible.
            self._seen = None
        if rule and (step := step_of(rule.action)):
            root, schedule = intention.root, self.schedule
            root.course = Course([step], Source.RECALLED, desire=root.desire)
            root.passing = intention.passing = True
            job = Job(schedule, schedule.issued + 1, root.desire, sys.float_info.max)
            job.intention, intention.recent = intention, job.recent
            self._reflex = schedule.add(job), beliefs.fingerprint
            self.reporter.emit("reflex", job, action=str(step), when=dict(rule.state))

    def recall(self, cycle: Cycle, intention: Intention) -> Frame | Status:
        """The improviser: take the action that served best in situations like this one."""
        desire = intention.frames.top().desire
        situation = Situation(cycle.beliefs, desire)
        regretted: set[Value] = set()  # Actions whose failure is recalled before their success.

        def step_of(action: Value) -> GroundAction | None:
            atom = situation.concrete(action)
            return self._allowed(intention, atom) if atom else None

        def forbidden(action: Value) -> bool:
            if isinstance(action, tuple) and action[:1] == (FAILED,):
                regretted.add(action[1:])
                return True
            return action in regretted or step_of(action) is None

        ask = partial(self.memory.recall, situation.state, abstain_below=self.abstain_below)
        recall = ask(forbidden=forbidden)
        # What served in this very situation must not be outvoted by similar ones.
        nearest = (each.trace for each in recall.weightiest(_NEAREST))
        same = (trace for trace in nearest if trace.state == situation.state)
        proven = {trace.action for trace in same if not forbidden(trace.action)}
        if proven and recall.guess not in proven:
            recall = ask(forbidden=lambda action: action not in proven)
        step = step_of(recall.guess)
        if step is None:
            return Status.FAILED
        taken = recall.action is not None
        taken = taken and (self.approve is None or bool(self.approve(Guess(step, desire, recall))))
        self._report(desire, step, recall, taken)
        if not taken:
            intention.withheld = step
            return Status.FAILED
        return Frame(desire, Course([step], Source.RECALLED))

    def _needless(self, step: GroundAction) -> bool:
        """Return whether an action has modelled effects, and all of them hold already."""
        beliefs = self.body.beliefs
        before = beliefs.fingerprint, len(beliefs.unknown)
        with beliefs.supposing():
            self.body.dynamics.apply(step)
            after = beliefs.fingerprint, len(beliefs.unknown)
        return bool(step.action.effects) and before == after

    def _allowed(self, intention: Intention, atom: Atom) -> GroundAction | None:
        if not all(term in self.body.beliefs.objects for term in atom[1:]):
            return None
        instances = list(self.body.dynamics.instances(atom))
        return self.schedule.cycle.actor.permitted(intention, instances)

    def _report(self, desire: Desire, step: GroundAction, recall: Recall, taken: bool) -> None:
        verdict = "recalled" if taken else "withheld"
        self.reporter.note(f"for {desire}, {verdict} {step}, confidence {recall.confidence:.2f}")
        if self.reporter.listeners:
            episodes = [
                {
                    "trace": each.trace.id,
                    "weight": each.weight,
                    "state": dict(each.trace.state),
                    "action": _spelled(each.trace.action),
                }
                for each in recall.weightiest(_SHOWN)
            ]
            fields = {"goal": str(desire), "action": str(step), "taken": taken}
            fields |= {"confidence": recall.confidence, "state": recall.probe}
            self.reporter.emit("recall", None, **fields, episodes=episodes)

    def _begin(self, step: GroundAction) -> None:
        job, beliefs = self.schedule.focus, self.body.beliefs
        self._begun = None
        if job and job.intention and not job.intention.passing:
            desires = {d.parts: d for d in (job.desire, job.intention.frames.top().desire)}
            situations = [Situation(beliefs, desire) for desire in desires.values()]
            self._begun = _Episode(beliefs.fingerprint, situations, step.atom)

    def _end(self, result: Result) -> None:
        job, episode = self.schedule.focus, self._begun
        if job is None or job.done or episode is None or result.cause is Cause.HALTED:
            return
        if result.succeeded:
            self._stories.setdefault(job, deque(maxlen=_LONGEST_STORY)).append(episode)
        else:
            self._record(episode, good=False)

    def _conclude(self, job: Job) -> None:
        """The steps of a success were good, but for its detours; those of a failure were not."""
        story = list(self._stories.pop(job, ()))
        if job.ending is None or job.ending.cause in (Cause.CANCELLED, Cause.UNMOTIVATED):
            return
        last_visit = {episode.fingerprint: place for place, episode in enumerate(story)}
        place = 0
        while place < len(story):
            place = last_visit[story[place].fingerprint]
            self._record(story[place], good=bool(job.ending))
            place += 1

    def _record(self, episode: _Episode, good: bool) -> None:
        for situation in episode.situations:
            action = situation.abstract(episode.action)
            state: State = situation.state
            self.memory.add(state, action if good else (FAILED, *action))


def _spelled(action: object) -> str:
    return show(tuple(map(str, action))) if isinstance(action, tuple) else str(action)
