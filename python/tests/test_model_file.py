"""One model file for Python and the command, and pickles."""

import io
import pickle
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from support import GENERAL, ROOT, WORDS, mixed, python, quick, ranked, words

import ordrank
from ordrank import OrdinalLogistic

pytestmark = pytest.mark.filterwarnings("ignore:a value is missing")


def command(*arguments: object, status: int = 0) -> str:
    return python("-m", "ordrank", *arguments, status=status)


@pytest.mark.filterwarnings("ignore:left out 3 rows with a missing value")
@pytest.mark.parametrize("name", GENERAL)
def test_saving_changes_no_bit(name: str, tmp_path: Path) -> None:
    frame, y = mixed()
    model = quick(name, order=WORDS).fit(frame, words(y))
    model.save(tmp_path / "model.json")
    joblib.dump(model, tmp_path / "model.joblib")
    copies = [
        ordrank.load(tmp_path / "model.json"),
        joblib.load(tmp_path / "model.joblib"),
        pickle.loads(pickle.dumps(model)),
    ]
    for copy in copies:
        assert (type(copy), copy.params_) == (type(model), model.params_)
        assert_array_equal(copy.predict(frame), model.predict(frame), strict=True)
        assert_array_equal(copy.predict_proba(frame), model.predict_proba(frame))
    assert clone(copies[0]).set_params(n_jobs=1).fit(frame, words(y)).score(frame, words(y)) > -0.6


@pytest.mark.parametrize(
    "labels", [np.array([1, 2, 3], np.int8), np.array([0.5, 1, 1.5], "f4"), np.array(["1", "2", "3"])]
)
def test_the_type_of_the_labels_is_saved(labels: Any, tmp_path: Path) -> None:
    X, y = ranked()
    OrdinalLogistic().fit(X, labels[y]).save(tmp_path / "model.json")
    assert_array_equal(ordrank.load(tmp_path / "model.json").order_, labels, strict=True)


def test_a_loaded_model_can_be_trained_again(tmp_path: Path) -> None:
    X, y = ranked()
    cost = pd.DataFrame([[0, 1, 2], [4, 0, 1], [9, 4, 0]], index=WORDS, columns=WORDS).iloc[::-1, [1, 2, 0]]
    model = OrdinalLogistic(order=WORDS, cost=cost, class_weight={"hot": 2}, l2=3, folds=0).fit(X, words(y))
    model.save(tmp_path / "model.json")
    assert_array_equal(ordrank.load(tmp_path / "model.json").fit(X, words(y)).predict_score(X), model.predict_score(X))


def test_a_frame_and_a_file_give_one_model(tmp_path: Path) -> None:
    (frame, y), data = mixed(), tmp_path / "data.csv"
    frame.assign(y=y).to_csv(data, index=False)
    command("train", data, "--target", "y", "--learner", "logistic", "-o", tmp_path / "theirs.json")
    as_text = pd.read_csv(data, dtype=str).drop(columns="y")
    ours = OrdinalLogistic().fit(as_text, y)
    ours.save(tmp_path / "ours.json")

    theirs = ordrank.load(tmp_path / "theirs.json")
    assert_array_equal(theirs.predict(frame), ours.predict(as_text), strict=True)
    assert_array_equal(theirs.predict_proba(frame), OrdinalLogistic().fit(frame, y).predict_proba(frame))
    assert_array_equal(theirs.predict_proba(frame), ours.predict_proba(frame))
    printed = command("predict", tmp_path / "ours.json", data, "--score")
    assert_array_equal(pd.read_csv(io.StringIO(printed))["prediction"], ours.predict(frame))


def test_labels_that_only_python_would_read_as_numbers_stay_words(tmp_path: Path) -> None:
    (frame, y), data, ages = mixed(), tmp_path / "data.csv", np.array(["18_24", "25_34", "35_44"])
    frame.assign(y=ages[y]).to_csv(data, index=False)
    command("train", data, "-t", "y", "--order", ",".join(ages), "-l", "logistic", "-o", tmp_path / "model.json")
    assert_array_equal(ordrank.load(tmp_path / "model.json").order_, ages)


def test_rank_weights_that_rust_saved_become_class_weights() -> None:
    model: Any = ordrank.load(ROOT / "crates/ordrank/tests/fixtures/v1-c45-plain.model")
    assert model.class_weight == {str(label): rank + 1 for rank, label in enumerate(model.order_) if rank}


def test_infinity_is_a_number_in_the_search_too() -> None:
    model = ordrank.OrdinalSVM(C=[1, np.inf]).fit(*ranked(60))
    assert {tried["params"]["C"] for tried in model.search_} == {1, np.inf}


def test_the_command_reports_bad_usage() -> None:
    assert command("--version").split()[-1] == ordrank.__version__
    assert command("train", status=2) == ""


def test_a_bad_file_is_an_error(tmp_path: Path) -> None:
    path = tmp_path / "model.json"
    with pytest.raises(FileNotFoundError):
        ordrank.load(path)
    OrdinalLogistic().fit(*ranked()).save(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match="model.json: the model is damaged"):
        ordrank.load(path)


def test_skops_saves_a_model_as_mlflow_has_it_do() -> None:
    frame, y = mixed()
    frame = frame.drop(columns="seen").dropna()
    for model in ordrank.OrdinalLogistic(), ordrank.Reduction(HistGradientBoostingClassifier(max_iter=3), folds=2):
        saved = skops.io.dumps(model.fit(frame, y[frame.index]))
        loaded = skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved))
        assert_array_equal(loaded.predict_proba(frame), model.predict_proba(frame))


def test_a_long_scale_keeps_its_confusion_in_a_small_file(tmp_path):
    X, y = ranked(900, 300)
    model = quick("logistic").fit(X, y)
    model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 2 * 300 * 300 * len("0.0,") / 2
    for key in ("confusion", "confusion_cost"):
        assert_array_equal(ordrank.load(tmp_path / "model.json").held_out_[key], model.held_out_[key])
