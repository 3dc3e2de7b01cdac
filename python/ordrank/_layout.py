"""The columns that a model was trained on, and where they are in new rows."""

import difflib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._columns import Cells
from ._engine import fold
from ._features import Features, Given
from ._notes import warn
from ._types import Data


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
        positions = {name: at for at, name in enumerate(names or _default_names(width if fields else 0))}
        used = {field["name"]: (positions[field["name"]], field["kind"]) for field in fields}
        return cls(width, names, used or None, numbering)

    def locate(self, given: Given, wanted: Collection[str], estimator: str) -> list[int] | None:
        """Where the `wanted` columns are in `given`; None if it is to be matched by position."""
        if self.names is not None and given.names is not None:
            return _positions(given.names, wanted, self.names)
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

    def features(self, X: Data, estimator: str) -> Features:
        """New rows, with the model's columns in its order."""
        given = Given(X)
        located = self.locate(given, self.used or (), estimator)
        uses_all = self.used is None or len(self.used) == self.width
        if uses_all and (matrix := given.matrix()) is not None:
            return matrix
        used = self.used or {name: (at, "number") for at, name in enumerate(_default_names(self.width))}
        categorical = {name for name, (_, kind) in used.items() if kind == "category"}
        positions = located or [at for at, _ in used.values()]
        columns = given.cells(dict(zip(positions, used, strict=True)), categorical)
        if given.is_frame:
            for cells in columns:
                _refuse_dates_for_numbers(cells, used[cells.name][1])
        return columns


def for_training(given: Given, identifiers: Collection[str]) -> Features:
    """All the columns of `given`. Those named in `identifiers` become categories."""
    if not identifiers and (matrix := given.matrix()) is not None:
        return matrix
    names = given.names or _default_names(given.width)
    _refuse_twins(names)
    columns = given.cells(dict(enumerate(names)), identifiers)
    return [replace(cells, kind="identifiers") if cells.name in identifiers else cells for cells in columns]


def _positions(names: list[str], wanted: Collection[str], trained: list[str]) -> list[int]:
    """Where each of `wanted` is among `names`. As in a file, case and outer spaces count only if they must."""
    _refuse_twins([name for name in names if name in wanted])
    positions = {name: at for at, name in enumerate(names)}
    for name in wanted:
        if name not in positions:
            others = [other for other in names if other not in trained]
            alike = [other for other in others if fold(other) == fold(name)]
            if len(alike) != 1 or sum(fold(other) == fold(name) for other in trained) > 1:
                near = difflib.get_close_matches(name, others, 1) or alike
                hint = f"; did you mean {near[0]!r}?" if near else ""
                raise ValueError(f"the model needs the column {name!r}, which X lacks{hint}")
            positions[name] = positions[alike[0]]
    return [positions[name] for name in wanted]


def _refuse_dates_for_numbers(cells: Cells, trained: str) -> None:
    """The engine counts dates in days, and so would take either for the other."""
    if trained != cells.kind and {trained, cells.kind} == {"date", "number"} and not np.isnan(cells.numbers).all():
        raise ValueError(f"column {cells.name!r} held {trained}s in training, but has {cells.kind}s; convert it")


def _default_names(width: int) -> list[str]:
    return [f"x{at}" for at in range(width)]


def _refuse_twins(names: list[str]) -> None:
    if len(set(names)) < len(names):
        raise ValueError(f"two columns of X are named {Counter(names).most_common(1)[0][0]!r}; rename one of them")
