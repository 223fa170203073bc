"""Plan selection by resonance.

With variables, a node's overlap with the input depends on the binding only through two counts:
the parts of its context that do not hold, and the parts of its goal that are not wanted. So the
network ranks each node once for each pair of counts that its vigilances admit, and a join then
looks for a binding with those counts. A node that has none is reset, and the next one competes.
"""

import random
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

from ifalcon.art.resonance import compete, least_overlap
from ifalcon.model.beliefs import Beliefs
from ifalcon.plans.catalogue import Candidate as Candidate
from ifalcon.plans.catalogue import Catalogue, Guards
from ifalcon.plans.desire import Agenda, Desire
from ifalcon.plans.fit import misfit
from ifalcon.plans.library import BELIEFS, CRITIC, DESIRES, Channels, Library
from ifalcon.plans.plan import GoalOrder
from ifalcon.plans.recipe import Values

type Ranking = list[list[Candidate]]
"""Groups of tied candidates, the most active first."""

FEW = 64
"""Up to this many plans for one kind of goal, a join for each is quicker than an index."""

_SHORTLISTS = 1024


class _Sieve(NamedTuple):
    """Stands for the ranking of many plans: that of the few whose guards hold."""

    fixed: list[Candidate]
    guards: list[Guards]
    rankings: dict[tuple[int, ...], Ranking]


class Selector:
    """Finds the plans that resonate with one agent's beliefs. All that it keeps is derived."""

    def __init__(self, library: Library, beliefs: Beliefs, rng: random.Random) -> None:
        self.library, self.beliefs, self.rng = library, beliefs, rng
        self._version = -1
        self._channels = library.channels
        self._catalogue = Catalogue(beliefs.domain)
        self._rankings: dict[Hashable, Ranking | _Sieve] = {}

    @property
    def orders(self) -> list[GoalOrder]:
        """The goal orders that fit the domain."""
        return [order for order in self.library.orders if not misfit(order, self.beliefs.domain)]

    def resonate(
        self, desire: Desire, agenda: Agenda | None = None, vigilance: float | None = None
    ) -> Iterator[tuple[Candidate, Iterator[Values]]]:
        """Yield the nodes in order of choice, each with its bindings, of which it may have none.

        Ties are drawn at random. `vigilance` overrides that of the desire field. Only plans with
        no goal answer an empty desire.
        """
        for group in self.ranking(desire, vigilance):
            for candidate in self.rng.sample(group, len(group)) if len(group) > 1 else group:
                _, _, recipe, unwanted, unmet = candidate
                if unwanted or unmet:
                    yield candidate, recipe.partial(desire, self.beliefs, unwanted, unmet)
                else:
                    yield candidate, recipe.exact(desire, agenda, self.beliefs)

    def ranking(self, desire: Desire, vigilance: float | None = None) -> Ranking:
        library = self.library
        if self._version != library.weights.version or self._channels is not library.channels:
            self._refresh()
        key = desire.kinds, len(desire.parts), vigilance
        ranking = self._rankings.get(key)
        if ranking is None:
            ranking = self._rankings[key] = self._rank(desire, vigilance)
        return ranking if isinstance(ranking, list) else self._sift(ranking, desire, vigilance)

    def usable(self) -> list[Candidate]:
        """Return the plans that fit the domain."""
        return Catalogue.of(self.library, self.beliefs.domain).usable

    def of_kind(self, kind: Hashable) -> list[Candidate]:
        """Return the usable plans whose goals begin with a kind of condition."""
        return Catalogue.of(self.library, self.beliefs.domain).by_kind.get(kind, [])

    def match_values(self, desire: Desire) -> list[float]:
        """Return the distinct matches that a plan's goal can have with a desire, highest first."""
        norm = self._input_norms(desire)[DESIRES]
        longest = max((len(candidate.plan.goal) for candidate in self.usable()), default=0)
        return [1 - unwanted / norm for unwanted in range(longest + 1)] if norm else []

    def _refresh(self) -> None:
        library = self.library
        self._version, self._channels = library.weights.version, library.channels
        self._catalogue = Catalogue.of(library, self.beliefs.domain)
        self._rankings.clear()

    def _rank(self, desire: Desire, vigilance: float | None) -> Ranking | _Sieve:
        catalogue = self._catalogue
        if any(self._slack(desire, self._with_vigilance(vigilance))):
            return self._compete(desire, vigilance, catalogue.usable)
        sieve = _Sieve([], [], {})
        for kind in desire.kinds or [None]:
            if len(candidates := catalogue.by_kind.get(kind, ())) > FEW:
                sieve.guards.append(catalogue.guards(kind))
            else:
                sieve.fixed.extend(candidates)
        return sieve if sieve.guards else self._compete(desire, vigilance, sieve.fixed)

    def _sift(self, sieve: _Sieve, desire: Desire, vigilance: float | None) -> Ranking:
        fixed, indexes, rankings = sieve
        nodes: list[int] = []
        for guards in indexes:
            nodes += guards.passing(desire, self.beliefs)
        ranking = rankings.get(key := tuple(nodes))
        if ranking is None:
            if len(rankings) == _SHORTLISTS:
                rankings.clear()
            found = [g.candidates[node] for g in indexes for node in nodes if node in g.candidates]
            ranking = rankings[key] = self._compete(desire, vigilance, fixed + found)
        return ranking

    def _with_vigilance(self, vigilance: float | None) -> Channels:
        channels = self._channels
        if vigilance is None:
            return channels
        return channels._replace(desires=replace(channels.desires, vigilance=vigilance))

    def _slack(self, desire: Desire, channels: Channels) -> list[int]:
        """Return how many parts of a context, and how many of a goal, the vigilances excuse."""
        norms = self._input_norms(desire)
        return [int(norms[k] - least_overlap(channels[k], norms[k])) for k in (BELIEFS, DESIRES)]

    def _input_norms(self, desire: Desire) -> tuple[int, int, int]:
        """Beliefs say something of every proposition; a desire, however long, of no more."""
        size = self.library.propositions
        return size, 2 * size - min(len(desire.parts), size), 1

    def _compete(
        self, desire: Desire, vigilance: float | None, candidates: Iterable[Candidate]
    ) -> Ranking:
        weights, norms = self.library.weights, self._input_norms(desire)
        channels = self._with_vigilance(vigilance)
        slack, entrants = self._slack(desire, channels), []
        for candidate in sorted(candidates, key=itemgetter(0)):
            node, plan, recipe, _, _ = candidate
            if bool(plan.goal) != bool(desire.parts):
                continue
            foreign = sum(kind not in desire.kinds for kind in recipe.kinds)
            for unwanted in range(foreign, min(len(plan.goal), slack[DESIRES]) + 1):
                weight_norms = [weights.norm(node, k) for k in (BELIEFS, DESIRES, CRITIC)]
                for unmet in range(min(len(plan.when), slack[BELIEFS]) + 1):
                    utility = self.library.utility(node)
                    overlaps = norms[BELIEFS] - unmet, norms[DESIRES] - unwanted, utility
                    entrant = candidate._replace(unwanted=unwanted, unmet=unmet)
                    entrants.append((entrant, overlaps, weight_norms))
        return compete(channels, entrants, norms)
