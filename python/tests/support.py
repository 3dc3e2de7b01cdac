"""Data and estimators that the tests share."""

import base64
import re
import subprocess
import sys
import zlib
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
EDGES = [-1.5, -0.45, 0.45, 1.5]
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


def arrays_in(model_file: str) -> list[bytes]:
    """The bytes of each packed or deflated array."""
    arrays = []
    for width, text in re.findall(r'(?:"width":(\d),"deflated":)?"([A-Za-z0-9+/]{40,}=*)"', model_file):
        packed = base64.b64decode(text)
        planes = np.frombuffer(zlib.decompress(packed) if width else packed, np.uint8)
        arrays.append(planes.reshape(int(width or 1), -1).T.tobytes())
    return arrays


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


def people(rows, seed=0):
    """Eight numbers and five noisy ranks; the rows are independent."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 8))
    score = X[:, 0] + 0.8 * X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) + rng.normal(size=rows)
    return pd.DataFrame(X, columns=list("abcdefgh")), 1 + np.digitize(score, EDGES)


def repeated(rows, times, seed=0):
    """Each row several times, in a random order, and whose it is."""
    X, y = people(rows, seed)
    of = np.random.default_rng(seed).permutation(np.repeat(np.arange(rows), times))
    return X.iloc[of].reset_index(drop=True), y[of], of


def cells(scale=1):
    """A table of counts: a row for each pattern and label."""
    rng = np.random.default_rng(0)
    table = pd.MultiIndex.from_product([list("abc"), list("wxyz"), [0, 1], [1, 2, 3]], names=[*"pqr", "y"]).to_frame(
        False
    )
    lean = table.p.map({"a": -0.6, "b": 0, "c": 0.6}) + 0.4 * table.r - 0.5 * (table.q == "w")
    return table[list("pqr")], table.y, 1 + rng.poisson(scale * 18 * np.exp(lean * (table.y - 2)))


def drifting(rows=3000, seed=3):
    rng = np.random.default_rng(seed)
    mood = np.zeros(rows)
    for day in range(1, rows):
        mood[day] = 0.98 * mood[day - 1] + rng.normal(0, 0.25)
    X = pd.DataFrame({"a": rng.normal(size=rows), "date": pd.date_range("2018-01-01", periods=rows)})
    return X, np.digitize(0.5 * X.a + mood + rng.normal(0, 0.3, rows), [-1.2, -0.4, 0.4, 1.2])


def python(*arguments: object, status: int = 0) -> str:
    """What an interpreter of its own prints."""
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stdout
