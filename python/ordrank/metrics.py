"""How good predictions of ordered labels are. Distances are in steps of the scale, not in the labels' own units.

Every function takes the scale as `order`, lowest first. Without it the scale is that of an ordered categorical
`y_true`, or else the numbers that occur, so a rank that neither side has is left out. What cannot be computed is NaN.
"""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from . import _engine, _labels
from ._columns import NO_LEVEL, Cells, spell
from ._estimator import OrdinalEstimator, with_arrays
from ._labels import Labels
from ._notes import warn
from ._settings import price
from ._targets import targets
from ._types import Cost, Data, Floats, Order

__all__ = [
    "accuracy",
    "amae",
    "confusion",
    "cost",
    "evaluate",
    "log_loss",
    "mae",
    "mse",
    "qwk",
    "rps",
    "scorer",
    "spearman",
    "within_one",
]

_LOSSES = ("cost", "mae", "mse", "amae", "rps", "log_loss")
_GAINS = ("accuracy", "within_one", "qwk", "spearman")


def evaluate(
    y_true: Data,
    y_pred: Data,
    y_proba: Data = None,
    *,
    order: Order = None,
    cost: Cost = "absolute",
    sample_weight: Data = None,
    sample_cost: Data = None,
) -> dict[str, Any]:
    """Every metric at once, with None for what cannot be computed.

    The columns of `y_proba` follow the sorted labels, as those of `predict_proba` do. The other arguments are as for
    the estimators and `fit`.
    """
    truth, predicted = _labels.read(y_true), _labels.read(y_pred)
    scale = _labels.order_of(truth, order) or _numbers_of(truth, predicted)
    return _judge(truth, predicted, y_proba, scale, cost, sample_weight, sample_cost)


def cost(
    y_true: Data,
    y_pred: Data,
    *,
    order: Order = None,
    cost: Cost = "absolute",
    sample_weight: Data = None,
    sample_cost: Data = None,
) -> float:
    """The mean cost. It may have any shape, and `sample_cost` gives each row its own."""
    found = evaluate(y_true, y_pred, order=order, cost=cost, sample_weight=sample_weight, sample_cost=sample_cost)
    return _figure(found, "cost")


def mae(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The mean absolute error."""
    return _figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "mae")


def mse(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The mean squared error."""
    return _figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "mse")


def amae(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The mean absolute error of each rank that is present, averaged."""
    return _figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "amae")


def accuracy(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The share of exact predictions."""
    return _figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "accuracy")


def within_one(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The share of predictions at most one step off."""
    return _figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "within_one")


def qwk(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """Cohen's kappa with quadratic weights, over the whole scale."""
    return _figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "qwk")


def spearman(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """Spearman's rank correlation."""
    return _figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "spearman")


def confusion(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> Floats:
    """The weight of the rows with each truth (down) and each prediction (across), lowest first."""
    matrix: Floats = evaluate(y_true, y_pred, order=order, sample_weight=sample_weight)["confusion"]
    return matrix


def rps(y_true: Data, y_proba: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The ranked probability score: the squared errors of P(y ≤ k), summed over the cuts.

    The columns of `y_proba` follow the sorted labels, as those of `predict_proba` do.
    """
    return _figure(evaluate(y_true, y_true, y_proba, order=order, sample_weight=sample_weight), "rps")


def log_loss(y_true: Data, y_proba: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The mean of −ln P(truth). The columns of `y_proba` follow the sorted labels, as those of `predict_proba` do."""
    return _figure(evaluate(y_true, y_true, y_proba, order=order, sample_weight=sample_weight), "log_loss")


def scorer(metric: str = "cost", *, order: Order = None, cost: Cost | None = None) -> "_Scorer":
    """A `scoring` argument for scikit-learn. Greater is better, so losses are negated.

    It uses the scale and the cost of the model that it scores, alone or at the end of a pipeline or a search. For any
    other model give `order`, and `cost` unless it is absolute. With metadata routing it asks for `sample_weight` and
    `sample_cost`.
    """
    if metric not in _LOSSES + _GAINS:
        raise ValueError(f"there is no scorer {metric!r}; the scorers are {', '.join(_LOSSES + _GAINS)}")
    return _Scorer(metric, order, cost)


@dataclass(frozen=True, eq=False)
class _Scorer:
    metric: str
    order: Order
    cost: Cost | None

    def __call__(self, estimator: Any, X: Data, y: Data, sample_weight: Data = None, sample_cost: Data = None) -> float:
        model, predicted = _ranker_in(estimator), estimator.predict(X)
        y_proba = estimator.predict_proba(X) if self.metric in ("rps", "log_loss") else None
        if model is not None and self.order is None:
            truth, predicted = model._labels.read(y), model._labels.read(predicted)
            found = _judge(truth, predicted, y_proba, None, self.cost, sample_weight, sample_cost, model)
        else:
            truth, predicted = _labels.read(y), _labels.read(predicted)
            classes = [_labels.read(estimator.classes_)] if hasattr(estimator, "classes_") else []
            scale = _labels.order_of(truth, self.order) or _numbers_of(truth, predicted, *classes)
            if y_proba is not None and scale is not None:
                y_proba = _over_all_labels(y_proba, classes[0], scale)
            judged_by = model.cost if self.cost is None and model is not None else self.cost
            found = _judge(truth, predicted, y_proba, scale, judged_by, sample_weight, sample_cost)
        return _figure(found, self.metric) * (-1 if self.metric in _LOSSES else 1)

    def _accept_sample_weight(self) -> bool:
        """A search over several scorers asks this of each."""
        return True

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=True)
        request.score.add_request(param="sample_cost", alias=True)
        return request


def _ranker_in(estimator: Any) -> OrdinalEstimator | None:
    if isinstance(estimator, Pipeline):
        return _ranker_in(estimator[-1])
    if hasattr(estimator, "best_estimator_"):
        return _ranker_in(estimator.best_estimator_)
    return estimator if isinstance(estimator, OrdinalEstimator) else None


def _judge(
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


def _numbers_of(*sides: Cells) -> list[Any] | None:
    """All the labels that occur, if they are numbers or truth values."""
    if all(side.dtype == bool for side in sides):
        return [False, True]
    numbers = [_labels.number(level) for side in sides for level in side.coded().levels]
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


def _over_all_labels(y_proba: Data, classes: Cells, scale: list[Any]) -> Floats:
    """Probabilities with a column of zeros for each label that the model has not seen."""
    coded = classes.coded()
    in_sorted_order = [spell(scale[at]) for at in _labels.sorting(scale)]
    wide = np.zeros((len(y_proba), len(scale)))
    wide[:, np.array(_engine.ranks_of(in_sorted_order, coded.levels))[coded.codes]] = y_proba
    return wide


def _figure(metrics: dict[str, Any], name: str) -> float:
    return np.nan if metrics[name] is None else float(metrics[name])
