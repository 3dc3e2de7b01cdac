"""Files that pandas, polars and Arrow write, read by the command. Each agrees with the frame that it came from."""

import csv
import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose
from support import WORDS, mixed, ranked

import ordrank
from ordrank import _engine

X, Y = ranked()
pytestmark = pytest.mark.filterwarnings("ignore:a value is missing")


@pytest.fixture(autouse=True)
def scratch(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def command(words: str) -> int:
    return _engine.command(["ordrank", *words.split()])


def train(path: str, options: str = "") -> int:
    return command(f"train {path} --target y --learner logistic --set l2=1 --folds 0 -o model.json {options}")


def predicted(path: str, options: str = "--score") -> dict[str, list[str]]:
    assert command(f"predict model.json {path} -o out.csv {options}") == 0
    with open("out.csv", newline="") as file:
        return {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}


def scores(path: str) -> list[float]:
    return list(map(float, predicted(path)["score"]))


def labels() -> list[str]:
    return list(map(str, ordrank.load("model.json").order_))


def test_a_declared_order_of_numbers_holds() -> None:
    order = ["2", "0", "1"]
    pl.DataFrame({"x": X[:, 0], "y": pl.Series(Y.astype(str), dtype=pl.Enum(order))}).write_parquet("polars")
    pd.DataFrame({"x": X[:, 0], "y": pd.Categorical(Y.astype(str), order, ordered=True)}).to_parquet("pandas")
    for path in ("polars", "pandas"):
        assert (train(path), labels()) == (0, order)


def test_the_arrow_schema_outranks_pandas_note(capfd: pytest.CaptureFixture[str]) -> None:
    table = pa.Table.from_pandas(pd.DataFrame({"x": X[:, 0], "y": pd.Categorical.from_codes(Y, WORDS, ordered=True)}))
    pq.write_table(table.set_column(1, "y", table["y"].cast(pa.string())), "cast")
    assert train("cast") == 2
    assert "--order" in capfd.readouterr().err


def test_decimals_and_microseconds_keep_their_digits() -> None:
    rows = range(len(Y))
    columns = {
        "id": pa.array([Decimal(10**18 + row % 3) for row in rows], pa.decimal128(38, 0)),
        "price": pa.array([Decimal(row * 7919 - 9000) / 100_000 for row in rows], pa.decimal128(38, 18)),
        "at": pa.array([datetime.datetime(2024, 1, 31, microsecond=row % 4) for row in rows]),
        "utc": pa.array([1_700_000_000_000_000_001 + row for row in rows], pa.timestamp("ns", "UTC")),
    }
    pq.write_table(pa.table({**columns, "x": X[:, 0], "y": Y}), "exact")
    assert train("exact", "--features x,id,at --categorical id,at") == 0
    assert len(ordrank.load("model.json").coef_names_) == 1 + 3 + 4
    kept = predicted("exact", "--keep id,price,at,utc")
    for name, read in {"id": Decimal, "price": Decimal, "at": pd.Timestamp, "utc": pd.Timestamp}.items():
        assert list(map(read, kept[name])) == columns[name].to_pylist()


@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-FEB", "M", "2M", "W", "W-WED", "D", "h", "15min", "ms"])
def test_a_period_is_the_date_on_which_it_starts(frequency: str) -> None:
    periods = pd.period_range("1969-11-20", periods=len(Y), freq=frequency)
    pd.DataFrame({"period": periods, "x": X[:, 0], "y": Y}).to_parquet("periods")
    assert train("periods", "--features x") == 0
    assert list(map(pd.Timestamp, predicted("periods", "--keep period")["period"])) == list(periods.start_time)


def test_timestamps_with_and_without_a_zone_meet_only_by_an_option(capfd: pytest.CaptureFixture[str]) -> None:
    local = pd.DataFrame({"at": pd.Timestamp("2024-06-01 12:00:01") + pd.to_timedelta(Y, "h"), "y": Y})
    local.to_parquet("local")
    local.assign(at=local["at"].dt.tz_localize("Asia/Tokyo")).to_parquet("zoned")
    assert train("zoned") == 0
    assert command("predict model.json local") == 2
    assert "--time-zone" in capfd.readouterr().err
    assert predicted("local", "--score --time-zone Asia/Tokyo") == predicted("zoned")


def test_a_folder_of_parts_is_one_table(capfd: pytest.CaptureFixture[str]) -> None:
    frame = pd.DataFrame({"x": X[:, 0], "y": pd.Categorical.from_codes(Y, WORDS, ordered=True)})
    Path("parts").mkdir()
    for part in range(16):
        frame[10 * part : 10 * part + 10].to_parquet(f"parts/part.{part}.parquet")
    for other in ("_SUCCESS", ".part.0.parquet.crc"):
        Path("parts", other).touch()
    frame.to_parquet("whole")
    assert (train("parts"), labels()) == (0, WORDS)
    assert scores("parts") == scores("whole")
    frame[:10].assign(x=[1.0] * 9 + [np.inf]).to_parquet("parts/part.2.parquet")
    assert train("parts") == 2
    assert "row 10 of part.2.parquet" in capfd.readouterr().err
    for bad in (b"", b"PAR1 and no more", frame.assign(z=1).to_parquet()):
        Path("parts/part.2.parquet").write_bytes(bad)
        assert train("parts") == 2
        assert "part.2.parquet" in capfd.readouterr().err


def test_partition_folders_give_columns() -> None:
    places = np.array(["New York", "a/b=c", None])[np.arange(len(Y)) % 3]
    frame = pd.DataFrame({"row": range(len(Y)), "x": X[:, 0], "place": places, "y": Y})
    pq.write_to_dataset(pa.table(frame), "hive", partition_cols=["y", "place"])
    assert train("hive", "--features x,place") == 0
    kept = pd.DataFrame(predicted("hive", "--keep row,place,y")).astype({"row": int, "y": int}).sort_values("row")
    assert kept[["place", "y"]].to_numpy().tolist() == frame[["place", "y"]].fillna("").to_numpy().tolist()


@pytest.mark.parametrize("form", ["jsonl", "dta", "parquet"])
def test_each_format_gives_the_model_of_its_frame(form: str) -> None:
    frame, y = mixed()
    writers: dict[str, Any] = {
        "jsonl": lambda table: table.to_json("table", orient="records", lines=True, date_format="iso"),
        "dta": lambda table: table.fillna({"site": ""}).to_stata("table", write_index=False, version=118),
        "parquet": lambda table: table.to_parquet("table"),
    }
    writers[form](frame.assign(y=y))
    assert train("table") == 0
    assert_allclose(
        scores("table"), ordrank.OrdinalLogistic(l2=1, folds=0).fit(frame, y).predict_score(frame), atol=1e-6
    )


def test_a_cost_matrix_has_the_encoding_of_the_data() -> None:
    order = ["kühl", "lau", "heiß"]
    pd.DataFrame({"x": X[:, 0], "y": np.array(order)[Y]}).to_csv("table", index=False, encoding="cp1252")
    pd.DataFrame([[0, 1, 2], [5, 0, 1], [10, 5, 0]], order, order).to_csv("cost.csv", encoding="cp1252")
    assert train("table", f"--order {','.join(order)} --cost cost.csv --encoding windows-1252") == 0
    assert labels() == order
