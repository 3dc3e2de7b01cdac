"""The steps of training that run on the workers."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _engine, _labels
from .._extended import Extended
from .._features import Given
from .._outline import Outline, Rules, observed
from .._recoding import Recoding
from .._reduction import margins_of
from .._settings import Job, Settings
from .._targets import Targets, targets
from .._types import Array, Data, Floats
from . import _observations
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
    folds: int
    # The share of the rows that each fold holds out.
    held_out: float
    rules: Rules = field(default_factory=lambda: Rules(1.0, [], [], False, None, [], None, ""))
    recoding: Recoding | None = None

    def targets(self, rows: Rows) -> Targets:
        arguments = (self.scale, rows.sample_weight, rows.sample_cost, rows.groups, self.drop_unlabelled)
        return targets(_labels.read(rows.y), *arguments, sample_count=rows.sample_count, time=rows.time, detect=False)

    def extended(self, X: Data) -> Extended:
        given = Given(X) if self.recoding is None else self.recoding.rows(Given(X), "Reduction")
        return Extended(given, len(self.scale) - 1, self.one_hot)


@dataclass(frozen=True)
class Asked:
    """A partition with its questions. Its rows are not yet copied."""

    rows: Rows
    answers: Array
    weights: Floats
    # For each row, the fold that holds it out or −1, and the first fold that may train on it.
    held_out_in: Array
    trains_from: Array

    def trains(self, fold: int | None) -> Array:
        """Whether each row trains in `fold`; None is the final fit."""
        is_asked = self.weights.any(axis=1)
        return np.asarray(
            is_asked if fold is None else is_asked & (self.held_out_in != fold) & (self.trains_from <= fold)
        )


def check(part: Rows, number: int, plan: Plan) -> Rows:
    """The partition with the categories of all, once the engine has accepted its labels, weights and costs."""
    _questions(replace(part, groups=None, time=None), number, plan)
    if not plan.categories:
        return part
    # Classifiers read a category by its code, which must mean the same on every worker.
    X = part.X.copy(deep=False)
    for name, categories in plan.categories.items():
        X[name] = X[name].astype("category").cat.set_categories(categories)
    return replace(part, X=X)


def find_rules(samples: list[Rows], plan: Plan, detect: bool) -> Rules:
    rows = Rows.stack([rows for rows in samples if len(rows)])
    known, job = replace(plan.targets(rows), detect=detect), Job(plan.seed, 1, None)
    return Outline.of(observed(Given(rows.X)), known, None, plan.settings, job, quiet=True).rules


def ask(part: Rows, number: int, plan: Plan) -> Asked:
    rng = np.random.default_rng([plan.seed, number])
    with blaming(number):
        part, *folds = _observations.deal_out(part, plan.rules, plan.folds, plan.held_out, rng, plan.seed)
    answers, weights = _questions(replace(part, groups=None, time=None), number, plan)
    return Asked(part, answers, weights / plan.rules.unit, *folds)


def _questions(part: Rows, number: int, plan: Plan) -> tuple[Array, Floats]:
    shape = (len(part), len(plan.scale) - 1)
    answers, weights = np.zeros(shape, bool), np.zeros(shape)
    with blaming(number):
        try:
            if len(part):
                answers.flat[:], weights.flat[:] = _engine.questions(plan.targets(part), plan.settings)
        except ValueError as error:
            if NO_USABLE_ROW not in str(error):
                raise
    return answers, weights


def deal(asked: Asked, number: int, fold: int | None, hands: int) -> list[tuple[Data, Array, Floats]]:
    """The rows that train in `fold`, dealt evenly into `hands`."""
    rows = np.flatnonzero(asked.trains(fold))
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
class Share:
    """What the client needs to know of one worker's examples."""

    length: int
    has_both_answers: bool
    # The matrix, the answers and the weights, without rows.
    like: list[Data]


def describe(examples: tuple[Data, Data, Data]) -> Share:
    answers = examples[1]
    return Share(len(answers), 0 < answers.sum() < len(answers), [take(each, np.arange(0)) for each in examples])


def hold_out(asked: Asked, fold: int, classifier: Any, plan: Plan) -> Rows:
    """The rows that `fold` holds out, with their margins in place of their features."""
    rows = np.flatnonzero(asked.held_out_in == fold)
    margins = margins_of(classifier, plan.extended(asked.rows.X), rows)
    return replace(replace(asked.rows, X=None).take(rows), X=margins)


def calibrate(held_out: list[Rows], plan: Plan) -> _engine.Ranker:
    """The engine's ranker of margins."""
    filled = [rows for rows in held_out if len(rows)]
    try:
        if not filled:
            raise ValueError("there are none")
        rows = Rows.stack(filled)
        if rows.time is not None:
            rows = replace(rows, groups=_observations.runs(rows.time), time=None)
        # These margins are held out already, and with any fixed number of folds the engine uses them all.
        return _engine.train(rows.X, plan.targets(rows), replace(plan.settings, folds=2), Job(plan.seed, 1, None))[0]
    except ValueError as error:
        raise ValueError(f"the held-out rows cannot calibrate the model ({error}); set `folds` to 0 or to 5") from None
