"""Plan selection by resonance.

With variables, a node's overlap with the input depends on the binding only through two counts:
the parts of its context that do not hold, and the parts of its goal that are not wanted. So the
network ranks each node once for each pair of counts that its vigilances admit, and a join then
looks for a binding with those counts. A node that has none is reset, and the next one competes.
"""

from __future__ import annotations

import random
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ifalcon.art.resonance import compete, least_overlap
from ifalcon.model.beliefs import Beliefs
from ifalcon.plans.desire import Agenda, Desire
from ifalcon.plans.fit import misfit
from ifalcon.plans.library import BELIEFS, CRITIC, DESIRES, Channels, Library
from ifalcon.plans.plan import Plan
from ifalcon.plans.recipe import Recipe, Values


class Candidate(NamedTuple):
    node: int
    plan: Plan
    recipe: Recipe
    unwanted: int = 0
    unmet: int = 0


class Selector:
    """Finds the plans that resonate with one agent's beliefs. All that it keeps is derived."""

    def __init__(self, library: Library, beliefs: Beliefs, rng: random.Random) -> None:
        self.library, self.beliefs, self.rng = library, beliefs, rng
        self.orders = [order for order in library.orders if not misfit(order, beliefs.domain)]
        self._version = -1
        self._channels = library.channels
        self._usable: list[Candidate] = []
        self._rankings: dict[Hashable, list[list[Candidate]]] = {}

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

    def ranking(self, desire: Desire, vigilance: float | None = None) -> list[list[Candidate]]:
        """Return the groups of tied candidates for a desire, the most active first."""
        library = self.library
        if self._version != library.weights.version or self._channels is not library.channels:
            self._read_library()
        key = desire.kinds, len(desire.parts), vigilance
        ranking = self._rankings.get(key)
        if ranking is None:
            channels = library.channels
            if vigilance is not None:
                channels = channels._replace(desires=replace(channels.desires, vigilance=vigilance))
            ranking = self._rankings[key] = self._compete(desire, channels)
        return ranking

    def usable(self) -> list[Candidate]:
        """Return the plans that fit the domain."""
        if self._version != self.library.weights.version:
            self._read_library()
        return self._usable

    def of_kind(self, kind: Hashable) -> list[Candidate]:
        return [each for each in self.usable() if kind in each.recipe.kinds]

    def match_values(self, desire: Desire) -> list[float]:
        """Return the distinct matches that a plan's goal can have with a desire, highest first."""
        norm = self._input_norms(desire)[DESIRES]
        longest = max((len(candidate.plan.goal) for candidate in self._usable), default=0)
        return [1 - unwanted / norm for unwanted in range(longest + 1)] if norm else []

    def _read_library(self) -> None:
        library = self.library
        self._version, self._channels = library.weights.version, library.channels
        plans = ((node, library.read(node)) for node in library.weights)
        self._usable = [
            Candidate(node, plan, Recipe.of(plan))
            for node, plan in plans
            if not misfit(plan, self.beliefs.domain)
        ]
        self._rankings.clear()

    def _input_norms(self, desire: Desire) -> tuple[int, int, int]:
        """Beliefs say something of every proposition; a desire, however long, of no more."""
        size = self.library.propositions
        return size, 2 * size - min(len(desire.parts), size), 1

    def _compete(self, desire: Desire, channels: Channels) -> list[list[Candidate]]:
        weights, norms = self.library.weights, self._input_norms(desire)
        slack = [int(norms[k] - least_overlap(channels[k], norms[k])) for k in (BELIEFS, DESIRES)]
        entrants = []
        for candidate in self._usable:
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
