"""The steps of training that run on the workers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _engine, _labels
from .._columns import spell
from .._extended import Extended
from .._features import Given
from .._reduction import margins_of
from .._settings import Job, Settings
from .._targets import Targets, targets
from .._types import Array, Data, Floats
from ._partitions import Rows, blaming, stack, take

# The engine's error for rows that all count for nothing. In one partition of many, that is no fault.
NO_USABLE_ROW = "no row has both a label and a weight above zero"


@dataclass(frozen=True)
class Plan:
    """What every worker is told."""

    scale: list[str]
    categories: dict[Any, Any]
    settings: Settings
    one_hot: bool
    drop_unlabelled: bool
    seed: int
    # The share of the rows that each fold holds out.
    held_out: float

    def targets(self, rows: Rows) -> Targets:
        labels = _labels.read(rows.y)
        return targets(labels, self.scale, rows.sample_weight, rows.sample_cost, None, self.drop_unlabelled)

    def extended(self, X: Data) -> Extended:
        return Extended(Given(X), len(self.scale) - 1, self.one_hot)


@dataclass(frozen=True)
class Asked:
    """A partition with its questions. Its rows are not yet copied."""

    rows: Rows
    answers: Array
    weights: Floats
    # The fold that holds out each row. Rows that none does have a number beyond the last.
    folds: Array


def ask(part: Rows, number: int, plan: Plan) -> Asked:
    shape = (len(part), len(plan.scale) - 1)
    answers, weights = np.zeros(shape, bool), np.zeros(shape)
    with blaming(number):
        try:
            if len(part):
                answers.flat[:], weights.flat[:] = _engine.questions(plan.targets(part), plan.settings)
        except ValueError as error:
            if NO_USABLE_ROW not in str(error):
                raise
    if plan.categories:
        # Classifiers read a category by its code, which must mean the same on every worker.
        X = part.X.copy(deep=False)
        for name, categories in plan.categories.items():
            X[name] = X[name].astype("category").cat.set_categories(categories)
        part = replace(part, X=X)
    return Asked(part, answers, weights, (_draws(part, number, plan.seed) / plan.held_out).astype(np.int64))


def _draws(part: Rows, number: int, seed: int) -> Floats:
    """A number from 0 to 1 for each row, which is the same for a whole group in any partition."""
    if part.groups is None:
        return np.random.default_rng([seed, number]).random(len(part))
    codes, groups = pd.Series(part.groups).factorize(use_na_sentinel=False)
    hashes = pd.util.hash_array(np.array([f"{seed} {spell(group)}" for group in groups], object))
    return np.asarray((hashes[codes] >> np.uint64(11)) / 2**53)


def deal(asked: Asked, number: int, fold: int | None, hands: int) -> list[tuple[Data, Array, Floats]]:
    """The rows that train in `fold`, dealt evenly into `hands`."""
    rows = np.flatnonzero(asked.weights.any(axis=1) & (asked.folds != (-1 if fold is None else fold)))
    # Shuffled, since data may repeat with the same period as the dealing.
    rows = np.random.default_rng(number).permutation(rows)
    dealt = [np.sort(rows[(hand + number) % hands :: hands]) for hand in range(hands)]
    return [(take(asked.rows.X, hand), asked.answers[hand], asked.weights[hand]) for hand in dealt]


def extend(hands: list[tuple[Data, Array, Floats]], plan: Plan) -> tuple[Data, Data, Data]:
    """One worker's binary examples: the matrix, the answers and the weights."""
    filled = [hand for hand in hands if len(hand[1])] or hands[:1]
    X, answers, weights = (stack(pieces) for pieces in zip(*filled, strict=True))
    rows, ks = np.nonzero(weights)
    column = pd.Series if isinstance(X, pd.DataFrame) else np.asarray
    return plan.extended(X).matrix(rows, ks), column(answers[rows, ks].astype(np.int8)), column(weights[rows, ks])


@dataclass(frozen=True)
class Outline:
    """What the client needs to know of one worker's examples."""

    length: int
    has_both_answers: bool
    # The matrix, the answers and the weights, without rows.
    like: list[Data]


def outline(examples: tuple[Data, Data, Data]) -> Outline:
    answers = examples[1]
    return Outline(len(answers), 0 < answers.sum() < len(answers), [take(each, np.arange(0)) for each in examples])


def hold_out(asked: Asked, fold: int, classifier: Any, plan: Plan) -> Rows:
    """The rows that `fold` holds out, with their margins in place of their features."""
    rows = np.flatnonzero(asked.folds == fold)
    margins = margins_of(classifier, plan.extended(asked.rows.X), rows)
    known = asked.rows
    return Rows(margins, take(known.y, rows), take(known.sample_weight, rows), take(known.sample_cost, rows), None)


def calibrate(held_out: list[Rows], plan: Plan) -> _engine.Ranker:
    """The engine's ranker of margins."""
    filled = [list(rows.arguments().values()) for rows in held_out if len(rows)]
    try:
        if not filled:
            raise ValueError("there are none")
        rows = Rows(*(stack(pieces) for pieces in zip(*filled, strict=True)))
        # These margins are held out already, and with any fixed number of folds the engine uses them all.
        return _engine.train(rows.X, plan.targets(rows), replace(plan.settings, folds=2), Job(plan.seed, 1, None))
    except ValueError as error:
        raise ValueError(f"the held-out rows cannot calibrate the model ({error}); set `folds` to 0 or to 5") from None
