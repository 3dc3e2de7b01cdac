"""Reduction-SVM beside its authors' code (REDSVM in skordinal), with the perceptron kernel."""

import argparse
import time
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from harness import data, options, tables
from harness.cache import Cache, Record
from harness.command import settings, workspace
from harness.costs import mae
from harness.data import Split
from harness.peers import SVM_C, redsvm, redsvm_ranks
from harness.timing import Result, fit_and_predict
from harness.tuning import choose, stratified_folds

FOLDS = 5
COMMON = settings(kernel="perceptron", tol=0.001, cache_mb=2000)
SEARCH = [*COMMON, *settings(C=",".join(map(str, SVM_C))), "--folds", str(FOLDS)]
LARGE_CACHE_MIB = 1024


def peer_fit(split: Split, c: float) -> Result:
    options.note(f"{split.name}: REDSVM at C = {c:g}")
    train, test = data.encode(split)
    return fit_and_predict(redsvm(c), train, split.y_train, test)


def peer_search(split: Split) -> Result:
    options.note(f"{split.name}: REDSVM choosing C, which takes minutes")
    train, test = data.encode(split)
    start = time.process_time()
    c = choose(SVM_C, redsvm_ranks, train, split.y_train, stratified_folds(split.y_train, split.observations, FOLDS))
    choosing = time.process_time() - start
    final = fit_and_predict(redsvm(c), train, split.y_train, test)
    return final | {"fit_cpu": choosing + final["fit_cpu"]}


def compare(args: argparse.Namespace, title: str, ours: list[str], peers: list[tuple[Split, Record]]) -> None:
    """One table: ordrank with the options `ours`, beside the peer's record on each split."""
    if args.peers_only:
        return
    header = ["set", "fit, CPU s", "peer", "fit faster", "predict, CPU s", "peer", "predict faster"]
    header += ["MAE", "peer", "predictions that differ"]
    rows = []
    fit_ratios: list[float] = []
    predict_ratios: list[float] = []
    for split, peer in peers:
        with workspace(args.ordrank, split) as files:
            fit = min(files.train("svm", ours).cpu for _ in range(args.repeats))
            runs = [files.predict() for _ in range(args.repeats)]
        predicted, predict = runs[0][0], min(done.cpu for _, done in runs)
        row = [split.name]
        for cpu, theirs, ratios in (fit, peer["fit_cpu"], fit_ratios), (predict, peer["predict_cpu"], predict_ratios):
            ratios.append(float(theirs) / cpu)
            row += [tables.seconds(cpu), tables.seconds(float(theirs)), tables.times(ratios[-1])]
        row += [f"{mae(split.y_test, ranks):.4f}" for ranks in (predicted, peer["predicted"])]
        rows.append([*row, f"{np.mean(predicted != peer['predicted']):.2%}"])
    means = {"fit faster": fit_ratios, "predict faster": predict_ratios}
    last = tables.mean_row(header, {name: tables.times(tables.mean_ratio(r)) for name, r in means.items()})
    tables.show(title, header, [*rows, last])


def threads(args: argparse.Namespace, splits: list[Split]) -> None:
    header = ["set", "one thread, wall s", "two threads", "faster"]
    rows, ratios = [], []
    for split in splits:
        with workspace(args.ordrank, split) as files:
            one, two = (min(files.train("svm", SEARCH, n).wall for _ in range(args.repeats)) for n in (1, 2))
        ratios.append(one / two)
        rows.append([split.name, tables.seconds(one), tables.seconds(two), tables.times(one / two)])
    last = tables.mean_row(header, {"faster": tables.times(tables.mean_ratio(ratios))})
    tables.show("Choosing C on two threads", header, [*rows, last])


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
    parser = options.parser(__doc__, sets=data.STANDARD, parts=["fit", "search", "threads", "large"])
    parser.set_defaults(sets=data.LARGE)
    options.add_peer_reuse(parser)
    parser.add_argument("-C", dest="values", type=options.numbers, default=[1.0, 0.1, 10.0], help="for single fits")
    parser.add_argument("--repeats", type=int, default=1, help="take ordrank's best time of so many runs")
    parser.add_argument("--rows", type=int, default=50_000, help="of the large run")
    args = parser.parse_args()
    threadpool_limits(1)
    cache = Cache(args.cache / "svm")
    splits = [data.load(args.data, name, 0) for name in args.sets]

    if "fit" in args.parts:
        for c in args.values:
            peers = [(s, cache.get(f"{s.key}-C{c:g}", partial(peer_fit, s, c), not args.reuse_peers)) for s in splits]
            compare(args, f"One fit at C = {c:g}", [*COMMON, *settings(C=c), "--folds", "0"], peers)
    if "search" in args.parts:
        peers = [(s, cache.get(f"{s.key}-search", partial(peer_search, s))) for s in splits]
        compare(args, f"Choosing C by {FOLDS} folds, then the final fit", SEARCH, peers)
    if "threads" in args.parts and not args.peers_only:
        threads(args, splits)
    if "large" in args.parts and not args.peers_only:
        large(args)


if __name__ == "__main__":
    main()
