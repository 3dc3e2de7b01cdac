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
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import GENERAL, WORDS, quick, ranked, words

from ordrank import OrdinalLogistic, OrdrankWarning, Reduction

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
