"""CPU time and peak memory of every command and entry point, each in a process of its own.

python benchmarks/interfaces.py [PATTERN] [--repeat N] [--limit S] [--keep FOLDER]
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from harness import IFALCON, measure

WORKLOADS = [sys.executable, Path(__file__).resolve().with_name("workloads.py")]
CRATES = ("crates", 10, 300)
PLANS = ("plans", 10, 300)
ROWS = ("rows", 100, 5_000)
FIXED = ("", 0, None)
TASK = "domain.pddl problem.pddl"

# A row's name, its inputs and its unit with a small and a large size, and what runs: a command or
# a function of workloads.py, which also writes the inputs.
CASES = [
    ("`import ifalcon`", None, FIXED, "python -c __import__('ifalcon')"),
    ("`--help`", None, FIXED, "ifalcon --help"),
    ("`demo`", None, FIXED, "ifalcon demo"),
    ("`learn`", "lessons", ("problems", 2, 6), "ifalcon learn domain.pddl {small} --library new"),
    (
        "`learn --demonstrations`",
        "lessons",
        ("problems", 2, 6),
        "ifalcon learn domain.pddl {small} --library new --demonstrations shown",
    ),
    ("`solve --library`", "warehouse", CRATES, f"ifalcon solve {TASK} --library plans"),
    (
        "`solve --library`, with routes",
        "courier",
        ("parcels", 10, 100),
        f"ifalcon solve {TASK} --library plans",
    ),
    ("`solve`, by search", "courier", ("parcels", 3, 10), f"ifalcon solve {TASK}"),
    (
        "`batch`",
        "lessons",
        ("problems", 2, 15),
        "ifalcon batch domain.pddl {small} --library plans --output new",
    ),
    ("`run --trace`", "warehouse", CRATES, f"ifalcon run {TASK} --library plans --trace new"),
    ("`report`", "trace", CRATES, "ifalcon report trace --library plans --output new"),
    ("`validate`", "trace", CRATES, f"ifalcon validate {TASK} plan"),
    ("`plans`", "libraries", PLANS, "ifalcon plans one"),
    ("`plans --check`", "libraries", PLANS, "ifalcon plans one --check domain.pddl"),
    ("`merge`", "libraries", PLANS, "ifalcon merge one other --output new"),
    (
        "`recognize`",
        "observations",
        ("parcels", 5, 20),
        f"ifalcon recognize {TASK} --goals goals --observed seen --library plans",
    ),
    (
        "`recognize --no-model`",
        "observations",
        ("parcels", 5, 20),
        f"ifalcon recognize {TASK} --goals goals --observed seen --library plans --no-model",
    ),
    ("`recall`", "tables", ROWS, "ifalcon recall examples.csv queries.csv --target price"),
    ("`reproduce blocks`", None, FIXED, "ifalcon reproduce blocks"),
    ("`reproduce houses`", None, FIXED, "ifalcon reproduce houses"),
    ("`read_problem`, `format_problem`", "warehouse", CRATES, "copy_problem"),
    ("`read_library`, `write_library`", "libraries", PLANS, "copy_library"),
    ("`DomainBuilder`", None, ("actions and plans", 10, 300), "build"),
    ("`Agent.run_sync`", "warehouse", CRATES, "act"),
    ("`Agent.achieve`, `run_sync`", "warehouse_of_ten", ("jobs", 10, 200), "queue"),
    ("`Agent.save`, `restore`", "warehouse", CRATES, "checkpoint"),
    ("`Agent.remembers`", "warehouse", ("crates", 10, 30), "remember"),
    ("`Team.run_sync`", "warehouse_of_ten", ("agents", 2, 10), "cooperate"),
    ("`demonstrations_from_trace`", "trace", CRATES, "imitate_trace"),
    ("`demonstrations_from_states`", "lessons", ("traces", 2, 6), "imitate_states"),
    ("`Memory.add`, `recall`, `save`, `load`", None, ROWS, "memorise"),
    ("`EpisodicRegressor`", None, ROWS, "regress"),
    ("`EpisodicClassifier`", None, ROWS, "classify"),
    ("`FuzzyART`, `FusionART`", None, ROWS, "cluster"),
    ("`Player.train`", None, ("cells", 3, 10), "play"),
    ("unified-planning", "warehouse", ("crates", 10, 30), "plan_unified"),
]


def prepare(root, inputs, size):
    """Return a folder with some inputs. They are made apart, as a child inherits our peak."""
    folder = root / f"{inputs}-{size}"
    if not folder.exists():
        draft = Path(tempfile.mkdtemp(dir=root))
        if inputs and measure([*WORKLOADS, inputs, size], folder=draft)[0]:
            sys.exit(f"workloads.py {inputs} {size} failed")
        draft.rename(folder)
    return folder


def command(work, size):
    small = " ".join(f"small/p{number}.pddl" for number in range(size))
    first, *words = work.format(small=small).split()
    programs = {"ifalcon": IFALCON, "python": [sys.executable]}
    return [*programs[first], *words] if words else [*WORKLOADS, first, size]


def cell(words, inputs, repeat, limit):
    """Return the best of some runs. None of them sees what another has written."""
    runs = []
    for _ in range(repeat):
        with tempfile.TemporaryDirectory() as folder:
            for path in inputs.iterdir():
                Path(folder, path.name).symlink_to(path)
            code, _, cpu, peak = measure(words, limit, folder)
        if code:
            return f"over {limit} s" if cpu > limit else f"exit code {code}"
        runs.append((cpu, peak))
    return "{:.2f} s, {:.0f} MB".format(*min(runs))


def main(root, pattern, repeat, limit):
    os.environ["PYTHONPYCACHEPREFIX"] = str(root / "bytecode")
    print("| Interface | Sizes | Small | Large | Ten times large |\n|---|---|---|---|---|")
    for name, inputs, (unit, small, large), work in CASES:
        if re.search(pattern, name):
            sizes = [small, large, 10 * large] if large else [small]
            cell(command(work, small), prepare(root, inputs, small), 1, 300)  # Fills the caches.
            cells = [cell(command(work, n), prepare(root, inputs, n), repeat, limit) for n in sizes]
            label = f"{' / '.join(f'{n:,}' for n in sizes)} {unit}" if large else ""
            print("| " + " | ".join([name, label, *cells, "", ""][:5]) + " |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the rows that match")
    parser.add_argument("--repeat", type=int, default=1, help="take the best of so many runs")
    parser.add_argument("--limit", type=int, default=60, help="CPU seconds for a run")
    parser.add_argument("--keep", type=Path, help="an existing folder for the inputs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = (arguments.keep or Path(scratch)).resolve()
        main(root, arguments.pattern, arguments.repeat, arguments.limit)
