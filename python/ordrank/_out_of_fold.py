"""What the folds said of the rows that they did not see."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ._types import Array, Floats


@dataclass(frozen=True)
class OutOfFold:
    """The results of those `rows`, of `count` in all, that were held out."""

    count: int
    rows: NDArray[np.uintp]
    ranks: NDArray[np.uintp]
    scores: Floats
    # Row after row, lowest rank first.
    probabilities: Floats

    def spread(self, values: Array) -> Array:
        """`values` in the order of all the rows. One that was not held out has NaN, or None among words."""
        if len(self.rows) == self.count:
            return values.copy()
        # Not every large integer is a double.
        is_number = values.dtype.kind == "f" or (values.dtype.kind in "iu" and (np.abs(values) < 2**53).all())
        spread = np.full((self.count, *values.shape[1:]), np.nan if is_number else None)
        spread[self.rows] = values
        return spread
