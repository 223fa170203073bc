import asyncio
import runpy
from pathlib import Path

import pytest
from robots import DELIVER, DOMAIN, FACTS, forever, library, robot

from ifalcon import Agent, InputError, Team
from ifalcon.runtime import Cause, State

EXAMPLE = Path(__file__).parents[2] / "examples" / "delivery_robot.py"


def test_agents_tell_and_ask():
    (ann, _), (bob, _) = robot(name="ann"), robot(name="bob")
    events = []
    bob.listen(events.append)
    ann.tell(bob, "(lies p2 stairs)")
    assert ann.ask(bob, "(lies p2 ?room)") == [{"?room": "stairs"}]
    assert bob.ask(ann, "(lies p2 ?room)") == []
    assert [e["kind"] for e in events if e["event"] == "message"] == ["tell", "ask", "ask"]


@pytest.mark.parametrize("turn", [1, 8])
@pytest.mark.parametrize(("goal", "works"), [("(at office)", True), ("(wanted)", False)])
def test_a_handler_waits_for_the_goal_that_it_requested(goal, works, turn):
    (ann, _), (bob, _) = robot(), robot()
    ann.does("greet")(lambda: ann.request(bob, goal))
    assert bool(Team([ann, bob], turn).run_sync(ann.achieve("(greeted)"))) is works
    assert bob.believes(goal) is works


def test_dropping_a_job_drops_what_it_requested():
    (ann, _), (bob, _) = robot(), robot()
    ann.does("greet")(lambda: ann.request(bob, "(at lab)"))
    bob.does("move")(forever)
    job, team = ann.achieve("(greeted)"), Team([ann, bob])
    team.step()
    (errand,) = bob.jobs
    job.drop()
    team.run_sync()
    assert (errand.state, bob.body.running) == (State.DROPPED, None)


def test_plans_are_shared_by_gift_or_by_one_library():
    (ann, _), (bob, begun) = robot(), robot("")
    assert [plan.name for plan in ann.share(bob)] == ["deliver"]
    assert ann.share(bob) == []
    assert bob.run_sync(bob.achieve("(lies p1 office)"))
    assert begun[0] == "(greet)"

    common = library("")
    learner = Agent(DOMAIN, common, facts=FACTS, simulated=True)
    follower = Agent(DOMAIN, common, facts=FACTS, simulated=True, improvisers=())
    assert not follower.run_sync(follower.achieve("(holding p1)"))
    assert learner.run_sync(learner.achieve("(holding p1)"))
    assert follower.run_sync(follower.achieve("(holding p1)"))


def test_no_failure_of_one_agent_stops_another():
    agents = [robot(DELIVER, simulated=k != 1)[0] for k in range(4)]
    agents[0].senses(lambda: 1 / 0)
    agents[2].does("grasp")(lambda *_: False)
    jobs = [agent.achieve("(lies p1 office)") for agent in agents]
    team = Team(agents)
    asyncio.run(team.run())
    assert [job.outcome.cause for job in jobs] == [*[Cause.CRASHED] * 2, Cause.ACTION_FAILED, None]
    assert [type(error) for error in team.errors.values()] == [ZeroDivisionError, InputError]


def test_the_delivery_robot_gets_through_its_bad_day(tmp_path):
    hardware, _ = asyncio.run(runpy.run_path(str(EXAMPLE))["bad_day"](tmp_path / "robot.json"))
    log = hardware.log
    assert [line for line in log if not line.startswith(("moves", "the porter"))] == [
        "fails to grasp",
        "grasps",
        "stops on the way to the lab",
        "charges",
        "puts the parcel down",
        "loses power",
        "wakes, unsure whether (put p1 office) happened",
        "sees that it has succeeded",
    ]
    assert log[log.index("charges") - 1] == "moves to the dock"
    assert log.index("the porter opens the office") < log.index("moves to the office")
    assert (hardware.parcel, hardware.battery) == ("office", 65)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda ann: Team(ann),
        lambda ann: Team([ann, "bob"]),
        lambda ann: Team([ann], turn=1.5),
        lambda ann: ann.tell("bob", "(rang)"),
        lambda ann: ann.ask("bob", "(rang)"),
        lambda ann: ann.request("bob", "(rang)"),
        lambda ann: ann.share("bob"),
        lambda ann: ann.remembers("memory.npz"),
        lambda _: Agent(DOMAIN, [DELIVER]),
        lambda _: Agent(DOMAIN, clock=0.0),
    ],
)
def test_the_wrong_kind_of_argument_is_named(mistake):
    with pytest.raises(InputError, match="expected"):
        mistake(robot()[0])
