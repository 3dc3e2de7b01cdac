"""Writes the binary test files with the programs that users write theirs with.

Needs pandas, polars, pyarrow, openpyxl, odfpy and xlwt.
"""

import datetime
import decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xlwt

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
        wards = pd.DataFrame({"ward": ["A", None, "B", None], "y": [1, 2, 1, 2]})
        wards.to_excel(book, sheet_name="Merged", index=False)
        if ending == "xlsx":
            book.sheets["Merged"].merge_cells("A2:A3")
        else:
            book.sheets["Merged"].childNodes[1].firstChild.setAttribute("numberrowsspanned", 2)

# pandas no longer writes xls, so the xlsx file is copied.
old = xlwt.Workbook()
for sheet in openpyxl.load_workbook(HERE / "book.xlsx"):
    copy = old.add_sheet(sheet.title)
    for cell in (cell for row in sheet for cell in row if cell.value is not None):
        style = xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm" if cell.is_date else "General")
        copy.write(cell.row - 1, cell.column - 1, cell.value, style)
    for area in sheet.merged_cells.ranges:
        copy.merge(area.min_row - 1, area.max_row - 1, area.min_col - 1, area.max_col - 1)
old.save(HERE / "book.xls")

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

# Small files that stand for huge tables.
far_apart = xlwt.Workbook()
corners = far_apart.add_sheet("Corners")
corners.write(0, 0, "y")
corners.write(65535, 255, 1)
far_apart.save(HERE / "far-apart.xls")


def write_packed(name: str, x: pa.Array) -> None:
    frame = pa.table({"x": x, "y": np.ones(len(x), np.int8)})
    whole = {"row_group_size": len(x), "max_rows_per_page": len(x), "data_page_size": 1 << 30}
    pq.write_table(frame, HERE / f"{name}.parquet", compression="zstd", store_schema=False, **whole)


write_packed("many-rows", pa.array(np.zeros(50_000_000, np.int8)))
write_packed("large-page", pa.array(["a" * 500_000_000]))
write_packed("large-cell", pa.array(["a" * 2_000_000]))
write_packed("repeated-text", pa.DictionaryArray.from_arrays(np.zeros(1_000_000, np.int8), ["a" * 1_000_000]))
