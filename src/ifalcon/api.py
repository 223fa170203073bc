"""Learning and solving in one call each."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from ifalcon.agent.solving import Solution, Solver
from ifalcon.errors import InputError
from ifalcon.model.domain import Domain, Problem
from ifalcon.plans.fit import require_domain
from ifalcon.plans.library import Library
from ifalcon.search.budget import Budget

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from ifalcon.files import PathLike
    from ifalcon.learning.demonstrations import Demonstration
    from ifalcon.learning.training import Training

LEARNING_SECONDS = 240.0


def solve(
    problem: Problem,
    library: Library | None = None,
    *,
    time_limit: float | None = None,
    memory_limit: float | None = None,
    improve: float = 0,
    seed: int = 0,
    notify: Callable[[str], None] | None = None,
) -> Solution:
    """Solve a problem with a library's plans, searching wherever they fall short.

    The limits are in seconds and megabytes. Up to `improve` seconds more, within the time limit,
    go to finding a cheaper solution. `notify` is told of one-time compilation. The library is
    left as it is.
    """
    return solve_within(Budget(time_limit, memory_limit, notify), problem, library, improve, seed)


def solve_within(
    budget: Budget, problem: Problem, library: Library | None, improve: float = 0, seed: int = 0
) -> Solution:
    """As `solve`, under a budget that is already running."""
    solver = Solver(problem, _library_for(problem.domain, library), seed)
    solution = solver.solve(budget)
    return solver.improve(budget.portion(improve)) if solution and improve else solution


def learn(
    problems: Iterable[Problem] = (),
    library: Library | None = None,
    *,
    demonstrations: Iterable[Demonstration] | None = None,
    executor: Executor | None = None,
    journal: PathLike | None = None,
    time_limit: float | None = LEARNING_SECONDS,
    seed: int = 0,
    notify: Callable[[str], None] | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Training:
    """Learn plans from small problems of one domain. The result holds a new, extended library.

    With `demonstrations`, it learns from them in place of its own practice, and rehearses on their
    problems too. An invalid one goes to `notify` and into the result's `rejected`.

    An `executor` shares the rehearsals. With it, the file `journal` notes them until the call
    returns, so that a call which was killed can be picked up by the same one again.
    """
    from ifalcon.jobs.dispatch import Dispatcher
    from ifalcon.jobs.journal import Journal
    from ifalcon.learning.demonstrations import sift
    from ifalcon.learning.training import train

    budget = Budget(time_limit, notify=notify)
    shown, rejected = ([], []) if demonstrations is None else sift(demonstrations, notify)
    problems = list(problems)
    given = set(map(id, problems))
    problems += {id(each): each for each, _ in shown if id(each) not in given}.values()
    if not problems:
        raise InputError("there is no problem to learn from", hint="give a few small ones")
    for problem in problems:
        library = _library_for(problem.domain, library)
    assert library is not None
    notes = Journal(journal) if executor and journal else None
    with Dispatcher(executor) as dispatcher:
        training = train(
            problems,
            library,
            budget,
            seed,
            progress=progress,
            demonstrations=shown,
            dispatcher=dispatcher if executor else None,
            journal=notes,
        )
    if notes:
        notes.path.unlink(missing_ok=True)
    return replace(training, rejected=tuple(rejected))


def _library_for(domain: Domain, library: Library | None) -> Library:
    if library is None:
        return Library(domain.name)
    require_domain(library, domain)
    return library
