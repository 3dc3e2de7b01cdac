"""What the displays share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._columns import spell
from .._estimator import OrdinalEstimator, estimator_in
from .._extras import extra
from .._types import Data, Floats

# With more ranks than this, a colour bar takes the place of a legend.
MOST_IN_A_LEGEND = 12
MOST_TICKS = 20


def axes(ax: Any) -> Any:
    pyplot = extra("matplotlib.pyplot", "a plot")
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def fitted(estimator: Any) -> OrdinalEstimator:
    if (model := estimator_in(estimator)) is None:
        raise TypeError(
            f"`estimator` must be one of ordrank's, or a pipeline or a search that ends in one: {estimator!r}"
        )
    model._check_fitted()
    return model


def probabilities_by_rank(estimator: Any, X: Data) -> Floats:
    return np.asarray(estimator.predict_proba(X))[:, np.argsort(fitted(estimator)._labels.ranks_of_classes)]


def text(value: Any) -> str:
    """A user's label or name, in which a pair of dollar signs starts no formula."""
    return spell(value).replace("$", r"\$")


def colours(count: int) -> Any:
    """They keep the order of the ranks, in grey too."""
    return extra("matplotlib", "a plot").colormaps["viridis"](np.linspace(0, 0.9, count))


def name_ticks(axis: Any, names: Sequence[str], slanted: bool = False) -> None:
    """Names the positions 0, 1, 2 and so on, or some of them. Long names are `slanted` if they may be."""
    at = range(0, len(names), -(-len(names) // MOST_TICKS))
    is_crowded = slanted and max(len(names[place]) + 1 for place in at) * len(at) > 48
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axis.set_ticks(at, [names[place] for place in at], **slant)


def key(ax: Any, handles: Sequence[Any], names: Sequence[str], title: str) -> None:
    """Says beside the plot which rank has which of the `colours`, the highest on top."""
    if len(names) <= MOST_IN_A_LEGEND:
        ax.legend(handles[::-1], names[::-1], title=title, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        return
    matplotlib = extra("matplotlib", "a plot")
    scale = matplotlib.colors.Normalize(-0.5, len(names) - 0.5), matplotlib.colors.ListedColormap(colours(len(names)))
    name_ticks(ax.figure.colorbar(matplotlib.cm.ScalarMappable(*scale), ax=ax, label=title).ax.yaxis, names)
