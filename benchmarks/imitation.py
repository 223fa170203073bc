"""Libraries learned only from lama-first's plans, on the hard test problems.

    python benchmarks/imitation.py DATA --output DIR [--domains NAME...]

DATA holds ipc2023-learning/ (docs/performance.md says where to get it). The demonstrations are kept
in DIR, so lama-first runs only once. VAL judges every plan. Exits with 1 if a problem is missed.
"""

import argparse
import json
import statistics
import sys
from pathlib import Path

from harness import IFALCON, measure, run_ifalcon, run_lama


def demonstrate(domain, problems, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for problem in problems:
        file = folder / f"{problem.stem}.plan"
        if not file.exists() and (plan := run_lama(domain, problem).plan):
            file.write_text(plan)
    return len(list(folder.glob("*.plan")))


def examine(folder, output, best):
    """Print a domain's row, and return whether every hard problem was solved."""
    domain, training = folder / "domain.pddl", sorted(folder.glob("training/*.pddl"))
    shown, library = output / folder.name, output / f"{folder.name}.plans"
    count = demonstrate(domain, training, shown)
    library.unlink(missing_ok=True)
    command = [*IFALCON, "learn", domain, *training, "--demonstrations", shown]
    code, _, learning, _ = measure([*command, "--library", library])
    if code:
        sys.exit(f"{folder.name}: learning ended with code {code}")
    tests = sorted(folder.glob("testing/hard/*.pddl"))
    runs = {test: run_ifalcon(domain, test, library) for test in tests}
    solved = {test: run for test, run in runs.items() if run.status == "solved"}
    quality = sum(
        min(1, best[test.relative_to(folder.parent).as_posix()] / run.cost)
        for test, run in solved.items()
    )
    steps = sum(run.steps for run in solved.values())
    share = sum(run.steps_from_plans for run in solved.values()) / max(steps, 1)
    times = [run.cpu for run in runs.values()]
    print(
        f"| {folder.name} | {count} | {learning:.1f} | {len(solved)} of {len(tests)} | {share:.0%} "
        f"| {quality / len(tests):.2f} | {statistics.median(times):.2f} | {max(times):.2f} |",
        flush=True,
    )
    return len(solved) == len(tests)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--domains", nargs="+", default=["ferry", "blocksworld", "miconic"])
    options = parser.parse_args()
    track = options.data / "ipc2023-learning"
    best = json.loads((track / "best-known-costs.json").read_text())
    print(
        "| Domain | Demonstrations | Learning, s | Hard solved | Steps from plans | Quality "
        "| Median, s | Slowest, s |\n" + "|---" * 8 + "|"
    )
    complete = [examine(track / name, options.output, best) for name in options.domains]
    sys.exit(not all(complete))


if __name__ == "__main__":
    main()
