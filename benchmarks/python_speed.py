"""What the Python package adds to the engine's own time: in a fit on many rows, and in predicting one row."""

import argparse
import statistics
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import ordrank
from harness import tables


def python_share(model: Any, x: Any, y: Any) -> tuple[float, float]:
    """The CPU seconds of one fit, and those among them that the binding takes.

    The engine works on threads of its own, so all that the calling thread spends is the binding's.
    """
    start, own_start = time.process_time(), time.thread_time()
    model.fit(x, y)
    return time.process_time() - start, time.thread_time() - own_start


def microseconds(call: Callable[[], object], number: int) -> str:
    return f"{min(timeit.repeat(call, timer=time.process_time, number=number, repeat=5)) / number * 1e6:.1f}"


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--rows", type=int, default=200_000)
    options.add_argument("--columns", type=int, default=20)
    options.add_argument("--repeats", type=int, default=3)
    chosen = options.parse_args()

    rng = np.random.default_rng(0)
    x = rng.normal(size=(chosen.rows, chosen.columns))
    score = x @ rng.normal(size=chosen.columns) + rng.logistic(size=chosen.rows)
    y = np.searchsorted(np.quantile(score, [0.2, 0.4, 0.6, 0.8]), score)
    frame = pd.DataFrame(x).add_prefix("x")
    with_text = frame.assign(site=rng.choice(list("abcdefgh"), chosen.rows))
    inputs = {"NumPy": x, "pandas": frame, "pandas with text": with_text, "polars": pl.from_pandas(frame)}

    fits, predictions = [], []
    for name, features in inputs.items():
        model = ordrank.OrdinalLogistic(n_jobs=1)
        runs = [python_share(model, features, y) for _ in range(chosen.repeats)]
        whole, own = (statistics.median(seconds) for seconds in zip(*runs, strict=True))
        fits.append([name, tables.seconds(whole), tables.seconds(own), f"{own / whole:.1%}"])
        number = 2000 if name == "NumPy" else 50
        calls = (model.predict, model.predict_proba)
        predictions.append([name, *(microseconds(partial(call, features[:1]), number) for call in calls)])

    title = f"OrdinalLogistic on {chosen.rows:,} rows of {chosen.columns} columns, CPU seconds on one thread"
    tables.show(title, ["input", "fit", "binding", "share"], fits)
    tables.show("One row, microseconds", ["input", "predict", "predict_proba"], predictions)


if __name__ == "__main__":
    main()
