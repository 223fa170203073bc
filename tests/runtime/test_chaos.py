"""Every control at once, at random, against a world that keeps its own state."""

import random

import pytest
from robots import DELIVER, DOMAIN, FACTS, Clock, robot, step_until

from ifalcon import Agent
from ifalcon.agent.improvisers import follow_route

ROOMS = ["hall", "lab", "office"]
PLANS = f"""{DELIVER}
(:plan carry :goal (lies ?p ?r) :when (holding ?p) :body ((achieve (at ?r)) (put ?p ?r)))
(:plan charge :goal (>= (battery) 95) :body ((achieve (at hall)) (charge)))
(:plan alarm :when (and (smoke) (not (alarmed))) :body ((alarm)))
(:plan pace :goal (rang) :when (and (at ?a) (door ?a lab)) :body ((move ?a lab) (achieve (rang))))
(:plan ring :goal (rang) :when (at lab) :body ((ring)))
"""


class Scene:
    def __init__(self, seed):
        self.rng, self.clock = random.Random(seed), Clock()
        self.truth = Agent(DOMAIN, facts=[*FACTS, "(lies p2 hall)"])
        self.acting, self.faults, self.reached = set(), [], 0
        self.options = {
            "rehearse": self.rng.choice([0, 2, 1000]),
            "think": self.rng.choice([None, 1e-4]),
            "retries": self.rng.choice([0, 3]),
            **({"improvisers": [follow_route]} if seed % 8 else {"learner": "default"}),
        }

    def new_agent(self):
        bot, _ = robot(PLANS, clock=self.clock, **self.options)
        bot.senses(self.read, complete=list(DOMAIN.predicates))
        bot.never("(at stairs)")
        bot.cleans_up("deliver", "(at hall)")
        for name in DOMAIN.alternatives:
            bot.does(name, timeout=2)(lambda *_: self.act(bot.body.running))
        bot.listen(self.check)
        return bot

    def read(self):
        return dict.fromkeys(self.truth.beliefs.facts, True) | self.truth.beliefs.values

    def act(self, step):
        dynamics, token = self.truth.body.dynamics, object()
        if self.acting or not dynamics.applicable(step) or "stairs" in step.arguments:
            self.faults.append(str(step))
        self.acting.add(token)
        try:
            while self.rng.random() < 0.4:
                yield
            if self.rng.random() < 0.2 or not dynamics.applicable(step):
                return False
            dynamics.apply(step)
        finally:
            self.acting.discard(token)

    def check(self, event):
        if event["event"] == "outcome" and event["state"] == "succeeded":
            self.reached += 1
            assert self.truth.believes(event["goal"])

    def goal(self):
        one, other = (f"(lies {p} {self.rng.choice(ROOMS)})" for p in ("p1", "p2"))
        return self.rng.choice([one, f"(and {one} {other})", "(rang)", "(at lab)", "(wanted)"])

    def meddle(self, bot):
        rng, truth = self.rng, self.truth
        match rng.randrange(24):
            case 0 | 1:
                terms = rng.choice([{}, {"deadline": 9}, {"commitment": "blind", "deadline": 20}])
                bot.achieve(self.goal(), priority=rng.randrange(3), **terms)
            case 2 | 3 if bot.jobs:
                getattr(rng.choice(bot.jobs), rng.choice(["suspend", "resume", "drop"]))()
            case 4:
                options = truth.body.dynamics.options()
                truth.body.dynamics.apply(
                    rng.choice([o for o in options if "stairs" not in str(o)])
                )
            case 5:
                truth.observe({"(battery)": rng.randrange(60), "(smoke)": rng.random() < 0.5})
                truth.observe(["(not (alarmed))", "(not (rang))"])
            case 6:
                bot.halt()


@pytest.mark.parametrize("seed", range(32))
def test_actions_never_overlap_or_break_a_rule_and_every_job_ends(seed, tmp_path):
    scene = Scene(seed)
    bot = scene.new_agent()
    bot.maintain("(>= (battery) 20)", until="(>= (battery) 95)", priority=2)
    for count in range(1, 400):
        scene.meddle(bot)
        scene.clock.now += 0.5
        bot.step()
        if count % 97 == 0:
            bot.save(tmp_path / "agent.json")
            scene.acting.clear()
            bot = scene.new_agent()
            for job in bot.restore(tmp_path / "agent.json"):
                if job.in_doubt:
                    job.resolve(False)
    last = bot.achieve("(and)")
    for job in bot.jobs:
        job.resume()
        assert job.explain()
    scene.clock.now += 100
    step_until(bot, lambda: not bot.has_work, limit=100_000)
    assert (scene.faults, bool(last.outcome), scene.reached > 0) == ([], True, True)
