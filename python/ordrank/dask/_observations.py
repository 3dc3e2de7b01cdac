"""Independent observations across partitions: rules that the engine finds in a sample, applied to each."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from .. import _columns, _engine
from .._columns import spell
from .._features import Given
from .._outline import Rules
from .._types import Array, Data, Floats
from ._partitions import Rows

# One worker looks at about so many rows.
SAMPLE = 100_000
RUN = 64
# As in the engine: of the groups, this share is judged in a later period, and the others train.
JUDGED_GROUPS = 1 / 3


def sample(part: Rows, share: float) -> Rows:
    """Runs of rows, which keep neighbours together; rows by their hash, which keeps copies together; and each label."""
    if share >= 1:
        return part
    in_run = np.arange(len(part)) // RUN % round(2 / share) == 0
    is_first = ~pd.Series(part.y).duplicated().to_numpy()
    return part.take(np.flatnonzero(in_run | is_first | (_draws(_hashes(part.X, None), -1) < share / 2)))


def deal_out(
    part: Rows, rules: Rules, folds: int, share: float, rng: np.random.Generator, seed: int
) -> tuple[Rows, Array, Array]:
    """The rows, with counts split over the folds; the fold that holds each out, or −1; and the first to train on it.

    Each fold holds out about `share` of the rows. In the result, `groups` and `time` are plain numbers.
    """
    part = _with_counts(part, rules.case_weight)
    grouped = part.groups is not None or bool(rules.key)
    draws = (
        _draws(part.groups if part.groups is not None else _hashes(part.X, rules.key), seed)
        if grouped
        else rng.random(len(part))
    )
    part = replace(part, groups=draws if grouped else None)
    if rules.starts:
        times = _engine.times(
            _columns.read("time", Given(part.X).column(rules.time_column or 0) if part.time is None else part.time)
        )
        if part.time is not None and np.isnan(times).any():
            raise ValueError(f"the time is missing at row {np.isnan(times).argmax()} (counted from 0)")
        times = pd.Series(times).ffill().bfill().fillna(-np.inf).to_numpy()
        period = np.searchsorted(rules.starts, times, side="right") - 1
        # Copies share their date, but a subject may have rows on both sides of a period's start.
        straddles = grouped and rules.time_column not in rules.key
        is_judged = draws < min(5 * share, JUDGED_GROUPS if straddles else 1)
        return (
            replace(part, time=times),
            np.where(is_judged & (period >= 0), rng.integers(np.maximum(period, 0) + 1), -1),
            np.where(is_judged & straddles, folds, period + 1),
        )
    held_out_in = np.minimum(draws / share, folds).astype(np.int64)
    if part.sample_count is not None and not grouped:
        counts = rng.multinomial(np.asarray(part.sample_count, np.int64), [*[share] * folds, 0])
        rows, held_out_in = np.nonzero(counts)
        part = replace(part.take(rows), sample_count=counts[rows, held_out_in])
    return part, np.where(held_out_in < folds, held_out_in, -1), np.zeros(len(part), np.int64)


def runs(times: Floats) -> Array:
    """Rows near in time err alike, so standard errors count runs of them."""
    return np.argsort(np.argsort(times, kind="stable")) // max(len(times) // max(int(len(times) ** 0.5), 30), 1)


def _with_counts(part: Rows, case_weight: float | None) -> Rows:
    if case_weight is None:
        return part
    weights = np.asarray(part.sample_weight, float)
    counts = np.where(weights > 0, np.maximum(np.round(weights / case_weight), 1), 0)
    return replace(part, sample_weight=weights / np.maximum(counts, 1), sample_count=counts)


def _hashes(X: Data, columns: list[int] | None) -> Array:
    """A value for each row that is equal where those `columns` are, in any partition."""
    chosen = slice(None) if columns is None else columns
    if sparse.issparse(X):
        X = X.tocsr()[:, chosen]
        return np.asarray(X @ np.random.default_rng(0).random(X.shape[1]))
    return np.asarray(pd.util.hash_pandas_object(pd.DataFrame(X).iloc[:, chosen], index=False))


def _draws(groups: Data, seed: int) -> Floats:
    """A number from 0 to 1 for each row, which is the same for a whole group in any partition."""
    codes, distinct = pd.Series(groups).factorize(use_na_sentinel=False)
    hashes = pd.util.hash_array(np.array([f"{seed} {spell(group)}" for group in distinct], object))
    return np.asarray((hashes[codes] >> np.uint64(11)) / 2**53)
