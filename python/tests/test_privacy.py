"""No training row leaves in a default model or report."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from support import ROOT, arrays_in, quick, ranked

from ordrank import AutoOrdinal, OrdinalLogistic, OrdrankWarning
from ordrank._types import Array


def numbers_in(model: Any, folder: Path) -> list[Array]:
    """Every way to read the arrays of the model file, and the bytes of the ONNX file, as numbers."""
    model.save(folder / "model.json")
    onnx = model.to_onnx()
    blobs = [*arrays_in((folder / "model.json").read_text()), *(onnx[skipped:] for skipped in range(8))]
    return [np.frombuffer(blob[: len(blob) // 8 * 8], kind) for blob in blobs for kind in ("<f4", "<f8")]


def rows_found(model: Any, X: Array, folder: Path) -> int:
    rows, found = np.vstack([X[:30], ((X - X.mean(axis=0)) / X.std(axis=0))[:30]]), 0
    for numbers in numbers_in(model, folder):
        if len(numbers) >= X.shape[1]:
            runs = np.lib.stride_tricks.sliding_window_view(numbers, X.shape[1])
            with np.errstate(all="ignore"):
                near = [runs[np.abs(runs[:, 0] - row[0]) < 0.01] - row for row in rows]
            found += sum((np.abs(gaps) < 0.01).all(axis=1).any() for gaps in near)
    return found


def test_the_default_model_holds_no_training_row(tmp_path: Path) -> None:
    wines = pd.read_csv(ROOT / "data/winequality-red.csv", sep=";").drop_duplicates()[:500]
    X, y = wines.drop(columns="quality").to_numpy(), wines["quality"]
    assert rows_found(AutoOrdinal(folds=2).fit(X, y), X, tmp_path) == 0
    with pytest.warns(OrdrankWarning, match="holds training rows"):
        assert rows_found(AutoOrdinal(members=["svor"], folds=2).fit(X, y), X, tmp_path) > 20


@pytest.mark.parametrize("name", ["logistic", "mlp", "boost"])
def test_a_model_of_a_small_table_holds_no_cell(name: str, tmp_path: Path) -> None:
    X, y = ranked(30)
    for numbers in numbers_in(quick(name).fit(X, y), tmp_path):
        with np.errstate(all="ignore"):
            assert not np.isclose(numbers[:, None], X.ravel(), rtol=1e-9, atol=0).any()


@pytest.mark.parametrize("name", ["svm", "svor"])
def test_a_kernel_learner_says_once_that_it_holds_rows(name: str) -> None:
    with pytest.warns(OrdrankWarning, match="holds training rows") as notes:
        quick(name, C=[0.1, 1]).fit(*ranked())
    assert len(notes) == 1


@pytest.mark.filterwarnings("ignore:a value is far outside")
def test_the_report_shows_cells_only_when_asked() -> None:
    X, y = ranked()
    X[0], y[0] = [4321, 0, 0], 0
    model = OrdinalLogistic().fit(X[1:], y[1:])
    plain, asked = (model.report(X, y, show_cells=show).split('id="rows"')[1] for show in (False, True))
    assert "position 0<" in plain and not re.search("4,?321", plain) and re.search("4,?321", asked)
