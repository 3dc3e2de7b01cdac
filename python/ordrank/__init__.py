"""Ordinal regression: predicts ordered labels at the lowest cost of being wrong.

Every estimator follows scikit-learn's conventions. `Reduction` makes one of any binary classifier, and `questions` and
`decode` bring the method to any other framework.
"""

import importlib as _importlib
import typing as _typing

from . import _engine

__version__: str = _engine.VERSION

if _typing.TYPE_CHECKING:
    from ._learners import *
    from ._public import *
else:
    # Names load on first use, so that the command does not wait for scikit-learn.
    def __getattr__(name: str) -> object:
        if name == "dask":
            return _importlib.import_module(".dask", __name__)
        if name == "__all__" or not name.startswith("_"):
            public = _importlib.import_module("._public", __name__)
            if name == "__all__" or name in getattr(public, "__all__", ()):
                return globals().setdefault(name, getattr(public, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
