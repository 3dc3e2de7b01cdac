"""logistic beside skordinal's LogisticAT, which minimises the same loss: CPU time on one thread."""

import argparse
import time
from functools import partial
from typing import Any

import numpy as np
from skordinal.classifiers import LogisticAT
from threadpoolctl import threadpool_limits

import ordrank
from harness import data, tables
from harness.costs import mae
from harness.data import Array
from harness.timing import Result, alternating, fit_and_predict

L2 = 1.0


def threshold_loss(probabilities: Array, y: Array) -> float:
    """A row's logistic loss summed over the thresholds, averaged over rows."""
    at_most = probabilities.cumsum(axis=1)[:, :-1]
    right = np.where(y[:, None] > np.arange(at_most.shape[1]), 1 - at_most, at_most)
    return float(-np.log(np.clip(right, 1e-6, None)).sum(axis=1).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=7)
    args = parser.parse_args()
    threadpool_limits(1)
    split = data.generate(args.rows, args.rows // 2, columns=50)
    (x, new), y = data.encode(split), split.y_train

    def side(model: Any) -> Result:
        result, start = fit_and_predict(model, x, y, new), time.process_time()
        model.predict_proba(new)
        return result | {"proba_cpu": time.process_time() - start}

    models = {"ordrank": ordrank.OrdinalLogistic(l2=L2, folds=0, n_jobs=1), "LogisticAT": LogisticAT(L2)}
    results = alternating({name: partial(side, model) for name, model in models.items()}, args.repeats)
    keys = ("fit_cpu", "predict_cpu", "proba_cpu")
    rows = [
        [name, *(tables.seconds(result[key]) for key in keys), f"{mae(split.y_test, result['predicted']):.4f}"]
        + [f"{threshold_loss(models[name].predict_proba(x), y):.5f}"]
        for name, result in results.items()
    ]
    own, peer = results.values()
    rows.append(["faster", *(tables.times(peer[key] / own[key]) for key in keys), "", ""])
    header = ["side", "fit, CPU s", "predict", "predict_proba", "test MAE", "training loss"]
    tables.show(f"{args.rows:,} rows by 50 columns, with 10 ranks", header, rows)


if __name__ == "__main__":
    main()
