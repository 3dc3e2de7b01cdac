"""Markdown tables, and the summaries that go in them."""

import math
from collections.abc import Iterable, Sequence
from statistics import geometric_mean

Row = Sequence[str]


def markdown(header: Row, rows: Iterable[Row]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def show(title: str, header: Row, rows: Iterable[Row]) -> None:
    print(f"### {title}\n\n{markdown(header, rows)}\n", flush=True)


def mean_ratio(ratios: Iterable[float]) -> float:
    """The geometric mean of the ratios that are known, or NaN if none is."""
    known = [ratio for ratio in ratios if 0 < ratio < math.inf]
    return geometric_mean(known) if known else math.nan


def mean_row(header: Row, cells: dict[str, str]) -> Row:
    """A table's last line, with `cells` under the columns that they name."""
    return ["geometric mean", *(cells.get(column, "") for column in header[1:])]


def number(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.3f}"


def seconds(value: float) -> str:
    return f"{value:.3g}" if value < 100 else f"{value:.0f}"


def times(ratio: float) -> str:
    return "" if math.isnan(ratio) else f"{ratio:.{2 if ratio < 10 else 1}f}×"


def change(ratio: float) -> str:
    """A ratio as the percentage by which it is above or below one."""
    return "" if math.isnan(ratio) else f"{ratio - 1:+.1%}"
