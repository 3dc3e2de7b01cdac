"""The training range of the numbers that an outside classifier gets. The engine keeps that of its own learners."""

from dataclasses import dataclass

import numpy as np

from . import _engine
from ._columns import Cells
from ._features import Features, Given
from ._outline import observed
from ._recoding import Recoding


@dataclass(frozen=True)
class Ranges:
    # The user's name for each column of numbers, by its position in the classifier's rows; None for a plain matrix.
    names: dict[int, str] | None
    # In the engine's JSON.
    saved: str

    @classmethod
    def of(cls, rows: Given, recoding: Recoding) -> "Ranges":
        if rows.is_sparse or (recoding.kept is None and rows.matrix() is not None):
            return cls(None, _engine.ranges_of(observed(rows)))
        own, names = recoding.layout.names, {}
        for at, position in enumerate(recoding.kept or range(rows.width)):
            field = recoding.columns[at].field if recoding.columns else None
            name = own[position] if own and len(set(own)) == len(own) else f"x{position}"
            if (field is None or field["kind"] == "number") and _numbers(rows, at, name) is not None:
                names[at] = name
        return cls(names, _engine.ranges_of(_columns(rows, names)) if names else "[]")

    def check(self, rows: Given) -> None:
        """Warn of rows that lie far outside."""
        if self.saved != "[]" and rows.rows:
            _engine.note_far_rows(self.saved, observed(rows) if self.names is None else _columns(rows, self.names))


def _numbers(rows: Given, at: int, name: str) -> Cells | None:
    try:
        (cells,) = rows.cells({at: name})
    except (TypeError, ValueError):
        return None
    numbers = np.where(np.isinf(cells.numbers), np.nan, cells.numbers)
    return Cells(name, "number", numbers) if cells.kind == "number" else None


def _columns(rows: Given, names: dict[int, str]) -> Features:
    return [_numbers(rows, at, name) or Cells(name, "number", np.full(rows.rows, np.nan)) for at, name in names.items()]
