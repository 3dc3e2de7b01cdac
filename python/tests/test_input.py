"""Input as it comes, and labels as they went in."""

import datetime
import enum
import tracemalloc
import warnings
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from support import WORDS, mixed, quick, ranked, words

from ordrank import OrdinalLogistic, OrdrankWarning, Reduction, load

pytestmark = pytest.mark.filterwarnings("ignore:a value is missing")


def scores(X: Any, y: Any, **extras: Any) -> Any:
    return OrdinalLogistic(l2=1, folds=0).fit(X, y, **extras).predict_score(X)


def with_twice_stored_entries(X: Any) -> Any:
    rows = sparse.csr_matrix(X)
    return sparse.csr_matrix((np.repeat(rows.data, 2) / 2, np.repeat(rows.indices, 2), rows.indptr * 2), X.shape)


MATRICES: dict[str, Callable[[Any], Any]] = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "unaligned": lambda X: np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape),
    **{kind: lambda X, kind=kind: X.astype(kind) for kind in ("f2", "f4", ">f8", "i1", "i8", "O", "U8")},
    "lists": np.ndarray.tolist,
    "structured": lambda X: pd.DataFrame(X, columns=list("abc")).to_records(index=False),
    "csr": sparse.csr_array,
    "csc": sparse.csc_matrix,
    "coo of integers": lambda X: sparse.coo_array(X.astype(int)),
    "duplicates": with_twice_stored_entries,
    "unnamed frame": pd.DataFrame,
    "sparse frame": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    "decimals": lambda X: pd.DataFrame(X).map(Decimal),
}


@pytest.mark.parametrize("form", MATRICES)
def test_every_matrix_gives_one_model(form: str) -> None:
    X, y = ranked()
    X = np.round(X * 2)
    assert_allclose(scores(MATRICES[form](X), y), scores(X, y), atol=1e-4)


def test_a_masked_value_is_missing() -> None:
    X, y = ranked()
    assert_array_equal(scores(np.ma.masked_greater(X, 2), y), scores(np.where(X > 2, np.nan, X), y))


FRAMES: dict[str, Callable[[Any], Any]] = {
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda frame: frame.astype(object),
    "categories": lambda frame: frame.astype({"site": pd.CategoricalDtype(["south", "unused", "north", "east"])}),
    "time zone": lambda frame: frame.assign(seen=frame["seen"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "dates": lambda frame: frame.assign(seen=frame["seen"].dt.date),
    "polars": pl.from_pandas,
    "polars types": lambda frame: pl.from_pandas(frame).cast({"site": pl.Categorical, "seen": pl.Date}),
    "arrow": pa.table,
    "arrow chunks": lambda frame: pa.concat_tables(
        pa.table(part.astype({"site": "category"})) for part in (frame[:2], frame[2:])
    ),
    "record batch": pa.RecordBatch.from_pandas,
}


@pytest.mark.parametrize("form", FRAMES)
def test_every_frame_gives_one_model(form: str) -> None:
    frame, y = mixed()
    model = OrdinalLogistic(l2=1, folds=0).fit(FRAMES[form](frame), y)
    assert model.feature_names_in_.tolist() == list(frame)
    assert_array_equal(model.predict_score(FRAMES[form](frame)), scores(frame, y))
    assert_array_equal(model.predict_score(frame), scores(frame, y))


@pytest.mark.parametrize("library", [lambda frame: frame, pl.from_pandas, pa.table])
def test_gaps_in_whole_numbers_and_truth_values(library: Callable[[Any], Any]) -> None:
    frame, y = mixed()
    gappy = frame[["visits", "smoker"]].convert_dtypes().mask(frame["visits"] == 2)
    assert_array_equal(scores(library(gappy), y), scores(gappy.astype(float).to_numpy(), y))


def test_an_array_is_matched_by_position() -> None:
    frame, y = mixed()
    model = OrdinalLogistic(l2=1, folds=0).fit(frame, y)
    with pytest.warns(OrdrankWarning, match="by position"):
        assert_array_equal(model.predict_score(frame.to_numpy()), scores(frame, y))
    model.fit(frame.to_numpy(), y)
    assert not hasattr(model, "feature_names_in_")
    assert_array_equal(model.predict_score(frame), scores(frame, y))


def test_no_rows_get_no_predictions() -> None:
    frame, y = mixed()
    model = OrdinalLogistic().fit(frame, y)
    assert (model.predict(frame[:0]).shape, model.predict_proba(frame[:0]).shape) == ((0,), (0, 3))


def test_a_contiguous_matrix_is_not_copied() -> None:
    X, y = ranked(4000)
    X = np.tile(X, 20)
    tracemalloc.start()
    scores(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 5


@pytest.mark.parametrize(
    "labels",
    [
        np.array([1, 2, 3], np.uint8),
        np.array([0.1, 0.2, 0.3], np.float32),
        np.array([-1.0, 0.0, 1.0]),
        np.array(["8", "9", "10"]),
        np.array([False, True]),
        np.array([2**60, 2**60 + 1, 2**60 + 2]),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_keep_their_type(labels: Any) -> None:
    X, y = ranked(ranks=len(labels))
    model = OrdinalLogistic(order=labels if labels.dtype == np.int64 else None).fit(X, labels[y])
    assert_array_equal(model.predict(X), labels[OrdinalLogistic().fit(X, y).predict(X)], strict=True)


@pytest.mark.parametrize("column", [list, pl.Series, pa.array, lambda y: pd.Series(y, dtype="Int64"), pd.Categorical])
def test_labels_of_any_library(column: Callable[[Any], Any]) -> None:
    X, y = ranked()
    assert_array_equal(
        OrdinalLogistic().fit(X, column(y)).predict(X), OrdinalLogistic().fit(X, y).predict(X), strict=True
    )


class Heat(enum.Enum):
    COLD = "c"
    WARM = "w"
    HOT = "h"


@pytest.mark.parametrize("order", [list(Heat), [1, 2, "3+"], list(pd.interval_range(0, 3)), ["None", "NA", "null"]])
def test_any_objects_can_be_labels(order: list[Any]) -> None:
    X, y = ranked()
    predicted = OrdinalLogistic(order=order).fit(X, [order[rank] for rank in y]).predict(X)
    assert predicted.tolist() == [order[rank] for rank in OrdinalLogistic().fit(X, y).predict(X)]


def test_row_costs_in_a_frame_are_matched_by_label() -> None:
    X, y = ranked()
    costs = pd.DataFrame(np.array([[0, 1, 2], [5, 0, 1], [10, 5, 0]])[y], columns=WORDS)
    model = OrdinalLogistic(order=WORDS, l2=1, folds=0).fit(X, words(y), sample_cost=costs[sorted(WORDS)])
    same = OrdinalLogistic(cost={"under": 5, "over": 1}, l2=1, folds=0).fit(X, y)
    assert_allclose(model.predict_score(X), same.predict_score(X))


@pytest.mark.parametrize(
    ("settings", "extras", "message"),
    [
        ({"l2": -1}, {}, "`l2` must be"),
        ({"l2": []}, {}, "`l2` needs at least one value"),
        ({"l2": [1, 2], "folds": 0}, {}, "a search needs held-out rows.*folds=0"),
        ({"folds": 1}, {}, "`folds` must be"),
        ({"folds": "many"}, {}, "`folds` must be"),
        ({"cost": "huge"}, {}, "`cost` must be"),
        ({"cost": None}, {}, "`cost` must be"),
        ({"cost": np.ones((2, 2))}, {}, "matrix of 3 rows"),
        ({"order": "0,1,2"}, {}, "`order` must list"),
        ({"order": [0, 1, 1, 2]}, {}, "twice"),
        ({"class_weight": {7: 1}, "order": [0, 1, 2]}, {}, '`class_weight` has the label "7"'),
        ({"class_weight": "even"}, {}, "`class_weight` must be"),
        ({"n_jobs": 0}, {}, "`n_jobs` must be"),
        ({"random_state": -1}, {}, "`random_state` must be"),
        ({}, {"sample_weight": [1, 2]}, '"sample_weight" has 2 rows'),
        ({}, {"sample_cost": np.ones((150, 2))}, "`sample_cost` must give each row 3 costs"),
        ({}, {"sample_cost": np.ones(150)}, "`sample_cost` needs a cost for each row and each rank"),
        ({}, {"groups": ["a"] * 150}, "one group.*`groups`"),
    ],
)
def test_bad_arguments_are_named(settings: dict[str, Any], extras: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        OrdinalLogistic(**settings).fit(*ranked(), **extras)


def test_dates_are_no_labels() -> None:
    X, y = ranked()
    with pytest.raises(ValueError, match="holds dates"):
        OrdinalLogistic().fit(X, [datetime.date(2024, 1, 1 + rank) for rank in y])


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame])
def test_short_and_long_frames_are_read_alike(form: Any) -> None:
    X, y = ranked(1500)
    columns = {
        "narrow": X[:, 0].astype(np.float32),
        "site": np.where(X[:, 1] > 0, "north", "south").tolist(),
        "wide": (X[:, 1] * 1e9).astype(np.int64),
        "count": (X[:, 2] * 5e7).astype(np.int32),
        "smoker": X[:, 2] > 0,
    }
    model = OrdinalLogistic(l2=1, folds=0).fit(form(columns), y)
    shuffled = form({"unused": X[:, 0], **dict(reversed(columns.items()))})
    assert_array_equal(model.predict_score(shuffled[:40]), model.predict_score(form(columns))[:40])


def test_headers_that_are_not_strings_are_never_mixed_up(tmp_path: Path) -> None:
    X, y = ranked()
    nested = pd.DataFrame(X, columns=pd.MultiIndex.from_product([["a"], ["sum", "min", "max"]]))
    model = OrdinalLogistic(folds=0).fit(nested, y)
    assert_array_equal(model.predict_score(nested.iloc[:, ::-1]), model.predict_score(nested))
    years = pd.DataFrame(X, columns=[2022, 2023, 2024])
    model.fit(years, y).save(tmp_path / "model.json")
    for each in (model, load(tmp_path / "model.json")):
        assert_array_equal(each.predict_score(years), model.predict_score(X))
        with pytest.raises(ValueError, match="another order"):
            each.predict(years.iloc[:, ::-1])


def test_case_and_spaces_in_a_name_count_only_where_they_tell_columns_apart() -> None:
    X, y = ranked()
    frame = pd.DataFrame(X, columns=["dose", "t", "T"])
    model = OrdinalLogistic(folds=0).fit(frame, y)
    assert_array_equal(model.predict_score(frame.rename(columns={"dose": " Dose"})), model.predict_score(frame))
    with pytest.raises(ValueError, match='needs the column "t"'):
        model.predict(frame.drop(columns="t"))


def test_dates_and_numbers_are_not_taken_for_each_other() -> None:
    frame, y = mixed()
    model = OrdinalLogistic(folds=0).fit(frame, y)
    with pytest.raises(ValueError, match='"seen" held dates in training, but has numbers'):
        model.predict(frame.astype({"seen": "int64"}))
    with pytest.raises(ValueError, match='"visits" held numbers in training, but has dates'):
        model.predict(frame.assign(visits=frame["seen"]))
    assert len(model.predict(frame.assign(seen=np.nan))) == len(frame)


@pytest.mark.parametrize(
    "library", [pa.table, pl.DataFrame, lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)]
)
def test_large_whole_numbers_with_a_null(library: Callable[[Any], Any]) -> None:
    X, y = ranked()
    large = [None, *(2**60 + 1 + int(x * 2**50) for x in X[1:, 0])]
    assert_allclose(scores(library({"at": large}), y), scores(np.array(large, float)[:, None], y))


def test_rows_as_mappings() -> None:
    frame, y = mixed()
    model = OrdinalLogistic(l2=1, folds=0).fit(frame, y)
    expected, records = model.predict_score(frame), frame.to_dict("records")
    for row in (0, 3, 5):
        for one in (records[row], dict(reversed(records[row].items())), frame.iloc[row], [records[row]]):
            assert_allclose(model.predict_score(one), expected[[row]])
    sparing = [{name: cell for name, cell in record.items() if not pd.isna(cell)} for record in records]
    for rows in (records, sparing, frame.to_dict("list")):
        assert_allclose(model.predict_score(rows), expected)
    assert_allclose(scores(records, y), expected)
    with pytest.raises(ValueError, match='needs the column "dose"'):
        model.predict(sparing[3])
    with pytest.raises(ValueError, match="Reshape your data"):
        model.predict(pd.Series([1.0] * 5))


@pytest.mark.parametrize("levels", [["aa", "Aa", "AA"], ["NA", "EU", ""]])
def test_spellings_that_differ_in_the_target_stay_apart(levels: list[str]) -> None:
    y = np.arange(150) % 3
    frame = pd.DataFrame({"x": np.array(levels)[y]})
    with pytest.warns(OrdrankWarning) as notes:
        model = OrdinalLogistic(l2=0.01, folds=0, detect=False).fit(frame, y)
    assert any("differ in the target" in str(note.message) for note in notes)
    assert_array_equal(model.predict(frame), y)
    with pytest.warns(OrdrankWarning) as notes:
        model = Reduction(HistGradientBoostingClassifier(max_iter=20), folds=0, detect=False).fit(frame, y)
    assert_array_equal(model.predict(frame), y)
    assert_array_equal(model.predict({"x": levels[1]}), [1])


def test_declared_levels_are_never_merged() -> None:
    X, y = ranked()
    levels = ["aa", "AA", "NA", "aa "]
    frame = pd.DataFrame({"x": X[:, 0], "gene": pd.Categorical.from_codes(np.arange(len(y)) % 4, levels)})
    model = OrdinalLogistic(l2=1, folds=0).fit(frame, y)
    assert len(set(model.predict_score(pd.DataFrame({"x": 0.0, "gene": levels})))) == len(levels)


def test_typed_columns_keep_to_the_notation_of_training() -> None:
    X, y = ranked()
    times = pd.Series(pd.Timestamp("2024-06-01 12:00:01") + pd.to_timedelta(X[:, 1].round(2), "h"))
    frame = pd.DataFrame({"share": [f"{x:.0%}" for x in X[:, 0]], "at": times.dt.tz_localize("Asia/Tokyo")})
    with pytest.warns(OrdrankWarning, match="is read as numbers"):
        model = OrdinalLogistic(l2=1, folds=0).fit(frame, y)
    with pytest.raises(ValueError, match=r'"share".*percent sign'):
        model.predict(frame.assign(share=85.0))
    with pytest.raises(ValueError, match=r'"at".*have a zone'):
        model.predict(frame.assign(at=times))


def test_a_few_rows_get_the_answers_and_the_notes_that_they_get_among_many():
    frame, y = mixed()
    frame = frame.drop(columns="seen").assign(name=[f"n{at}" for at in range(len(y))])
    for columns in (["dose", "visits"], list(frame)):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", OrdrankWarning)
            model = quick("boost").fit(frame[columns], y)
            assert_array_equal(
                [model.predict_score(frame[columns][at : at + 2]) for at in range(0, 40, 2)],
                model.predict_score(frame[columns])[:40].reshape(-1, 2),
            )
        with pytest.warns(OrdrankWarning, match='missing in 1 row, first in column "dose"'):
            model.predict(frame[columns][3:4])
    with pytest.warns(OrdrankWarning, match="new category"):
        model.predict(frame[:1].assign(site="west"))
