"""Writes the binary test files with the programs that users write theirs with.

Needs pandas, polars, pyarrow, openpyxl and odfpy.
"""

import datetime
import decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
ORDER = ["low", "mid", "unused", "high"]

table = pd.DataFrame(
    {
        "price": [1234.5, -2.25, None, 18.75],
        "count": [12000, 3, 1500, 7],
        "when": pd.to_datetime(["2024-01-05 00:00", "2024-03-15 12:00", "2024-12-25 00:00", None]),
        "flag": [True, False, True, False],
        "colour": ["red", "blue", "red", None],
        "y": ["high", "low", "mid", "low"],
    }
)

for ending, engine in (("xlsx", "openpyxl"), ("ods", "odf")):
    with pd.ExcelWriter(HERE / f"book.{ending}", engine=engine) as book:
        pd.DataFrame({"About": ["A cover sheet"]}).to_excel(book, sheet_name="Cover", index=False)
        pd.DataFrame({"A title": []}).to_excel(book, sheet_name="Data", index=False)
        # The ods writer counts from the rows that are already there.
        table.to_excel(book, sheet_name="Data", index=False, startrow=2 if ending == "xlsx" else 1, startcol=1)
        typed = pd.DataFrame({"x": ["1,5", "2,25", 1.234], "y": [1, 2, 3]})
        typed.to_excel(book, sheet_name="Typed as text", index=False)

ordered = table.assign(y=pd.Categorical(table["y"], ORDER, ordered=True))
ordered.set_axis([7, 3, 9, 4]).to_parquet(HERE / "pandas.parquet", row_group_size=3)
pl.from_pandas(table).with_columns(pl.col("y").cast(pl.Enum(ORDER))).write_parquet(HERE / "polars.parquet")

types = {
    "decimal": pa.array([decimal.Decimal("-1.25"), decimal.Decimal("300.50")]),
    "unsigned": pa.array([4_000_000_000, 1], pa.uint32()),
    "day": pa.array([datetime.date(1970, 1, 11), datetime.date(1969, 12, 31)]),
    "wait": pa.array([datetime.timedelta(hours=36), None]),
    "half": pa.array([0.5, -2.0], pa.float16()),
    "list": pa.array([[1, 2], []]),
    "id": pa.array([2**62 + 1, 2**62 + 2]),
    "y": pa.array([0.1, 0.2], pa.float32()),
}
pq.write_table(pa.table(types), HERE / "types.parquet", compression="gzip")
pq.write_table(pa.table({"x": [1, 2], "y": [1, 2]}), HERE / "brotli.parquet", compression="brotli")
