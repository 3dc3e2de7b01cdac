"""A metric as scikit-learn's `scoring`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest

from . import _engine, _labels
from ._columns import Cells, spell
from ._estimator import estimator_in
from ._judging import figure, judge, numbers_of
from ._types import Cost, Data, Floats, Order

LOSSES = ("cost", "mae", "mse", "amae", "rps", "log_loss")
GAINS = ("accuracy", "within_one", "qwk", "spearman")


@dataclass(frozen=True, eq=False)
class Scorer:
    metric: str
    order: Order
    cost: Cost | None

    def __post_init__(self) -> None:
        if self.metric not in LOSSES + GAINS:
            raise ValueError(f"there is no scorer {self.metric!r}; the scorers are {', '.join(LOSSES + GAINS)}")

    def __call__(self, estimator: Any, X: Data, y: Data, sample_weight: Data = None, sample_cost: Data = None) -> float:
        model, predicted = estimator_in(estimator), estimator.predict(X)
        y_proba = estimator.predict_proba(X) if self.metric in ("rps", "log_loss") else None
        if model is not None and self.order is None:
            truth, predicted = model._labels.read(y), model._labels.read(predicted)
            found = judge(truth, predicted, y_proba, None, self.cost, sample_weight, sample_cost, model)
        else:
            truth, predicted = _labels.read(y), _labels.read(predicted)
            classes = [_labels.read(estimator.classes_)] if hasattr(estimator, "classes_") else []
            scale = _labels.order_of(truth, self.order) or numbers_of(truth, predicted, *classes)
            if y_proba is not None and scale is not None:
                y_proba = _over_all_labels(y_proba, classes[0], scale)
            judged_by = model.cost if self.cost is None and model is not None else self.cost
            found = judge(truth, predicted, y_proba, scale, judged_by, sample_weight, sample_cost)
        return figure(found, self.metric) * (-1 if self.metric in LOSSES else 1)

    def _accept_sample_weight(self) -> bool:
        """A search over several scorers asks this of each."""
        return True

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=True)
        request.score.add_request(param="sample_cost", alias=True)
        return request


def _over_all_labels(y_proba: Data, classes: Cells, scale: list[Any]) -> Floats:
    """Probabilities with a column of zeros for each label that the model has not seen."""
    coded = classes.coded()
    in_sorted_order = [spell(scale[at]) for at in _labels.sorting(scale)]
    wide = np.zeros((len(y_proba), len(scale)))
    wide[:, np.array(_engine.ranks_of(in_sorted_order, coded.levels))[coded.codes]] = y_proba
    return wide
