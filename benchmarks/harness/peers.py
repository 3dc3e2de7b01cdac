"""The tuned peers of the accuracy benchmark. Each answers a split's test rows with ranks or with probabilities."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from catboost import CatBoostClassifier
from skordinal.classifiers import REDSVM, LogisticAT

from . import lightgbm_peers
from .data import Array, Split, encode
from .tuning import choose, fold_count, inner_folds, stratified_folds

SVM_C = (0.01, 0.1, 1.0, 10.0)
SVM_TUNING_ROWS = 1500
LOGISTIC_ALPHA = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)


@dataclass(frozen=True)
class Peer:
    title: str
    answer: Callable[[Split], Array]
    max_rows: int | None = None
    """The peer is left out where there are more training rows than this."""

    def takes(self, split: Split) -> bool:
        return self.max_rows is None or len(split.y_train) <= self.max_rows


def redsvm(c: float) -> REDSVM:
    """The authors' Reduction-SVM, at the settings of every comparison."""
    return REDSVM(C=c, kernel="perceptron", tol=1e-3, cache_size=2000)


def redsvm_ranks(c: float, x: Array, y: Array, new: Array) -> Array:
    return np.asarray(redsvm(c).fit(x, y).predict(new), dtype=int)


def _tuned_redsvm(split: Split) -> Array:
    train, test = encode(split)
    rows = np.random.default_rng(0).permutation(len(train))[:SVM_TUNING_ROWS]
    y = split.y_train[rows]
    folds = stratified_folds(y, split.observations[rows], fold_count(len(train)))
    c = choose(SVM_C, redsvm_ranks, train[rows], y, folds)
    return redsvm_ranks(c, train, split.y_train, test)


def _tuned_logistic(split: Split) -> Array:
    def answer(alpha: float, x: Array, y: Array, new: Array) -> Array:
        return _all_ranks(LogisticAT(alpha).fit(x, y).predict_proba(new), y, split.ranks)

    train, test = encode(split)
    alpha = choose(LOGISTIC_ALPHA, answer, train, split.y_train, inner_folds(split))
    return answer(alpha, train, split.y_train, test)


def _tuned_ogboost(split: Split) -> Array:
    train, test = encode(split)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # ogboost names a tree criterion that scikit-learn deprecates
        from ogboost import GradientBoostingOrdinal

        model = GradientBoostingOrdinal(
            n_estimators=1000, n_iter_no_change=10, cv_early_stopping_splits=3, random_state=0
        )
        model.fit(train, np.unique(split.y_train, return_inverse=True)[1])
        return _all_ranks(model.predict_proba(test), split.y_train, split.ranks)


def _catboost(split: Split) -> Array:
    train, test = (
        x.astype(dict.fromkeys(split.categorical, str)).fillna(dict.fromkeys(split.categorical, ""))
        for x in (split.x_train, split.x_test)
    )
    model = CatBoostClassifier(cat_features=split.categorical, thread_count=1, verbose=False, allow_writing_files=False)
    return _all_ranks(model.fit(train, split.y_train).predict_proba(test), split.y_train, split.ranks)


def _all_ranks(probabilities: Array, y: Array, ranks: int) -> Array:
    """Add a column of zeros for each rank that the training rows lack."""
    full = np.zeros((len(probabilities), ranks))
    full[:, np.unique(y)] = probabilities
    return full


PEERS = {
    "lgbm-copied": Peer("LightGBM copied", lightgbm_peers.copied),
    "lgbm-multiclass": Peer("LightGBM multiclass", lightgbm_peers.multiclass),
    "lgbm-l2": Peer("LightGBM L2", partial(lightgbm_peers.regression, objective="l2")),
    "lgbm-l1": Peer("LightGBM L1", partial(lightgbm_peers.regression, objective="l1")),
    "catboost": Peer("CatBoost", _catboost),
    "logistic-at": Peer("LogisticAT", _tuned_logistic),
    "redsvm": Peer("REDSVM", _tuned_redsvm, max_rows=6000),
    "ogboost": Peer("ogboost", _tuned_ogboost, max_rows=1500),
}
