"""The agent's learner, loaded when first needed, with a report of what it adds."""

from collections.abc import Sequence

from ifalcon.agent.cycle import Learner
from ifalcon.agent.intention import Deed, Draft
from ifalcon.plans.library import Library
from ifalcon.runtime.reporting import Reporter


class Lessons:
    def __init__(self, library: Library, learner: Learner | None, reporter: Reporter) -> None:
        self.library, self.learner, self.reporter = library, learner, reporter

    def __call__(self, draft: Draft, deeds: Sequence[Deed]) -> None:
        if self.learner is None:
            from ifalcon.learning.online import OnlineLearner

            self.learner = OnlineLearner(self.library)
        known = set(self.library.weights) if self.reporter.listeners else None
        self.learner(draft, deeds)
        if known is not None:
            for node in [node for node in self.library.weights if node not in known]:
                self.reporter.learned(self.library.read(node))
