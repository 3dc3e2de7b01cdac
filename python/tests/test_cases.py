"""Inputs that break other ordinal tools. The files and their right results are in tests/cases."""

from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import GENERAL, ROOT, WORDS, quick, ranked

import ordrank
from ordrank import OrdinalLogistic, OrdrankWarning, metrics

CASES = ROOT / "tests/cases"
BASE_RANKS = [0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2]


def read(name: str) -> tuple[Any, Any]:
    frame = pd.read_csv(CASES / f"{name}.csv")
    return frame.drop(columns="y"), frame["y"]


def plain(**settings: Any) -> OrdinalLogistic:
    return OrdinalLogistic(**{"l2": 0, "folds": 0, **settings})


def assert_line(model: Any, slope: float, thresholds: list[float]) -> None:
    assert model.coef_[0] == pytest.approx(slope, abs=0.002)
    assert_allclose(model.thresholds_, thresholds, atol=0.002)


def assert_base(model: Any, X: Any, labels: list[Any]) -> None:
    assert_line(model, 0.586, [1.961, 5.163])
    assert model.predict(X).tolist() == [labels[rank] for rank in BASE_RANKS]
    at_five = dict(zip(model.classes_, model.predict_proba(X)[5], strict=True))
    assert_allclose([at_five[label] for label in labels], [0.275, 0.628, 0.097], atol=0.002)


@pytest.mark.filterwarnings("ignore:the labels jump")
@pytest.mark.parametrize(
    ("name", "order", "labels"),
    [
        ("base", None, [0, 1, 2]),
        ("words", WORDS, WORDS),
        ("label-case", WORDS, WORDS),
        ("spaced-labels", None, [10, 20, 50]),
        ("half-stars", None, [0.5, 1.0, 1.5]),
        ("last-bit", None, [0.1, 0.3, 0.5]),
    ],
)
def test_the_base_result_in_the_users_labels(name: str, order: Any, labels: list[Any]) -> None:
    X, y = read(name)
    assert_base(plain(order=order).fit(X, y), X, labels)


def test_the_excel_export() -> None:
    frame = pd.read_csv(CASES / "excel-export.csv", sep=";", decimal=",", encoding="cp1252", skiprows=2).dropna()
    order = ["kühl", "lau", "heiß"]
    assert_base(plain(order=order).fit(frame[["Größe"]], frame["Stufe"]), frame, order)


def test_words_without_an_order() -> None:
    with pytest.raises(ValueError, match=r'order=\["cold", "hot", "warm"\]'):
        plain().fit(*read("words"))
    with pytest.raises(ValueError, match=r'order=\["cold", "hot", "warm"\]'):
        ordrank.questions(read("words")[1])


def test_a_label_outside_the_order() -> None:
    with pytest.raises(ValueError, match='"hot" at row 6'):
        plain(order=["cold", "warm"]).fit(*read("words"))


def test_an_empty_rank() -> None:
    X, y = read("empty-rank")
    with pytest.warns(OrdrankWarning, match='label "3"'):
        model = plain(order=range(1, 5)).fit(X, y)
    assert model.predict_proba(X).shape == (12, 4)
    assert model.predict_proba(X)[:, 2].max() < 0.002
    assert -model.score(X, y) == pytest.approx(np.abs(model.predict(X) - y).mean())


def test_empty_ranks_at_the_end(tmp_path: Any) -> None:
    X, y = read("base")
    with pytest.warns(OrdrankWarning, match='label "3", "4"'):
        plain(order=range(5)).fit(X, y).save(tmp_path / "model.json")
    model: Any = ordrank.load(tmp_path / "model.json")
    assert model.predict(X).tolist() == BASE_RANKS
    assert_allclose(model.thresholds_[:2], [1.961, 5.163], atol=0.002)
    assert np.isfinite([*model.thresholds_, model.evaluate(X, y + 2)["log_loss"]]).all()


def test_a_missing_target() -> None:
    X, y = read("missing-target")
    with pytest.raises(ValueError, match=r"2 rows, first at row 2.*drop_unlabelled=True"):
        plain().fit(X, y)
    with pytest.warns(OrdrankWarning, match="skipped 2 rows"):
        model = plain(drop_unlabelled=True).fit(X, y)
    assert_allclose(model.coef_, plain().fit(X[y.notna()], y.dropna()).coef_)


def test_two_ranks() -> None:
    X, y = read("two-ranks")
    model = plain().fit(X, y)
    assert_line(model, 0.681, [2.320])
    assert model.predict_proba(X).shape == (12, 2)


def test_weights() -> None:
    X, y = read("weights")
    assert_line(plain().fit(X[["x"]], y, sample_weight=X["w"]), 0.624, [1.879, 4.234])
    with pytest.raises(ValueError, match="sample_weight.*-1 at row 0"):
        plain().fit(X[["x"]], y, sample_weight=-X["w"])


def test_a_constant_column() -> None:
    X, y = read("constant-column")
    with pytest.warns(OrdrankWarning, match='constant column: "one"'):
        assert_base(plain().fit(X, y), X, [0, 1, 2])


def test_large_units() -> None:
    X, y = read("large-units")
    model = plain().fit(X, y)
    assert model.predict(X).tolist() == BASE_RANKS
    assert model.coef_[0] * 1e6 == pytest.approx(0.586, abs=0.002)


@pytest.mark.filterwarnings("ignore:.*separa")
def test_separated_ranks() -> None:
    with pytest.warns(OrdrankWarning, match="separa"):
        plain().fit(*read("separated"))
    assert np.isfinite(OrdinalLogistic().fit(*read("separated")).coef_).all()


def test_a_typo_among_numbers() -> None:
    with pytest.raises(ValueError, match='"x".*"6o" at row 6'):
        plain().fit(*read("typo"))


@pytest.mark.parametrize("index_col", [0, None])
def test_a_cost_is_read_by_label(index_col: int | None) -> None:
    cost = pd.read_csv(CASES / "cost-by-label.csv", index_col=index_col)
    assert_line(plain(order=WORDS, cost=cost).fit(*read("words")), 0.613, [0.673, 3.850])


def test_a_cost_that_is_not_ordinal() -> None:
    cost = pd.read_csv(CASES / "cost-not-ordinal.csv", index_col=0)
    with pytest.raises(ValueError, match='row "cold".*not V-shaped'):
        plain(order=WORDS, cost=cost).fit(*read("words"))


@pytest.mark.parametrize("name", GENERAL)
@pytest.mark.filterwarnings("ignore:a value is far outside")
def test_awkward_rows_at_prediction(name: str) -> None:
    X, y = ranked()
    frame = pd.DataFrame(X, columns=["dose", "age", "noise"]).assign(site=np.where(X[:, 2] > 0, "a", "b"))
    model = quick(name).fit(frame, y)
    shuffled = frame.iloc[:, ::-1].assign(extra=[[1]] * len(y))
    assert_array_equal(model.predict_score(shuffled), model.predict_score(frame))
    with pytest.raises(ValueError, match='"dose".*did you mean "dos"'):
        model.predict(frame.rename(columns={"dose": "dos"}))

    top = pd.DataFrame({"dose": [2.0], "age": [-2.0], "noise": [np.nan], "site": ["new"]})
    with pytest.warns(OrdrankWarning) as notes:
        assert model.predict(top).tolist() == [2]
    assert ["new category in 1 row" in str(notes[0].message), "missing in 1 row" in str(notes[1].message)] == [True] * 2
    far = model.predict_proba(frame[:2].assign(dose=[1e30, -1e30]))
    assert ((far >= 0) & (far <= 1)).all()
    assert_allclose(far.sum(axis=1), 1)


@pytest.mark.parametrize("name", GENERAL)
def test_sorted_rows_and_a_rank_with_one_row(name: str) -> None:
    X, y = ranked(60)
    X, y = X[np.argsort(y)], np.append(np.sort(y)[:-1], 3)
    held_out = quick(name, folds=3).fit(X, y).held_out_
    assert np.isfinite([held_out[metric] for metric in ("cost", "amae", "qwk", "rps", "log_loss")]).all()


def test_metrics_keep_the_whole_scale() -> None:
    truth, predicted = [1, 2, 5, 5, 1, 2], [2, 5, 2, 5, 1, 1]
    assert metrics.qwk(truth, predicted, order=range(1, 6)) == pytest.approx(0.423, abs=0.001)
    assert metrics.amae([0, 0, 2, 2], [0, 0, 2, 0], order=range(3)) == 0.5


def test_input_that_cannot_be_learned_from() -> None:
    X, y = read("base")
    for features, labels, message in [
        (X.replace(3, np.inf), y, '"x" has an infinite value at row 3'),
        (pd.concat([X, X], axis=1), y, 'both named "x"'),
        (X, pd.concat([y, y], axis=1), r"y should be a 1d array.*\(12, 2\)"),
        (X, y * 0, "only one distinct label"),
        (X[:0], y[:0], "no rows"),
        (np.ones((3000, 1)), np.arange(3000), "3000 distinct labels.*bin"),
        (np.ones((3000, 1)), np.arange(3000) / 7, "3000 distinct labels.*bin"),
    ]:
        with pytest.raises(ValueError, match=message):
            plain().fit(features, labels)
