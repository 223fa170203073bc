"""Solving many problems: a plan file for each, and a table that sums them up."""

import contextlib
import gc
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import lru_cache, partial
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from ifalcon.api import solve_within
from ifalcon.errors import InputError
from ifalcon.files import PathLike, file_errors, read_text, write_text
from ifalcon.jobs.dispatch import Dispatcher, Lost
from ifalcon.jobs.journal import Journal, digest
from ifalcon.jobs.naming import problem_files
from ifalcon.model.domain import Domain
from ifalcon.pddl import parse_domain, parse_problem
from ifalcon.plans.fit import require_domain
from ifalcon.plans.library import Library
from ifalcon.plans.text import format_library, parse_library
from ifalcon.search.budget import Budget
from ifalcon.tables.writing import as_csv, numeral

SUMMARY = "summary.csv"
_JOURNAL = ".journal.jsonl"


class Row(NamedTuple):
    """How one problem fared."""

    problem: str
    status: str  # One of solved, unsolvable, out_of_budget, bad_input, lost and pending.
    cost: float | None = None
    steps: int | None = None
    steps_from_plans: int | None = None
    steps_from_search: int | None = None
    seconds: float | None = None
    plan: str = ""  # The plan file, from the output folder.
    message: str = ""


class _Setting(NamedTuple):
    """What all the jobs of a batch share. Domain and library travel as text."""

    domain: str
    library: str
    seed: int
    improve: float
    time_limit: float | None
    memory_limit: float | None


def solve_batch(
    domain: PathLike,
    problems: Iterable[PathLike],
    output: PathLike,
    library: Library | None = None,
    *,
    executor: Executor | None = None,
    time_limit: float | None = None,
    memory_limit: float | None = None,
    improve: float = 0,
    seed: int = 0,
    progress: Callable[[Row, bool], None] = lambda row, resumed: None,
) -> list[Row]:
    """Solve problem files into the folder `output`, and return the rows of its summary.

    The limits are for each problem, as in `solve`. What an earlier run finished there with the
    same input is kept. `progress` is told of each row, and whether it is such a one.
    """
    text = read_text(domain)
    model = parse_domain(text, str(domain))
    library = Library(model.name) if library is None else library
    require_domain(library, model)
    files = problem_files(problems, domain)
    if not files:
        raise InputError("there is no problem to solve", hint="name the problems after the domain")
    limits = [None if limit is None else float(limit) for limit in (time_limit, memory_limit)]
    setting = _Setting(text, format_library(library), seed, float(improve), *limits)
    folder = _Folder(Path(output), setting)
    rows = {name: Row(str(path), "pending") for name, path in files.items()}

    def finish(name: str, row: Row, resumed: bool = False) -> None:
        rows[name] = row = row._replace(problem=rows[name].problem)
        progress(row, resumed)

    def jobs() -> Iterator[tuple[tuple[str, str], Callable[[], tuple[Row, str]]]]:
        for name, path in files.items():
            try:
                text = read_text(path)
            except InputError as error:
                finish(name, _refused(error))
                continue
            if row := folder.recall(name, source := digest(text)):
                finish(name, row, resumed=True)
            else:
                yield (name, source), partial(_solve, setting, text, str(path))

    try:
        with Dispatcher(executor) as dispatcher, contextlib.closing(dispatcher.run(jobs())) as done:
            for (name, source), result in done:
                if isinstance(result, Lost):
                    result = Row("", "lost", message=result.reason), ""
                finish(name, folder.store(name, source, *result))
    finally:
        cells = ([_cell(value) for value in column] for column in zip(*rows.values(), strict=True))
        write_text(folder.path / SUMMARY, as_csv(Row._fields, cells))
    return list(rows.values())


class _Folder:
    """The plan files, and a journal of the input that each came from."""

    def __init__(self, path: Path, setting: _Setting) -> None:
        _make_folder(path)
        self.path, self.journal = path, Journal(path / _JOURNAL)
        self._domain = digest(setting.domain)
        # An answer stands under any limits, but running out stands only under the same ones.
        answered = digest(setting._replace(time_limit=None, memory_limit=None))
        self._terms = {"solved": answered, "unsolvable": answered, "out_of_budget": digest(setting)}

    def recall(self, name: str, source: str) -> Row | None:
        match self.journal.entries.get(name):
            case [problem, terms, plan, [*cells]] if len(cells) == len(Row._fields):
                row = Row(*cells)
                same = [problem, terms] == [self._domain + source, self._terms.get(row.status, "")]
                if same and (not row.plan or plan == self._stored(name)):
                    return row
        return None

    def store(self, name: str, source: str, row: Row, plan: str) -> Row:
        file, problem = self.path / f"{name}.plan", self._domain + source
        written = None
        if plan:
            try:
                _make_folder(file.parent)
                write_text(file, plan)
            except InputError as error:  # Its name may be too long, or taken by a folder.
                return _refused(error)
            row, written = row._replace(plan=f"{name}.plan"), digest(plan)
        match self.journal.entries.get(name):
            case [earlier, _, str(ours), _] if not plan and ours == self._stored(name):
                if earlier == problem:
                    written = ours
                else:  # We wrote it for another problem, and it would pass for this one's.
                    with file_errors(file, "remove"):
                        file.unlink()
        self.journal.record(name, [problem, self._terms.get(row.status), written, list(row)])
        return row

    def _stored(self, name: str) -> str | None:
        try:
            return digest(read_text(self.path / f"{name}.plan"))
        except InputError:
            return None


def _solve(setting: _Setting, text: str, source: str) -> tuple[Row, str]:
    """The job. Return a problem's row, and its plan if it has one."""
    domain, library = _parsed(setting.domain, setting.library)
    if setting.memory_limit is not None:
        gc.collect()  # What the last job left must not count against this one.
    start, budget = perf_counter(), Budget(setting.time_limit, setting.memory_limit)
    try:
        problem = parse_problem(text, domain, source)
        solution = solve_within(budget, problem, library, setting.improve, setting.seed)
    except InputError as error:
        return _refused(error), ""
    row = Row("", solution.outcome.name.lower(), seconds=round(perf_counter() - start, 3))
    if not solution:
        spent = "out of memory" if budget.out_of_memory else "out of time"
        return row._replace(message=spent if row.status == "out_of_budget" else ""), ""
    return row._replace(
        cost=solution.cost,
        steps=len(solution.deeds),
        steps_from_plans=solution.steps_from_plans,
        steps_from_search=solution.steps_from_search,
    ), str(solution)


@lru_cache(maxsize=2)
def _parsed(domain: str, library: str) -> tuple[Domain, Library]:
    return parse_domain(domain), parse_library(library)


def _refused(error: InputError) -> Row:
    return Row("", "bad_input", message=str(error).replace("\n ", ";"))


def _make_folder(path: Path) -> None:
    with file_errors(path, "make a folder in place of"):
        path.mkdir(parents=True, exist_ok=True)


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        # A path may hold bytes that are no text, or a carriage return that would start a new row.
        return "".join(each if each.isprintable() else "?" for each in value)
    return "" if value is None else numeral(value)
