"""The package against promises/python.txt: nothing that is listed may go, and nothing may come unlisted."""

import inspect
import os
import pkgutil
from collections.abc import Container, Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from support import ROOT, mixed, python

import ordrank
import ordrank.dask
from ordrank._built_in import BuiltIn
from ordrank._registry import learners

LISTING = ROOT / "promises/python.txt"


def parameters(name: str, function: Any, free: Container[str] = ()) -> Iterator[str]:
    """The defaults of the parameters in `free` may change."""
    yield name
    own = [parameter for parameter in inspect.signature(function).parameters.values() if parameter.name != "self"]
    for at, parameter in enumerate(own):
        place = f"{at + 1}: " if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else ""
        stars = "**" if parameter.kind == parameter.VAR_KEYWORD else ""
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"{name}({place}{stars}{parameter.name}{'=' if parameter.name in free else default})"


def members(kind: type) -> Iterator[str]:
    """All that a class of ours adds to what scikit-learn gives it."""
    if issubclass(kind, BaseEstimator):
        own = [learner.parameters for learner in learners().values() if learner.class_name == kind.__name__]
        yield from parameters("", kind, {parameter.name for declared in own for parameter in declared})
    if is_dataclass(kind):
        yield from (f".{field.name}" for field in fields(kind))
    for name in dir(kind):
        owner = next(base for base in kind.__mro__ if name in vars(base))
        member = vars(owner)[name]
        if name.startswith(("_", "set_")) or not owner.__module__.startswith("ordrank"):
            continue
        if inspect.isfunction(member):
            yield from parameters(f".{name}", member)
        elif isinstance(member, property):
            yield f".{name}"


def fitted_attributes(model: Any) -> set[str]:
    frame, y = mixed()
    model.fit(frame[["visits"]], y)
    return {f".{name}" for name in vars(model) if name.endswith("_") and not name.startswith("_")}


def surface() -> set[str]:
    found, classes = {f"ordrank.{name}" for name in dir(ordrank)}, {}
    modules: list[Any] = [ordrank, ordrank.metrics, ordrank.dask]
    for module in modules:
        for name in module.__all__:
            item, path = getattr(module, name), f"{module.__name__}.{name}"
            found.update(parameters(path, item) if inspect.isfunction(item) else [path])
            if inspect.isclass(item):
                classes[path] = item, set(members(item)) - {""}
    built_in = fitted_attributes(ordrank.OrdinalLogistic())
    reduction = fitted_attributes(ordrank.Reduction(LogisticRegression()))
    for kind, own in classes.values():
        own |= built_in if issubclass(kind, BuiltIn) else reduction if issubclass(kind, ordrank.Reduction) else set()

    # What a whole family has is listed once.
    for family, base in [("<every estimator>", BaseEstimator), ("<every built-in learner>", BuiltIn)]:
        relatives = [own for kind, own in classes.values() if issubclass(kind, base)]
        shared = set.intersection(*relatives)
        found.update(family + member for member in shared)
        for own in relatives:
            own -= shared
    return found | {path + member for path, (_, own) in classes.items() for member in own}


def test_names_parameters_and_attributes() -> None:
    listed, found = set(LISTING.read_text("utf-8").splitlines()), surface()
    gone, new = ("\n".join(sorted(items)) for items in (listed - found, found - listed))
    assert not gone, f"promises/python.txt promises these, and they are gone:\n{gone}"
    if "ORDRANK_WRITE_PROMISES" in os.environ:
        LISTING.write_text("".join(f"{item}\n" for item in sorted(found)), "utf-8", newline="\n")
    else:
        assert not new, f"to promise these in promises/python.txt, run with ORDRANK_WRITE_PROMISES=1:\n{new}"


def test_nothing_else_looks_public() -> None:
    modules = {module.name for module in pkgutil.iter_modules(ordrank.__path__) if not module.name.startswith("_")}
    assert modules == {"dask", "metrics"}
    assert python("-c", "import ordrank; print([name for name in vars(ordrank) if name[0] != '_'])") == "[]\n"
