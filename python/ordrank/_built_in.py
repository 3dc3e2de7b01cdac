"""The estimators that the engine trains by itself."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, ClassVar

import numpy as np

from . import _engine, _policy, _settings, _shap, _wrappers
from ._declared import Declared
from ._estimator import OrdinalEstimator, Trained, Validation
from ._features import Features, Given
from ._layout import Layout
from ._registry import learners
from ._settings import Job, Settings
from ._shared_doc import SHARED
from ._targets import Targets
from ._types import Array, ColumnNames, Cost, Coverage, Data, Floats, Levels, Recall


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why rows got their scores."""

    columns: list[str]
    """The columns that the model uses."""
    baseline: float
    """The score of a row of which nothing is known."""
    effects: Floats
    """One row for each row explained, and one column for each of `columns`."""
    exact: bool
    """Whether the effects are exact Shapley values, and not sampled estimates."""
    words: dict[str, list[list[tuple[str, float]]]]
    """For each column of free text and each row, its words with their parts of the text's score, strongest first."""
    # The rows that were explained, and where each of `columns` is in them.
    _cells: tuple[Given, list[int]] | None = field(default=None, repr=False)

    def to_shap(self) -> Any:
        """The same as a `shap.Explanation`, with the rows' values, for `shap.plots.beeswarm` and the others."""
        return _shap.explanation(self.columns, self.baseline, self.effects, self._cells)


class BuiltIn(OrdinalEstimator):
    """An estimator for one of the engine's learners. Its subclasses are generated, and hold only a signature."""

    _learner: ClassVar[str]
    text: ColumnNames
    ordered: Levels

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        if "_learner" in vars(cls) and cls.__doc__:
            cls.__doc__ = f"{inspect.cleandoc(cls.__doc__)}\n{SHARED}"

    def _for_engine(self, given: Given, settings: Settings) -> tuple[Features, Settings, Declared]:
        """The columns to train on, the settings with the learner's own, and what the user said of them."""
        params, identifiers = [], set()
        for parameter in learners()[self._learner].parameters:
            value = getattr(self, parameter.name)
            if not parameter.is_default(value):
                params.append((parameter.name, parameter.spelt(value)))
            if parameter.kind in ("identifiers", "groups") and value is not None:
                identifiers.update(parameter.spelt(value))
        declared = Declared.of(given, identifiers, self.text, self.ordered, self.missing)
        return declared.features(given), replace(settings, learner=self._learner, params=params), declared

    def _train(self, given: Given, known: Targets, settings: Settings, job: Job, validation: Validation) -> Trained:
        features, settings, declared = self._for_engine(given, settings)
        if validation is None:
            return _engine.train(features, known, settings, job)
        other, names = validation[0], given.names or []
        if positions := Layout(given.width, given.names).locate(other, names, type(self).__name__):
            held_out: Features = other.cells(dict(zip(positions, names, strict=True)), declared.coded)
        else:
            other.names = given.names
            held_out = declared.features(other)
        return _engine.train(features, known, settings, job, (held_out, validation[1]))

    def _features(self, X: Data) -> Features:
        cells = self._layout.few_cells(X)
        return (cells and self._ranker.plain_rows(cells)) or self._layout.features(X, type(self).__name__)

    @property
    def coef_(self) -> Floats:
        """For a linear model, the slope of the score along each of `coef_names_`, in the user's units."""
        terms, slopes = self._slopes()
        if _wrappers.columns_are_being_selected() and terms != self._column_names():
            raise AttributeError("`coef_` has an entry for each term, not for each column; use `feature_importances_`")
        return np.array(slopes)

    @property
    def feature_importances_(self) -> Floats:
        """The `importance` of each column of X, in their order; 0 for one that was left out."""
        importance = self.importance()
        return np.array([importance.get(name, 0.0) for name in self._column_names()])

    def _column_names(self) -> list[str]:
        return self._layout.names or [f"x{at}" for at in range(self._layout.width)]

    @property
    def coef_names_(self) -> Array:
        """For a linear model, its terms: the columns of numbers, each category, and missing values."""
        return np.array(self._slopes()[0], object)

    def _slopes(self) -> tuple[list[str], list[float]]:
        self._check_fitted()
        if (slopes := self._ranker.slopes()) is None:
            raise AttributeError(f"this {type(self).__name__} is not linear, so it has no coefficients")
        return slopes

    def describe(self) -> dict[str, Any]:
        """What the model has learned, in the user's columns and units, as the command's `inspect` shows it.

        Each title has a list of records (which `pandas.DataFrame` takes), a dict of facts, or a list of lines.
        """
        self._check_fitted()
        return {section["title"]: _contents(section) for section in json.loads(self._ranker.describe())}

    def explain(self, X: Data) -> Explanation:
        """Each column's effect on each row's score. With the baseline, a row's effects add up to `predict_score`."""
        rows = self._input(X)
        columns, baseline, effects, exact = self._ranker.explain(*rows)
        given, layout = Given(X), self._layout
        if layout.names is not None and given.names is not None:
            positions = layout.locate(given, columns, type(self).__name__) or []
        else:
            positions = [at for at, _ in layout.used.values()] if layout.used else list(range(len(columns)))
        words = dict(self._ranker.words(*rows)) if layout.has_text else {}
        return Explanation(columns, baseline, effects.reshape(-1, len(columns)), exact, words, (given, positions))

    def importance(self) -> dict[str, float]:
        """The mean size of each column's effect on typical rows, the most important column first."""
        self._check_fitted()
        return dict(self._ranker.importance(_settings.threads(self.n_jobs)))

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """In a notebook, the short report of a fitted model, and otherwise scikit-learn's diagram."""
        diagram: Callable[[], str] = super()._repr_html_
        return self._ranker.summary if self.__sklearn_is_fitted__() else diagram

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        html = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self), **html}

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, which `ordrank.load` and the command read."""
        self._check_fitted()
        self._ranker.save(path)

    def to_onnx(
        self,
        *,
        cost: Cost | None = None,
        recall: Recall = None,
        level: float | None = None,
        coverage: Coverage = "overall",
    ) -> bytes:
        """The contents of an ONNX file that predicts as this model does, from the raw columns.

        It has one input for each named column, or the matrix `X` for an array of numbers. Its labels are strings, and
        the columns of its probabilities follow `order_`, not `classes_`. It decides as `predict` does with `cost` and
        `recall`, and its intervals are those of `predict_interval`, by default at 0.9.
        """
        self._check_fitted()
        return self._ranker.to_onnx(_policy.policy(self._labels, cost, recall, level, coverage))


def _contents(section: dict[str, Any]) -> Any:
    rows = section["rows"]
    if section["columns"]:
        return [dict(zip(section["columns"], row, strict=False)) for row in rows]
    return dict(rows) if all(len(row) == 2 for row in rows) else [row[0] for row in rows]
