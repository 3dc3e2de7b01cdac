"""The engine's learners and their parameters."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from typing import Any

from . import _engine
from ._columns import spell


@dataclass(frozen=True)
class Parameter:
    name: str
    # real, whole, flag, choice, identifiers, groups or list.
    kind: str
    choices: list[str]
    # The values that it takes, in words.
    values: str
    # As the command would take it; empty for none.
    default: str
    tuned: bool
    # Whether a value is in the unit of the weights, so that the default depends on them.
    in_weights: bool
    doc: str

    @property
    def python_default(self) -> Any:
        """Its default in a signature, where None leaves it to the engine."""
        if self.tuned or self.in_weights or not self.default:
            return None
        if self.kind == "flag":
            return self.default == "true"
        return {"real": float, "whole": int}.get(self.kind, str)(self.default)

    def spelt(self, value: Any) -> list[str]:
        """The values to hand to the engine: one, or several for a search or a list."""
        if self.kind in ("identifiers", "groups"):
            return [_column(value)]
        if self.name == "monotone" and isinstance(value, Mapping):
            # scikit-learn and LightGBM write directions as 1 and -1, and none as 0.
            signs = {"1": "+", "-1": "-"}
            named = {f"x{key}" if isinstance(key, int) else key: item for key, item in value.items()}
            return [f"{key}:{signs.get(spell(item), item)}" for key, item in named.items() if item != 0]
        if self.kind == "list" and isinstance(value, Mapping):
            return [f"{_column(key)}:{spell(item)}" for key, item in value.items()]
        items = list(value) if _is_several(value) else [value]
        if self.kind == "list":
            return [":".join(map(_column, item)) if _is_several(item) else _column(item) for item in items]
        return [spell(item) for item in items]

    def is_default(self, value: Any) -> bool:
        return value is None or (self.python_default is not None and self.spelt(value) == [spell(self.python_default)])


def _is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0


def _column(name: Any) -> str:
    """A whole number is the position of a column in an array."""
    return f"x{name}" if isinstance(name, Integral) and not isinstance(name, bool) else spell(name)


@dataclass(frozen=True)
class Learner:
    name: str
    class_name: str
    summary: str
    input: str
    parameters: list[Parameter]
    # Whether it can learn more rows after its fit.
    online: bool


@cache
def learners() -> dict[str, Learner]:
    def learner(about: dict[str, Any]) -> Learner:
        parameters = [Parameter(**parameter) for parameter in about["parameters"]]
        return Learner(about["name"], about["class"], about["summary"], about["input"], parameters, about["online"])

    return {about["name"]: learner(about) for about in json.loads(_engine.learners())}
