"""Taking stock of an intention after the world has changed behind its back."""

from itertools import pairwise

from ifalcon.agent.cycle import Cycle
from ifalcon.agent.intention import Intention
from ifalcon.agent.stack import give_up, unwind
from ifalcon.model.matching import holds
from ifalcon.plans.plan import Source

_PARDONS = 16  # How often surprises may lead to one state before tried plans stay barred in it.
_MEMORY = 4096


def attained(cycle: Cycle, intention: Intention) -> int | None:
    """Return the depth of the outermost frame whose desire holds, if any does."""
    for depth, frame in enumerate(intention.frames, 1):
        if not frame.passing and frame.desire.holds(cycle.beliefs):
            return depth
    return None


def reconsider(cycle: Cycle, intention: Intention, resumed: bool = False) -> None:
    """Drop the work on goals that came true, and whatever was decided in the old beliefs.

    Plans go on from where they are. Those of a `resumed` intention are not to blame if they break.
    """
    if (depth := attained(cycle, intention)) is not None:
        unwind(cycle, intention, depth)
    elif cycle.beliefs.domain.changing and _in_vain(cycle, intention):
        give_up(cycle, intention)
    if resumed or depth is not None:
        intention.trial = None
    intention.drop_script()
    intention.unrehearsed, intention.glanced = True, None
    # With no model every effect is a surprise, and so excuses nothing.
    excusable = resumed or bool(cycle.beliefs.domain.changing)
    pardoned = excusable and _pardon(intention.surprises, cycle.beliefs.fingerprint)
    if pardoned:
        intention.stacked.clear()
        # Counted by the facts alone, or a noisy number would excuse any path for ever.
        if _pardon(intention.excuses, cycle.beliefs.facts.fingerprint):
            _excuse_search(intention)
    for frame in intention.frames:
        if pardoned:
            frame.tried.clear()
            frame.reached = None
            if frame.agenda:
                frame.agenda.restart()
        if resumed:
            frame.thought = None
        if resumed and (course := frame.course):
            course.resumed = True
            if course.source is Source.SEARCHED:  # A path from where the agent no longer is.
                course.repaired = len(course.body)


def _excuse_search(intention: Intention) -> None:
    """A path that a surprise may have spoiled must not use up the turns of the search."""
    for frame, above in pairwise(intention.frames):
        if above.borrowed and above.course and above.course.source is Source.SEARCHED:
            frame.failures = max(frame.failures - 1, 0)


def _in_vain(cycle: Cycle, intention: Intention) -> bool:
    """Return whether the world has long been undoing the goal's parts as fast as they are met."""
    parts = intention.root.desire.parts
    unmet = sum(not holds(part, cycle.beliefs) for part in parts)
    if unmet < intention.fewest_unmet:
        intention.fewest_unmet, intention.advances = unmet, 0
    return intention.advances > cycle.profile.max_setbacks + 2 * len(parts)


def _pardon(surprises: dict[int, int], state: int) -> bool:
    if len(surprises) > _MEMORY:
        surprises.clear()
    surprises[state] = surprises.get(state, 0) + 1
    return surprises[state] <= _PARDONS
