"""Choosing a peer's parameter on its training rows."""

from collections.abc import Callable, Sequence

import numpy as np

from .costs import decide, mae
from .data import Array, Split

Folds = list[tuple[Array, Array]]
FIVE_FOLD_ROWS = 1500


def stratified_folds(y: Array, observations: Array, count: int) -> Folds:
    """Rows to fit and rows to hold out. Ranks are dealt out in turn, and the rows of an observation go together."""
    _, first, of_row = np.unique(observations, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(0).permutation(len(first))
    fold = np.empty(len(first), dtype=int)
    fold[shuffled[np.argsort(y[first][shuffled], kind="stable")]] = np.arange(len(first)) % count
    return [(np.flatnonzero(fold[of_row] != f), np.flatnonzero(fold[of_row] == f)) for f in range(count)]


def fold_count(rows: int) -> int:
    return 5 if rows <= FIVE_FOLD_ROWS else 3


def inner_folds(split: Split) -> Folds:
    return stratified_folds(split.y_train, split.observations, fold_count(len(split.y_train)))


def choose(
    values: Sequence[float], answer: Callable[[float, Array, Array, Array], Array], x: Array, y: Array, folds: Folds
) -> float:
    """The value of least held-out MAE. `answer(value, x, y, new)` gives ranks or probabilities for `new`."""

    def held_out(value: float) -> float:
        return sum(mae(y[held], decide(answer(value, x[fit], y[fit], x[held]), "absolute")) for fit, held in folds)

    return min(values, key=held_out)
