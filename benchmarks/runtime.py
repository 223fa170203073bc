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
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import psutil
from harness import IFALCON, judge, measure, natural

from ifalcon import Agent, Team, parse_domain, parse_library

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
SECONDS = 30


@dataclass(frozen=True)
class Case:
    levels: int
    plans: int = 0  # Other plans for the same goal, whose contexts do not hold.
    beliefs: int = 0  # Of one predicate. The plan's context asks for the last.
    agents: int = 1
    turn: int | None = None
    chain: bool = False  # Each of our levels is an object, so each takes a new binding.
    sensor: bool = False  # Ours reads a sensor that has no news.
    repeats: int = 1  # Of agentspeak's countdown, one after another.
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
            if self.sensor:
                agent.senses(lambda: {"(n)": self.levels - ticks[0]})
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
        lines += ["!main.", f"+!main <- {'; '.join([f'!count({levels})'] * self.repeats)}."]
        lines += [f"+!count(N) : mode(m{k}) <- .tick; !count(N - 1)." for k in range(self.plans)]
        lookup = f"& noise(x{self.beliefs - 1})" if self.beliefs else ""
        lines += [f"+!count(N) : N > 0 {lookup} <- .tick; !count(N - 1).", "+!count(0)."]
        source = io.StringIO("\n".join(lines))
        source.name = "countdown.asl"
        environment = agentspeak.runtime.Environment()
        environment.build_agents(source, self.agents, actions)

        def run() -> int:
            environment.run()
            assert ticks[0] == levels * self.agents * self.repeats
            return ticks[0]

        return run


CASES = {
    "plain": Case(20_000),
    "short": Case(1000),
    "chain": Case(20_000, chain=True),
    "sensor": Case(5000, sensor=True),
    "plans": Case(20_000, plans=10_000, their_levels=5),
    "beliefs": Case(20_000, beliefs=10_000, their_levels=20),
    "agents": Case(100, agents=1000, their_levels=20),
    "lockstep": Case(100, agents=1000, turn=1, their_levels=20),
}
PEERS_BEST = Case(1000, repeats=10)  # Agentspeak keeps a frame for each level, and slows with more.


def rate(run: Callable[[], int]) -> float:
    gc.collect()
    start = time.process_time()
    return run() / (time.process_time() - start)


def countdown(arguments: argparse.Namespace) -> None:
    """A machine's speed drifts, so each ratio is a median over runs that follow each other."""
    print("case       ifalcon  agentspeak  to its best  to our plain   (actions/s, and ratios)")
    for name in arguments.cases:
        case, rounds = CASES[name], []
        for _ in range(arguments.rounds):
            runs = CASES["plain"].ours(), case.ours(), PEERS_BEST.theirs()
            plain, ours, best = map(rate, runs)
            rounds.append((ours, ours / best, ours / plain))
        ours, to_best, to_plain = map(statistics.median, zip(*rounds, strict=True))
        theirs = max(rate(case.theirs()) for _ in range(1 if case.their_levels else 3))
        row = f"{name:<8} {ours:>9,.0f} {theirs:>11,.0f} {to_best:>12.2f} {to_plain:>13.2f}"
        print(row, flush=True)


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
        folder, library = arguments.data / name, arguments.libraries / f"{name}.plans"
        problems = sorted((folder / "testing" / arguments.level).glob("*.pddl"), key=natural)
        runs = [
            _disturbed_run(folder / "domain.pddl", problem, library, seed)
            for problem in problems[:: -arguments.every]
            for seed in range(arguments.seeds)
        ]
        reached, seconds, actions = zip(*runs, strict=True)
        print(
            f"{name}: {sum(reached)} of {len(runs)} valid within {SECONDS} s; median "
            f"{statistics.median(seconds):.1f} s, slowest {max(seconds):.1f} s; "
            f"up to {max(actions):,} actions",
            flush=True,
        )


def _disturbed_run(
    domain: Path, problem: Path, library: Path, seed: int
) -> tuple[bool, float, int]:
    with tempfile.TemporaryDirectory() as folder:
        plan = Path(folder, "plan")
        command = [*IFALCON, "run", domain, problem, "--library", library, "--plan-file", plan]
        command += ["--fail-rate", 0.2, "--disturb-rate", 0.05, "--seed", seed, "--json"]
        code, output, seconds, _ = measure(command, SECONDS)
        result = json.loads(output or "{}")
        reached = code == 0 and seconds <= SECONDS and judge(domain, problem, plan.read_text())
    if not reached:
        print(f"  {problem.name}, seed {seed}: {seconds:.1f} s, {result.get('detail')}", flush=True)
    return reached, seconds, result.get("actions", 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    parsers = {}
    for command in (countdown, memory, disturbed):
        parsers[command] = commands.add_parser(command.__name__)
        parsers[command].set_defaults(command=command)
    parsers[countdown].add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parsers[countdown].add_argument("--rounds", type=int, default=5)
    option = parsers[disturbed].add_argument
    option("data", type=Path)
    option("libraries", type=Path)
    option("--domains", nargs="+", default=["blocksworld", "ferry", "transport"])
    option("--level", default="medium")
    option("--every", type=int, default=1, help="take every Nth problem, from the largest")
    option("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    arguments.command(arguments)


if __name__ == "__main__":
    main()
