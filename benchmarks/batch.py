"""How much sooner two workers finish a large batch than one. It needs two idle cores.

    python benchmarks/batch.py [--problems N] [--size N] [--repeats N]

It learns a library for the bundled warehouse domain, and times whole `ifalcon batch` commands, by
the clock on the wall, with one worker and two in turn. It exits with 1 if their plans differ.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from harness import IFALCON, measure

import ifalcon
from ifalcon.experiments import bundled

DOMAIN = "warehouse"


def prepare(folder, count, size):
    """Write the input, and return the command that solves it."""
    domain, library = folder / "domain.pddl", folder / "library.plans"
    domain.write_text(bundled.domain_text(DOMAIN))
    model = ifalcon.read_domain(domain)
    small = (bundled.problem_text(DOMAIN, n, seed) for n in range(3, 9) for seed in range(2))
    training = ifalcon.learn(ifalcon.parse_problem(text, model) for text in small)
    ifalcon.write_library(training.library, library)
    problems = [folder / f"p{number}.pddl" for number in range(count)]
    for number, path in enumerate(problems):
        path.write_text(bundled.problem_text(DOMAIN, size // 2 + 37 * number % size, number))
    return [*IFALCON, "batch", domain, *problems, "--library", library]


def timed(command, jobs):
    """Return a run's seconds on the wall and of CPU, and its plans."""
    with tempfile.TemporaryDirectory() as output:
        start = time.perf_counter()
        code, _, cpu, _ = measure([*command, "--output", output, "--jobs", jobs])
        wall = time.perf_counter() - start
        if code:
            sys.exit(f"the batch ended with code {code}")
        return wall, cpu, {path.name: path.read_text() for path in Path(output).glob("*.plan")}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--problems", type=int, default=120)
    parser.add_argument("--size", type=int, default=400, help="the mean number of crates")
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        command = prepare(Path(folder), options.problems, options.size)
        print("| Workers | Wall, s | CPU, s |\n|---|---|---|")
        for _ in range(options.repeats):
            one, two = timed(command, 1), timed(command, 2)
            for jobs, (wall, cpu, _) in enumerate((one, two), 1):
                print(f"| {jobs} | {wall:.1f} | {cpu:.1f} |", flush=True)
            if one[2] != two[2]:
                sys.exit("the plans differ")
            ratios.append(one[0] / two[0])
    print(f"Two workers are {statistics.median(ratios):.2f}x as fast as one.")


if __name__ == "__main__":
    main()
