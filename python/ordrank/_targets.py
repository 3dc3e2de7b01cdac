"""What is known of each row beside its features."""

from dataclasses import dataclass
from typing import Any

from . import _columns
from ._columns import Cells, spell
from ._features import Given
from ._types import Data


@dataclass(frozen=True)
class Targets:
    labels: Cells
    order: list[str] | None
    weights: Cells | None
    costs: list[Cells] | None
    costs_named: bool
    groups: Cells | None
    drop_unlabelled: bool
    counts: Cells | None = None
    times: Cells | None = None
    detect: bool = True
    keep_columns: bool = False


def targets(
    labels: Cells,
    order: list[Any] | None = None,
    sample_weight: Data = None,
    sample_cost: Data = None,
    groups: Data = None,
    drop_unlabelled: bool = False,
    *,
    sample_count: Data = None,
    time: Data = None,
    detect: bool = True,
) -> Targets:
    costs, costs_named = None, False
    if sample_cost is not None:
        if len(shape := getattr(sample_cost, "shape", None) or _columns.as_array(sample_cost).shape) != 2:
            raise ValueError(f"`sample_cost` needs a cost for each row and each rank, but has the shape {shape}")
        given = Given(sample_cost)
        names = [spell(header) for header in given.headers] or [f"sample_cost[{k}]" for k in range(given.width)]
        costs, costs_named = given.cells(dict(enumerate(names))), given.is_frame
    return Targets(
        labels,
        None if order is None else [spell(label) for label in order],
        None if sample_weight is None else _columns.read("sample_weight", sample_weight),
        costs,
        costs_named,
        None if groups is None else _columns.read(_name(groups, "groups"), groups, exact=True),
        bool(drop_unlabelled),
        None if sample_count is None else _columns.read("sample_count", sample_count),
        None if time is None else _columns.read(_name(time, "time"), time),
        bool(detect),
    )


def column_or_values(given: Given, argument: str, value: Data) -> Data:
    """The column of X that `value` names, or else `value` itself."""
    if not isinstance(value, str):
        return value
    if value not in (given.names or ()):
        raise ValueError(f"`{argument}` names the column {value!r}, which X lacks; give a column of X, or an array")
    return given.column((given.names or []).index(value))


def _name(column: Data, default: str) -> str:
    name = getattr(column, "name", None)
    return name if isinstance(name, str) and name else default
