"""Effects as the shap package's plots take them."""

from typing import Any

import numpy as np

from . import _columns
from ._columns import NO_LEVEL
from ._extras import extra
from ._features import Given
from ._types import Array, Floats


def explanation(columns: list[str], baseline: float, effects: Floats, cells: tuple[Given, list[int]] | None) -> Any:
    """`cells` are the rows that were explained, and where each of `columns` is in them."""
    data = shown = None
    if cells is not None:
        given, positions = cells
        read = [_column(given, at, name) for at, name in zip(positions, columns, strict=True)]
        data, shown = (np.column_stack(side) for side in zip(*read, strict=True))
    return extra("shap", "`to_shap`").Explanation(
        effects, np.full(len(effects), baseline), data, shown, feature_names=list(columns)
    )


def _column(given: Given, at: int, name: str) -> tuple[Floats, Array]:
    """A column as numbers, which place and colour its points, and as what is written beside them."""
    cells = _columns.read(name, given.column(at))
    if cells.kind == "date":
        days = np.floor(cells.numbers).astype("timedelta64[D]") + np.datetime64(0, "D")
        return cells.numbers, days.astype(str).astype(object)
    if cells.kind not in ("text", "category"):
        return cells.numbers, cells.numbers.astype(object)
    words = np.array([*cells.levels, "missing"], object)
    return np.where(cells.codes == NO_LEVEL, np.nan, cells.codes), words[np.minimum(cells.codes, len(cells.levels))]
