"""Domains and plans written in Python.

Every formula here is a string of PDDL, which the builder hands to the one reader. So the model is
the same as from a file, and text may stand wherever a formula does.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ifalcon.errors import InputError, Position
from ifalcon.model.domain import Domain
from ifalcon.model.logic import OBJECT
from ifalcon.pddl import parse_domain
from ifalcon.plans.fit import misfit
from ifalcon.plans.library import Library
from ifalcon.plans.text import parse_plans

type Parts = str | Iterable[str]
type Amount = str | float


class Formula(str):
    """A condition, an effect or a step. Join conditions with `&` and `|`, and negate with `~`."""

    def __and__(self, other: str) -> Formula:
        return Formula(_form("and", self, other))

    def __or__(self, other: str) -> Formula:
        return Formula(_form("or", self, other))

    def __rand__(self, other: str) -> Formula:
        return Formula(other) & self

    def __ror__(self, other: str) -> Formula:
        return Formula(other) | self

    def __invert__(self) -> Formula:
        return Formula(_form("not", self))

    def __bool__(self) -> bool:
        raise TypeError("a formula has no truth of its own: use &, | and ~ for and, or and not")


def _comparison(sign: str) -> Callable[[str, Amount], Formula]:
    return lambda left, right: Formula(_form(sign, left, right))


def _arithmetic(sign: str, order: int = 1) -> Callable[[str, Amount], Number]:
    return lambda own, other: Number(_form(sign, *(own, other)[::order]))


class Number(str):
    """A numeric function or expression. `==` compares the text, so a condition uses `equals`."""

    __lt__, __le__ = _comparison("<"), _comparison("<=")  # type: ignore[assignment]
    __gt__, __ge__ = _comparison(">"), _comparison(">=")  # type: ignore[assignment]
    __add__, __radd__ = _arithmetic("+"), _arithmetic("+", -1)
    __sub__, __rsub__ = _arithmetic("-"), _arithmetic("-", -1)
    __mul__, __rmul__ = _arithmetic("*"), _arithmetic("*", -1)  # type: ignore[assignment]
    __truediv__, __rtruediv__ = _arithmetic("/"), _arithmetic("/", -1)
    equals = _comparison("=")
    assign, increase, decrease = map(_comparison, ("assign", "increase", "decrease"))

    def __neg__(self) -> Number:
        return Number(_form("-", self))


class Var(str):
    """A typed variable."""

    kind: str


class Type(str):
    """A type. Calling it makes a variable: `room("a")` is `?a - room`."""

    def __call__(self, name: str) -> Var:
        variable = Var("?" + name.removeprefix("?"))
        variable.kind = self
        return variable


@dataclass(frozen=True, eq=False)
class Symbol[Made: str]:
    """A predicate, function or action. Call it with variables or the names of objects."""

    name: str
    made: type[Made]
    used: dict[str, str]  # The types of the variables that it has been called with.

    def __call__(self, *terms: str) -> Made:
        for term in terms:
            if isinstance(term, Var) and self.used.setdefault(term, term.kind) != term.kind:
                cause = f"{term} is used as both {self.used[term]} and {term.kind}"
                raise InputError(cause, hint="give one of the two variables another name")
        return self.made(_form(self.name, *terms))

    def __str__(self) -> str:
        return self.name


def achieve(*goal: str) -> Formula:
    """The step that posts a subgoal."""
    return Formula(_form("achieve", _all(goal)))


def same(one: str, other: str) -> Formula:
    return Formula(_form("=", one, other))


def exists(variables: Var | Iterable[Var], *body: str) -> Formula:
    return Formula(_form("exists", _typed(variables), _all(body)))


def forall(variables: Var | Iterable[Var], *body: str) -> Formula:
    """A condition or an effect for all values of some variables."""
    return Formula(_form("forall", _typed(variables), _all(body)))


def when(condition: Parts, *effects: str) -> Formula:
    return Formula(_form("when", _all(condition), _all(effects)))


class DomainBuilder:
    """Collects declarations, and gives the `Domain` and the `Library` that they make."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._sections: list[str] = []
        self._plans: list[tuple[str, str]] = []
        self._used: dict[str, str] = {}

    def type(self, name: str, parent: str = OBJECT) -> Type:
        self._sections.append(_form(":types", name, "-", parent))
        return Type(name)

    def constants(self, kind: str, *names: str) -> None:
        self._sections.append(_form(":constants", *names, "-", kind))

    def predicate(self, name: str, *parameters: str) -> Symbol[Formula]:
        """Declare a predicate. Each parameter is a variable, or just a type."""
        self._sections.append(_form(":predicates", _signature(name, parameters)))
        return Symbol(name, Formula, self._used)

    def function(self, name: str, *parameters: str) -> Symbol[Number]:
        self._sections.append(_form(":functions", _signature(name, parameters)))
        return Symbol(name, Number, self._used)

    def derived(self, name: str, *parameters: Var, holds: Parts) -> Symbol[Formula]:
        self._sections.append(_form(":derived", _signature(name, parameters), _all(holds)))
        return self.predicate(name, *parameters)

    def action(
        self,
        name: str,
        *parameters: Var,
        needs: Parts = (),
        effects: Parts = (),
        cost: Amount | None = None,
    ) -> Symbol[Formula]:
        """Declare an action. One with no effects may do anything, as its handler reports."""
        price = [] if cost is None else [_form("increase (total-cost)", cost)]
        keys = ":precondition", _all(needs), ":effect", _all([_all(effects), *price])
        self._sections.append(_form(":action", name, ":parameters", _typed(parameters), *keys))
        return Symbol(name, Formula, self._used)

    def plan(
        self, name: str, *, goal: Parts = (), when: Parts = (), body: Parts, utility: float = 1
    ) -> None:
        steps = _form(*_listed(body))
        keys = ":goal", _all(goal), ":when", _all(when), ":body", steps, ":utility", utility
        self._plans.append((name, " ".join(map(str, keys))))

    def domain(self) -> Domain:
        return self._read(parse_domain, [f"(define (domain {self.name})", *self._sections, ")"])

    def library(self) -> Library:
        forms = []
        for name, keys in self._plans:
            words = dict.fromkeys(keys.replace("(", " ").replace(")", " ").split())
            typed = [f"{word} - {self._used[word]}" for word in words if word in self._used]
            forms.append(_form(":plan", name, ":vars", _form(*typed), keys))
        plans, _ = self._read(parse_plans, forms)
        domain = self.domain()
        for plan in plans:
            if reason := misfit(plan, domain):
                raise InputError(f"plan '{plan.name}': {reason}")
        return Library(domain.name, plans)

    def _read[Read](self, parse: Callable[[str], Read], forms: list[str]) -> Read:
        """Name the declaration at fault, since its line is in no file."""
        try:
            return parse("\n".join(forms))
        except InputError as error:
            lines = [form for form in forms for _ in range(form.count("\n") + 1)]
            form = lines[error.position.line - 1] if error.position else ""
            where = Position(f"{self.name}, in {' '.join(form.split()[:2])} ...)")
            raise InputError(error.cause, where, error.hint) from None


def _form(*items: object) -> str:
    if any(isinstance(item, bool) for item in items):
        raise InputError("a formula holds True or False", hint="for ==, use .equals() or same()")
    return f"({' '.join(map(str, items))})"


def _listed(parts: Parts) -> list[str]:
    return [parts] if isinstance(parts, str | bool) else list(parts)


def _all(parts: Parts) -> str:
    return _form("and", *_listed(parts))


def _typed(variables: Parts) -> str:
    return _form(*(f"{v} - {v.kind}" if isinstance(v, Var) else v for v in _listed(variables)))


def _signature(name: str, parameters: Iterable[str]) -> str:
    named = (p if isinstance(p, Var) else Type(p)(f"x{k}") for k, p in enumerate(parameters, 1))
    return _form(name, _typed(named)[1:-1])
