"""The types of arguments."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
# An array, a sparse matrix, or a frame or column of any library; they have no type in common.
Data: TypeAlias = Any
Order: TypeAlias = ArrayLike | None
Cost: TypeAlias = str | Mapping[str, float] | ArrayLike
Recall: TypeAlias = Mapping[Any, float] | None
Coverage: TypeAlias = Literal["overall", "rank"]
ClassWeight: TypeAlias = Literal["balanced"] | Mapping[Any, float] | None
# A number of folds, a scikit-learn splitter, or pairs of the rows to train on and to hold out.
Folds: TypeAlias = Any
Seed: TypeAlias = int | np.random.RandomState | None
ColumnNames: TypeAlias = Sequence[str | int] | str | None
Levels: TypeAlias = Mapping[Any, Sequence[Any]] | None
Codes: TypeAlias = Sequence[Any] | None
