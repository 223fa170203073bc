"""Learning a library from small problems: practise, generalise, rehearse, and go round again."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ifalcon.agent.rehearsal import Stage
from ifalcon.errors import InputError
from ifalcon.jobs.dispatch import Dispatcher
from ifalcon.jobs.journal import Journal
from ifalcon.learning.demonstrations import imitate
from ifalcon.learning.evidence import Evidence
from ifalcon.learning.explanation import Run, explain_goals
from ifalcon.learning.hypotheses import clearing_plans, goal_orders, passing_plans, securing_plans
from ifalcon.learning.practice import Practice
from ifalcon.learning.pruning import Pruner, rehearse
from ifalcon.learning.sharing import SharedPruner, steady_stage
from ifalcon.model.domain import GroundAction, Problem
from ifalcon.plans.library import Library
from ifalcon.search.budget import Budget

_PRACTICE_PROBLEMS = 40
_REHEARSAL_PROBLEMS = 24
_HOLD_OUT_EVERY = 6
_SPECIAL_PLANS = 60  # The best attested ones get a rehearsal.
_ROUNDS = 3


@dataclass(frozen=True)
class Training:
    """A learned library, and how many problems its plans solve with no search but for routes."""

    library: Library
    rehearsed: int
    rehearsed_solved: int
    held_out: int
    held_out_solved: int
    finished: bool  # False if time ran out, and the library is the best found until then.
    rejected: tuple[InputError, ...] = ()  # What is wrong with each demonstration left out.


def train(
    problems: Sequence[Problem],
    library: Library,
    budget: Budget,
    seed: int = 0,
    solutions: Sequence[Sequence[GroundAction]] = (),
    progress: Callable[[str], None] = lambda _: None,
    demonstrations: Sequence[tuple[Problem, Sequence[GroundAction]]] = (),
    dispatcher: Dispatcher | None = None,
    journal: Journal | None = None,
) -> Training:
    """Return `library` extended for the problems, learning from their `solutions` too if given.

    With `demonstrations`, they take the place of all practice.
    """
    rng, evidence = random.Random(seed), Evidence()
    for stage, steps in zip(map(Stage, problems), solutions, strict=False):
        evidence.observe([explain_goals(stage.dynamics, steps, stage.goals)])
    problems = sorted(problems, key=lambda problem: len(problem.objects) + len(problem.facts))
    held_out = problems[_HOLD_OUT_EVERY - 2 :: _HOLD_OUT_EVERY]
    stages = [steady_stage(each) for each in problems if not any(each is p for p in held_out)]
    work = budget.portion(0.9 * budget.remaining)  # The rest is for the held-out problems.

    time = work.portion(0.4 * work.remaining)
    for number, (problem, steps) in enumerate(demonstrations):
        if not (number and time.exhausted):
            progress(f"studying the demonstration of {problem.name}")
            evidence.observe(imitate(Stage(problem), steps, time))
    for stage in () if demonstrations else _spread(stages, _PRACTICE_PROBLEMS):
        if not time.exhausted:
            progress(f"practising on {stage.problem.name}")
            evidence.observe(Practice(stage, rng, time).exercises())
    practised = not time.exhausted

    setting = library, _spread(stages[len(stages) // 4 :], _REHEARSAL_PROBLEMS), work
    pruner = SharedPruner(*setting, dispatcher, journal) if dispatcher else Pruner(*setting)
    domain = problems[0].domain
    general, special = evidence.candidates(domain.changing)
    orders = goal_orders(pruner.stages)
    securing = list(securing_plans(general, domain))
    general += clearing_plans(domain)
    pruner.start(general)
    pruner.add(securing)
    for number in range(1, _ROUNDS + 1):
        progress(f"rehearsing, round {number}")
        loss = pruner.loss
        while pruner.add_best(orders) | pruner.drop_harmful():
            pass
        if pruner.unsolved:
            pruner.add_best(passing_plans(domain))
        pruner.demote()
        pruner.add(special[:_SPECIAL_PLANS])
        if pruner.unsolved and number < _ROUNDS and not demonstrations:
            progress("practising where the plans got stuck")
            evidence.observe(_runs_from_dead_ends(pruner, rng))
            wider, special = evidence.candidates(domain.changing)
            special = [plan for plan in wider if plan not in general] + special
        elif pruner.loss == loss:
            break
    progress("pruning")
    pruner.restore(general)
    pruner.drop_idle(general)

    library = pruner.library
    progress("trying the problems held out")
    passed = sum(rehearse(Stage(problem), library, budget).solved for problem in held_out)
    solved = len(pruner.stages) - len(pruner.unsolved)
    finished = practised and not work.exhausted
    return Training(library, len(pruner.stages), solved, len(held_out), passed, finished)


def _runs_from_dead_ends(pruner: Pruner, rng: random.Random) -> Iterable[Run]:
    """Let the plans take each unsolved problem as far as they can, and practise from there."""
    for stage in pruner.unsolved:
        practice = Practice(stage, rng, pruner.budget)
        rehearse(stage, pruner.library, pruner.budget)
        yield from practice.carry_on()


def _spread[T](items: Sequence[T], count: int) -> list[T]:
    """Return at most `count` items at even intervals, the last among them."""
    if len(items) <= count:
        return list(items)
    return [items[(len(items) - 1) * place // (count - 1)] for place in range(count)]
