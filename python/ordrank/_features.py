"""X as the engine takes it: a matrix that it borrows, or named columns."""

import sys
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _columns
from ._columns import FEW_ROWS, Cells
from ._engine import PlainRows
from ._types import Array, Data, Floats

Sparse: TypeAlias = tuple[NDArray[np.uintp], NDArray[np.uint32], Floats, int]
Features: TypeAlias = Floats | Sparse | list[Cells] | PlainRows


class Given:
    """The user's X, with its shape checked: a frame (or a structured array), a sparse matrix or an array."""

    def __init__(self, X: Data) -> None:
        self.is_sparse = sparse.issparse(X)
        self.data, headers = (X, None) if self.is_sparse else _frame_or_array(X)
        self.is_frame = headers is not None
        shape = self.data.shape
        if headers is not None and isinstance(self.data, np.ndarray):
            shape = (*shape, len(headers))
        if len(shape) != 2:
            raise ValueError(
                f"X must have rows and columns, but has the shape {shape}. "
                "Reshape your data with X.reshape(-1, 1) for one column, or with X.reshape(1, -1) for one row"
            )
        self.rows, self.width = shape
        if self.width == 0:
            raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
        self.headers: list[Any] = headers or []
        self.names = names_of(self.headers)

    @property
    def numbering(self) -> list[int] | None:
        """The headers, if they are whole numbers."""
        return [int(header) for header in self.headers] if self.is_frame and self.names is None else None

    def column(self, position: int) -> Data:
        if self.is_sparse:
            return self.data.tocsr()[:, [position]].toarray().ravel()
        if _columns.is_pandas(self.data, "DataFrame"):
            return self.data.iloc[:, position]
        if isinstance(self.data, nw.DataFrame):
            return self.data.get_column(self.headers[position]).to_native()
        return self.data[self.headers[position]] if self.is_frame else self.data[:, position]

    def cells(self, names: dict[int, str], categorical: Collection[str] = ()) -> list[Cells]:
        """The columns at some positions, under their `names`. Those in `categorical` become categories."""
        plain = self._plain_numbers([at for at, name in names.items() if name not in categorical])

        def read(at: int, name: str) -> Cells:
            if at in plain:
                return Cells(name, "number", plain[at])
            cells = _columns.read(name, self.column(at), exact=name in categorical)
            return cells.coded() if name in categorical else cells

        return [read(at, name) for at, name in names.items()]

    def _plain_numbers(self, positions: list[int]) -> dict[int, Floats]:
        """Those columns of a short frame that hold plain numbers, fetched together."""
        if not self.is_frame or self.rows > FEW_ROWS:
            return {}
        every = list(range(self.width))
        if _columns.is_pandas(self.data, "DataFrame"):
            types = self.data.dtypes.tolist()
            plain = [at for at in positions if isinstance(types[at], np.dtype) and types[at].kind in "iuf"]
            block = (self.data if plain == every else self.data.take(plain, axis=1)).to_numpy(np.float64)
        elif isinstance(self.data, nw.DataFrame) and self.data.implementation.is_polars():
            frame, polars = self.data.to_native(), sys.modules["polars"]
            # Any mixture of these types converts as each would alone.
            types, simple = frame.dtypes, (polars.Float64, polars.Float32, polars.Int64, polars.Int32)
            plain = [at for at in positions if type(types[at]) in simple]
            block = np.asarray((frame if plain == every else frame[:, plain]).to_numpy(), np.float64)
        else:
            return {}
        return dict(zip(plain, block.T, strict=True))

    def matrix(self) -> Floats | Sparse | None:
        """The values, if they are all numbers and not in a frame."""
        if self.is_frame or self.data.dtype.kind not in "biuf":
            if self.is_sparse:
                raise ValueError(f"Complex data not supported: X has the type {self.data.dtype}")
            return None
        if not self.is_sparse:
            return _packed(self.data, np.float64)
        rows = self.data.tocsr()
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        columns = rows.indices.view(np.uint32) if rows.indices.dtype == np.int32 else rows.indices
        return _packed(rows.indptr, np.uintp), _packed(columns, np.uint32), _packed(rows.data, np.float64), self.width


def names_of(headers: list[Any]) -> list[str] | None:
    """As in scikit-learn, the numbers that pandas gives unnamed columns are no names."""
    return None if all(isinstance(header, int | np.integer) for header in headers) else list(map(str, headers))


def _packed(array: Any, dtype: type) -> Array:
    """The array itself, unless its type or its layout makes a copy necessary."""
    packed: Array = np.ascontiguousarray(array, dtype)
    return packed if packed.flags.aligned else packed.copy()


def _records(X: Data) -> Array | None:
    """One row as a mapping or a named Series, a list of such rows, or a mapping of columns, as a structured array."""
    if _is_row(X) and any(np.ndim(cell) for _, cell in X.items()):
        columns = {name: _columns.listed(cells) if np.ndim(cells) else [cells] for name, cells in X.items()}
    else:
        rows = [X] if _is_row(X) else X
        if not isinstance(rows, list | tuple) or not rows or not all(map(_is_row, rows)):
            return None
        # As in JSON, a row may leave out what it lacks.
        columns = {
            name: [row.get(name) for row in rows] for name in {name: 0 for row in rows for name, _ in row.items()}
        }
    lengths = {len(cells) for cells in columns.values()}
    if len(lengths) != 1:
        raise ValueError("X must map each column's name to one value, or all of them to lists of one length")
    records = np.empty(lengths.pop(), [(str(name), object) for name in columns])
    for field, cells in zip(records.dtype.names or (), columns.values(), strict=True):
        records[field] = np.fromiter(cells, object, len(cells))
    return records


def _is_row(X: Data) -> bool:
    """A Series without names may as well be a column, and scikit-learn demands an error for that."""
    return isinstance(X, Mapping) or (_columns.is_pandas(X, "Series") and X.index.inferred_type == "string")


def _is_text(cells: Data) -> bool:
    """Sentences are one column, as scikit-learn's vectorisers take them."""
    return (
        len(cells) > 0
        and all(isinstance(cell, str) or _columns.is_missing(cell) for cell in cells)
        and any(isinstance(cell, str) for cell in cells)
    )


def _frame_or_array(X: Data) -> tuple[Any, list[Any] | None]:
    if _columns.is_pandas(X, "DataFrame"):
        return X, list(X.columns)
    if (records := _records(X)) is not None:
        return records, list(records.dtype.names or ())
    if _columns.is_pandas(X, "Series") and _is_text(X):
        return _frame_or_array(X.to_frame())
    if not isinstance(X, np.ndarray | list):
        if type(X).__name__ == "RecordBatch":
            X = sys.modules["pyarrow"].Table.from_batches([X])
        frame = nw.from_native(X, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            raise TypeError("X is a lazy frame; collect it first")
        if isinstance(frame, nw.DataFrame):
            return frame, list(frame.columns)
    array = _columns.as_array(X)
    if array.ndim == 1 and _is_text(array):
        return array[:, None], None
    return array, list(array.dtype.names) if array.dtype.names else None
