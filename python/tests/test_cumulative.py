"""The cumulative link model: its probabilities and decisions, what it refuses or names, and its coverage."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special, stats
from support import ROOT, python
from test_onnx import assert_same

import ordrank
from ordrank import CumulativeLink, OrdrankWarning

TABLE = pd.read_csv(ROOT / "python/tests/r/table.csv")
X, Y = TABLE[["age", "dose", "site", "smoker"]], TABLE.y
NUMBERS = TABLE[["age", "dose"]]
F = {
    "logit": special.expit,
    "probit": special.ndtr,
    "cloglog": lambda x: -np.expm1(-np.exp(x)),
    "loglog": lambda x: np.exp(-np.exp(-x)),
}
quietly = pytest.mark.filterwarnings("ignore::ordrank.OrdrankWarning")


def plain(**settings):
    return CumulativeLink(**{"folds": 0, "n_jobs": 1, **settings})


def chances(link, thresholds, scores):
    return np.diff(F[link](thresholds - scores[..., None]), prepend=0, append=1)


@pytest.mark.parametrize("link", F)
@pytest.mark.parametrize("folds", [0, 3])
def test_the_probabilities_are_those_of_the_table_under_any_cost(link, folds):
    model = plain(link=link, folds=folds, cost="under=5,over=1", class_weight="balanced").fit(NUMBERS, Y)
    assert_allclose(model.coef_, plain(link=link).fit(NUMBERS, Y).coef_, rtol=1e-12)
    assert_allclose(model.thresholds_, model.summary().thresholds["estimate"], rtol=1e-12)
    assert_allclose(model.predict_score(NUMBERS), NUMBERS @ model.coef_, atol=1e-12)
    wanted = chances(link, model.thresholds_, NUMBERS.to_numpy() @ model.coef_)
    assert_allclose(model.predict_proba(NUMBERS), wanted, atol=1e-12)


@pytest.mark.parametrize("settings", [{}, {"link": "cloglog"}, {"nonparallel": ["dose", "site"]}])
def test_a_prediction_has_the_least_expected_cost(settings):
    steps = np.arange(4) - np.arange(4)[:, None]
    for cost, weights, prices in [
        ("absolute", None, np.abs(steps)),
        ("squared", None, steps**2),
        ("classification", {2: 3}, (steps != 0) * np.array([[1], [3], [1], [1]])),
        ("under=5,over=1", None, np.where(steps < 0, -5 * steps, steps)),
    ]:
        model = plain(cost=cost, class_weight=weights, **settings).fit(X, Y)
        best = 1 + (model.predict_proba(X) @ prices).argmin(axis=1)
        assert_array_equal(model.predict(X), best)
        assert_array_equal(1 + model.decision_function(X).argmax(axis=1), best)
    own = plain(**settings).fit(X, Y, sample_cost=prices[Y - 1])
    assert_array_equal(own.predict(X), best)


@quietly
def test_probabilities_stay_valid_where_curves_cross():
    model = plain(nonparallel="all").fit(NUMBERS, Y)
    far = pd.DataFrame({"age": [-900, 900, 40, 40], "dose": [1, 1, -300, 300]})
    margins = model._ranker.margins(*model._input(far)).reshape(4, 3)
    assert (np.diff(margins) > 0).any() and model.thresholds_ is None
    found = model.predict_proba(far)
    assert (found > 0).all()
    assert_allclose(found.sum(axis=1), 1)


@quietly
@pytest.mark.parametrize("link", F)
def test_onnx_and_the_model_file_keep_every_kind_of_term(link, tmp_path):
    terms = {"splines": "age:4", "interactions": ["age:site", "dose:site:smoker"], "nonparallel": "smoker"}
    model = plain(link=link, cost="squared", reference={"site": "west"}, **terms).fit(X, Y)
    new = X.astype({"smoker": float}).assign(age=X.age * 2 - 40).mask(np.random.default_rng(0).random(X.shape) < 0.1)
    assert_same(model, new)
    model.save(tmp_path / "model.json")
    for copy in (ordrank.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert copy.summary().to_json() == model.summary().to_json()
        assert_array_equal(copy.predict_proba(new), model.predict_proba(new))
        assert_array_equal(copy.fit(X, Y).coef_, model.coef_)


def test_the_summary_is_text_json_a_frame_and_html():
    model = plain().fit(X.rename(columns={"dose": "<b>dose\x1b"}), Y)
    summary = model.summary()
    frame = summary.to_frame()
    assert list(frame.index) == list(model.coef_names_) == ["age", "<b>dose\x1b", "site=north", "site=west", "smoker"]
    assert_allclose(frame.p, 2 * stats.norm.sf(np.abs(model.coef_ / model.stderr_)), rtol=1e-9)
    assert_allclose(frame[["lower", "upper"]], model.conf_int(), rtol=1e-8)
    assert_allclose(frame[["odds_ratio_lower", "odds_ratio_upper"]], np.exp(model.conf_int(level=0.95)), rtol=1e-8)
    assert_allclose(model.conf_int(0.5)[:, 1], model.coef_ + 0.674489750196 * model.stderr_)
    assert_allclose(summary.tests["p"], stats.chi2.sf(summary.tests["statistic"], summary.tests["df"]), rtol=1e-8)
    assert_array_equal(pd.DataFrame(summary).stderr, model.stderr_)
    assert json.loads(summary.to_json())["aic"] == model.aic_ and model.random_sd_ is None
    assert f"{model.coef_[0]:.4f}" in str(summary) and "\x1b" not in str(summary) + repr(model.test_parallel())
    for html in (summary._repr_html_(), summary.tests._repr_html_(), model._repr_html_(), model.report()):
        assert "&lt;b&gt;dose" in html and "<b>dose" not in html
    assert "Odds ratios" in model.report() and "The probability of each rank against age" in model.report()
    assert "odds_ratio" not in plain(link="probit").fit(X, Y).summary().to_frame()
    with pytest.raises(ValueError, match="`level`"):
        model.conf_int(0.95)


def test_the_command_gives_the_same_table(tmp_path):
    def run(*arguments):
        return python("-m", "ordrank", *arguments)

    problem = [ROOT / "python/tests/r/table.csv", "--target", "y", "--features", "age,site", "-l", "cumulative"]
    settings = ["--set", "reference=site:west", "--set", "random_intercept=person", "-o", tmp_path / "m.json"]
    model = plain(reference={"site": "west"}, random_intercept="person").fit(TABLE[["age", "site", "person"]], Y)
    assert str(model.summary()) in run("train", *problem, *settings)
    assert str(model.summary()) in run("inspect", tmp_path / "m.json")
    assert json.loads(run("inspect", tmp_path / "m.json", "--json"))["inference"]["random_sd"] == model.random_sd_
    assert_array_equal(ordrank.load(tmp_path / "m.json").predict(X), model.predict(TABLE))


def test_ordered_levels_keep_their_order_and_an_unused_one_is_named():
    bands = pd.cut(X.age, [0, 10, 40, 60, 99], labels=["child", "young", "middle", "old"])
    model = plain().fit(pd.DataFrame({"band": bands}), Y)
    assert list(model.coef_names_) == ["band=middle", "band=old"] and '"band=child"' in str(model.summary())
    assert_allclose(model.coef_, plain().fit(pd.get_dummies(bands)[["middle", "old"]], Y).coef_)


def test_rows_with_missing_values_are_left_out_and_counted():
    gappy, complete = TABLE[["age", "gappy"]], TABLE.gappy.notna()
    with pytest.warns(OrdrankWarning, match=f'left out {(~complete).sum()} rows with a missing value, in "gappy"'):
        model = plain().fit(gappy, Y)
    found = model.summary().to_dict()
    assert (found["observations"], found["rows_with_missing"]) == (complete.sum(), (~complete).sum())
    with pytest.warns(OrdrankWarning, match="counts as the column's mean"):
        assert_allclose(model.predict_proba(gappy), model.predict_proba(gappy.fillna(gappy.mean())))
    with pytest.raises(ValueError, match='missing in "a" .240 rows., "b"'):
        plain().fit(pd.DataFrame({"a": X.age.where(X.index < 240), "b": X.dose.where(X.index >= 240)}), Y)


def test_no_value_is_bounded_and_units_change_nothing():
    model, wild = plain().fit(NUMBERS, Y), NUMBERS.astype(float)
    scaled = plain().fit(NUMBERS * [1e-150, 1e150] + [1e-143, 0], Y)
    assert_allclose(scaled.coef_ * [1e-150, 1e150], model.coef_, rtol=1e-7)
    assert_allclose(scaled.pvalues_, model.pvalues_, rtol=1e-6)
    # A row of the top rank that is infinitely old is certain, and so says nothing.
    top = Y.idxmax()
    wild.loc[top, "age"] = 999_999_999
    found, without = plain().fit(wild, Y), plain().fit(NUMBERS.drop(top), Y.drop(top))
    assert_allclose([found.coef_, found.stderr_], [without.coef_, without.stderr_], rtol=1e-7)


def test_an_outlier_beyond_the_range_of_a_probability_is_fitted_exactly():
    x, y, counts = np.array([0, 0, 1, 1, 900.0]), np.array([0, 1, 0, 1, 0]), np.array([9e4, 1e4, 1e4, 9e4, 1])

    def gradient(params):
        return (counts * (y - special.expit(params[1] * x - params[0]))) @ np.c_[np.ones(5), x]

    model = plain().fit(x[:, None], y, sample_count=counts)
    assert_allclose([*model.thresholds_, *model.coef_], optimize.fsolve(gradient, [2, 4], xtol=1e-13), rtol=1e-8)


def test_aliased_terms_are_named_and_get_no_figures():
    table = X.assign(both=2 * X.age - X.dose, seven=7.0, coast=X.site == "west")
    with pytest.warns(OrdrankWarning) as notes:
        model = plain().fit(table, Y)
    said = " ".join(str(note.message) for note in notes)
    assert '"both" is aliased: it follows from "age", "dose"' in said and '"coast" is aliased' in said
    assert str(model.summary()).startswith("Problems") and '"seven"' in model.summary().problems[-1]
    assert np.isnan([model.coef_[5:], model.stderr_[5:], model.pvalues_[5:]]).all()
    assert_allclose(model.stderr_[:5], plain().fit(X, Y).stderr_)


@pytest.mark.parametrize("link", F)
@pytest.mark.parametrize("given", [{}, {"sample_weight": TABLE.weight}, {"groups": TABLE.person}])
def test_separation_is_named_and_its_terms_get_no_figures(link, given):
    for level, named in {"a reference": "site against its reference level a reference", "rare": "site=rare"}.items():
        table = NUMBERS.assign(site=X.site.mask((Y == 4) & (X.index < 15), level))
        with pytest.warns(OrdrankWarning, match=f'separation: .* "{named}"'):
            model = plain(link=link).fit(table, Y, **given)
        open_terms = [name.startswith("site=rare" if level == "rare" else "site") for name in model.coef_names_]
        assert list(np.isnan(model.stderr_)) == list(np.isnan(model.coef_)) == open_terms
        assert np.isnan(model.aic_) and len(model.test_parallel()["p"]) == 0
    with pytest.warns(OrdrankWarning, match="separation|perfectly"):
        model = plain(link=link).fit(NUMBERS, np.digitize(X.age, [30, 60]), **given)
    assert np.isnan(model.pvalues_).all() and not model.summary().to_dict()["converged"]
    assert_array_equal(model.predict(NUMBERS), np.digitize(X.age, [30, 60]))


def test_slopes_that_run_through_each_other_are_refused():
    kept = (X.site != "west") | (Y != 2)
    with pytest.raises(ValueError, match='separation: the slopes of "site=west".*`nonparallel`'):
        plain(nonparallel="site").fit(X[kept], Y[kept])
    tests = plain().fit(X[kept], Y[kept]).test_parallel()
    assert list(tests["method"][1:3]) == ["likelihood ratio", "Brant"] and tests["p"][2] < 1e-3


def test_an_empty_rank_is_named_and_gets_no_probability():
    with pytest.warns(OrdrankWarning) as notes:
        model = plain(order=[0, 1, 2, 2.5, 3, 4, 5]).fit(X, Y)
    assert 'empty rank: no fitted row has the label "0", "2.5", "5"' in str(notes[-1].message)
    assert list(model.summary().thresholds["term"]) == ["1 | 2", "2 | 3", "3 | 4"]
    assert_allclose(model.predict_proba(X)[:, [1, 2, 4, 5]], plain().fit(X, Y).predict_proba(X), atol=1e-12)


def test_a_failure_to_converge_is_named_and_leaves_no_figures():
    with pytest.warns(OrdrankWarning, match="did not converge"):
        model = plain(random_intercept="person").fit(TABLE[["dose", "person"]], TABLE.person % 3)
    assert np.isnan([*model.coef_, *model.stderr_, model.log_likelihood_, model.random_sd_]).all()


@pytest.mark.parametrize(("link", "deviation"), [("cloglog", 1.0), ("logit", 6.0), ("logit", 0.0)])
def test_the_mixed_likelihood_is_the_integral_and_the_fit_its_maximum(link, deviation):
    rng = np.random.default_rng(5)
    x, of = rng.normal(size=240), np.repeat(np.arange(60), 4)
    y = np.digitize(x + deviation * rng.normal(size=60)[of] + rng.logistic(size=240), [-1, 1])
    model = plain(link=link, random_intercept=1).fit(np.c_[x, of], y)
    grid = np.linspace(-8, 8, 801)

    def log_likelihood(params):
        each = chances(link, params[:2], params[2] * x + params[3] * grid[:, None])[:, np.arange(240), y]
        return np.log(0.02 * stats.norm.pdf(grid) @ each.reshape(-1, 60, 4).prod(axis=2)).sum()

    found = np.array([*model.thresholds_, *model.coef_, model.random_sd_])
    assert model.log_likelihood_ == pytest.approx(log_likelihood(found), abs=1e-5)
    assert all(log_likelihood(found + step) < log_likelihood(found) for step in 0.003 * np.r_[np.eye(4), -np.eye(4)])


def test_groups_beside_a_random_intercept():
    table, model = TABLE[["age", "person"]], plain(random_intercept="person")
    alone = model.fit(table, Y).stderr_
    assert_array_equal(model.fit(table, Y, groups="person").stderr_, alone)
    assert model.fit(table, Y, groups=TABLE.clinic).summary().to_dict()["standard_errors"] == "clustered"
    assert 0.7 < model.stderr_[0] / alone[0] < 1.3
    assert plain(random_intercept="person").fit(TABLE[["person"]], Y).random_sd_ > 0.5
    for given, message in [({"groups": X.site}, "must be in one group"), ({"sample_weight": X.age}, "sample_count")]:
        with pytest.raises(ValueError, match=message):
            model.fit(table, Y, **given)


def test_detection_changes_no_error_and_says_what_it_suspects():
    cells = TABLE.groupby(["site", "smoker", "y"]).size().reset_index(name="count")
    features = cells[["site", "smoker"]]
    with pytest.warns(OrdrankWarning, match="the weights look like counts"):
        weighted = plain(folds=5).fit(features, cells.y, sample_weight=cells["count"])
    assert_allclose(weighted.stderr_, plain(detect=False).fit(features, cells.y, sample_weight=cells["count"]).stderr_)
    with pytest.warns(OrdrankWarning, match="the errors take the rows as independent"):
        doubled = plain(folds=5).fit(pd.concat([X, X]), pd.concat([Y, Y]))
    assert_allclose(doubled.stderr_ * 2**0.5, plain().fit(X, Y).stderr_)
    many = plain(folds=5).fit(features, cells.y, sample_count=cells["count"] * 10**6)
    assert_allclose(many.stderr_ * 1000, plain().fit(X[["site", "smoker"]], Y).stderr_, rtol=1e-6)
    numbered = plain(splines="id").fit(NUMBERS.assign(id=np.arange(len(Y))), Y)
    assert "ns(id)1" in numbered.coef_names_


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reference": {"site": "wets"}}, '`reference`: .* no level "wets".*did you mean "west"'),
        ({"reference": {"age": 1}}, "holds numbers"),
        ({"interactions": ["age:dos"]}, 'no column "dos"; did you mean "dose"'),
        ({"interactions": ["age:age"]}, "`splines`"),
        ({"splines": {"age": 1}}, "from 2 to 30"),
        ({"splines": "site"}, "must hold numbers"),
        ({"nonparallel": "nobody"}, "`nonparallel`: there is no column"),
        ({"random_intercept": "smoker"}, "three groups or more"),
        ({"random_intercept": "site", "nonparallel": "site"}, "cannot be a term"),
    ],
)
def test_faulty_parameters_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        plain(**settings).fit(X, Y)


@pytest.mark.parametrize("kind", ["plain", "weights", "groups", "mixed"])
def test_intervals_cover_and_tests_keep_their_level(kind):
    """1,200 samples give each share a standard error of 0.006, and the 400 of the slower mixed model 0.011."""
    rng, of, slopes = np.random.default_rng(0), np.repeat(np.arange(100), 6), np.array([0.7, -0.5, 0])
    covered, p = [], []
    for _ in range(400 if kind == "mixed" else 1200):
        x = rng.normal(size=(600, 3)) + rng.normal(size=(100, 3))[of]
        own, shared = rng.normal(size=600), rng.normal(size=100)[of]
        # Within a group the noise is alike, and for each row it is still logistic.
        noise = special.logit(special.ndtr((own + shared) / 2**0.5 if kind == "groups" else own))
        y = np.digitize(x @ slopes + noise + shared * (kind == "mixed"), [-1, 0, 1.2])
        given = {"weights": {"sample_weight": rng.uniform(0.2, 3, 600)}, "groups": {"groups": of}}.get(kind, {})
        model = plain(detect=False, random_intercept=3 if kind == "mixed" else None)
        summary = model.fit(np.c_[x, of] if kind == "mixed" else x, y, **given).summary()
        covered.append((summary.coefficients["lower"] < slopes) & (slopes < summary.coefficients["upper"]))
        p.append([summary.tests["p"][2], *summary.parallel["p"]])
    assert 0.93 < np.mean(covered) < 0.97 and (np.mean(covered, axis=0) > 0.915).all()
    assert 0.035 < np.mean(np.less(p, 0.05)) < 0.07 and (np.mean(np.less(p, 0.05), axis=0) < 0.09).all()


def test_a_long_table_gives_one_result_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40_000, 3))
    y = np.digitize(x @ [2, -1, 0.01] + rng.logistic(size=len(x)), [-1, 1])
    one, three = (plain(n_jobs=threads).fit(x, y) for threads in (1, 3))
    assert one.summary().to_json() == three.summary().to_json()
    refitted = [plain().fit(np.delete(x, at, axis=1), y).log_likelihood_ for at in range(3)]
    assert_allclose(one.summary().tests["statistic"], 2 * (one.log_likelihood_ - np.array(refitted)), rtol=1e-5)
