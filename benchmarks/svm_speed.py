"""Reduction-SVM beside its authors' code (REDSVM in skordinal), with the perceptron kernel."""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import ordrank
from harness import data, options, tables
from harness.command import settings, workspace
from harness.costs import mae
from harness.data import Split
from harness.peers import SVM_C, redsvm, redsvm_ranks
from harness.timing import Result, alternating, fit_and_predict
from harness.tuning import choose, stratified_folds

FOLDS = 5
LARGE_CACHE_MIB = 1024


def peer_search(split: Split) -> Result:
    options.note(f"{split.name}: REDSVM choosing C, which takes minutes")
    train, test = data.encode(split)
    start = time.process_time()
    c = choose(SVM_C, redsvm_ranks, train, split.y_train, stratified_folds(split.y_train, split.observations, FOLDS))
    choosing = time.process_time() - start
    final = fit_and_predict(redsvm(c), train, split.y_train, test)
    return final | {"fit_cpu": choosing + final["fit_cpu"]}


def ours(c: float | list[float], split: Split) -> Result:
    train, test = data.encode(split)
    folds = FOLDS if isinstance(c, list) else 0
    model = ordrank.OrdinalSVM(C=c, kernel="perceptron", tol=0.001, cache_mb=2000, folds=folds, detect=False, n_jobs=1)
    return fit_and_predict(model, train, split.y_train, test)


def peer_fit(c: float, split: Split) -> Result:
    options.note(f"{split.name}: REDSVM at C = {c:g}")
    train, test = data.encode(split)
    return fit_and_predict(redsvm(c), train, split.y_train, test)


def compare(title: str, splits: list[Split], sides: list[Callable[[Split], Result]], repeats: int) -> None:
    header = ["set", "fit, CPU s", "peer", "fit faster", "predict, CPU s", "peer", "predict faster"]
    header += ["MAE", "peer", "predictions that differ"]
    rows, ratios = [], {"fit": [], "predict": []}
    for split in splits:
        own, peer = alternating({"ours": partial(sides[0], split), "peer": partial(sides[1], split)}, repeats).values()
        row = [split.name]
        for work, found in ratios.items():
            found.append(peer[f"{work}_cpu"] / own[f"{work}_cpu"])
            row += [*(tables.seconds(side[f"{work}_cpu"]) for side in (own, peer)), tables.times(found[-1])]
        row += [f"{mae(split.y_test, side['predicted']):.4f}" for side in (own, peer)]
        rows.append([*row, f"{np.mean(own['predicted'] != peer['predicted']):.2%}"])
    means = {f"{work} faster": tables.times(tables.mean_ratio(found)) for work, found in ratios.items()}
    tables.show(title, header, [*rows, tables.mean_row(header, means)])


def large(args: argparse.Namespace) -> None:
    ours = [*settings(kernel="perceptron", C=1, cache_mb=LARGE_CACHE_MIB), "--folds", "0", "--progress"]
    with workspace(args.ordrank, data.generate(args.rows, 5000, columns=16)) as files:
        done = files.train("svm", ours, threads=2)
        error = files.evaluate(threads=2)["mae"]
    header = ["rows", "wall s", "CPU s", "peak MiB", "MAE", "lines of progress"]
    row = [f"{args.rows:,}", tables.seconds(done.wall), tables.seconds(done.cpu), f"{done.peak_mib:.0f}"]
    row += [tables.number(error), str(len(done.stderr.splitlines()))]
    tables.show(f"Generated data, C = 1, a cache of {LARGE_CACHE_MIB} MiB, two threads", header, [row])


def main() -> None:
    parser = options.parser(__doc__, sets=data.STANDARD, parts=["fit", "search", "large"])
    parser.set_defaults(sets=data.LARGE)
    parser.add_argument("-C", dest="values", type=options.numbers, default=[1.0], help="for single fits")
    parser.add_argument("--repeats", type=int, default=3, help="of single fits")
    parser.add_argument("--rows", type=int, default=50_000, help="of the large run")
    args = parser.parse_args()
    threadpool_limits(1)
    warnings.simplefilter("ignore", ordrank.OrdrankWarning)
    splits = [data.load(args.data, name, 0) for name in args.sets]
    for c in args.values if "fit" in args.parts else ():
        compare(f"One fit at C = {c:g}", splits, [partial(ours, c), partial(peer_fit, c)], args.repeats)
    if "search" in args.parts:
        compare(
            f"Choosing C by {FOLDS} folds, then the final fit", splits, [partial(ours, list(SVM_C)), peer_search], 1
        )
    if "large" in args.parts:
        large(args)


if __name__ == "__main__":
    main()
