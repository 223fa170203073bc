"""A job's record, as text and as HTML."""

from collections.abc import Iterator

from ifalcon.agent.intention import Course
from ifalcon.agent.world import Status
from ifalcon.display import table
from ifalcon.model.logic import conjunction
from ifalcon.plans.plan import Achieve
from ifalcon.runtime.jobs import RECENT, Job

_ENDINGS = {Status.SUCCEEDED: "done", Status.FAILED: "failed", Status.RUNNING: "halted"}


def aim(course: Course) -> str:
    """Return what a course is for: of a plan, its own goal, which may be one part of a desire."""
    return str(conjunction(course.option.goal) if course.option else course.desire)


def purpose(course: Course) -> str:
    if course.desire and course.desire.parts:
        return f"for {aim(course)}"
    return "in passing" if course.option else "as a reflex"


def only_posts(course: Course) -> bool:
    """Return whether a course is an improviser's subgoal, with no plan and no action."""
    return course.option is None and [type(step) for step in course.body] == [Achieve]


def basis(course: Course) -> str:
    """Return a course's plan, binding and source."""
    if course.option is None:
        return f"{course.source} steps"
    binding = "".join(f" {name}={value}" for name, value in course.binding.items())
    return f"{course.source} plan {course.option.candidate.plan.name}{binding}"


def as_text(job: Job) -> str:
    lines = [str(job.outcome)]
    for action, ending, text in _rows(job):
        line = f"{action} {ending}: {text}" if action else text
        lines.append("  " + line.replace("\n", "\n  "))
    return "\n".join(lines)


def as_html(job: Job) -> str:
    return job.outcome._repr_html_() + table(("action", "result", "why"), _rows(job))


def _rows(job: Job) -> Iterator[tuple[str, str, str]]:
    if len(job.recent) == RECENT:
        yield "", "", "..."
    for entry in job.recent:
        if isinstance(entry, str):
            yield "", "", entry
        else:
            action, course, status = entry
            yield str(action), _ENDINGS[status], f"{purpose(course)}, by {basis(course)}"
    intention = job.intention
    if intention and intention.pending and (current := intention.frames.top().course):
        ending = "unknown" if job.in_doubt else "running"
        yield str(intention.pending), ending, f"{purpose(current)}, by {basis(current)}"
