"""Random problems for the bundled domains."""

import math
from random import Random
from typing import NamedTuple

from ifalcon.model.logic import Atom


class Layout(NamedTuple):
    objects: dict[str, list[str]]  # By type.
    facts: list[Atom]
    goals: list[Atom]


def warehouse(size: int, random: Random) -> Layout:
    """Crates start on pallets and on the floor, and must end in other stacks on the pallets."""
    crates = _numbered("crate", size)
    pallets = _numbered("pallet", math.isqrt(size) + 1)
    facts = _stacked(crates, pallets, 0.1, random)
    while True:
        goals = [atom for atom in _stacked(crates, pallets, 0, random) if atom[0] == "on"]
        if not set(goals) <= set(facts):
            break
    random.shuffle(goals)  # Their order must not give away the order of work.
    return Layout({"crate": crates, "pallet": pallets}, [("hook-free",), *facts], goals)


def _stacked(crates: list[str], pallets: list[str], floor: float, random: Random) -> list[Atom]:
    """Stack crates at random. Each starts a new stack on the floor with probability `floor`."""
    tops, facts = list(pallets), list[Atom]()
    for crate in random.sample(crates, len(crates)):
        if random.random() < floor:
            facts.append(("on-floor", crate))
            tops.append(crate)
        else:
            stack = random.randrange(len(tops))
            facts.append(("on", crate, tops[stack]))
            tops[stack] = crate
    return facts + [("uncovered", top) for top in tops]


def courier(size: int, random: Random) -> Layout:
    """Each parcel must go to another room. Doors make a random tree with a few short cuts."""
    rooms = _numbered("room", size // 2 + 3)
    robots = _numbered("robot", 1 + math.isqrt(size) // 2)
    parcels = _numbered("parcel", size)
    doors = [(room, rooms[random.randrange(index)]) for index, room in enumerate(rooms) if index]
    for _ in range(len(rooms) // 4):
        one, other = random.sample(rooms, 2)
        doors.append((one, other))
    facts: list[Atom] = [("door", *way) for door in doors for way in (door, door[::-1])]
    trays = []
    for robot in robots:
        facts.append(("robot-in", robot, random.choice(rooms)))
        for tray in _numbered(f"{robot}-tray", random.randint(1, 3)):
            trays.append(tray)
            facts += [("has-tray", robot, tray), ("empty", tray)]
    goals: list[Atom] = []
    for parcel in parcels:
        origin, destination = random.sample(rooms, 2)
        facts.append(("parcel-in", parcel, origin))
        goals.append(("parcel-in", parcel, destination))
    objects = {"room": rooms, "robot": robots, "tray": trays, "parcel": parcels}
    return Layout(objects, list(dict.fromkeys(facts)), goals)


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{number}" for number in range(1, count + 1)]
