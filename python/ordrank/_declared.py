"""What the user has said of the columns of X, and X for training accordingly."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _columns, _engine
from ._columns import NO_LEVEL, Cells, spell
from ._features import Features, Given
from ._layout import default_names
from ._settings import is_whole


@dataclass(frozen=True)
class Declared:
    """Columns are known by the engine's names."""

    identifiers: set[str]
    text: set[str]
    ordered: dict[str, list[str]]
    missing: list[str]

    @classmethod
    def of(cls, given: Given, identifiers: set[str], text: Any, ordered: Any, missing: Any) -> "Declared":
        if ordered is not None and not hasattr(ordered, "items"):
            raise ValueError(
                f"`ordered` must map columns to their levels, like {{'size': ['S', 'M', 'L']}}: {ordered!r}"
            )
        orders = {_name(given, "ordered", column): spelt(levels) for column, levels in (ordered or {}).items()}
        texts = {_name(given, "text", column) for column in _items(text)}
        if both := texts & orders.keys():
            raise ValueError(f"column {min(both)!r} is in both `text` and `ordered`; keep one")
        return cls(identifiers, texts, orders, spelt(missing))

    @property
    def coded(self) -> set[str]:
        """The columns whose cells are words, whatever their type."""
        return self.identifiers | self.text | self.ordered.keys()

    def features(self, given: Given) -> Features:
        """All the columns of `given`."""
        if not (self.coded or self.missing) and (matrix := given.matrix()) is not None:
            return matrix
        if given.is_sparse and self.missing:
            raise ValueError("`missing` does not apply to a sparse matrix; store NaN for a missing value")
        names = given.names or default_names(given.width)
        _engine.locate(names, names)  # refuses two columns of one name
        return [self._applied(cells) for cells in given.cells(dict(enumerate(names)), self.coded)]

    def _applied(self, cells: Cells) -> Cells:
        if cells.name in self.identifiers or cells.name in self.text:
            cells = replace(cells, kind="identifiers" if cells.name in self.identifiers else "free text")
        elif cells.name in self.ordered:
            cells = replace(cells, kind="text", order=self.ordered[cells.name])
        elif cells.ordered:
            cells = replace(cells, order=cells.levels)
        return replace(cells, missing=self.missing) if self.missing else cells


def spelt(values: Any) -> list[str]:
    return [spell(value) for value in _items(values)]


def unlabelled(y: Cells, missing: Any, order: Any) -> Cells:
    """`y` without the labels that are codes for a missing value, unless they are in `order`."""
    if not (codes := spelt(missing)):
        return y
    coded, ranks = y.coded(), spelt(order)
    is_code, is_rank = (np.array(_engine.are_among(coded.levels, among), bool) for among in (codes, ranks))
    is_kept = is_rank | ~is_code
    recoded = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, NO_LEVEL), NO_LEVEL).astype(np.uint32)
    rows = recoded[np.minimum(coded.codes, len(is_kept))]
    if len(y.numbers):
        return replace(y, numbers=np.where(rows == NO_LEVEL, np.nan, y.numbers))
    return replace(y, values=[value for value, kept in zip(y.values, is_kept, strict=True) if kept], codes=rows)


def _items(values: Any) -> list[Any]:
    """A list may be given as its one item."""
    is_one = isinstance(values, str | bytes) or not hasattr(values, "__iter__")
    return [] if values is None else [values] if is_one else _columns.listed(values)


def _name(given: Given, argument: str, column: Any) -> str:
    """The name of a column that is given by its header or its position."""
    names = given.names or default_names(given.width)
    if column in given.headers:
        return names[given.headers.index(column)]
    if is_whole(column) and -given.width <= column < given.width:
        return str(names[column])
    if column not in names:
        raise ValueError(f"`{argument}` names the column {column!r}, which X lacks; its columns are {names[:20]}")
    return str(column)
