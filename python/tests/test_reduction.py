"""`Reduction`, `questions` and `decode`."""

import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from support import WORDS, mixed, ranked, words
from xgboost import XGBClassifier

import ordrank
from ordrank import OrdinalLogistic, OrdrankWarning, Reduction, _extended, decode, questions

CLASSIFIERS = [
    LGBMClassifier(n_estimators=30, num_leaves=6, n_jobs=1, verbose=-1),
    XGBClassifier(n_estimators=20, max_depth=3, n_jobs=1),
    RandomForestClassifier(20, min_samples_leaf=5),
    SVC(),
    KNeighborsClassifier(15),
    make_pipeline(StandardScaler(), LogisticRegression()),
]


class Spy(ClassifierMixin, BaseEstimator):
    """Keeps what it is given, and takes no weights."""

    def fit(self, X: Any, y: Any) -> "Spy":
        self.X_, self.y_, self.asked_ = X, y, list[int]()
        return self

    def predict(self, X: Any) -> Any:
        self.asked_.append(X.shape[0])
        return np.ones(X.shape[0])


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=lambda classifier: type(classifier).__name__)
def test_any_classifier_learns_ranks_and_heeds_the_cost(classifier: Any) -> None:
    X, y = ranked(900)
    new, truth = X[400:], words(y[400:])
    even = Reduction(classifier, order=WORDS, folds=3).fit(X[:400], words(y[:400]))
    found = even.evaluate(new, truth)
    assert found["cost"] < 0.55 * found["baseline_cost"]
    assert found["log_loss"] < 0.75
    assert even.held_out_ is not None
    assert even.held_out_["cost"] == pytest.approx(found["cost"], abs=0.1)
    assert even.predict_proba(new).min() > 0
    assert_allclose(even.predict_proba(new).sum(axis=1), 1)
    assert_array_equal(pickle.loads(pickle.dumps(even)).predict_interval(new), even.predict_interval(new))

    wary = Reduction(classifier, order=WORDS, cost="under=8,over=1", folds=0).fit(X[:400], words(y[:400]))
    costs = np.array([[0, 1, 2], [8, 0, 1], [16, 8, 0]])[y[400:]]
    assert -wary.score(new, truth) < 0.8 * -even.score(new, truth, sample_cost=costs)


def test_logistic_regression_gives_the_built_in_model() -> None:
    X, y = ranked(ranks=4)
    weights = 1 + np.arange(len(y)) % 3
    outside = Reduction(LogisticRegression(C=1e9, tol=1e-10), k_encoding="one-hot", cost="squared")
    inside = OrdinalLogistic(l2=0, cost="squared").fit(X, y, weights)
    assert_allclose(outside.fit(X, y, weights).classifier_.coef_[0, :3], inside.coef_, atol=1e-3)
    assert_array_equal(outside.predict(X), inside.predict(X))


def test_one_plain_fit_has_only_the_classifiers_own_probabilities() -> None:
    X, y = ranked()
    outside = Reduction(LogisticRegression(C=1e9, tol=1e-10), k_encoding="one-hot", folds=0).fit(X, y)
    assert_allclose(outside.predict_proba(X), OrdinalLogistic(l2=0, folds=0).fit(X, y).predict_proba(X), atol=1e-3)
    with pytest.raises(ValueError, match="folds=0"):
        Reduction(SVC(), folds=0).fit(X, y).predict_proba(X)


@pytest.mark.parametrize(
    "form", [np.asarray, sparse.csr_matrix, sparse.csr_array, pd.DataFrame, pl.DataFrame, pa.table]
)
@pytest.mark.parametrize("one_hot", [False, True])
def test_the_classifier_gets_the_same_sort_of_matrix(form: Callable[[Any], Any], one_hot: bool) -> None:
    columns = {"k": [5.0, 6.0, 7.0]}
    X = form(columns if form in (pd.DataFrame, pl.DataFrame, pa.table) else np.array([columns["k"]]).T)
    spy = Reduction(Spy(), k_encoding="one-hot" if one_hot else "ordered", folds=0).fit(X, [0, 1, 2]).classifier_
    assert type(spy.X_) is type(X)
    cuts = [[1, 0], [0, 1]] if one_hot else [[1], [2]]
    assert_array_equal(spy.X_.toarray() if sparse.issparse(X) else spy.X_, [[x, *k] for x in (5, 6, 7) for k in cuts])
    assert spy.y_.tolist() == [0, 0, 1, 0, 1, 1]


def test_a_frame_keeps_its_categories_and_is_matched_by_name() -> None:
    frame, y = mixed()
    frame = frame.drop(columns="seen").astype({"site": "category"})
    model = Reduction(CLASSIFIERS[0], folds=0).fit(frame, y)
    assert model.classifier_.booster_.pandas_categorical == [["east", "north", "south"]]
    assert_array_equal(model.predict_score(frame.iloc[:, ::-1].assign(extra=1)), model.predict_score(frame))


BOOSTERS = [*CLASSIFIERS[:2], HistGradientBoostingClassifier(max_iter=30)]
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.parametrize("booster", BOOSTERS, ids=type)
@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.filterwarnings("ignore:.*predicts the target perfectly")
def test_words_reach_the_classifier_as_categories(booster: Any, frame: Any) -> None:
    shop = np.arange(200) % 4
    names = np.array(["north", "east", "south", "west"])[shop].tolist()
    with pytest.warns(OrdrankWarning, match="remark"):
        model = Reduction(booster, folds=0).fit(frame({"shop": names, "remark": [f"r{n}" for n in range(200)]}), shop)
    for other in FRAMES:
        assert model.predict(other({"Shop": ["WEST ", "north", "south"]})).tolist() == [3, 0, 2]
    with pytest.warns(OrdrankWarning, match="new category in 1 row"):
        new, missing = model.predict_score(frame({"shop": ["centre", None]}))
    assert new == missing


@pytest.mark.parametrize("booster", BOOSTERS, ids=type)
def test_categories_are_read_alike_in_any_container(booster: Any) -> None:
    (X, y), shop = ranked(300), np.random.default_rng(0).integers(4, size=300)
    frame = pd.DataFrame({"x": X[:, 0], "shop": pd.Categorical(10 * shop + 10)})
    model = Reduction(booster, folds=0).fit(frame, y + shop % 2)
    plain = {name: np.asarray(frame[name]) for name in ("shop", "x")}
    recoded = frame.assign(shop=frame["shop"].cat.reorder_categories([40, 30, 20, 10]))
    for rows in *(other(plain) for other in FRAMES), recoded, frame.astype({"shop": str}):
        assert_array_equal(model.predict_score(rows), model.predict_score(frame))
    with pytest.warns(OrdrankWarning, match="matched by position"):
        assert_array_equal(model.predict_score(frame.to_numpy(float)), model.predict_score(frame))


def test_a_sparse_matrix_is_the_dense_one() -> None:
    X, y = ranked()
    X[X < 0] = 0
    for trained, other in (X, sparse.csr_array(X)), (sparse.csr_array(X), X):
        model = Reduction(CLASSIFIERS[1], folds=0).fit(trained, y)
        assert_array_equal(model.predict_score(other), model.predict_score(trained))


def test_a_pipeline_gets_words_and_text_as_they_are() -> None:
    y = np.arange(90) % 3
    rows = {
        "site": np.array(["north", "east", "east"])[y],
        "text": [f"{WORDS[rank]} day {n}" for n, rank in enumerate(y)],
    }
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector("site", dtype_exclude="category")),
        (CountVectorizer(), "text"),
        remainder="passthrough",
    )
    model = Reduction(make_pipeline(columns, LogisticRegression()), folds=0).fit(pd.DataFrame(rows), y)
    new = pl.DataFrame({"text": ["cold night", "a warm one", "hot"], "site": ["North", "east", "moon"]})
    assert model.predict(new).tolist() == [0, 1, 2]
    assert model.predict_score(new)[0] == model.predict_score(new.with_columns(site=pl.lit("north")))[0]


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_a_classifier_inside_a_wrapper(routing: bool) -> None:
    seen = []

    class Weighed(LogisticRegression):
        def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
            seen.append(None if sample_weight is None else sample_weight.max() / sample_weight.min())
            return super().fit(X, y, sample_weight)

    voting = VotingClassifier([("only", Weighed())], voting="soft")
    search = GridSearchCV(make_pipeline(StandardScaler(), Weighed()), {"weighed__C": [1]}, cv=2)
    for wrapper in voting, search, make_pipeline(StandardScaler(), voting), CalibratedClassifierCV(Weighed(), cv=2):
        seen.clear()
        with config_context(enable_metadata_routing=routing):
            Reduction(wrapper, cost="under=5,over=1", folds=0).fit(*ranked())
        assert set(seen) == {5}


@pytest.mark.parametrize(
    ("booster", "rounds"),
    [
        (LGBMClassifier(n_estimators=500, n_jobs=1, verbose=-1), lambda fitted: fitted.best_iteration_),
        (XGBClassifier(n_estimators=500, n_jobs=1), lambda fitted: fitted.best_iteration),
        (XGBClassifier(n_estimators=500, n_jobs=1, early_stopping_rounds=3), lambda fitted: fitted.best_iteration),
        (HistGradientBoostingClassifier(max_iter=500), lambda fitted: fitted.n_iter_),
    ],
)
def test_a_booster_stops_early_on_the_validation_rows(booster: Any, rounds: Callable[[Any], int]) -> None:
    X, y = ranked(600)
    model = Reduction(booster, order=WORDS).fit(X[:400], words(y[:400]), validation=(X[400:], words(y[400:])))
    assert 0 < rounds(model.classifier_) < 150
    assert model.held_out_ is not None
    assert model.held_out_["cost"] == pytest.approx(-model.score(X[400:], words(y[400:])))


def test_questions_are_resampled_by_weight() -> None:
    y = np.tile([0, 1], 500)
    spy = Reduction(Spy(), cost="under=3,over=1", folds=0).fit(np.arange(1000.0)[:, None], y).classifier_
    counts = np.bincount(spy.X_[:, 0].astype(int), minlength=1000)
    assert (np.abs(counts - np.where(y == 1, 1.5, 0.5)) < 1).all()
    assert spy.y_.mean() == pytest.approx(0.75, abs=0.03)


def test_prediction_comes_in_chunks(monkeypatch: pytest.MonkeyPatch) -> None:
    X, y = ranked()
    spied, real = Reduction(Spy(), folds=0).fit(X, y), Reduction(SVC(), folds=0).fit(X, y)
    whole = real.predict_score(X)
    monkeypatch.setattr(_extended, "CHUNK_CELLS", 800)
    spied.classifier_.asked_.clear()
    spied.predict(X)
    assert spied.classifier_.asked_ == [200, 100]
    assert_allclose(real.predict_score(X), whole)


def test_groups_stay_in_one_fold() -> None:
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 5)
    X, y = rng.normal(size=(40, 3))[groups], rng.integers(3, size=40)[groups]
    model: Any = Reduction(KNeighborsClassifier(1), detect=False)
    assert model.fit(X, y).held_out_["cost"] < 0.05
    assert model.fit(X, y, groups=groups).held_out_["cost"] > 0.5


def test_nested_parameters_can_be_searched() -> None:
    search = GridSearchCV(Reduction(SVC(), folds=0), {"classifier__C": [1e-4, 1]}, cv=2).fit(*ranked())
    assert search.best_estimator_.classifier_.C == 1


def test_a_regressor_is_refused() -> None:
    with pytest.raises(ValueError, match="binary classifier"):
        Reduction(LinearRegression()).fit(*ranked())


def test_the_worked_example() -> None:
    answers, weights = questions([5], cost="squared", order=range(1, 9))
    assert (answers.tolist(), weights.tolist()) == ([[1, 1, 1, 1, 0, 0, 0]], [[7, 5, 3, 1, 1, 3, 5]])
    patterns = [[answer == "Y" for answer in row] for row in ("YYNNNNN", "YNYYNNY", "YNNNNNN")]
    assert decode(patterns, order=range(1, 9)).tolist() == [3, 5, 2]
    assert decode(patterns, order=range(1, 9), rule="first-no").tolist() == [3, 2, 2]


def test_questions_take_every_kind_of_weight() -> None:
    costs = [[0, 2, 7], [1, 0, 3], [4, 4, 0]]
    answers, weights = questions(
        WORDS, order=WORDS, sample_cost=costs, sample_weight=[2, 0, 1], class_weight={"hot": 3}
    )
    assert weights.tolist() == [[4, 10], [0, 0], [0, 12]]
    assert decode(np.asfortranarray(answers - 0.5), WORDS).tolist() == WORDS


def test_decode_refuses_what_it_would_misread() -> None:
    for margins, message in [([1.0, 2.0], "shape"), ([[1.0, np.nan]], "NaN at row 0"), ([[1.0]], "need 2 margins")]:
        with pytest.raises(ValueError, match=message):
            decode(margins, WORDS)
    chances = [[0.2, 0.1, 0.05, 0.0], [1.0, 0.8, 0.3, 0.1]]
    with pytest.raises(ValueError, match="yes_above=0.5 if they are probabilities"):
        decode(chances, range(1, 6))
    assert [decode(chances, range(1, 6), yes_above=bar).tolist() for bar in (0.5, 0)] == [[1, 3], [4, 5]]


def test_a_classifier_that_loses_the_cut_is_refused() -> None:
    X, y = ranked()
    pipeline = make_pipeline(make_column_transformer((StandardScaler(), ["a", "b"])), LogisticRegression())
    with pytest.raises(ValueError, match="ignores the column k"):
        ordrank.Reduction(pipeline, folds=0).fit(pd.DataFrame(X, columns=["a", "b", "c"]), y)


def test_the_report_judges_the_classifier_and_claims_nothing_of_its_columns() -> None:
    X, y = ranked()
    model = Reduction(SVC(), cost="squared").fit(X, y)
    html = model.report(X, y)
    assert f"<b>{np.mean((model.predict(X) - y) ** 2):.3f}</b>" in html
    assert 'id="calibration"' in html
    assert not any(part in html for part in ('id="columns"', "x0", "margin curve"))
