"""Small random problems that use the whole language, and a plain search to judge by."""

import heapq
import itertools
import math
import random

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import Action, Axiom, Domain, Effect, Problem, Update
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import (
    FALSE,
    TRUE,
    And,
    Arithmetic,
    Comparison,
    Exists,
    Fluent,
    ForAll,
    Literal,
    Or,
    Variable,
)

OBJECTS = {"a": ("red",), "b": ("blue",), "c": ("navy",)}
TYPES = [("object",), ("object",), ("blue",), ("red", "navy"), ("void",)]
BASIC = {"p": 0, "q": 0, "r": 1, "s": 1, "t": 2}
STATIC = {"link": 2}
DERIVED = {"d": 1, "e": 1}


class _Writer:
    def __init__(self, seed, adl, derived, numeric):
        self.rng = random.Random(seed)
        self.adl, self.numeric = adl, numeric
        self.readable = BASIC | STATIC | (DERIVED if derived else {})

    def variable(self, name):
        return Variable(name, self.rng.choices(TYPES, [5, 5, 4, 4, 1])[0])

    def atom(self, arities, scope):
        name = self.rng.choice(list(arities))
        return (name, *self.rng.choices([*scope * 3, *OBJECTS], k=arities[name]))

    def expression(self, scope):
        fluent = Fluent(self.atom({"level": 1, "size": 1, "fuel": 0}, scope))
        operator = self.rng.choice("+-*/")
        return self.rng.choice([1, 2, fluent, Arithmetic(operator, fluent, self.rng.randrange(3))])

    def condition(self, scope, depth, arities=None, positive=()):
        """`positive` names predicates that may stand only unnegated."""
        rng, arities = self.rng, arities or self.readable
        kind = rng.randrange(8) if depth and self.adl else 7
        if kind < 2:
            parts = [self.condition(scope, depth - 1, arities, positive) for _ in range(2)]
            return (And, Or)[kind](tuple(parts))
        if kind < 4:
            variable = self.variable(rng.choice(["?u", "?v", "?x"]))  # May hide an outer one.
            body = self.condition([*scope, variable.name], depth - 1, arities, positive)
            return (Exists, ForAll)[kind - 2]((variable,), body)
        if self.numeric and rng.random() < 0.2:
            operator = rng.choice(["<", "<=", "=", "!=", ">=", ">"])
            return Comparison(operator, self.expression(scope), self.expression(scope))
        atom = self.atom(arities | {"=": 2} if rng.random() < 0.3 else arities, scope)
        return Literal(atom, atom[0] in positive or rng.random() < 0.65)

    def effect(self, scope):
        rng = self.rng
        variables = (self.variable("?w"),) if self.adl and rng.random() < 0.2 else ()
        scope = [*scope, *(variable.name for variable in variables)]
        condition = self.condition(scope, 1) if self.adl and rng.random() < 0.3 else TRUE
        if self.numeric and not variables and rng.random() < 0.2:
            operator = rng.choice(["assign", "increase", "decrease", "scale-up", "scale-down"])
            atom = self.atom({"level": 1, "fuel": 0}, scope)
            return Effect(Update(operator, atom, self.expression(scope)), condition)
        return Effect(Literal(self.atom(BASIC, scope), rng.random() < 0.6), condition, variables)

    def action(self):
        rng = self.rng
        parameters = tuple(map(self.variable, ["?x", "?y"][: rng.randrange(3)]))
        scope = [parameter.name for parameter in parameters]
        needs = And(tuple(self.condition(scope, 2) for _ in range(rng.randint(1, 2))))
        effects = tuple(self.effect(scope) for _ in range(rng.randint(1, 3)))
        name = f"act{len(parameters)}{rng.choice('xyz')}"  # Names repeat: they are alternatives.
        return Action(name, parameters, needs, effects, rng.choice([0, 1, 1, 2, 5]))

    def strata(self):
        strata, arities = [], BASIC | STATIC
        for name in (name for name in DERIVED if name in self.readable):
            arities = arities | {name: 1}
            bodies = [self.condition(["?x"], 2, arities, [name]) for _ in range(2)]
            strata.append(tuple(Axiom(name, (self.variable("?x"),), body) for body in bodies))
        return tuple(strata)


def ground_atoms(arities):
    return [
        (name, *terms)
        for name, arity in arities.items()
        for terms in itertools.product(OBJECTS, repeat=arity)
    ]


def random_problem(seed, *, adl=True, derived=True, numeric=False):
    """Return a problem with three objects. With numbers, its states may be endless."""
    writer = _Writer(seed, adl, derived, numeric)
    rng = writer.rng

    def declared(arities):
        return {name: (Variable("?x"), Variable("?y"))[:n] for name, n in arities.items()}

    functions = {"level": 1, "size": 1, "fuel": 0} if numeric else {}
    domain = Domain(
        f"random-{seed}",
        {"red": ("object",), "blue": ("object",), "navy": ("blue",), "void": ("object",)},
        OBJECTS,
        declared(writer.readable),
        declared(functions),
        tuple(writer.action() for _ in range(rng.randint(5, 9))),
        writer.strata(),
    )
    facts = tuple(atom for atom in ground_atoms(BASIC | STATIC) if rng.random() < 0.35)
    values = {atom: rng.randrange(4) for atom in ground_atoms(functions) if rng.random() < 0.85}
    start = Dynamics(Beliefs.of(Problem("start", domain, OBJECTS, facts, TRUE, values)))
    goals = [goal for _ in range(60) if not start.holds(goal := writer.condition([], 1))]
    for _ in range(rng.choice([0, 8, 8, 20])):  # Most goals are what a random walk made true.
        if options := start.options():
            start.apply(rng.choice(options))
    goals = [goal for goal in goals if start.holds(goal)] or goals[:1]
    goal = And(tuple(goals[: rng.randint(1, 5)]))
    return Problem("random", domain, OBJECTS, facts, goal, values)


def random_condition(seed, scope=(), **features):
    """Return a condition on the variables in `scope`, for the problems of `random_problem`."""
    features = {"adl": True, "derived": True, "numeric": False} | features
    return _Writer(f"condition {seed}", **features).condition(scope, 1)


def least_cost(beliefs, goal, forbidden=FALSE, limit=300):
    """Return the cost of the cheapest plan: infinite if none exists, None after `limit` states."""
    dynamics = Dynamics(beliefs := beliefs.copy())
    start, order = beliefs.mark(), itertools.count()

    def state():
        values = frozenset(beliefs.values.items())
        return frozenset(beliefs.facts), frozenset(beliefs.unknown), values

    frontier, best = [(0, 0, ())], {state(): 0}
    while frontier and len(best) < limit:
        cost, _, path = heapq.heappop(frontier)
        beliefs.undo(start)
        for step in path:
            dynamics.apply(step)
        if dynamics.holds(goal):
            return cost
        here = beliefs.mark()
        for step in dynamics.options():
            total = cost + dynamics.cost(step)
            dynamics.apply(step)
            if total < best.get(key := state(), math.inf) and not dynamics.holds(forbidden):
                best[key] = total
                heapq.heappush(frontier, (total, next(order), (*path, step)))
            beliefs.undo(here)
    return None if frontier else math.inf


def cost_if_valid(beliefs, steps, goal, forbidden=FALSE):
    """Return a plan's cost, or None if it fails."""
    dynamics, cost = Dynamics(beliefs.copy()), 0
    for step in steps:
        if not dynamics.applicable(step):
            return None
        cost += dynamics.cost(step)
        dynamics.apply(step)
        if dynamics.holds(forbidden):
            return None
    return cost if dynamics.holds(goal) else None
