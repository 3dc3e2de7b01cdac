"""Two models on the same rows, and new rows against those of training."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import cells, people, python, ranked

import ordrank
from ordrank import OrdinalLogistic, OrdrankWarning, Reduction


def plain(**settings):
    return OrdinalLogistic(**{"l2": 1.0, "n_jobs": 1, **settings})


@pytest.mark.parametrize("size", [1, 25])
def test_the_difference_is_that_of_a_paired_t_test_over_groups(size):
    (X, y), (new, truth) = people(400), people(300, seed=1)
    model, other, groups = plain().fit(X, y), plain().fit(X[["b", "d"]], y), np.arange(300) // size
    own, theirs = (np.bincount(groups, np.abs(each.predict(new) - truth)) / size for each in (model, other))
    found = model.evaluate(new, truth, groups=groups, against=other)["against"]
    assert_allclose([found["other_cost"], found["difference"]], [theirs.mean(), (own - theirs).mean()])
    assert_allclose(found["interval_95"], stats.ttest_rel(own, theirs).confidence_interval(), rtol=1e-4)
    assert model.evaluate(new, truth, groups=groups, against=other.predict(new))["against"] == found
    assert "this model is better" in model.report(new, truth, groups=groups, against=other)


def test_the_interval_for_kappa_covers_with_subjects_that_repeat():
    X, y = people(600)
    model, other = plain(cost="kappa").fit(X, y), plain().fit(X[["a"]], y)
    pool, truth = people(30_000, seed=1)
    theirs = other.predict(pool)
    wanted, covered = ordrank.metrics.qwk(truth, theirs) - ordrank.metrics.qwk(truth, model.predict(pool)), 0
    for start in range(0, 30_000, 150):
        rows = np.repeat(np.arange(start, start + 150), 3)
        judged = model.evaluate(pool.iloc[rows], truth[rows], groups=rows, against=theirs[rows])
        low, high = judged["against"]["interval_95"]
        covered += low <= wanted <= high
    assert 180 <= covered <= 198


def test_the_other_model_may_be_any_and_gets_the_same_cost():
    X, y = ranked(300)
    model, piped = plain().fit(X, y), make_pipeline(StandardScaler(), plain()).fit(X, y)
    same = model.evaluate(X, y, against=piped, cost="under=9,over=1")["against"]
    assert same["difference"] == 0 and same["interval_95"] == [0, 0]
    outside = LogisticRegression().fit(X, y)
    assert model.evaluate(X, y, against=outside)["against"]["other_cost"] == np.abs(outside.predict(X) - y).mean()
    for wrong, problem in (y[:5], "5 predictions"), (y + 0.5, "not on the scale"), (y * np.nan, "no prediction"):
        with pytest.raises(ValueError, match=problem):
            model.evaluate(X, y, against=wrong)


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"kg": rng.normal(75, 12, rows), "income": rng.lognormal(10, 0.5, rows), "ward": "a"})
    return X.assign(ward=rng.choice(["a", "b"], rows)), np.digitize(X.kg + rng.normal(0, 8, rows), [70, 80])


@pytest.mark.parametrize("estimator", [plain(), Reduction(HistGradientBoostingClassifier(max_iter=3), folds=0)])
def test_one_note_counts_the_rows_in_another_unit(estimator):
    model, (new, _) = estimator.fit(*patients(1000, 0)), patients(1000, 1)
    model.predict(new)
    new.loc[:6, "kg"] *= 1000
    new.loc[5:9, "income"] /= 1000
    with pytest.warns(OrdrankWarning) as notes:
        model.predict(new[["ward", "income", "kg"]])
    (note,) = (str(note.message) for note in notes)
    assert all(part in note for part in ["training range in 10 rows", 'column "kg"', 'and in "income"'])


def test_matrices_have_ranges_but_rare_counts_have_none():
    (X, y), rng = ranked(300), np.random.default_rng(0)
    counts = rng.random((300, 5)) < 0.05
    model = plain().fit(sparse.csr_matrix(np.hstack([X, counts])), y)
    with warnings.catch_warnings(action="error"):
        model.predict(sparse.csr_matrix(np.hstack([X, 50 * counts])))
    for fitted in model, Reduction(LogisticRegression(), folds=0).fit(np.hstack([X, counts]), y):
        for container in np.array, sparse.csr_matrix:
            with pytest.warns(OrdrankWarning, match='300 rows: in column "x1"'):
                fitted.predict(container(np.hstack([X + [0, 99, 0], counts])))


def test_a_wild_training_value_neither_is_news_nor_hides_a_changed_unit():
    X, y = patients(1000, 0)
    X.loc[3, "kg"] = 999_999_999
    with pytest.warns(OrdrankWarning, match="wild value"):
        model = plain().fit(X, y)
    model.predict(X)
    with pytest.warns(OrdrankWarning, match="training range in 1000 rows"):
        model.predict(X.assign(kg=X["kg"] * 1000))


def test_a_wide_range_does_not_hide_a_column_that_has_shrunk():
    X, y = people(400)
    X["debt"] = np.exp(9 + X.a)
    model = OrdinalLogistic(folds=0).fit(X, y)
    model.predict(X.assign(debt=X.debt.mask(X.index < 9, X.debt / 1000)))
    with pytest.warns(OrdrankWarning, match=r'in 39\d rows: in column "debt"|in 400 rows: in column "debt"'):
        model.predict(X.assign(debt=X.debt / 1000))


def test_three_rows_that_differ_alike_give_no_interval():
    X, y = ranked(150)
    model = OrdinalLogistic(folds=0).fit(X, y)
    right = np.flatnonzero((model.predict(X) == y) & (y == 0))[:3]
    found = model.evaluate(X[right], y[right], against=[1, 1, 1])["against"]
    assert (found["difference"], found["interval_95"]) == (-1, None)


def test_the_command_uses_the_counts_of_training_and_refuses_a_model_of_another_target(tmp_path):
    X, y, counts = cells()
    table, own, other = (tmp_path / name for name in ("table.csv", "own.json", "other.json"))
    X.assign(y=y, n=counts, z=4 - y).to_csv(table, index=False)
    for target, model in (("y", own), ("z", other)):
        options = ["--features", "p,q,r", "--count", "n", "--learner", "logistic", "-o", model]
        python("-m", "ordrank", "train", table, "--target", target, *options)
    judged = json.loads(python("-m", "ordrank", "evaluate", own, table, "--json"))
    assert np.sum(judged["confusion"]) == counts.sum()
    python("-m", "ordrank", "evaluate", own, table, "--against", other, status=2)
    python("-m", "ordrank", "evaluate", own, table, "--against", other, "--target", "y")
