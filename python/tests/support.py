"""Data and estimators that the tests share."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import ordrank
from ordrank._registry import learners
from ordrank._types import Array

ROOT = Path(__file__).resolve().parents[2]
# Neither alphabetical nor its reverse.
WORDS = ["cold", "warm", "hot"]
# Every learner that takes any table; the others need columns of identifiers.
GENERAL = [
    name for name, learner in learners().items() if all(item.kind != "identifiers" for item in learner.parameters)
]


def quick(name: str, **settings: Any) -> Any:
    """The estimator of a learner, set to train quickly."""
    learner = learners()[name]
    small = {"rounds": 20, "epochs": 20, "C": 1.0}
    chosen = {item.name: small[item.name] for item in learner.parameters if item.name in small}
    return getattr(ordrank, learner.class_name)(**{"folds": 2, "n_jobs": 1, **chosen, **settings})


def ranked(rows: int = 150, ranks: int = 3, seed: int = 0) -> tuple[Array, Array]:
    """Three columns, and ranks from 0 that are about equally common and follow the first two."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    score = X @ [1.5, -1.0, 0.0] + rng.logistic(scale=0.4, size=rows)
    return X, np.searchsorted(np.quantile(score, np.arange(1, ranks) / ranks), score)


def words(ranks: Array) -> Array:
    return np.array(WORDS, object)[ranks]


def mixed(rows: int = 120) -> tuple[Any, Array]:
    """A frame with a column of each kind and gaps, and ranks that depend on them."""
    X, y = ranked(rows)
    frame = pd.DataFrame(
        {
            "dose": X[:, 0].round(3),
            "site": np.where(X[:, 1] > 0.5, "north", np.where(X[:, 1] > -0.5, "east", "south")),
            "smoker": X[:, 2] > 0,
            "seen": np.datetime64("2024-03-01", "s") + (X[:, 1] * 90).astype("timedelta64[D]"),
            "visits": np.arange(rows) % 7,
        }
    )
    frame.loc[[3, 40], "dose"] = np.nan
    frame.loc[[5], "site"] = None
    return frame, y


def python(*arguments: object, status: int = 0) -> str:
    """What an interpreter of its own prints."""
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stdout
