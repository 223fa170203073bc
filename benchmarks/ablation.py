"""What plans, goal order, rehearsal and search each contribute on the learning track.

    python benchmarks/ablation.py DATA --output DIR

DIR holds the libraries that planning.py learned. Problems are read before the clock starts.
"""

import argparse
import json
import statistics
import time
from pathlib import Path
from unittest import mock

from planning import Results, key_of, suites

import ifalcon
from ifalcon.agent.solving import Solver
from ifalcon.learning import training
from ifalcon.search.budget import Budget


class Credulous(training.Pruner):
    """Keeps every plan and order that learning proposes."""

    def _move(self, items, margin):
        grows = len(items) > len(self.kept)
        if grows:
            self.kept = items
        return grows

    def add_best(self, items):
        self.add(items)
        return False


def plans_alone(problem, library, time_limit):
    solver = Solver(problem, library)
    solver.rehearse(Budget(time_limit))
    return solver.best


def systems(suite, domain, folder):
    """Return each system's way to solve, and its library."""
    library = ifalcon.read_library(folder / f"{suite.name}.plans")
    unrehearsed = folder / f"{suite.name}-unrehearsed.plans"
    if not unrehearsed.exists():
        problems = [ifalcon.read_problem(path, domain) for path in suite.training]
        with mock.patch.object(training, "Pruner", Credulous):
            ifalcon.write_library(ifalcon.learn(problems, time_limit=60).library, unrehearsed)
    return {
        "Everything": (ifalcon.solve, library),
        "No plans": (ifalcon.solve, None),
        "No goal order": (ifalcon.solve, ifalcon.Library(library.domain, library)),
        "No rehearsal": (ifalcon.solve, ifalcon.read_library(unrehearsed)),
        "No search": (plans_alone, library),
    }


def run_suite(suite, results, options):
    domain = ifalcon.read_domain(suite.domain)
    for system, (solve, library) in systems(suite, domain, options.output).items():
        for path in suite.tests[options.every // 2 :: options.every]:
            if (system, key := key_of(path, suite)) not in results.rows:
                problem = ifalcon.read_problem(path, domain)
                start = time.process_time()
                solution = solve(problem, library, time_limit=options.time_limit)
                cpu = time.process_time() - start
                assert not solution or ifalcon.validate(problem, solution.steps).valid
                results.add(system, key, cpu=cpu, cost=solution.cost)


def report(results, best):
    print("| System | Solved | Quality | Mean s | Lost |\n|---|--:|--:|--:|---|")
    for system in dict.fromkeys(system for system, _ in results.rows):
        rows = [row for row in results.rows.values() if row["system"] == system]
        solved = [row for row in rows if row["cost"]]
        quality = statistics.mean(min(1, best[row["key"]] / row["cost"]) for row in solved)
        lost = [
            row["key"].split("/")[0]
            for row in rows
            if not row["cost"] and results.rows["Everything", row["key"]]["cost"]
        ]
        where = ", ".join(f"{name} {lost.count(name)}" for name in dict.fromkeys(lost))
        seconds = statistics.mean(row["cpu"] for row in rows)
        print(
            f"| {system} | {len(solved)} of {len(rows)} | {quality:.2f} | {seconds:.1f} | {where} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--every", type=int, default=9, help="run every Nth problem")
    parser.add_argument("--time-limit", type=int, default=10)
    options = parser.parse_args()

    results = Results(options.output / "ablation.jsonl")
    for suite in suites(options.data, "learning"):
        run_suite(suite, results, options)
    costs = options.data / "ipc2023-learning/best-known-costs.json"
    report(results, json.loads(costs.read_text()))


if __name__ == "__main__":
    main()
