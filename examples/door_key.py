"""MiniGrid's DoorKey: learn actions and plans on a small grid, and use them on a large one.

python examples/door_key.py [--seed N] [--show-plans] [--json]

It needs `pip install 'ifalcon[gym]' minigrid`. The agent sees the whole grid.
"""

import argparse
import json
import statistics
from dataclasses import replace
from functools import partial

import ifalcon
from ifalcon.adapters.gymnasium import Player
from ifalcon.agent.improvisers import follow_route
from ifalcon.pddl import format_domain

VOCABULARY = ifalcon.parse_domain("""
(define (domain door-key)
  (:types cell heading)
  (:predicates
    (at ?c - cell ?h - heading) (next ?c - cell ?h - heading ?d - cell) (clockwise ?h ?g - heading)
    (free ?c - cell) (key ?c - cell) (door ?c - cell) (exit ?c - cell)
    (carrying) (locked) (open) (out))
  (:action left) (:action right) (:action forward) (:action pickup) (:action drop) (:action toggle))
""")
MISSION = "(and (open) (out))"  # MiniGrid's own: open the door, and get to the goal.
HEADINGS = {"east": (1, 0), "south": (0, 1), "west": (-1, 0), "north": (0, -1)}


def cell(x, y):
    return f"c{x}-{y}"


def describe(world, _observation):
    """Say what is where, and nothing of what any action does."""
    headings = list(HEADINGS)
    yield from (("clockwise", headings[k - 1], headings[k]) for k in range(4))
    yield "at", cell(*world.agent_pos), headings[world.agent_dir]
    if world.carrying:
        yield ("carrying",)
    for x in range(1, world.width - 1):
        for y in range(1, world.height - 1):
            here, thing = cell(x, y), world.grid.get(x, y)
            for heading, (dx, dy) in HEADINGS.items():
                yield "next", here, heading, cell(x + dx, y + dy)
            if thing is None:
                yield "free", here
            elif thing.type == "key":
                yield "key", here
            elif thing.type == "door":
                yield "door", here
                yield from [("locked",)] * thing.is_locked
                yield from [("open",), ("free", here)] * thing.is_open
            elif thing.type == "goal":
                yield "exit", here
                yield from [("out",)] * (tuple(world.agent_pos) == (x, y))


def make_player(size, domain, **settings):
    from minigrid.envs import DoorKeyEnv

    env = DoorKeyEnv(size)
    actions = {action.name: action for action in env.actions}
    return Player(env, domain, partial(describe, env), MISSION, actions=actions, **settings)


def practise(seed):
    """Return the episodes played on a small grid, the model learned there, and plans for it."""
    player = make_player(6, VOCABULARY, seed=seed, curiosity=0)
    played = player.train()
    model = player.freeze()
    problems = [replace(episode.problem, domain=model) for episode in played]
    return played, model, ifalcon.learn(problems, seed=seed).library


def perform(model, library, seed, episodes=20):
    """Play on a large grid with plans and routes alone: no look-ahead stands behind them."""
    player = make_player(16, model, seed=seed, library=library, improvisers=[follow_route])
    return [player.play() for _ in range(episodes)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show-plans", action="store_true", help="print what was learned")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()

    played, model, library = practise(options.seed)
    large = perform(model, library, options.seed)
    report = {
        "episodes": len(played),
        "steps": sum(episode.steps for episode in played),
        "plans": len(library),
        "solved": statistics.fmean(map(bool, large)),
        "mean_return": round(statistics.fmean(episode.reward for episode in large), 3),
    }
    if options.show_plans:
        print(format_domain(model), ifalcon.format_library(library), sep="\n")
    if options.json:
        print(json.dumps(report))
    else:
        print(
            "After {episodes} episodes ({steps} steps) on 6x6 it has {plans} plans. On 16x16 they "
            "solve {solved:.0%} of the grids, with a mean return of {mean_return:.2f}.".format(
                **report
            )
        )


if __name__ == "__main__":
    main()
