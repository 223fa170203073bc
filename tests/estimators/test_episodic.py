import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from ifalcon.estimators import EpisodicClassifier, EpisodicRegressor
from ifalcon.memory import Literal


@parametrize_with_checks([EpisodicRegressor(), EpisodicClassifier()])
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [EpisodicRegressor, EpisodicClassifier])
def test_column_names_are_checked_as_scikit_learn_expects(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind())


def frame(count, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.uniform(1, 9, count),
            "colour": pd.array(rng.choice(["red", "blue", None], count), "string"),
            "zip": pd.Categorical(rng.choice([10, 20, 30], count)),
            "rooms": pd.array(rng.choice([1, 2, None], count), "Int64"),
            "pool": pd.array(rng.choice([True, False, None], count), "boolean"),
        }
    )
    return X, X["size"] + 10 * (X["colour"] == "red").fillna(False) + 5 * (X["zip"] == 20)


def test_frames_may_hold_text_and_gaps():
    model = EpisodicRegressor().fit(*frame(200))
    X, y = frame(50, seed=1)

    low, high = model.predict_interval(X).T

    assert model.score(X, y) > 0.99
    assert ((low <= model.predict(X)) & (model.predict(X) <= high)).all()
    assert [recall.action for recall in model.explain(X)] == pytest.approx(model.predict(X))


def test_partial_fit_comes_to_the_same_as_fit():
    (X, y), model = frame(90), EpisodicRegressor()
    for start in range(0, 90, 30):
        model.partial_fit(X[start : start + 30], y[start : start + 30])

    assert (model.predict(X) == EpisodicRegressor().fit(X, y).predict(X)).all()


def test_classes_may_arrive_late():
    model = EpisodicClassifier().partial_fit([[0.0, "a"], [1.0, "a"]], ["low", "low"])
    model.partial_fit([[9.0, "b"]], ["high"])

    assert model.classes_.tolist() == ["high", "low"]
    assert model.predict([[8.0, "b"], [0.5, "a"]]).tolist() == ["high", "low"]


def test_numbers_are_categories_only_when_declared():
    X, y = pd.DataFrame({"doors": [2, 4, "more"]}), [1, 2, 3]

    with pytest.raises(ValueError, match=r"categorical=\['doors'\]"):
        EpisodicRegressor().fit(X, y)
    assert EpisodicRegressor(categorical=[0]).fit(X, y).predict(X).argmax() == 2
    with pytest.raises(ValueError, match="did you mean 'doors'"):
        EpisodicRegressor(categorical=["door"]).fit(X, y)


def test_the_literal_method_answers_even_where_nothing_matches():
    X, probes = [["a"], ["a"], ["b"]], [["b"], ["new"]]

    assert EpisodicRegressor(Literal()).fit(X, [1, 2, 9]).predict(probes).tolist() == [9, 2]
    shares = EpisodicClassifier("literal").fit(X, [0, 0, 1]).predict_proba(probes)
    assert shares == pytest.approx(np.array([[0, 1], [0.5, 0.5]]))


def test_a_missing_extra_names_its_install_command():
    code = "import sys; sys.modules['sklearn'] = None; import ifalcon.estimators"

    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)

    assert "pip install 'ifalcon[tables]'" in result.stderr
