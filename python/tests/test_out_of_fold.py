"""Out-of-fold results follow the rows, and stay out of what is saved."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from support import WORDS, arrays_in, cells, drifting, python, ranked, words

import ordrank
from ordrank import OrdinalLogistic, Reduction

ESTIMATORS = [OrdinalLogistic(l2=1.0, n_jobs=1), Reduction(LogisticRegression(), k_encoding="one-hot")]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_each_row_has_the_answer_of_the_fit_that_did_not_see_it(estimator):
    (X, y), splitter = ranked(200), KFold(4, shuffle=True, random_state=0)
    labels, estimator = words(y), clone(estimator).set_params(order=WORDS)
    model = clone(estimator).set_params(folds=splitter).fit(X, labels)
    for train, held_out in splitter.split(X):
        part = clone(estimator).set_params(folds=0).fit(X[train], labels[train])
        assert_array_equal(model.oof_prediction_[held_out], part.predict(X[held_out]))
        # Scores are comparable between folds, and so differ from one fit's own by a constant.
        assert np.ptp(model.oof_score_[held_out] - part.predict_score(X[held_out])) < 1e-2
    judged = ordrank.metrics.evaluate(labels, model.oof_prediction_, model.oof_proba_, order=WORDS)
    assert_allclose([judged["cost"], judged["log_loss"]], [model.held_out_["cost"], model.held_out_["log_loss"]])


@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_rows_that_were_never_held_out_have_none(estimator):
    X, y = drifting(300)
    model = clone(estimator).fit(X[["a"]][::-1], y[::-1], time=X["date"][::-1])
    for results in model.oof_prediction_, model.oof_score_, model.oof_proba_[:, 0]:
        assert_array_equal(np.isnan(results), np.arange(300) >= 180)
    X, y = ranked()
    labels = np.where(np.arange(150) == 4, None, words(y))
    model = clone(estimator).set_params(order=WORDS, drop_unlabelled=True).fit(X, labels, np.arange(150) != 9)
    assert [row for row, label in enumerate(model.oof_prediction_) if label is None] == [4, 9]
    model = clone(estimator).fit(X[:100], y[:100], validation=(X[100:], y[100:]))
    assert_allclose(model.oof_proba_, model.predict_proba(X[100:]))


def test_a_row_of_several_cases_has_the_mean_of_their_scores():
    X, y, counts = cells()
    rows = np.repeat(np.arange(len(y)), counts)
    short = clone(ESTIMATORS[0]).fit(X, y, sample_count=counts)
    long = clone(ESTIMATORS[0]).set_params(detect=False).fit(X.iloc[rows], y.iloc[rows])
    assert_allclose(short.oof_score_, np.bincount(rows, long.oof_score_) / counts, atol=1e-9)


def test_no_file_or_pickle_holds_them(tmp_path):
    X, y = ranked(300)
    model = clone(ESTIMATORS[0]).fit(X, y)
    model.save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    packed = b"".join(arrays_in(text))
    contents = packed + pickle.dumps(model) + model.to_onnx()
    for number in [*model.oof_score_, *model.oof_proba_.ravel()]:
        assert number.tobytes() not in contents and repr(float(number)) not in text
    for other in (
        ordrank.load(tmp_path / "model.json"),
        pickle.loads(pickle.dumps(model)),
        model.set_params(folds=0).fit(X, y),
    ):
        with pytest.raises(AttributeError, match="new `fit` with folds"):
            _ = other.oof_proba_


def test_the_command_writes_what_python_has(tmp_path):
    (X, y), data, written = drifting(300), tmp_path / "data.csv", tmp_path / "oof.csv"
    X.assign(y=y).to_csv(data, index=False)
    python("-m", "ordrank", "train", data, "-t", "y", "-l", "logistic", "--out-of-fold", written, "--json")
    found, model = pd.read_csv(written), OrdinalLogistic().fit(X, y)
    assert list(found["place"][:2]) == ["line 2", "line 3"]
    assert_array_equal(found[["truth", "prediction"]].T, [y, model.oof_prediction_])
    assert_allclose(found.filter(regex="score|p_"), np.column_stack([model.oof_score_, model.oof_proba_]), atol=1e-6)
