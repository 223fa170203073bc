"""The episodic memory's speed and size, beside scikit-learn's kNN and faiss's flat index.

    python benchmarks/memory.py [online] [recall] [size] [small]

Times are CPU times on one thread. The data is generated: 16 numbers a state.
"""

import argparse
import statistics
import subprocess
import sys
import time

import numpy as np

from ifalcon.memory import Memory

WIDTH = 16
NAMES = [f"x{at}" for at in range(WIDTH)]


def generate(count, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, WIDTH))
    y = np.sin(X[:, 0] * X[:, 1]) + X @ np.linspace(1, 0, WIDTH) + rng.normal(0, 0.3, count)
    return X, y


def states(X):
    return [dict(zip(NAMES, row, strict=True)) for row in X.tolist()]


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def each(work, items):
    return seconds(lambda: [work(item) for item in items]) / len(items)


def filled(X, y):
    memory = Memory()
    memory.add_table(X, y)
    memory.calibrate()
    return memory


def online(size=10_000):
    """Add one trace and recall once, until the memory has doubled."""
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

    from ifalcon.estimators import EpisodicClassifier, EpisodicRegressor

    X, numbers = generate(2 * size + 1)
    dicts, steps = states(X), range(size, 2 * size)
    tasks = [
        ("numbers", numbers, EpisodicRegressor, KNeighborsRegressor),
        ("classes", np.digitize(numbers, [-1, 1]), EpisodicClassifier, KNeighborsClassifier),
    ]

    def compare(task, y, ours, theirs):
        memory = Memory(discrete=task == "classes")
        memory.add_table(X[:size], y[:size])
        memory.calibrate()
        estimator, actions = ours().fit(X[:size], y[:size]), y.tolist()

        def refit(n):
            theirs(algorithm="brute").fit(X[: n + 1], y[: n + 1]).predict(X[n + 1 : n + 2])

        def append(n):
            memory.add(dicts[n], actions[n])
            return memory.recall(dicts[n + 1]).action

        def partial_fit(n):
            estimator.partial_fit(X[n : n + 1], y[n : n + 1]).predict(X[n + 1 : n + 2])

        refit(size)
        for name, step in [("Memory", append), (ours.__name__, partial_fit)]:
            times, peers = [], []
            for start in range(0, size, 1000):  # In turns, so that both meet the same load.
                times += [seconds(step, n) for n in steps[start : start + 1000]]
                peers.append(each(refit, steps[start : start + 1000 : 40]))
            mean, peer = statistics.fmean(times), statistics.fmean(peers)
            print(
                f"{task}, {name}: {mean * 1e6:.0f} us a step, kNN {peer * 1e6:.0f} us, "
                f"{peer / mean:.1f}x; median {statistics.median(times) * 1e6:.0f} us, "
                f"worst pause {max(times) * 1e3:.0f} ms"
            )

    for task in tasks:
        compare(*task)


def recall():
    """A whole recall, against faiss's search alone for as many neighbours."""
    import faiss

    faiss.omp_set_num_threads(1)

    def compare(size, in_batch, singly):
        X, y = generate(size)
        probes = generate(in_batch, seed=1)[0]
        memory, index, count = filled(X, y), faiss.IndexFlatL2(WIDTH), 32
        index.add(X.astype(np.float32))
        floats, dicts = probes.astype(np.float32), states(probes[:singly])
        runs = [
            (
                seconds(memory.recall_table, probes) / in_batch,
                seconds(index.search, floats, count) / in_batch,
                each(lambda state: memory.recall(state).action, dicts),
                each(lambda row: index.search(row, count), floats[:singly, None]),
            )
            for _ in range(3)
        ]
        best = np.min(runs, axis=0) * 1e6
        for way, (ours, peer) in [("batch", best[:2]), ("single", best[2:])]:
            print(f"{size:,} traces, {way}: {ours:.1f} us, faiss {peer:.1f} us, {peer / ours:.1f}x")

    compare(10_000, 10_000, 2000)
    compare(1_000_000, 500, 50)


def in_fresh_process(function):
    code = f"import runpy; runpy.run_path({__file__!r})[{function.__name__!r}]()"
    subprocess.run([sys.executable, "-c", code], check=True)


def peak_megabytes():
    # getrusage would count the peak of the process that started this one.
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024e-6


def million():
    filled(*generate(1000))  # Loads Numba.
    memory, before = Memory(), peak_megabytes()
    adding = sum(seconds(memory.add_table, *generate(10_000, seed)) for seed in range(100))
    pause = seconds(memory.recall, states(generate(1)[0])[0])
    memory.add(states(generate(1)[0])[0], 0.0)
    memory.recall({})
    print(
        f"{len(memory):,} traces: the process goes from {before:.0f} to {peak_megabytes():.0f} MB; "
        f"adding took {adding:.1f} s, and the first recall {pause:.1f} s"
    )


def first_steps():
    """An agent's use: symbolic states whose attributes keep appearing, and inherited rules."""
    rng, memory = np.random.default_rng(0), Memory()
    for rule in range(1000):
        memory.add({"alarm": f"a{rule % 50}", "place": f"p{rule}"}, ("stop",), "inheritance")
    calm = {"alarm": "none", **{f"fact {at}": True for at in range(20)}}
    print(f"reflex lookup among 1,000 rules: {each(memory.reflex, [calm] * 50_000) * 1e6:.2f} us")
    memory = Memory()

    def step(n):
        facts = rng.integers(5 + n // 10, size=6).tolist()
        state = {f"fact {fact}": True for fact in facts} | {"place": f"p{facts[0] % 5}"}
        memory.recall(state)
        memory.add(state, ("move", f"p{facts[0] % 5}"))

    mean = each(step, range(300))
    print(f"the first 300 steps: {mean * 1e6:.0f} us each; Numba loaded: {'numba' in sys.modules}")


def main():
    parts = {
        "online": online,
        "recall": recall,
        "size": lambda: in_fresh_process(million),
        "small": lambda: in_fresh_process(first_steps),
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    import os

    from threadpoolctl import threadpool_limits

    os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "NUMBA_NUM_THREADS"], "1"))
    with threadpool_limits(1):
        main()
