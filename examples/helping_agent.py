"""One robot works out another's errand from what it does, and takes over a part of it.

Run it with `python examples/helping_agent.py`.
"""

from dataclasses import replace

import ifalcon
from ifalcon.experiments import bundled
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.dynamics import Dynamics
from ifalcon.model.logic import And, conjunction, conjuncts, show
from ifalcon.pddl import parse_condition

DOMAIN = ifalcon.parse_domain(bundled.domain_text("courier"))
OFFICE = """
(define (problem office) (:domain courier)
  (:objects hall kitchen store lab lounge - room  worker helper - robot  left right - tray
            coffee cups cake cable manual - parcel)
  (:init (door hall kitchen) (door kitchen hall) (door hall store) (door store hall)
         (door hall lab) (door lab hall) (door hall lounge) (door lounge hall)
         (robot-in worker hall) (has-tray worker left) (empty left)
         (robot-in helper hall) (has-tray helper right) (empty right)
         (parcel-in coffee kitchen) (parcel-in cake kitchen) (parcel-in cups store)
         (parcel-in cable store) (parcel-in manual lounge))
  (:goal (and)))"""
ERRANDS = {
    "serve coffee": "(and (parcel-in coffee lounge) (parcel-in cups lounge))",
    "hold a party": "(and (parcel-in cake lab) (parcel-in cups lab))",
    "mend the printer": "(and (parcel-in cable lab) (parcel-in manual lab))",
}
SURE = 0.7  # Help with the wrong errand is worse than none.


class Office:
    """The world that the robots share. Each plans for itself, and cannot command the other."""

    def __init__(self):
        self.problem = ifalcon.parse_problem(OFFICE, DOMAIN)
        self.beliefs = Beliefs.of(self.problem)
        self.dynamics = Dynamics(self.beliefs)

    def view(self, robot, parts=()):
        """Return the present state as a problem in which only `robot` can act."""
        facts = [a for a in self.beliefs.facts if a[0] != "robot-in" or a[1] == robot]
        return replace(self.problem, facts=tuple(facts), goal=And(tuple(parts)))

    def step(self, robot, parts, library):
        """Take one step towards the parts of a goal that are not in the other robot's hands."""
        trays = {a[2] for a in self.beliefs.facts.table("has-tray") if a[1] != robot}
        taken = {a[1] for a in self.beliefs.facts.table("on-tray") if a[2] in trays}
        mine = [part for part in parts if part.atom[1] not in taken]
        steps = ifalcon.solve(self.view(robot, mine), library).steps
        if steps:
            self.dynamics.apply(steps[0])
        return steps[0] if steps else None


def learn_plans():
    texts = [bundled.problem_text("courier", 2, seed) for seed in range(4)]
    return ifalcon.learn(ifalcon.parse_problem(text, DOMAIN) for text in texts).library


def last_part(forecast):
    """Return the part of the goal whose parcel the worker would collect last, if there is one."""
    parcels = [step.atom[2] for step in forecast.steps if step.atom[0] == "collect"]
    return [part for part in conjuncts(forecast.goal) if part.atom[1] in parcels[-1:]]


def run(errand, library, helped=True, say=print):
    """Let the worker do an errand. Return the ticks taken, and the errand that was recognised."""
    office, goal = Office(), parse_condition(ERRANDS[errand], DOMAIN)
    recognizer = ifalcon.Recognizer(ERRANDS.values(), office.view("worker"), library)
    ticks, guess, share = 0, None, []
    while not office.dynamics.holds(goal):
        ticks += 1
        if action := office.step("worker", conjuncts(goal), library):
            say(f"{ticks:2} {action}")
            recognizer.observe(action)
        if helped and guess is None and max(recognizer.scores) >= SURE:
            (best,), forecast = recognizer.best, recognizer.forecast()
            guess, share = list(ERRANDS)[best], last_part(forecast)
            say(f"   helper: it wants to {guess}, since {forecast.evidence[-1]}")
            say(f"   helper: it will next {show(forecast.next_action)}")
            say(f"   helper: I will see to {conjunction(share)}")
        if share and (action := office.step("helper", share, library)):
            say(f"{ticks:2} {action}")
    return ticks, guess


def main():
    library = learn_plans()
    together, _ = run("serve coffee", library)
    alone, _ = run("serve coffee", library, helped=False, say=lambda _: None)
    print(f"Done in {together} ticks with help, and in {alone} without.")


if __name__ == "__main__":
    main()
