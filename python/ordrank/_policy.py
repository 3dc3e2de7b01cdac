"""How a fitted model is to decide, as the engine takes it."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._columns import NO_LEVEL, spell
from ._labels import Labels
from ._settings import Price, price
from ._types import Cost, Coverage, Data, Recall

# Distinct labels, and which of them each row has.
Coded: TypeAlias = tuple[list[str], NDArray[np.uint32]]


@dataclass(frozen=True)
class Policy:
    cost: Price | None
    recall: tuple[str, float] | None
    level: float | None
    coverage: str


def policy(
    labels: Labels, cost: Cost | None, recall: Recall, level: float | None = None, coverage: Coverage = "overall"
) -> Policy | None:
    """None where the model decides as it was trained to."""
    if cost is None and recall is None and level is None and coverage == "overall":
        return None
    if level is not None and not isinstance(level, numbers.Real):
        raise ValueError(f"`level` must be a number between 0 and 1, such as 0.9, not {level!r}")
    return Policy(
        None if cost is None else price(cost),
        None if recall is None else _target(labels, recall),
        None if level is None else float(level),
        str(coverage),
    )


def _target(labels: Labels, recall: Any) -> tuple[str, float]:
    if not isinstance(recall, Mapping) or not recall or not all(isinstance(r, numbers.Real) for r in recall.values()):
        example = {labels.values.tolist()[-1]: 0.8}
        raise ValueError(f"`recall` must map the lowest or the highest label to a share, like {example}: {recall!r}")
    if len(recall) > 1:
        raise ValueError(
            "`recall` takes one label, since a row cannot be flagged for two; predict once for each, "
            "or cover every rank with coverage='rank'"
        )
    ((label, share),) = recall.items()
    own = dict(zip(map(spell, labels.values), labels.spelt, strict=True))
    return own.get(spell(label), spell(label)), float(share)


def coded(labels: Labels, predicted: Data) -> Coded:
    """Another model's predictions."""
    cells = labels.read(predicted).coded()
    if len(missing := np.flatnonzero(cells.codes == NO_LEVEL)):
        raise ValueError(f"`against` has no prediction for row {missing[0]} (counted from 0)")
    return cells.levels, np.ascontiguousarray(cells.codes, np.uint32)
