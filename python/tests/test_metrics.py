"""The metrics, against scikit-learn and SciPy."""

from typing import Any

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr
from sklearn import metrics as peer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import WORDS, ranked, words

import ordrank
from ordrank import OrdinalLogistic, OrdrankWarning, metrics

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(3, size=200)
PREDICTED = np.clip(TRUTH + RNG.integers(-2, 2, size=200), 0, 2)
PROBABILITIES = RNG.dirichlet(np.ones(3), size=200)


@pytest.mark.parametrize("weights", [None, RNG.integers(4, size=200)])
def test_against_peers(weights: Any) -> None:
    times = np.ones(200, int) if weights is None else weights
    t, p, proba = np.repeat(TRUTH, times), np.repeat(PREDICTED, times), np.repeat(PROBABILITIES, times, axis=0)
    expected = {
        "cost": peer.mean_absolute_error(t, p),
        "mae": peer.mean_absolute_error(t, p),
        "mse": peer.mean_squared_error(t, p),
        "amae": np.mean([np.abs(p[t == rank] - rank).mean() for rank in range(3)]),
        "accuracy": peer.accuracy_score(t, p),
        "within_one": np.mean(np.abs(t - p) <= 1),
        "qwk": peer.cohen_kappa_score(t, p, weights="quadratic"),
        "spearman": spearmanr(t, p).statistic,
        "confusion": peer.confusion_matrix(t, p),
        "log_loss": peer.log_loss(t, proba),
        "rps": sum(peer.brier_score_loss(t <= k, proba[:, : k + 1].sum(axis=1)) for k in range(2)),
    }
    for name, value in expected.items():
        said = PROBABILITIES[:, [0, 2, 1]] if name in ("rps", "log_loss") else words(PREDICTED)
        assert_allclose(
            getattr(metrics, name)(words(TRUTH), said, order=WORDS, sample_weight=weights), value, err_msg=name
        )


def test_any_cost_can_score() -> None:
    matrix, own = np.array([[0, 5, 1], [1, 0, 1], [2, 1, 0]]), RNG.random((200, 3))
    assert metrics.cost(TRUTH, PREDICTED, cost=matrix) == pytest.approx(matrix[TRUTH, PREDICTED].mean())
    assert metrics.cost(TRUTH, PREDICTED, sample_cost=own) == pytest.approx(own[np.arange(200), PREDICTED].mean())


def test_the_scale_without_an_order() -> None:
    with pytest.warns(ordrank.OrdrankWarning, match="one step apart"):
        assert metrics.mae([10, 20, 50], [50, 20, 20]) == 1
    assert metrics.mae([0.3, 0.5], [0.1 + 0.2, 0.5]) == 0
    assert metrics.evaluate([True, False], [True, True])["labels"] == [False, True]
    assert np.isnan(metrics.spearman([1, 2], [1, 1]))


def test_bad_input_is_named() -> None:
    for truth, predicted, order, message in [
        (WORDS, WORDS, None, "their order is unknown"),
        (WORDS, ["cold", "warm", "tepid"], WORDS, '`y_pred` has the label "tepid"'),
        ([1, 2, 3], [1, 2], None, "3 labels, but 2 predictions"),
        ([1, 2, 3], [1, np.nan, 2], None, "missing at row 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            metrics.mae(truth, predicted, order=order)
    with pytest.raises(ValueError, match="sum to 1"):
        metrics.rps(TRUTH, PROBABILITIES * 2)


def test_scorers_use_the_models_scale_and_cost() -> None:
    X, y = ranked()
    model = make_pipeline(StandardScaler(), OrdinalLogistic(order=WORDS, cost="under=5,over=1"))
    search = GridSearchCV(model, {"ordinallogistic__l2": [1]}, scoring=metrics.scorer("qwk"), cv=2).fit(X, words(y))
    found = search.best_estimator_[-1].evaluate(search.best_estimator_[0].transform(X), words(y))
    for name, sign in [("cost", -1), ("qwk", 1), ("rps", -1), ("log_loss", -1)]:
        assert metrics.scorer(name)(search, X, words(y)) == pytest.approx(sign * found[name])
    assert metrics.scorer(cost="absolute")(search, X, words(y)) == pytest.approx(-found["mae"])


def test_a_scorer_takes_any_classifier() -> None:
    X, y = ranked()
    other = LogisticRegression().fit(X, words(y))
    expected = peer.log_loss(words(y), other.predict_proba(X))
    assert metrics.scorer("log_loss", order=["icy", *WORDS])(other, X, words(y)) == pytest.approx(-expected)


def test_a_truth_beyond_the_scale_is_scored_by_distance() -> None:
    X, y = ranked()
    model = OrdinalLogistic().fit(X, y)
    y[0] = 4
    with pytest.warns(OrdrankWarning, match="between or beyond"):
        assert metrics.scorer()(model, X, y) == model.score(X, y) == pytest.approx(-np.abs(model.predict(X) - y).mean())


def test_row_costs_reach_a_scorer() -> None:
    X, y = ranked()
    scoring = {"cost": metrics.scorer(), "mae": metrics.scorer("mae")}
    params = {"sample_cost": np.abs(np.arange(3) - y[:, None]) * 7.0}
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(OrdinalLogistic(), X, y, cv=KFold(2), scoring=scoring, params=params)
    assert_allclose(found["test_cost"], 7 * found["test_mae"])


def test_deciding_under_a_new_cost() -> None:
    X, y = ranked()
    model, matrix = OrdinalLogistic().fit(X, y), np.array([[0, 5, 1], [1, 0, 1], [9, 4, 0]])
    decided = model.predict(X, cost=matrix)
    assert_array_equal(decided, (model.predict_proba(X) @ matrix).argmin(axis=1))
    assert model.evaluate(X, y, cost=matrix)["cost"] == pytest.approx(matrix[y, decided].mean())


def test_an_uneven_scale_made_from_the_labels_is_pointed_out() -> None:
    with pytest.warns(ordrank.OrdrankWarning, match="one step apart"):
        metrics.mae([1, 5], [1, 1])


def test_a_metric_makes_up_no_scale_from_the_predictions() -> None:
    for truth, predicted in ([1, 2, 3], [1.1, 2.1, 2.9]), ([1, 2, 3], [1, 2.5, 3]), ([10, 20, 30], [10, 25, 30]):
        with pytest.raises(ValueError, match="`y_pred` has .* not among the true labels"):
            metrics.mae(truth, predicted)
    assert metrics.mae([1, 2, 3], [1, 2, 30]) == 9
    assert metrics.mae([1, 3], [2, 2]) == metrics.mae([2, 2], [1, 3]) == 1
    assert metrics.mae([0.5, 1, 2], [0.5, 2.5, 2]) == 1
    assert metrics.mae(["<5", "5-9", "10+"], ["10+", "5-9", "5-9"]) == 1


def test_a_frame_of_probabilities_is_matched_by_label() -> None:
    assert metrics.rps(WORDS, pd.DataFrame(np.eye(3), columns=WORDS), order=WORDS) == 0
