"""What scikit-learn's wrappers know and do not pass on.

Three of them need an answer that their arguments cannot settle, so it is read from the call stack. The tests run each
wrapper, and fail if a release of scikit-learn renames one of these functions.
"""

import sys
from types import FrameType
from typing import Any


def _caller(module: str, function: str) -> dict[str, Any] | None:
    """The variables of the nearest running call of a function."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and (frame.f_globals.get("__name__"), frame.f_code.co_name) != (module, function):
        frame = frame.f_back
    return None if frame is None else frame.f_locals


def labels_are_recoded() -> bool:
    """Whether y is now the codes 0..K−1 in place of the user's labels. A part of them can look like real labels."""
    predicting = _caller("sklearn.model_selection._validation", "_fit_and_predict")
    return (
        (predicting is not None and predicting["method"] != "predict")
        or _caller("sklearn.ensemble._bagging", "_parallel_build_estimators") is not None
        or _caller("sklearn.ensemble._base", "_fit_single_estimator") is not None
    )


def columns_are_being_selected() -> bool:
    """Whether a feature selector is asking. It takes `coef_` to have one entry for each column."""
    return _caller("sklearn.feature_selection._base", "_get_feature_importances") is not None


def estimator_being_tuned() -> Any:
    """The model whose threshold `TunedThresholdClassifierCV` is scoring, which it hides from the scorer."""
    return (_caller("sklearn.metrics._scorer", "_score") or {}).get("estimator")
