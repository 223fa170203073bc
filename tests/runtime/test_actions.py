import asyncio

import numpy as np
import pytest
from robots import Clock, forever, robot, step_until

from ifalcon import InputError
from ifalcon.runtime import Cause, State
from ifalcon.runtime.body import GRACE

RING = "(:plan ring :goal (rang) :body ((ring)))"


def lone_ringer(**options):
    return robot(RING, improvisers=(), **options)


def test_a_step_begins_at_most_one_action():
    bot, begun = robot()
    job = bot.achieve("(lies p1 office)")
    for count in range(1, 6):
        bot.step()
        assert len(begun) == count
    assert bot.run_sync(job).actions == 5
    assert not bot.step()


def test_an_action_with_no_handler_is_an_error_that_loses_nothing():
    bot, _ = lone_ringer(simulated=False)
    job = bot.achieve("(rang)")
    with pytest.raises(InputError, match="'ring' has no handler"):
        bot.step()
    bot.does("ring")(lambda: None)
    assert bot.run_sync(job)


@pytest.mark.parametrize(
    ("result", "works"), [(None, True), (0, True), ({}, True), (False, False), (np.False_, False)]
)
def test_only_false_is_a_failure(result, works):
    bot, _ = lone_ringer()
    bot.does("ring")(lambda: result)
    assert bool(bot.run_sync(bot.achieve("(rang)"))) is works


def test_a_handler_that_raises_is_retried_and_then_named_in_the_outcome():
    bot, begun = lone_ringer(retries=2)
    bot.does("ring")(lambda: 1 / 0)
    outcome = bot.run_sync(bot.achieve("(rang)"))
    assert (outcome.state, outcome.cause) == (State.FAILED, Cause.ACTION_FAILED)
    assert isinstance(outcome.error, ZeroDivisionError)
    assert begun == ["(ring)"] * 3
    assert not bot.believes("(rang)")


def test_a_generator_runs_to_one_yield_in_each_step():
    bot, _ = lone_ringer()
    seen = []

    @bot.does("ring")
    def ring():
        for count in range(3):
            seen.append(count)
            yield

    bot.achieve("(rang)")
    for count in (1, 2, 3):
        bot.step()
        assert (len(seen), bot.believes("(rang)")) == (count, False)
    bot.step()
    assert bot.believes("(rang)")


def test_a_time_out_goes_by_the_agents_clock_and_cancels_the_action():
    clock, closed = Clock(), []
    bot, _ = lone_ringer(clock=clock)

    @bot.does("ring", timeout=30, retries=0)
    def ring():
        try:
            yield from forever()
        finally:
            closed.append(clock.now)

    job = bot.achieve("(rang)")
    while not job.done:
        bot.step()
        clock.now += 10
    assert (job.outcome.cause, closed) == (Cause.TIMED_OUT, [30])


@pytest.mark.parametrize("with_loop", [True, False])
def test_async_handlers_run_with_or_without_an_event_loop(with_loop):
    bot, _ = robot()
    rooms = []

    @bot.does("move")
    async def move(a, b):
        await asyncio.sleep(0.001)
        rooms.append(b)

    job = bot.achieve("(lies p1 office)")
    assert asyncio.run(bot.run(job)) if with_loop else bot.run_sync(job)
    assert rooms == ["lab", "office"]


def test_run_sync_refuses_to_block_the_loop_that_a_handler_needs():
    bot, _ = lone_ringer()
    bot.does("ring")(lambda: asyncio.sleep(0))

    async def notebook_cell():
        job = bot.achieve("(rang)")
        with pytest.raises(InputError, match="await"):
            bot.run_sync(job)
        return await bot.run(job)

    assert asyncio.run(notebook_cell())


def test_the_next_action_waits_until_a_cancelled_one_has_stopped():
    bot, log = robot(RING)

    @bot.does("move")
    async def move(a, b):
        try:
            bot.achieve("(rang)", priority=1)
            await asyncio.sleep(60)
        finally:
            await asyncio.sleep(0.02)
            log.append("brakes")
            bot.does("move")(lambda a, b: None)

    assert asyncio.run(bot.run(bot.achieve("(at lab)")))
    assert log == ["(move hall lab)", "brakes", "(ring)", "(move hall lab)"]


def test_an_action_that_will_not_stop_is_left_behind_in_the_end():
    async def scenario():
        clock = Clock()
        bot, _ = lone_ringer(clock=clock, retries=0)

        @bot.does("ring", timeout=1)
        async def ring():
            try:
                await asyncio.sleep(60)
            except asyncio.CancelledError:
                await asyncio.sleep(60)

        job = bot.achieve("(rang)")
        while not job.done:
            bot.step()
            await asyncio.sleep(0)
            clock.now += 1
        return job.outcome.cause, clock.now

    cause, now = asyncio.run(scenario())
    assert cause is Cause.TIMED_OUT
    assert GRACE < now < GRACE + 5


def test_cancelling_a_run_cancels_its_action():
    bot, log = lone_ringer()

    @bot.does("ring")
    async def ring():
        try:
            await asyncio.sleep(60)
        finally:
            log.append("stopped")

    async def scenario():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(bot.run(bot.achieve("(rang)")), 0.02)
        await asyncio.sleep(0)
        return list(log)

    assert asyncio.run(scenario()) == ["(ring)", "stopped"]


def test_what_a_handler_observes_beats_the_model():
    bot, _ = robot("")
    bot.does("charge")(lambda: bot.observe({"(battery)": 97}))
    assert bot.run_sync(bot.achieve("(>= (battery) 95)"))
    assert bot.reading("(battery)") == 97


def test_a_sensor_that_raises_does_not_make_an_action_run_twice():
    bot, begun = lone_ringer()
    faults = [RuntimeError("no signal")]

    @bot.senses
    def sensor():
        if begun and faults:
            raise faults.pop()

    job = bot.achieve("(rang)")
    with pytest.raises(RuntimeError, match="no signal"):
        bot.step()
    assert bot.run_sync(job)
    assert begun == ["(ring)"]


def test_an_interrupted_handler_is_not_run_again_unasked():
    bot, begun = lone_ringer()

    @bot.does("ring")
    def ring():
        raise KeyboardInterrupt

    job = bot.achieve("(rang)")
    with pytest.raises(KeyboardInterrupt):
        bot.step()
    assert bot.run_sync(job).state is State.IN_DOUBT
    assert begun == ["(ring)"]


def test_listeners_hear_what_each_action_changed():
    bot, _ = robot()
    results = []
    bot.after_action(results.append)
    bot.run_sync(bot.achieve("(at lab)"))
    assert [each.changes for each in results] == [{("at", "hall"): False, ("at", "lab"): True}]


def test_a_tiny_thinking_budget_spreads_thought_over_steps():
    bot, begun = robot("", think=1e-4)
    job = bot.achieve("(lies p1 office)")
    bot.step()
    assert not begun
    step_until(bot, lambda: job.done, limit=200_000)
    assert job.outcome
    assert len(begun) == 4


@pytest.mark.parametrize(
    ("readings", "message"),
    [
        ({"(at moon)": True}, "unknown object"),
        ({"(att hall)": True}, "did you mean 'at'"),
        ({"(rang)": True, "(battery)": "full"}, "must be a number"),
        ({"(rang)": "yes"}, "True, False or None"),
        (["(rang)", "(> (battery) 3)"], "cannot be observed"),
        (["(battery)"], "function"),
    ],
)
def test_bad_readings_are_refused_whole(readings, message):
    bot, _ = robot()
    bot.reading("(battery)")
    with pytest.raises(InputError, match=message):
        bot.observe(readings)
    assert not bot.believes("(rang)")


def test_a_complete_reading_clears_what_it_leaves_out():
    bot, _ = robot()
    bot.observe({"(at stairs)": None})
    bot.observe(["(AT Lab)"], complete=["at"])
    assert bot.query("(at ?room)") == [{"?room": "lab"}]
    assert bot.believes("(not (at stairs))")
