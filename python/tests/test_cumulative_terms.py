"""Terms whose figures depend on more than the likelihood: interactions, tied knots, and levels with few rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ordrank import CumulativeLink, OrdrankWarning


def sample(rows=900):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=rows), "z": rng.normal(size=rows), "g": rng.choice(list("abc"), rows)})
    return X, np.digitize(X.x + 0.5 * X.x * X.z + (X.g == "b") + rng.logistic(size=rows), [-1, 0.3, 1.5])


def fit(X, y, weights=None, **settings):
    return CumulativeLink(folds=0, **settings).fit(X, y, weights)


def test_a_free_interaction_and_its_test_do_not_depend_on_where_zero_is():
    X, y = sample()
    tables = [X, X.assign(z=X.z + 5)]
    assert_allclose(*(fit(table, y, nonparallel=["x:z"]).log_likelihood_ for table in tables), rtol=1e-8)
    tests = [fit(table, y, interactions=["x:z"]).test_parallel().to_frame().loc["x:z"] for table in tables]
    gain = fit(X, y, nonparallel=["x:z"]).log_likelihood_ - fit(X, y, interactions=["x:z"]).log_likelihood_
    assert_allclose([test.statistic for test in tests], 2 * gain, rtol=1e-4)
    assert tests[0].df == 6


def test_ties_take_no_degree_of_freedom_from_a_spline():
    X, y = sample()
    model = fit(X.assign(x=X.x.clip(lower=0.3)), y, splines={"x": 4})
    assert np.isfinite(model.summary().to_frame().filter(like="ns(x)", axis=0).stderr).sum() == 4


def test_a_level_of_one_row_gets_no_sandwich_error():
    X, y = sample()
    X.loc[np.flatnonzero(y == 1)[0], "g"] = "d"
    with pytest.warns(OrdrankWarning, match="two rows or groups.*g=d"):
        summary = fit(X, y, np.random.default_rng(1).uniform(1, 2, len(y))).summary()
    assert summary.to_frame().stderr.isna().to_dict() == {"x": 0, "z": 0, "g=b": 0, "g=c": 0, "g=d": 1}
    assert summary.tests.to_frame().p.isna().to_dict() == {"x": 0, "z": 0, "g": 1}


def test_separation_at_the_reference_names_it():
    X, y = sample()
    with pytest.warns(OrdrankWarning, match="g against its reference level a"):
        fit(X, np.where(X.g == "a", 0, y))


def test_an_empty_cell_leaves_no_marginal_effect_that_would_need_it():
    X, y = sample()
    with pytest.warns(OrdrankWarning, match="g=c:h"):
        model = fit(X.assign(h=(X.z > 0) & (X.g != "c")), y, interactions=["g:h"])
    assert set(model.summary().marginal_effects["term"]) == {"x", "z"}


def test_a_slope_per_unit_of_money_shows_its_digits():
    X, y = sample()
    model = fit(X.assign(x=20_000 * X.x), y)
    assert f"{model.coef_[0]:.7f}" in repr(model.summary())
    assert "x, per 10000" in model.report()


def test_doubts_about_the_errors_need_no_folds():
    X, y = sample(300)
    with pytest.warns(OrdrankWarning, match="errors take the rows as independent"):
        fit(pd.concat([X] * 3), np.tile(y, 3))
