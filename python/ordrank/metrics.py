"""How good predictions of ordered labels are. Distances are in steps of the scale, not in the labels' own units.

Every function takes the scale as `order`, lowest first. Without it the scale is that of an ordered categorical
`y_true`, or else the labels of `y_true`. Any other prediction must lie a whole number of their steps away, or it is an
error. What cannot be computed is NaN.
"""

from typing import Any

from . import _judging, _labels, _scorer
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
    scale = _labels.order_of(truth, order) or _judging.scale_of([truth], predicted)
    return _judging.judge(truth, predicted, y_proba, scale, cost, sample_weight, sample_cost)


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
    return _judging.figure(found, "cost")


def mae(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The mean absolute error."""
    return _judging.figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "mae")


def mse(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The mean squared error."""
    return _judging.figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "mse")


def amae(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The mean absolute error of each rank that is present, averaged."""
    return _judging.figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "amae")


def accuracy(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The share of exact predictions."""
    return _judging.figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "accuracy")


def within_one(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The share of predictions at most one step off."""
    return _judging.figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "within_one")


def qwk(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """Cohen's kappa with quadratic weights, over the whole scale."""
    return _judging.figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "qwk")


def spearman(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """Spearman's rank correlation."""
    return _judging.figure(evaluate(y_true, y_pred, order=order, sample_weight=sample_weight), "spearman")


def confusion(y_true: Data, y_pred: Data, *, order: Order = None, sample_weight: Data = None) -> Floats:
    """The weight of the rows with each truth (down) and each prediction (across), lowest first."""
    matrix: Floats = evaluate(y_true, y_pred, order=order, sample_weight=sample_weight)["confusion"]
    return matrix


def rps(y_true: Data, y_proba: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The ranked probability score: the squared errors of P(y ≤ k), summed over the cuts.

    The columns of `y_proba` follow the sorted labels, as those of `predict_proba` do.
    """
    return _judging.figure(evaluate(y_true, y_true, y_proba, order=order, sample_weight=sample_weight), "rps")


def log_loss(y_true: Data, y_proba: Data, *, order: Order = None, sample_weight: Data = None) -> float:
    """The mean of −ln P(truth). The columns of `y_proba` follow the sorted labels, as those of `predict_proba` do."""
    return _judging.figure(evaluate(y_true, y_true, y_proba, order=order, sample_weight=sample_weight), "log_loss")


def scorer(metric: str = "cost", *, order: Order = None, cost: Cost | None = None) -> _scorer.Scorer:
    """A `scoring` argument for scikit-learn. Greater is better, so losses are negated.

    It uses the scale and the cost of the model that it scores, alone or at the end of a pipeline or a search. For any
    other model give `order`, and `cost` unless it is absolute. With metadata routing it asks for `sample_weight` and
    `sample_cost`.
    """
    return _scorer.Scorer(metric, order, cost)


def __dir__() -> list[str]:
    return __all__
