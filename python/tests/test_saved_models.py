"""Models that the command and Python once saved still know how their input is written, and what their labels are.

`ORDRANK_WRITE_FIXTURES=1` writes those that are missing. A released fixture is never changed.
"""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import python

import ordrank

FIXTURES = Path(__file__).parent / "fixtures"
ORDER = ["low", "mid", "high"]
# Each cell is read rightly only by a model that remembers its training file.
NEW_ROWS = "who;film;price;seen;paid;age\naB1;2;3,5 €;01/02/2024;yes;-99\nAb1;2;12 €;03/04/2024;no;40\n"


def to_write(path: Path) -> bool:
    return "ORDRANK_WRITE_FIXTURES" in os.environ and not path.exists()


def predictions(model: Path, folder: Path) -> str:
    (folder / "new.csv").write_text(NEW_ROWS, encoding="utf-8")
    return python("-m", "ordrank", "predict", model, folder / "new.csv", "--proba", "--score", "--interval", 0.8)


def train_with_the_command(model: Path, folder: Path) -> None:
    rows = [
        f"{['aB', 'Ab'][n % 2]}{n % 3};{n % 5};{n % 7},5 €;{n % 28 + 1}/{n % 12 + 1:02}/2024;"
        f"{['yes', 'no'][n % 4 // 3]};{20 + n % 31 if n % 9 else -99};{ORDER[n % 2 + n % 7 // 4]}"
        for n in range(120)
    ]
    (folder / "rows.csv").write_text("\n".join(["who;film;price;seen;paid;age;y", *rows]), encoding="utf-8")
    (folder / "cost.csv").write_text(",low,mid,high\nlow,0,1,2\nmid,2,0,1\nhigh,5,2,0\n")
    learner = ["--learner", "factor", "--set", "user=who", "--set", "item=film", "--set", "factors=2"]
    problem = ["--target", "y", "--order", ",".join(ORDER), "--cost", folder / "cost.csv", "--missing=-99"]
    python("-m", "ordrank", "train", folder / "rows.csv", *problem, *learner, "-o", model)


def test_the_command_reads_new_rows_as_it_did(tmp_path: Path) -> None:
    if to_write(newest := FIXTURES / "v1-command.model"):
        train_with_the_command(newest, tmp_path)
        newest.with_suffix(".csv").write_text(predictions(newest, tmp_path))
    for model in {newest, *FIXTURES.glob("*-command.model")}:
        found = pd.read_csv(io.StringIO(predictions(model, tmp_path)))
        pd.testing.assert_frame_equal(found, pd.read_csv(model.with_suffix(".csv")), atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*is left out")
def test_python_gives_back_its_estimator_and_the_type_of_its_labels() -> None:
    n = np.arange(60)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(n * 7 % 30, unit="D")
    X = pd.DataFrame({"id": [f"R{k}" for k in n], "size": n % 10 / 2, "kind": np.array(["a", "b"])[n % 2], "day": days})
    if to_write(newest := FIXTURES / "v1-python.model"):
        y = ((n % 10 + n % 7) // 6 * 10).astype(np.int16)
        fitted = ordrank.OrdinalLogistic(order=[20, 10, 0], cost="squared", l2=0.5).fit(X, y)
        fitted.save(newest)
        np.savetxt(newest.with_suffix(".csv"), fitted.predict_proba(X.head()), delimiter=",")
    for path in {newest, *FIXTURES.glob("*-python.model")}:
        model: Any = ordrank.load(path)
        assert (type(model), model.l2, model.cost) == (ordrank.OrdinalLogistic, 0.5, "squared")
        assert (list(model.order_), list(model.feature_names_in_)) == ([20, 10, 0], list(X))
        assert model.predict(X).dtype == np.int16
        assert_allclose(model.predict_proba(X.head()), np.loadtxt(path.with_suffix(".csv"), delimiter=","), atol=1e-5)


def test_python_remembers_integer_headers_and_class_weights() -> None:
    n = np.arange(60)
    X = pd.DataFrame({7: n % 10 / 2, 3: np.array(["a", "b"])[n % 2]})
    if to_write(newest := FIXTURES / "v1-numbered.model"):
        y = np.array(ORDER)[(n % 10 + n % 7) // 6]
        fitted = ordrank.OrdinalLogistic(order=ORDER, class_weight={"high": 2}).fit(X, y)
        fitted.save(newest)
        np.savetxt(newest.with_suffix(".csv"), fitted.predict_proba(X.head()), delimiter=",")
    for path in {newest, *FIXTURES.glob("*-numbered.model")}:
        model: Any = ordrank.load(path)
        assert model.class_weight == {"high": 2}
        assert_allclose(model.predict_proba(X.head()), np.loadtxt(path.with_suffix(".csv"), delimiter=","), atol=1e-5)
        with pytest.raises(ValueError, match="order"):
            model.predict(X[[3, 7]])


def test_a_model_of_format_1_reads_zones_as_it_was_trained_to(tmp_path: Path) -> None:
    model, resaved = FIXTURES / "v1-zones.model", tmp_path / "resaved.model"
    ordrank.load(model).save(resaved)
    answered = pd.read_csv(model.with_suffix(".csv"))
    for path in (model, resaved):
        for zone, rows in answered.groupby("zone"):
            rows[["at"]].to_csv(tmp_path / "new.csv", index=False)
            found = pd.read_csv(io.StringIO(python("-m", "ordrank", "predict", path, tmp_path / "new.csv", "--score")))
            assert_allclose(found["score"], rows["score"], rtol=0, atol=1e-3, err_msg=zone)
