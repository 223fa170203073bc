"""Keeping derived facts current."""

from collections.abc import Sequence

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import Axiom
from ifalcon.model.logic import Literal, leaves
from ifalcon.model.matching import Query

type Changes = set[tuple[str, bool]]
"""Predicates, each with the truth value that some of its atoms may have taken."""


class Stratum:
    """Axioms that read one another's heads only unnegated, so that one fixpoint decides them."""

    def __init__(self, axioms: Sequence[Axiom], beliefs: Beliefs) -> None:
        self._beliefs = beliefs
        self._rules = [(a.predicate, Query(a.body, sought=a.parameters)) for a in axioms]
        read = [leaf for axiom in axioms for leaf in leaves(axiom.body)]
        self._helpful = {(leaf.atom[0], leaf.positive) for leaf in read if type(leaf) is Literal}
        self._harmful = {(predicate, not positive) for predicate, positive in self._helpful}
        self._numeric = any(type(leaf) is not Literal for leaf in read)

    def derive(self) -> None:
        for predicate, _ in self._rules:
            for atom in list(self._beliefs.facts.table(predicate)):
                self._beliefs.discard(atom)
        self._extend()

    def follow(self, changes: Changes, numeric: bool) -> Changes:
        """Catch up with an action's changes, and return the changes that follow from them."""
        if changes & self._harmful or (numeric and self._numeric):
            self.derive()
            return {(predicate, truth) for predicate, _ in self._rules for truth in (False, True)}
        return self._extend() if changes & self._helpful else set()

    def _extend(self) -> Changes:
        beliefs = self._beliefs
        changes: Changes = set()
        while news := [
            atom
            for predicate, query in self._rules
            for values in query.over(beliefs)()
            if (atom := (predicate, *values)) not in beliefs.facts
        ]:
            for atom in news:
                beliefs.add(atom)
                changes.add((atom[0], True))
        return changes
