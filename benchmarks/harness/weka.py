"""Weka's J48, the usual open C4.5, on binary examples."""

import re
from pathlib import Path

import numpy as np

from .command import run
from .data import Array
from .timing import Result


def j48(jar: Path, folder: Path, x: Array, answers: Array, new: Array) -> Result:
    """Answers for `new` from a default tree, and the time of building it, without starting Java or reading."""
    train, test, model = folder / "train.arff", folder / "test.arff", folder / "j48.model"
    _write_arff(train, x, answers)
    _write_arff(test, new, np.zeros(len(new)))
    weka = ["java", "-Xmx4g", "-XX:+UseSerialGC", "-cp", jar, "weka.classifiers.trees.J48"]
    trained = run(*weka, "-t", train, "-no-cv", "-d", model)
    built = re.search(r"Time taken to build model: ([\d.]+)", trained.stdout)
    listing = run(*weka, "-l", model, "-T", test, "-p", 0).stdout
    predicted = np.array(re.findall(r"^\s*\d+\s+1:0\s+\d:(\d)", listing, flags=re.MULTILINE), dtype=int)
    if built is None or len(predicted) != len(new):
        raise RuntimeError(f"unexpected output from Weka:\n{trained.stderr}{listing[:500]}")
    # Weka reports wall time, which a busy machine could stretch beyond the CPU time of the whole process.
    return {"predicted": predicted, "fit_cpu": min(float(built[1]), trained.cpu)}


def _write_arff(path: Path, x: Array, answers: Array) -> None:
    attributes = [f"@attribute x{j} numeric" for j in range(x.shape[1])]
    header = "\n".join(["@relation reduced", *attributes, "@attribute answer {0,1}", "@data"])
    np.savetxt(path, np.column_stack([x, answers]), fmt="%.10g", delimiter=",", header=header, comments="")
