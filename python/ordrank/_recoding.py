"""Rows in any container, as an outside classifier saw its training rows."""

import json
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from . import _columns, _engine
from ._columns import Cells, is_pandas, spell
from ._features import Given
from ._layout import Layout
from ._types import Array, Data


@dataclass(frozen=True)
class Column:
    """A column that the classifier gets."""

    position: int
    header: Any
    # How the engine reads and matches its cells; None if they are passed on as they are.
    field: dict[str, Any] | None = None
    # For categories and words: the user's own values, and which of them each of the field's levels is, and then −1.
    values: list[Any] | None = None
    value_of_level: Array | None = None
    # Whether the classifier gets categories, and not words.
    is_categorical: bool = False
    ordered: bool = False

    @classmethod
    def of(cls, position: int, header: Any, cells: Cells, prepares: bool, labels: Cells | None) -> "Column":
        if cells.kind == "number" and not prepares:
            return cls(position, header, {"name": cells.name, "kind": "number"})
        is_words = cells.kind == "text" and len(cells.values) <= max(10, cells.rows / 2)
        if prepares and cells.kind != "category" and not is_words:
            return cls(position, header)
        field = json.loads(_engine.field_of(cells.coded() if prepares else cells, labels))
        if field is None or field["kind"] != "category":
            return cls(position, header, field)
        if cells.kind != "category":
            own = {spell(value).strip(): value for value in cells.values}
            values = [own.get(level, level) for level in field["levels"]]
            return cls(position, header, field, values, np.array([*range(len(values)), -1]), not prepares)
        # Declared categories keep their codes.
        levels = _engine.matched(cells, json.dumps(field), False)
        value_of_level, known = np.full(len(field["levels"]) + 1, -1), ~np.isnan(levels)
        value_of_level[levels[known].astype(np.intp)] = cells.codes[known]
        return cls(position, header, field, cells.values, value_of_level, True, cells.ordered)


@dataclass(frozen=True)
class Recoding:
    """The engine reads and matches the columns as it does for the built-in estimators."""

    layout: Layout
    # The library of the classifier's frames, or "numpy" or "sparse".
    container: str
    # The positions of the columns that it gets; None for all.
    kept: list[int] | None
    # None where it gets a matrix as it is.
    columns: list[Column] | None

    @classmethod
    def of(cls, given: Given, kept: list[int] | None, prepares: bool, labels: Cells | None = None) -> "Recoding":
        """A classifier that `prepares` its input, with transformers of its own, gets words and dates as such."""
        if given.is_frame and isinstance(given.data, np.ndarray):
            raise ValueError("X is a structured array, which classifiers do not take; make it a data frame")
        layout, container = Layout(given.width, given.names, None, given.numbering), _container(given)
        if not given.is_frame and (prepares or given.data.dtype.kind not in "OUST"):
            return cls(layout, container, kept, None)
        columns = []
        for at in range(given.width) if kept is None else kept:
            header, cells = given.headers[at] if given.is_frame else at, _read(layout, given, at, at, prepares)
            column = Column(at, header) if cells is None else Column.of(at, header, cells, prepares, labels)
            columns += [column] if prepares or column.field is not None else []
        if not columns:
            raise ValueError("there are no feature columns to learn from")
        # LightGBM takes categories from pandas alone.
        needs_pandas = not prepares and any(column.is_categorical for column in columns)
        return cls(layout, "pandas" if needs_pandas else container, [column.position for column in columns], columns)

    @property
    def has_categories(self) -> bool:
        return any(column.is_categorical for column in self.columns or ())

    def rows(self, given: Given, estimator: str) -> Given:
        """The rows of `given`, with the columns, the categories and the container of training."""
        wanted = [self.layout.names[at] for at in self.kept or ()] if self.layout.names else []
        positions = self.layout.locate(given, wanted, estimator) or self.kept
        if self.columns is None or positions is None:
            return Given(self._matrix(given, positions))
        made = {each.header: self._values(each, given, at) for each, at in zip(self.columns, positions, strict=True)}
        if self.container == "numpy":
            return Given(np.column_stack(list(made.values())))
        library = import_module(self.container)
        return Given(library.table(made) if self.container == "pyarrow" else library.DataFrame(made))

    def _matrix(self, given: Given, positions: list[int] | None) -> Data:
        matrix = given.data.to_numpy() if given.is_frame else given.data.tocsr() if given.is_sparse else given.data
        matrix = matrix if positions is None else matrix[:, positions]
        # To XGBoost, the zeros that a sparse matrix leaves out are missing values.
        if given.is_sparse == (self.container == "sparse"):
            return matrix
        return matrix.toarray() if given.is_sparse else sparse.csr_matrix(matrix)

    def _values(self, column: Column, given: Given, position: int) -> Data:
        own, is_alike = given.column(position), _container(given) == self.container
        own = own.reset_index(drop=True) if is_pandas(own, "Series") else own
        if column.field is None and is_alike:
            return own
        cells = _read(self.layout, given, column.position, position, column.field is None, column.values is not None)
        if cells is None:
            return _columns.listed(own)
        if column.values is not None:
            return self._categories(column, column.values, cells.coded())
        if column.field is not None and not cells.kind == column.field["kind"] == "number":
            return _engine.matched(cells, json.dumps(column.field), True)
        if cells.kind in ("text", "category"):
            return self._words(_with_gap(cells.values)[np.minimum(cells.codes, len(cells.values))])
        if cells.kind == "date":
            return np.asarray(own, "datetime64[us]")
        return cells.numbers if np.isnan(cells.numbers).any() else cells.numbers.astype(cells.dtype, copy=False)

    def _categories(self, column: Column, values: list[Any], cells: Cells) -> Data:
        levels = _engine.matched(cells, json.dumps(column.field), column.is_categorical)
        codes = np.asarray(column.value_of_level)[np.nan_to_num(levels, nan=-1).astype(np.intp)]
        if not column.is_categorical:
            # The classifier's own encoder decides what a new word means.
            given = _with_gap(cells.values)[np.minimum(cells.codes, len(cells.values))]
            return self._words(np.where(codes < 0, given, _with_gap(values)[codes]))
        library = import_module(self.container)
        if self.container == "pandas":
            return library.Categorical.from_codes(codes, values, column.ordered)
        if self.container == "polars":
            return library.Series(_with_gap(values)[codes].tolist(), dtype=library.Enum(values))
        return library.DictionaryArray.from_arrays(library.array(codes, mask=codes < 0), values, ordered=column.ordered)

    def _words(self, words: Array) -> list[Any]:
        """With the container's own missing value."""
        return [np.nan if word is None and self.container == "pandas" else word for word in words]


def _container(given: Given) -> str:
    if isinstance(given.data, nw.DataFrame):
        return "polars" if given.data.implementation.is_polars() else "pyarrow"
    return "pandas" if is_pandas(given.data, "DataFrame") else "sparse" if given.is_sparse else "numpy"


def _read(
    layout: Layout, given: Given, trained: int, position: int, may_be_anything: bool, exact: bool = False
) -> Cells | None:
    """The column at `position`, under its name in training; None if it holds lists or the like."""
    try:
        return _columns.read(layout.names[trained] if layout.names else f"x{trained}", given.column(position), exact)
    except TypeError:
        if not may_be_anything:
            raise
        return None


def _with_gap(values: list[Any]) -> Array:
    """The last is the value of a missing cell."""
    return np.fromiter([*values, None], object, len(values) + 1)
