import importlib
import sys

import gymnasium
import pytest

from ifalcon import InputError, parse_domain, solve, validate
from ifalcon.adapters.gymnasium import Player, attribute_domain
from ifalcon.pddl import format_domain

MOVES = ["left", "down", "right", "up"]
LAKE = attribute_domain("lake", {"row": range(4), "column": range(4)}, MOVES)
GOAL = {"row": 3, "column": 3}
NO_HOLES = ["SFFF", "FFFF", "FFFF", "FFFG"]


def place(observation):
    return {"row": observation // 4, "column": observation % 4}


def skater(domain=LAKE, describe=place, goal=GOAL, lake=None, **settings):
    env = gymnasium.make("FrozenLake-v1", **{"is_slippery": False, **(lake or {})})
    return Player(env, domain, describe, goal, **settings)


@pytest.fixture(scope="module")
def trained():
    player = skater()
    return player, player.train()


def test_it_learns_where_episodes_are_lost_and_takes_the_shortest_way_round(trained):
    _, played = trained

    assert not played[0]
    assert [(e.reached, e.steps, e.reward, e.experiments) for e in played[-5:]] == [
        (True, 6, 1, 0)
    ] * 5


def test_an_episode_is_a_problem_that_can_be_solved(trained):
    problem = trained[1][-1].problem

    solution = solve(problem)

    assert len(solution.steps) == 6
    assert validate(problem, [step.atom for step in solution.steps])


def test_a_saved_model_plays_at_once_in_a_new_player(trained):
    text = format_domain(trained[0].freeze())

    episode = skater(parse_domain(text)).play()

    assert (episode.reached, episode.steps, episode.experiments) == (True, 6, 0)


def test_the_same_seed_gives_the_same_episodes():
    def steps(seed):
        return [episode.steps for episode in skater(seed=seed).train(6)]

    assert steps(1) == steps(1) != steps(2)


def test_slips_are_learned_as_noise():
    player = skater(lake={"desc": NO_HOLES, "is_slippery": True, "success_rate": 0.8})
    player.train(12)
    model = player.freeze()

    assert all(player.play() for _ in range(10))
    assert "episode-lost" not in model.predicates
    surest = sorted(model.alternatives["down"], key=lambda rule: rule.cost)[:3]
    assert {str(rule.effects[1].change) for rule in surest} == {f"(row row-{k})" for k in (1, 2, 3)}


@pytest.mark.parametrize("forbid", [True, False])
def test_never_keeps_curiosity_out_of_a_cell_once_the_moves_are_known(forbid):
    seen = []
    player = skater(describe=lambda cell: seen.append(cell) or place(cell), lake={"desc": NO_HOLES})
    for start, move, end in (6, "right", 7), (4, "up", 0):
        before, after = ([(k, f"{k}-{v}") for k, v in place(c).items()] for c in (start, end))
        player.explorer.model.observe(before, (move,), after)
    if forbid:
        player.agent.never("(and (row row-0) (column column-3))")

    assert player.train()[-1]
    assert (3 in seen) != forbid


def test_a_path_is_searched_again_however_often_slips_spoil_it():
    model = parse_domain("""(define (domain strip) (:predicates (at ?cell) (next ?cell ?other))
      (:action right :parameters (?from ?to) :precondition (and (at ?from) (next ?from ?to))
        :effect (and (not (at ?from)) (at ?to))))""")
    row = [("next", f"c{k}", f"c{k + 1}") for k in range(11)]
    player = skater(
        model,
        lambda cell: [*row, ("at", f"c{cell}")],
        "(at c11)",
        {"desc": ["S" + "F" * 10 + "G"]},
        actions={"right": 2},
    )
    env, step, slips = player.env, player.env.step, iter([2, 2, 0] * 9)
    env.step = lambda action: step(next(slips, action))

    episode = player.play()

    assert (episode.reached, episode.steps) == (True, 29)


def test_a_time_limit_ends_the_episode():
    episode = skater(lake={"desc": ["SFFF"] + ["FFFF"] * 3, "max_episode_steps": 3}).play()

    assert (episode.reached, episode.steps) == (False, 3)


def test_a_goal_that_holds_at_the_start_takes_no_step():
    episode = skater(goal="(row row-0)").play()

    assert (episode.reached, episode.steps) == (True, 0)


def test_actions_can_be_some_of_the_environments_in_any_order():
    domain = attribute_domain("lake", {"row": range(4), "column": range(4)}, ["east", "south"])

    player = skater(domain, actions={"South": 1, "East": 2, "unused": 0})

    assert player.train()[-1].steps == 6


def test_an_error_in_describe_reaches_the_caller_and_play_can_go_on():
    broken = [True]

    def describe(observation):
        if observation and broken:
            broken.clear()
            raise KeyError("no such tile")
        return place(observation)

    player = skater(describe=describe)

    with pytest.raises(KeyError, match="no such tile"):
        player.play()
    assert player.train()[-1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"describe": lambda _: {"rows": 0}}, "did you mean 'row'"),
        ({"describe": lambda _: {"row": 7}}, "list every value"),
        ({"describe": lambda _: ["(row row-0)"]}, "as a tuple"),
        ({"describe": lambda _: [("row",)]}, "takes 1 argument"),
        ({"describe": lambda observation: observation}, "describe"),
        ({"describe": lambda _: None}, "describe"),
        ({"describe": lambda _: "(row row-0)"}, "attributes or facts"),
        ({"describe": None}, "a function"),
        ({"goal": "(row row-9)"}, "row-9"),
        ({"goal": {"row": 9}}, "list every value"),
        ({"domain": "lake.pddl"}, "read_domain"),
        ({"curiosity": 1.5}, "whole numbers"),
        ({"actions": {"left": 0}}, "does not say what 'down' is"),
        ({"actions": dict.fromkeys(MOVES, 9)}, "not in the action space"),
        ({"domain": attribute_domain("lake", {}, ["jump"])}, r"Discrete\(4\)"),
        (
            {"domain": parse_domain("(define (domain d) (:action go :parameters (?to)))")},
            "no parameters",
        ),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        skater(**settings).play()


@pytest.mark.parametrize(
    ("attributes", "actions", "message"),
    [
        ({"door": ["half open"]}, ["go"], "'half open' cannot be a name"),
        ({"door": ["(open)"]}, ["go"], "cannot be a name"),
        ({"door": "open"}, ["go"], "values of 'door' must be a list"),
        ({"door": 2}, ["go"], "values of 'door' must be a list"),
        ({"door": [1]}, "go", "actions must be a list"),
        ({"door": [1]}, ["go", "Go"], "two actions are called 'go'"),
    ],
)
def test_attributes_and_actions_that_would_be_misread_are_refused(attributes, actions, message):
    with pytest.raises(InputError, match=message):
        attribute_domain("house", attributes, actions)


def test_without_gymnasium_the_error_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    monkeypatch.delitem(sys.modules, "ifalcon.adapters.gymnasium")

    with pytest.raises(ImportError, match=r"pip install 'ifalcon\[gym\]'"):
        importlib.import_module("ifalcon.adapters.gymnasium")
