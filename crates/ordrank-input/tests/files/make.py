"""Writes the binary test files with the programs that users write theirs with.

Needs pandas, polars, pyarrow, openpyxl, odfpy, pyreadstat and xlwt.
"""

import datetime
import decimal
from pathlib import Path

import numpy as np
import odf.opendocument
import odf.table
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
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

# Times of day that run past midnight, and the spellings of xsd:duration.
shifts = openpyxl.Workbook()
shifts.active.append(["end", "mixed", "day", "y"])
for hours, style, day in ((18, "h:mm", 1), (24, "[h]:mm:ss", 25570), (30, "[h]:mm:ss", 25571)):
    shifts.active.append([hours / 24, hours / 24, day, hours % 4])
    for cell, number_format in zip(shifts.active[shifts.active.max_row], ("h:mm", style, "yyyy-mm-dd"), strict=False):
        cell.number_format = number_format
shifts.save(HERE / "times.xlsx")

sheet = odf.table.Table(name="Times")
for at, time in enumerate(["x", "PT9H0M0S", "PT11M15S", "P1DT12H", "PT36H00M00S", "-PT6H", "PT1350.000S"]):
    row = odf.table.TableRow(parent=sheet)
    first = {"valuetype": "time", "timevalue": time} if at else {"valuetype": "string", "stringvalue": time}
    odf.table.TableCell(parent=row, **first)
    odf.table.TableCell(parent=row, valuetype="string", stringvalue=str(at % 2) if at else "y")
durations = odf.opendocument.OpenDocumentSpreadsheet()
durations.spreadsheet.addElement(sheet)
durations.save(HERE / "times.ods")

# One survey as Stata and SPSS keep it. Each marks the refusals as missing in its own way.
survey = pd.DataFrame(
    {
        "age": [31.0, 99.0, 45.5, 60.0, None],
        "gene": [1, 2, 3, 1, 2],
        "trust": [1, 2, 5, 4, 2],
        "town": ["Zürich", "Lyon", "Lyon", "", "Zürich"],
        "seen": [datetime.date(1970, 1, day) for day in range(2, 7)],
        "y": [3.0, 1.0, 2.0, 1.0, 9.0],
    }
)
labels = {
    "age": {99: "refused"},
    "gene": {1: "aa", 2: "Aa", 3: "NA"},
    "trust": {1: "none", 5: "full"},
    "y": {1: "poor", 2: "fair", 3: "good", 4: "très bon", 8: "not asked", 9: "refused"},
}
for ending, packing in (("sav", {"row_compress": True}), ("zsav", {"compress": True})):
    missing = {"age": [99], "y": [{"lo": 8, "hi": 9}]}
    pyreadstat.write_sav(
        survey, HERE / f"survey.{ending}", variable_value_labels=labels, missing_ranges=missing, **packing
    )
pyreadstat.write_dta(
    survey.astype({"age": object, "y": object}).replace({"age": {99: "a"}, "y": {9: "a"}}),
    HERE / "survey.dta",
    variable_value_labels=labels,
    missing_user_values={"age": ["a"], "y": ["a"]},
)
moments = pd.to_datetime(["1970-01-02 12:00", "1970-04-02 00:00", "1959-12-31 00:00", None, "1970-07-02 00:00"])
formats = {name: name for name in ("tc", "tw", "tm", "tq", "th")}
undeclared = survey.assign(**dict.fromkeys(formats, moments)).drop(columns="seen")
for release, long_texts in ((114, {}), (118, {"convert_strl": ["town"]})):
    options = {"write_index": False, "value_labels": labels, "convert_dates": formats, **long_texts}
    undeclared.to_stata(HERE / f"survey-{release}.dta", version=release, **options)
