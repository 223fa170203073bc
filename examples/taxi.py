"""Gymnasium's Taxi, learned from four named attributes and the goal: no map, mask or model.

python examples/taxi.py [--seed N] [--episodes N] [--rainy] [--show-model] [--json]
"""

import argparse
import json
import statistics

import gymnasium

from ifalcon.adapters.gymnasium import Player, attribute_domain
from ifalcon.pddl import format_domain

STANDS = ["red", "green", "yellow", "blue"]
ATTRIBUTES = {
    "row": range(5),
    "column": range(5),
    "passenger": [*STANDS, "aboard"],
    "destination": STANDS,
}
ACTIONS = ["south", "north", "east", "west", "pickup", "dropoff"]
GOAL = "(exists (?stand) (and (passenger ?stand) (destination ?stand)))"


class ChosenStart(gymnasium.Wrapper):
    """Lets the evaluation say where an episode begins."""

    def reset(self, *, seed=None, options=None):
        observation, info = self.env.reset(seed=seed)
        if options:
            observation = self.unwrapped.s = options["start"]
        return observation, info


def make_player(seed, rainy=False):
    env = ChosenStart(gymnasium.make("Taxi-v4", is_rainy=rainy))

    def describe(observation):
        places = zip(ATTRIBUTES.items(), env.unwrapped.decode(observation), strict=True)
        return {name: values[place] for (name, values), place in places}

    domain = attribute_domain("taxi", ATTRIBUTES, ACTIONS)
    return Player(env, domain, describe, GOAL, seed=seed, learner=None)


def starts(env):
    return env.unwrapped.initial_state_distrib.nonzero()[0].tolist()


def evaluate(player):
    """Freeze the model, and play once from each of the 300 starts."""
    player.freeze()
    played = [player.play(options={"start": start}) for start in starts(player.env)]
    return {
        "delivered": round(statistics.fmean(map(bool, played)), 3),
        "mean_return": round(statistics.fmean(episode.reward for episode in played), 3),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--episodes", type=int, default=70, help="the most to learn from")
    parser.add_argument("--rainy", action="store_true", help="one move in five slips sideways")
    parser.add_argument("--show-model", action="store_true", help="print what was learned")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()

    player = make_player(options.seed, options.rainy)
    played = player.train(options.episodes)
    report = {"episodes": len(played), "steps": sum(episode.steps for episode in played)}
    report |= evaluate(player)
    if options.show_model:
        print(format_domain(player.freeze()))
    if options.json:
        print(json.dumps(report))
    else:
        print(
            "After {episodes} episodes ({steps} steps) it delivers from {delivered:.0%} of the "
            "starts, with a mean return of {mean_return:.2f}.".format(**report)
        )


if __name__ == "__main__":
    main()
