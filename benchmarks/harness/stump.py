"""The stump that ordrank's AdaBoost takes, for scikit-learn's, whose own is chosen by Gini impurity."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from .data import Array


class LeastErrorStump(ClassifierMixin, BaseEstimator):
    """One cut on one column, with the least weighted error on answers that are true or false."""

    def fit(self, x: Array, answers: Array, sample_weight: Array) -> Self:
        order = np.argsort(x, axis=0)
        values, signed = np.take_along_axis(x, order, axis=0), np.where(answers, sample_weight, -sample_weight)
        edges = (signed.sum() - 2 * signed[order].cumsum(axis=0)[:-1]) * (np.diff(values, axis=0) > 0)
        self.column_, last = np.unravel_index(np.abs(edges.T).argmax(), edges.T.shape)
        self.cut_ = values[last : last + 2, self.column_].mean()
        self.rises_ = edges[last, self.column_] > 0
        self.classes_ = np.array([False, True])
        return self

    def predict(self, x: Array) -> Array:
        return np.asarray((x[:, self.column_] > self.cut_) == self.rises_)
