"""The user's labels and their order. The engine knows only how they are spelt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning

from . import _columns, _engine, _wrappers
from ._columns import Cells, spell
from ._engine import parse_number
from ._features import Given
from ._notes import warn
from ._types import Array, ClassWeight, Data, Order

# With more distinct fractions than this, most of them seen once, a target is a measurement.
MOST_FRACTIONS = 50


@dataclass(frozen=True)
class Labels:
    """A model's scale, as the user's own values."""

    # Lowest first.
    values: Array
    # The engine's spelling of each.
    spelt: list[str]
    # Whether `values` are the codes that one of scikit-learn's wrappers gave the labels.
    recoded: bool = False

    @cached_property
    def ranks_of_classes(self) -> Array:
        """The rank of each label, with the labels sorted as scikit-learn wants them."""
        return np.array(sorting(self.values.tolist()))

    @classmethod
    def fitted(cls, spelt: list[str], y: Cells, order: list[Any] | None) -> "Labels":
        """The labels that the engine has found in `y` or been given as `order`, in the type of `y`."""
        if y.dtype.kind in "biuf":
            return cls(_cast(spelt, y.dtype, order), spelt)
        own = {spell(value).strip(): value for value in y.values}
        values = [own[label] for label in spelt] if order is None else order
        if order is not None and all(isinstance(value, str) for value in y.values):
            values = [value if isinstance(value, str) else spell(value) for value in order]
        return cls(np.array(values, y.dtype.kind) if y.dtype.kind in "US" else _objects(values), spelt)

    @classmethod
    def saved(cls, spelt: list[str], annotation: Mapping[str, Any] | None) -> "Labels":
        """The labels of a model file. One from the command has only their spelling."""
        if annotation is not None and len(annotation["values"]) == len(spelt):
            return cls(np.array(annotation["values"], annotation["dtype"]), spelt, annotation["recoded"])
        if [label.lower() for label in spelt] in (["false", "true"], ["true", "false"]):
            return cls(_cast(spelt, np.dtype(bool), None), spelt)
        whole = all(label.lstrip("+-").isdigit() for label in spelt)
        return cls(_cast(spelt, np.dtype(np.int64 if whole else float), None), spelt)

    def annotation(self) -> dict[str, Any]:
        """What a model file keeps. Labels that JSON cannot hold come back as their text."""
        values = [value.item() if isinstance(value, np.generic) else value for value in self.values]
        plain = [value if type(value) in (bool, int, float, str) else spell(value) for value in values]
        dtype = self.values.dtype
        return {"values": plain, "dtype": dtype.kind if dtype.kind in "US" else dtype.name, "recoded": self.recoded}

    def read(self, y: Data) -> Cells:
        """Truths or predictions to judge."""
        cells = read(y)
        return _decoded(cells, [self.spelt[rank] for rank in self.ranks_of_classes]) if self.recoded else cells


def read(y: Data) -> Cells:
    """The cells of a target, under its own name if it has one."""
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    if not hasattr(y, "shape") and not type(y).__module__.startswith("pyarrow"):
        y = _columns.as_array(y)
    if len(getattr(y, "shape", ())) == 2:
        if y.shape[1] != 1:
            raise ValueError(f"y should be a 1d array, with one label for each row, but has the shape {y.shape}")
        warn("A column-vector y was passed when a 1d array was expected; use its one column", DataConversionWarning)
        y = Given(y).column(0)
    name = getattr(y, "name", None)
    cells = _columns.read(name if isinstance(name, str) and name else "y", y, exact=True)
    if cells.kind == "date":
        raise ValueError(f"the target {cells.name!r} holds dates; bin them into ranks")
    if cells.dtype in (np.float16, np.float32) and not np.isinf(cells.numbers).any():
        # As a double, 0.1 would be spelt 0.10000000149.
        return cells.coded()
    return cells


def declared(order: Order) -> list[Any] | None:
    """The `order` argument as a list."""
    if order is None:
        return None
    if isinstance(order, str | bytes | set | frozenset) or not hasattr(order, "__iter__"):
        raise ValueError(f"`order` must list the labels, lowest first, like ['low', 'high'] or range(1, 6): {order!r}")
    return _columns.listed(order)


def order_of(y: Cells, order: Order) -> list[Any] | None:
    """The order that is given, or else the one that the column declares."""
    return y.values if order is None and y.ordered else declared(order)


def order_for_fit(y: Cells, order: Order) -> list[Any] | None:
    """As `order_of`, with the checks that training needs. Without an order, the engine finds the scale."""
    if order is not None:
        return declared(order)
    if y.ordered:
        if sorting(y.values) != list(range(len(y.values))):
            warn(
                f"the order of the labels comes from the type of {y.name!r}, which scikit-learn's cross_val_predict, "
                f"voting, stacking, bagging and calibration drop; to be safe, pass order={y.values!r}"
            )
        return y.values
    _refuse_measurements(y)
    return None


def as_labels(y: Cells, order: list[Any], recoded: bool) -> Cells | None:
    """`y` in the labels of `order`, if it holds the codes that scikit-learn's wrappers give them."""
    if y.kind != "number" or y.rows == 0 or not 0 <= y.numbers.min() <= y.numbers.max() < len(order):
        return None
    present = np.flatnonzero(np.bincount(y.numbers.astype(np.intp))).tolist()
    in_sorted_order = [order[at] for at in sorting(order)]
    numbers = [parse_number(spell(label)) for label in in_sorted_order]
    if numbers == list(range(len(order))) or (y.numbers % 1).any():
        return None
    # A fold without the lowest of the stars 1..4 has the codes 1, 2 and 3.
    if all(code in numbers for code in present) and not _wrappers.labels_are_recoded():
        return None
    if in_sorted_order != order and not recoded:
        raise ValueError(
            f"y holds the codes {present}, not the labels {order!r}. If one of scikit-learn's wrappers made them "
            "(cross_val_predict, voting, stacking, bagging and calibration number the labels in sorted order, so 0 is "
            f"{in_sorted_order[0]!r}), pass recoded=True. If they are your own ranks, with 0 for {order[0]!r}, "
            f"pass the labels as y, or order=range({len(order)})"
        )
    if present[-1] < len(order) - 1:
        warn(
            f"y holds codes up to {present[-1]}, read as positions in {in_sorted_order!r}; if a wrapper made them from "
            "data that lacks one of these labels, they are misread, so leave that label out of `order`"
        )
    return _decoded(y, in_sorted_order)


def weights_of_present(class_weight: ClassWeight, y: Cells) -> ClassWeight:
    """`class_weight` without the labels that `y` lacks, as a fold may, where `y` alone gives the scale."""
    if not isinstance(class_weight, Mapping):
        return class_weight
    present = {_key(level) for level in y.coded().levels if not _engine.is_missing(level)}
    kept = {label: weight for label, weight in class_weight.items() if _key(spell(label)) in present}
    numbers_only = all(isinstance(key, float) for key in [*present, *(_key(spell(label)) for label in class_weight)])
    # Otherwise a label without a weight beside a weight without a label is a slip, which the engine names.
    return kept if len(kept) >= len(present) or (numbers_only and not _wrappers.labels_are_recoded()) else class_weight


def _key(label: str) -> str | float:
    """What all spellings of a label share."""
    number = parse_number(label)
    return _engine.fold(label) if number is None else float(f"{number:.12g}")


def of_codes(order: list[Any], spelt: list[str], dtype: np.dtype[Any]) -> Labels:
    """The labels of a model that was given codes, and answers in codes."""
    return Labels(np.argsort(sorting(order)).astype(dtype), spelt, recoded=True)


def sorting(values: Sequence[Any]) -> list[int]:
    """The positions of `values` in sorted order; by their text if they cannot be compared."""
    try:
        return sorted(range(len(values)), key=values.__getitem__)
    except TypeError:
        return sorted(range(len(values)), key=lambda at: spell(values[at]))


def _decoded(codes: Cells, labels: list[Any]) -> Cells:
    if codes.kind != "number" or not np.isin(codes.numbers, np.arange(len(labels))).all():
        return codes
    return replace(codes, kind="category", numbers=np.empty(0), values=labels, codes=codes.numbers.astype(np.uint32))


def _refuse_measurements(y: Cells) -> None:
    if y.dtype.kind == "f" and (y.kind != "number" or (y.numbers != np.rint(y.numbers)).any()):
        distinct = len(y.coded().values)
        if distinct > max(MOST_FRACTIONS, y.rows / 2):
            raise ValueError(
                f"the target {y.name!r} looks continuous, with {distinct} distinct labels in {y.rows} rows; "
                "bin it into a few ranks, or use a regressor; if these are ranks, give their `order`"
            )


def _cast(spelt: list[str], dtype: np.dtype[Any], order: list[Any] | None) -> Array:
    """The labels in a numeric type, or in the nearest type that holds them all."""
    truths = {"false": 0.0, "true": 1.0}
    numbers = [truths.get(label.lower(), parse_number(label)) for label in spelt]
    if None in numbers or (len(set(numbers)) < len(spelt) and dtype.kind not in "iu"):
        return _objects(order or spelt)
    exact = [int(label) if label.lstrip("+-").isdigit() else value for label, value in zip(spelt, numbers, strict=True)]
    if len(set(exact)) < len(spelt):
        return _objects(order or spelt)
    with np.errstate(all="ignore"):
        cast = np.array(exact).astype(dtype)
    return cast if dtype.kind == "f" or cast.tolist() == exact else np.array(exact)


def _objects(values: Sequence[Any]) -> Array:
    return np.fromiter((value.item() if isinstance(value, np.str_) else value for value in values), object, len(values))


def as_values(labels: Sequence[Any]) -> Array:
    """Labels as an array: of their own type if they are all numbers or all words."""
    alike = any(all(isinstance(label, kind) for label in labels) for kind in (str, int | float | np.number | np.bool_))
    return np.array(labels) if alike else _objects(labels)
