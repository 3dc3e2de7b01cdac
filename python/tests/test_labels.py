"""No scale is guessed, in Python or in the command."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from support import python, ranked

import ordrank
from ordrank import OrdinalLogistic, Reduction

either = pytest.mark.parametrize("model", [OrdinalLogistic(), Reduction(LogisticRegression())], ids=type)


@either
@pytest.mark.parametrize("order", [["low", "medium", "high"], ["never", "sometimes", "always"]])
def test_bare_words_are_never_ranked_by_spelling(model: Any, order: list[str]) -> None:
    X, y = ranked()
    for labels in np.array(order)[y], pd.Categorical(np.array(order)[y]):
        with pytest.raises(ValueError, match=re.escape(f"order={json.dumps(sorted(order))}")):
            model.fit(X, labels)


@either
@pytest.mark.parametrize(
    "bands", [["<10", "10-19", "20+"], ["(-inf, -8.0]", "(-8.0, 0.0]", "(0.0, inf]"], ["5%", "25%", "100%"]]
)
def test_bands_of_numbers_bring_their_order(model: Any, bands: list[str]) -> None:
    X, y = ranked()
    assert model.fit(X, np.array(bands)[y]).order_.tolist() == bands
    assert_array_equal(model.predict(X), np.array(bands)[model.fit(X, y).predict(X)])


def test_two_words_need_an_order_only_for_a_lopsided_cost(tmp_path: Path) -> None:
    X, y = ranked(ranks=2)
    labels = np.array(["well", "sick"])[y]
    OrdinalLogistic().fit(X, labels).save(tmp_path / "model.json")
    model = ordrank.load(tmp_path / "model.json")
    assert_array_equal(model.predict(X), OrdinalLogistic(order=["well", "sick"]).fit(X, labels).predict(X))
    for lopsided in (
        lambda: model.predict(X, cost="under=5,over=1"),
        lambda: model.set_params(cost="under=5,over=1").fit(X, labels),
        lambda: OrdinalLogistic().fit(X, labels, sample_cost=np.eye(2)[1 - y]),
        lambda: ordrank.questions(labels),
    ):
        with pytest.raises(ValueError, match=r"order=\[.sick., .well.\]"):
            lopsided()


def test_codes_for_no_answer_are_not_trained_as_ranks(tmp_path: Path) -> None:
    X, y = ranked(400, ranks=5)
    y += 1
    y[::19], y[::23] = -9, 99
    with pytest.raises(ValueError, match=r"order=\[-9, 1, 2, 3, 4, 5, 99\]"):
        OrdinalLogistic().fit(X, y)
    pd.DataFrame({"x": X[:, 0], "y": y}).to_csv(tmp_path / "t.csv", index=False)
    train = ["-m", "ordrank", "train", str(tmp_path / "t.csv"), "--target", "y", "--learner", "logistic", "--json"]
    done = subprocess.run([sys.executable, *train], capture_output=True, text=True, check=False)
    assert done.returncode == 2
    skip, declare = (shlex.split(re.findall(rf"--{name} \S+", done.stderr)[0]) for name in ("missing", "order"))
    assert json.loads(python(*train, *skip, "--drop-unlabelled"))["labels"] == ["1", "2", "3", "4", "5"]
    assert len(json.loads(python(*train, *declare))["labels"]) == 7


@pytest.mark.filterwarnings("ignore:the labels jump", "ignore:the rows have labels between")
def test_an_age_that_training_did_not_see_is_scored() -> None:
    rng = np.random.default_rng(0)
    age = np.clip(rng.gamma(5, 7, 600), 0, 100).astype(int)
    X = (age + rng.normal(0, 6, 600))[:, None]
    assert (cross_val_score(OrdinalLogistic(l2=1, folds=0), X, age) > -6).all()

    model = OrdinalLogistic(l2=1, folds=0).fit(X[age % 3 == 0], age[age % 3 == 0])
    inside = (age > model.order_[0]) & (age < model.order_[-1])
    truth, predicted = (np.interp(ages, model.order_, range(len(model.order_))) for ages in (age, model.predict(X)))
    assert -model.score(X[inside], age[inside]) == pytest.approx(np.abs(truth - predicted)[inside].mean())
