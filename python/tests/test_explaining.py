"""Explanations, importance and the report."""

from pathlib import Path

import numpy as np
import pytest
from support import GENERAL, mixed, quick, ranked

pytestmark = pytest.mark.filterwarnings("ignore:a value is missing")


@pytest.mark.filterwarnings("ignore:left out 3 rows with a missing value")
@pytest.mark.parametrize("name", GENERAL)
def test_effects_add_up_to_the_score_in_the_users_own_columns(name: str) -> None:
    frame, y = mixed()
    model = quick(name).fit(frame, y)
    rows = frame.iloc[:8, ::-1]
    found = model.explain(rows)
    assert found.columns == list(frame.columns)
    np.testing.assert_allclose(found.baseline + found.effects.sum(axis=1), model.predict_score(rows), atol=1e-9)
    assert set(model.importance()) == set(frame.columns)


def test_a_linear_effect_is_the_slope_times_the_distance_from_the_mean() -> None:
    X, y = ranked()
    model = quick("logistic").fit(X, y)
    found = model.explain(X)
    assert found.exact
    np.testing.assert_allclose(found.effects, model.coef_ * (X - X.mean(axis=0)), atol=1e-9)
    assert list(model.importance()) == ["x0", "x1", "x2"]
    assert not quick("mlp").fit(X, y).explain(X[:1]).exact


def test_the_report_shows_the_cost_and_escapes_the_users_text() -> None:
    frame, y = mixed()
    frame = frame.rename(columns={"dose": "<b>dose"})
    model = quick("boost").fit(frame, y)
    html = model.report(frame, y)
    assert html.startswith("<!DOCTYPE html>")
    assert f"{-model.score(frame, y):.3f}" in html
    assert "&lt;b&gt;dose" in html
    assert "<b>dose" not in html


def test_a_notebook_shows_the_short_report_once_the_model_is_fitted() -> None:
    model = quick("logistic")
    assert "OrdinalLogistic" in model._repr_mimebundle_()["text/html"]
    model.fit(*ranked())
    assert f"{model.held_out_['cost']:.3f}" in model._repr_mimebundle_()["text/html"]


def test_without_rows_the_report_is_on_the_held_out_ones(tmp_path: Path) -> None:
    model = quick("logistic").fit(*ranked())
    html = model.report(path=tmp_path / "report.html")
    assert html.startswith("<!DOCTYPE html>")
    assert f"<b>{model.held_out_['cost']:.3f}</b>" in html
    assert (tmp_path / "report.html").read_text("utf-8") == html
    with pytest.raises(ValueError, match="`path`"):
        model.report("report.html")
