import json
from pathlib import Path

import pytest
from robots import Clock, forever, robot, step_until

from ifalcon import InputError
from ifalcon.runtime import Cause, State

SAMPLE = Path(__file__).parents[1] / "samples" / "checkpoint-v1.json"
DELIVERY = ["(greet)", "(move hall lab)", "(grasp p1 lab)", "(move lab office)", "(put p1 office)"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.json"


def killed_in(action, path):
    """Leave the file as it is while a handler runs, which is all that a kill would leave."""
    bot, _ = robot()
    bot.autosave(path)
    left = []
    bot.does(action)(lambda *_: left.append(path.read_text()))
    bot.run_sync(bot.achieve("(lies p1 office)"))
    path.write_text(left[0])
    reborn, begun = robot(facts=())
    (job,) = reborn.restore(path)
    return reborn, job, begun


@pytest.mark.parametrize("done", range(6))
@pytest.mark.parametrize("plans", [None, ""])
def test_a_restored_agent_does_just_what_was_left(path, done, plans):
    bot, begun = robot()
    bot.achieve("(lies p1 office)")
    step_until(bot, lambda: len(begun) == done)
    bot.save(path)
    reborn, rest = robot(facts=()) if plans is None or not done else robot(plans, facts=())
    (job,) = reborn.restore(path)
    assert reborn.run_sync(job).actions == 5
    assert begun + rest == DELIVERY


def test_an_action_in_flight_comes_back_unknown_and_waits_for_a_word(path):
    bot, job, begun = killed_in("grasp", path)
    bot.save(path)
    (job,) = bot.restore(path)  # A second crash keeps the doubt.
    assert bot.run_sync(job).state is State.IN_DOUBT
    assert (str(job.in_doubt), bot.reading("(holding p1)")) == ("(grasp p1 lab)", None)
    assert not begun


@pytest.mark.parametrize("by_sensors", [False, True])
@pytest.mark.parametrize("happened", [False, True])
def test_a_doubt_is_settled_by_the_caller_or_by_the_sensors(path, happened, by_sensors):
    bot, job, begun = killed_in("grasp", path)
    if by_sensors:
        bot.observe({"(holding p1)": happened, "(lies p1 lab)": not happened})
    else:
        job.resolve(happened)
    assert bot.run_sync(job)
    assert begun == DELIVERY[2 + happened :]


def test_a_dropped_jobs_unfinished_action_leaves_its_effects_unknown(path):
    bot, _ = robot()
    bot.does("move")(forever)
    job = bot.achieve("(at lab)")
    bot.step()
    job.drop()
    bot.save(path)
    reborn, _ = robot()
    assert reborn.restore(path) == []
    assert reborn.reading("(at lab)") is None


def test_terms_states_and_constraints_survive(path):
    clock = Clock()
    bot, _ = robot(clock=clock)
    bot.declare("p3", "parcel")
    bot.observe({"(smoke)": None})
    bot.never("(at stairs)")
    bot.maintain("(>= (battery) 20)", priority=7)
    bot.achieve("(holding p3)", deadline=30, commitment="blind").suspend()
    bot.achieve("(at stairs)", priority=-1)
    clock.now = 10
    bot.save(path)
    reborn, _ = robot(facts="(rang)", clock=Clock())
    replaced = reborn.achieve("(greeted)")
    upkeep, held, climb = reborn.restore(path)
    assert replaced.state is State.DROPPED
    assert (upkeep.priority, upkeep.state) == (7, State.WAITING)
    assert (held.deadline, held.commitment, held.state) == (20, "blind", State.SUSPENDED)
    assert [reborn.reading(each) for each in ("(smoke)", "(rang)", "(battery)")] == [
        None,
        False,
        50,
    ]
    assert reborn.run_sync(climb).cause is Cause.FORBIDDEN


def test_the_first_version_still_opens():
    bot, begun = robot(facts=())
    (job,) = bot.restore(SAMPLE)
    job.resolve(True)
    assert bot.run_sync(job)
    assert begun == DELIVERY[2:]


def places(value, prefix=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*prefix, key)
            yield from places(inner, (*prefix, key))


@pytest.mark.parametrize("junk", [None, "x", -7, [], 1e999])
def test_a_damaged_checkpoint_is_refused_untouched_or_else_runs(path, junk):
    refused = 0
    for *route, key in places(json.loads(SAMPLE.read_text())):
        inner = record = json.loads(SAMPLE.read_text())
        for each in route:
            inner = inner[each]
        inner[key] = junk
        path.write_text(json.dumps(record))
        bot, _ = robot(facts="(rang)", improvisers=())
        kept = bot.achieve("(greeted)")
        try:
            jobs = bot.restore(path)
        except InputError:
            refused += 1
            assert bot.jobs == [kept]
            assert bot.believes("(rang)")
            continue
        for job in jobs:
            if job.in_doubt:
                job.resolve(False)
        bot.run_sync()
    assert refused > 20


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "upgrade"),
        ('"robot"', '"ferry"', "is for 'ferry'"),
        ("}", "", "not an ifalcon checkpoint"),
    ],
)
def test_a_foreign_file_is_refused_with_the_reason(path, old, new, message):
    path.write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        robot()[0].restore(path)
