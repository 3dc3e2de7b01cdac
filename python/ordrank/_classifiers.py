"""What an outside classifier takes, and how to hand it over."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ._types import Array, Data, Floats

# The rounds without a gain after which a booster stops, unless it has a number of its own.
PATIENCE = 20


def prepared(classifier: Any, seed: int, has_categories: bool) -> Any:
    """An unfitted copy of `classifier`, with `seed` wherever it has none."""
    classifier = clone(classifier)
    params = classifier.get_params()
    unseeded = [name for name in params if name.rpartition("__")[2] == "random_state" and params[name] is None]
    # XGBoost refuses categories unless it is told to expect them.
    switches = [name for name in params if name.rpartition("__")[2] == "enable_categorical" and has_categories]
    classifier.set_params(**dict.fromkeys(unseeded, seed % 2**31), **dict.fromkeys(switches, True))
    return classifier


def prepares_its_input(classifier: Any) -> bool:
    """Whether it has a transformer, such as an encoder in a pipeline."""
    return any(hasattr(part, "transform") and not hasattr(part, "predict") for part in classifier.get_params().values())


def weight_keyword(classifier: Any) -> str | None:
    """The argument of `fit` that takes weights to every classifier inside it, without metadata routing."""
    if isinstance(classifier, Pipeline):
        name, last = classifier.steps[-1]
        keyword = weight_keyword(last)
        return keyword and f"{name}__{keyword}"
    params = classifier.get_params(deep=False)
    inner = [member for _, member in params.get("estimators") or ()] + [params.get("estimator")]
    keywords = {weight_keyword(member) for member in inner if hasattr(member, "fit")}
    if has_fit_parameter(classifier, "sample_weight"):
        return "sample_weight" if keywords <= {"sample_weight"} else None
    # A search passes any keyword on, and voting and stacking pass this one.
    if hasattr(classifier, "refit") or ("estimators" in params and keywords == {"sample_weight"}):
        return next(iter(keywords), None)
    return None


def early_stopping(classifier: Any, examples: Callable[[], tuple[Data, Array, Floats]]) -> dict[str, Any]:
    """Sets a booster to stop early, and gives the arguments of `fit` with the `examples` to stop on; else none."""
    takes, params = signature(classifier.fit).parameters, classifier.get_params()
    if "eval_set" not in takes and ("X_val" not in takes or params.get("early_stopping") is False):
        return {}
    matrix, answers, weights = examples()
    if "X_val" in takes:
        classifier.set_params(early_stopping=True)
        return {"X_val": matrix, "y_val": answers, "sample_weight_val": weights}
    if all(value is None for name, value in params.items() if name.startswith(("early_stopping", "n_iter_no_change"))):
        classifier.set_params(early_stopping_rounds=PATIENCE)
    if "sample_weight_eval_set" in takes:
        return {"eval_set": [(matrix, answers)], "sample_weight_eval_set": [weights], "verbose": False}
    rows = {"eval_X": matrix, "eval_y": answers} if "eval_X" in takes else {"eval_set": [(matrix, answers)]}
    return rows | ({"eval_sample_weight": [weights]} if "eval_sample_weight" in takes else {})
