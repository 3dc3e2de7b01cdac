"""Dask collections as partitions that belong together, and back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from scipy import sparse

from .._types import Array, Data


@dataclass(frozen=True)
class Rows:
    """The arguments of `fit`, for some of the rows."""

    X: Data
    y: Data
    sample_weight: Data
    sample_cost: Data
    groups: Data
    sample_count: Data = None
    time: Data = None

    def __len__(self) -> int:
        return int(self.y.shape[0])

    def arguments(self) -> dict[str, Data]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def take(self, rows: Array) -> "Rows":
        return Rows(*(take(data, rows) for data in self.arguments().values()))

    @classmethod
    def stack(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls(*(stack(pieces) for pieces in zip(*(part.arguments().values() for part in parts), strict=True)))


def by_rows(data: Data, name: str) -> Data:
    """A Dask collection whose every partition has whole rows."""
    if isinstance(data, dd.DataFrame | dd.Series):
        return data
    if not isinstance(data, da.Array):
        raise TypeError(
            f"`{name}` must be a Dask frame, series or array, not {type(data).__name__}; "
            "make one with dask.dataframe.from_pandas or dask.array.from_array"
        )
    return data.rechunk(dict.fromkeys(range(1, data.ndim), -1)) if data.ndim > 1 else data


def table(data: Data, name: str) -> Data:
    """As `by_rows`, for features."""
    data = by_rows(data, name)
    if data.ndim != 2:
        raise ValueError(f"`{name}` must have two dimensions, rows and columns, but has {data.ndim}")
    return data


def partitions(whole: Rows) -> list[Any]:
    """The delayed `Rows` of each partition."""
    pieces = {}
    for name, data in whole.arguments().items():
        if data is not None or name in ("X", "y"):
            # Optimised apart, X and y could be cut differently, or come from two runs of one shuffle.
            delayed = (table if name == "X" else by_rows)(data, name).to_delayed(optimize_graph=False)
            pieces[name] = delayed.ravel().tolist() if isinstance(delayed, np.ndarray) else delayed
            if len(pieces[name]) != len(pieces["X"]):
                raise ValueError(
                    f"`{name}` has {len(pieces[name])} partitions, but X has {len(pieces['X'])}; partition them alike"
                )
    return [
        dask.delayed(_together)(number, **{name: piece[number] for name, piece in pieces.items()})
        for number in range(len(pieces["X"]))
    ]


def _together(number: int, **pieces: Data) -> Rows:
    rows = pieces["X"].shape[0]
    with blaming(number):
        for name, piece in pieces.items():
            if piece.shape[0] != rows:
                raise ValueError(f"`{name}` has {piece.shape[0]} rows, but X has {rows}; partition them alike")
    return Rows(**{field.name: pieces.get(field.name) for field in fields(Rows)})


@contextmanager
def blaming(number: int) -> Iterator[None]:
    """Names the partition in an error, whose row numbers count from its start."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"partition {number}: {error}") from None


def take(data: Data, rows: Array) -> Data:
    if data is None:
        return None
    if isinstance(data, pd.DataFrame | pd.Series):
        return data.iloc[rows]
    return (data.tocsr() if sparse.issparse(data) else data)[rows]


def stack(pieces: Sequence[Data]) -> Data:
    if pieces[0] is None:
        return None
    if isinstance(pieces[0], pd.DataFrame | pd.Series):
        return pd.concat(pieces, ignore_index=True)
    return sparse.vstack(pieces, format="csr") if sparse.issparse(pieces[0]) else np.concatenate(pieces)


def collection(pieces: Sequence[Any], lengths: Sequence[int], like: Data) -> Data:
    """Delayed pieces as one Dask collection. `like` is a piece without rows."""
    if isinstance(like, pd.DataFrame | pd.Series):
        return dd.from_delayed(pieces, meta=like, verify_meta=False)
    shapes = [(length, *like.shape[1:]) for length in lengths]
    return da.concatenate(
        [da.from_delayed(piece, shape, like.dtype, like) for piece, shape in zip(pieces, shapes, strict=True)]
    )
