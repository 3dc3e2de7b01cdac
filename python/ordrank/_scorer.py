"""A metric as scikit-learn's `scoring`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest

from . import _engine, _labels, _wrappers
from ._columns import Cells, spell
from ._estimator import estimator_in
from ._judging import figure, judge, scale_of
from ._types import Cost, Data, Floats, Order

FORECASTS = ("rps", "log_loss")
LOSSES = ("cost", "mae", "mse", "amae", *FORECASTS)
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
        y_proba = estimator.predict_proba(X) if self.metric in FORECASTS else None
        return self._sign * self._figure(estimator, y, estimator.predict(X), y_proba, sample_weight, sample_cost)

    def _figure(
        self, estimator: Any, y: Data, predicted: Data, y_proba: Data, sample_weight: Data, sample_cost: Data
    ) -> float:
        model = estimator_in(estimator)
        if model is not None and self.order is None:
            truth, predicted = model._labels.read(y), model._labels.read(predicted)
            found = judge(truth, predicted, y_proba, None, self.cost, sample_weight, sample_cost, model)
        else:
            truth, predicted = _labels.read(y), _labels.read(predicted)
            classes = [_labels.read(estimator.classes_)] if hasattr(estimator, "classes_") else []
            scale = _labels.order_of(truth, self.order) or scale_of([truth, *classes], predicted)
            if y_proba is not None and scale is not None:
                y_proba = _over_all_labels(y_proba, classes[0], scale)
            judged_by = model.cost if self.cost is None and model is not None else self.cost
            found = judge(truth, predicted, y_proba, scale, judged_by, sample_weight, sample_cost)
        return figure(found, self.metric)

    # TunedThresholdClassifierCV takes a scorer apart into these three.
    @property
    def _sign(self) -> int:
        return -1 if self.metric in LOSSES else 1

    @property
    def _kwargs(self) -> dict[str, Any]:
        return {}

    def _score_func(self, y: Data, predicted: Data, sample_weight: Data = None, sample_cost: Data = None) -> float:
        if self.metric in FORECASTS:
            raise ValueError(f"{self.metric!r} judges probabilities, which no threshold changes; use 'cost'")
        return self._figure(_wrappers.estimator_being_tuned(), y, predicted, None, sample_weight, sample_cost)

    def _accept_sample_weight(self) -> bool:
        """A search over several scorers asks this of each."""
        return True

    def _get_metadata_request(self) -> Any:
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=True)
        request.score.add_request(param="sample_cost", alias=True)
        return request

    get_metadata_routing = _get_metadata_request


def _over_all_labels(y_proba: Data, classes: Cells, scale: list[Any]) -> Floats:
    """Probabilities with a column of zeros for each label that the model has not seen."""
    coded = classes.coded()
    in_sorted_order = [spell(scale[at]) for at in _labels.sorting(scale)]
    wide = np.zeros((len(y_proba), len(scale)))
    wide[:, np.array(_engine.ranks_of(in_sorted_order, coded.levels))[coded.codes]] = y_proba
    return wide
