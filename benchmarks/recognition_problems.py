"""Recognition problems in further domains, as a check that the weights carry over to them.

    python benchmarks/recognition_problems.py DATA OUTPUT

DATA holds ipc-classic/ and ipc2023-learning/. OUTPUT gets the layout that recognition.py reads.
Candidates are variations on a problem's goal, and observations are samples of our own solutions.
"""

import argparse
import math
import random
import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import ifalcon
from ifalcon.model.logic import And, Literal, required_literals, show

SOURCES = {
    "driverlog": ("ipc-classic/suites/driverlog", "p0[3579].pddl"),
    "elevators": ("ipc-classic/suites/elevators-sat08-strips", "p0[1-4].pddl"),
    "gripper": ("ipc-classic/suites/gripper", "prob0[2-5].pddl"),
    "miconic": ("ipc2023-learning/miconic", "testing/easy/p2[1357].pddl"),
    "pipesworld": ("ipc-classic/suites/pipesworld-notankage", "p0[5-8]*.pddl"),
    "satellite": ("ipc2023-learning/satellite", "testing/easy/p1[1357].pddl"),
    "sokoban": ("ipc2023-learning/sokoban", "testing/easy/p1[1357].pddl"),
    "storage": ("ipc-classic/suites/storage", "p1[0-3].pddl"),
    "transport": ("ipc2023-learning/transport", "testing/easy/p1[1357].pddl"),
}
SHARES = 10, 30, 50, 70, 100
CANDIDATES, TRUE_GOALS, TRIES = 7, 3, 40


def variations(problem, rng):
    """Yield goals with two thirds of the literals, of which half end in another object."""
    literals, peers = required_literals(problem.goal), defaultdict(set)
    for predicate, *terms in [*problem.facts, *(atom for atom, _ in literals)]:
        for place, term in enumerate(terms, 1):
            peers[predicate, place, problem.objects[term]].add(term)
    for _ in range(TRIES):
        atoms = [list(atom) for atom, _ in rng.sample(literals, math.ceil(2 * len(literals) / 3))]
        for atom in atoms:
            if rng.random() < 0.5:
                others = peers[atom[0], len(atom) - 1, problem.objects[atom[-1]]]
                atom[-1] = rng.choice(sorted(others))
        yield And(tuple(map(Literal, sorted(set(map(tuple, atoms))))))


def solutions(problem, rng):
    found = {}
    for goal in variations(problem, rng):
        if goal not in found and len(found) < CANDIDATES:
            solution = ifalcon.solve(replace(problem, goal=goal), time_limit=2)
            if solution and solution.steps:
                found[goal] = [step.atom for step in solution.steps]
    return found


def write(domain, source, output, rng):
    found = solutions(ifalcon.read_problem(source, ifalcon.read_domain(domain)), rng)
    lines = [", ".join(map(str, goal.parts)) + "\n" for goal in found]
    for number, steps in enumerate(list(found.values())[:TRUE_GOALS]):
        for share in SHARES:
            seen = sorted(rng.sample(range(len(steps)), math.ceil(len(steps) * share / 100)))
            (folder := output / str(share) / f"{source.stem}-{number}").mkdir(parents=True)
            shutil.copy(domain, folder / "domain.pddl")
            shutil.copy(source, folder / "template.pddl")
            (folder / "hyps.dat").write_text("".join(lines))
            (folder / "real_hyp.dat").write_text(lines[number])
            (folder / "obs.dat").write_text("".join(f"{show(steps[at])}\n" for at in seen))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    for name, (folder, pattern) in SOURCES.items():
        rng, domain = random.Random(0), options.data / folder / "domain.pddl"
        for source in sorted(domain.parent.glob(pattern)):
            write(domain, source, options.output / name, rng)


if __name__ == "__main__":
    main()
