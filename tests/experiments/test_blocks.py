import json
from functools import partial
from itertools import pairwise, permutations

import pytest
from click.testing import CliRunner

from ifalcon.agent.cycle import Cycle
from ifalcon.agent.intention import Deed, Draft
from ifalcon.agent.primitives import look_ahead_by_primitives
from ifalcon.agent.world import Simulation, Status
from ifalcon.cli import main
from ifalcon.experiments import blocks
from ifalcon.experiments.blocks import STARTS, Run, experiment
from ifalcon.experiments.blocks_world import DOMAIN, GOAL, BlockWorld, describe
from ifalcon.learning.verbatim import cut_loops, store_shortened
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import Literal
from ifalcon.pddl import parse_domain
from ifalcon.plans.desire import Desire
from ifalcon.plans.library import Library
from ifalcon.plans.plan import Source
from ifalcon.plans.text import parse_plans
from ifalcon.search.budget import Budget

DOWN, PUT = DOMAIN.actions


def first_trial(start, control_plan, seed):
    run = Run(BlockWorld(), "paper", control_plan, seed)
    built, deeds = run.trial(STARTS[start].towers)
    return built, " ".join("".join(deed.step.arguments) for deed in deeds), run.learned


@pytest.mark.parametrize("seed", range(5))
def test_the_paper_profile_gives_the_known_traces(seed):
    """A move is written as its block, and then the block that it is put on, if any."""
    built, moves, (plan,) = first_trial(8, True, seed)
    assert (built, moves) == (True, "b bc ab")
    assert set(plan.when) == set(describe("A/BC"))
    assert set(map(str, plan.goal)) == {"(not (bup c))", "(not (bbtm c))"}
    assert list(map(str, plan.body)) == ["(achieve (and (not (bup c)) (not (bbtm b))))"]

    assert first_trial(6, True, seed)[:2] == (False, "ac ba b ab")

    built, moves, (plan,) = first_trial(2, False, seed)
    assert (built, moves, len(plan.body)) == (True, "b ab ac ba b a bc ab", 7)


@pytest.fixture(scope="module")
def cells():
    return list(experiment(runs=6, trials=3))


def test_the_paper_profile_gives_the_known_pattern_of_failures(cells):
    paper = [cell for cell in cells if cell.profile == "paper"]
    unsolved = [(cell.start, cell.control_plan) for cell in paper if cell.failed_runs == 6]
    steady = {cell.start: cell.max_steps for cell in paper if cell.control_plan}

    assert [start for start, control_plan in unsolved if control_plan] == [6, 11]
    assert [start for start, control_plan in unsolved if not control_plan] == [
        3,
        4,
        5,
        6,
        7,
        9,
        10,
        11,
    ]
    assert {cell.start for cell in paper if 0 < cell.failed_runs < 6} <= {12}
    assert list(steady.values()) == [4, 4, 3, 2, 3, None, 2, 3, 3, 3, None, 4]


def test_the_defaults_never_fail_and_end_optimal(cells):
    default = [cell for cell in cells if cell.profile == "default"]

    assert [(cell.failed_runs, cell.final_steps) for cell in default] == [
        (0, start.optimal) for start in STARTS.values() for _ in range(2)
    ]


def test_the_optimal_lengths_are_those_of_a_breadth_first_search():
    world = BlockWorld()
    states = {frozenset(describe(s)): s for s in [GOAL, *(each.towers for each in STARTS.values())]}
    moves = [GroundAction(DOWN, (block,)) for block in "abc"]
    moves += [GroundAction(PUT, pair) for pair in permutations("abc", 2)]
    distances, queue = {GOAL: 0}, [GOAL]
    for state in queue:  # Every move can be undone, so search from the goal.
        for move in moves:
            world.arrange(state)
            world.perform(move)
            (after,) = (s for key, s in states.items() if all(map(world.beliefs.satisfies, key)))
            if after not in distances:
                distances[after] = distances[state] + 1
                queue.append(after)

    assert distances == {GOAL: 0} | {start.towers: start.optimal for start in STARTS.values()}


def deeds(*fingerprints):
    return [Deed(GroundAction(DOWN, (str(n),)), Source.SEARCHED, n) for n in fingerprints]


@pytest.mark.parametrize(
    ("walk", "kept"),
    [([1, 2, 0, 3], [3]), ([1, 1, 2, 3, 2, 4], [1, 2, 4]), ([1, 2, 1, 3, 2, 4], [1, 3, 2, 4])],
)
def test_loops_are_cut(walk, kept):
    assert cut_loops(Draft(Beliefs(DOMAIN), 0, Desire([]), 0), deeds(*walk)) == deeds(*kept)


def test_a_shorter_way_replaces_a_learned_plan_but_never_a_written_one():
    written, _ = parse_plans(
        "(:plan mine :goal (bup a) :when (not (bup a)) :body ((achieve (p ?x))))"
    )
    library = Library(DOMAIN.name, written)
    draft = Draft(Beliefs(DOMAIN), 0, Desire([Literal(("bup", "a"))]), 0)
    lengths = []
    for walk in ([1, 2, 3], [1, 2, 3, 4], [5, 3]):
        store_shortened(library, draft, deeds(*walk))
        lengths.append({plan.name: len(plan.body) for plan in library})

    assert lengths == [{"mine": 1, "routine": length} for length in (3, 3, 2)]


def corridor(plan):
    domain = parse_domain("""(define (domain corridor) (:predicates (at ?x) (next ?x ?y))
      (:action go :parameters (?x ?y) :effect (and (at ?y) (not (at ?x)))))""")
    rooms = ["r0", "r1", "r2", "r3"]
    doors = [("next", *pair) for pair in pairwise(rooms)]
    beliefs = Beliefs(domain, [("at", "r0"), *doors])
    for room in rooms:
        beliefs.declare(room, ("object",))
    library = Library("corridor", parse_plans(plan)[0])
    cycle = Cycle(Simulation(beliefs), library, [look_ahead_by_primitives])
    return cycle, cycle.intend(Desire([Literal(("at", "r3"))]))


def test_primitives_with_variables_serve_as_a_model_and_the_search_can_pause():
    cycle, intention = corridor("""(:plan step :goal (and (at ?y) (not (at ?x)))
        :when (and (at ?x) (next ?x ?y)) :body ((go ?x ?y)))""")

    assert cycle.run(intention, Budget(seconds=0)) is Status.RUNNING
    assert cycle.run(intention) is Status.SUCCEEDED
    assert [deed.step.arguments[1] for deed in intention.history] == ["r1", "r2", "r3"]


def test_a_model_that_leads_in_circles_is_given_up():
    cycle, intention = corridor("""
        (:plan out :goal (at r1) :when (at r0) :body ((go r0 r1)))
        (:plan back :goal (at r0) :when (at r1) :body ((go r1 r0)))
        (:plan both :goal (at r3) :when (and (at r0) (at r1)) :body ((go r1 r3)))""")

    assert cycle.run(intention, Budget(seconds=60)) is Status.FAILED
    assert intention.actions < 10


@pytest.fixture
def reproduce(monkeypatch):
    monkeypatch.setattr(blocks, "experiment", partial(experiment, runs=1, trials=2))
    return lambda *options: CliRunner().invoke(main, ["reproduce", "blocks", *options]).stdout


def test_the_command_prints_the_cells_as_json(reproduce):
    rows = json.loads(reproduce("--json"))

    assert len(rows) == 48
    assert rows[38] == {
        "profile": "default",
        "start": 8,
        "control_plan": True,
        "failed_runs": 0,
        "min_steps": 1,
        "max_steps": 3,
        "gain": 2,
        "final_steps": 1,
    }


def test_the_command_prints_table_1_learned_plans_and_what_is_reconstructed(reproduce):
    output = reproduce()

    assert "3-8, gain 5, 12 fail" in output
    assert "268 in Table 1" in output
    assert output.count("(:plan ") == 4
    assert "Reconstructed:" in output
