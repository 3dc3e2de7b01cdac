"""Predictions and truths as the engine judges them."""

import json
from typing import Any

import numpy as np

from . import _engine, _labels
from ._columns import NO_LEVEL, Cells, spell
from ._estimator import OrdinalEstimator, with_arrays
from ._labels import Labels
from ._notes import warn
from ._settings import price
from ._targets import targets
from ._types import Cost, Data, Floats


def judge(
    truth: Cells,
    predicted: Cells,
    y_proba: Data,
    scale: list[Any] | None,
    cost: Cost | None,
    sample_weight: Data,
    sample_cost: Data,
    model: OrdinalEstimator | None = None,
) -> dict[str, Any]:
    predicted = predicted.coded()
    if len(gaps := np.flatnonzero(predicted.codes == NO_LEVEL)):
        raise ValueError(f"a label is missing at row {gaps[0]} (counted from 0)")
    used, codes = np.unique(predicted.codes, return_inverse=True)
    spelt = [spell(predicted.values[code]) for code in used]
    labels = model.order_.tolist() if model is not None else scale
    by_rank = None if y_proba is None or labels is None else _by_rank(y_proba, labels)
    known = targets(truth, scale, sample_weight, sample_cost, None, model is not None and model.drop_unlabelled)
    judged_by, ranker = None if cost is None else price(cost), None if model is None else model._ranker
    found = json.loads(_engine.judge(known, (spelt, codes.astype(np.uint32)), by_rank, judged_by, ranker))
    return with_arrays(found, model._labels if model is not None else Labels.fitted(found["labels"], truth, scale))


def numbers_of(*sides: Cells) -> list[Any] | None:
    """All the labels that occur, if they are numbers or truth values."""
    if all(side.dtype == bool for side in sides):
        return [False, True]
    numbers = [_engine.parse_number(level) for side in sides for level in side.coded().levels]
    if None in numbers:
        return None
    values = np.unique(np.array(numbers, float))
    # 0.3 and 0.1 + 0.2 are one label.
    apart = np.diff(values, prepend=-np.inf) > 1e-12 * np.abs(values) * (values % 1 != 0)
    found: list[Any] = values[apart].tolist()
    steps = np.diff(found)
    if len(steps) and not np.allclose(steps, steps[0] if (values % 1).any() else 1):
        warn(f"neighbours among {found[:12]} count as one step apart; round the predictions, or give `order`")
    # Where all is right and alike, one more rank changes no figure.
    return [*found, found[0] + 1] if len(found) == 1 else found


def _by_rank(y_proba: Data, labels: list[Any]) -> Floats:
    if set(getattr(y_proba, "columns", ())) == set(labels):
        y_proba = y_proba[[labels[at] for at in _labels.sorting(labels)]]
    given = np.asarray(y_proba, float)
    if given.ndim == 1 and len(labels) == 2:
        given = np.column_stack([1 - given, given])
    if given.ndim != 2 or given.shape[1] != len(labels):
        raise ValueError(
            f"`y_proba` needs a column for each of {labels!r}, but has the shape {given.shape}; see `order`"
        )
    if len(odd := np.flatnonzero(~((given >= 0).all(axis=1) & (np.abs(given.sum(axis=1) - 1) < 1e-3)))):
        raise ValueError(f"row {odd[0]} (counted from 0) of `y_proba` is not probabilities that sum to 1")
    return np.ascontiguousarray(given[:, np.argsort(_labels.sorting(labels))])


def figure(metrics: dict[str, Any], name: str) -> float:
    return np.nan if metrics[name] is None else float(metrics[name])
