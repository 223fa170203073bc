"""The episodic memory's accuracy on public tables, beside scikit-learn's learners.

    python benchmarks/tables.py FOLDER [accuracy] [trust] [sharing] [--cache FILE]

FOLDER holds the CSV files that docs/memory-performance.md lists. Absent ones are skipped.
"""

import argparse
import json
import statistics
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import OrdinalEncoder
from threadpoolctl import threadpool_limits

from ifalcon.experiments.houses import cross_validate, folds, recalling
from ifalcon.experiments.houses_network import from_estimators, network
from ifalcon.memory import Memory
from ifalcon.tables.examples import read_examples

REGRESSION = {
    "ames": "Sale_Price",
    "sacramento": "price",
    "saratoga": "price",
    "king_county": "price",
    "abalone": "Rings",
    "auto_mpg": "mpg",
}
CLASSIFICATION = {
    "car": "class",
    "nursery": "class",
    "soybean": "class",
    "hypothyroid": "Class",
    "penguins": "species",
}
CATEGORICAL = {"king_county": ["zipcode"]}
DROPPED = {"penguins": "year", "hypothyroid": "TBG"}


def load(folder, targets):
    for name, target in targets.items():
        if (path := folder / f"{name}.csv").exists():
            examples = read_examples(path, target, lambda note: None, CATEGORICAL.get(name, ()))
            examples.attributes.pop(DROPPED.get(name), None)
            yield name, examples.attributes, examples.outcomes


def tuned_knn():
    """k, the weighting and the norm are chosen on a held-out fifth of each training set."""

    class FirstFold(KFold):
        def split(self, X, y=None, groups=None):
            yield next(KFold(5, shuffle=True, random_state=0).split(X))

        def get_n_splits(self, X=None, y=None, groups=None):
            return 1

    grid = {"n_neighbors": [1, 3, 5, 10, 20], "weights": ["uniform", "distance"], "p": [1, 2]}
    return from_estimators(
        GridSearchCV(
            KNeighborsRegressor(), grid, scoring="neg_mean_absolute_error", cv=FirstFold()
        ),
        GridSearchCV(KNeighborsClassifier(), grid, cv=FirstFold()),
    )


def boosting(states, outcomes, probes):
    def as_codes(states, probes):
        pairs = []
        for name, values in states.items():
            pair = values[:, None], probes[name][:, None]
            if values.dtype == object:
                encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
                pair = encoder.fit_transform(pair[0]), encoder.transform(pair[1])
            pairs.append(pair)
        return map(np.hstack, zip(*pairs, strict=True))

    settings = {"categorical_features": [v.dtype == object for v in states.values()]}
    settings["random_state"] = 0
    regressor = HistGradientBoostingRegressor(**settings)
    # Without a penalty it diverges where a class is very rare, and it cannot hold such a class out.
    classifier = HistGradientBoostingClassifier(
        l2_regularization=1, early_stopping=False, **settings
    )
    return from_estimators(regressor, classifier, as_codes)(states, outcomes, probes)


def show(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def figure(error):
    return f"{error:,.0f}" if error > 1000 else f"{error:.2f}"


def accuracy(folder, cache):
    ours = {"graded": recalling("graded"), "literal": recalling("literal")}
    peers = {"kNN": tuned_knn(), "network": network(), "boosting": boosting}
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    for targets in (REGRESSION, CLASSIFICATION):
        show("set", *ours, *peers)
        table = []
        for name, states, outcomes in load(folder, targets):
            for peer, learner in peers.items():
                if peer not in known.setdefault(name, {}):
                    known[name][peer] = cross_validate(learner, states, outcomes)
                    if cache:
                        cache.write_text(json.dumps(known))
            errors = [cross_validate(learner, states, outcomes) for learner in ours.values()]
            table.append([*errors, *(known[name][peer] for peer in peers)])
            show(name, *map(figure, table[-1]))
        if table and targets is REGRESSION:
            ratios = np.array(table)[:, :1] / table
            show("graded / this", *(f"{statistics.geometric_mean(r):.3f}" for r in ratios.T))
        elif table:
            show("mean", *map(figure, np.mean(table, axis=0)))


def rows_of(states, rows):
    return {name: values[rows] for name, values in states.items()}


def trust(folder):
    """Coverage or confidence, and how often ordinary and corrupted rows are flagged."""
    show("set", "covered, or right", "promised", "false alarms", "unit slip", "shuffled")
    rng = np.random.default_rng(0)
    for name, states, outcomes in load(folder, REGRESSION | CLASSIFICATION):
        rates = []
        for held in folds(len(outcomes)):
            memory, probes, truth = Memory(), rows_of(states, held), outcomes[held]
            memory.add_table(rows_of(states, ~held), outcomes[~held])
            recalls = memory.recall_table(probes)
            if recalls.categories:
                kept = np.mean(recalls.actions == truth), recalls.confidence.mean()
            else:
                low, high = recalls.intervals.T
                kept = np.mean((low <= truth) & (truth <= high)), 0.9
            shuffled = {name: rng.permutation(values) for name, values in probes.items()}
            slipped = unit_slip(probes, rng)
            slips = memory.recall_table(slipped).unexpected.mean() if slipped else np.nan
            shuffles = memory.recall_table(shuffled).unexpected.mean()
            rates.append([*kept, recalls.unexpected.mean(), slips, shuffles])
        show(name, *("" if np.isnan(rate) else f"{rate:.1%}" for rate in np.mean(rates, axis=0)))


def unit_slip(probes, rng):
    """Multiply one number of each row, chosen among those that are not 0, by 100."""
    names = [name for name, values in probes.items() if values.dtype != object]
    if not names:
        return None
    numbers = np.column_stack([probes[name] for name in names])
    chosen = (rng.random(numbers.shape) * (np.abs(numbers) > 0)).argmax(axis=1)
    numbers[np.arange(len(numbers)), chosen] *= 100
    return probes | dict(zip(names, numbers.T, strict=True))


def sharing(folder):
    """Whether one market's houses help to price another's, through the attributes in common."""
    renamed = {"bedrooms": "beds", "bathrooms": "baths", "livingArea": "sqft"}
    markets = {
        name: ({renamed.get(key, key): values for key, values in states.items()}, prices)
        for name, states, prices in load(folder, dict.fromkeys(["sacramento", "saratoga"], "price"))
    }
    for name, (states, prices) in markets.items():
        states["market"] = np.full(len(prices), name, object)

    def error(own, other, count, seed):
        states, prices = markets[own]
        order, memory = np.random.default_rng(seed).permutation(len(prices)), Memory()
        if other:
            memory.add_table(*markets[other])
        memory.add_table(rows_of(states, order[:count]), prices[order[:count]])
        answers = memory.recall_table(rows_of(states, order[-400:]), brief=True).actions
        return np.abs(answers - prices[order[-400:]]).mean()

    show("market", "own houses", "alone", "shared", "shared / alone")
    for own, other in zip(markets, reversed(markets), strict=True):
        for count in (5, 20, 100, 500):
            alone, shared = (
                statistics.fmean(error(own, source, count, seed) for seed in range(10))
                for source in (None, other)
            )
            show(own, count, figure(alone), figure(shared), f"{shared / alone:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help="any of accuracy, trust, sharing; by default all")
    parser.add_argument("--cache", type=Path, help="a file that keeps the peers' errors")
    arguments = parser.parse_args()
    parts = {
        "accuracy": lambda folder: accuracy(folder, arguments.cache),
        "trust": trust,
        "sharing": sharing,
    }
    with threadpool_limits(1):
        for name in arguments.parts or parts:
            parts[name](arguments.folder)


if __name__ == "__main__":
    main()
