"""The inputs and the Python calls that interfaces.py times, in the current folder.

python benchmarks/workloads.py FUNCTION SIZE

Each function imports what it needs, since start-up is part of what is measured.
"""

import random
import sys
from pathlib import Path

import ifalcon

# Inputs


def _bundled(name, size):
    """Write a domain, a problem and a library. The library is learned once, for all folders."""
    from ifalcon.experiments import bundled

    Path("domain.pddl").write_text(bundled.domain_text(name))
    Path("problem.pddl").write_text(bundled.problem_text(name, size, seed=1))
    if not (learned := Path("..", f"{name}.plans")).exists():
        domain = ifalcon.read_domain("domain.pddl")
        texts = (bundled.problem_text(name, small) for small in range(3, 10))
        training = ifalcon.learn(ifalcon.parse_problem(text, domain) for text in texts)
        ifalcon.write_library(training.library, learned)
    Path("plans").write_text(learned.read_text())


def _problem(path="problem.pddl"):
    return ifalcon.read_problem(path, ifalcon.read_domain("domain.pddl"))


def _agent(problem, **options):
    return ifalcon.Agent(problem, ifalcon.read_library("plans"), simulated=True, **options)


def warehouse(size):
    _bundled("warehouse", size)


def warehouse_of_ten(_):
    warehouse(10)


def courier(size):
    _bundled("courier", size)


def lessons(count):
    from ifalcon.experiments import bundled

    warehouse(10)
    library = ifalcon.read_library("plans")
    for folder in ("small", "shown"):
        Path(folder).mkdir()
    for seed in range(count):
        path = Path("small", f"p{seed}.pddl")
        path.write_text(bundled.problem_text("warehouse", 4 + seed % 6, seed))
        Path("shown", f"p{seed}.plan").write_text(str(ifalcon.solve(_problem(path), library)))


def trace(size):
    from ifalcon.cli import main

    warehouse(size)
    words = "run domain.pddl problem.pddl --library plans --trace trace --plan-file plan"
    main(words.split())


def observations(size):
    """Ten goals, each for a fifth of the parcels, and half of the plan for the first."""
    from dataclasses import replace

    from ifalcon.model.logic import conjunction, conjuncts

    courier(size)
    problem, rng = _problem(), random.Random(0)
    goals = [conjunction(rng.sample(conjuncts(problem.goal), size // 5)) for _ in range(10)]
    steps = ifalcon.solve(replace(problem, goal=goals[0]), ifalcon.read_library("plans")).steps
    Path("goals").write_text("\n".join(map(str, goals)))
    Path("seen").write_text("\n".join(map(str, steps[: len(steps) // 2])))


def _workshop(size):
    """Return a builder of parts that are made from earlier ones, with ten plans for each part."""
    from ifalcon.authoring import achieve

    model, rng = ifalcon.DomainBuilder("workshop"), random.Random(0)
    item = model.type("item")
    x = item("x")
    made = [model.predicate(f"made{number}", item) for number in range(size // 10 + 1)]
    model.plan("begin", goal=made[0](x), body=[model.action("begin", x, effects=made[0](x))(x)])
    for number in range(size - 1):
        part = number // 10 + 1
        needed, fits = rng.choice(made[:part])(x), model.predicate(f"fits{number}", item)(x)
        make = model.action(f"make{number}", x, needs=[needed, fits], effects=made[part](x))
        model.plan(f"plan{number}", goal=made[part](x), when=fits, body=[achieve(needed), make(x)])
    return model


def libraries(size):
    from ifalcon.pddl import format_domain

    model = _workshop(size)
    library = model.library()
    Path("domain.pddl").write_text(format_domain(model.domain()))
    ifalcon.write_library(library, "one")
    ifalcon.write_library(ifalcon.Library(library.domain, list(library)[::2]), "other")


def _houses(count, seed=0):
    """Return rows of seven numbers in [0, 1], and a noisy function of each."""
    import numpy as np

    rng = np.random.default_rng(seed)
    rows = rng.random((count, 7))
    return rows, 100 * rows[:, 0] * (1 + rows[:, 1]) + 20 * rows[:, 2] + rng.normal(0, 3, count)


def tables(size):
    import numpy as np

    form = {"fmt": "%.4f", "delimiter": ",", "comments": ""}
    np.savetxt("examples.csv", np.column_stack(_houses(size)), header="a,b,c,d,e,f,g,price", **form)
    np.savetxt("queries.csv", _houses(size // 10, 1)[0], header="a,b,c,d,e,f,g", **form)


# Calls


def copy_problem(_):
    from ifalcon.pddl import format_problem

    format_problem(_problem())


def copy_library(_):
    ifalcon.write_library(ifalcon.read_library("one"), "new")


def build(size):
    model = _workshop(size)
    assert len(model.domain().actions) == len(model.library()) == size


def act(_):
    agent = _agent(problem := _problem())
    assert agent.run_sync(agent.achieve(problem.goal), interval=0)


def queue(count):
    agent, rng = _agent(_problem()), random.Random(0)
    pairs = (rng.sample(range(1, 11), 2) for _ in range(count))
    jobs = [agent.achieve("(on crate{} crate{})".format(*pair)) for pair in pairs]
    agent.run_sync(interval=0)
    assert all(job.outcome for job in jobs)


def checkpoint(_):
    agent = _agent(problem := _problem())
    agent.achieve(problem.goal)
    agent.step()
    agent.save("new")
    assert _agent(problem.domain).restore("new")


def remember(_):
    agent = _agent(problem := _problem())
    agent.remembers()
    assert agent.run_sync(agent.achieve(problem.goal), interval=0)


def cooperate(count):
    problem, library = _problem(), ifalcon.read_library("plans")
    agents = [ifalcon.Agent(problem, library, name=f"a{n}", simulated=True) for n in range(count)]
    jobs = [agent.achieve(problem.goal) for agent in agents]
    ifalcon.Team(agents).run_sync(interval=0)
    assert all(job.outcome for job in jobs)


def imitate_trace(_):
    assert ifalcon.demonstrations_from_trace("trace", ifalcon.read_domain("domain.pddl"))


def imitate_states(count):
    def watch(number):
        agent = _agent(problem := _problem(f"small/p{number}.pddl"))
        states, actions = [list(problem.facts)], []
        agent.before_action(lambda action: actions.append(str(action)))
        agent.after_action(lambda _: states.append(list(agent.beliefs.facts)))
        assert agent.run_sync(agent.achieve(problem.goal), interval=0)
        return ifalcon.StateTrace(states, actions)

    assert len(ifalcon.demonstrations_from_states(map(watch, range(count)))[1]) == count


def memorise(size):
    from ifalcon.memory import Memory

    memory, (rows, prices) = Memory(), _houses(size)
    for row, price in zip(rows, prices.tolist(), strict=True):
        memory.add(dict(zip("abcdefg", row.tolist(), strict=True)), price)
    memory.save("new")
    memory = Memory.load("new")
    for row in _houses(100, 1)[0].tolist():
        assert memory.recall(dict(zip("abcdefg", row, strict=True))).action is not None


def regress(size):
    from ifalcon.estimators import EpisodicRegressor

    EpisodicRegressor().fit(*_houses(size)).predict(_houses(size // 10, 1)[0])


def classify(size):
    from ifalcon.estimators import EpisodicClassifier

    rows, prices = _houses(size)
    EpisodicClassifier().fit(rows, prices > 80).predict(_houses(size // 10, 1)[0])


def cluster(size):
    from ifalcon.estimators import FusionART, FuzzyART

    for model in (FuzzyART(), FusionART(channel_sizes=[4, 3])):
        model.fit(_houses(size)[0]).predict(_houses(size // 10, 1)[0])


def play(cells):
    from gymnasium import Env, spaces

    from ifalcon.adapters.gymnasium import Player, attribute_domain

    class Corridor(Env):
        action_space = spaces.Discrete(3, start=-1)

        def reset(self, **_):
            self.place = 0
            return 0, {}

        def step(self, stride):
            self.place = min(max(self.place + stride, 0), cells - 1)
            return self.place, 0.0, self.place == cells - 1, False, {}

    actions, goal = {"back": -1, "on": 1}, f"(place place-{cells - 1})"
    domain = attribute_domain("corridor", {"place": range(cells)}, actions)
    player = Player(Corridor(), domain, lambda place: {"place": place}, goal, actions=actions)
    assert player.train()[-1]


def plan_unified(_):
    from unified_planning.io import PDDLReader
    from unified_planning.shortcuts import OneshotPlanner

    from ifalcon.adapters.unified_planning import register

    register()
    problem = PDDLReader().parse_problem("domain.pddl", "problem.pddl")
    with OneshotPlanner(name="ifalcon", params={"library": "plans"}) as planner:
        assert planner.solve(problem).plan


if __name__ == "__main__":
    globals()[sys.argv[1]](int(sys.argv[2]))
