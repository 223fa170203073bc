"""Time the running agent beside agentspeak, check its memory, and run it in disturbed worlds.

    python benchmarks/runtime.py countdown [--cases plain plans]
    python benchmarks/runtime.py memory
    python benchmarks/runtime.py disturbed DATA LIBRARIES [--level medium] [--seeds 1]

`countdown` needs the extra `peers`. DATA is the folder of the 2023 learning track, and LIBRARIES
holds a DOMAIN.plans from `ifalcon learn` for each domain. Times are CPU times. On neither side do
they count loading the plans and beliefs; ours count rehearsal and the compiling of joins.
"""

import argparse
import gc
import io
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import psutil

from ifalcon import Agent, Team, parse_domain, parse_library, read_domain, read_problem, validate
from ifalcon.pddl import read_plan

DOMAIN = """
(define (domain countdown)
  (:predicates (mode ?m) (noise ?x) (level ?a) (above ?a ?b))
  (:functions (n))
  (:action tick :effect (decrease (n) 1))
  (:action descend :parameters (?a ?b) :effect (and (not (level ?a)) (level ?b))))
"""
PLAN = "(:plan {} :goal (<= (n) 0) :when {} :body ((tick) (achieve (<= (n) 0))))\n"
CHAIN = """
(:plan descend :goal (level ?to) :when (and (level ?a) (above ?a ?b))
  :body ((descend ?a ?b) (achieve (level ?to))))
"""
REPEATS = 5


@dataclass(frozen=True)
class Case:
    levels: int
    plans: int = 0  # Other plans for the same goal, whose contexts do not hold.
    beliefs: int = 0  # Of one predicate. The plan's context asks for the last.
    agents: int = 1
    turn: int = 1
    chain: bool = False  # Each of our levels is an object, so each takes a new binding.
    their_levels: int | None = None  # Fewer, where agentspeak would take hours.

    def ours(self) -> Callable[[], int]:
        domain = parse_domain(DOMAIN)
        others = (PLAN.format(f"other-{k}", f"(mode m{k})") for k in range(self.plans))
        header = "(:library :version 1 :domain countdown)"
        lookup = f"(noise x{self.beliefs - 1})" if self.beliefs else ""
        own = CHAIN if self.chain else PLAN.format("count", f"(and (> (n) 0) {lookup})")
        library = parse_library(header + "".join(others) + own)
        names = [f"x{k}" for k in range(self.levels + 1 if self.chain else self.beliefs)]
        facts = {"(n)": self.levels} | {("noise", name): True for name in names[: self.beliefs]}
        if self.chain:
            facts |= {("above", a, b): True for b, a in pairwise(names)}
            facts["level", names[-1]] = True
        ticks = [0]

        def tick(*_: str) -> None:
            ticks[0] += 1

        agents = [
            Agent(domain, library, objects={"object": names}, facts=facts)
            for _ in range(self.agents)
        ]
        for agent in agents:
            agent.does("descend" if self.chain else "tick")(tick)
        agents[0].cycle.selector.usable()  # Reads the library out, which is part of loading it.

        def run() -> int:
            jobs = [agent.achieve("(level x0)" if self.chain else "(<= (n) 0)") for agent in agents]
            (Team(agents, self.turn) if len(agents) > 1 else agents[0]).run_sync()
            assert all(job.outcome for job in jobs)
            assert ticks[0] == self.levels * self.agents
            return ticks[0]

        return run

    def theirs(self) -> Callable[[], int]:
        import agentspeak
        import agentspeak.runtime

        levels, ticks, actions = self.their_levels or self.levels, [0], agentspeak.Actions()

        @actions.add(".tick", 0)
        def tick(*_: object):
            ticks[0] += 1
            yield

        lines = [f"noise(x{k})." for k in range(self.beliefs)]
        lines += [f"!count({levels})."]
        lines += [f"+!count(N) : mode(m{k}) <- .tick; !count(N - 1)." for k in range(self.plans)]
        lookup = f"& noise(x{self.beliefs - 1})" if self.beliefs else ""
        lines += [f"+!count(N) : N > 0 {lookup} <- .tick; !count(N - 1).", "+!count(0)."]
        source = io.StringIO("\n".join(lines))
        source.name = "countdown.asl"
        environment = agentspeak.runtime.Environment()
        environment.build_agents(source, self.agents, actions)

        def run() -> int:
            environment.run()
            assert ticks[0] == levels * self.agents
            return ticks[0]

        return run


CASES = {
    "plain": Case(50_000),
    "short": Case(1000),
    "chain": Case(20_000, chain=True),
    "plans": Case(50_000, plans=10_000, their_levels=10),
    "beliefs": Case(50_000, beliefs=10_000, their_levels=20),
    "agents": Case(200, agents=1000),
    "turns": Case(200, agents=1000, turn=32),
}


def rate(run: Callable[[], int]) -> float:
    gc.collect()
    start = time.process_time()
    return run() / (time.process_time() - start)


def countdown(arguments: argparse.Namespace) -> None:
    print(f"{'case':<8} {'ifalcon':>10} {'agentspeak':>11} {'ratio':>8}   best actions per second")
    for name in arguments.cases:
        case = CASES[name]
        repeats = REPEATS if name in ("plain", "short") else 2
        runs = [(rate(case.ours()), rate(case.theirs())) for _ in range(repeats)]
        ours, theirs = map(max, zip(*runs, strict=True))
        print(f"{name:<8} {ours:>10,.0f} {theirs:>11,.0f} {ours / theirs:>8,.1f}", flush=True)


def memory(_: argparse.Namespace) -> None:
    """One job of a million actions, and then a million steps of short jobs."""
    header = "(:library :version 1 :domain countdown)"
    library = parse_library(header + PLAN.format("count", "(> (n) 0)"))
    for label, levels in (("one job", 1_000_001), ("jobs of 19 actions", 19)):
        agent, sizes = Agent(parse_domain(DOMAIN), library, simulated=True), []
        for step in range(1, 1_000_001):
            if not agent.schedule.jobs:
                agent.observe({"(n)": levels})
                agent.achieve("(<= (n) 0)")
            agent.step()
            if step in (100_000, 1_000_000):
                sizes.append(psutil.Process().memory_info().rss / 2**20)
        print(f"{label}: {sizes[0]:.1f} MB after 100,000 steps, {sizes[1]:.1f} MB after 1,000,000")


def disturbed(arguments: argparse.Namespace) -> None:
    for name in arguments.domains:
        folder, seconds, reached = arguments.data / name, [], 0
        for problem in sorted((folder / "testing" / arguments.level).glob("*.pddl")):
            for seed in range(arguments.seeds):
                before = _child_seconds()
                library = arguments.libraries / f"{name}.plans"
                reached += _reaches_goal(folder / "domain.pddl", problem, library, seed)
                seconds.append(_child_seconds() - before)
        print(f"{name}: {reached} of {len(seconds)} reached, the slowest in {max(seconds):.1f} s")


def _reaches_goal(domain: Path, problem: Path, library: Path, seed: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        plan = Path(folder, "plan")
        options = f"--fail-rate 0.2 --disturb-rate 0.05 --time-limit 30 --seed {seed} --json"
        command = [sys.executable, "-m", "ifalcon", "run", domain, problem, *options.split()]
        command += ["--library", library, "--plan-file", plan]
        result = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        if result["status"] != "succeeded":
            print(f"  {problem.name}, seed {seed}: {result['detail']}")
            return False
        return bool(validate(read_problem(problem, read_domain(domain)), read_plan(plan)))


def _child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    parsers = {}
    for command in (countdown, memory, disturbed):
        parsers[command] = commands.add_parser(command.__name__)
        parsers[command].set_defaults(command=command)
    parsers[countdown].add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    option = parsers[disturbed].add_argument
    option("data", type=Path)
    option("libraries", type=Path)
    option("--domains", nargs="+", default=["blocksworld", "ferry", "transport"])
    option("--level", default="medium")
    option("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    arguments.command(arguments)


if __name__ == "__main__":
    main()
