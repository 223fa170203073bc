"""From unified-planning's model to ours, with no PDDL text between them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import Any

from unified_planning import model as up
from unified_planning.model import OperatorKind as Op
from unified_planning.plans import ActionInstance, SequentialPlan

from ifalcon.adapters.unified_planning.kinds import unsupported_features
from ifalcon.adapters.unified_planning.names import spell, spell_all
from ifalcon.errors import InputError
from ifalcon.model.domain import Action, Domain, Effect, GroundAction, Problem, Update
from ifalcon.model.logic import (
    FALSE,
    OBJECT,
    TRUE,
    And,
    Arithmetic,
    Atom,
    Comparison,
    Condition,
    Exists,
    Expression,
    Fluent,
    ForAll,
    Literal,
    Or,
    Variable,
    conjunction,
    negate,
)
from ifalcon.pddl.syntax import MAX_DEPTH

_SIGNS = {Op.PLUS: "+", Op.MINUS: "-", Op.TIMES: "*", Op.DIV: "/"}
_COMPARISONS = {Op.LE: "<=", Op.LT: "<", Op.EQUALS: "="}
_LARGEST_WHOLE = 2**53  # Up to here, floats count exactly.
_LARGEST = 10**308
_MAX_DEFAULTS = 5_000_000  # Values that one fluent's default may stand for.


def convert(problem: up.Problem, domain: str = "domain") -> Problem:
    """Return a problem for `ifalcon.learn` or an `Agent`. Its domain is given the name `domain`."""
    return Translation(problem, spell(domain)).problem


class Translation:
    """A problem in our model, and the way back for its plans.

    It is `exact` unless rounding, or effects that meet on one number, may set the two apart.
    """

    def __init__(self, source: Any, domain: str) -> None:
        if features := unsupported_features(kind := source.kind):
            raise InputError(f"these features are not supported: {', '.join(features)}")
        self.source = source
        self.numeric: bool = kind.has_int_fluents() or kind.has_real_fluents()
        self._doubtful = False
        self._types = _type_names(source.user_types)
        self._objects = spell_all(source.all_objects)
        self._fluents = spell_all(source.fluents)
        self._actions = spell_all(source.actions)
        self._variables: dict[Any, str] = {}
        self._mentioned: dict[Any, None] = {}
        self._static = source.get_static_fluents()
        goal = conjunction(map(self._condition, source.goals))  # It may bring in a type.
        self._mentioned.clear()  # Only the objects that actions name are the domain's.
        model = self._domain(domain)
        facts, values = self._initial_state()
        objects = self._typed(self._objects)
        self.problem = Problem(spell(source.name or "problem"), model, objects, facts, goal, values)

    @property
    def exact(self) -> bool:
        return not (self.numeric and self._doubtful)

    def plan(self, steps: Iterable[GroundAction]) -> SequentialPlan:
        """Return steps as a plan over the source's own actions and objects."""
        actions = {name: action for action, name in self._actions.items()}
        objects = {name: each for each, name in self._objects.items()}
        instances = [
            ActionInstance(actions[step.action.name], [objects[name] for name in step.arguments])
            for step in steps
        ]
        return SequentialPlan(instances, self.source.environment)

    def _domain(self, name: str) -> Domain:
        predicates: dict[str, tuple[Variable, ...]] = {}
        functions: dict[str, tuple[Variable, ...]] = {}
        for fluent, spelling in self._fluents.items():
            self._variables.clear()
            declared = predicates if fluent.type.is_bool_type() else functions
            declared[spelling] = self._declare(fluent.signature)
        actions = tuple(map(self._action, self._actions))
        types = {
            spelling: (self._types.get(kind.father, OBJECT),)
            for kind, spelling in self._types.items()
            if spelling != OBJECT
        }
        return Domain(name, types, self._typed(self._mentioned), predicates, functions, actions)

    def _typed(self, objects: Iterable[Any]) -> dict[str, tuple[str, ...]]:
        return {self._objects[each]: (self._types[each.type],) for each in objects}

    def _initial_state(self) -> tuple[tuple[Atom, ...], dict[Atom, float]]:
        # `initial_values` would list every false fact, of which there may be billions.
        state: dict[Atom, Any] = {}
        for fluent, default in self.source.fluents_defaults.items():
            if not default.is_false():
                ranges = [self._typed(self.source.objects(p.type)) for p in fluent.signature]
                if prod(map(len, ranges)) > _MAX_DEFAULTS:
                    cause = f"the default of {fluent.name!r} fills over {_MAX_DEFAULTS:,} values"
                    raise InputError(cause, hint="drop it, and set the values that are needed")
                state |= dict.fromkeys(product([self._fluents[fluent]], *ranges), default)
        for node, value in self.source.explicit_initial_values.items():
            if not value.is_false():
                state[self._atom(node)] = value
            elif not self.source.fluents_defaults.get(node.fluent(), value).is_false():
                del state[self._atom(node)]
        facts = tuple(atom for atom, value in state.items() if value.is_true())
        numbers = ((atom, value) for atom, value in state.items() if not value.is_true())
        return facts, {atom: self._number(value) for atom, value in numbers}

    def _action(self, action: Any) -> Action:
        self._variables.clear()
        parameters = self._declare(action.parameters)
        needs = [*map(self._condition, action.preconditions)]
        effects: list[Effect] = []
        for effect in action.effects:
            effects += self._effects(effect)
            needs += self._bounds(effect.fluent.type, effects[-1])
        updated = [e.change.atom[0] for e in effects if isinstance(e.change, Update)]
        self._doubtful |= len(set(updated)) < len(updated)
        name, cost = self._actions[action], self._cost(action)
        return Action(name, parameters, conjunction(needs), tuple(effects), cost)

    def _effects(self, effect: Any) -> Iterator[Effect]:
        variables = self._declare(effect.forall)
        atom, when = self._atom(effect.fluent), self._condition(effect.condition)
        if not effect.fluent.type.is_bool_type():
            change = "increase" if effect.is_increase() else "decrease"
            operator = "assign" if effect.is_assignment() else change
            self._doubtful |= any(variable.name not in atom for variable in variables)
            self._doubtful |= self._may_soar(effect)
            yield Effect(Update(operator, atom, self._expression(effect.value)), when, variables)
            return
        value = self._condition(effect.value)
        for positive, case in ((True, value), (False, negate(value))):
            if case != FALSE:
                yield Effect(Literal(atom, positive), conjunction((when, case)), variables)

    def _may_soar(self, effect: Any) -> bool:
        """Numbers that feed on each other can outgrow a float's digits in a few steps."""
        kind = effect.fluent.type
        sources = self.source.environment.free_vars_extractor.get(effect.value)
        unbounded = None in (kind.lower_bound, kind.upper_bound)
        return unbounded and any(each.fluent() not in self._static for each in sources)

    def _bounds(self, kind: Any, effect: Effect) -> Iterator[Condition]:
        """Yield the preconditions that keep a number within the bounds of its type."""
        if not isinstance(update := effect.change, Update):
            return
        sign = {"increase": "+", "decrease": "-"}.get(update.operator)
        result = Arithmetic(sign, Fluent(update.atom), update.value) if sign else update.value
        for operator, bound in ((">=", kind.lower_bound), ("<=", kind.upper_bound)):
            if bound is not None:
                need: Condition = Comparison(operator, result, self._float(bound))
                need = need if effect.condition == TRUE else Or((negate(effect.condition), need))
                yield ForAll(effect.variables, need) if effect.variables else need

    def _cost(self, action: Any) -> Expression:
        for metric in self.source.quality_metrics:
            if metric.is_minimize_action_costs():
                stated = metric.get_action_cost(action)
                cost = 0 if stated is None else self._expression(stated)
                if isinstance(cost, int | float) and cost < 0:
                    raise InputError(f"the action {action.name!r} has a negative cost")
                return cost
        return 1

    def _declare(self, variables: Iterable[Any]) -> tuple[Variable, ...]:
        return tuple(Variable(self._variable(each), (self._type(each.type),)) for each in variables)

    def _type(self, kind: Any) -> str:
        """A problem does not list a type that only a quantifier uses."""
        if kind not in self._types:
            self._types[kind] = spell(kind.name, {OBJECT, *self._types.values()})
        return self._types[kind]

    def _variable(self, variable: Any) -> str:
        if variable not in self._variables:
            self._variables[variable] = spell(variable.name, self._variables.values())
        return f"?{self._variables[variable]}"

    def _term(self, node: Any) -> str:
        if node.is_object_exp():
            self._mentioned[node.object()] = None
            return _name(self._objects, node.object())
        return self._variable(node.parameter() if node.is_parameter_exp() else node.variable())

    def _atom(self, node: Any) -> Atom:
        return (_name(self._fluents, node.fluent()), *map(self._term, node.args))

    def _condition(self, node: Any, depth: int = 0) -> Condition:
        def parts() -> tuple[Condition, ...]:
            return tuple(self._condition(each, depth + 1) for each in _operands(node, depth))

        match node.node_type:
            case Op.FLUENT_EXP:
                return Literal(self._atom(node))
            case Op.BOOL_CONSTANT:
                return TRUE if node.is_true() else FALSE
            case Op.AND:
                return And(parts())
            case Op.OR:
                return Or(parts())
            case Op.NOT:
                return negate(*parts())
            case Op.IMPLIES:
                premise, conclusion = parts()
                return Or((negate(premise), conclusion))
            case Op.IFF:
                both = parts()
                return Or((And(both), negate(Or(both))))
            case Op.EXISTS:
                return Exists(self._declare(node.variables()), *parts())
            case Op.FORALL:
                return ForAll(self._declare(node.variables()), *parts())
            case Op.EQUALS if node.arg(0).type.is_user_type():
                return Literal(("=", *map(self._term, node.args)))
        left, right = (self._expression(each, depth + 1) for each in node.args)
        return Comparison(_COMPARISONS[node.node_type], left, right)

    def _expression(self, node: Any, depth: int = 0) -> Expression:
        if node.is_fluent_exp():
            return Fluent(self._atom(node))
        if node.is_constant():
            return self._number(node)
        self._doubtful |= node.is_div()
        operands = [self._expression(each, depth + 1) for each in _operands(node, depth)]
        return _balanced(_SIGNS[node.node_type], operands)

    def _number(self, node: Any) -> float:
        return self._float(node.constant_value())

    def _float(self, number: Any) -> float:
        if abs(number) > _LARGEST:
            raise InputError("a number is too large for floating point")
        whole = number % 1 == 0 and abs(number) < _LARGEST_WHOLE
        self._doubtful |= not whole
        return int(number) if whole else float(number)


def _name(names: dict[Any, str], thing: Any) -> str:
    if thing not in names:
        raise InputError(f"{thing.name!r} is used, but was never added to the problem")
    return names[thing]


def _type_names(types: Sequence[Any]) -> dict[Any, str]:
    """There, `object` is a type like any other. It is ours only if it is above all the rest."""
    roots = [kind for kind in types if kind.father is None]
    universal = len(roots) == 1 and roots[0].name.lower() == OBJECT
    return spell_all(types, [OBJECT]) | ({roots[0]: OBJECT} if universal else {})


def _operands(node: Any, depth: int) -> Iterator[Any]:
    """Yield a node's arguments, flattening the long chains that loops and `sum` build."""
    if depth > MAX_DEPTH:
        raise InputError(f"an expression is nested more than {MAX_DEPTH} levels deep")
    chains = node.node_type in (Op.AND, Op.OR, Op.PLUS, Op.TIMES)
    stack = [*reversed(node.args)]
    while stack:
        if (each := stack.pop()).node_type is node.node_type and chains:
            stack += reversed(each.args)
        else:
            yield each


def _balanced(sign: str, operands: Sequence[Expression]) -> Expression:
    if len(operands) == 1:
        return operands[0]
    half = len(operands) // 2
    return Arithmetic(sign, _balanced(sign, operands[:half]), _balanced(sign, operands[half:]))
