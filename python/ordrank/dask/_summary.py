"""What all partitions must agree on: the scale, the weights of its ranks, and the categories of each column."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .. import _engine, _labels
from .._columns import Cells, spell
from .._features import Given
from .._notes import warn
from .._recoding import Recoding
from .._settings import Settings
from .._targets import Targets, targets
from .._types import Data, Floats, Order
from ._partitions import Rows, blaming

# A target with more labels is a measurement, and listing them would bring a whole column to the client.
MOST_LABELS = 10_000
# A column with more distinct words is free text or an identifier.
MOST_WORDS = 10_000
# So many rows stand in for a label at most. A rarer label keeps its count, which the engine's notes mention.
STAND_INS = 100


@dataclass(frozen=True)
class Tally:
    """A partition in brief."""

    rows: int
    # Each label, with its number of rows and their summed weight.
    labels: Any
    categories: dict[Any, Any]


def tally(part: Rows, number: int) -> Tally:
    with blaming(number):
        if part.y.ndim != 1:
            raise ValueError(f"y must have one label for each row, but has the shape {part.y.shape}")
        weights = np.ones(len(part))
        for factor in (given for given in (part.sample_weight, part.sample_count) if given is not None):
            # A bad weight is reported later, with its row.
            given = pd.to_numeric(pd.Series(factor), errors="coerce").to_numpy(float, na_value=0.0)
            weights *= np.where(np.isfinite(given) & (given > 0), given, 0.0)
        labelled = pd.DataFrame({"label": pd.Series(part.y).reset_index(drop=True), "rows": 1, "weight": weights})
        labels = _summed(labelled)
    columns = list(part.X.dtypes.items()) if isinstance(part.X, pd.DataFrame) else []
    categories = {name: dtype.categories for name, dtype in columns if isinstance(dtype, pd.CategoricalDtype)}
    for name, dtype in columns:
        if name not in categories and pd.api.types.is_string_dtype(dtype):
            categories[name] = pd.Index(part.X[name].dropna().unique()[: MOST_WORDS + 1], object)
    return Tally(len(part), labels, categories)


def _summed(labelled: Any) -> Any:
    summed = labelled.groupby("label", observed=True, sort=False, as_index=False).sum()
    if len(summed) > MOST_LABELS:
        raise ValueError(f"the target has {len(summed)} distinct labels; bin it into a few ranks, or use a regressor")
    return summed.loc[np.array([not _engine.is_missing(spell(label)) for label in summed["label"]], bool)]


@dataclass(frozen=True)
class Summary:
    """The whole data in brief. To the engine, a few weighted rows of each label stand in for it."""

    rows: int
    labels: Cells
    order: list[Any] | None
    weights: Floats
    categories: dict[Any, Any]

    @classmethod
    def of(cls, tallies: list[Tally], target: object, order: Order, drop_unlabelled: bool) -> "Summary":
        found = [each.labels for each in tallies if len(each.labels)]
        if not found:
            raise ValueError("no partition has a row with a label")
        summed = _summed(pd.concat(found, ignore_index=True))
        rows = sum(each.rows for each in tallies)
        if drop_unlabelled and (skipped := rows - summed["rows"].sum()):
            warn(f"skipped {skipped} {'row' if skipped == 1 else 'rows'} without a label")
        repeats = np.minimum(summed["rows"].to_numpy(), STAND_INS)
        labels = _labels.read(summed["label"].repeat(repeats).rename(target))
        weights = np.repeat(summed["weight"].to_numpy() / repeats, repeats)
        categories: dict[Any, Any] = {}
        for each in tallies:
            for name, own in each.categories.items() if each.rows else ():
                categories[name] = categories.get(name, own).union(own, sort=False)
        return cls(rows, labels, _labels.order_for_fit(labels, order), weights, categories)

    @property
    def targets(self) -> Targets:
        return targets(self.labels, self.order, self.weights, detect=False)

    def recoding(self, X: Data, kept: list[int] | None) -> Recoding:
        """What the classifier gets of X, found from a few made-up rows with every category."""
        if not isinstance(like := X._meta, pd.DataFrame):
            row = np.zeros((1, X.shape[1]))
            return Recoding.of(Given(sparse.csr_matrix(row) if sparse.issparse(like) else row), kept, False)
        rows = np.arange(max(map(len, [[0], *self.categories.values()])))
        columns, used = {}, []
        for at, (name, dtype) in enumerate(like.dtypes.items()):
            if (own := self.categories.get(name)) is None:
                columns[name] = pd.Series(np.zeros(len(rows), np.int64)).astype(dtype)
            else:
                columns[name] = pd.Categorical.from_codes(rows % len(own) if len(own) else rows * 0 - 1, own)
            is_words = own is not None and not isinstance(dtype, pd.CategoricalDtype)
            if kept is not None and at not in kept:
                continue
            if is_words and len(self.categories[name]) > max(10, min(MOST_WORDS, self.rows / 2)):
                warn(f"left out the column {name!r}, whose text hardly repeats; to keep it, make it categorical")
            else:
                used.append(at)
        return Recoding.of(Given(pd.DataFrame(columns)), used, False)

    def fixing_balance(self, settings: Settings, scale: list[str]) -> Settings:
        """`settings` with "balanced" spelt out as weights, since each partition would balance only itself."""
        if not settings.balanced:
            return settings
        even = replace(settings, cost="absolute", balanced=False)
        plain, balanced = (
            _engine.questions(self.targets, each)[1].reshape(self.labels.rows, -1)[:, 0]
            for each in (even, replace(even, balanced=True))
        )
        ranks = _engine.questions(self.targets, even)[0].reshape(self.labels.rows, -1).sum(axis=1)
        weights = {scale[ranks[row]]: float(balanced[row] / plain[row]) for row in np.flatnonzero(plain)}
        return replace(settings, balanced=False, class_weights=list(weights.items()))
