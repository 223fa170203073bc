"""A problem in a simulated world, to be tried with plans as often as need be."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ifalcon.agent.cycle import Cycle, Improviser
from ifalcon.agent.improvisers import WITHOUT_SEARCH
from ifalcon.agent.profile import Profile
from ifalcon.agent.world import Rehearsal
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import Problem
from ifalcon.model.logic import And, Atom, Literal
from ifalcon.model.parts import requirements
from ifalcon.plans.library import Library

REHEARSING = Profile(reinforce=False, max_failures=60, max_bindings=3, max_actions=1_000_000)


class Stage:
    """A problem's world. It keeps its compiled joins from one rehearsal to the next."""

    def __init__(self, problem: Problem) -> None:
        self.beliefs = Beliefs.of(replace(problem, facts=_least_capable_first(problem)))
        self.goals = requirements(problem.goal, self.beliefs)
        self.problem = replace(problem, goal=And(self.goals))
        self.world = Rehearsal(self.beliefs)
        self.dynamics = self.world.dynamics
        self._start = self.beliefs.mark()
        changing = problem.domain.changing
        self._fluents = [a for name in sorted(changing) for a in self.beliefs.facts.table(name)]

    def reset(self, rng: random.Random | None = None) -> None:
        """Go back to the initial state. Its facts come in their first order, or a random one."""
        self.beliefs.undo(self._start)
        for atom in rng.sample(self._fluents, len(self._fluents)) if rng else self._fluents:
            self.beliefs.facts.discard(atom)
            self.beliefs.facts.add(atom)

    def cycle(
        self,
        library: Library,
        improvisers: Sequence[Improviser] = WITHOUT_SEARCH,
        profile: Profile = REHEARSING,
        seed: int = 0,
    ) -> Cycle:
        return Cycle(self.world, library, improvisers, profile=profile, seed=seed)

    def unmet(self) -> int:
        return sum(not self.dynamics.holds(goal) for goal in self.goals)


def _least_capable_first(problem: Problem) -> tuple[Atom, ...]:
    """Order the facts so that, of resources that never come back, the plainest is spent first."""
    domain = problem.domain
    changes = [effect.change for action in domain.actions for effect in action.effects]
    restored = {c.atom[0] for c in changes if isinstance(c, Literal) and c.positive}
    spent = domain.changing - restored
    resources = [atom for atom in problem.facts if atom[0] in spent]
    if not resources:
        return problem.facts
    qualities = Counter(a[1] for a in problem.facts if len(a) == 2 and a[0] not in domain.changing)
    resources.sort(key=lambda atom: -sum(qualities[term] for term in atom[1:]))  # Last goes first.
    return (*(atom for atom in problem.facts if atom[0] not in spent), *resources)
