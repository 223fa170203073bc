"""Demonstrations from states and actions alone. The action model is learned from them first."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ifalcon.errors import InputError, Position
from ifalcon.learning.action_models import ActionModel
from ifalcon.learning.demonstrations import Demonstration
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import Action, Domain, Problem
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import OBJECT, Atom, Literal, Variable, conjunction, is_variable, show
from ifalcon.pddl import parse_condition, parse_plan
from ifalcon.pddl.plans import as_steps

type Atoms = str | Iterable[str | Atom]
"""Text such as `(on a b) (clear a)`, or the atoms one by one."""


class StateTrace(NamedTuple):
    """What someone did, and every fact that held before the first action and after each.

    The `goal` is a condition; without one, it is all that came true. `objects` maps types to
    names. An action that changed nothing counts as having failed.
    """

    states: Sequence[Atoms]
    actions: Atoms
    goal: str | None = None
    objects: Mapping[str, Iterable[str]] | None = None


class _Course(NamedTuple):
    """A trace, read and checked."""

    name: str
    states: list[list[Atom]]
    actions: list[Atom]
    objects: dict[str, tuple[str, ...]]
    goal: str | None


def demonstrations_from_states(
    traces: Iterable[StateTrace], name: str = "observed"
) -> tuple[Domain, list[Demonstration]]:
    """Return a domain called `name` that is learned from the traces, and them as its solutions."""
    courses = [_read(trace, f"trace {number}") for number, trace in enumerate(traces, 1)]
    model = ActionModel(_vocabulary(name.lower(), courses))
    for _, states, actions, *_ in courses:
        for before, action, after in zip(states, actions, states[1:], strict=False):
            model.observe(before, action, after)
    domain = model.domain()
    return domain, [_demonstration(course, domain) for course in courses]


def _read(trace: StateTrace, name: str) -> _Course:
    actions = _atoms(trace.actions, f"{name}, actions")
    states = [sorted(set(_atoms(s, f"{name}, state {n}"))) for n, s in enumerate(trace.states)]
    if len(states) != len(actions) + 1:
        cause = f"there are {len(actions)} actions and {len(states)} states"
        raise InputError(cause, Position(name), "give the first state, and one after each action")
    objects: dict[str, tuple[str, ...]] = {}
    for kind, names in (trace.objects or {}).items():
        for each in names.split() if isinstance(names, str) else names:
            objects[each.lower()] = (*objects.get(each.lower(), ()), kind.lower())
    for term in (term for atoms in (*states, actions) for atom in atoms for term in atom[1:]):
        if is_variable(term):
            raise InputError(f"{term} is a variable", Position(name), "name an object")
        objects.setdefault(term, (OBJECT,))
    return _Course(name, states, actions, objects, trace.goal)


def _atoms(atoms: Atoms, source: str) -> list[Atom]:
    # By way of text, which refuses a name that PDDL could not hold.
    text = "\n".join(show(step.atom) for step in as_steps(atoms, source))
    return [step.atom for step in parse_plan(text, source)]


def _vocabulary(name: str, courses: Sequence[_Course]) -> Domain:
    """Each parameter takes the types that were seen in its place."""
    predicates: dict[str, list[set[str]]] = {}
    actions: dict[str, list[set[str]]] = {}
    for course in courses:
        facts = sorted({atom for state in course.states for atom in state})
        for table, atoms in ((predicates, facts), (actions, course.actions)):
            for head, *terms in atoms:
                places = table.setdefault(head, [set() for _ in terms])
                if len(places) != len(terms):
                    cause = f"'{head}' has {len(terms)} arguments here, and {len(places)} before"
                    raise InputError(cause, Position(course.name))
                for types, term in zip(places, terms, strict=True):
                    types.update(course.objects[term])
    kinds = {kind for course in courses for types in course.objects.values() for kind in types}
    return Domain(
        name,
        types=dict.fromkeys(sorted(kinds - {OBJECT}), (OBJECT,)),
        predicates={head: _parameters(places) for head, places in predicates.items()},
        actions=tuple(Action(head, _parameters(places)) for head, places in actions.items()),
    )


def _parameters(places: Sequence[set[str]]) -> tuple[Variable, ...]:
    return tuple(
        Variable(f"?x{number}", (OBJECT,) if OBJECT in types else tuple(sorted(types)))
        for number, types in enumerate(places, 1)
    )


def _demonstration(course: _Course, domain: Domain) -> Demonstration:
    name, states, actions, objects, text = course
    if text is None:
        goal = conjunction(Literal(atom) for atom in states[-1] if atom not in states[0])
    else:
        try:
            goal = parse_condition(text, domain, objects)
        except InputError as error:
            raise InputError(error.cause, Position(f"{name}, goal"), error.hint) from None
    problem = Problem(name, domain, objects, tuple(states[0]), goal)
    dynamics = Dynamics(Beliefs.of(problem))
    steps = [
        _take(dynamics, action, set(after))
        for before, action, after in zip(states, actions, states[1:], strict=False)
        if before != after
    ]
    return Demonstration(problem, steps)


def _take(dynamics: Dynamics, action: Atom, after: set[Atom]) -> Atom:
    """Return an action with the further objects that its rule names, and go on to the next state.

    If no rule leads there, the action is returned as it is, for the learner to judge.
    """
    beliefs = dynamics.beliefs
    before = set(beliefs.facts)
    rules = beliefs.domain.alternatives.get(action[0], ())
    patterns = ((*action, *rule.variables[len(action) - 1 :]) for rule in rules)
    for step in [step for pattern in patterns for step in dynamics.instances(pattern)]:
        deletes, adds = dynamics.changes(step)
        if before.difference(deletes).union(adds) == after:
            action = step.atom
            break
    for atom in before - after:
        beliefs.discard(atom)
    for atom in sorted(after - before):
        beliefs.add(atom)
    return action
