import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.utils.estimator_checks import parametrize_with_checks

from ifalcon.errors import InputError
from ifalcon.estimators.art import FusionART, FuzzyART


@pytest.fixture
def points():
    return np.random.default_rng(0).random((300, 4))


@pytest.fixture
def artlib():
    return pytest.importorskip("artlib", reason="needs the extra 'peers'")


def coded(*parts):
    return np.hstack([side for x in parts for side in (x, 1 - x)])


@parametrize_with_checks([FuzzyART(), FusionART()])
def test_scikit_learn_accepts_the_estimators(estimator, check):
    check(estimator)


@pytest.mark.parametrize("alpha", [0.0, 1e-7, 0.001, 1.0])
@pytest.mark.parametrize("beta", [1.0, 0.5])
@pytest.mark.parametrize("data", ["uniform", "digits", "binary"])
def test_fuzzy_art_finds_artlibs_categories(artlib, points, data, alpha, beta):
    from artlib.optimized.backends.cpp.FuzzyART import FuzzyART as Theirs

    digits = load_digits().data[:400] / 16
    X = {"uniform": points, "digits": digits, "binary": digits.round()}[data]
    ours, theirs = FuzzyART(0.75, alpha, beta).fit(X), Theirs(0.75, alpha, beta).fit(coded(X))

    assert ours.labels_.tolist() == theirs.labels_.tolist()
    assert ours.predict(X).tolist() == theirs.predict(coded(X)).tolist()
    assert np.allclose(ours.network_.weights.rows(), theirs.W, rtol=0, atol=1e-12)


def test_a_match_equal_to_the_vigilance_passes_however_it_rounds(artlib, points):
    X = points.round(2)
    theirs = artlib.FuzzyART(0.8 - 1e-9, 0.001, 1.0).fit(coded(X))
    assert FuzzyART(0.8).fit_predict(X).tolist() == theirs.labels_.tolist()


def test_fusion_art_finds_artlibs_categories(artlib, points):
    modules = [artlib.FuzzyART(0.6, 0.01, 1.0), artlib.FuzzyART(0.7, 0.001, 0.5)]
    rows = coded(points[:, :3], points[:, 3:])
    # By default artlib raises one channel's vigilance when another resets a node. "MT~" does not.
    theirs = artlib.FusionART(modules, [0.25, 0.75], [6, 2]).fit(rows, match_tracking="MT~")
    ours = FusionART([3, 1], [0.6, 0.7], [0.01, 0.001], [1, 0.5], [0.25, 0.75]).fit(points)

    assert ours.labels_.tolist() == theirs.labels_.tolist()
    assert ours.predict(points).tolist() == theirs.predict(rows).tolist()
    winners = theirs.predict(rows, skip_channels=[1])
    points[:, 3] = np.nan
    assert ours.recall(points)[:, 3].tolist() == ours.cluster_centers_[winners, 3].tolist()


def test_learning_sample_by_sample_is_the_same_as_fitting(points):
    model = FusionART([1, 3])
    labels = [model.partial_fit(point[None]).labels_[0] for point in points]
    assert labels == FusionART([1, 3]).fit_predict(points).tolist()


def test_data_in_the_unit_range_is_used_as_it_is():
    assert FuzzyART(0.75).fit([[0.4], [0.6]]).n_clusters_ == 1
    assert FuzzyART(0.75).fit([[4], [6]]).n_clusters_ == 2


def test_other_data_is_scaled_and_boxes_come_in_its_units(points):
    raw = points * [1, 10, 1000, 0] - 5
    unit = (points - points.min(axis=0)) / np.ptp(points, axis=0) * [1, 1, 1, 0]
    model = FuzzyART().fit(raw)
    lower, upper = model.boxes_

    assert model.labels_.tolist() == FuzzyART().fit_predict(unit).tolist()
    assert np.allclose(lower[0], raw[model.labels_ == 0].min(axis=0))
    assert np.allclose(upper[0], raw[model.labels_ == 0].max(axis=0))


def test_a_later_sample_out_of_range_is_not_mistaken_for_one_at_the_edge():
    model = FuzzyART(0.8).fit([[0, 7], [1, 7], [10, 7]]).partial_fit([[100, 9]])
    assert np.allclose(model.cluster_centers_, [[0.5, 7], [10, 7], [100, 9]])
    assert model.predict([[1, 7], [11, 7], [1000, 9]]).tolist() == [0, 1, 2]


@pytest.mark.parametrize("form", [np.asfortranarray, pd.DataFrame, np.float32, np.int8, np.bool_])
def test_the_form_of_the_input_changes_nothing(points, form):
    X = points.round()
    assert FuzzyART().fit_predict(form(X)).tolist() == FuzzyART().fit_predict(X).tolist()


def test_recall_fills_gaps_from_the_best_category():
    model = FusionART([2, 1], rho=0.9).fit([[10, 1, 100], [20, 2, 200], [30, 3, 300]])
    filled = model.recall([[21, 2, np.nan], [np.nan, np.nan, 290], [np.nan, 1, np.nan]])
    assert np.allclose(filled, [[21, 2, 200], [30, 3, 290], [10, 1, 100]])
    with pytest.raises(InputError, match="no value"):
        model.recall([[np.nan] * 3])


def test_a_changed_vigilance_holds_from_the_next_sample():
    model = FuzzyART(0.5).fit([[0.5]])
    assert model.set_params(rho=0.95).partial_fit([[0.6]]).n_clusters_ == 2


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (FuzzyART(rho=1.5), "rho"),
        (FuzzyART(alpha=-1), "alpha"),
        (FuzzyART(beta="fast"), "beta"),
        (FusionART([2, 1]), "add up to the 4 columns"),
        (FusionART([4, 0]), "positive"),
        (FusionART([2, 2], gamma=[1, 1, 1]), "gamma must be a number or 2 numbers"),
    ],
)
def test_a_bad_parameter_is_named(points, model, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(points)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("method", ["fit", "partial_fit", "predict"])
def test_a_value_that_is_not_finite_is_refused_and_changes_nothing(method, value):
    samples = np.array([[0.1, 0.2], [0.9, 0.8]])
    model = FuzzyART().fit(samples)
    with pytest.raises(ValueError, match=r"NaN|infinity"):
        getattr(model, method)(np.array([[0.5, 0.5], [0.5, value]]))
    assert model.predict(samples).tolist() == [0, 1]
    assert model.n_clusters_ == 2


def test_a_refit_that_fails_leaves_the_model_as_it_was():
    model = FuzzyART().fit(np.full((1, 3), 0.5))
    with pytest.raises(InputError):
        model.set_params(rho=2).fit(np.full((1, 2), 0.5))
    assert model.predict(np.full((1, 3), 0.5)).tolist() == [0]
    with pytest.raises(ValueError, match="expecting 3 features"):
        model.recall(np.full((1, 2), 0.5))
