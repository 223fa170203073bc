"""Goal recognition on Pereira and Meneguzzi's problems: python benchmarks/recognition.py DATA

DATA holds DOMAIN/PERCENT_OBSERVED/NAME/. Accuracy is measured through the API, and time through
the command, as CPU time of the whole process, on every EVERY-th problem.
"""

import argparse
import json
import random
import statistics
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from harness import IFALCON, measure

import ifalcon
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import And, Literal, conjuncts, required_literals
from ifalcon.recognition.reading import read_goals, read_observations, read_template

METHODS = {  # Whether each has a model, and a library.
    "model": (True, False),
    "model and library": (True, True),
    "library alone": (False, True),
}
BASELINE = "counting literals"


def template(folder):
    return read_template(folder / "template.pddl", ifalcon.read_domain(folder / "domain.pddl"))


def exercises(problem, rng, count, steps=1500):
    """Yield problems whose goals are a few facts that came true together on a random walk."""
    beliefs = Beliefs.of(problem)
    dynamics, start, sightings = Dynamics(beliefs), beliefs.mark(), {}
    for step in range(steps):
        if step % 500 == 0 or not dynamics.options():
            beliefs.undo(start)
        dynamics.apply(rng.choice(dynamics.options()))
        news = {}
        for atom in beliefs.facts:
            if atom not in problem.facts:
                news.setdefault(atom[0], []).append(atom)
        for predicate, atoms in news.items():
            sightings.setdefault(predicate, []).append(atoms)
    predicates = sorted(sightings)
    for number in range(max(count, len(predicates))):
        atoms = rng.choice(sightings[predicates[number % len(predicates)]])
        goal = And(tuple(map(Literal, rng.sample(atoms, min(len(atoms), rng.randint(1, 3))))))
        yield replace(problem, name=f"walk-{number}", goal=goal)


def learn_library(folders, seconds):
    """Learn from the smallest initial state. No goals file and no observations are opened."""
    problem = template(min(folders, key=lambda each: (each / "template.pddl").stat().st_size))
    training = ifalcon.learn(exercises(problem, random.Random(0), 30), time_limit=seconds)
    if not training.finished:
        print(f"{problem.domain.name}: learning ran out of time, so another run may differ")
    return training.library


def count_literals(goals, actions):
    """Name the goals with most literals that are mentioned: one action has all their objects."""
    counts = [
        sum(
            any(set(atom[1:]) <= set(action[1:]) for action in actions)
            for atom, _ in required_literals(goal)
            if atom[1:]
        )
        for goal in goals
    ]
    return [place for place, count in enumerate(counts) if count == max(counts)]


def answers(folder, library):
    """Return the positions of the true goal, and those that each method names."""
    problem = template(folder)
    goals = read_goals(folder / "hyps.dat", problem)
    actions = [step.atom for step in read_observations(folder / "obs.dat")]
    named = {}
    for method, (model, plans) in METHODS.items():
        recognizer = ifalcon.Recognizer(goals, problem, library if plans else None, model=model)
        for action in actions:
            recognizer.observe(action)
        named[method] = recognizer.best
    named[BASELINE] = count_literals(goals, actions)
    (real,) = read_goals(folder / "real_hyp.dat", problem)
    true = {place for place, goal in enumerate(goals) if {*conjuncts(goal)} == {*conjuncts(real)}}
    return true, named


def timed(folder, library_path, method):
    """Return the goals that the command names, and its CPU seconds."""
    model, plans = METHODS[method]
    command = [*IFALCON, "recognize", folder / "domain.pddl", folder / "template.pddl", "--json"]
    command += ["--goals", folder / "hyps.dat", "--observed", folder / "obs.dat"]
    command += ["--library", library_path] * plans + ["--no-model"] * (not model)
    _, output, cpu, _ = measure(command)
    return json.loads(output)["best"], cpu


def print_table(rows):
    print(f"\n| Problems | Count | {' | '.join([*METHODS, BASELINE])} |\n{'|---' * 6}|")
    for label, results in rows:
        cells = [
            f"{statistics.mean(bool(true & {*named[method]}) for true, named in results):.1%}, "
            f"{statistics.mean(len(named[method]) for _, named in results):.2f}"
            for method in [*METHODS, BASELINE]
        ]
        print(f"| {label} | {len(results)} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--domains", nargs="+", help="all of them by default")
    parser.add_argument("--every", type=int, default=11, help="0 times nothing")
    parser.add_argument("--learning-seconds", type=float, default=60)
    parser.add_argument("--libraries", type=Path, help="keep the libraries here, and reuse them")
    arguments = parser.parse_args()
    by_share, by_domain, times = defaultdict(list), defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for domain in arguments.domains or sorted(each.name for each in arguments.data.iterdir()):
            folders = sorted((arguments.data / domain).glob("*/*/"))
            path = Path(arguments.libraries or scratch, f"{domain}.plans")
            if not path.exists():
                ifalcon.write_library(learn_library(folders, arguments.learning_seconds), path)
            library, kind = ifalcon.read_library(path), "noisy" if "noisy" in domain else "clean"
            for number, folder in enumerate(folders):
                result = answers(folder, library)
                by_domain[domain].append(result)
                by_share[kind, int(folder.parent.name)].append(result)
                by_share[kind, 101].append(result)
                for method in METHODS if arguments.every and not number % arguments.every else ():
                    best, cpu = timed(folder, path, method)
                    assert best == result[1][method], f"the command and the API differ on {folder}"
                    times[method].append(cpu)
    print(
        "Each cell has the share of problems whose true goal is named, and the mean number named."
    )
    print_table(
        (f"{kind}, {f'{share}% observed' if share <= 100 else 'all'}", results)
        for (kind, share), results in sorted(by_share.items())
    )
    print_table(by_domain.items())
    for method, seconds in times.items():
        median, longest = statistics.median(seconds), max(seconds)
        print(f"{method}: median {median:.2f} s, longest {longest:.2f} s, of {len(seconds)} runs")


if __name__ == "__main__":
    main()
