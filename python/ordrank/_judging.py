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

# The engine refuses a longer scale.
MOST_RANKS = 1000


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
    if len(missing := np.flatnonzero(predicted.codes == NO_LEVEL)):
        raise ValueError(f"a label is missing at row {missing[0]} (counted from 0)")
    used, codes = np.unique(predicted.codes, return_inverse=True)
    spelt = [spell(predicted.values[code]) for code in used]
    labels = model.order_.tolist() if model is not None else scale
    known = targets(truth, scale, sample_weight, sample_cost, None, model is not None and model.drop_unlabelled)
    chances = None if y_proba is None else by_rank(y_proba, labels or _engine.scale_of(known)[0])
    judged_by, ranker = None if cost is None else price(cost), None if model is None else model._ranker
    found = json.loads(_engine.judge(known, (spelt, codes.astype(np.uint32)), chances, judged_by, ranker))
    return with_arrays(found, model._labels if model is not None else Labels.fitted(found["labels"], truth, scale))


def scale_of(known: list[Cells], predicted: Cells) -> list[Any] | None:
    """The scale of the labels that are `known` to be on it, or None if they must speak for themselves.

    Predictions add no rank, except where the known labels are evenly spaced numbers, whose steps place them.
    """
    if all(side.dtype == bool for side in [*known, predicted]):
        return [False, True]
    ranks, guesses = _numbers(known), _numbers([predicted])
    if ranks is None or guesses is None:
        return _words(known)
    every = _distinct(np.concatenate([ranks, guesses]))
    if len(every) == len(ranks):
        steps = np.diff(ranks)
        if len(steps) and not np.allclose(steps, steps[0] if (ranks % 1).any() else 1):
            warn(f"neighbours among {ranks[:12].tolist()} count as one step apart; if ranks lie between, give `order`")
        # Where all is right and alike, one more rank changes no figure.
        return [*ranks.tolist(), ranks[0] + 1] if len(ranks) == 1 else list(ranks.tolist())
    is_run = not (every % 1).any() and (np.diff(every) == 1).all()
    step = 1.0 if is_run or len(ranks) < 2 else np.diff(ranks).min()
    places = (every - every[0]) / step
    if not np.allclose(places, places.round(), rtol=0, atol=1e-6) or (len(ranks) < 2 and not is_run):
        stray = next(guess for guess in guesses if not np.isclose(guess, ranks).any())
        raise ValueError(
            f"`y_pred` has {stray:g}, which is not among the true labels {ranks[:12].tolist()}; "
            "round the predictions to labels, or give the whole scale as `order`"
        )
    own = dict(zip(places.round().astype(int).tolist(), every.tolist(), strict=True))
    return [own.get(place, every[0] + place * step) for place in range(min(max(own), MOST_RANKS) + 1)]


def _numbers(sides: list[Cells]) -> Floats | None:
    levels = [level for side in sides for level in side.coded().levels if not _engine.is_missing(level)]
    numbers = [_engine.parse_number(level) for level in levels]
    return None if None in numbers else _distinct(np.array(numbers, float))


def _distinct(numbers: Floats) -> Floats:
    """0.3 and 0.1 + 0.2 are one label, and so are a number and its float32."""
    values = np.unique(numbers)
    return values.compress(np.diff(values, prepend=-np.inf) > 1e-7 * np.abs(values) * (values % 1 != 0))


def _words(known: list[Cells]) -> list[Any] | None:
    """Bands bring their order. Two words have none, which only the engine can hold against a lopsided cost."""
    labels = _labels.read([level for side in known for level in side.coded().levels])
    scale, is_ordered = _engine.scale_of(targets(labels, drop_unlabelled=True))
    return list(scale) if is_ordered else None


def by_rank(y_proba: Data, labels: list[Any], may_be_missing: bool = False) -> Floats:
    """Probabilities that follow the sorted `labels`, in the order of the scale."""
    if set(getattr(y_proba, "columns", ())) == set(labels):
        y_proba = y_proba[[labels[at] for at in _labels.sorting(labels)]]
    given = np.asarray(y_proba, float)
    if given.ndim == 1 and len(labels) == 2:
        given = np.column_stack([1 - given, given])
    if given.ndim != 2 or given.shape[1] != len(labels):
        raise ValueError(
            f"`y_proba` needs a column for each of {labels!r}, but has the shape {given.shape}; see `order`"
        )
    is_sound = (given >= 0).all(axis=1) & (np.abs(given.sum(axis=1) - 1) < 1e-3)
    if len(odd := np.flatnonzero(~(is_sound | (may_be_missing & np.isnan(given).all(axis=1))))):
        raise ValueError(f"row {odd[0]} (counted from 0) of `y_proba` is not probabilities that sum to 1")
    return np.ascontiguousarray(given[:, np.argsort(_labels.sorting(labels))])


def figure(metrics: dict[str, Any], name: str) -> float:
    return np.nan if metrics[name] is None else float(metrics[name])
