"""The extended examples (x, k) as a real matrix, of the same sort as the user's X, for an outside classifier."""

import sys
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from ._features import Given
from ._types import Array, Data

# About so many cells are made at a time in prediction.
CHUNK_CELLS = 1 << 22


class Extended:
    """Makes any chosen questions of the rows of X into a matrix."""

    def __init__(self, given: Given, cuts: int, one_hot: bool) -> None:
        self.data = given.data.tocsr() if given.is_sparse else given.data
        self.rows, self.cuts, self.one_hot = given.rows, cuts, one_hot

    def matrix(self, rows: Array, ks: Array) -> Data:
        """One line for each row of `rows`, with the cut in `ks` at its end. There, as in `reduce`, k counts from 1."""
        cut = (ks[:, None] == np.arange(self.cuts) if self.one_hot else ks[:, None] + 1).astype(np.int16)
        if sparse.issparse(self.data):
            # Older SciPy stacks arrays into a matrix.
            return type(self.data)(sparse.hstack([self.data[rows], sparse.csr_matrix(cut)], format="csr"))
        if isinstance(self.data, np.ndarray):
            chosen = self.data[rows]
            return np.hstack([chosen.astype(object) if chosen.dtype.kind in "UST" else chosen, cut])
        added = dict(zip(self._names(), cut.T.copy(), strict=True))
        if isinstance(self.data, nw.DataFrame):
            series = [nw.new_series(name, added[name], backend=self.data.implementation) for name in added]
            return self.data[rows].with_columns(*series).to_native()
        pandas = sys.modules["pandas"]
        return pandas.concat([self.data.take(rows).reset_index(drop=True), pandas.DataFrame(added)], axis=1)

    def chunks(self, rows: Array) -> list[Array]:
        """`rows` in pieces whose questions make a matrix of a modest size."""
        stored = self.data.nnz / max(self.rows, 1) if sparse.issparse(self.data) else self.data.shape[1]
        size = max(int(CHUNK_CELLS / (self.cuts * (stored + (self.cuts if self.one_hot else 1)))), 1)
        return [rows[first : first + size] for first in range(0, len(rows), size)]

    def _names(self) -> list[Any]:
        taken = list(self.data.columns)
        count = self.cuts if self.one_hot else 1
        if not any(isinstance(name, str) for name in taken):
            first = max((name for name in taken if isinstance(name, int)), default=len(taken)) + 1
            return list(range(first, first + count))
        names = [f"k{k}" for k in range(1, count + 1)] if self.one_hot else ["k"]
        while not set(names).isdisjoint(taken):
            names = [f"{name}_" for name in names]
        return names
