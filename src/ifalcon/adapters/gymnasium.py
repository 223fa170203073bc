"""An agent in a Gymnasium environment, whose actions it learns by trying them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ifalcon.agent.improvisers import LookAhead
from ifalcon.authoring import DomainBuilder
from ifalcon.errors import InputError, did_you_mean, needs_extra
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import Domain, Problem
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import OBJECT, Atom, Condition, Literal, conjunction, conjuncts, show
from ifalcon.runtime import Agent
from ifalcon.runtime.arguments import expect, plain

with needs_extra("gym"):
    import gymnasium

type Environment = gymnasium.Env[Any, Any]

type Description = Mapping[str, object] | Iterable[Atom]
"""The value of each attribute, or every fact that holds."""

_LOST = ("episode-lost",)  # It ended short of the goal, so no action is left.
_GOING = Literal(_LOST, False)
_NAME = re.compile(r"\w[^\s();,]*")
_SETTLED = 5  # Episodes in a row that teach nothing.

# Taking a goal part by part would waste steps, and can lead into a dead end.
_SEARCHERS = LookAhead(20_000, shortest=True), LookAhead()


def attribute_domain(
    name: str, attributes: Mapping[str, Iterable[object]], actions: Iterable[str]
) -> Domain:
    """Return the vocabulary for states that give each attribute one of its values.

    The attribute `door` with the value "open" is the fact `(door open)`; with 3, `(door door-3)`.
    """
    expect(attributes, Mapping, "the values of each attribute", "as in {'row': range(4)}")
    builder = DomainBuilder(name)
    actions = [str(action).lower() for action in _listed(actions, "the actions")]
    terms = [
        _fact(attribute, value)[1]
        for attribute, values in attributes.items()
        for value in _listed(values, f"the values of {attribute!r}")
    ]
    for word in (*attributes, *terms, *actions):
        if not _NAME.fullmatch(word):
            raise InputError(f"{word!r} cannot be a name", hint="use one word, with no brackets")
    if repeated := [action for action, count in Counter(actions).items() if count > 1]:
        raise InputError(f"two actions are called {repeated[0]!r}")
    builder.constants(OBJECT, *dict.fromkeys(terms))
    for attribute in attributes:
        builder.predicate(attribute, OBJECT)
    for action in actions:
        builder.action(action)
    return builder.domain()


@dataclass(frozen=True)
class Episode:
    """How an episode went. It is true if the goal was reached."""

    problem: Problem  # Its start and goal, in the model as it was at the end.
    reached: bool
    steps: int
    reward: float
    experiments: int
    revisions: int  # Of the model.

    def __bool__(self) -> bool:
        return self.reached


class Player:
    """Pursues a goal in each episode. Rewards are added up, and play no part in learning.

    `describe` turns an observation into beliefs, and `goal` is a condition or the wanted values of
    some attributes. The domain's actions stand, in order, for those of a discrete action space,
    unless `actions` maps their names to what `env.step` takes. Other keywords go to the `Agent`.
    """

    def __init__(
        self,
        env: Environment,
        domain: Domain,
        describe: Callable[[Any], Description],
        goal: str | Mapping[str, object],
        *,
        actions: Mapping[str, Any] | None = None,
        curiosity: int = 2,
        patience: int = 10_000,
        retries: int = 12,
        seed: int = 0,
        **settings: Any,
    ) -> None:
        expect(env, gymnasium.Env, "an environment", "use gymnasium.make")
        expect(domain, Domain, "a domain", "use attribute_domain or read_domain")
        self.env, self.describe, self.goal = env, plain(describe, "`describe`"), goal
        settings.setdefault("improvisers", _SEARCHERS)
        self.agent = Agent(_ending(domain), retries=retries, seed=seed, **settings)
        for name, action in _controls(env, domain, actions).items():
            self.agent.does(name)(partial(self._act, action))
        self.explorer = self.agent.explores(self._sense, curiosity=curiosity, patience=patience)
        self._seed: int | None = seed
        self._news: list[Atom] | None = None
        self._wanted: Condition | None = None
        self._steps, self._reward, self._over = 0, 0.0, False
        if not self.explorer.model.unknown:
            self.freeze()

    def train(self, episodes: int = 100) -> list[Episode]:
        """Play until five episodes in a row reach the goal and teach nothing, or all are used."""
        played: list[Episode] = []
        quiet = 0
        while len(played) < episodes and quiet < _SETTLED:
            played.append(episode := self.play())
            quiet = quiet + 1 if episode and not (episode.experiments or episode.revisions) else 0
        return played

    def freeze(self) -> Domain:
        """Stop learning actions and experimenting, and return the learned model."""
        return _endless(self.explorer.freeze())

    def play(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Episode:
        """Reset `env`, and act until the goal holds, the episode ends or the agent gives up."""
        agent, explorer = self.agent, self.explorer
        observation, _ = self.env.reset(seed=self._seed if seed is None else seed, options=options)
        self._seed, self._steps, self._reward, self._over = None, 0, 0.0, False
        self._news = start = self._checked(self.describe(observation))
        self._wanted = goal = self._condition()
        experiments, revisions = explorer.experiments, explorer.revisions
        job = agent.achieve(goal)
        try:
            while not job.done and not (self._over and not agent.believes(goal)):
                agent.step()
                if (failure := agent.body.last_failure) and failure.error:
                    agent.body.last_failure = None
                    raise failure.error  # The environment's fault, or that of `describe`.
        finally:
            job.drop()
        explorer.review()
        named = {term for atom in start for term in atom[1:]} | set(agent.domain.constants)
        objects = {name: types for name, types in agent.beliefs.objects.items() if name in named}
        problem = Problem(f"episode-{job.number}", explorer.domain, objects, tuple(start), goal)
        counts = explorer.experiments - experiments, explorer.revisions - revisions
        return Episode(problem, bool(job.outcome), self._steps, self._reward, *counts)

    def _condition(self) -> Condition:
        if isinstance(self.goal, Mapping):
            return conjunction(map(Literal, self._checked(self.goal)))
        return self.agent.body.perception.condition(self.goal)

    def _act(self, action: Any, *_objects: str) -> None:
        observation, reward, terminated, truncated, _ = self.env.step(action)
        self._steps, self._reward = self._steps + 1, self._reward + float(reward)
        self._over = terminated or truncated
        self._news = self._checked(self.describe(observation))
        if terminated and not self._is_goal(self._news):
            self._news.append(_LOST)

    def _sense(self) -> list[Atom] | None:
        news, self._news = self._news, None
        return news

    def _is_goal(self, facts: Iterable[Atom]) -> bool:
        assert self._wanted
        beliefs = Beliefs(self.agent.domain, facts)
        beliefs.objects.update(self.agent.beliefs.objects)
        return Dynamics(beliefs).holds(self._wanted)

    def _checked(self, description: Description) -> list[Atom]:
        """Return a description's facts, and declare new objects with the types of their places."""
        agent = self.agent
        if isinstance(description, Mapping):
            facts = [_fact(attribute, value) for attribute, value in description.items()]
        elif isinstance(description, Iterable) and not isinstance(description, str):
            facts = [_spelled(atom) for atom in description]
        else:
            cause = f"`describe` must return attributes or facts, got {description!r:.60}"
            raise InputError(cause, hint='return {"row": 0} or [("at", "hall")]')
        for atom in facts:
            if (parameters := agent.domain.predicates.get(atom[0])) is None:
                hint = did_you_mean(atom[0], agent.domain.predicates, "declare it in the domain")
                raise InputError(f"the domain has no predicate for {show(atom)}", hint=hint)
            for term, parameter in zip(atom[1:], parameters, strict=False):
                if term in agent.beliefs.members(parameter.types):
                    continue
                if isinstance(description, Mapping):
                    hint = "list every value of each attribute"
                    raise InputError(f"the domain lacks the value in {show(atom)}", hint=hint)
                agent.declare(term, parameter.types[0])
        return facts


def _listed(things: Iterable[object], what: str) -> list[object]:
    if isinstance(things, str) or not isinstance(things, Iterable):
        raise InputError(f"{what} must be a list or a range, got {things!r}")
    return list(things)


def _fact(attribute: str, value: object) -> Atom:
    term = value if isinstance(value, str) else f"{attribute}-{value}"
    return attribute.lower(), term.lower()


def _spelled(atom: Atom) -> Atom:
    if not (isinstance(atom, tuple | list) and atom):
        raise InputError(f"expected a fact as a tuple, got {atom!r}", hint='write ("at", "hall")')
    return tuple([str(term).lower() for term in atom])


def _ending(domain: Domain) -> Domain:
    """Return the domain in which nothing can be done once an episode is lost."""
    actions = [
        replace(a, precondition=conjunction([a.precondition, _GOING])) for a in domain.actions
    ]
    return replace(domain, predicates={**domain.predicates, _LOST[0]: ()}, actions=tuple(actions))


def _endless(domain: Domain) -> Domain:
    """Undo `_ending`, unless some action has been seen to lose an episode."""
    if _LOST[0] in domain.changing:
        return domain
    actions = [
        replace(a, precondition=conjunction(c for c in conjuncts(a.precondition) if c != _GOING))
        for a in domain.actions
    ]
    predicates = {name: each for name, each in domain.predicates.items() if name != _LOST[0]}
    return replace(domain, predicates=predicates, actions=tuple(actions))


def _controls(env: Environment, domain: Domain, given: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return what each of the domain's actions is to the environment."""
    names, space = list(domain.alternatives), env.action_space
    if any(action.parameters and not action.effects for action in domain.actions):
        raise InputError("an environment's actions take no parameters", hint="declare them bare")
    if given is None:
        if not isinstance(space, gymnasium.spaces.Discrete) or space.n != len(names):
            cause = f"the domain has {len(names)} actions, but the action space is {space}"
            raise InputError(cause, hint="pass actions={NAME: what env.step takes, ...}")
        return {name: int(space.start) + place for place, name in enumerate(names)}
    controls = {name.lower(): action for name, action in given.items()}
    if missing := [name for name in names if name not in controls]:
        raise InputError(f"`actions` does not say what {missing[0]!r} is to the environment")
    for name in names if isinstance(space, gymnasium.spaces.Discrete) else ():
        if controls[name] not in space:
            raise InputError(f"{name!r} is {controls[name]!r}, not in the action space {space}")
    return {name: controls[name] for name in names}
