"""An estimator's arguments as the engine takes them."""

import numbers
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import joblib
import numpy as np
from sklearn.utils import check_random_state

from . import _columns
from ._columns import spell
from ._features import Given
from ._types import ClassWeight, Cost, Folds, Seed

Price: TypeAlias = str | tuple[list[str], list[str], list[list[float]]] | list[list[float]]


@dataclass(frozen=True)
class Settings:
    learner: str | None
    log_odds: bool
    params: list[tuple[str, list[str]]]
    cost: Price
    balanced: bool
    class_weights: list[tuple[str, float]] | None
    folds: int | list[list[list[int]]] | None


@dataclass(frozen=True)
class Job:
    seed: int
    threads: int
    progress: Callable[[str, int, int], None] | None


def settings(cost: Cost, class_weight: ClassWeight, folds: Folds = None) -> Settings:
    """The settings that all learners share."""
    balanced, class_weights = isinstance(class_weight, str) and class_weight == "balanced", None
    if class_weight is not None and not balanced:
        given: Any = class_weight
        try:
            class_weights = [(spell(label), float(weight)) for label, weight in given.items()]
        except (AttributeError, TypeError, ValueError):
            raise ValueError(f"`class_weight` must be 'balanced' or map labels to weights, not {given!r}") from None
    return Settings(None, False, [], price(cost), balanced, class_weights, _folds(folds))


def _folds(folds: Folds) -> int | list[list[list[int]]] | None:
    if folds is None or (is_whole(folds) and 0 <= folds < 2**32):
        return None if folds is None else int(folds)
    try:
        return [[_positions(train), _positions(held_out)] for train, held_out in folds]
    except (TypeError, ValueError):
        raise ValueError(
            "`folds` must be None, 0 for one plain fit, a number of folds, a scikit-learn splitter, "
            f"or pairs of the rows to train on and to hold out, not {folds!r}"
        ) from None


def _positions(rows: Any) -> list[int]:
    rows = np.asarray(rows)
    if rows.ndim != 1 or (len(rows) and (rows.dtype.kind not in "biu" or rows.min() < 0)):
        raise ValueError(rows)
    positions: list[int] = (np.flatnonzero(rows) if rows.dtype == bool else rows).tolist()
    return positions


def price(cost: Cost) -> Price:
    if isinstance(cost, str):
        return cost
    if isinstance(cost, Mapping):
        return ",".join(f"{side}={step}" for side, step in cost.items())
    try:
        given = Given(cost)
        truths, first = None, 0
        if given.is_frame and given.width == given.rows + 1:
            truths, first = _columns.as_array(given.column(0)).tolist(), 1
        elif given.is_frame:
            truths = list(given.data.index) if _columns.is_pandas(cost, "DataFrame") else given.headers
        rows: list[list[float]] = np.array([given.column(k) for k in range(first, given.width)], float).T.tolist()
    except (TypeError, ValueError):
        raise ValueError(
            "`cost` must be 'absolute', 'squared', 'classification', 'kappa', like 'under=5,over=1', "
            f"or a matrix of numbers with a row for each truth, not {cost!r}"
        ) from None
    if truths is None:
        return rows
    return [spell(truth) for truth in truths], [spell(header) for header in given.headers[first:]], rows


def is_kappa(cost: Cost) -> bool:
    return isinstance(cost, str) and cost.strip().lower() in ("kappa", "qwk")


def seed(random_state: Seed) -> int:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    if not (is_whole(random_state) and 0 <= random_state < 2**64):
        raise ValueError(f"`random_state` must be a whole number from 0, a RandomState or None, not {random_state!r}")
    return int(random_state)


def threads(n_jobs: int | None) -> int:
    """The engine's number of threads, where 0 is one for each core."""
    if n_jobs is None:
        # joblib sets this in its workers, so that together they do not outnumber the cores.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return int(limit) if limit.isdecimal() else 0
    if not is_whole(n_jobs) or n_jobs == 0:
        raise ValueError(f"`n_jobs` must be None, a number of threads, or -1 for all cores, not {n_jobs!r}")
    return min(int(n_jobs), 2**16) if n_jobs > 0 else max(joblib.cpu_count() + 1 + int(n_jobs), 1)


def is_whole(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)
