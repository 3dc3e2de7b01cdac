"""scikit-learn's own checks, and its wrappers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import GENERAL, WORDS, quick, ranked, words

from ordrank import OrdinalLogistic, OrdrankWarning, Reduction, metrics

FOLDS = "repeated rows fall into other folds than weighted ones; with folds=0 the engine's contract tests show equality"
EXPECTED_FAILURES = {
    "check_classifiers_train": "it demands the likeliest label, which is not always the one of least cost",
    "check_classifiers_classes": 'it fits the words "one", "two" and "three", whose order is unknown',
    "check_sample_weight_equivalence_on_dense_data": FOLDS,
    "check_sample_weight_equivalence_on_sparse_data": FOLDS,
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [*GENERAL, "reduction"])
def test_estimator_checks(name: str) -> None:
    model = Reduction(LogisticRegression(), folds=2) if name == "reduction" else quick(name)
    results = check_estimator(model, expected_failed_checks=EXPECTED_FAILURES, on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 45


CV = KFold(3)
WRAPPERS: dict[str, Callable[[Any], Any]] = {
    "pipeline": lambda model: make_pipeline(StandardScaler(), model),
    "search": lambda model: GridSearchCV(model, {"l2": [0.1, 100]}, cv=CV),
    "calibration": lambda model: CalibratedClassifierCV(model, cv=CV),
    "one calibration": lambda model: CalibratedClassifierCV(model, cv=CV, ensemble=False),
    "soft voting": lambda model: VotingClassifier([("only", model)], voting="soft"),
    "stacking": lambda model: StackingClassifier([("only", model)], LogisticRegression(tol=1e-10), cv=CV),
    "bagging": lambda model: BaggingClassifier(model, n_estimators=3, random_state=0),
}


def twins() -> tuple[OrdinalLogistic, OrdinalLogistic]:
    """One model in words and in numbers, with a cost and weights that would show any mix-up of the labels."""
    cost = pd.DataFrame([[0, 1, 2], [4, 0, 1], [9, 4, 0]], index=WORDS, columns=WORDS).iloc[::-1]
    in_words = OrdinalLogistic(order=WORDS, cost=cost, class_weight={"warm": 2}, recoded=True, l2=1)
    return in_words, OrdinalLogistic(cost=cost.loc[WORDS].to_numpy(), class_weight={1: 2}, l2=1)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_words_give_what_numbers_give(wrapper: str) -> None:
    (X, y), (in_words, in_numbers) = ranked(), map(WRAPPERS[wrapper], twins())
    in_words.fit(X, words(y))
    in_numbers.fit(X, y)
    assert_array_equal(in_words.predict(X), words(in_numbers.predict(X)))
    assert_allclose(in_words.predict_proba(X)[:, [0, 2, 1]], in_numbers.predict_proba(X), atol=1e-5)


def test_cross_val_predict_in_words() -> None:
    (X, y), (in_words, in_numbers) = ranked(), twins()
    assert_array_equal(
        cross_val_predict(in_words, X, words(y), cv=CV), words(cross_val_predict(in_numbers, X, y, cv=CV))
    )
    of_words = cross_val_predict(in_words, X, words(y), cv=CV, method="predict_proba")
    of_numbers = cross_val_predict(in_numbers, X, y, cv=CV, method="predict_proba")
    assert log_loss(words(y), of_words) == pytest.approx(log_loss(y, of_numbers))


def test_codes_for_an_unsorted_order_need_consent() -> None:
    X, y = ranked()
    with pytest.raises(ValueError, match=r"recoded=True.*your own ranks"):
        OrdinalLogistic(order=WORDS).fit(X, y)
    stars = VotingClassifier([("only", OrdinalLogistic(order=[1, 2, 3]))]).fit(X, y + 1)
    assert_array_equal(stars.predict(X), OrdinalLogistic().fit(X, y).predict(X) + 1)


@pytest.mark.filterwarnings("ignore:no training row has the label", "ignore:y holds codes")
def test_a_fold_without_the_lowest_star_keeps_its_columns() -> None:
    X, y = ranked(300)
    stars, model = y + 2, OrdinalLogistic(order=[1, 2, 3, 4], l2=1, folds=0)
    stars[np.argmin(X[:100, 0])] = 1
    found = cross_val_predict(model, X, stars, cv=CV, method="predict_proba")
    assert_allclose(found[:100], model.fit(X[100:], stars[100:]).predict_proba(X[:100]))
    # The same numbers, given directly, are labels.
    assert set(model.fit(X, y + 1).predict(X)) == {1, 2, 3}
    assert model.predict_proba(X)[:, 3].max() < 0.01
    bags = BaggingClassifier(model, max_samples=0.3, random_state=0).fit(X, stars)
    assert (bags.predict(X) == stars).mean() > 0.7


@pytest.mark.parametrize("name", ["logistic", "prank", "boost"])
def test_feature_selection_counts_columns_and_not_terms(name: str) -> None:
    X, y = ranked(300)
    X = X[:, ::-1].copy()
    X[::7, 0] = np.nan
    for selector in SelectFromModel(quick(name), max_features=1), RFE(quick(name), n_features_to_select=1):
        assert selector.fit(X, y).get_support().tolist() == [False, False, True]
    frame = pd.DataFrame({"shop": np.array(WORDS)[np.arange(300) % 3], "noise": X[:, 0], "dose": X[:, 2]})
    assert SelectFromModel(quick(name), max_features=1).fit(frame, y).get_feature_names_out().tolist() == ["dose"]


@pytest.mark.filterwarnings("ignore:the rows have labels between or beyond")
def test_a_class_weight_for_a_label_that_a_fold_lacks() -> None:
    X, y = ranked()
    y[0] = 3
    for weights in {0: 1, 1: 1, 2: 1, 3: 5}, {3: 5}:
        assert np.isfinite(cross_val_score(OrdinalLogistic(class_weight=weights), X, y, cv=CV)).all()
    # Stars from 1 to 4 reach the model as 0 to 3.
    with pytest.raises(ValueError, match='`class_weight` has the label "4"'):
        cross_val_predict(OrdinalLogistic(class_weight={4: 5}), X, y + 1, cv=CV, method="predict_proba")


def test_the_scorer_tunes_a_threshold_under_the_models_cost() -> None:
    X, y = ranked(400, ranks=2)
    even, wary = (
        TunedThresholdClassifierCV(OrdinalLogistic(cost=cost, l2=1), scoring=metrics.scorer(), cv=3, thresholds=30)
        for cost in ("absolute", "under=9,over=1")
    )
    assert (even.fit(X, y).predict(X) == y).mean() > 0.8
    assert wary.fit(X, y).best_threshold_ < 0.25 < even.best_threshold_


def test_a_recoded_model_scores_in_codes() -> None:
    X, y = ranked()
    codes = np.array([0, 2, 1])[y]
    model = OrdinalLogistic(order=WORDS, recoded=True).fit(X, codes)
    assert model.score(X, codes) == OrdinalLogistic().fit(X, y).score(X, y)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_an_ordered_column_gives_the_order(library: str) -> None:
    X, y = ranked()
    labels = words(y).tolist()
    column = (
        pd.Categorical(labels, WORDS, ordered=True) if library == "pandas" else pl.Series(labels, dtype=pl.Enum(WORDS))
    )
    with pytest.warns(OrdrankWarning, match=r"order=\['cold', 'warm', 'hot'\]") as notes:
        model = OrdinalLogistic().fit(X, column)
    assert len(notes) == 1
    assert (model.order_.tolist(), model.classes_.tolist()) == (WORDS, sorted(WORDS))


@pytest.mark.parametrize("name", GENERAL)
def test_every_learner_answers_consistently(name: str) -> None:
    X, y = ranked()
    model = quick(name, order=WORDS).fit(X, words(y))
    predicted, bounds = model.predict(X), model.predict_interval(X, level=0.8)
    rank = np.vectorize(WORDS.index)
    assert -model.score(X, words(y)) == pytest.approx(np.abs(rank(predicted) - y).mean())
    assert -model.score(X, words(y)) < 0.45
    assert_array_equal(model.classes_[model.decision_function(X).argmax(axis=1)], predicted)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert log_loss(words(y), model.predict_proba(X)) < 0.9
    assert ((rank(bounds[:, 0]) <= rank(predicted)) & (rank(predicted) <= rank(bounds[:, 1]))).all()
    if model.thresholds_ is not None:
        assert_array_equal((model.predict_score(X)[:, None] > model.thresholds_).sum(axis=1), rank(predicted))


def test_two_labels_point_toward_the_second_class() -> None:
    X, y = ranked(ranks=2)
    model = OrdinalLogistic(order=["low", "high"]).fit(X, np.array(["low", "high"])[y])
    assert_array_equal(model.decision_function(X) > 0, model.predict(X) == "low")


def test_costs_and_groups_are_routed_by_default() -> None:
    X, y = ranked()
    costs, groups = np.abs(np.arange(3) - y[:, None]) * 7.0, np.arange(len(y)) // 5
    model = OrdinalLogistic(l2=0, folds=0)
    plain = cross_validate(model, X, y, cv=GroupKFold(3), groups=groups)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = cross_validate(model, X, y, cv=GroupKFold(3), params={"sample_cost": costs, "groups": groups})
    assert_allclose(routed["test_score"], 7 * plain["test_score"])
