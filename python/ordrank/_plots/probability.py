"""Each rank's probability against one column."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import narwhals.stable.v2 as nw
import numpy as np

from .. import _columns, _engine
from .._columns import NO_LEVEL, Cells
from .._extras import extra
from .._features import Given
from .._settings import is_whole
from .._types import Array, Data, Floats
from .common import axes, colours, fitted, key, name_ticks, probabilities_by_rank, text

# The rows that the probabilities are averaged over.
SAMPLE = 200
MOST_CATEGORIES = 20
# A few far values at each end must not squeeze the rest.
TAIL = 0.01


class ProbabilityDisplay:
    """Each rank's mean probability when all rows are given one value of a column (partial dependence).

    Make one with `from_estimator`.

    Parameters
    ----------
    values : array
        The column's numbers, dates or categories.
    probabilities : array of shape (len(values), K)
        Lowest rank first.
    labels : sequence
        Lowest first.
    column : str
        The column's name.

    Attributes
    ----------
    artists_, ax_, figure_
        matplotlib's line, area or bars for each rank, axes and figure.
    """

    def __init__(self, values: Array, probabilities: Floats, labels: Sequence[Any], column: str) -> None:
        self.values = values
        self.probabilities = probabilities
        self.labels = labels
        self.column = column

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Data,
        column: str | int,
        *,
        kind: Literal["lines", "stacked"] | None = None,
        grid_resolution: int = 50,
        ax: Any = None,
    ) -> Self:
        """Plot a model, or a pipeline or a search that ends in one, against a `column` of X, by name or position.

        It averages over 200 rows of X, at up to `grid_resolution` of the column's quantiles or its 20 commonest
        categories. By default numbers and dates are drawn as lines, and categories as stacked bars.
        """
        labels, given = fitted(estimator).order_.tolist(), Given(X)
        if isinstance(column, str) and given.names is not None:
            (at,) = _engine.locate(given.names, [column])
        elif not isinstance(column, str) and is_whole(column) and 0 <= column < given.width:
            at = int(column)
        else:
            raise ValueError(f"`column` must be a name in X, or a position below {given.width}, not {column!r}")
        if not is_whole(grid_resolution) or grid_resolution < 2:
            raise ValueError(f"`grid_resolution` must be a whole number from 2, not {grid_resolution!r}")
        name = given.names[at] if given.names else f"x{at}"
        values, donors = _grid(_columns.read(name, given.column(at)), grid_resolution)
        if not len(donors):
            raise ValueError(f"the column {name!r} has no values")
        sample = np.random.default_rng(0).permutation(given.rows)[:SAMPLE]
        rows = _with_cells_of(given, np.tile(sample, len(donors)), at, np.repeat(donors, len(sample)))
        means = probabilities_by_rank(estimator, rows).reshape(len(donors), len(sample), -1).mean(axis=1)
        return cls(values, means, labels, name).plot(ax, kind=kind)

    def plot(self, ax: Any = None, *, kind: Literal["lines", "stacked"] | None = None) -> Self:
        """Draw it, in a new figure unless `ax` is given."""
        if kind not in (None, "lines", "stacked"):
            raise ValueError(f"`kind` must be 'lines' or 'stacked', not {kind!r}")
        self.ax_ = ax = axes(ax)
        self.figure_ = ax.figure
        is_named = self.values.dtype.kind not in "iufM"
        x, shades = np.arange(len(self.values)) if is_named else self.values, colours(len(self.labels))
        ranks = zip(self.probabilities.T, self.probabilities.cumsum(axis=1).T, shades, strict=True)
        if kind == "lines" or (kind is None and not is_named):
            style = {"marker": "o" if len(x) <= MOST_CATEGORIES else "", "linestyle": ":" if is_named else "-"}
            self.artists_ = [ax.plot(x, own, color=shade, **style)[0] for own, _, shade in ranks]
            ax.set_ylim(bottom=0)
        else:
            self.artists_ = [
                ax.bar(x, own, bottom=top - own, color=shade)
                if is_named
                else ax.fill_between(x, top - own, top, fc=shade)
                for own, top, shade in ranks
            ]
            ax.set_ylim(0, 1)
            ax.margins(x=0.05 if is_named else 0)
        if is_named:
            name_ticks(ax.xaxis, [text(value) for value in self.values], slanted=True)
        elif self.values.dtype.kind == "M":
            dates = extra("matplotlib.dates", "a plot")
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
        key(ax, self.artists_, [text(label) for label in self.labels], "Label")
        ax.set(xlabel=text(self.column), ylabel="Mean probability")
        return self


def _grid(cells: Cells, resolution: int) -> tuple[Array, Array]:
    """The values to try, and a row that has each."""
    if cells.kind in ("text", "category"):
        rows = np.flatnonzero(cells.codes != NO_LEVEL)
        codes, first, counts = np.unique(cells.codes[rows], return_index=True, return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES])
        names = np.array(cells.levels, object)[codes[kept]]
        order = np.argsort(names) if cells.kind == "text" else np.arange(len(kept))
        return names[order], rows[first[kept][order]]
    rows = np.flatnonzero(np.isfinite(cells.numbers))
    rows = rows[np.argsort(cells.numbers[rows], kind="stable")]
    if len(np.unique(cells.numbers[rows])) > resolution:
        rows = rows[(np.linspace(TAIL, 1 - TAIL, resolution) * (len(rows) - 1)).round().astype(np.intp)]
    numbers, first = np.unique(cells.numbers[rows], return_index=True)
    if cells.kind == "date":
        return (numbers * 86_400).round().astype("datetime64[s]"), rows[first]
    return numbers.astype(bool) if cells.kind == "boolean" else numbers, rows[first]


def _with_cells_of(given: Given, rows: Array, at: int, donors: Array) -> Data:
    """The `rows`, with the cells that the `donors` have in the column `at`, which so keeps its type."""
    data = given.data
    if _columns.is_pandas(data, "DataFrame"):
        frame = data.iloc[rows].reset_index(drop=True)
        frame.isetitem(at, data.iloc[donors, at].reset_index(drop=True))
        return frame
    if isinstance(data, nw.DataFrame):
        return data[rows].with_columns(data.get_column(given.headers[at])[donors]).to_native()
    if given.is_sparse:
        changed = data.tocsr()[rows].tolil()
        changed[:, at] = given.column(at)[donors, None]
        return changed.tocsr()
    changed = data[rows]
    changed[given.headers[at] if given.is_frame else (slice(None), at)] = given.column(at)[donors]
    return changed
