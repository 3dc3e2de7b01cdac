"""The benchmark's tables and their splits into training and test rows."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import KFold

Array = NDArray[Any]

TARGET = "rank"
STANDARD = ["pyrimidines", "machine", "boston", "abalone", "bank", "computer", "california", "census"]
LARGE = STANDARD[4:]
MORE = ["skillcraft", "marketing", "melanoma", "concrete", "kinematics"]
NATURAL_FOLDS = 5


@dataclass(frozen=True)
class NaturalTable:
    """How to read a table that is kept as its owners published it."""

    target: str
    order: tuple[str, ...] = ()
    separator: str = ","
    ignore: tuple[str, ...] = ()
    sample: int | None = None
    has_copies: bool = False
    """Whether equal rows are one observation entered again, and not a pattern that recurs."""


NATURAL = {
    "winequality-red": NaturalTable("quality", separator=";", has_copies=True),
    "winequality-white": NaturalTable("quality", separator=";", has_copies=True),
    "ERA": NaturalTable("out1"),
    "ESL": NaturalTable("out1"),
    "LEV": NaturalTable("Out1"),
    "SWD": NaturalTable("Out1"),
    "car": NaturalTable("class", ("unacc", "acc", "good", "vgood")),
    "eucalyptus": NaturalTable("Utility", ("none", "low", "average", "good", "best")),
    "diamonds": NaturalTable("cut", ("Fair", "Good", "Very Good", "Premium", "Ideal"), sample=10_000, has_copies=True),
    "soup": NaturalTable("SURENESS", ignore=("RESP",)),
}


@dataclass(frozen=True)
class Split:
    """Training and test rows of one set. Ranks count from 0 here, and from 1 in the files written for ordrank."""

    name: str
    index: int
    ranks: int
    x_train: pd.DataFrame
    y_train: Array
    x_test: pd.DataFrame
    y_test: Array

    @property
    def key(self) -> str:
        return f"{self.name}-{self.index}"

    @property
    def categorical(self) -> list[str]:
        return list(self.x_train.select_dtypes("category").columns)

    @property
    def observations(self) -> Array:
        """A number for each training row, which its copies share."""
        return _observations(self.name, self.x_train)

    def write(self, folder: Path) -> tuple[Path, Path]:
        """Write the training and the test rows as CSV files."""
        train, test = folder / "train.csv", folder / "test.csv"
        self.x_train.assign(**{TARGET: self.y_train + 1}).to_csv(train, index=False)
        self.x_test.assign(**{TARGET: self.y_test + 1}).to_csv(test, index=False)
        return train, test


def load(data: Path, name: str, index: int) -> Split:
    """One published split of a set, or one cross-validation fold of a natural table."""
    x, y, splits = _natural(data, name) if name in NATURAL else _published(data, name)
    train = np.zeros(len(y), dtype=bool)
    train[splits[index]] = True
    return Split(name, index, int(y.max()) + 1, x[train], y[train], x[~train], y[~train])


def generate(train_rows: int, test_rows: int, columns: int, ranks: int = 10) -> Split:
    """Normal inputs and a noisy score with linear, curved and joint effects, cut into ranks of equal frequency."""
    rng = np.random.default_rng(0)
    slopes = rng.normal(size=columns) / np.sqrt(columns)
    x = rng.normal(size=(train_rows + test_rows, columns)).round(4)
    score = x @ slopes + np.sin(2 * x[:, 0]) + 0.7 * x[:, 1] * x[:, 2] + np.abs(x[:, 3])
    score += rng.normal(scale=0.5, size=len(x))
    y = np.searchsorted(np.quantile(score, np.arange(1, ranks) / ranks), score)
    frame = pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(columns)], copy=False)
    return Split("generated", 0, ranks, frame[:train_rows], y[:train_rows], frame[train_rows:], y[train_rows:])


def encode(split: Split) -> tuple[Array, Array]:
    """Training and test matrices for peers that need plain numbers: filled, standardised, categories one-hot."""
    both = pd.concat([split.x_train, split.x_test])
    rows = len(split.x_train)
    numbers = both.drop(columns=split.categorical).astype(float)
    seen = numbers.iloc[:rows]
    deviation = seen.std(ddof=0)
    parts = [((numbers - seen.mean()) / deviation.where(deviation > 1e-12, 1.0)).fillna(0.0)]
    parts += [pd.get_dummies(both[column], dtype=float) for column in split.categorical]
    matrix = np.ascontiguousarray(np.hstack([part.to_numpy(dtype=float) for part in parts]))
    return matrix[:rows], matrix[rows:]


@cache
def _published(data: Path, name: str) -> tuple[pd.DataFrame, Array, list[Array]]:
    path = data / ("benchmark" if name in STANDARD else "more") / f"{name}.csv"
    x = pd.read_csv(path)
    y = x.pop(TARGET).to_numpy() - 1
    lines = path.with_suffix(".splits").read_text().splitlines()
    return x, y, [np.array(line.split(), dtype=int) for line in lines]


@cache
def _natural(data: Path, name: str) -> tuple[pd.DataFrame, Array, list[Array]]:
    table = NATURAL[name]
    x = pd.read_csv(data / "real" / f"{name}.csv", sep=table.separator, na_values="?").drop(columns=list(table.ignore))
    if table.sample:
        x = x.sample(table.sample, random_state=0)
    labels = x.pop(table.target)
    y = pd.Categorical(labels, categories=table.order or sorted(labels.unique())).codes.astype(int)
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number").columns, "category"))
    of_row = _observations(name, x)
    folds = KFold(NATURAL_FOLDS, shuffle=True, random_state=0).split(np.unique(of_row))
    return x, y, [np.flatnonzero(np.isin(of_row, train)) for train, _ in folds]


def _observations(name: str, x: pd.DataFrame) -> Array:
    if name in NATURAL and NATURAL[name].has_copies:
        return np.asarray(x.groupby(list(x.columns), observed=True, dropna=False, sort=False).ngroup())
    return np.arange(len(x))
