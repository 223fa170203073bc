"""Coverage, time, memory and plan quality beside Fast Downward's lama-first.

    python benchmarks/planning.py DATA {learning,classic,language} --output DIR

DATA holds ipc2023-learning/ and ipc-classic/ (docs/performance.md says where to get them). Results
gather in DIR, so a run that was stopped picks up where it was.
"""

import argparse
import json
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from harness import IFALCON, measure, natural, run_ifalcon, run_lama

SYSTEMS = ("library", "search", "lama")
TIERS = ("easy", "medium", "hard")


class Suite(NamedTuple):
    name: str
    domain: Path
    training: list[Path]
    tests: list[Path]


def suites(data, track):
    if track == "learning":
        for folder in sorted(path.parent for path in data.glob("ipc2023-learning/*/domain.pddl")):
            tiers = (folder.glob(f"testing/{tier}/*.pddl") for tier in TIERS)
            tests = [path for tier in tiers for path in sorted(tier)]
            training = sorted(folder.glob("training/*.pddl"))
            yield Suite(folder.name, folder / "domain.pddl", training, tests)
        return
    for folder in sorted(data.glob(f"ipc-classic/{'suites' if track == 'classic' else track}/*")):
        problems = sorted((p for p in folder.glob("*.pddl") if "domain" not in p.name), key=natural)
        third = len(problems) // 3
        yield Suite(folder.name, folder / "domain.pddl", problems[:third], problems[third:])


class Results:
    """One JSON line for each run, keyed by system and problem."""

    def __init__(self, path):
        self.path = path
        lines = path.read_text().splitlines() if path.exists() else []
        self.rows = {(row["system"], row["key"]): row for row in map(json.loads, lines)}

    def add(self, system, key, **row):
        self.rows[system, key] = row = {"system": system, "key": key, **row}
        with self.path.open("a") as file:
            file.write(json.dumps(row) + "\n")


def key_of(problem, suite):
    return problem.relative_to(suite.domain.parents[1]).as_posix()


def run_suite(suite, results, options):
    library = options.output / f"{suite.name}.plans"
    if (
        "library" in options.systems
        and suite.training
        and ("learn", suite.name) not in results.rows
    ):
        library.unlink(missing_ok=True)
        command = [*IFALCON, "learn", suite.domain, *suite.training, "--library", library]
        code, _, cpu, peak = measure([*command, "--time-limit", options.learning_limit])
        assert code == 0, f"learning failed on {suite.name}"
        results.add("learn", suite.name, cpu=cpu, megabytes=peak)
    for system in options.systems:
        if system == "library" and not suite.training:
            continue
        misses = 0
        for problem in suite.tests[options.every // 2 :: options.every]:
            key = key_of(problem, suite)
            if (system, key) not in results.rows:
                if misses == options.give_up:
                    break
                limits = options.time_limit, options.memory_limit
                if system == "lama":
                    run = run_lama(suite.domain, problem, *limits)
                else:
                    plans = library if system == "library" else None
                    run = run_ifalcon(suite.domain, problem, plans, *limits)
                results.add(system, key, **{**asdict(run), "plan": None})
            misses = 0 if results.rows[system, key]["status"] == "solved" else misses + 1


def report(chosen, results, best):
    print("| Domain | System | Solved | Run | Quality | From plans | Median s | Most s | Most MB |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    totals = {system: [] for system in SYSTEMS}
    for suite in chosen:
        keys = [key_of(problem, suite) for problem in suite.tests]
        for system in SYSTEMS:
            rows = [results.rows[system, key] for key in keys if (system, key) in results.rows]
            totals[system] += rows
            if rows and len(keys) > 1:
                print(line(suite.name, system, rows, best))
    for system, rows in totals.items():
        if rows:
            print(line("**all**", system, rows, best))
    for system in SYSTEMS[:2]:
        compare(system, totals[system], results)
    for suite in chosen:
        if learning := results.rows.get(("learn", suite.name)):
            print(f"learning {suite.name}: {learning['cpu']:.0f} s")
    for row in (row for rows in totals.values() for row in rows):
        if row["status"] not in ("solved", "out_of_budget"):
            print(f"{row['status']}: {row['system']} on {row['key']}")


def line(name, system, rows, best):
    solved = [row for row in rows if row["status"] == "solved"]
    cells = [name, system, len(solved), len(rows), *[""] * 5]
    if solved:
        quality = [min(1, best[r["key"]] / r["cost"]) for r in solved if r["key"] in best]
        share = sum(r["steps_from_plans"] for r in solved) / max(1, sum(r["steps"] for r in solved))
        cells[4:] = [
            f"{statistics.mean(quality):.2f}" if quality else "",
            f"{share:.0%}" if system == "library" else "",
            f"{statistics.median(row['cpu'] for row in solved):.2f}",
            f"{max(row['cpu'] for row in solved):.2f}",
            f"{max(row['megabytes'] for row in solved):.0f}",
        ]
    return f"| {' | '.join(map(str, cells))} |"


def compare(system, rows, results):
    """Print speed-ups over lama-first on the problems that both solved."""
    pairs = [(row, results.rows.get(("lama", row["key"]))) for row in rows]
    pairs = [
        (us, them) for us, them in pairs if them and us["status"] == them["status"] == "solved"
    ]
    groups = {
        f"{tier} problems": [p for p in pairs if f"/{tier}/" in p[0]["key"]] for tier in TIERS
    }
    groups["problems that take lama-first over 1 s"] = [p for p in pairs if p[1]["cpu"] > 1]
    for name, group in groups.items():
        if group:
            ratio = statistics.geometric_mean(them["cpu"] / us["cpu"] for us, them in group)
            print(f"{system}: {ratio:.1f}x lama-first's speed on {len(group)} {name}")
    if hard := [row["cpu"] for row in rows if "/hard/" in row["key"] and row["status"] == "solved"]:
        print(f"{system}: median {statistics.median(hard):.2f} s on {len(hard)} hard problems")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("track", choices=("learning", "classic", "language"))
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--domains", nargs="+", help="only those whose names start with these")
    parser.add_argument("--systems", nargs="*", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--every", type=int, default=1, help="run every Nth problem")
    parser.add_argument("--give-up", type=int, help="leave a domain after so many misses in a row")
    parser.add_argument("--time-limit", type=int, default=30)
    parser.add_argument("--memory-limit", type=int, default=8192)
    parser.add_argument("--learning-limit", type=int, default=240)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()

    options.output.mkdir(parents=True, exist_ok=True)
    results = Results(options.output / f"{options.track}.jsonl")
    prefixes = tuple(options.domains or [""])
    chosen = [s for s in suites(options.data, options.track) if s.name.startswith(prefixes)]
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(lambda suite: run_suite(suite, results, options), chosen))
    costs = options.data / "ipc2023-learning/best-known-costs.json"
    report(chosen, results, json.loads(costs.read_text()) if options.track == "learning" else {})


if __name__ == "__main__":
    main()
