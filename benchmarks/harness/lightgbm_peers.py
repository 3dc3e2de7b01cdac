"""LightGBM for an ordered target, four ways, each tuned on the training rows."""

from typing import Any

import lightgbm as lgb
import numpy as np
from scipy.optimize import minimize
from sklearn.model_selection import PredefinedSplit

from .data import Array, Split
from .tuning import Folds, inner_folds, stratified_folds

LEAVES = (4, 12, 31)
MAX_ROUNDS = 1000
PATIENCE = 50


def copy_rows(x: Array, ranks: int) -> Array:
    """Each row K-1 times in a run, with the threshold's index as a last column."""
    copies = np.empty((len(x), ranks - 1, x.shape[1] + 1), dtype=x.dtype)
    copies[:, :, :-1] = x[:, None, :]
    copies[:, :, -1] = np.arange(ranks - 1)
    return copies.reshape(-1, x.shape[1] + 1)


def copy_answers(y: Array, ranks: int) -> Array:
    """Whether the rank is above the threshold, for each row of `copy_rows`."""
    return (y[:, None] > np.arange(ranks - 1)).ravel().astype(np.float32)


def nearest_rank(values: Array, ranks: int) -> Array:
    return np.clip(np.rint(values), 0, ranks - 1).astype(int)


def regression(split: Split, objective: str) -> Array:
    """Ranks, by rounding a regressor."""
    train, test = _matrices(split)
    model = _tune(split, train, split.y_train, inner_folds(split), objective=objective)
    return nearest_rank(np.asarray(model.predict(test, num_threads=1)), split.ranks)


def for_kappa(split: Split) -> tuple[Array, Array]:
    """Ranks from the L2 regressor: by rounding, and by the thresholds of the best out-of-fold kappa."""
    (train, test), folds = _matrices(split), inner_folds(split)
    params, dataset, rounds = _choose(split, train, split.y_train, folds, objective="l2")
    held_out = np.empty(len(train))
    for fit, held in folds:
        held_out[held] = lgb.train(params, dataset.subset(list(fit)), rounds).predict(train[held], num_threads=1)
    scores = np.asarray(lgb.train(params, dataset, rounds).predict(test, num_threads=1))
    return nearest_rank(scores, split.ranks), np.searchsorted(_thresholds(held_out, split.y_train, split.ranks), scores)


def _thresholds(scores: Array, y: Array, ranks: int) -> Array:
    """Nelder-Mead, from rounding and from the quantiles of the ranks; the better of the two."""

    def disagreement(thresholds: Array) -> float:
        found = np.searchsorted(np.sort(thresholds), scores)
        return float(np.mean((y - found) ** 2) / (y.var() + found.var() + (y.mean() - found.mean()) ** 2))

    starts = [np.arange(ranks - 1) + 0.5, np.quantile(scores, np.cumsum(np.bincount(y, minlength=ranks))[:-1] / len(y))]
    best = min((minimize(disagreement, start, method="Nelder-Mead") for start in starts), key=lambda found: found.fun)
    return np.sort(best.x)


def multiclass(split: Split) -> Array:
    """Probabilities, from a model that ignores the order."""
    train, test = _matrices(split)
    folds = inner_folds(split)
    model = _tune(split, train, split.y_train, folds, objective="multiclass", num_class=split.ranks)
    return np.asarray(model.predict(test, num_threads=1))


def copied(split: Split) -> Array:
    """Probabilities, from one binary model on copied rows. A row's copies stay in one fold."""
    train, test = (copy_rows(x, split.ranks) for x in _matrices(split))
    cuts = split.ranks - 1

    def copies(rows: Array) -> Array:
        return np.ravel(rows[:, None] * cuts + np.arange(cuts))

    folds = [(copies(fit), copies(held)) for fit, held in inner_folds(split)]
    model = _tune(split, train, copy_answers(split.y_train, split.ranks), folds, objective="binary")
    # Sorting keeps P(y > k) from rising with k and leaves the count of yeses as it was.
    at_most = np.sort(1 - np.asarray(model.predict(test, num_threads=1)).reshape(-1, cuts), axis=1)
    return np.asarray(np.diff(at_most, axis=1, prepend=0.0, append=1.0))


def conformal_sets(split: Split, level: float) -> tuple[Array, Array]:
    """The most probable rank of each test row, and which ranks are in MAPIE's set around `multiclass`'s model."""
    from mapie.classification import CrossConformalClassifier

    train, test = _matrices(split)
    y = split.y_train
    params, dataset, rounds = _choose(
        split, train, y, inner_folds(split), objective="multiclass", num_class=split.ranks
    )
    # A fold may lack a rare rank, so the classifier counts its classes itself.
    del params["num_class"]
    classifier = lgb.LGBMClassifier(n_estimators=rounds, **params)
    held_out = [np.isin(np.arange(len(y)), held) for _, held in stratified_folds(y, split.observations, 5)]
    folds = PredefinedSplit(np.argmax(held_out, axis=0))
    conformal = CrossConformalClassifier(classifier, confidence_level=level, conformity_score="lac", cv=folds)
    conformal.fit_conformalize(train, y, fit_params={"categorical_feature": dataset.categorical_feature})
    # MAPIE holds a number for each test row, training row and class, which is tens of gigabytes at once.
    parts = [conformal.predict_set(test[at : at + 500], agg_scores="crossval") for at in range(0, len(test), 500)]
    likeliest, among_seen = (np.concatenate(part) for part in zip(*parts, strict=True))
    sets = np.zeros((len(test), split.ranks), dtype=bool)
    sets[:, np.unique(y)] = among_seen[:, :, 0]
    return likeliest, sets


def _matrices(split: Split) -> list[Array]:
    """Training and test matrices with categories as codes; LightGBM reads a negative code as missing."""
    return [
        x.assign(**{column: x[column].cat.codes for column in split.categorical}).to_numpy(dtype=float)
        for x in (split.x_train, split.x_test)
    ]


def _tune(split: Split, x: Array, y: Array, folds: Folds, **objective: Any) -> lgb.Booster:
    """Choose leaves and rounds, then refit on all rows."""
    return lgb.train(*_choose(split, x, y, folds, **objective))


def _choose(
    split: Split, x: Array, y: Array, folds: Folds, **objective: Any
) -> tuple[dict[str, Any], lgb.Dataset, int]:
    """The parameters, the rows and the rounds to train with, by the objective's held-out loss."""
    base = {"learning_rate": 0.05, "num_threads": 1, "force_col_wise": True, "verbosity": -1, "seed": 0, **objective}
    # The default of 20 rows a leaf would leave the smallest sets almost nothing to split.
    base["min_data_in_leaf"] = min(20, len(split.y_train) // 10)
    categorical = [list(split.x_train.columns).index(column) for column in split.categorical]
    dataset = lgb.Dataset(x, y, categorical_feature=categorical, params=base, free_raw_data=False)
    trials = []
    for leaves in LEAVES:
        stop = lgb.early_stopping(PATIENCE, verbose=False)
        history = lgb.cv({**base, "num_leaves": leaves}, dataset, MAX_ROUNDS, folds=folds, callbacks=[stop])
        losses = next(np.asarray(values) for name, values in history.items() if name.endswith("-mean"))
        trials.append((losses.min(), leaves, int(losses.argmin()) + 1))
    _, leaves, rounds = min(trials)
    return {**base, "num_leaves": leaves}, dataset, rounds
