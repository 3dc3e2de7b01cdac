"""Choosing a peer's parameter on its training rows."""

from collections.abc import Callable, Sequence

import numpy as np

from .costs import decide, mae
from .data import Array

Folds = list[tuple[Array, Array]]
FIVE_FOLD_ROWS = 1500


def stratified_folds(y: Array, count: int) -> Folds:
    """Rows to fit and rows to hold out. Ranks are dealt out in turn, so a rare one does no harm."""
    shuffled = np.random.default_rng(0).permutation(len(y))
    fold = np.empty(len(y), dtype=int)
    fold[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % count
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in range(count)]


def fold_count(rows: int) -> int:
    return 5 if rows <= FIVE_FOLD_ROWS else 3


def inner_folds(y: Array) -> Folds:
    return stratified_folds(y, fold_count(len(y)))


def choose(
    values: Sequence[float], answer: Callable[[float, Array, Array, Array], Array], x: Array, y: Array, folds: Folds
) -> float:
    """The value of least held-out MAE. `answer(value, x, y, new)` gives ranks or probabilities for `new`."""

    def held_out(value: float) -> float:
        return sum(mae(y[held], decide(answer(value, x[fit], y[fit], x[held]), "absolute")) for fit, held in folds)

    return min(values, key=held_out)
