"""PRank learns batch after batch."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import GENERAL, WORDS, quick, ranked, words

import ordrank
from ordrank import OrdrankWarning, PRank
from ordrank._types import Array


def published_rule(X: Array, y: Array, ranks: int, weights: Any = None) -> tuple[Array, Array]:
    """Crammer and Singer's slopes and thresholds before each row and after the last, and their guesses."""
    slopes, thresholds, models = np.zeros(X.shape[1]), np.zeros(ranks - 1), []
    for x, rank, weight in zip(X, y, np.ones(len(y)) if weights is None else weights, strict=True):
        models.append(np.r_[slopes, thresholds])
        answers = np.where(rank > np.arange(ranks - 1), 1, -1)
        steps = weight * answers * (answers * (x @ slopes - thresholds) <= 0)
        slopes, thresholds = slopes + steps.sum() * x, thresholds - steps
    history = np.array([*models, np.r_[slopes, thresholds]])
    return history, guesses(X, history[:-1])


def guesses(X: Array, models: Array) -> Array:
    scores = (X * models[:, : X.shape[1]]).sum(axis=1)
    return np.asarray((scores[:, None] > models[:, X.shape[1] :]).sum(axis=1))


def in_batches(model: Any, X: Any, y: Array, ends: Any, **first: Any) -> Any:
    for start, end in zip([0, *ends], [*ends, len(y)], strict=True):
        model.partial_fit(X[start:end], y[start:end], **first)
    return model


@pytest.mark.parametrize("ends", [[], [1, 2, 3, 50], range(7, 300, 7)])
@pytest.mark.parametrize("average", [False, True])
def test_batches_in_sequence_give_the_published_rule_and_its_online_cost(ends: Any, average: bool) -> None:
    X, y = ranked(300, ranks=4)
    history, predicted = published_rule(X, y, 4)
    if average:
        history = history.cumsum(axis=0) / np.maximum(np.arange(301), 1)[:, None]
        predicted = guesses(X, history[:-1])
    model = in_batches(PRank(average=average, standardize=False), X, y, ends, classes=range(4))
    assert_allclose(np.r_[model.coef_, model.thresholds_], history[-1], atol=1e-9)
    assert (model.held_out_["rows"], model.held_out_["cost"]) == (300, pytest.approx(np.abs(predicted - y).mean()))
    assert "before it was learned" in model.hold_out_


def test_a_fit_goes_on_where_it_ended_also_after_saving(tmp_path: Path) -> None:
    X, y = ranked(200)
    model = PRank(epochs=1, shuffle=False, average=False, standardize=False, folds=0).fit(X[:80], y[:80])
    model.partial_fit(X[80:120], y[80:120]).save(tmp_path / "model.json")
    history, predicted = published_rule(X, y, 3)
    for each in ordrank.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)), model:
        each.partial_fit(X[120:], y[120:])
        assert_allclose(np.r_[each.coef_, each.thresholds_], history[-1], atol=1e-9)
        assert each.held_out_["cost"] == pytest.approx(np.abs(predicted - y)[80:].mean())
    assert_array_equal(model.fit(X[:80], y[:80]).coef_, history[80, :3])


def test_weights_keep_the_unit_of_the_first_rows() -> None:
    X, y = ranked(120, ranks=2)
    weights = np.r_[np.tile([500.0, 1500.0], 20), np.full(40, 3000.0), np.full(40, 1000.0)]
    model = PRank(average=False, standardize=False).partial_fit(X[:40], y[:40], sample_weight=weights[:40])
    model.partial_fit(X[40:80], y[40:80], sample_weight=weights[40:80]).partial_fit(X[80:], y[80:])
    model.partial_fit(X, y, sample_weight=np.zeros(120))
    assert_allclose(model.coef_, published_rule(X, y, 2, weights / 1000)[0][-1, :3])


def test_the_cost_is_that_of_predicting_each_row_first_however_the_columns_are_scaled() -> None:
    X, y = ranked(400)
    X = X * [1e4, 1e-3, 1] + [1e6, 5, 0]
    model, paid = PRank(cost="squared").partial_fit(X[:1], y[:1], classes=[0, 1, 2]), [y[0] ** 2]
    for row in range(1, 400):
        paid.append((model.predict(X[[row]])[0] - y[row]) ** 2)
        model.partial_fit(X[[row]], y[[row]])
    assert model.held_out_["cost"] == pytest.approx(np.mean(paid))
    assert -model.score(X, y) < 1.25 * -PRank(cost="squared").fit(X, y).score(X, y)


def test_probabilities_are_calibrated_whatever_the_batches() -> None:
    X, y = ranked(9000)
    one, many = (in_batches(PRank(), X[:6000], y[:6000], ends) for ends in ([100], range(100, 6000, 37)))
    assert_array_equal(one.predict_proba(X), many.predict_proba(X))
    best = ordrank.OrdinalLogistic().fit(X[:6000], y[:6000]).evaluate(X[6000:], y[6000:])["log_loss"]
    assert many.evaluate(X[6000:], y[6000:])["log_loss"] < 1.03 * best
    low, high = many.predict_interval(X[6000:], 0.9).T
    assert 0.88 < ((low <= y[6000:]) & (y[6000:] <= high)).mean() < 0.93


def test_noise_that_it_can_memorise_flatters_nothing() -> None:
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(800, 1000)), rng.integers(2, size=800)
    model = in_batches(PRank(), X[:400], y[:400], [200])
    assert -model.score(X[:400], y[:400]) < 0.3 and model.held_out_["cost"] > 0.44
    assert model.evaluate(X[400:], y[400:])["log_loss"] < 0.72


def test_a_few_rows_do_not_replace_the_calibration_of_a_fit() -> None:
    X, y = ranked(1000)
    model = PRank().fit(X[:990], y[:990])
    before = model.predict_proba(X)
    assert np.abs(model.partial_fit(X[990:], y[990:]).predict_proba(X) - before).max() < 0.02


def test_words_and_categories_that_the_first_batch_lacks_are_learned() -> None:
    y = np.arange(300) % 3
    column = np.where(np.arange(300) < 60, y, y + 3)
    frame = pd.DataFrame({"site": np.array(list("zyxcba"))[column], "other": np.arange(300) % 7})
    for X in frame, sparse.csr_matrix(np.eye(6)[column] * 1e-4):
        model = pickle.loads(pickle.dumps(in_batches(PRank(), X, y, [60, 100])))
        assert_array_equal(model.predict(X), y)


def test_the_scale_is_declared_or_taken_from_the_first_batch() -> None:
    X, y = ranked()
    first = np.flatnonzero(y < 2)
    for model, classes in (PRank(order=WORDS), None), (PRank(order=WORDS), sorted(WORDS)), (PRank(), WORDS):
        model.partial_fit(X[first], words(y[first]), classes).partial_fit(X, words(y), classes)
        assert model.order_.tolist() == WORDS and set(model.predict(X)) == set(WORDS)
    assert PRank().partial_fit(X[:1], ["no"], classes=["no", "yes"]).classes_.tolist() == ["no", "yes"]
    assert PRank().partial_fit(X[:1], [10], classes=[10, 2, 30]).order_.tolist() == [2, 10, 30]
    with pytest.raises(ValueError, match="`classes`"):
        PRank().partial_fit(X[:1], y[:1])
    with pytest.raises(ValueError, match="order is unknown"):
        PRank().partial_fit(X, words(y), classes=sorted(WORDS))

    model = PRank().partial_fit(X[first], y[first])
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=rf'"2" at row {np.argmax(y == 2)} .*not on the model\'s scale'):
        model.partial_fit(X, y)
    with pytest.raises(ValueError, match="`classes`"):
        model.partial_fit(X[first], y[first], classes=[0, 1, 2])
    assert pickle.dumps(model) == before


def test_rows_without_a_label_or_without_their_costs() -> None:
    X, y = ranked()
    costs = np.abs(np.arange(3) - y[:, None]) * 2.0
    priced = PRank().partial_fit(X, y, sample_cost=costs).partial_fit(X, y, sample_cost=costs)
    assert priced.held_out_["cost"] == pytest.approx(2 * priced.held_out_["mae"])
    with pytest.raises(ValueError, match="sample_cost"):
        priced.partial_fit(X, y)
    with pytest.raises(ValueError, match="drop_unlabelled"):
        PRank().partial_fit(X, y).partial_fit(X[:2], [1, np.nan])
    with pytest.warns(OrdrankWarning, match="skipped 2 rows"):
        model = PRank(drop_unlabelled=True).partial_fit(X, y).partial_fit(X[:2], [np.nan] * 2)
    assert model.held_out_["rows"] == len(y)


def test_no_other_general_learner_has_it() -> None:
    assert [name for name in GENERAL if hasattr(quick(name), "partial_fit")] == ["prank"]


@pytest.mark.filterwarnings("ignore::ordrank.OrdrankWarning")
@pytest.mark.parametrize("container", [np.asarray, lambda X: pd.DataFrame(X, columns=list("abc"))])
def test_a_column_that_is_missing_at_first_is_learned_later(container: Any) -> None:
    X, y = ranked(3000)
    X[:, 0] += 2020
    gappy = np.where((np.arange(3000)[:, None] < 20) & (np.arange(3) == 0), np.nan, X)
    models = [PRank(order=range(3)).partial_fit(container(each[:20]), y[:20]) for each in (X, gappy)]
    whole, late = (-model.partial_fit(container(X[20:]), y[20:]).score(container(X), y) for model in models)
    assert late < 1.1 * whole
