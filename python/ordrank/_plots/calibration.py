"""Whether the probabilities come true, cut by cut."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .. import _engine, _judging, _labels
from .._columns import NO_LEVEL, Cells, spell
from .._settings import is_whole
from .._types import Data, Floats, Order
from .common import axes, colours, fitted, key, probabilities_by_rank, text

# A bin of fewer rows is joined to the one before it.
FEWEST_ROWS = 20


class CalibrationDisplay:
    """For each cut, how often rows lay above it against the chance that they were given.

    Make one with a `from_` method.

    Parameters
    ----------
    prob_true, prob_pred : lists of K−1 arrays
        For each cut and each of its bins, the observed share and the mean predicted chance.
    labels : sequence
        Lowest first.

    Attributes
    ----------
    lines_, ax_, figure_
        matplotlib's line for each cut, axes and figure.
    """

    def __init__(self, prob_true: list[Floats], prob_pred: list[Floats], labels: Sequence[Any]) -> None:
        self.prob_true = prob_true
        self.prob_pred = prob_pred
        self.labels = labels

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Data, y: Data, *, sample_weight: Data = None, n_bins: int = 10, ax: Any = None
    ) -> Self:
        """Plot a model, or a pipeline or a search that ends in one, on labelled rows.

        The chances fall into `n_bins` equal bins, and those with few rows are joined.
        """
        labels = fitted(estimator)._labels
        by_rank = probabilities_by_rank(estimator, X)
        curves = _curves(labels.read(y), by_rank, labels.spelt, sample_weight, n_bins)
        return cls(*curves, labels.values.tolist()).plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y_true: Data,
        y_proba: Data,
        *,
        order: Order = None,
        sample_weight: Data = None,
        n_bins: int = 10,
        ax: Any = None,
    ) -> Self:
        """Plot the probabilities of any model, whose columns follow the sorted labels as those of `predict_proba` do.

        Rows of NaN are skipped, so it takes `oof_proba_` as it is.
        """
        truth = _labels.read(y_true)
        scale = _labels.order_of(truth, order) or _judging.scale_of([truth], truth)
        if scale is None:
            raise ValueError("two words have no order; give them, lowest first, as `order`")
        by_rank = _judging.by_rank(y_proba, scale, may_be_missing=True)
        return cls(*_curves(truth, by_rank, [spell(label) for label in scale], sample_weight, n_bins), scale).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw it, in a new figure unless `ax` is given."""
        self.ax_ = ax = axes(ax)
        self.figure_ = ax.figure
        ax.plot([0, 1], [0, 1], color="grey", linestyle="--", linewidth=1)
        curves = zip(self.prob_pred, self.prob_true, colours(len(self.prob_true)), strict=True)
        self.lines_ = [ax.plot(x, y, marker="o", markersize=4, color=colour)[0] for x, y, colour in curves]
        key(ax, self.lines_, [text(label) for label in self.labels[:-1]], "Above")
        ax.set(xlabel="Predicted chance of lying above the label", ylabel="Share of rows that did")
        return self


def _curves(
    truth: Cells, by_rank: Floats, scale: list[str], sample_weight: Data, n_bins: int
) -> tuple[list[Floats], list[Floats]]:
    if not is_whole(n_bins) or n_bins < 1:
        raise ValueError(f"`n_bins` must be a whole number from 1, not {n_bins!r}")
    truth = truth.coded()
    weights = np.ones(truth.rows) if sample_weight is None else np.asarray(sample_weight, float)
    if (
        len(by_rank) != truth.rows
        or weights.shape != (truth.rows,)
        or not (np.isfinite(weights) & (weights >= 0)).all()
    ):
        raise ValueError(f"each of the {truth.rows} labels needs a row of probabilities, and any weight must be from 0")
    used = (truth.codes != NO_LEVEL) & (weights > 0) & ~np.isnan(by_rank).any(axis=1)
    if not used.any():
        raise ValueError("no row has a label, probabilities and a weight above zero")
    present, codes = np.unique(truth.codes[used], return_inverse=True)
    ranks, weights = np.array(_engine.ranks_of(scale, [truth.levels[code] for code in present]))[codes], weights[used]
    observed, predicted = [], []
    for cut, chances in enumerate(np.clip(1 - by_rank[used].cumsum(axis=1)[:, :-1], 0, 1).T):
        bins = np.minimum((chances * n_bins).astype(np.intp), n_bins - 1)
        bins = _joined(np.bincount(bins))[bins]
        totals = np.bincount(bins, weights)
        observed.append(np.bincount(bins, weights * (ranks > cut)) / totals)
        predicted.append(np.bincount(bins, weights * chances) / totals)
    return observed, predicted


def _joined(counts: Any) -> Any:
    """For each bin, the run of bins with enough rows that it is in."""
    runs, run, held = np.zeros(len(counts), np.intp), 0, 0
    for at, count in enumerate(counts):
        if held >= FEWEST_ROWS and counts[at:].sum() >= FEWEST_ROWS:
            run, held = run + 1, 0
        runs[at], held = run, held + count
    return runs
