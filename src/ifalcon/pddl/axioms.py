"""Derived predicates, sorted into strata."""

from collections.abc import Sequence

from ifalcon.model.domain import Axiom
from ifalcon.model.logic import Literal, leaves
from ifalcon.pddl.formulas import Scope
from ifalcon.pddl.syntax import Form, quote


def read_strata(forms: Sequence[Form], scope: Scope) -> tuple[tuple[Axiom, ...], ...]:
    """Return the `(:derived ...)` rules, each in the lowest stratum that it can have."""
    axioms = [_axiom(form, scope) for form in forms]
    levels = dict.fromkeys((axiom.predicate for axiom in axioms), 0)
    uses = [
        (form, axiom.predicate, leaf.atom[0], int(not leaf.positive))
        for form, axiom in zip(forms, axioms, strict=True)
        for leaf in leaves(axiom.body)
        if isinstance(leaf, Literal) and leaf.atom[0] in levels
    ]
    settled = False
    while not settled:
        settled = True
        for form, user, used, step in uses:
            if levels[user] < levels[used] + step:
                levels[user], settled = levels[used] + step, False
                if levels[user] >= len(levels):
                    cause = f"{quote(user)} rests on a predicate derived from its own negation"
                    raise form.error(cause, "no cycle of derived predicates may pass a 'not'")
    return tuple(
        tuple(axiom for axiom in axioms if levels[axiom.predicate] == level)
        for level in sorted(set(levels.values()))
    )


def _axiom(form: Form, scope: Scope) -> Axiom:
    match form:
        case [_, Form([str(), *_]) as head, Form() as body]:
            parameters, scope = scope.bind(head, 1)
            atom = head.holding(head.head)
            atom += [parameter.name for parameter in parameters]
            return Axiom(scope.fact(atom)[0], parameters, scope.condition(body))
    raise form.expected("(:derived (PREDICATE ?x ...) CONDITION)", form)
