"""A delivery robot's bad day: a slipped grasp, a low battery, a shut door and a power cut.

    python examples/delivery_robot.py [--trace FILE]

The hardware is a stand-in that outlives the agent, as a real robot outlives its program.
"""

import argparse
import asyncio
import contextlib
import tempfile
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ifalcon import Agent, DomainBuilder, Team, Trace
from ifalcon.authoring import achieve

ROOMS = ["store", "hall", "lobby", "lab", "office"]
DOORS = [*pairwise(ROOMS), ("hall", "dock"), ("lobby", "dock")]

model = DomainBuilder("delivery")
room, parcel = model.type("room"), model.type("parcel")
a, b, p = room("a"), room("b"), parcel("p")
at = model.predicate("at", room)
door = model.predicate("door", room, room)
shut = model.predicate("shut", room)
charger = model.predicate("charger", room)
lies = model.predicate("parcel", parcel, room)
holding = model.predicate("holding", parcel)
battery = model.function("battery")

model.action(
    "move",
    a,
    b,
    needs=[at(a), door(a, b), ~shut(b), battery() >= 10],
    effects=[~at(a), at(b), battery().decrease(10)],
)
grasp = model.action("grasp", p, a, needs=[at(a), lies(p, a)], effects=[holding(p), ~lies(p, a)])
put = model.action("put", p, a, needs=[at(a), holding(p)], effects=[lies(p, a), ~holding(p)])
charge = model.action("charge", a, needs=[at(a), charger(a)], effects=battery().assign(100))
model.action("open", a, needs=shut(a), effects=~shut(a))

# There is no plan for getting about: look-ahead finds the way, and counts the battery.
model.plan(
    "deliver",
    goal=lies(p, b),
    when=lies(p, a),
    body=[achieve(at(a)), grasp(p, a), achieve(at(b)), put(p, b)],
)
model.plan("hand-over", goal=lies(p, b), when=holding(p), body=[achieve(at(b)), put(p, b)])
model.plan("top-up", goal=battery() >= 95, when=charger(a), body=[achieve(at(a)), charge(a)])


@dataclass
class Hardware:
    room: str = "hall"
    battery: float = 70
    parcel: str | None = "store"  # None while it is in the gripper.
    office_shut: bool = True
    slips: int = 1
    leak_on_way_to: str | None = "lab"
    log: list[str] = field(default_factory=list)

    def read(self) -> dict[str, bool | float]:
        place = lies("p1", self.parcel) if self.parcel else holding("p1")
        return {
            at(self.room): True,
            place: True,
            battery(): self.battery,
            shut("office"): self.office_shut,
        }


def agent_named(name: str) -> Agent:
    doors = [door(*pair) for each in DOORS for pair in (each, each[::-1])]
    return Agent(
        model.domain(),
        model.library(),
        name=name,
        objects={room: [*ROOMS, "dock"], parcel: ["p1"]},
        facts=[*doors, charger("dock")],
    )


def make_porter(hardware: Hardware) -> Agent:
    porter = agent_named("porter")
    porter.senses(lambda: {shut("office"): hardware.office_shut})

    @porter.does("open")
    def open_door(name: str) -> None:
        hardware.office_shut = False
        hardware.log.append(f"the porter opens the {name}")

    return porter


def make_robot(hardware: Hardware, porter: Agent) -> Agent:
    bot = agent_named("robot")
    bot.senses(hardware.read, complete=["at", "parcel", "holding"])
    bot.does("open")(lambda name: bot.request(porter, ~shut(name)))

    @bot.does("move", timeout=30)
    async def move(source: str, target: str) -> None:
        try:
            if target == hardware.leak_on_way_to:
                hardware.leak_on_way_to, hardware.battery = None, 15
                await asyncio.sleep(10)  # It crawls, and would never get there.
            await asyncio.sleep(0.001)
        except asyncio.CancelledError:
            hardware.log.append(f"stops on the way to the {target}")
            raise
        hardware.room, hardware.battery = target, hardware.battery - 10
        hardware.log.append(f"moves to the {target}")

    @bot.does("grasp")
    def close_gripper(name: str, place: str) -> bool:
        if hardware.slips:
            hardware.slips -= 1
            hardware.log.append("fails to grasp")
            return False
        hardware.parcel = None
        hardware.log.append("grasps")
        return True

    @bot.does("charge")
    def plug_in(place: str):
        hardware.log.append("charges")
        while hardware.battery < 100:
            yield
            hardware.battery = min(100, hardware.battery + 45)

    @bot.does("put")
    def open_gripper(name: str, place: str):
        hardware.parcel = place
        hardware.log.append("puts the parcel down")
        return asyncio.sleep(10)  # The arm takes a while to fold.

    return bot


async def bad_day(checkpoint: Path, listener=None) -> tuple[Hardware, str]:
    """Return the hardware with its log, and the robot's account of the delivery."""
    hardware = Hardware()
    porter = make_porter(hardware)
    bot = make_robot(hardware, porter)
    bot.autosave(checkpoint)
    for agent in (bot, porter) if listener else ():
        agent.listen(listener)
    bot.maintain(battery() >= 20, until=battery() >= 95, priority=10)
    job = bot.achieve(lies("p1", "office"))

    team = Team([bot, porter])
    while hardware.parcel != "office" and not job.done:
        team.step()
        await asyncio.sleep(0.001)
    hardware.log.append("loses power")  # The agent never hears that `put` ended.

    reborn = make_robot(hardware, porter)
    _, restored = reborn.restore(checkpoint)
    hardware.log.append(f"wakes, unsure whether {restored.in_doubt} happened")
    outcome = await Team([reborn, porter]).run(restored)  # Its sensors settle the doubt.
    hardware.log.append(f"sees that it has {outcome.state}")
    return hardware, job.explain()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trace", metavar="FILE", help="write the events here")
    path = parser.parse_args().trace
    trace = Trace(path) if path else contextlib.nullcontext()
    with tempfile.TemporaryDirectory() as folder, trace as listener:
        hardware, account = asyncio.run(bad_day(Path(folder, "robot.json"), listener))
    print(*hardware.log, "", "Up to the power cut:", account, sep="\n")


if __name__ == "__main__":
    main()
