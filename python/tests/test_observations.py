"""Held-out figures on tables whose rows are not independent observations."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, RepeatedKFold, TimeSeriesSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier
from support import EDGES, GENERAL, ROOT, cells, drifting, people, python, quick, repeated
from xgboost import XGBClassifier

import ordrank

pytestmark = pytest.mark.filterwarnings("ignore::ordrank.OrdrankWarning")


def probe(X, y, **arguments):
    """The quickest model that shows what was found."""
    return ordrank.OrdinalLogistic(l2=1).fit(X, y, **arguments)


def assert_honest(model, X, y):
    low, high = model.predict_interval(X, level=0.9).T
    assert model.held_out_["cost"] > 0.85 * np.abs(model.predict(X) - y).mean()
    assert ((low <= y) & (y <= high)).mean() > 0.84


@pytest.mark.parametrize("copied", [[1, 2, 3, 4, 5], [1, 5, 1, 5]], ids=["every row", "the end ranks"])
def test_copied_rows_do_not_flatter(copied):
    def with_copies(rows, seed):
        X, y = people(rows, seed)
        chosen = np.concatenate([np.arange(rows), *(np.flatnonzero(y == rank) for rank in copied)])
        return X.iloc[chosen], y[chosen]

    assert_honest(ordrank.AutoOrdinal().fit(*with_copies(500, 0)), *with_copies(4000, 1))


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X,
        lambda X: X.to_numpy(),
        lambda X: sparse.csr_matrix(X.where(X.abs() > 0.3, 0)),
        lambda X: X.mask(X > 1.5),
        lambda X: X.assign(n=np.arange(len(X))),
        lambda X: X.assign(n=np.arange(len(X))).to_numpy(),
        lambda X: X.assign(entered=np.random.default_rng(1).random(len(X))),
        lambda X: (X * 2).round(),
        lambda X: (X * 2).round().assign(sent=np.random.default_rng(1).random(len(X))),
    ],
    ids=[
        "frame",
        "array",
        "sparse",
        "missing values",
        "row number",
        "numbered array",
        "own noise",
        "discrete",
        "stamped",
    ],
)
def test_copies_are_one_observation(change):
    X, y, _ = repeated(400, 2)
    assert probe(change(X), y).held_out_["observations"] == pytest.approx(400, abs=2)


@pytest.mark.parametrize("rows", [500, 4000])
@pytest.mark.parametrize("change", ["float32", "rounded", "jittered"])
def test_rows_that_are_nearly_equal_are_one_observation(change, rows):
    (X, y), rng = people(rows, 0), np.random.default_rng(0)
    again = {"float32": X.astype("float32"), "rounded": X.round(3), "jittered": X + rng.normal(0, 0.03, X.shape)}[
        change
    ]
    order = rng.permutation(2 * rows)
    model = probe(pd.concat([X, again]).iloc[order], np.tile(y, 2)[order])
    assert "nearly equal" in model.hold_out_ and model.held_out_["observations"] == pytest.approx(rows, rel=0.05)


def test_many_nearly_equal_rows_of_each_subject_are_one_observation():
    (X, y), rng = people(100, 0), np.random.default_rng(0)
    X = pd.concat([X + rng.normal(0, 0.02, X.shape) for _ in range(30)])
    assert probe(X, np.tile(y, 30)).held_out_["observations"] == pytest.approx(100, abs=5)


def test_the_counted_cases_of_distinct_rows_are_copies():
    (X, y), counts = people(300, 0), np.random.default_rng(0).integers(1, 8, 300)
    assert_honest(ordrank.OrdinalBoost().fit(X, y, sample_count=counts), *people(4000, 1))


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_close_rows_of_a_smooth_rule_are_independent(dimensions):
    place = np.random.default_rng(0).random((1000, dimensions))
    X = np.sin(place @ np.random.default_rng(1).normal(size=(dimensions, 6)))
    assert "independent" in probe(X, (5 + 4.9 * np.sin(20 * place.sum(axis=1))).astype(int)).hold_out_


@pytest.mark.parametrize("name, spell", [("year", int), ("period", lambda year: f"{year // 4 + 1515}Q{year % 4 + 1}")])
def test_years_and_quarters_are_a_time_order(name, spell):
    X, y = people(400, 0)
    assert "later periods" in probe(X.assign(**{name: [spell(2015 + n // 50) for n in range(400)]}), y).hold_out_
    assert "later" not in probe(X.assign(year_built=2015 + np.arange(400) // 50), y).hold_out_


def test_the_white_wines_are_judged_on_other_wines():
    wines = pd.read_csv(ROOT / "data/winequality-white.csv", sep=";")
    model = ordrank.OrdinalBoost().fit(wines.drop(columns="quality"), wines.quality)
    assert model.held_out_["observations"] == len(wines.drop_duplicates())
    assert 0.45 < model.held_out_["cost"] < 0.52


@pytest.mark.parametrize("seed", range(4))
def test_what_recurs_by_nature_is_not_grouped(seed):
    rng = np.random.default_rng(seed)
    noise = lambda rows: rng.normal(size=rows)  # noqa: E731
    profiles = rng.integers(15, size=(44, 4))[rng.integers(44, size=1000)]
    likert = np.digitize(noise(1000)[:, None] + rng.normal(0, 0.7, (1000, 5)), EDGES)
    dose, code, age = rng.integers(3, size=600), rng.integers(800, size=3000), rng.integers(18, 90, 600)
    tables = [
        (profiles, np.digitize(profiles.sum(axis=1) / 8 - 3.5 + noise(1000), EDGES)),
        (profiles[:400], np.digitize(profiles[:400].sum(axis=1) / 5 - 5.5 + noise(400), EDGES)),
        (likert, np.digitize(likert.mean(axis=1) - 2 + 0.5 * noise(1000), EDGES)),
        (pd.DataFrame({"dose": dose, "mg": 50 * dose}), dose),
        (
            pd.DataFrame({"postcode": [f"Z{k}" for k in code], "x": noise(3000)}),
            np.digitize(2 * noise(800)[code] + noise(3000), EDGES),
        ),
        (
            pd.DataFrame(
                {"age": age, "born": 2020 - age, "months": 12 * age + rng.integers(12, size=600), "x": noise(600)}
            ),
            age // 20,
        ),
        (people(2000, seed)[0].round(1), people(2000, seed)[1]),
    ]
    for X, y in tables:
        model = probe(X, y)
        assert model.hold_out_ == "5 folds; the rows look independent"
        assert len(model.importance()) == X.shape[1]


def test_a_discrete_table_that_was_entered_twice():
    rng = np.random.default_rng(0)
    X = rng.integers(4, size=(500, 3))
    y = np.digitize(X.sum(axis=1) / 2 - 2 + rng.normal(size=500), EDGES)
    assert probe(np.tile(X, (2, 1)), np.tile(y, 2)).held_out_["observations"] == 500


def test_visits_of_one_patient_do_not_flatter():
    def visits(patients, seed):
        X, y, of = repeated(patients, 3, seed)
        return X.assign(h=np.random.default_rng(seed + 9).normal(size=len(of)), patient=[f"P{seed}-{k}" for k in of]), y

    model = ordrank.AutoOrdinal().fit(*visits(300, 0))
    assert_honest(model, *visits(2000, 1))
    assert "patient" not in model.importance()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shown_by", ["columns", "whole numbers", "name", "id", "likeness"])
def test_subjects_are_found(shown_by, seed):
    rng = np.random.default_rng(seed)
    X, y, of = repeated(300, rng.integers(1, 6, 300), seed)
    y = np.clip(y + rng.choice([-1, 0, 1], len(y), p=[0.1, 0.8, 0.1]), 1, 5)
    today = pd.DataFrame(rng.normal(size=(len(y), 6)).round(2), columns=list("uvwxyz"))
    X = {
        "columns": X[list("abc")].join(today),
        "whole numbers": (X[list("abcd")] * 12).round().join(today),
        "name": today.assign(PatientNo=of + 17),
        "id": today.assign(tree_id=[f"T{k}" for k in of]),
        "likeness": (X + rng.normal(0, 0.1, X.shape)).assign(who=[f"T{k}" for k in of]),
    }[shown_by]
    model = probe(X, y)
    assert 0.9 * 300 <= model.held_out_["observations"] <= 300
    assert {"PatientNo", "tree_id", "who"}.isdisjoint(model.importance())


def test_the_standard_error_counts_groups():
    X, y, of = repeated(150, 12)
    model = probe(X, y, groups=of)
    paid = pd.Series(np.abs(model.predict(X) - y)).groupby(of).mean()
    for judged in (model.evaluate(X, y, groups=of), model.evaluate(X, y)):
        assert judged["cost_standard_error"] == pytest.approx(paid.sem())
        bound = paid.mean() + np.sqrt(2 * paid.var() * np.log(40) / 150) + 7 * 4 * np.log(40) / (3 * 149)
        assert judged["cost_upper_95"] == pytest.approx(bound)
    assert model.held_out_["cost_standard_error"] == pytest.approx(paid.sem(), rel=0.15)


def test_too_few_groups_for_the_level_give_the_whole_scale():
    X, y = people(800)
    assert (probe(X, y, groups=np.arange(800) % 8).predict_interval(X, level=0.9) == [1, 5]).all()
    assert (probe(X, y, groups=np.arange(800) % 80).predict_interval(X, level=0.9) != [1, 5]).any()


@pytest.mark.parametrize("learner", ["auto", "logistic", "boost", "c45"])
def test_a_table_of_counts_is_its_rows(learner):
    X, y, counts = cells()
    written_out = quick(learner).fit(X.loc[X.index.repeat(counts)], y.repeat(counts))
    for arguments in ({"sample_count": counts}, {"sample_weight": counts}, {"sample_weight": counts / counts.sum()}):
        model = quick(learner).fit(X, y, **arguments)
        assert_allclose(model.predict_proba(X), written_out.predict_proba(X), atol=1e-9)
        for key in ("cost", "cost_standard_error", "observations"):
            assert model.held_out_[key] == pytest.approx(written_out.held_out_[key])


@pytest.mark.parametrize(
    "estimator", [ordrank.OrdinalBoost(joint=True), ordrank.Reduction(XGBClassifier(n_estimators=30, n_jobs=1))]
)
def test_millions_of_cases_give_their_shares(estimator):
    X, y, counts = cells(scale=10_000)
    X = pd.get_dummies(X, dtype=float)
    shares = counts.reshape(-1, 3) / counts.reshape(-1, 3).sum(axis=1, keepdims=True)
    model = estimator.fit(X, y, sample_count=counts)
    assert np.abs(model.predict_proba(X[::3]) - shares).max() < 0.02
    assert model.held_out_["observations"] == counts.sum()


def test_survey_weights_are_no_counts():
    X, y, counts = cells()
    X, y = X.loc[X.index.repeat(counts)], y.repeat(counts)
    weights = np.random.default_rng(0).integers(2000, 8000, len(y))
    assert probe(X, y, sample_weight=weights).held_out_["observations"] == len(y)


@pytest.mark.parametrize("learner", [*GENERAL, "xgboost"])
def test_the_unit_of_the_weights_changes_no_default(learner):
    (X, y), new = people(300), people(500, 1)[0]
    weights = np.random.default_rng(0).uniform(0.5, 1.5, 300)
    model = (
        ordrank.Reduction(XGBClassifier(n_estimators=20, n_jobs=1), folds=2) if learner == "xgboost" else quick(learner)
    )
    model.set_params(**({"C": None} if "C" in model.get_params() else {}))
    one, *others = (model.fit(X, y, sample_weight=weights * unit).predict(new) for unit in (1, 1 / 300, 5000.5))
    assert len(set(one)) > 2 and all((one == other).mean() > 0.98 for other in others)


def test_a_penalty_that_is_set_keeps_its_meaning():
    X, y = people(300)
    X, y, weights = (X - X.mean()) / X.std(ddof=0), y > 3, np.full(300, 0.01)
    peer = LogisticRegression(C=1 / 3, tol=1e-9).fit(X, y, sample_weight=weights)
    ours = ordrank.OrdinalLogistic(l2=3, folds=0, tol=1e-8).fit(X, y, sample_weight=weights)
    assert_allclose(ours.coef_, peer.coef_[0], atol=1e-5)
    assert ours.params_["l2"] == 3
    reduction = ordrank.Reduction(peer, folds=0).fit(X, y, sample_weight=weights)
    assert_allclose(reduction.classifier_.coef_[0, :8], peer.coef_[0], atol=1e-5)

    tuned = ordrank.OrdinalLogistic().fit(X, y, sample_weight=weights)
    again = ordrank.OrdinalLogistic(l2=tuned.params_["l2"], folds=0).fit(X, y, sample_weight=weights)
    assert_allclose(again.coef_, tuned.coef_, atol=1e-9)


@pytest.mark.parametrize("estimator", [ordrank.AutoOrdinal(), ordrank.OrdinalBoost()])
def test_rows_in_time_order_are_judged_on_later_rows(estimator):
    X, y = drifting()
    model = estimator.fit(X[:1500], y[:1500])
    assert model.held_out_["cost"] > 0.75 * np.abs(model.predict(X[1500:]) - y[1500:]).mean()


def test_the_time_is_found_or_given_in_any_form():
    X, y = drifting(500)
    wanted, shuffled = probe(X, y).held_out_, np.random.default_rng(0).permutation(500)
    judge = np.arange(300) % (np.arange(300) // 60 + 1)
    folds = [(np.arange(200 + 60 * fit), 200 + np.flatnonzero(judge == fit)) for fit in range(5)]
    for model in [
        probe(X[::-1], y[::-1]),
        probe(X.astype({"date": str}), y),
        probe(X.iloc[shuffled], y[shuffled], time="date"),
        probe(X.iloc[shuffled], y[shuffled], time=shuffled),
        ordrank.OrdinalLogistic(l2=1, folds=folds).fit(X, y),
    ]:
        assert (model.held_out_["rows"], model.held_out_["cost"]) == (300, pytest.approx(wanted["cost"]))
    assert probe(X.iloc[shuffled], y[shuffled]).held_out_["rows"] == 500


def test_times_written_as_numbers_or_sorted_within_sites_give_the_order():
    X, y = drifting(500)
    days = pd.date_range("2020-01-01", periods=500)
    seconds = 1_577_836_800 + 86_400 * np.arange(500)
    for name, times in [("created", seconds), ("sent", 1000 * seconds), ("day", days.strftime("%Y%m%d").astype(int))]:
        assert f'order of "{name}"' in probe(X.drop(columns="date").assign(**{name: times}), y).hold_out_
    by_site = np.argsort(np.arange(500) % 40, kind="stable")
    assert 'order of "date"' in probe(X.iloc[by_site], y[by_site]).hold_out_


@pytest.mark.parametrize("learner", ["auto", "boost", "mlp", "logistic"])
def test_after_time_folds_the_model_knows_the_latest_rows(learner):
    rng = np.random.default_rng(0)
    x, is_new = rng.normal(size=1000), np.arange(1000) >= 900
    X, y = pd.DataFrame({"x": x, "new": is_new}), np.digitize(x + 4 * is_new + rng.normal(0, 0.3, 1000), [-0.5, 0.5])
    model = quick(learner, folds=None, **({"rounds": None} if learner == "boost" else {})).fit(
        X, y, time=np.arange(1000)
    )
    assert (model.predict(pd.DataFrame({"x": [-1.0, -1.0], "new": [False, True]})) == [0, 2]).all()


def test_with_groups_and_times_no_fit_sees_a_later_row_or_the_same_group():
    seen = []

    class Spy(DecisionTreeClassifier):
        def fit(self, X, y):
            self.trained_on = X
            return super().fit(X, y)

        def predict_proba(self, X):
            seen.append((self.trained_on, X))
            return super().predict_proba(X)

    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(60, size=600), rng.integers(100, size=600)])
    ordrank.Reduction(Spy(), detect=False).fit(X, rng.integers(2, size=600), groups=X[:, 0], time=X[:, 1])
    for train, held_out in seen[:5]:
        assert train[:, 1].max() < held_out[:, 1].min() and set(train[:, 0]).isdisjoint(held_out[:, 0])


@pytest.mark.parametrize("estimator", [ordrank.OrdinalLogistic(l2=1), ordrank.Reduction(DecisionTreeClassifier())])
def test_a_splitter_gives_the_folds_that_it_gives_scikit_learn(estimator):
    X, y = people(300)
    for splitter, groups in [(KFold(3), None), (GroupKFold(4), np.arange(300) % 17)]:
        predicted = cross_val_predict(estimator.set_params(folds=0), X, y, cv=splitter, groups=groups)
        held_out = estimator.set_params(folds=splitter).fit(X, y, groups=groups).held_out_
        assert held_out["cost"] == pytest.approx(np.abs(predicted - y).mean())
    assert estimator.set_params(folds=TimeSeriesSplit(2)).fit(X, y).held_out_["rows"] == 200
    assert estimator.set_params(folds=RepeatedKFold(n_splits=2, n_repeats=3)).fit(X, y).held_out_["observations"] == 300
    with pytest.raises(ValueError, match="both trains on and holds out"):
        estimator.set_params(folds=[(np.arange(200), np.arange(199, 300))]).fit(X, y)


@pytest.mark.parametrize("estimator", [ordrank.OrdinalBoost(), ordrank.Reduction(DecisionTreeClassifier())])
def test_validation_rows_judge_and_never_train(estimator):
    (X, y), (other, truth) = people(300), people(200, 1)
    model = estimator.fit(X.assign(id=np.arange(300)), y, validation=(other.assign(id=0).iloc[:, ::-1], truth))
    assert model.held_out_["rows"] == 200
    assert model.held_out_["cost"] == pytest.approx(np.abs(model.predict(other) - truth).mean())


def test_reduction_keeps_copies_together():
    X, y, _ = repeated(400, 2)
    assert_honest(ordrank.Reduction(DecisionTreeClassifier()).fit(X, y), *people(2000, 1))
    assert ordrank.Reduction(DecisionTreeClassifier(), detect=False).fit(X, y).held_out_["cost"] < 0.4


def ladder(rows=400):
    """Rows sorted by their label, which follows `v`."""
    rng = np.random.default_rng(0)
    v = rng.integers(1, 100, rows)
    y = np.clip((v + rng.normal(0, 6, rows)) // 20 + 1, 1, 5).astype(int)
    return v[np.argsort(y, kind="stable")], np.sort(y)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(1, 401)),
        ("n", 9000 + 7 * np.arange(400)),
        ("n", np.arange(400, 0, -1)),
        ("ticket", 10**5 + np.cumsum(np.random.default_rng(0).integers(1, 50, 400))),
        ("n", np.random.default_rng(0).permutation(520)[:400]),
        ("customerId", np.random.default_rng(0).permutation(10**5)[:400]),
        ("phone", np.random.default_rng(0).integers(10**9, 10**10, 400)),
    ],
)
def test_an_identifier_is_no_feature(name, values):
    v, y = ladder()
    with pytest.warns(ordrank.OrdrankWarning, match=name):
        model = ordrank.OrdinalBoost(rounds=30).fit(pd.DataFrame({name: values, "v": v}), y)
    assert_array_equal(model.predict(pd.DataFrame({"v": [5, 95]})), [1, 5])


@pytest.mark.parametrize("estimator", [ordrank.SVOR(C=1), ordrank.Reduction(DecisionTreeClassifier(max_depth=6))])
def test_a_row_number_in_an_array_changes_no_prediction(estimator):
    v, y = ladder()
    model = estimator.fit(np.column_stack([np.arange(400), v]), y)
    assert_array_equal(model.predict([[401, 5], [0, 95], [10**6, 5]]), [1, 5, 1])


def test_onnx_leaves_out_the_row_number_of_an_array():
    import onnxruntime

    v, y = ladder()
    model, new = ordrank.SVOR(C=1).fit(np.column_stack([np.arange(400), v]), y), np.array([[1e6, 5], [0, 95]])
    assert onnxruntime.InferenceSession(model.to_onnx()).run(None, {"X": new})[0].tolist() == ["1", "5"]


def test_counters_and_measurements_that_mean_something_stay():
    v, y = ladder(100)
    price = np.sort(np.random.default_rng(0).integers(10**6, 10**7, 100))
    for X in [
        {"n": np.arange(100)},
        {"v": v, "founded": 1920 + np.arange(100)},
        {"v": v, "week": np.arange(100)},
        {"v": v, "price": price},
        {"v": v, "dose": 5 + 5 * np.arange(100)},
        {"v": v, "temperature": 100 + np.arange(100)},
    ]:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "left out")
            assert set(probe(pd.DataFrame(X), y).importance()) == set(X)


def test_the_command_says_how_it_held_rows_out(tmp_path):
    def run(*arguments):
        return json.loads(python("-m", "ordrank", *arguments, "--json"))

    X, y, of = repeated(100, 3)
    table, model = tmp_path / "t.csv", tmp_path / "m.json"
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(of, unit="D")
    X.assign(y=y, n=2, site=of % 10, when=when, line=np.arange(300)).to_csv(table, index=False)
    train = ["train", table, "--target", "y", "--learner", "logistic", "-o", model]
    for options, words, observations in [
        ([], "copies stay together", 100),
        (["--no-detect"], "taken as independent", 300),
        (["--count", "n"], "600 cases", 100),
        (["--count", "n", "--no-detect"], "600 cases", 600),
        (["--time", "when"], "5 later periods", 30),
        (["--group", "site"], '"site" stay together', 10),
    ]:
        trained = run(*train, *options)
        assert words in trained["hold_out"] and trained["held_out"]["observations"] == observations
    assert run("evaluate", model, table)["observations"] == 10
    assert "copies" in run("compare", table, "--target", "y", "--learner", "logistic,c45")["hold_out"]
    assert "line" not in python("-m", "ordrank", "reduce", table, "--target", "y").splitlines()[0]
    run(*train, "--features", "a,line")
    assert [column["name"] for column in run("inspect", model)["columns"]] == ["a", "line"]
