"""What every estimator does: the built-in learners and `Reduction` differ only in how they get their margins."""

import json
from abc import ABCMeta, abstractmethod
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline

from . import _labels, _policy, _settings
from ._declared import unlabelled
from ._engine import Ranker
from ._features import Features, Given
from ._labels import Labels
from ._layout import Layout
from ._notes import Progress
from ._out_of_fold import OutOfFold
from ._policy import Coded, Policy
from ._settings import Job, Settings
from ._targets import Targets, column_or_values, targets
from ._types import Array, ClassWeight, Codes, Cost, Coverage, Data, Floats, Folds, Order, Recall, Seed

Validation: TypeAlias = tuple[Given, Targets] | None
# The model, and the fields of `OutOfFold` unless it is of one plain fit.
Trained: TypeAlias = tuple[Ranker, tuple[int, Array, Array, Floats, Floats] | None]


class OrdinalEstimator(ClassifierMixin, BaseEstimator, metaclass=ABCMeta):
    """A classifier of ordered labels that minimises a cost."""

    # Costs, groups, counts and times that a user passes are meant to be used.
    __metadata_request__fit: ClassVar = dict.fromkeys(["sample_cost", "groups", "sample_count", "time"], True)
    __metadata_request__score: ClassVar = dict.fromkeys(["sample_cost", "sample_count"], True)

    order: Order
    cost: Cost
    class_weight: ClassWeight
    folds: Folds
    detect: bool
    recoded: bool
    drop_unlabelled: bool
    random_state: Seed
    n_jobs: int | None
    verbose: bool | int
    missing: Codes = None
    _out_of_fold: OutOfFold | None

    @abstractmethod
    def _train(self, given: Given, known: Targets, settings: Settings, job: Job, validation: Validation) -> Trained:
        """Train the engine's model."""

    @abstractmethod
    def _features(self, X: Data) -> Features:
        """What the engine's model reads of new rows."""

    def fit(
        self,
        X: Data,
        y: Data,
        sample_weight: Data = None,
        sample_cost: Data = None,
        groups: Data = None,
        *,
        sample_count: Data = None,
        time: Data = None,
        validation: tuple[Data, ...] | None = None,
    ) -> Self:
        """Train the model.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n, columns)
            The features.
        y : array-like of shape (n,)
            The labels.
        sample_weight : array-like of shape (n,), optional
            Sampling or importance weights, in any unit. 0 removes a row.
        sample_cost : array-like of shape (n, K), optional
            Each row's own cost of each prediction, in place of `cost`. Its columns follow `order_`, unless it is a
            frame whose columns are named by the labels.
        groups : array-like of shape (n,) or column name, optional
            Rows that share a value are one observation: they stay in one fold, and errors count them once.
        sample_count : array-like of shape (n,), optional
            How many cases each row stands for. The model is that of the rows written out.
        time : array-like of shape (n,) or column name, optional
            Dates or numbers. The model is judged and tuned on later rows, and then fitted on all.
        validation : tuple, optional
            `(X, y)` or `(X, y, sample_weight)`: rows to hold out in place of folds. The model never trains on them.
        """
        more = {"sample_count": sample_count, "time": time, "validation": validation}
        return self._fit(X, y, self.order, self._train, sample_weight, sample_cost, groups, **more)

    def _fit(
        self,
        X: Data,
        y: Data,
        declared: Order,
        train: Callable[[Given, Targets, Settings, Job, Validation], Trained],
        sample_weight: Data,
        sample_cost: Data,
        groups: Data = None,
        *,
        sample_count: Data = None,
        time: Data = None,
        validation: tuple[Data, ...] | None = None,
    ) -> Self:
        cells, given = unlabelled(_labels.read(y), self.missing, declared), Given(X)
        order = _labels.order_for_fit(cells, declared)
        decoded = None if order is None else _labels.as_labels(cells, order, self.recoded)
        groups, time = column_or_values(given, "groups", groups), column_or_values(given, "time", time)
        known = targets(
            decoded or cells,
            order,
            sample_weight,
            sample_cost,
            groups,
            self.drop_unlabelled,
            sample_count=sample_count,
            time=time,
            detect=self.detect,
        )
        is_splitter = hasattr(self.folds, "get_n_splits")
        folds = self.folds.split(X, y, groups) if is_splitter else self.folds
        progress = Progress(type(self).__name__) if self.verbose else None
        job = Job(_settings.seed(self.random_state), _settings.threads(self.n_jobs), progress)
        class_weight = _labels.weights_of_present(self.class_weight, cells) if order is None else self.class_weight
        settings = _settings.settings(self.cost, class_weight, folds)
        ranker, held_out = train(given, known, settings, job, self._validation(validation))

        parts = json.loads(ranker.parts())
        if order is not None and decoded is not None:
            labels = _labels.of_codes(order, parts["scale"], cells.dtype)
        else:
            labels = Labels.fitted(parts["scale"], cells, order)
        own = {"labels": labels.annotation(), "width": given.width, "names": given.names}
        if given.numbering is not None:
            own["numbering"] = given.numbering
        ranker.annotate("python", json.dumps(own))
        layout = Layout.of(given.width, given.names, parts["schema"]["fields"], given.numbering)
        self._adopt(ranker, parts, labels, layout)
        self._out_of_fold = held_out and OutOfFold(*held_out)
        return self

    def _validation(self, given: tuple[Data, ...] | None) -> Validation:
        if given is None:
            return None
        if not isinstance(given, tuple | list) or len(given) not in (2, 3):
            raise ValueError("`validation` must be (X, y) or (X, y, sample_weight)")
        X, y, weights = (*given, None)[:3]
        labels = unlabelled(_labels.read(y), self.missing, self.order)
        return Given(X), targets(labels, None, weights, None, None, self.drop_unlabelled, detect=self.detect)

    def _adopt(self, ranker: Ranker, parts: dict[str, Any], labels: Labels, layout: Layout) -> Self:
        """Take on a trained model, from `fit` or from a file."""
        self._ranker, self._labels, self._layout = ranker, labels, layout
        self._out_of_fold = None
        self.order_: Array = labels.values
        self.classes_: Array = labels.values[labels.ranks_of_classes]
        self.n_features_in_ = layout.width
        self.__dict__.pop("feature_names_in_", None)
        if layout.names is not None:
            self.feature_names_in_: Array = np.array(layout.names, object)
        self.thresholds_: Floats | None = None if parts["thresholds"] is None else np.array(parts["thresholds"])
        record = parts["record"]
        self.params_ = _with_infinity(record["params"])
        self.search_ = [tried | {"params": _with_infinity(tried["params"])} for tried in record["search"]]
        self.held_out_: dict[str, Any] | None = record["held_out"] and with_arrays(record["held_out"], labels)
        self.hold_out_: str | None = record.get("hold_out")
        self._group_column: str | None = record.get("group_column")
        return self

    @property
    def oof_prediction_(self) -> Array:
        """The label that each row of `fit` got from the fold that did not see it.

        With `validation`, the rows are those of the validation set. A row that was never held out has NaN, or None
        among words: one without a label, an early one in time order, or most of a large table without `folds`.
        """
        found = self._held_out_rows()
        return found.spread(self.order_[found.ranks])

    @property
    def oof_score_(self) -> Floats:
        """The `predict_score` of the rows of `oof_prediction_`."""
        found = self._held_out_rows()
        return found.spread(found.scores)

    @property
    def oof_proba_(self) -> Floats:
        """The `predict_proba` of the rows of `oof_prediction_`, following `classes_`."""
        found = self._held_out_rows()
        return found.spread(found.probabilities.reshape(-1, len(self.order_)).take(self._labels.ranks_of_classes, 1))

    def _held_out_rows(self) -> OutOfFold:
        self._check_fitted()
        if self._out_of_fold is None:
            raise AttributeError(
                "out-of-fold results need a new `fit` with folds, on one machine; no model file or pickle holds them"
            )
        return self._out_of_fold

    def __getstate__(self) -> dict[str, Any]:
        # A model is passed around, and what it said of each training row is not to go with it.
        return {name: None if name == "_out_of_fold" else value for name, value in super().__getstate__().items()}

    def _input(self, X: Data) -> tuple[Features, int]:
        """The first arguments of every question to the engine's model."""
        self._check_fitted()
        return self._features(X), _settings.threads(self.n_jobs)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call `fit` first")

    def predict(self, X: Data, *, cost: Cost | None = None, recall: Recall = None) -> Array:
        """The label of each row. Neither option needs a new fit.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The features.
        cost : str, dict, array or frame, optional
            Takes the label of least expected cost under the probabilities, the lower one on a tie. The cost may have
            any shape, or be "kappa".
        recall : dict, optional
            `{label: 0.8}` predicts the lowest or the highest label for the fewest rows that hold 80% of its own.
        """
        rows = self._input(X)
        return self.order_[self._ranker.ranks(*rows, _policy.policy(self._labels, cost, recall))]

    def predict_risk(self, X: Data, *, cost: Cost | None = None, recall: Recall = None) -> Floats:
        """The expected cost of each label that `predict` gives with the same options: which rows to refer."""
        rows = self._input(X)
        return self._ranker.risks(*rows, _policy.policy(self._labels, cost, recall))

    def predict_proba(self, X: Data) -> Floats:
        """The probabilities of the labels in sorted order (`classes_`, not `order_`), of shape (n, K).

        scikit-learn demands that order. For the scale's own: `pd.DataFrame(proba, columns=classes_)[order_]`.
        """
        rows = self._input(X)
        by_rank = self._ranker.probabilities(*rows).reshape(-1, len(self.order_))
        return by_rank.take(self._labels.ranks_of_classes, axis=1)

    def predict_score(self, X: Data) -> Floats:
        """One number for each row that rises with the rank; `thresholds_` cuts it into labels, if there are any."""
        rows = self._input(X)
        return self._ranker.scores(*rows)

    def predict_interval(
        self,
        X: Data,
        level: float = 0.9,
        *,
        coverage: Coverage = "overall",
        cost: Cost | None = None,
        recall: Recall = None,
    ) -> Array:
        """The lowest and the highest label, of shape (n, 2), of ranges that cover the truth at the rate `level`.

        That rate is over all rows, or with `coverage="rank"` among the rows of each true label. A range holds what
        `predict` gives with the same `cost` and `recall`.
        """
        rows = self._input(X)
        ends = self._ranker.intervals(*rows, _policy.policy(self._labels, cost, recall, level, coverage))
        return self.order_[ends.reshape(-1, 2)]

    def decision_function(self, X: Data) -> Floats:
        """How far each row lies inside each label's range of margins. It is positive for the predicted label alone.

        The shape is (n, K), following `classes_`; with two labels it is (n,), positive toward `classes_[1]`.
        """
        rows = self._input(X)
        # Sorting changes no count of yeses, and a margin of zero is a no.
        margins = np.sort(self._ranker.decision_values(*rows).reshape(-1, len(self.order_) - 1))[:, ::-1]
        margins[margins == 0] = -np.finfo(float).tiny
        edges = np.pad(margins, ((0, 0), (1, 1)), constant_values=((0, 0), (np.inf, -np.inf)))
        depths: Floats = np.minimum(edges[:, :-1], -edges[:, 1:]).take(self._labels.ranks_of_classes, axis=1)
        return depths[:, 1] if depths.shape[1] == 2 else depths

    def evaluate(
        self,
        X: Data,
        y: Data,
        sample_weight: Data = None,
        *,
        sample_cost: Data = None,
        cost: Cost | None = None,
        sample_count: Data = None,
        groups: Data = None,
        recall: Recall = None,
        level: float | None = None,
        coverage: Coverage = "overall",
        against: Any = None,
    ) -> dict[str, Any]:
        """Every metric on labelled rows, as the command's `evaluate` has them.

        With a `cost` or a `recall` it decides as `predict` does, and it judges by that cost. `level` (0.9 by default)
        and `coverage` are those of the intervals that it judges. The standard error and the bound count observations,
        as in `fit`.

        `against` is any other fitted model, or its predictions for X. The key of that name then has the paired
        difference in cost, with its interval. One of ordrank's models gets the same `cost` and `recall`.
        """
        judging = self._judging(X, y, sample_weight, sample_cost, sample_count, groups, against)
        deciding = self._deciding(X, sample_cost, cost, recall, level, coverage, against)
        return with_arrays(json.loads(self._ranker.evaluate(*judging, *deciding)), self._labels)

    def report(
        self,
        X: Data = None,
        y: Data = None,
        sample_weight: Data = None,
        *,
        sample_cost: Data = None,
        cost: Cost | None = None,
        sample_count: Data = None,
        groups: Data = None,
        recall: Recall = None,
        level: float | None = None,
        coverage: Coverage = "overall",
        against: Any = None,
        path: str | PathLike[str] | None = None,
        show_cells: bool = False,
    ) -> str:
        """The HTML report, as one document, which is also written to `path` if there is one.

        It judges labelled rows, given as for `evaluate`. Without any, it is the short report on the held-out rows.
        The costliest rows are named by position; `show_cells` adds their three most important cells.
        """
        self._check_fitted()
        options = (X, y, sample_weight, sample_cost, cost, sample_count, groups, recall, level, against)
        if all(given is None for given in options) and coverage == "overall":
            html = self._ranker.short_report()
        elif X is None or y is None:
            raise ValueError("give `report` both X and y, or neither; the name of a file goes in `path`")
        else:
            judging = self._judging(X, y, sample_weight, sample_cost, sample_count, groups, against)
            deciding = self._deciding(X, sample_cost, cost, recall, level, coverage, against)
            html = self._ranker.report(*judging, *deciding, bool(show_cells))
        if path is not None:
            Path(path).write_text(html, "utf-8")
        return html

    def _judging(
        self,
        X: Data,
        y: Data,
        sample_weight: Data,
        sample_cost: Data,
        sample_count: Data,
        groups: Data,
        against: Any,
    ) -> tuple[Features, int, Targets]:
        """The arguments with which the engine's model judges labelled rows."""
        rows = self._input(X)
        given = Given(X)
        if groups is None and self.detect:
            grouped = (getattr(model, "_group_column", None) for model in (self, estimator_in(against)))
            groups = next((name for name in grouped if name in (given.names or ())), None)
        groups = column_or_values(given, "groups", groups)
        known = targets(
            unlabelled(self._labels.read(y), self.missing, self.order_),
            None,
            sample_weight,
            sample_cost,
            groups,
            self.drop_unlabelled,
            sample_count=sample_count,
            detect=self.detect,
        )
        return *rows, known

    def _deciding(
        self,
        X: Data,
        sample_cost: Data,
        cost: Cost | None,
        recall: Recall,
        level: float | None,
        coverage: Coverage,
        against: Any,
    ) -> tuple[Policy | None, Coded | None]:
        """The arguments that follow those: how to decide, and what another model predicts."""
        if cost is not None and sample_cost is not None:
            raise ValueError("give either `cost` or `sample_cost`, not both")
        if isinstance(against, str | PathLike):
            raise TypeError("`against` takes a fitted model or its predictions; `ordrank.load` reads a model file")
        policy = _policy.policy(self._labels, cost, recall, level, coverage)
        theirs = predictions_of(against, X, cost, recall) if hasattr(against, "predict") else against
        return policy, None if theirs is None else _policy.coded(self._labels, theirs)

    def score(
        self, X: Data, y: Data, sample_weight: Data = None, *, sample_cost: Data = None, sample_count: Data = None
    ) -> float:
        """Minus the mean cost, so that greater is better."""
        return -float(self.evaluate(X, y, sample_weight, sample_cost=sample_cost, sample_count=sample_count)["cost"])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_ranker")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        # The classes of scikit-learn's own checks have no order.
        tags.classifier_tags.poor_score = True
        return tags


def estimator_in(model: Any) -> OrdinalEstimator | None:
    """The model itself, or the estimator that its pipeline or search ends in."""
    if isinstance(model, Pipeline):
        return estimator_in(model[-1])
    if hasattr(model, "best_estimator_"):
        return estimator_in(model.best_estimator_)
    return model if isinstance(model, OrdinalEstimator) else None


def predictions_of(model: Any, X: Data, cost: Cost | None, recall: Recall) -> Data:
    """What any model predicts; under `cost` and `recall`, if it ends in one of ours."""
    if estimator_in(model) is None or (cost is None and recall is None):
        return model.predict(X)
    if isinstance(model, Pipeline):
        return predictions_of(model[-1], model[:-1].transform(X) if len(model) > 1 else X, cost, recall)
    if hasattr(model, "best_estimator_"):
        return predictions_of(model.best_estimator_, X, cost, recall)
    return model.predict(X, cost=cost, recall=recall)


def with_arrays(metrics: dict[str, Any], labels: Labels) -> dict[str, Any]:
    """The engine's metrics with the user's own labels, and the matrices as arrays."""
    own = dict(zip(labels.spelt, labels.values.tolist(), strict=True))
    if metrics["labels"] != labels.spelt:
        own = dict(zip(metrics["labels"], Labels.saved(metrics["labels"], None).values.tolist(), strict=True)) | own
    scale, confusion = [own[label] for label in metrics["labels"]], np.array(metrics["confusion"])
    is_missed = (confusion.sum(axis=1) > 0) & (confusion.sum(axis=0) == 0)
    return metrics | {
        "labels": scale,
        "baseline_label": own[metrics["baseline_label"]],
        "confusion": confusion,
        "confusion_cost": np.array(metrics["confusion_cost"]) if "confusion_cost" in metrics else None,
        "per_rank": [rank | {"label": label} for label, rank in zip(scale, metrics.get("per_rank", []), strict=False)],
        "never_predicted": [label for label, missed in zip(scale, is_missed, strict=True) if missed],
        "intervals": metrics.get("intervals"),
    }


def _with_infinity(params: dict[str, Any]) -> dict[str, Any]:
    """JSON has no number for it."""
    return {name: np.inf if value == "inf" else value for name, value in params.items()}
