"""The confusion matrix, shaded by the cost paid in each cell."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .. import _judging, metrics
from .._estimator import predictions_of
from .._extras import extra
from .._types import Cost, Data, Floats, Order, Recall
from .common import axes, fitted, name_ticks, text

# A larger matrix has no room for its counts.
MOST_WRITTEN = 20


class ConfusionDisplay:
    """The confusion matrix, with each cell shaded by its share of the cost. Make one with a `from_` method.

    Parameters
    ----------
    confusion, confusion_cost : arrays of shape (K, K)
        The rows, and the cost that they paid, with the truth down and the prediction across.
    labels : sequence
        Lowest first.

    Attributes
    ----------
    im_, ax_, figure_
        matplotlib's image, axes and figure.
    """

    def __init__(self, confusion: Floats, confusion_cost: Floats, labels: Sequence[Any]) -> None:
        self.confusion = confusion
        self.confusion_cost = confusion_cost
        self.labels = labels

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Data = None,
        y: Data = None,
        *,
        sample_weight: Data = None,
        sample_cost: Data = None,
        cost: Cost | None = None,
        recall: Recall = None,
        ax: Any = None,
    ) -> Self:
        """Plot a model, or a pipeline or a search that ends in one. The arguments are those of `evaluate`.

        Without any rows, it plots those that training held out.
        """
        model = fitted(estimator)
        if X is not None and y is not None:
            predicted = model._labels.read(predictions_of(estimator, X, cost, recall))
            found = _judging.judge(
                model._labels.read(y), predicted, None, None, cost, sample_weight, sample_cost, model
            )
        elif any(given is not None for given in (X, y, sample_weight, sample_cost, cost, recall)):
            raise ValueError("give both X and y, or nothing but the estimator to plot its held-out rows")
        elif model.held_out_ is None or model.held_out_["confusion_cost"] is None:
            raise ValueError("this model has no held-out rows to plot; give X and y, or fit it anew with folds")
        else:
            found = model.held_out_
        return cls(found["confusion"], found["confusion_cost"], found["labels"]).plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y_true: Data,
        y_pred: Data,
        *,
        order: Order = None,
        cost: Cost = "absolute",
        sample_weight: Data = None,
        sample_cost: Data = None,
        ax: Any = None,
    ) -> Self:
        """Plot the predictions of any model. The arguments are those of `ordrank.metrics.evaluate`."""
        found = metrics.evaluate(
            y_true, y_pred, order=order, cost=cost, sample_weight=sample_weight, sample_cost=sample_cost
        )
        return cls(found["confusion"], found["confusion_cost"], found["labels"]).plot(ax)

    def plot(self, ax: Any = None, *, cmap: Any = "Oranges", colorbar: bool = True) -> Self:
        """Draw it, in a new figure unless `ax` is given."""
        self.ax_ = ax = axes(ax)
        self.figure_ = ax.figure
        counts, paid = np.asarray(self.confusion, float), np.asarray(self.confusion_cost, float)
        shares = 100 * paid / (paid.sum() or 1)
        self.im_ = ax.imshow(np.ma.masked_equal(shares, 0), cmap=cmap, vmin=0, vmax=shares.max() or 100)
        names, box = [text(label) for label in self.labels], extra("matplotlib.patches", "a plot").Rectangle
        for rank in range(len(names)):
            ax.add_patch(box((rank - 0.5, rank - 0.5), 1, 1, fill=False, edgecolor="#0072b2", clip_on=False, zorder=3))
        for truth, prediction in np.argwhere(counts > 0) if len(names) <= MOST_WRITTEN else ():
            count, share = counts[truth, prediction], shares[truth, prediction]
            is_dark = share > 0 and np.dot(self.im_.to_rgba(share)[:3], [0.3, 0.59, 0.11]) < 0.5
            written = f"{count:.0f}" if count >= 100 else f"{count:.3g}"
            style = {"color": "white" if is_dark else "black", "fontsize": min(10, 90 / len(names) + 1)}
            ax.text(prediction, truth, written, ha="center", va="center", **style)
        name_ticks(ax.xaxis, names, slanted=True)
        name_ticks(ax.yaxis, names)
        ax.set(xlabel="Predicted label", ylabel="True label", facecolor="white")
        if colorbar:
            ax.figure.colorbar(self.im_, ax=ax, label="Share of the cost", format="%g%%")
        return self
