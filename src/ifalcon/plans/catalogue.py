"""What is derived from a library for selection: its plans read out, and an index to them.

The index never changes which plan wins. It only spares the competition the nodes that one look at
the beliefs shows would be reset.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ifalcon.model.beliefs import Beliefs, Index
from ifalcon.model.domain import Domain
from ifalcon.model.logic import (
    Atom,
    Comparison,
    Condition,
    Fluent,
    Literal,
    free_variables,
    is_variable,
)
from ifalcon.plans.desire import Desire
from ifalcon.plans.fit import misfit
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Plan
from ifalcon.plans.recipe import Recipe

_MIRRORED = {"<": ">", "<=": ">=", "=": "=", ">=": "<=", ">": "<"}


class Candidate(NamedTuple):
    node: int
    plan: Plan  # As it was first read; the library has its present utility.
    recipe: Recipe
    unwanted: int = 0
    unmet: int = 0


class Catalogue:
    """The plans that fit a domain. All who use one library in one domain share it."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.usable: list[Candidate] = []
        self.by_kind: dict[Hashable, list[Candidate]] = {}  # By first goal; None has the rest.
        self._read: dict[int, Candidate | None] = {}
        self._guards: dict[Hashable, Guards] = {}
        self._revision = 0

    @staticmethod
    def of(library: Library, domain: Domain) -> Catalogue:
        """Return the catalogue, up to date."""
        catalogue: Catalogue | None = library.derived.get(domain)
        if catalogue is None:
            catalogue = library.derived[domain] = Catalogue(domain)
        if catalogue._revision != library.revision:
            catalogue._update(library)
        return catalogue

    def guards(self, kind: Hashable) -> Guards:
        if kind not in self._guards:
            self._guards[kind] = Guards(self.by_kind[kind], (self, kind))
        return self._guards[kind]

    def _update(self, library: Library) -> None:
        known = self._read
        if len(known.keys() ^ set(library.weights)) != library.revision - self._revision:
            known = {}  # More has happened than plans coming and going.
        self._read = {
            node: known[node] if node in known else self._candidate(node, library.read(node))
            for node in library.weights
        }
        self._revision, self._guards, self.by_kind = library.revision, {}, {}
        self.usable = [candidate for candidate in self._read.values() if candidate]
        for candidate in self.usable:
            self.by_kind.setdefault(next(iter(candidate.recipe.kinds), None), []).append(candidate)

    def _candidate(self, node: int, plan: Plan) -> Candidate | None:
        return None if misfit(plan, self.domain) else Candidate(node, plan, Recipe.of(plan))


class _Fact(NamedTuple):
    """Some fact of a predicate must have these objects at these places."""

    predicate: str
    places: tuple[int, ...]
    objects: tuple[str, ...]


class _Bound(NamedTuple):
    function: Atom
    side: str  # "=", or "<" or ">" whether strict or not.
    number: float


type _Guard = _Fact | _Bound | Literal  # A literal is a ground goal, which must be wanted.


class Guards:
    """Files each of many plans under the rarest thing that it needs."""

    def __init__(self, candidates: Sequence[Candidate], name: Hashable) -> None:
        self.name = name
        needs = [list(_guards(candidate.plan)) for candidate in candidates]
        counts = Counter(guard for guards in needs for guard in guards)
        filed: dict[_Guard | None, list[int]] = defaultdict(list)
        for candidate, guards in zip(candidates, needs, strict=True):
            rarest = min(guards, key=lambda g: (counts[g], isinstance(g, _Bound)), default=None)
            filed[rarest].append(candidate.node)
        self.candidates = {candidate.node: candidate for candidate in candidates}
        self._unguarded = filed.pop(None, [])
        self._filed = dict(filed)
        self._shapes = list(dict.fromkeys(g[:2] for g in filed if isinstance(g, _Fact)))
        self._has_goals = any(isinstance(guard, Literal) for guard in filed)
        self._scales: dict[tuple[Atom, str], tuple[list[float], list[int]]] = {}
        for bound in sorted(guard for guard in filed if isinstance(guard, _Bound)):
            numbers, nodes = self._scales.setdefault(bound[:2], ([], []))
            numbers += [bound.number] * len(filed[bound])
            nodes += filed[bound]

    def passing(self, desire: Desire, beliefs: Beliefs) -> list[int]:
        """Return the nodes whose guards hold, in no particular order."""
        nodes, filed = self._unguarded[:], self._filed
        watched = beliefs.compiled.get(self.name)
        for guard in watched[1] if watched and watched[0] is self else self._watch(beliefs):
            nodes += filed.get(guard, ())
        for (function, side), (numbers, bounded) in self._scales.items():
            if (value := beliefs.values.get(function)) is not None:
                first = 0 if side == ">" else bisect_left(numbers, value)
                nodes += bounded[first : None if side == "<" else bisect_right(numbers, value)]
        if self._has_goals:
            for part in dict.fromkeys(desire.parts):
                nodes += filed.get(part, ()) if isinstance(part, Literal) else ()
        return nodes

    def _watch(self, beliefs: Beliefs) -> Index:
        """Have the beliefs keep their facts indexed by the guard that each meets."""
        met: Index = {}
        for predicate, places in self._shapes:
            key = partial(self._guard_met, places)
            beliefs.facts.classify(predicate, (self.name, places), key, met)
        beliefs.compiled[self.name] = self, met
        return met

    def _guard_met(self, places: tuple[int, ...], atom: Atom) -> Hashable:
        """Facts that meet none are lumped together, under a key that is no guard."""
        guard = _Fact(atom[0], places, tuple([atom[place] for place in places]))
        return guard if guard in self._filed else places


def _guards(plan: Plan) -> Iterator[_Guard]:
    for part in plan.goal:
        if isinstance(part, Literal) and not free_variables(part):
            yield part
    yield from filter(None, map(_guard, plan.when))


def _guard(part: Condition) -> _Guard | None:
    match part:
        case Literal(atom, True) if atom[0] != "=":
            places = tuple(k for k, term in enumerate(atom) if k and not is_variable(term))
            return _Fact(atom[0], places, tuple(atom[place] for place in places))
        case Comparison(sign, int() | float() as number, Fluent() as fluent) if sign != "!=":
            return _guard(Comparison(_MIRRORED[sign], fluent, number))
        case Comparison(sign, Fluent(atom), int() | float() as number) if sign != "!=":
            return None if any(map(is_variable, atom)) else _Bound(atom, sign[0], number)
    return None
