"""The agent that users hold: goals go in, handlers are called, and outcomes come out."""

import math
import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, overload

from ifalcon.agent.cycle import Cycle, Improviser, Learner
from ifalcon.agent.foresight import Foresight
from ifalcon.agent.improvisers import WITHOUT_SEARCH, LookAhead
from ifalcon.agent.profile import LIVE, Profile
from ifalcon.agent.world import RUNNING
from ifalcon.errors import InputError, did_you_mean
from ifalcon.files import PathLike
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import Domain, GroundAction, Problem
from ifalcon.model.logic import OBJECT, Atom, Variable, conjuncts, free_variables, negate
from ifalcon.model.matching import Query, holds
from ifalcon.plans.fit import require_domain
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Plan
from ifalcon.plans.recipe import Recipe
from ifalcon.runtime.arguments import (
    above_zero,
    at_least,
    commitment_of,
    expect,
    plain,
    takes,
)
from ifalcon.runtime.body import Body, Handler, Result
from ifalcon.runtime.jobs import Commitment, Job, Outcome, State
from ifalcon.runtime.lessons import Lessons
from ifalcon.runtime.loops import INTERVAL, drive, drive_async
from ifalcon.runtime.perception import Changes, Name, Reading, Readings, Stated, spelled
from ifalcon.runtime.reporting import Reporter
from ifalcon.runtime.schedule import Schedule
from ifalcon.runtime.trace import Event
from ifalcon.search.budget import Budget

if TYPE_CHECKING:
    from ifalcon.memory import Memory
    from ifalcon.runtime.episodes import Episodes, Guess
    from ifalcon.runtime.explorer import Explorer

SEARCHERS: tuple[Improviser, ...] = (
    *WITHOUT_SEARCH,
    LookAhead(20_000, piecemeal=True, shortest=True),
    LookAhead(),
)


class Agent:
    """Pursues goals in a world that it acts on through handlers and sees through sensors.

    `model` is a domain, or a problem whose objects and facts it starts from. `objects` maps types
    to names. `think` bounds the seconds of thought in a step, and `rehearse` the actions that the
    agent plays through in its model before it acts. `learner` is "default", None or your own.
    """

    def __init__(
        self,
        model: Domain | Problem,
        library: Library | Iterable[Plan] = (),
        *,
        name: str = "agent",
        objects: Mapping[str, Iterable[str]] | None = None,
        facts: Readings = (),
        seed: int = 0,
        simulated: bool = False,
        retries: int = 3,
        rehearse: int = 1000,
        think: float | None = None,
        clock: Callable[[], float] = time.monotonic,
        improvisers: Sequence[Improviser] | None = None,
        learner: Learner | Literal["default"] | None = "default",
        profile: Profile = LIVE,
    ) -> None:
        expect(model, Domain | Problem, "a domain or a problem", "use read_domain, or .domain()")
        if isinstance(library, str | os.PathLike):
            raise InputError(f"expected plans, got {library!r:.60}", hint="use read_library")
        if not isinstance(library, Library):
            expect(library, Iterable, "a library or plans", "use read_library, or .library()")
            library = list(library)
            for plan in library:
                expect(plan, Plan, "a plan", "use parse_library for text")
        expect(profile, Profile, "a profile")
        expect(objects, Mapping | None, "objects by type", "as in {'room': ['hall', 'lab']}")
        if learner not in ("default", None):
            plain(learner, "the learner")
        at_least(0, retries=retries, rehearse=rehearse)
        self.name = name
        self.beliefs = Beliefs.of(model) if isinstance(model, Problem) else Beliefs(model)
        self.domain = domain = self.beliefs.domain
        self.library = library if isinstance(library, Library) else Library(domain.name, library)
        require_domain(self.library, domain)
        self.body = Body(self.beliefs, plain(clock, "the clock"), simulated, retries)
        # Searchers are of no use until there is a model.
        self._idle_searchers = SEARCHERS if improvisers is None and not domain.changing else ()
        if improvisers is None:
            improvisers = SEARCHERS if domain.changing else ()
        self.improvisers = [plain(each, "an improviser") for each in improvisers]
        self.cycle = Cycle(self.body, self.library, self.improvisers, None, profile, seed)
        self.schedule = Schedule(self.cycle, self.body)
        self.reporter = Reporter(name, self.schedule)
        if learner is not None:
            own = None if isinstance(learner, str) else learner
            self.cycle.learner = Lessons(self.library, own, self.reporter)
        self._foresight = Foresight(rehearse) if rehearse else None
        self.cycle.foresight = self._foresight if domain.changing else None
        self.explorer: Explorer | None = None
        self.episodes: Episodes | None = None
        self._before_step: list[Callable[[], object]] = []
        self._after_step: list[Callable[[], object]] = []
        if think is not None:
            above_zero(think=think)
            self._before_step.append(lambda: setattr(self.cycle, "budget", Budget(think)))
        for kind, names in (objects or {}).items():
            for each in names.split() if isinstance(names, str) else names:
                self.declare(each, kind)
        self.observe(facts)

    def __repr__(self) -> str:
        return f"<Agent {self.name!r} with {len(self.jobs)} jobs and {len(self.library)} plans>"

    def does[Function: Callable[..., Any]](
        self, action: Name, *, timeout: float = math.inf, retries: int | None = None
    ) -> Callable[[Function], Function]:
        """Register an action's handler, which takes the action's objects and fails by False.

        It may be plain, async or a generator, or return another agent's job. Raising is a failure.
        """
        expect(action, Name, "an action's name", 'as in @agent.does("move")')
        if (name := str(action).lower()) not in self.domain.alternatives:
            hint = did_you_mean(name, self.domain.alternatives)
            raise InputError(f"the domain has no action {name!r}", hint=hint)
        above_zero(timeout=timeout)
        at_least(0, retries=retries or 0)
        parameters = max((each.variables for each in self.domain.alternatives[name]), key=len)

        def register(function: Function) -> Function:
            takes(function, name, parameters)
            self.body.handlers[name] = Handler(function, timeout, retries, len(parameters))
            return function

        return register

    def senses[Function: Callable[..., Any]](
        self, sensor: Function, complete: Collection[Name] = ()
    ) -> Function:
        """Call `sensor` before each step and after each action, and `observe` what it returns."""
        plain(sensor, "a sensor")
        self.body.perception.stated((), complete)
        if not self.body.sensors:
            self._before_step.insert(0, self.body.sense)
        self.body.sensors.append((sensor, complete))
        return sensor

    def declare(self, name: str, kind: str = OBJECT) -> None:
        """Introduce an object of a type."""
        self.body.perception.declare(name, kind)

    def observe(self, readings: Readings, complete: Collection[Name] = ()) -> Changes:
        """Believe some readings, and return those that were news.

        Facts of the `complete` predicates that the readings leave out become false.
        """
        return self.body.observe(readings, complete)

    def believes(self, condition: Stated) -> bool:
        """Return whether a condition is known to hold."""
        return holds(self.body.perception.condition(condition), self.beliefs)

    def reading(self, atom: str | Atom) -> Reading:
        """Return a fact's truth or a function's value, or None if it is unknown."""
        return self.body.perception.read(self.body.perception.atom(atom))

    def query(self, pattern: str | list[str]) -> list[dict[str, str]]:
        """Return the bindings of a condition's variables under which it is known to hold."""
        condition = self.body.perception.pattern(pattern)
        names = free_variables(condition)
        query = Query(condition, sought=[Variable(name) for name in names])
        answers = dict.fromkeys(query.over(self.beliefs)())
        del self.beliefs.compiled[query]
        return [dict(zip(names, values, strict=True)) for values in answers]

    def achieve(
        self,
        goal: Stated,
        *,
        priority: float = 0,
        deadline: float = math.inf,
        commitment: Commitment | str | None = None,
        motive: Stated | None = None,
    ) -> Job:
        """Take on a goal, which must be reached within `deadline` seconds.

        An open-minded goal is one with a `motive`, and is dropped when that no longer holds.
        """
        at_least(0, deadline=deadline)
        job = self._job(goal, priority)
        job.commitment = commitment_of(commitment, motive is not None)
        job.motive = None if motive is None else self.body.perception.condition(motive)
        job.deadline = self.body.clock() + deadline
        return self.schedule.add(job)

    def maintain(
        self,
        condition: Stated,
        *,
        until: Stated | None = None,
        priority: float = 1,
    ) -> Job:
        """Whenever `condition` is known to be false, achieve `until`, or else the condition."""
        job = self._job(condition if until is None else until, priority)
        job.trigger = negate(self.body.perception.condition(condition))
        job.state = State.WAITING
        return self.schedule.add(job)

    def never(self, condition: Stated) -> None:
        """Take no action that, by the model, would make a condition true."""
        self.cycle.actor.constraints.forbid(self.body.perception.condition(condition))
        self.schedule.notice({})

    def veto(self, objects_to: Callable[[GroundAction], bool]) -> None:
        """Take no action for which a function of yours returns True. It needs no model."""
        self.cycle.actor.constraints.add_veto(plain(objects_to, "a veto"))

    def cleans_up(self, plan: str, goal: str | list[str]) -> None:
        """When a plan fails, achieve a goal, which may use its variables, before going on."""
        found = {each.name: each for each in self.library}
        if plan not in found:
            raise InputError(f"the library has no plan {plan!r}", hint=did_you_mean(plan, found))
        condition, recipe = self.body.perception.pattern(goal), Recipe.of(found[plan])
        for name in free_variables(condition):
            if not any(name in names for names in (recipe.names, *recipe.step_variables)):
                raise InputError(f"neither the goal nor the body of {plan!r} has {name}")
        self.cycle.cleanups[plan] = conjuncts(condition)

    def remembers(
        self,
        memory: Memory | None = None,
        *,
        abstain_below: float = 0.0,
        approve: Callable[[Guess], bool] | None = None,
    ) -> Episodes:
        """Record episodes, obey the memory's reflexes, and recall when all else fails."""
        from ifalcon.runtime.episodes import Episodes  # NumPy is slow to import.

        if self.episodes:
            raise InputError("this agent already has a memory", hint="use agent.episodes")
        at_least(0, abstain_below=abstain_below)
        approve = approve and plain(approve, "approve")
        self.episodes = Episodes(self.reporter, memory, abstain_below, approve)
        self.improvisers.append(self.episodes.recall)
        self._before_step.append(self.episodes.react)
        return self.episodes

    def explores(
        self, sensor: Callable[[], Readings | None], *, curiosity: int = 0, patience: int = 1000
    ) -> Explorer:
        """Learn the actions that declare no effects, from a sensor that lists all that holds.

        The agent experiments when it sees no way to a goal or, with `curiosity`, until it has tried
        each action under any that many facts. A job fails after `patience` actions.
        """
        from ifalcon.runtime.explorer import Explorer

        if self.explorer:
            raise InputError("this agent already explores", hint="use agent.explorer")
        at_least(0, curiosity=curiosity, patience=patience)
        self.improvisers[:0] = self._idle_searchers
        self.explorer = Explorer(
            self.schedule, self.improvisers, self._foresight, curiosity, patience
        )
        self.senses(sensor, [p for p in self.domain.predicates if p not in self.domain.derived])
        self._before_step.append(self.explorer.review)
        return self.explorer

    def before_action(self, listener: Callable[[GroundAction], object]) -> None:
        self.body.before.append(plain(listener, "a listener"))

    def after_action(self, listener: Callable[[Result], object]) -> None:
        """Call `listener` when an action has ended and the sensors have been read."""
        self.body.after.append(plain(listener, "a listener"))

    def listen(self, listener: Callable[[Event], object]) -> None:
        """Call `listener` with every event. A `Trace` writes them to a file."""
        self.reporter.add(plain(listener, "a listener"))

    @property
    def jobs(self) -> list[Job]:
        """The jobs that have not ended, the most urgent first."""
        return list(self.schedule.jobs)

    @property
    def has_work(self) -> bool:
        """Whether any job can go on without the caller's help, now or after a wait."""
        stopped = (State.SUSPENDED, State.IN_DOUBT)
        return any(
            job.state not in stopped and not (job.trigger and job.state is State.WAITING)
            for job in self.schedule.jobs
        )

    @property
    def waiting(self) -> bool:
        """Whether another step at once would only find an action still running, or no job."""
        schedule = self.schedule
        return self.body.activity is not None or schedule.focus is None

    def step(self) -> bool:
        """Sense, deliberate, and think until one action is begun or polled. False means idle."""
        schedule, body = self.schedule, self.body
        if body.running and body.in_handler:
            hint = "make the goal a subgoal of the plan, or request it of another agent"
            raise InputError("a handler cannot run its own agent", hint=hint)
        schedule.steps += 1
        for routine in self._before_step:
            routine()
        job = schedule.focus if schedule.settled else schedule.deliberate()
        if job is not None:
            assert job.intention
            try:
                if self.cycle.step(job.intention) is not RUNNING:
                    schedule.conclude(job)
            except BaseException:
                if body.running:  # Interrupted inside a handler.
                    schedule.doubt(job)
                raise
        for routine in self._after_step:
            routine()
        if body.fault:
            fault, body.fault = body.fault, None
            raise fault
        return job is not None or body.activity is not None

    @overload
    async def run(self, job: Job, interval: float = ...) -> Outcome: ...
    @overload
    async def run(self, job: None = None, interval: float = ...) -> None: ...
    async def run(self, job: Job | None = None, interval: float = INTERVAL) -> Outcome | None:
        """Step until a job ends or needs the caller; with no job, until there is no work left."""
        await drive_async(self.step, [self], job, interval)
        return job.outcome if job else None

    @overload
    def run_sync(self, job: Job, interval: float = ...) -> Outcome: ...
    @overload
    def run_sync(self, job: None = None, interval: float = ...) -> None: ...
    def run_sync(self, job: Job | None = None, interval: float = INTERVAL) -> Outcome | None:
        """As `run`, for a program with no event loop."""
        drive(self.step, [self], job, interval)
        return job.outcome if job else None

    def halt(self) -> None:
        """Cancel the running action. Its job takes it up again in a later step."""
        job, body = self.schedule.focus, self.body
        if job and job.intention and body.activity and not body.in_handler:
            self.cycle.actor.halt(job.intention)
            self.schedule.settled = False

    def tell(self, other: Agent, readings: Readings) -> None:
        """Have another agent believe some readings."""
        stated = peer(other).body.perception.stated(readings)
        self.reporter.message("tell", other.reporter, spelled(stated))
        other.body.perception.accept(stated)

    def ask(self, other: Agent, pattern: str | list[str]) -> list[dict[str, str]]:
        """Return another agent's answers to a `query`."""
        question = peer(other).body.perception.pattern(pattern)
        self.reporter.message("ask", other.reporter, str(question))
        return other.query(pattern)

    def request(self, other: Agent, goal: Stated, **terms: Any) -> Job:
        """Have another agent `achieve` a goal. A handler that returns the job waits for it."""
        wanted = peer(other).body.perception.desire(goal)
        self.reporter.message("request", other.reporter, str(wanted))
        return other.achieve(goal, **terms)

    def share(self, other: Agent) -> list[Plan]:
        """Give another agent the plans that its library lacks, and return them."""
        require_domain(self.library, peer(other).domain)
        known = {plan.content for plan in other.library}
        plans = [plan for plan in self.library if plan.content not in known]
        for plan in plans:
            other.library.insert(replace(plan, name=other.library.unused_name(plan.name)))
        other.library.orders += [o for o in self.library.orders if o not in other.library.orders]
        self.reporter.message("share", other.reporter, [plan.name for plan in plans])
        return plans

    def save(self, path: PathLike) -> None:
        """Write a checkpoint of the beliefs and the jobs, atomically."""
        from ifalcon.runtime.checkpoint import save

        save(self.schedule, path)

    def autosave(self, path: PathLike) -> None:
        """Save before every action and after every change, so that no crash can repeat one."""
        from ifalcon.runtime.checkpoint import Autosave

        self._after_step.append(Autosave(self.schedule, path))

    def restore(self, path: PathLike) -> list[Job]:
        """Take the beliefs and the jobs of a checkpoint in place of the present ones."""
        from ifalcon.runtime.checkpoint import restore

        return restore(self.schedule, path)

    def _job(self, goal: Stated, priority: float) -> Job:
        if not (isinstance(priority, Real) and math.isfinite(priority)):
            raise InputError(f"priority must be a finite number, got {priority!r}")
        desire = self.body.perception.desire(goal)
        return Job(self.schedule, self.schedule.issued + 1, desire, float(priority))


def peer(other: Agent) -> Agent:
    expect(other, Agent, "an agent", "find one by name with team[name]")
    return other
