"""What an estimator that goes on learning can do beyond the others."""

import json
from typing import Any, ClassVar, Self

from . import _engine, _labels
from ._built_in import BuiltIn
from ._columns import Cells, listed, spell
from ._declared import unlabelled
from ._estimator import Trained, Validation
from ._features import Given
from ._notes import Progress
from ._settings import Job, Settings
from ._targets import Targets, targets
from ._types import Data


class Online(BuiltIn):
    """An estimator that learns more rows after its fit."""

    __metadata_request__partial_fit: ClassVar = dict.fromkeys(["sample_cost", "sample_count"], True)

    def partial_fit(
        self,
        X: Data,
        y: Data,
        classes: Data = None,
        sample_weight: Data = None,
        *,
        sample_cost: Data = None,
        sample_count: Data = None,
    ) -> Self:
        """Learn more rows, each once and in order. An error leaves the model as it was.

        The first call, on a model that is not fitted, settles the scale, the columns, the cost and the parameters.

        Parameters
        ----------
        X, y, sample_weight, sample_cost, sample_count
            As for `fit`. Weights are in the unit of the first rows.
        classes : array-like, optional
            Every label that will come, if the first rows may lack some and the estimator has no `order`.
        """
        return self._learn(X, y, classes, sample_weight, sample_cost, sample_count, revise_items=False)

    def _learn(
        self,
        X: Data,
        y: Data,
        classes: Data,
        sample_weight: Data,
        sample_cost: Data,
        sample_count: Data,
        revise_items: bool,
    ) -> Self:
        if not self.__sklearn_is_fitted__():
            cells = _labels.read(y)
            order = self.order if classes is None else self._order_with(classes, cells)
            if _labels.order_of(cells, order) is None and len(cells.coded().values) == 1:
                raise ValueError("the first rows have only one class; give all the labels as `classes` or `order`")
            return self._fit(X, y, order, self._start, sample_weight, sample_cost, sample_count=sample_count)
        if classes is not None:
            _check_classes(classes, self._labels.read(listed(classes)), self._labels.spelt)
        known = targets(
            unlabelled(self._labels.read(y), self.missing, self.order_),
            None,
            sample_weight,
            sample_cost,
            None,
            self.drop_unlabelled,
            sample_count=sample_count,
        )
        features, threads = self._input(X)
        job = Job(0, threads, Progress(type(self).__name__) if self.verbose else None)
        if _engine.update(self._ranker, features, known, revise_items, job):
            self._adopt(self._ranker, json.loads(self._ranker.parts()), self._labels, self._layout)
        return self

    def _start(self, given: Given, known: Targets, settings: Settings, job: Job, validation: Validation) -> Trained:
        features, settings, _ = self._for_engine(given, settings)
        return _engine.start(features, known, settings, job), None

    def _order_with(self, classes: Data, y: Cells) -> Any:
        """The `order` of the first fit. scikit-learn's `classes` are a set, so sorted words tell no order."""
        labels, declared = listed(classes), _labels.order_of(y, self.order)
        if declared is not None:
            cells = _labels.read(labels)
            _check_classes(classes, _labels.as_labels(cells, declared, self.recoded) or cells, [*map(spell, declared)])
            return declared
        are_words = all(_engine.parse_number(spell(label)) is None for label in labels)
        if are_words and _labels.sorting(labels) != list(range(len(labels))):
            return labels
        scale, is_ordered = _engine.scale_of(targets(_labels.read(labels)))
        if not is_ordered and len(y.coded().values) == len(scale):
            return None
        if not is_ordered and not (isinstance(self.cost, str) and "=" not in self.cost):
            raise ValueError(f"this cost needs to know which label is the lower; give order={scale!r}, lowest first")
        ranks = _engine.ranks_of(scale, [spell(label) for label in labels])
        return [labels[ranks.index(rank)] for rank in range(len(scale))]


def _check_classes(classes: Data, cells: Cells, scale: list[str]) -> None:
    try:
        _engine.ranks_of(scale, cells.coded().levels)
    except ValueError:
        raise ValueError(f"`classes` has a label that is not on the scale {scale!r}: {listed(classes)!r}") from None
