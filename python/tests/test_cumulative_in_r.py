"""The cumulative link model gives what R's ordinal and sandwich do. r/figures.R has written their figures down."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import ROOT

from ordrank import CumulativeLink

pytestmark = pytest.mark.filterwarnings("ignore::ordrank.OrdrankWarning")

TABLE = pd.read_csv(ROOT / "python/tests/r/table.csv").assign(decades=lambda table: table.age / 10)
FIGURES = pd.read_csv(ROOT / "python/tests/r/figures.csv")
REAL = ROOT.parent / "shared/data/real"
PLAIN = ["age", "dose", "site", "smoker"]
MIXED = ["decades", "site", "person"]
LINKS = ["logit", "probit", "cloglog", "loglog"]


def assert_as_in_r(name, model, tolerance=1e-5):
    """Every figure that R has given for the model `name`."""
    summary = model.summary()
    ours = {
        "estimate": [*model.coef_, *summary.thresholds["estimate"]],
        "stderr": [*model.stderr_, *summary.thresholds["stderr"]],
        "fit": [model.log_likelihood_, model.aic_],
        "deviation": [model.random_sd_],
        "tests": summary.tests["statistic"],
        "parallel": model.test_parallel()["statistic"],
        "effects": summary.marginal_effects["estimate"],
        "effect errors": summary.marginal_effects["stderr"],
    }
    assert summary.problems == [] and name in set(FIGURES.model)
    for what in FIGURES.what[(FIGURES.model == name) & FIGURES.what.isin(ours)]:
        # Of a mixed model's estimate near zero, R's own optimiser leaves few digits.
        assert_allclose(ours[what], in_r(name, what), rtol=tolerance, atol=1e-4 * (tolerance > 1e-5), err_msg=what)


def in_r(name, what):
    return np.array(FIGURES.set_index(["model", "what"])["values"][name, what].split(), float)


def real(name):
    if not (REAL / f"{name}.csv").exists():
        pytest.skip(f"{name}.csv is not in {REAL}")
    return pd.read_csv(REAL / f"{name}.csv")


@pytest.mark.parametrize(
    ("name", "columns", "settings"),
    [
        *((link, PLAIN, {"link": link}) for link in LINKS),
        ("reference", PLAIN, {"reference": {"site": "west", "smoker": True}}),
        ("missing", ["age", "gappy"], {"splines": {"age": 2}}),
        ("wild", ["wild", "dose"], {}),
        ("partial", PLAIN, {"nonparallel": "site"}),
    ],
)
@pytest.mark.parametrize("folds", [0, 2])
def test_models_of_independent_rows(name, columns, settings, folds):
    assert_as_in_r(name, CumulativeLink(folds=folds, **settings).fit(TABLE[columns], TABLE.y))


def test_a_scale_of_forty_ranks():
    model = CumulativeLink(folds=0).fit(TABLE[PLAIN], TABLE.fine)
    assert_as_in_r("long scale", model)
    assert "merged into 5 bands" in str(model.summary()) and list(model.test_parallel()["df"]) == [3, 3, 6, 3, 15]


def test_splines_and_interactions_also_beyond_the_training_range():
    model = CumulativeLink(splines=["age", "dose:4"], interactions=[("site", "smoker"), "age:smoker"], folds=0)
    assert_as_in_r("curved", model.fit(TABLE[PLAIN], TABLE.y))
    assert list(model.coef_names_[[0, 7, 9, 10, 12]]) == [
        *["ns(age)1", "site=north", "smoker", "site=north:smoker", "ns(age)1:smoker"]
    ]
    new = {"age": [5, 40, 95], "dose": [-1, 2, 40], "site": ["east", "west", "north"], "smoker": [True, False, True]}
    assert_allclose(model.predict_proba(pd.DataFrame(new)).ravel(), in_r("curved", "probabilities"), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "errors", "given"),
    [
        ("counts", "model", {"sample_count": "count"}),
        ("weights", "sandwich", {"sample_weight": "weight"}),
        ("groups", "clustered", {"groups": "person"}),
        ("weights and groups", "clustered", {"sample_weight": "weight", "groups": "person"}),
        ("counts and weights", "sandwich", {"sample_weight": "weight", "sample_count": "count"}),
    ],
)
@pytest.mark.parametrize("folds", [0, 2])
def test_counts_weights_and_groups(name, errors, given, folds):
    model = CumulativeLink(folds=folds).fit(TABLE[PLAIN], TABLE.y, **{key: TABLE[at] for key, at in given.items()})
    assert_as_in_r(name, model)
    found = model.summary().to_dict()
    assert found["standard_errors"] == errors
    assert found["observations"] == (TABLE["count"].sum() if "sample_count" in given else len(TABLE))
    assert {test["method"] for test in found["tests"]} == {"likelihood ratio" if errors == "model" else "Wald"}


@pytest.mark.parametrize("link", ["logit", "probit", "loglog"])
def test_a_random_intercept(link):
    model = CumulativeLink(link=link, random_intercept="person", folds=2).fit(TABLE[MIXED], TABLE.y)
    assert_as_in_r(f"mixed {link}", model, 1e-3)
    assert '"person" stay together' in model.hold_out_


def test_a_random_intercept_with_counts():
    model = CumulativeLink(random_intercept="person", folds=0)
    assert_as_in_r("mixed counts", model.fit(TABLE[MIXED], TABLE.y, sample_count=TABLE["count"]), 1e-3)


@pytest.mark.parametrize("link", LINKS)
def test_housing(link):
    table, model = real("housing"), CumulativeLink(link=link, order=["Low", "Medium", "High"])
    assert_as_in_r(f"housing {link}", model.fit(table[["Infl", "Type", "Cont"]], table.Sat, sample_count=table.Freq))


def test_world_values():
    table, model = real("wvs"), CumulativeLink(order=["Too Little", "About Right", "Too Much"])
    assert_as_in_r("wvs", model.fit(table.drop(columns="poverty"), table.poverty))


def test_bitterness():
    table, model = real("bitterness"), CumulativeLink(random_intercept="judge")
    assert_as_in_r("bitterness", model.fit(table.drop(columns="rating"), table.rating), 1e-3)


def test_soup():
    table = real("soup")
    assert_as_in_r("soup", CumulativeLink(random_intercept="RESP").fit(table[["PROD", "RESP"]], table.SURENESS), 1e-3)
    X = table[["PROD", "SOUPTYPE", "GENDER", "RESP"]]
    assert_as_in_r("soup in groups", CumulativeLink().fit(X, table.SURENESS, groups="RESP"))
