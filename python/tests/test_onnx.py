"""onnxruntime predicts from an exported model as the engine does."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from support import GENERAL, ROOT, WORDS, mixed, python, quick, ranked, words

import ordrank
from ordrank._types import Array

pytestmark = pytest.mark.filterwarnings("ignore::ordrank.OrdrankWarning")

KERNELS = ["perceptron", "stump", "gaussian", "laplacian", "polynomial", "linear"]
FORMS: list[tuple[str, dict[str, Any]]] = [
    *((name, {}) for name in GENERAL),
    *(("svm", {"kernel": kernel}) for kernel in KERNELS[1:]),
    ("auto", {"cost": {"under": 3, "over": 1}}),
    ("boost", {"joint": True}),
    ("c45", {"prune": False, "min_cases": 1}),
    ("orboost", {"base": "perceptron"}),
    ("orboost", {"base": "sigmoid"}),
    ("mlp", {"networks": 2, "layers": 3}),
]
every_form = pytest.mark.parametrize(("name", "settings"), FORMS, ids=[f"{name}{form or ''}" for name, form in FORMS])


def session_of(contents: bytes) -> Any:
    onnx.checker.check_model(contents, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(contents, options)


def as_input(column: Any, kind: str) -> Array:
    if kind == "tensor(string)":
        return np.array(column.fillna(""), object)
    if column.dtype.kind == "M":
        column = (column - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return np.array(column, float)


def run(session: Any, X: Any) -> dict[str, Array]:
    if isinstance(X, np.ndarray):
        inputs = {"X": X}
    else:
        inputs = {item.name: as_input(X[item.name], item.type) for item in session.get_inputs()}
    return dict(zip([item.name for item in session.get_outputs()], session.run(None, inputs), strict=True))


def assert_same(model: Any, X: Any) -> None:
    found = run(session_of(model.to_onnx()), X)
    assert_array_equal(found["label"], model.predict(X).astype(str))
    assert_array_equal(model.order_[found["rank"]], model.predict(X))
    assert_allclose(found["margins"].ravel(), model._ranker.margins(*model._input(X)), rtol=1e-7, atol=1e-7)
    assert_allclose(found["score"], model.predict_score(X), rtol=1e-7, atol=1e-7)
    by_class = found["probabilities"][:, np.argsort(model.order_)]
    assert_allclose(by_class, model.predict_proba(X), rtol=0, atol=1e-6)


def with_gaps(frame: Any, share: float) -> Any:
    gaps = np.random.default_rng(1).random(frame.shape) < share
    return frame.astype({"smoker": float}).mask(gaps)


@every_form
def test_categories_and_gaps(name: str, settings: dict[str, Any]) -> None:
    (frame, _), (_, y) = mixed(400), ranked(400, ranks=5)
    frame["ward"] = [f"w{(rank + row % 3) * 5 % 7}" for row, rank in enumerate(y)]
    seen = with_gaps(frame[:250], 0.08).assign(visits=frame["visits"], smoker=frame["smoker"])
    model = quick(name, **settings).fit(seen, y[:250])
    new = with_gaps(frame, 0.25)
    new.loc[::9, "ward"], new.loc[::11, "site"], new.loc[::13, "dose"] = "unheard of", "NORTH", 40.0
    assert_same(model, pd.concat([seen.astype({"smoker": float}), new]))


@every_form
def test_a_wide_and_mostly_empty_matrix(name: str, settings: dict[str, Any]) -> None:
    rng = np.random.default_rng(0)
    X, y = ranked(200)
    X = np.hstack([X, rng.exponential(size=(200, 140)) * (rng.random((200, 140)) < 0.03)])
    X[rng.random(X.shape) < 0.003] = np.nan
    assert_same(quick(name, order=WORDS, **settings).fit(X[:120], words(y[:120])), X)


@pytest.mark.parametrize("kernel", ["perceptron", "polynomial"])
def test_support_vectors_too_empty_to_be_kept_dense(kernel: str) -> None:
    rng = np.random.default_rng(0)
    X, y = ranked(100)
    X = np.hstack([X, rng.random((100, 1500)) < 0.002])
    assert_same(quick("svm", kernel=kernel).fit(X[:70], y[:70]), X)


@every_form
def test_categories_alone_and_two_ranks(name: str, settings: dict[str, Any]) -> None:
    frame, y = mixed()
    assert_same(quick(name, **settings).fit(frame[["site"]], np.minimum(y, 1)), frame[["site"]])


@every_form
def test_a_model_that_has_learned_nothing(name: str, settings: dict[str, Any]) -> None:
    X, y = np.ones((40, 2)), np.array([0, 1, 1, 1, 2] * 8)
    assert_same(quick(name, **settings).fit(X, y), np.array([[1, 1], [0, 3], [np.nan, 1]]))


@pytest.mark.parametrize(("name", "settings"), [("c45", {}), ("boost", {"joint": True}), ("svm", {"kernel": "stump"})])
def test_any_number_of_rows(name: str, settings: dict[str, Any]) -> None:
    X, y = ranked(3001, ranks=12)
    model = quick(name, order=range(13), **settings).fit(X[:300], y[:300])
    assert_same(model, X)
    assert_same(model, X[:1])
    assert run(session_of(model.to_onnx()), X[:0])["probabilities"].shape == (0, 13)


@pytest.mark.parametrize("standardize", [True, False])
def test_rows_that_almost_equal_a_support_vector(standardize: bool) -> None:
    X, y = ranked()
    X = X if standardize else X + 1e4
    model = quick("svm", C=100.0, standardize=standardize).fit(X, y)
    assert_same(model, np.vstack([X, X.astype(np.float32), X * (1 + 1e-7)]))


def test_curves_that_cross_are_pooled() -> None:
    X, y = ranked(600, ranks=9)
    model = quick("c45", prune=False).fit(X[:300], y[:300])
    of_share = model.predict_proba(X) / np.bincount(y[:300])
    # Within a pool, a rank keeps only a fixed small part of its share.
    assert np.isclose(of_share, of_share.min(), rtol=1e-6, atol=0).sum() > 20
    assert_same(model, X)


def test_spellings_of_a_category() -> None:
    levels, y = ["New York", "éire", "07"], np.arange(90) % 3
    model = quick("logistic").fit(pd.DataFrame({"place": pd.Categorical(np.array(levels)[y])}), y)
    spellings = pd.DataFrame({"place": ["New York", "new york", "NEW YORK", "Éire", "07", "7", "7.0", "", "Rome"]})
    assert_array_equal(model.predict(spellings)[:7], [0, 0, 0, 1, 2, 2, 2])
    assert_same(model, spellings)


def test_no_column_name_clashes() -> None:
    X, y = ranked()
    frame = pd.DataFrame(np.hstack([X, X**2]), columns=["label", "score", "score_", "_7", "__8", "größe (cm)"])
    model = quick("logistic").fit(frame, y)
    found = run(session_of(model.to_onnx()), frame)
    assert list(found) == ["label_", "probabilities", "rank", "score__", "margins", "lower", "upper"]
    assert_array_equal(found["rank"], model.predict(frame))


def test_a_model_without_probabilities_exports_none() -> None:
    X, y = ranked()
    model = quick("svm", folds=0).fit(X, y)
    found = run(session_of(model.to_onnx()), X)
    assert list(found) == ["label", "rank", "score", "margins"]
    assert_array_equal(found["rank"], model.predict(X))


def test_what_cannot_be_exported() -> None:
    with pytest.raises(NotFittedError):
        quick("logistic").to_onnx()
    rows = np.arange(200)
    model = quick("factor", user="user", item="item").fit(pd.DataFrame({"user": rows % 11, "item": rows % 7}), rows % 3)
    with pytest.raises(ValueError, match="no ONNX form"):
        model.to_onnx()


def test_the_command_writes_the_same_file(tmp_path: Path) -> None:
    (frame, y), saved, exported = mixed(), tmp_path / "model.json", tmp_path / "model.onnx"
    quick("boost", order=WORDS).fit(frame, words(y)).save(saved)
    python("-m", "ordrank", "export", saved, "--onnx", exported)
    python("-m", "ordrank", "export", saved, "--onnx", saved, status=2)
    assert exported.read_bytes() == ordrank.load(saved).to_onnx()
    facts = session_of(exported.read_bytes()).get_modelmeta().custom_metadata_map
    assert (facts["learner"], json.loads(facts["labels"])) == ("boost", WORDS)


def test_what_was_declared_missing_is_so_in_typed_columns_too(tmp_path: Path) -> None:
    (X, y), data, saved = ranked(), tmp_path / "data.csv", tmp_path / "model.json"
    days = pd.to_datetime((19000 + 100 * X[:, 2]).round(), unit="D")
    gappy = pd.DataFrame({"x": X[:, 0].astype(np.float32), "paid": (X[:, 1] > 0) * 1.0, "day": days})
    gappy = gappy.mask(np.random.default_rng(0).random(gappy.shape) < 0.1)
    coded = gappy.fillna({"x": np.float32(-99.9), "paid": -99, "day": pd.Timestamp("1900-01-01")})
    labels = np.where(np.arange(len(y)) < 5, -99, y)
    coded.assign(paid=coded["paid"].map({1: "yes", 0: "no", -99: "-99"}), y=labels).to_csv(data, index=False)
    declared = ['--missing=-99,"-99,9",1 Jan 1900', "--drop-unlabelled"]
    python("-m", "ordrank", "train", data, "-t", "y", "-l", "logistic", *declared, "-o", saved)

    model: Any = ordrank.load(saved)
    assert_array_equal(model.predict_score(coded), model.predict_score(gappy))
    assert_same(model, coded)
    with pytest.raises(ValueError, match="drop_unlabelled"):
        model.score(coded, labels)
    assert model.set_params(drop_unlabelled=True).score(coded, labels) == model.score(gappy[5:], y[5:])


def test_the_example_in_the_manual() -> None:
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/onnx.md").read_text(), re.DOTALL)
    assert python("-c", example).strip() == example.rpartition("# ")[2].strip()
