"""Time FuzzyART and FusionART beside artlib, and check that they find the same categories.

    python benchmarks/art.py [--categories 1000 10000] [--cases real-16 fusion]

Needs the extras `tables` and `peers`. Times are CPU times, so threads earn nothing. Each side gets
its input ready in its own form: artlib's complement coding is not timed, and ours is.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import artlib
import numpy as np
from artlib.optimized.backends.cpp.BinaryFuzzyART import BinaryFuzzyART as CppBinaryFuzzyART
from artlib.optimized.backends.cpp.FuzzyART import FuzzyART as CppFuzzyART

from ifalcon.estimators.art import FusionART, FuzzyART

ALPHA = 0.001
SAMPLES_PER_CATEGORY = 2

MOST_FUSION_CATEGORIES = 1000
"""artlib's FusionART fits in cubic time. Past this size it is handed our categories instead."""


@dataclass(frozen=True)
class Case:
    sizes: tuple[int, ...]
    rho: float
    binary: bool = False

    @property
    def fusion(self) -> bool:
        return len(self.sizes) > 1

    def ours(self) -> Any:
        if self.fusion:
            return FusionART(self.sizes, self.rho, ALPHA, 1.0)
        return FuzzyART(self.rho, ALPHA, 1.0)

    def theirs(self) -> Any:
        """Return artlib's fastest back end for the case: C++, except that fusion has none."""
        if self.fusion:
            modules = [artlib.FuzzyART(self.rho, ALPHA, 1.0) for _ in self.sizes]
            gammas = [1 / len(modules)] * len(modules)
            return artlib.FusionART(modules, gammas, [2 * size for size in self.sizes])
        return CppBinaryFuzzyART(self.rho) if self.binary else CppFuzzyART(self.rho, ALPHA, 1.0)

    def samples(self, categories: int, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return noisy copies of random prototypes, close enough for most to share a category."""
        prototypes = np.random.default_rng(0).random((categories, sum(self.sizes)))
        points = prototypes[rng.permutation(max(count, categories))[:count] % categories]
        if self.binary:
            return (points < 0.5) ^ (rng.random(points.shape) < (1 - self.rho) / 8)
        return (points + rng.normal(0, (1 - self.rho) / 8, points.shape)).clip(0, 1)

    def coded(self, points: np.ndarray) -> np.ndarray:
        parts = np.hsplit(points, np.cumsum(self.sizes)[:-1])
        return np.hstack([side for x in parts for side in (x, ~x if self.binary else 1 - x)])


CASES = {
    "real-2": Case((2,), 0.999),
    "real-16": Case((16,), 0.9),
    "real-64": Case((64,), 0.9),
    "binary-64": Case((64,), 0.875, binary=True),
    "binary-512": Case((512,), 0.875, binary=True),
    "fusion": Case((8, 8), 0.9),
}


def seconds(work: Callable[[], object]) -> float:
    """Return the least CPU time of up to five runs; a slow job is run once."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.5:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def learn_singly(model: Any, samples: np.ndarray) -> float:
    """Return the mean time of a `partial_fit` on one new sample."""
    start = time.process_time()
    for i in range(len(samples)):
        model.partial_fit(samples[i : i + 1])
    return (time.process_time() - start) / len(samples)


def measure(model: Any, queries: np.ndarray, singles: np.ndarray) -> tuple[list[float], np.ndarray]:
    """Return the times of a fitted model's batch predict and single step, and its predictions."""
    predicted = []
    predict = seconds(lambda: predicted.append(model.predict(queries)))
    return [predict, learn_singly(model, singles)], predicted[0]


def compare(name: str, categories: int) -> str:
    case, rng = CASES[name], np.random.default_rng(1)
    counts = (SAMPLES_PER_CATEGORY * categories, *((200, 50) if case.fusion else (2000, 100)))
    train, *tests = (case.samples(categories, count, rng) for count in counts)
    ours, theirs, coded = case.ours(), case.theirs(), case.coded(train)
    for model, few in (ours, train[:20]), (theirs, coded[:20]):
        model.fit(few).partial_fit(few).predict(few)  # Compile first.

    our_fit, their_fit, agreed = seconds(partial(ours.fit, train)), None, []
    if case.fusion and categories > MOST_FUSION_CATEGORIES:
        rows = ours.network_.weights.rows()
        theirs.W = [np.split(row, 2 * np.cumsum(case.sizes)[:-1]) for row in rows]
        for module in theirs.modules:
            module.weight_sample_counter_ = [1] * len(rows)
    else:
        their_fit = seconds(partial(theirs.fit, coded))
        agreed.append(ours.labels_ == theirs.labels_)
    found = ours.n_clusters_

    our_times, our_labels = measure(ours, *tests)
    their_times, their_labels = measure(theirs, *map(case.coded, tests))
    same = np.concatenate([*agreed, our_labels == their_labels]).mean()
    cells = map(cell, [our_fit, *our_times], [their_fit, *their_times], strict=True)
    return f"| {name} | {found:,} | {' | '.join(cells)} | {same:.2%} |"


def cell(ours: float, theirs: float | None) -> str:
    if theirs is None:
        return f"{milliseconds(ours)} / not run"
    return f"{milliseconds(ours)} / {milliseconds(theirs)} = **{theirs / ours:,.0f}x**"


def milliseconds(duration: float) -> str:
    return f"{float(f'{duration * 1e3:.3g}'):,g}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Time ART beside artlib.")
    parser.add_argument("--categories", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    print("Milliseconds of CPU time, ours / artlib's.\n")
    print("| Case | Categories | Fit | Batch predict | Learn one sample | Same labels |")
    print("|---|---|---|---|---|---|")
    for name in options.cases:
        for categories in options.categories:
            print(compare(name, categories), flush=True)


if __name__ == "__main__":
    main()
