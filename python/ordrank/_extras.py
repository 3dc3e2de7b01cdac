"""Packages that only some features need."""

from importlib import import_module
from typing import Any


def extra(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        if (error.name or "").partition(".")[0] != package:
            raise
        raise ImportError(f"{purpose} needs {package}; install it with `pip install {package}`") from None
