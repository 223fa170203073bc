"""Taxi with no action model, against the optimum: python benchmarks/taxi.py [--rainy] [--seeds N]

Each seed is one run of examples/taxi.py, timed as CPU time of the whole process.
"""

import argparse
import json
import statistics
import sys
from pathlib import Path

import gymnasium
from harness import measure

EXAMPLE = Path(__file__).parents[1] / "examples/taxi.py"


def optimal_return(rainy):
    """Value iteration on the true transitions, over the steps that an episode may take."""
    env = gymnasium.make("Taxi-v4", is_rainy=rainy)
    taxi = env.unwrapped
    values = dict.fromkeys(taxi.P, 0.0)

    def worth(outcomes):
        return sum(p * (reward + values[to] * (not over)) for p, to, reward, over in outcomes)

    for _ in range(env.spec.max_episode_steps):
        values = {state: max(map(worth, actions.values())) for state, actions in taxi.P.items()}
    return sum(p * values[state] for state, p in enumerate(taxi.initial_state_distrib))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--rainy", action="store_true")
    options = parser.parse_args()

    runs = []
    for seed in range(options.seeds):
        command = [sys.executable, EXAMPLE, "--seed", seed, "--json", *["--rainy"] * options.rainy]
        code, output, cpu, _ = measure(command, seconds=120)
        if code:
            sys.exit(f"seed {seed} ended with code {code}")
        runs.append(json.loads(output) | {"cpu": round(cpu, 1)})
        print(f"seed {seed}: {runs[-1]}", flush=True)
    for name in runs[0]:
        column = sorted(run[name] for run in runs)
        print(f"{name:12} median {statistics.median(column):g} ({column[0]:g} to {column[-1]:g})")
    print(f"optimal mean return {optimal_return(options.rainy):.3f}")


if __name__ == "__main__":
    main()
