import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from ifalcon import InputError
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


@pytest.mark.parametrize("mask", [[False, False, True], np.array([False, False, True])])
def test_a_mask_names_the_same_columns_as_their_places(mask):
    X = np.random.default_rng(0).integers(9, size=(40, 3))
    by_mask, by_place = (EpisodicRegressor(categorical=c).fit(X, X.sum(1)) for c in (mask, [2]))

    assert (by_mask.predict(X + 1) == by_place.predict(X + 1)).all()
    with pytest.raises(InputError, match="3 values for 2 columns"):
        by_mask.fit(X[:, :2], X.sum(1))


def test_numbers_left_as_text_get_a_warning(recwarn):
    X = pd.DataFrame({"area": ["?", *map(str, range(20))]})

    EpisodicRegressor(categorical=["area"]).fit(X, range(21))
    assert not recwarn
    with pytest.warns(UserWarning, match="'area' is text"):
        EpisodicRegressor().fit(X, range(21))


def test_decimals_bins_and_a_rows_gaps_are_understood():
    X, y = frame(40)
    X["price"], X["band"] = Decimal("1.5"), pd.cut(X["size"], [0, 5, 10])
    model = EpisodicRegressor().fit(X, y)

    state = model.memory_.trace(0).state
    assert (state["price"], state["band"]) == (1.5, "(5, 10]")
    assert model.memory_.recall({"size": 3, "rooms": pd.NA}).action == (
        model.memory_.recall({"size": 3}).action
    )


@pytest.mark.parametrize("kind", ["datetime64[ns]", "timedelta64[ns]", "timedelta64[s]"])
def test_dates_and_durations_are_refused_with_the_remedy(kind):
    X = pd.DataFrame({"sold": [1, 2]})
    model = EpisodicRegressor().fit(X, [1, 2])

    with pytest.raises(InputError, match="'sold' holds a date or a duration"):
        model.predict(X.astype(kind))
    with pytest.raises(InputError, match="give it as a number"):
        model.fit(X.astype(kind), [1, 2])


def test_the_literal_method_answers_even_where_nothing_matches():
    X, probes = [["a"], ["a"], ["b"]], [["b"], ["new"]]

    assert EpisodicRegressor(Literal()).fit(X, [1, 2, 9]).predict(probes).tolist() == [9, 2]
    shares = EpisodicClassifier("literal").fit(X, [0, 0, 1]).predict_proba(probes)
    assert shares == pytest.approx(np.array([[0, 1], [0.5, 0.5]]))


def test_a_missing_extra_names_its_install_command():
    code = "import sys; sys.modules['sklearn'] = None; import ifalcon.estimators"

    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)

    assert "pip install 'ifalcon[tables]'" in result.stderr


def test_a_large_memory_keeps_a_fine_pattern_in_two_of_its_columns():
    X = np.random.default_rng(0).random((61_000, 6))
    y = (X[:, :2] * 10).astype(int).sum(axis=1) % 2
    model = EpisodicClassifier().fit(X[1000:], y[1000:])
    assert model.score(X[:1000], y[:1000]) > 0.95


def test_an_infinite_cell_of_a_matrix_is_refused_by_its_column():
    model = EpisodicRegressor().fit(np.eye(3), [1, 2, 3])
    with pytest.raises(InputError, match="'x1' is infinite"):
        model.predict(np.array([[0, np.inf, 0]]))


@pytest.mark.parametrize("bearing", [0, 1])
def test_a_column_of_thousands_of_names_is_used_if_it_bears_on_the_target(bearing):
    rng = np.random.default_rng(0)
    customers, habits = rng.integers(6000, size=50_000), rng.normal(size=6000)
    X = pd.DataFrame(rng.normal(size=(50_000, 4)), columns=list("abcd"))
    X["customer"] = [f"c{n}" for n in customers]
    y = X["a"] + bearing * habits[customers] + rng.normal(0, 0.1, 50_000)
    model = EpisodicRegressor().fit(X[1000:], y[1000:])
    assert np.abs(model.predict(X[:1000]) - y[:1000]).mean() < 0.12
