"""The engine: a problem goes in, and a plan with a status comes out."""

import time
import warnings
from typing import IO, Any

from unified_planning.engines import (
    Engine,
    LogLevel,
    LogMessage,
    OptimalityGuarantee,
    PlanGenerationResult,
    SequentialPlanValidator,
)
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.engines.mixins import OneshotPlannerMixin
from unified_planning.environment import Environment, get_environment
from unified_planning.model import ProblemKind
from unified_planning.plans import SequentialPlan

from ifalcon import api
from ifalcon.adapters.unified_planning.kinds import supported_kind
from ifalcon.adapters.unified_planning.translation import Translation
from ifalcon.agent.solving import Solution
from ifalcon.errors import InputError
from ifalcon.files import PathLike
from ifalcon.plans.fit import set_aside
from ifalcon.plans.library import Library
from ifalcon.plans.store import read_library
from ifalcon.search.budget import Budget, Outcome

NAME = "ifalcon"


def register(environment: Environment | None = None) -> None:
    """Make the engine known as "ifalcon", by default in the global environment."""
    factory = get_environment(environment).factory
    if NAME not in factory.engines:
        factory.add_engine(NAME, __name__, Planner.__name__)


class Planner(Engine, OneshotPlannerMixin):  # type: ignore[misc]
    """Solves as `ifalcon.solve` does, whose options it takes. `library` may be a path."""

    def __init__(
        self,
        library: Library | PathLike | None = None,
        memory_limit: float | None = None,
        improve: float = 0,
        seed: int = 0,
    ) -> None:
        Engine.__init__(self)
        OneshotPlannerMixin.__init__(self)
        library = Library("domain") if library is None else library
        self.library = library if isinstance(library, Library) else read_library(library)
        # unified-planning's users often give parameters as strings.
        self.memory_limit = None if memory_limit is None else float(memory_limit)
        self.improve, self.seed = float(improve), int(seed)

    @property
    def name(self) -> str:
        return NAME

    @staticmethod
    def supported_kind() -> ProblemKind:
        return supported_kind()

    @staticmethod
    def supports(problem_kind: ProblemKind) -> bool:
        return bool(problem_kind <= supported_kind())

    @staticmethod
    def satisfies(optimality_guarantee: OptimalityGuarantee) -> bool:
        return optimality_guarantee is OptimalityGuarantee.SATISFICING

    def _solve(
        self,
        problem: Any,
        heuristic: object = None,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
    ) -> PlanGenerationResult:
        return self._solve_with_params(problem, heuristic, timeout, output_stream)

    def _solve_with_params(
        self,
        problem: Any,
        heuristic: object = None,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
        warm_start_plan: object = None,
        **others: object,
    ) -> PlanGenerationResult:
        ignored = {"heuristic": heuristic, "warm_start_plan": warm_start_plan, **others}
        for name in (name for name, value in ignored.items() if value is not None):
            warnings.warn(f"{NAME} ignores {name}", stacklevel=3)
        log = _Log(output_stream)
        start, budget = time.perf_counter(), Budget(timeout, self.memory_limit, log.add)
        try:
            # Such a problem does not name its domain, so the plans are judged one by one.
            translation = Translation(problem, self.library.domain)
        except InputError as error:
            log.add(str(error), LogLevel.ERROR)
            return PlanGenerationResult(Status.UNSUPPORTED_PROBLEM, None, NAME, None, log.messages)
        if reasons := set_aside(self.library, translation.problem.domain):
            log.add(misfits := "not using " + "; ".join(reasons), LogLevel.WARNING)
            warnings.warn(misfits, stacklevel=3)
        solution = api.solve_within(
            budget, translation.problem, self.library, self.improve, self.seed
        )
        status, plan = _verdict(solution, translation, budget, log)
        metrics = {"engine_internal_time": time.perf_counter() - start}
        if plan is not None:
            metrics["steps_from_plans"] = solution.steps_from_plans
            metrics["steps_from_search"] = solution.steps_from_search
        texts = {name: str(value) for name, value in metrics.items()}
        return PlanGenerationResult(status, plan, NAME, texts, log.messages)


class _Log:
    def __init__(self, stream: IO[str] | None) -> None:
        self.stream = stream
        self.messages: list[LogMessage] = []

    def add(self, text: str, level: LogLevel = LogLevel.INFO) -> None:
        self.messages.append(LogMessage(level, text))
        if self.stream:
            self.stream.write(f"{text}\n")


def _verdict(
    solution: Solution, translation: Translation, budget: Budget, log: _Log
) -> tuple[Status, SequentialPlan | None]:
    if solution.outcome is Outcome.OUT_OF_BUDGET:
        return Status.MEMOUT if budget.out_of_memory else Status.TIMEOUT, None
    if solution.outcome is Outcome.UNSOLVABLE:
        if translation.exact:
            return Status.UNSOLVABLE_PROVEN, None
        log.add("no plan exists in floating point, but one may in exact arithmetic")
        return Status.UNSOLVABLE_INCOMPLETELY, None
    plan = translation.plan(solution.steps)
    if translation.numeric and not _holds_exactly(translation.source, plan):
        log.add("the plan that was found fails in unified-planning's exact arithmetic")
        return Status.UNSOLVABLE_INCOMPLETELY, None
    return Status.SOLVED_SATISFICING, plan


def _holds_exactly(problem: Any, plan: SequentialPlan) -> bool:
    problem = problem.clone()
    problem.clear_quality_metrics()  # The validator raises on two metrics, or an unstated cost.
    validator = SequentialPlanValidator(environment=problem.environment)
    validator.skip_checks = True  # It would refuse numbers with no value, which it can simulate.
    return bool(validator.validate(problem, plan).status)
