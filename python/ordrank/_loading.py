"""A model file as a fitted estimator."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from . import _engine, _learners
from ._built_in import BuiltIn
from ._labels import Labels
from ._layout import Layout
from ._registry import learners


def load(path: str | PathLike[str]) -> BuiltIn:
    """Read a model file from `save` or from the command, as a fitted estimator of its learner's class.

    The estimator's parameters are those that training settled on. A model of one of the command's presets predicts
    as it did, but a new `fit` weighs the questions by `cost` and not as the preset does. Reading a model file runs no
    code from it.
    """
    contents = Path(path).read_bytes()
    try:
        ranker = _engine.Ranker(contents, False)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    parts = json.loads(ranker.parts())
    schema, record, own = parts["schema"], parts["record"], parts["annotations"].get("python", {})
    labels = Labels.saved(parts["scale"], own.get("labels"))
    names = own.get("names", [field["name"] for field in schema["fields"]] or None)
    layout = Layout.of(own.get("width", schema["width"]), names, schema["fields"], own.get("numbering"))

    learner = learners()[parts["algorithm"]]
    model: BuiltIn = getattr(_learners, learner.class_name)(
        order=labels.spelt if labels.recoded else labels.values.tolist(),
        cost=_cost(parts["cost"], labels.spelt),
        class_weight=_class_weight(record["rank_weights"], labels.spelt),
        folds=None if record["folds"] in (1, 5) else record["folds"],
        recoded=labels.recoded,
        random_state=record["seed"],
    )
    fields = [field | field.get("notation", {}) for field in schema["fields"]]
    model.text = [field["name"] for field in fields if field["kind"] == "text"] or None
    model.ordered = {field["name"]: field["levels"] for field in fields if field.get("is_ordered")} or None
    model.missing = fields[0].get("missing") if fields else None
    if not parts["is_ordered"]:
        model.order = None
    model._adopt(ranker, parts, labels, layout)
    for parameter in learner.parameters:
        if (value := model.params_.get(parameter.name)) not in (None, []):
            setattr(model, parameter.name, value)
    return model


def _class_weight(saved: Any, scale: list[str]) -> Any:
    if isinstance(saved, dict):
        return {label: weight for label, weight in zip(scale, saved["given"], strict=True) if weight != 1}
    return "balanced" if saved == "balanced" else None


def _cost(saved: dict[str, Any], scale: list[str]) -> Any:
    """A saved cost as the argument that gives it."""
    if saved["kind"] == "lopsided":
        return {"under": saved["under"], "over": saved["over"]}
    if saved["kind"] != "matrix":
        return saved["kind"]
    if saved["labels"] is None:
        return saved["rows"]
    down, across = (_engine.ranks_of(scale, labels) for labels in saved["labels"])
    return [
        [saved["rows"][down.index(truth)][across.index(k)] for k in range(len(scale))] for truth in range(len(scale))
    ]
