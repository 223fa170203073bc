"""The intention stack: what follows when a course or a frame begins or ends."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ifalcon.agent.choice import Option
from ifalcon.agent.intention import Course, Draft, Frame, Intention
from ifalcon.agent.world import FAILED, SUCCEEDED
from ifalcon.model.logic import Condition, free_variables, substitute
from ifalcon.plans.desire import Desire
from ifalcon.plans.plan import Achieve

if TYPE_CHECKING:
    from ifalcon.agent.cycle import Cycle


def unwind(cycle: Cycle, intention: Intention, depth: int) -> None:
    """Drop the frames above a depth, whose work is no longer needed."""
    while len(intention.frames) > depth:
        release(cycle, intention, _pop(intention), success=None)


def borrow(cycle: Cycle, intention: Intention, proposal: Frame) -> None:
    frame = intention.frames.top()
    if frame.draft is None:
        open_draft(cycle, intention, frame)
    frame.improvisations += 1
    proposal.borrowed = True
    push(cycle, intention, proposal)


def succeed(cycle: Cycle, intention: Intention) -> None:
    history, frame = intention.history, _pop(intention)
    release(cycle, intention, frame, success=True)
    if not intention.frames:
        intention.status = SUCCEEDED
    if cycle.learner and frame.draft and history is not None:
        cycle.learner(frame.draft, history[frame.draft.start :])
    if frame.borrowed:
        parent = intention.frames.top()
        _advance(cycle, intention, parent, frame.desire.parts, improvised=True)
        if parent.draft:
            parent.draft.subgoals.push(Achieve(frame.desire.parts))


def conclude(cycle: Cycle, intention: Intention, frame: Frame, course: Course) -> None:
    """Deal with a body that ran out, or broke, before the frame's desire held."""
    lent = frame.borrowed or frame.passing
    if not (lent or cycle.profile.retry):
        give_up(cycle, intention)
        return
    goal = course.option.goal if course.option else None
    success = not course.broken and (goal is None or Desire(goal).holds(cycle.beliefs))
    release(cycle, intention, frame, success)
    if lent:
        _pop(intention)
    if not intention.frames:  # A passing course may be all there is to an intention.
        intention.status = SUCCEEDED if success else FAILED
        return
    if success and not frame.passing:
        _advance(cycle, intention, intention.frames.top(), goal or (), improvised=lent)
    elif not frame.passing:
        if course.option and not lent:
            _miss(frame, course, course.option)
        set_back(cycle, intention, intention.frames.top(), improvised=lent)
    if not success and (intention.script or cycle.cleanups):
        _recover(cycle, intention, course)


def _miss(frame: Frame, course: Course, option: Option) -> None:
    frame.misses = frame.misses or {}
    frame.misses[option.aim] = frame.misses.get(option.aim, 0) + 1
    if course.choice and course.late:  # Other late values may yet work.
        frame.tried.discard(course.choice)
        frame.tried.add(course.late)


def _recover(cycle: Cycle, intention: Intention, course: Course) -> None:
    """Clean up after a failed course. Whether or not that works, the frame below goes on."""
    if intention.script and intention.actions != intention.rehearsed_at:
        intention.drop_script()
        intention.unrehearsed = True
    parts = cleanup(cycle, course)
    if parts and course.mark[0] is None and not any(frame.cleaning for frame in intention.frames):
        push(cycle, intention, Frame(Desire(parts), cleaning=True))


def cleanup(cycle: Cycle, course: Course) -> list[Condition]:
    """Return what is to be achieved if a course fails, as far as its binding goes."""
    goal = cycle.cleanups.get(course.option.candidate.plan.name, ()) if course.option else ()
    parts = (substitute(part, course.binding) for part in goal)
    return [part for part in parts if not free_variables(part)]


def _advance(
    cycle: Cycle,
    intention: Intention,
    frame: Frame,
    achieved: Sequence[Condition],
    improvised: bool,
) -> None:
    if frame.agenda:
        for part in achieved:
            frame.agenda.settle(part)
    if improvised and cycle.profile.watchful and frame.returns_to(cycle.beliefs.fingerprint):
        set_back(cycle, intention, frame, improvised)
        return
    frame.failures = frame.improviser = 0
    frame.misses = None
    if frame is intention.root:
        intention.setbacks = 0
        intention.advances += 1


def set_back(cycle: Cycle, intention: Intention, frame: Frame, improvised: bool) -> None:
    estimates = cycle.chooser.estimator.estimates
    if not intention.setbacks:
        intention.estimated = estimates
    elif estimates - intention.estimated > cycle.profile.max_estimates:
        intention.setbacks = cycle.profile.max_setbacks
    intention.setbacks += 1
    intention.stumbled = True
    frame.failures += 1
    if improvised and frame.failures >= cycle.profile.max_failures:
        frame.improviser += 1


def fail(cycle: Cycle, intention: Intention) -> None:
    """Give up the top frame's desire, and with it the rest of the plan that posted it."""
    if intention.observer:
        intention.observer.stuck(intention, intention.frames.top())
    frame = _pop(intention)
    if not intention.frames:
        intention.status = FAILED
    elif (course := intention.frames.top().course) and not frame.cleaning:
        course.abandon()


def give_up(cycle: Cycle, intention: Intention) -> None:
    while intention.frames:
        release(cycle, intention, _pop(intention), success=False)
    intention.status, intention.gave_up = FAILED, True


def push(cycle: Cycle, intention: Intention, frame: Frame) -> None:
    if intention.frames.full:
        give_up(cycle, intention)
        return
    if frame.course:
        begin(cycle, intention, frame)
    intention.frames.push(frame)


def _pop(intention: Intention) -> Frame:
    frame = intention.frames.pop()
    if frame.passing:
        intention.passing = False
    elif frame.cleaning:  # Rehearsals leave clean-ups out.
        intention.unrehearsed = True
    if frame is intention.opener:
        intention.history = intention.opener = None
    return frame


def begin(cycle: Cycle, intention: Intention, frame: Frame) -> None:
    course = frame.course
    assert course
    course.mark, course.desire = (cycle.world.mark(), len(intention.history or ())), frame.desire
    if intention.observer:
        intention.observer.began(intention, frame, course)


def release(
    cycle: Cycle, intention: Intention, frame: Frame, success: bool | None, credit: bool = True
) -> None:
    """End a frame's course: credit its plan and, if it failed, undo it where that can be."""
    course, frame.course = frame.course, None
    if course is None:
        return
    if course.choice:
        intention.stacked.discard(course.choice)
        if credit and cycle.profile.reinforce and course.choice[0] in cycle.library.weights:
            if course.stumbled and success is not False:  # Retries must not hide a flaky plan.
                cycle.library.reinforce(course.choice[0], False)
            if success or (success is False and (course.stumbled or not course.resumed)):
                cycle.library.reinforce(course.choice[0], success)
    if intention.observer:
        intention.observer.ended(frame, course, success)
    point, length = course.mark
    if success is False and point is not None:
        cycle.beliefs.undo(point)
        if intention.history:
            del intention.history[length:]


def open_draft(cycle: Cycle, intention: Intention, frame: Frame) -> None:
    if cycle.learner:
        if intention.history is None:
            intention.history, intention.opener = [], frame
        beliefs, start = cycle.beliefs, len(intention.history)
        frame.draft = Draft(beliefs.copy(), beliefs.fingerprint, frame.desire, start)
