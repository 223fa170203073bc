"""The settings of the agent cycle."""

import sys
from dataclasses import dataclass

_UNLIMITED = sys.maxsize


@dataclass(frozen=True, slots=True)
class Profile:
    """How the cycle behaves where the paper leaves a choice, or where we depart from it."""

    retry: bool = True
    """After a plan fails, choose again. Otherwise the whole intention fails."""

    recursion: bool = True
    """Bar a plan only in the very state in which it was chosen. Otherwise bar it outright."""

    wander: bool = False
    """Once improvising for a desire, keep to it, and go round again when all are tried."""

    reinforce: bool = True
    """Let results move the plans' utilities."""

    watchful: bool = False
    """End as soon as the top goal holds, even in the middle of a subgoal."""

    speculative: bool = True
    """Improvise subgoals even if no plan seems to reach them. Otherwise search for the whole."""

    breadth: int = 24
    """How many bindings of a plan to compare for cost."""

    max_failures: int = 6
    """Failed plans in a row before a frame turns to its improvisers."""

    spare_failures: int = 0
    """Further ones, which are only for plans that have not yet failed for their goal."""

    max_bindings: int = _UNLIMITED
    """Failed bindings in a row of one plan for one goal, before the next plan has its turn."""

    max_setbacks: int = 300
    """Failures at any depth since the top goal last advanced, which bounds backtracking."""

    max_estimates: int = _UNLIMITED
    """Bodies estimated since the first of those failures, which bounds it where choice is dear."""

    max_improvisations: int = _UNLIMITED
    """Improvised courses for one desire, beyond one for each of its parts."""

    max_actions: int = _UNLIMITED
    max_cycles: int = _UNLIMITED
    max_depth: int = 1_000_000

    @property
    def all_failures(self) -> int:
        """The failures after which a frame chooses no plan."""
        return self.max_failures + self.spare_failures


DEFAULT = Profile()
LIVE = Profile(watchful=True, speculative=False, spare_failures=24, max_improvisations=1000)
PAPER = Profile(
    retry=False,
    recursion=False,
    wander=True,
    reinforce=False,
    max_failures=_UNLIMITED,
    max_setbacks=_UNLIMITED,
    max_actions=50,
    max_cycles=1000,
    max_depth=65,  # 64 frames saved, under the running one.
)
