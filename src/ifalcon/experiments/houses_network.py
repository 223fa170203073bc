"""The paper's back-propagation network, from scikit-learn's parts, to compare the memory with."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ifalcon.errors import needs_extra
from ifalcon.experiments.houses import Columns, Learner
from ifalcon.memory.graded import scale_for

with needs_extra("tables"):
    from sklearn.impute import SimpleImputer
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

MAX_LEVELS = 100


def as_matrices(states: Columns, probes: Columns) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return both tables with numbers scaled, gaps filled and categories one-hot."""
    known, asked = [], []
    for name, values in states.items():
        if values.dtype == object:
            encoder = OneHotEncoder(
                handle_unknown="ignore", max_categories=MAX_LEVELS, sparse_output=False
            )
        else:
            imputer = SimpleImputer(strategy="median", keep_empty_features=True)
            encoder = make_pipeline(imputer, StandardScaler())
        known.append(encoder.fit_transform(values[:, None]))
        asked.append(encoder.transform(probes[name][:, None]))
    return np.hstack(known), np.hstack(asked)


def from_estimators(regressor: Any, classifier: Any, prepare: Any = as_matrices) -> Learner:
    """Return a learner whose numbers are standardised, and logged where the memory's would be."""

    def learner(states: Columns, outcomes: NDArray[Any], probes: Columns) -> NDArray[Any]:
        known, asked = prepare(states, probes)
        # These say that training ran to its limit, or that one batch holds all the rows.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            if outcomes.dtype == object:
                return np.asarray(classifier.fit(known, outcomes).predict(asked), object)
            scale = scale_for(outcomes, outcomes)
            return scale.back(regressor.fit(known, scale.forward(outcomes)).predict(asked))

    return learner


def network(seed: int = 0) -> Learner:
    """Five sigmoid hidden units, a learning rate of 0.1 and a momentum of 0.1, as in the paper."""
    settings = {
        "hidden_layer_sizes": (5,),
        "activation": "logistic",
        "solver": "sgd",
        "learning_rate_init": 0.1,
        "momentum": 0.1,
        "nesterovs_momentum": False,
        "batch_size": 32,
        "max_iter": 500,
        "random_state": seed,
    }
    return from_estimators(MLPRegressor(**settings), MLPClassifier(**settings))
