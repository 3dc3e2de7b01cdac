"""boost beside the regressors of LightGBM and XGBoost, at equal settings: CPU time on one thread."""

import argparse
import math
import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb
from threadpoolctl import threadpool_limits

import ordrank
from harness import data, options, tables
from harness.command import settings, workspace
from harness.costs import mae
from harness.data import Split
from harness.lightgbm_peers import copy_answers, copy_rows, nearest_rank
from harness.timing import Result, alternating, fit_and_predict

ROUNDS, LEAVES, RATE, BINS = 100, 31, 0.1, 255
TREES = {"leaves": LEAVES, "learning_rate": RATE, "bins": BINS, "row_sample": 1, "column_sample": 1}
LIGHTGBM = {"n_estimators": ROUNDS, "num_leaves": LEAVES, "learning_rate": RATE, "max_bin": BINS, "verbose": -1}
# XGBoost is stopped once it has taken this long, which happens only on the wide table.
MOST_SECONDS = 25


class Deadline(xgb.callback.TrainingCallback):
    def __init__(self) -> None:
        self.end = time.process_time() + MOST_SECONDS

    def after_iteration(self, *_: Any) -> bool:
        return time.process_time() > self.end


def real(folder: Path, name: str) -> Split:
    """A fifth of the rows are for testing. Flights get numbers for their times, and no codes of thousands of levels."""
    x = pd.read_csv(folder / "real" / f"{name}.csv").sample(frac=1, random_state=0)
    if name == "flights":
        when = pd.to_datetime(x.pop("when")).dt
        x = x.drop(columns=["flight", "tailnum"]).assign(hour=when.hour, weekday=when.day_of_week, day=when.day_of_year)
    labels = x.pop({"crashes": "injSeverity", "flights": "delay", "diamonds": "cut"}[name])
    y = pd.Categorical(labels, data.NATURAL[name].order if name in data.NATURAL else None).codes.astype(int)
    x = x.drop(columns="weight", errors="ignore")
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number").columns, "category"))
    rows = len(y) * 4 // 5
    return Split(name, 0, int(y.max()) + 1, x[:rows], y[:rows], x[rows:], y[rows:])


def timed(model: Any, split: Split) -> Result:
    result = fit_and_predict(model, split.x_train, split.y_train, split.x_test)
    return result | {"mae": mae(split.y_test, nearest_rank(result["predicted"], split.ranks))}


def ours(split: Split, joint: bool, rounds: int = ROUNDS) -> Result:
    model = ordrank.OrdinalBoost(order=range(split.ranks), rounds=rounds, joint=joint, folds=0, n_jobs=1, **TREES)
    return timed(model, split) | {"leaves": model.describe()["Trees"]["leaves"] / rounds}


def lightgbm(split: Split) -> Result:
    model = lgb.LGBMRegressor(n_jobs=1, **LIGHTGBM)
    result = timed(model, split)
    return result | {"leaves": np.mean([tree["num_leaves"] for tree in model.booster_.dump_model()["tree_info"]])}


def xgboost(split: Split) -> Result:
    shape = {"max_leaves": LEAVES, "max_depth": 0, "grow_policy": "lossguide", "max_bin": BINS}
    model = xgb.XGBRegressor(
        n_estimators=ROUNDS, learning_rate=RATE, n_jobs=1, enable_categorical=True, callbacks=[Deadline()], **shape
    )
    result, trees = timed(model, split), model.get_booster().get_dump()
    return result | {"leaves": np.mean([tree.count("leaf=") for tree in trees]), "stopped": len(trees) < ROUNDS}


def copied(split: Split) -> Result:
    """The joint form's work: one binary model on the rows copied K-1 times. Copying counts toward its time."""
    start, model = time.process_time(), lgb.LGBMClassifier(n_jobs=1, **LIGHTGBM)
    model.fit(copy_rows(split.x_train.to_numpy(), split.ranks), copy_answers(split.y_train, split.ranks))
    fitted = time.process_time()
    yeses = model.predict(copy_rows(split.x_test.to_numpy(), split.ranks)).reshape(len(split.y_test), -1).sum(axis=1)
    return {"fit_cpu": fitted - start, "predict_cpu": time.process_time() - fitted, "mae": mae(split.y_test, yeses)}


def compare(args: argparse.Namespace, name: str, split: Split, joint: bool = False) -> list[tables.Row]:
    """A line of times and a line of errors."""
    options.note(name)
    sides = {
        "ours": partial(ours, split, joint),
        "LightGBM": partial(lightgbm, split),
        "XGBoost": partial(xgboost, split),
    }
    own, *peers = alternating(sides, args.repeats).values()
    fit, predict = (min(peer[key] for peer in peers if not peer.get("stopped")) for key in ("fit_cpu", "predict_cpu"))
    seconds = [("over " if side.get("stopped") else "") + tables.seconds(side["fit_cpu"]) for side in (own, *peers)]
    times = [name, *seconds, tables.times(fit / own["fit_cpu"]), tables.times(predict / own["predict_cpu"])]
    times.append(" / ".join(f"{side['leaves']:.0f}" for side in (own, *peers)))

    errors = [math.nan if side.get("stopped") else side["mae"] for side in (own, *peers)]
    shorter = ((rounds, ours(split, joint, rounds)) for rounds in (10, 20, 30, 50, 70, ROUNDS))
    rounds, there = next((each for each in shorter if each[1]["mae"] <= np.nanmin(errors[1:])), (None, None))
    reached = [str(rounds), tables.times(fit / there["fit_cpu"])] if there else [f"over {ROUNDS}", ""]
    return [times, [name, *map(tables.number, errors), *reached]]


def main() -> None:
    parser = options.parser(__doc__, parts=["tall", "real", "wide", "ranks", "copied"])
    parser.add_argument("data", type=Path, help="the folder that holds real/")
    parser.add_argument("--repeats", type=int, default=3)
    args, lines = parser.parse_args(), []
    threadpool_limits(1)
    warnings.simplefilter("ignore", ordrank.OrdrankWarning)
    if "tall" in args.parts:
        lines.append(compare(args, "200,000 × 50", data.generate(200_000, 100_000, 50)))
    if "real" in args.parts:
        lines += [compare(args, name, real(args.data, name)) for name in ("crashes", "flights", "diamonds")]
    if "wide" in args.parts:
        wide = data.generate(200, 200, 20_000)
        lines.append(compare(args, "200 × 20,000", wide))
        with workspace(args.ordrank, wide) as files:
            peak = files.train("boost", [*settings(rounds=ROUNDS, **TREES), "--folds", "0"]).peak_mib
        print(f"On the wide table, the whole command peaks at {peak:.0f} MiB.\n")
    if "ranks" in args.parts:
        lines.append(compare(args, "joint, 100 ranks", data.generate(200_000, 100_000, 50, ranks=100), joint=True))
    if lines:
        header = ["table", "fit, CPU s", "LightGBM", "XGBoost", "fit faster", "predict faster", "leaves in a tree"]
        tables.show("Beside the faster peer", header, [times for times, _ in lines])
        header = ["table", "test MAE", "LightGBM", "XGBoost", "rounds to the better peer's", "sooner there"]
        tables.show("Errors", header, [errors for _, errors in lines])
    if "copied" in args.parts:
        split = data.generate(200_000, 100_000, 50)
        own, peer = alternating({"ours": partial(ours, split, True), "peer": partial(copied, split)}, 1).values()
        row = [tables.times(peer[key] / own[key]) for key in ("fit_cpu", "predict_cpu")]
        row += [tables.number(side["mae"]) for side in (own, peer)]
        tables.show(
            "The joint form beside LightGBM on copied rows", ["fit faster", "predict faster", "MAE", "peer"], [row]
        )


if __name__ == "__main__":
    main()
