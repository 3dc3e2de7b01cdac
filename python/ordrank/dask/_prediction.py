"""Any fitted model over the partitions of a Dask collection."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import cloudpickle
import dask
import dask.array as da
import numpy as np
import pandas as pd

from .._estimator import OrdinalEstimator, estimator_in
from .._types import Array, Data
from ._partitions import blaming, table


def predict(model: Any, data: Data, method: str = "predict", **options: Any) -> Data:
    """Run a fitted model over a Dask frame or array, lazily.

    Each worker receives the model once. The scheduler keeps it, so that the work of a lost worker can be redone.

    Parameters
    ----------
    model : fitted estimator
        Any of ordrank's, or a pipeline or a search that ends in one.
    data : Dask frame or array
        The features. A frame's columns are matched by name.
    method : str, default="predict"
        Or "predict_proba", "predict_score", "predict_risk", "predict_interval" or "decision_function".
    **options
        For the method, such as `cost`, `recall` or `level`.

    Returns
    -------
    Dask array, series or frame
        An array for an array. For a frame, a series or a frame with the same index and partitions; its columns are
        `classes_` as strings, or "lower" and "upper" for intervals.
    """
    data, ranker = table(data, "data"), estimator_in(model)
    if ranker is None:
        raise TypeError(f"`model` must be a fitted ordrank estimator, not {model!r}; `ordrank.load` reads a model file")
    ranker._check_fitted()
    answer = Answer.of(ranker, method, options)
    if not hasattr(model, method):
        raise ValueError(f"{type(model).__name__} has no method {method!r}")
    if model is ranker:
        model = copy(model)
        # Dask runs a task on each core already.
        model.n_jobs = 1
    # One task of the graph, on which all partitions depend. Scattered data would be lost with its worker.
    sent = dask.delayed(cloudpickle.loads, pure=True)(cloudpickle.dumps(model))
    if isinstance(data, da.Array):
        like = answer.nothing()
        return data.map_blocks(
            _of_block,
            sent,
            answer,
            chunks=(data.chunks[0], *((width,) for width in like.shape[1:])),
            drop_axis=1 if like.ndim == 1 else None,
            meta=like,
        )
    return data.map_partitions(_of_frame, sent, answer, meta=answer.indexed(answer.nothing(), data._meta.index))


@dataclass(frozen=True)
class Answer:
    """A method of a model, and the form of what it returns."""

    method: str
    options: dict[str, Any]
    # Values of the right type.
    sample: Array
    # The name of a single column, or a list of several.
    names: str | list[Any]

    @classmethod
    def of(cls, model: OrdinalEstimator, method: str, options: dict[str, Any]) -> "Answer":
        # Parquet takes only strings as the names of columns.
        classes, numbers = [str(label) for label in model.classes_], np.zeros(1)
        forms: dict[str, tuple[Array, str | list[Any]]] = {
            "predict": (model.order_, "prediction"),
            "predict_proba": (numbers, classes),
            "predict_score": (numbers, "score"),
            "predict_risk": (numbers, "risk"),
            "predict_interval": (model.order_, ["lower", "upper"]),
            "decision_function": (numbers, classes if len(classes) > 2 else "decision"),
        }
        if method not in forms:
            raise ValueError(f"`method` must be one of {', '.join(map(repr, forms))}, not {method!r}")
        return cls(method, options, *forms[method])

    def nothing(self) -> Array:
        return np.empty(0 if isinstance(self.names, str) else (0, len(self.names)), self.sample.dtype)

    def to(self, model: Any, rows: Data, partition: int) -> Array:
        if rows.shape[0] == 0:
            return self.nothing()
        with blaming(partition):
            return np.asarray(getattr(model, self.method)(rows, **self.options))

    def indexed(self, values: Array, index: Any) -> Data:
        dtype = pd.Series(self.sample).dtype
        if isinstance(self.names, str):
            return pd.Series(values, index, dtype, self.names)
        return pd.DataFrame(values, index, self.names, dtype)


def _of_block(rows: Data, model: Any, answer: Answer, block_id: tuple[int, ...] = (0,)) -> Array:
    return answer.to(model, rows, block_id[0])


def _of_frame(rows: Data, model: Any, answer: Answer, partition_info: dict[str, Any] | None = None) -> Data:
    return answer.indexed(answer.to(model, rows, partition_info["number"] if partition_info else 0), rows.index)
