"""Imports in the Rust crates run one way: among the modules of any one folder, none leads back to itself."""

import graphlib
import re
from collections import defaultdict

import pytest
from support import ROOT


def paths(tree):
    """The paths of a `use` tree: a::{b, c::d} gives a::b and a::c::d."""
    while inner := re.search(r"((?:\w+::)*)\{([^{}]*)\}", tree):
        tree = tree.replace(inner[0], ",".join(inner[1] + item for item in inner[2].split(",") if item))
    return [path.split("::") for path in tree.split(",")]


def imports(source):
    """For each module, the full paths that its code names; and what each exports from its children."""
    named, exported = {}, {}
    for file in source.rglob("*.rs"):
        module = tuple(part for part in file.relative_to(source).with_suffix("").parts if part not in ("mod", "lib"))
        if "tests" in module:
            continue
        code = re.sub(r"//.*| as \w+(?=[,;}])", "", file.read_text("utf-8").split("#[cfg(test)]\nmod tests {")[0])
        trees = re.findall(r"\buse ([^;]+);", code) + re.findall(r"\b(?:crate|super)(?:::\w+)+", code)
        children, named[module] = re.findall(r"\bmod (\w+);", code), []
        for path in (path for tree in trees for path in paths(re.sub(r"\s", "", tree))):
            ups = path.count("super")
            if path[0] == "crate" or ups:
                named[module].append((*(module[:-ups] if ups else ()), *path[ups or 1 :]))
            elif path[0] == "self" or path[0] in children:
                exported[(*module, path[-1])] = (*module, *path[path[0] == "self" :])
    return named, exported


def cycle(source):
    named, exported = imports(source)
    graph = defaultdict(set)
    for module, targets in named.items():
        for target in targets:
            while exported.get(target, target) != target:
                target = exported[target]
            depth = next((at for at, (a, b) in enumerate(zip(module, target, strict=False)) if a != b), None)
            if depth is not None and target[: depth + 1] in named:
                graph["::".join(module[: depth + 1])].add("::".join(target[: depth + 1]))
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


@pytest.mark.parametrize("crate", ["ordrank", "ordrank-input"])
def test_no_modules_import_each_other(crate):
    assert cycle(ROOT / "crates" / crate / "src") is None


def test_a_circle_through_an_export_is_seen(tmp_path):
    (tmp_path / "lib.rs").write_text("mod a;\nmod b;\npub use a::{Other, Thing};")
    (tmp_path / "a.rs").write_text("fn f() { crate::b::g() }")
    (tmp_path / "b.rs").write_text("use std::fmt;")
    assert cycle(tmp_path) is None
    (tmp_path / "b.rs").write_text("use crate::{\n    Thing,\n};")
    assert set(cycle(tmp_path)) == {"a", "b"}
