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


def targets(
    labels: Cells,
    order: list[Any] | None = None,
    sample_weight: Data = None,
    sample_cost: Data = None,
    groups: Data = None,
    drop_unlabelled: bool = False,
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
        None if groups is None else _columns.read("groups", groups, exact=True),
        bool(drop_unlabelled),
    )
