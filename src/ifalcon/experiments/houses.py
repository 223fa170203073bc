"""The house-price experiment of Wickramasinghe and Alahakoon (c. 2004).

The paper's data has no public copy, so its Table 2 cannot be reproduced. We work through Table 1,
and cross-validate on generated houses or on the user's own table.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ifalcon.errors import InputError
from ifalcon.memory import Candidates, Memory

type Columns = Mapping[str, NDArray[Any]]
type Learner = Callable[[Columns, NDArray[Any], Columns], NDArray[Any]]

ATTRIBUTES = ["bedrooms", "other rooms", "baths", "sq ft", "acres"]
PROBE = [4, 4, 3, 2000, 0.4]
TABLE_1 = [  # Each candidate's price in thousands, and its displacement from the probe in bins.
    (200, [1, -1, 0, -1, -6]),
    (200, [1, 0, 0, 0, -4]),
    (205, [0, 0, 0, -4, -1]),
    (125, [1, 0, 2, 1, -1]),
    (134.9, [0, 0, 1, 0, -1]),
    (133, [1, 1, 2, 1, -1]),
    (130, [1, 0, 2, 1, 1]),
]
FOLDS = 5


def table_1() -> Candidates:
    displacements = np.array([row for _, row in TABLE_1], float)
    similarities = (displacements == 0).mean(axis=1)
    return Candidates([price for price, _ in TABLE_1], similarities, displacements, ATTRIBUTES)


def generate_houses(count: int = 500, seed: int = 0) -> tuple[Columns, NDArray[Any]]:
    """Return invented houses with the paper's attributes, and their prices in thousands."""
    rng = np.random.default_rng(seed)
    area = rng.lognormal(np.log(1700), 0.35, count).round(-1)
    bedrooms, rooms, baths = (
        np.clip(least + area / per + rng.normal(0, 0.6, count), least + 1, least + 5).round()
        for least, per in [(1, 800), (2, 900), (0, 850)]
    )
    acres = rng.lognormal(np.log(0.5), 0.8, count).round(2)
    building = 0.12 * area**0.9 + 9 * baths + 3 * rooms - 4 * np.maximum(bedrooms - area / 500, 0)
    prices = (building + 35 * np.sqrt(acres)) * rng.lognormal(0, 0.1, count)
    columns = [bedrooms, rooms, baths, area, acres]
    return dict(zip(ATTRIBUTES, columns, strict=True)), prices.round(1)


def recalling(method: str) -> Learner:
    def learner(states: Columns, outcomes: NDArray[Any], probes: Columns) -> NDArray[Any]:
        memory = Memory(method)
        memory.add_table(states, outcomes)
        answers = memory.recall_table(probes, brief=True).actions
        # A number that the memory cannot answer is scored as if it had said the median.
        return (
            answers if answers.dtype == object else np.nan_to_num(answers, nan=np.median(outcomes))
        )

    return learner


def folds(count: int, seed: int = 0) -> list[NDArray[np.bool_]]:
    """Return which rows each fold holds out, as scikit-learn's shuffled `KFold` would."""
    parts = np.array_split(np.random.RandomState(seed).permutation(count), FOLDS)
    return [np.isin(np.arange(count), part) for part in parts]


def cross_validate(
    learner: Learner, states: Columns, outcomes: NDArray[Any], seed: int = 0
) -> float:
    """Return the mean absolute error or, for categories, the percentage wrong."""
    if len(outcomes) < 2 * FOLDS:
        raise InputError(f"cross-validation needs {2 * FOLDS} examples, got {len(outcomes)}")
    errors = np.empty(len(outcomes))
    for held in folds(len(outcomes), seed):
        known, probes = ({name: v[rows] for name, v in states.items()} for rows in (~held, held))
        answers, truth = learner(known, outcomes[~held], probes), outcomes[held]
        errors[held] = 100 * (answers != truth) if truth.dtype == object else abs(answers - truth)
    return float(errors.mean())
