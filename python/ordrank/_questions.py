"""The two ends of the reduction, for a binary loss in any framework."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from . import _engine, _labels
from ._settings import is_kappa, settings
from ._targets import targets
from ._types import Array, ClassWeight, Cost, Data, Floats, Order


def questions(
    y: Data,
    cost: Cost = "absolute",
    *,
    order: Order = None,
    sample_weight: Data = None,
    sample_cost: Data = None,
    class_weight: ClassWeight = None,
) -> tuple[Floats, Floats]:
    """Turn labels into K−1 weighted questions each: "is this row above rank k?"

    Train a network with K−1 outputs on these with a weighted binary loss, and `decode` its outputs.

    Parameters
    ----------
    y : array-like of shape (n,)
        The labels.
    cost, order, class_weight
        As for the estimators. Give `order` when `y` is a batch, which may lack some of the labels.
    sample_weight, sample_cost
        As for `fit`.

    Returns
    -------
    answers : array of shape (n, K−1)
        1.0 for yes and 0.0 for no.
    weights : array of shape (n, K−1)
        What each wrong answer costs.

    Examples
    --------
    >>> questions([2], cost="squared", order=[1, 2, 3, 4])
    (array([[1., 0., 0.]]), array([[1., 1., 3.]]))
    """
    if is_kappa(cost):
        raise ValueError(
            "kappa is no weight of a question; leave out `cost` here, and then fit an estimator with cost='kappa' on "
            "the network's scores"
        )
    cells = _labels.read(y)
    known = targets(cells, _labels.order_of(cells, order), sample_weight, sample_cost)
    if known.order is None and not (scale := _engine.scale_of(known))[1]:
        raise ValueError(f"a yes must mean one of the labels; rearrange them, lowest first, in order={scale[0]!r}")
    answers, weights = _engine.questions(known, settings(cost, class_weight))
    return answers.reshape(cells.rows, -1).astype(float), weights.reshape(cells.rows, -1)


def decode(
    margins: Data, order: Order = None, *, rule: Literal["count", "first-no"] = "count", yes_above: float | None = None
) -> Array:
    """Turn the answers to each row's K−1 questions into a label.

    Parameters
    ----------
    margins : array-like of shape (n, K−1)
        Logits, truth values, or with `yes_above=0.5` the probabilities of a yes.
    order : sequence of K labels, optional
        Lowest first. Without it, the result is ranks counted from 0.
    rule : {"count", "first-no"}, default="count"
        Count the yeses, or stop at the first no.
    yes_above : float, optional
        A number above this is a yes: 0 by default. Fractions that all lie from 0 to 1 need it, since they may be
        logits or probabilities.

    Examples
    --------
    >>> decode([[2.0, -1.0], [0.5, 0.1]], order=["low", "mid", "high"]).tolist()
    ['mid', 'high']
    """
    if rule not in ("count", "first-no"):
        raise ValueError(f"`rule` must be 'count' or 'first-no', not {rule!r}")
    values = np.require(np.asarray(margins), np.float64, ["C", "A"])
    if values.ndim != 2 or values.shape[1] == 0:
        raise ValueError(f"`margins` must have the shape (n, K−1), not {values.shape}")
    if len(missing := np.flatnonzero(np.isnan(values).any(axis=1))):
        raise ValueError(f"`margins` has NaN at row {missing[0]} (counted from 0)")
    labels = _labels.declared(order)
    if labels is not None and len(labels) != values.shape[1] + 1:
        raise ValueError(f"{len(labels)} labels need {len(labels) - 1} margins a row, but there are {values.shape[1]}")
    if yes_above is None and ((values > 0) & (values < 1)).any() and values.min() >= 0 and values.max() <= 1:
        raise ValueError(
            "every margin lies from 0 to 1; pass yes_above=0.5 if they are probabilities, or yes_above=0 for logits"
        )
    if yes_above is not None and not np.isfinite(yes_above):
        raise ValueError(f"`yes_above` must be a finite number, not {yes_above!r}")
    ranks: NDArray[np.intp] = _engine.decode(values - (yes_above or 0), rule == "first-no").astype(np.intp)
    return ranks if labels is None else _labels.as_values(labels)[ranks]
