"""Learning while acting: each improvised success goes into the library at once."""

from collections.abc import Sequence
from dataclasses import replace

from ifalcon.agent.intention import Deed, Draft
from ifalcon.learning.evidence import Evidence
from ifalcon.learning.explanation import explain_goals
from ifalcon.learning.verbatim import cut_loops, store_shortened
from ifalcon.model.domain import Domain, GroundAction
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.moves import positions
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Source


class OnlineLearner:
    """The default learner. It generalises where the action model explains a success.

    Where it does not, the success is kept as a ground plan for the same situation.
    """

    def __init__(self, library: Library) -> None:
        self.library = library
        self._evidence = Evidence()
        self._nodes: dict[object, int] = {}  # Its own plans, by goal and last action.

    def __call__(self, draft: Draft, deeds: Sequence[Deed]) -> None:
        domain = draft.beliefs.domain
        if domain.changing and not any(_improvised(deed, domain) for deed in deeds):
            return
        steps = [deed.step for deed in cut_loops(draft, deeds)]
        dynamics = Dynamics(draft.beliefs.copy())
        if steps and _foreseen(dynamics, steps, draft):
            run = explain_goals(dynamics, steps, draft.desire.parts)
            if run.explanations:
                self._evidence.observe([run])
                self._revise(domain)
                return
        store_shortened(self.library, draft, deeds)

    def _revise(self, domain: Domain) -> None:
        """Bring the library's plans up to date with the evidence."""
        library = self.library
        contents = {plan.content for plan in library}
        for plan in self._evidence.candidates(domain.changing).general:
            if plan.content not in contents:
                key = plan.goal, plan.body[-1]
                if self._nodes.get(key, -1) in library.weights:
                    library.remove(self._nodes[key])
                self._nodes[key] = library.insert(
                    replace(plan, name=library.unused_name(plan.name))
                )


def _improvised(deed: Deed, domain: Domain) -> bool:
    """Routes do not count: there is no recipe to learn from them."""
    if deed.source in (Source.WRITTEN, Source.LEARNED):
        return False
    moves = (move for position in positions(domain).values() for move in position.moves)
    return all(move.action != deed.step.action for move in moves)


def _foreseen(dynamics: Dynamics, steps: Sequence[GroundAction], draft: Draft) -> bool:
    """Return whether the steps meet the desire by the action model too."""
    mark = dynamics.beliefs.mark()
    foreseen = dynamics.run(steps) and draft.desire.holds(dynamics.beliefs)
    dynamics.beliefs.undo(mark)
    return foreseen
