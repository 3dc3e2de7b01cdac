"""The displays draw the right numbers."""

import io
import sys

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import WORDS, mixed, ranked, words

from ordrank import CalibrationDisplay, ConfusionDisplay, OrdinalLogistic, ProbabilityDisplay

matplotlib.use("Agg")
pytestmark = pytest.mark.filterwarnings("ignore:a value is missing")


@pytest.fixture(autouse=True)
def close():
    yield
    pyplot.close("all")


def plain(**settings):
    return OrdinalLogistic(**{"l2": 1.0, "n_jobs": 1, "order": WORDS, **settings})


def test_the_confusion_is_shaded_by_cost():
    (X, y), prices = ranked(300), np.array([[0, 1, 2], [5, 0, 1], [10, 5, 0]])
    model = make_pipeline(StandardScaler(), plain(cost="under=5,over=1")).fit(X, words(y))
    for shown, predicted in [
        (ConfusionDisplay.from_estimator(model, X, words(y)), model.predict(X)),
        (ConfusionDisplay.from_estimator(model), model[-1].oof_prediction_),
        (ConfusionDisplay.from_predictions(words(y), words(y[::-1]), order=WORDS, cost=prices), words(y[::-1])),
    ]:
        counts = confusion_matrix(words(y), predicted, labels=WORDS)
        assert_allclose(shown.im_.get_array().filled(0), 100 * counts * prices / (counts * prices).sum())
        assert [int(text.get_text()) for text in shown.ax_.texts] == list(counts[counts > 0])
        assert [label.get_text() for label in shown.ax_.get_yticklabels()] == WORDS


def test_calibration_is_scikit_learns_curve_at_each_cut():
    X, y = ranked(2000)
    model = plain().fit(X, words(y))
    above = pd.DataFrame(model.predict_proba(X), columns=model.classes_)[WORDS[:0:-1]].cumsum(axis=1)
    shown = CalibrationDisplay.from_estimator(model, X, words(y), n_bins=5)
    for cut, line in enumerate(shown.lines_):
        assert_allclose(line.get_data()[::-1], calibration_curve(y > cut, above[WORDS[cut + 1]], n_bins=5))
    chances = np.where(np.arange(2000)[:, None] < 1970, np.nan, model.oof_proba_)
    few = CalibrationDisplay.from_predictions(words(y), chances, order=WORDS)
    assert_allclose(few.prob_true, [[np.mean(y[1970:] > 0)], [np.mean(y[1970:] > 1)]])


@pytest.mark.parametrize("column", ["dose", "site", "smoker", "seen"])
def test_probabilities_are_the_mean_when_every_row_has_one_value(column):
    frame, y = mixed()
    model = plain().fit(frame, words(y))
    shown = ProbabilityDisplay.from_estimator(model, frame, column, grid_resolution=4)
    wanted = [model.predict_proba(frame.assign(**{column: value})).mean(axis=0) for value in shown.values]
    assert_allclose(shown.probabilities, pd.DataFrame(wanted, columns=model.classes_)[WORDS])
    other = pl.from_pandas(frame.astype({"seen": "datetime64[us]"}))
    alike = ProbabilityDisplay.from_estimator(model, other, column, grid_resolution=4, kind="stacked")
    assert_allclose(alike.probabilities, shown.probabilities)


def test_matrices_and_labels_that_look_like_formulas_are_drawn():
    (X, y), labels = ranked(), ["$1_^ to $2", "$3", "$\\x to $"]
    model = plain(order=labels).fit(X, np.array(labels)[y])
    dense, thin = (ProbabilityDisplay.from_estimator(model, rows, 1) for rows in (X, sparse.csr_matrix(X)))
    assert_allclose(dense.probabilities, thin.probabilities)
    dense.figure_.savefig(io.BytesIO(), format="svg")
    with pytest.raises(ValueError, match="position below 3"):
        ProbabilityDisplay.from_estimator(model, X, "dose")


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        ConfusionDisplay.from_predictions([1, 2], [1, 2])


def test_an_explanation_goes_into_shap():
    frame, y = mixed()
    model = plain().fit(frame, words(y))
    found = model.explain(frame[frame.columns[::-1]]).to_shap()
    assert_allclose(found.values.sum(axis=1) + found.base_values, model.predict_score(frame))
    assert_array_equal(found[:, "dose"].data, frame["dose"])
    assert list(found.display_data[0, 1:4]) == [frame["site"][0], frame["smoker"][0], str(frame["seen"][0].date())]
