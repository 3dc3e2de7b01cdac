"""The columns that a model was trained on, and where they are in new rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._columns import is_pandas
from ._engine import locate
from ._features import Features, Given
from ._notes import warn
from ._types import Data

# Up to here, one Python object for each cell takes less time than a call of pandas for each column.
MOST_PLAIN_ROWS = 32


@dataclass(frozen=True)
class Layout:
    """The columns that a model was given in training."""

    width: int
    # The user's own names, if there were any.
    names: list[str] | None
    # The position and the kind of each column that the model uses, by the engine's name; None for all, as a matrix.
    used: dict[str, tuple[int, str]] | None = None
    # The headers of a frame that had whole numbers for names.
    numbering: list[int] | None = None

    @classmethod
    def of(
        cls, width: int, names: list[str] | None, fields: Sequence[dict[str, Any]], numbering: list[int] | None
    ) -> "Layout":
        positions = {name: at for at, name in enumerate(names or default_names(width if fields else 0))}
        used = {field["name"]: (positions[field["name"]], field["kind"]) for field in fields}
        return cls(width, names, used or None, numbering)

    @property
    def has_text(self) -> bool:
        return any(kind == "text" for _, kind in (self.used or {}).values())

    def locate(self, given: Given, wanted: Collection[str], estimator: str) -> list[int] | None:
        """Where the `wanted` columns are in `given`; None if it is to be matched by position."""
        if self.names is not None and given.names is not None:
            # A column that training left out stands in for no other.
            left_out = set(self.names).difference(wanted)
            return locate(["" if name in left_out else name for name in given.names], list(wanted))
        if given.width != self.width:
            raise ValueError(
                f"X has {given.width} features, but {estimator} is expecting {self.width} features as input"
            )
        own, found = self.numbering, given.numbering
        if own is not None and found is not None and own != found and sorted(own) == sorted(found):
            raise ValueError(
                "X has the columns of training in another order, and whole numbers as headers are matched by position; "
                "put them in the order of training, or make the headers strings before you fit"
            )
        if self.names is not None:
            warn(f"X has no column names, but {estimator} was fitted with them; its columns are matched by position")
        return None

    def few_cells(self, X: Data) -> list[Any] | None:
        """The model's cells, row after row, if X is a short pandas frame with just the columns of training."""
        if not is_pandas(X, "DataFrame") or self.used is None or len(X) > MOST_PLAIN_ROWS:
            return None
        if np.asarray(X.columns).tolist() != self.names:
            return None
        cells = X.to_numpy()
        if cells.dtype.kind not in "biufO":
            return None
        if len(self.used) < self.width:
            cells = cells[:, [at for at, _ in self.used.values()]]
        return list(cells.ravel().tolist())

    def features(self, X: Data, estimator: str) -> Features:
        """New rows, with the model's columns in its order."""
        given = Given(X)
        located = self.locate(given, self.used or (), estimator)
        uses_all = self.used is None or len(self.used) == self.width
        if uses_all and (matrix := given.matrix()) is not None:
            return matrix
        used = self.used or {name: (at, "number") for at, name in enumerate(default_names(self.width))}
        categorical = {name for name, (_, kind) in used.items() if kind in ("category", "text")}
        positions = located or [at for at, _ in used.values()]
        columns = given.cells(dict(zip(positions, used, strict=True)), categorical)
        # An array has no type for dates but their days since 1970.
        dates = () if given.is_frame else {name for name, (_, kind) in used.items() if kind == "date"}
        return [
            replace(each, kind="date") if each.name in dates and each.kind == "number" else each for each in columns
        ]


def default_names(width: int) -> list[str]:
    return [f"x{at}" for at in range(width)]
