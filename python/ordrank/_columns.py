"""One column of NumPy, pandas, polars or Arrow, as the engine takes it."""

import datetime
import enum
import math
import numbers
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from ._types import Array, Data, Floats

NO_LEVEL = 2**32 - 1
# Whole numbers up to here are exact as floats.
EXACT = 2**53
# Up to here, each call of a frame library takes longer than the work that it saves.
FEW_ROWS = 1000
OBJECTS = np.dtype(object)
NO_NUMBERS, NO_CODES, NO_OFFSETS = np.empty(0), np.empty(0, np.uint32), np.empty(0, np.int32)


@dataclass(frozen=True)
class Cells:
    """`numbers`, or else distinct `values` with a code for each row."""

    name: str
    kind: str
    numbers: Floats = field(default_factory=lambda: NO_NUMBERS)
    values: list[Any] = field(default_factory=list)
    codes: NDArray[np.uint32] = field(default_factory=lambda: NO_CODES)
    # Whether the user has declared that `values` are in order.
    ordered: bool = False
    # The NumPy type that the cells had, or would have without their missing values.
    dtype: np.dtype[Any] = OBJECTS
    # Whether dates are in a known time zone; None for anything else, and for plain days.
    zoned: bool | None = None
    # For dates in a zone, the seconds by which each is ahead of UTC.
    utc_offsets: NDArray[np.int32] = field(default_factory=lambda: NO_OFFSETS)
    # For a feature in training: its levels, lowest first, and the user's codes for a missing value.
    order: list[str] | None = None
    missing: Sequence[str] = ()

    def __post_init__(self) -> None:
        # An array that came over a network may start at any address, and the engine cannot read it there.
        if not self.numbers.flags.aligned:
            object.__setattr__(self, "numbers", self.numbers.copy())

    @property
    def levels(self) -> list[str]:
        return [spell(value) for value in self.values]

    @property
    def rows(self) -> int:
        return max(len(self.numbers), len(self.codes))

    def coded(self) -> "Cells":
        """The same cells as categories."""
        if self.kind in ("text", "category"):
            return replace(self, kind="category")
        present = ~np.isnan(self.numbers)
        codes = np.full(self.rows, NO_LEVEL, np.uint32)
        distinct, codes[present] = np.unique(self.numbers[present], return_inverse=True)
        values = list(distinct if self.kind == "date" else distinct.astype(self.dtype))
        return Cells(self.name, "category", values=values, codes=codes, dtype=self.dtype)


def spell(value: Any) -> str:
    """A label, a category or a parameter as a file would have it."""
    if isinstance(value, enum.Enum):
        return spell(value.value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return str(value + 0).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def listed(values: Data) -> list[Any]:
    return list(values.to_pylist() if hasattr(values, "to_pylist") else values)


def is_pandas(data: Data, *types: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, tuple(getattr(pandas, name) for name in types))


def read(name: str, column: Data, exact: bool = False) -> Cells:
    """The cells of any one-dimensional data. With `exact`, whole numbers too large for floats become categories."""
    if is_pandas(column, "Series", "Index", "Categorical") or is_pandas(getattr(column, "dtype", 0), "ArrowDtype"):
        return _of_pandas(name, sys.modules["pandas"].Series(column, copy=False), exact)
    if not isinstance(column, np.ndarray):
        if type(column).__module__.startswith("pyarrow") and not hasattr(column, "chunks"):
            column = sys.modules["pyarrow"].chunked_array([column])
        series = nw.from_native(column, series_only=True, pass_through=True)
        if isinstance(series, nw.Series):
            return _of_series(name, series, exact)
    return _of_array(name, as_array(column), exact)


def as_array(data: Data) -> Array:
    array = np.asanyarray(data)
    if isinstance(array, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(array), np.array(None), array.data) if np.ma.is_masked(array) else array.data
    # NumPy would turn the numbers and the missing values in a list of words into words.
    return np.array(data, object) if isinstance(data, list | tuple) and array.dtype.kind in "US" else np.asarray(array)


def _of_array(name: str, array: Array, exact: bool) -> Cells:
    kind, dtype = array.dtype.kind, array.dtype
    if array.ndim != 1:
        raise ValueError(f"{name!r} must have one value for each row, but has the shape {array.shape}")
    if kind == "c":
        raise ValueError(f"Complex data not supported: {name!r} holds complex numbers")
    if kind in "Mm":
        span = array - np.datetime64(0, "D") if kind == "M" else array
        days, zoned = span / np.timedelta64(1, "D"), False if kind == "M" else None
        return Cells(name, "date" if kind == "M" else "number", days, dtype=np.dtype(float), zoned=zoned)
    if kind in "biuf" and not (exact and kind in "iu" and _too_large(array)):
        return Cells(name, "boolean" if kind == "b" else "number", np.asarray(array, np.float64), dtype=dtype)
    cells, known = array.tolist(), dict[Any, int]()
    if _has_zones(cells):
        return _of_objects(name, cells, np.arange(len(cells)), exact)
    try:
        codes = np.fromiter((known.setdefault(cell, len(known)) for cell in cells), np.uint32, len(cells))
    except TypeError as error:
        raise _unusable(name, error) from None
    found = _of_objects(name, list(known), codes, exact)
    return found if kind == "O" else replace(found, dtype=dtype)


def _has_zones(cells: Iterable[Any]) -> bool:
    """Times of one instant are equal though their local hours differ, so they must not be merged."""
    return getattr(next((cell for cell in cells if not is_missing(cell)), None), "tzinfo", None) is not None


def _too_large(whole: Any) -> bool:
    return len(whole) > 0 and max(int(whole.max()), -int(whole.min())) > EXACT


def _unusable(name: str, why: object) -> TypeError:
    return TypeError(f"each argument must be a string, a number, a truth value or a date, but in {name!r}: {why}")


def is_missing(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    if isinstance(value, np.datetime64):
        return bool(np.isnat(value))
    return isinstance(value, float | np.floating | Decimal) and math.isnan(value)


def _of_objects(name: str, values: list[Any], codes: Array, exact: bool) -> Cells:
    """Cells from distinct Python objects, whose common type decides the kind. A negative code is missing."""
    present = [code for code, value in enumerate(values) if not is_missing(value)]
    recoded = np.full(len(values) + 1, -1)
    recoded[present] = np.arange(len(present))
    values, codes = [values[code] for code in present], recoded[codes]
    types = {type(value) for value in values}
    if all(issubclass(kind, datetime.date | np.datetime64) for kind in types) and types:
        distinct = _of_array(name, np.array([_in_utc(value) for value in values], "datetime64[us]"), exact)
        zones = {getattr(value, "tzinfo", None) is not None for value in values if isinstance(value, datetime.datetime)}
        if len(zones) > 1:
            raise ValueError(f"only some times in {name!r} have a time zone; give a zone to all or to none")
        distinct = replace(distinct, zoned=True in zones)
        if distinct.zoned:
            ahead = [
                (getattr(value, "utcoffset", type(None))() or datetime.timedelta()).total_seconds() for value in values
            ]
            distinct = replace(distinct, utc_offsets=np.array([*ahead, 0], np.int32)[codes])
    elif all(issubclass(kind, numbers.Number | np.bool_) and not issubclass(kind, enum.Enum) for kind in types):
        typed = np.array([_of_decimal(value, exact) if isinstance(value, Decimal) else value for value in values])
        if typed.dtype == object or (exact and typed.dtype.kind in "iu" and _too_large(typed)):
            return Cells(name, "text", values=values, codes=codes.astype(np.uint32), dtype=typed.dtype)
        distinct = _of_array(name, typed, exact)
    else:
        return Cells(name, "text", values=values, codes=codes.astype(np.uint32))
    return replace(distinct, numbers=np.append(distinct.numbers, np.nan)[codes])


def _of_decimal(value: Decimal, exact: bool) -> float:
    """As an identifier, a long whole decimal keeps its digits."""
    return int(value) if exact and value.is_finite() and abs(value) > EXACT and value == int(value) else float(value)


def _in_utc(moment: Any) -> Any:
    return moment.astimezone(datetime.UTC).replace(tzinfo=None) if getattr(moment, "tzinfo", None) else moment


def _zoned(name: str, in_utc: Array, local: Array) -> Cells:
    ahead = np.nan_to_num((local - in_utc) / np.timedelta64(1, "s"))
    return replace(_of_array(name, in_utc, False), zoned=True, utc_offsets=ahead.astype(np.int32))


def _categories(name: str, values: list[Any], codes: Array, ordered: bool) -> Cells:
    dtype = np.array(values).dtype if all(type(value) in (bool, int, float) for value in values) else np.dtype(object)
    return Cells(name, "category", values=values, codes=codes.astype(np.uint32), ordered=ordered, dtype=dtype)


def _of_pandas(name: str, series: Any, exact: bool) -> Cells:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _of_array(name, series.to_numpy(), exact)
    if is_pandas(dtype, "CategoricalDtype"):
        return _categories(name, dtype.categories.tolist(), series.array.codes, dtype.ordered)
    if is_pandas(dtype, "ArrowDtype"):
        return read(name, series.array.__arrow_array__(), exact)
    if is_pandas(dtype, "DatetimeTZDtype"):
        return _zoned(name, series.dt.tz_convert(None).to_numpy(), series.dt.tz_localize(None).to_numpy())
    if is_pandas(dtype, "PeriodDtype"):
        return _of_array(name, series.dt.start_time.to_numpy(), exact)
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype") and not (exact and dtype.kind in "iu"):
        numbers = series.to_numpy(np.float64, na_value=np.nan)
        return Cells(name, "boolean" if dtype.kind == "b" else "number", numbers, dtype=dtype.numpy_dtype)
    if is_pandas(dtype, "SparseDtype") or (dtype == OBJECTS and _has_zones(series)):
        return _of_array(name, np.asarray(series), exact)
    try:
        codes, values = series.factorize()
    except TypeError as error:
        raise _unusable(name, error) from None
    return _of_objects(name, values.tolist(), codes, exact)


def _of_series(name: str, series: nw.Series[Any], exact: bool) -> Cells:
    dtype = series.dtype
    if dtype.is_nested():
        raise _unusable(name, f"the type is {dtype}")
    if dtype == nw.Date or dtype == nw.Datetime or dtype == nw.Duration:
        if getattr(dtype, "time_zone", None):
            return _zoned(name, series.to_numpy(), series.dt.replace_time_zone(None).to_numpy())
        return _of_array(name, series.to_numpy(), exact)
    if dtype.is_numeric() and not dtype.is_decimal() and series.null_count() == 0:
        return _of_array(name, series.to_numpy(), exact)
    if dtype.is_numeric() and not (exact and (dtype.is_integer() or dtype.is_decimal())):
        like = np.dtype(float) if dtype.is_decimal() else series.drop_nulls().head(1).to_numpy().dtype
        # Arrow refuses to round a large whole number unless it is told to.
        if series.implementation.is_pyarrow():
            return Cells(name, "number", series.to_native().cast("float64", safe=False).to_numpy(), dtype=like)
        return Cells(name, "number", series.cast(nw.Float64).to_numpy(), dtype=like)
    native, categorical = series.to_native(), dtype == nw.Categorical or dtype == nw.Enum
    if series.implementation.is_pyarrow() and (categorical or dtype == nw.String):
        encoded = (native.unify_dictionaries() if categorical else native.dictionary_encode()).combine_chunks()
        values, codes = encoded.dictionary.to_pylist(), encoded.indices.cast("int64").fill_null(-1).to_numpy()
    elif categorical or (dtype == nw.String and len(series) > FEW_ROWS):
        text = series.cast(nw.String)
        values = list(dtype.categories) if isinstance(dtype, nw.Enum) else text.drop_nulls().unique().to_list()
        coded = text.replace_strict(values, list(range(len(values))), return_dtype=nw.Int64) if values else None
        codes = np.full(len(text), -1) if coded is None else coded.fill_null(-1).to_numpy()
    else:
        return _of_array(name, np.fromiter(series.to_list(), object, len(series)), exact)
    if categorical:
        # Only an Enum declares an order in polars.
        ordered = dtype == nw.Enum if series.implementation.is_polars() else nw.is_ordered_categorical(series)
        return _categories(name, values, codes, ordered)
    return _of_objects(name, values, codes, exact)
