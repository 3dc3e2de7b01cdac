"""What the engine makes of a table for an outside classifier: its examples, its folds, and the rules behind them."""

import inspect
import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _engine
from ._columns import Cells
from ._features import Features, Given
from ._settings import Job, Settings
from ._targets import Targets
from ._types import Array, Floats

# The parameters of common classifiers that are measured in the unit of the weights.
PENALTIES = {
    *("C", "alpha", "l2_regularization", "l2_leaf_reg"),
    *("reg_alpha", "reg_lambda", "lambda_l1", "lambda_l2", "min_child_weight", "min_sum_hessian_in_leaf"),
}
WITNESSES, WITNESSES_OF_A_RANK = 4000, 200


@dataclass(frozen=True)
class Rules:
    """See the engine's type of this name. Columns are positions in X."""

    unit: float
    left_out: list[int]
    key: list[int]
    has_near_copies: bool
    time_column: int | None
    starts: list[float]
    case_weight: float | None
    reasons: str

    def kept(self, width: int) -> list[int] | None:
        """The columns to learn from; None for all."""
        return [at for at in range(width) if at not in self.left_out] if self.left_out else None


@dataclass(frozen=True)
class Outline:
    # The row of X behind each example.
    rows: Array
    answers: Array
    weights: Floats
    # For each fold, the examples to train on, and the examples or the validation rows to hold out.
    folds: list[list[Array]]
    rules: Rules

    @classmethod
    def of(
        cls, x: Features, known: Targets, validation: Targets | None, settings: Settings, job: Job, quiet: bool = False
    ) -> "Outline":
        rows, answers, weights, folds, rules = _engine.outline(x, known, validation, settings, job, quiet)
        shape = (len(rows), -1)
        return cls(
            rows.astype(np.intp), answers.reshape(shape), weights.reshape(shape), folds, Rules(**json.loads(rules))
        )

    def witnesses(self) -> tuple[list[int], Array]:
        """Some held-out rows of each rank, to check the final fit on: their places among all those, and their rows."""
        held_out = np.concatenate([np.arange(0), *(own for _, own in self.folds)])
        ranks = self.answers[held_out].sum(axis=1)
        most = min(WITNESSES_OF_A_RANK, WITNESSES // (self.answers.shape[1] + 1))
        members = (np.flatnonzero(ranks == rank) for rank in np.unique(ranks))
        places = [int(at) for own in members for at in own[:: -(-len(own) // most)]]
        return places, self.rows[held_out[places]]


def observed(given: Given) -> Features:
    """X for the engine to find its observations in. An outside classifier may take values that the engine does not."""
    matrix = given.matrix()
    if isinstance(matrix, tuple):
        return (*matrix[:2], _finite(matrix[2]), matrix[3])
    if matrix is not None:
        return _finite(matrix)

    def cells(at: int, name: str) -> Cells:
        try:
            (found,) = given.cells({at: name})
        except TypeError:
            return Cells(name, "number", np.zeros(given.rows))
        return replace(found, numbers=_finite(found.numbers))

    names = given.names if given.names and len(set(given.names)) == given.width else None
    return [cells(at, names[at] if names else f"x{at}") for at in range(given.width)]


def _finite(values: Floats) -> Floats:
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def sets_a_penalty(classifier: Any) -> bool:
    """Whether the user gave the classifier, or one inside it, a value that is in the unit of their own weights."""
    params = classifier.get_params()
    for path, value in params.items():
        owner, _, name = path.rpartition("__")
        if name in PENALTIES and value is not None:
            declared = inspect.signature(type(params[owner] if owner else classifier)).parameters.get(name)
            if declared is None or not np.array_equal(declared.default, value):
                return True
    return False
