"""A wild cell does not ruin its column, and a heavy tail is left alone."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import quick, ranked
from test_onnx import assert_same

import ordrank
from ordrank import OrdinalLogistic, OrdrankWarning
from ordrank._types import Array

SCALING = [("logistic", {}), ("linear-svm", {}), ("svor", {}), ("svm", {}), ("prank", {}), ("mlp", {})]


def ladder(rows: int = 600) -> tuple[Array, Array]:
    """Whole numbers from 1 to 99, and five ranks that follow them closely."""
    rng = np.random.default_rng(0)
    values = rng.integers(1, 100, rows)
    return values[:, None].astype(float), np.clip((values + rng.normal(0, 6, rows)) // 20 + 1, 1, 5).astype(int)


@pytest.mark.parametrize(("name", "settings"), [*SCALING, ("orboost", {"base": "perceptron"})])
def test_one_wild_value_does_not_ruin_a_column(name: str, settings: dict[str, Any]) -> None:
    X, y = ladder()
    clean = quick(name, **settings).fit(X, y)
    X[0] = 999_999_999
    with pytest.warns(OrdrankWarning, match=r'"x0" has a wild value, 999999999, at row 0.*count as 110'):
        model = quick(name, **settings).fit(X, y)
    assert model.score(X[1:], y[1:]) > clean.score(X[1:], y[1:]) - 0.03


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("shift", "zeros", "wild"),
    [
        (0, 0, [-1e9, 1e6, 1e12, 1e300]),
        (0, 0, [-9999] * 60),
        (0, 0, np.geomspace(1e4, 1e9, 20)),
        (0, 0, [999.9] * 5),
        (0, 6000, [1e9, -1e9]),
        (4000, 0, [0, 0, 0]),
    ],
    ids=["either sign", "a code", "many", "nines", "mostly zeros", "a wild zero"],
)
def test_wild_values_of_every_kind(container: Any, shift: int, zeros: int, wild: list[float]) -> None:
    X, y = ladder()
    X, y = np.vstack([X + shift, np.zeros((zeros, 1))]), np.append(y, np.ones(zeros, int))
    tame = slice(len(wild), 600)
    X[: len(wild), 0] = wild
    with pytest.warns(OrdrankWarning, match="wild value"):
        model = OrdinalLogistic(l2=1, folds=0).fit(container(X), y)
    assert model.score(X[tame], y[tame]) > (-0.3 if len(wild) < 10 else -0.55)
    assert_allclose(model.predict_score(sparse.csr_array(X)), model.predict_score(X))


@pytest.mark.filterwarnings("ignore:a value is far outside")
def test_the_same_bounds_hold_in_prediction_explanations_and_onnx(tmp_path: Path) -> None:
    X, y = ladder()
    X[0], X[1] = 1e9, np.nan
    with pytest.warns(OrdrankWarning, match="wild value"):
        OrdinalLogistic().fit(pd.DataFrame({"income": X[:, 0]}), y).save(tmp_path / "model.json")
    model, new = ordrank.load(tmp_path / "model.json"), pd.DataFrame({"income": [110, 1e7, 105, -1e4]})
    at_bound, beyond, inside, below = model.predict_score(new)
    assert below < -100 and inside < at_bound == beyond
    explanation = model.explain(new)
    assert_array_equal(explanation.effects[0], explanation.effects[1])
    assert explanation.baseline == pytest.approx(model.coef_[0] * np.nanmean(X[1:]), rel=0.02)
    with pytest.warns(OrdrankWarning, match="missing"):
        assert_same(model, pd.DataFrame({"income": [50, 1e7, np.nan, -1e4]}))


@pytest.mark.filterwarnings("ignore:a value is far outside")
def test_heavy_tails_are_left_as_they_are() -> None:
    rng, y = np.random.default_rng(0), ranked(3000)[1]
    tails = [rng.lognormal(10, sigma, 3000) for sigma in (0.5, 1, 1.5, 2, 3)]
    tails += [rng.pareto(1.2, 3000), rng.standard_t(2, 3000), rng.zipf(2, 3000), tails[2] * (rng.random(3000) < 0.05)]
    X = np.column_stack([*tails, np.arange(3000) == 7])
    model = OrdinalLogistic(l2=1, folds=0).fit(X, y)
    assert_allclose(model.predict_score(100 * X), 100 * X @ model.coef_, rtol=1e-6)
