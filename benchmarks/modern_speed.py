"""Speed and memory of boost and logistic beside LightGBM and LogisticAT, and the wait for auto."""

import argparse
import time
from functools import partial
from tempfile import NamedTemporaryFile

import lightgbm as lgb
import numpy as np
from skordinal.classifiers import LogisticAT
from threadpoolctl import threadpool_limits

from harness import data, options, tables
from harness.cache import Cache
from harness.command import Workspace, run, settings, workspace
from harness.costs import decide, mae
from harness.data import Array, Split
from harness.lightgbm_peers import copy_answers, copy_rows, nearest_rank
from harness.timing import MemoryGrowth, Result, isolated

COLUMNS = 50
TEST_ROWS = 100_000
ROUNDS, LEAVES, RATE, L2 = 100, 31, 0.1, 1.0
TREES = settings(rounds=ROUNDS, leaves=LEAVES, learning_rate=RATE)
OURS = {
    "boost": ("boost", TREES),
    "joint": ("boost", [*TREES, *settings(joint="true")]),
    "logistic": ("logistic", settings(l2=L2)),
}
PEERS = {"boost": "LightGBM's regressor", "joint": "LightGBM on copied rows", "logistic": "skordinal's LogisticAT"}
FIELDS = ("fit", "predict", "peak")


def table(rows: int) -> Split:
    return data.generate(rows, min(rows, TEST_ROWS), COLUMNS)


def table_mib(rows: int) -> float:
    return rows * COLUMNS * 8 / 2**20


def threshold_loss(probabilities: Array, y: Array) -> float:
    """A row's logistic loss summed over the thresholds, averaged over rows."""
    at_most = probabilities.cumsum(axis=1)[:, :-1]
    right = np.where(y[:, None] > np.arange(at_most.shape[1]), 1 - at_most, at_most)
    return float(-np.log(np.clip(right, 1e-6, None)).sum(axis=1).mean())


def measure_peer(part: str, rows: int, threads: int) -> Result:
    """Runs in a process of its own, so that the memory it reports is its own."""
    threadpool_limits(threads)
    split = table(rows)
    (x, new), y, ranks = data.encode(split), split.y_train, split.ranks
    trees = {"num_leaves": LEAVES, "learning_rate": RATE, "num_threads": threads, "verbosity": -1}
    memory, start = MemoryGrowth(), time.perf_counter()
    if part == "logistic":
        linear = LogisticAT(L2).fit(x, y)
    elif part == "boost":
        model = lgb.train(trees | {"objective": "l2"}, lgb.Dataset(x, y), ROUNDS)
    else:
        copies = lgb.Dataset(copy_rows(x, ranks), copy_answers(y, ranks))
        model = lgb.train(trees | {"objective": "binary"}, copies, ROUNDS)
    result = {"fit": time.perf_counter() - start, "peak": table_mib(rows) + memory.mib()}

    start = time.perf_counter()
    if part == "logistic":
        predicted = decide(linear.predict_proba(new), "absolute")
    elif part == "boost":
        predicted = nearest_rank(np.asarray(model.predict(new, num_threads=threads)), ranks)
    else:
        above = np.asarray(model.predict(copy_rows(new, ranks), num_threads=threads))
        predicted = (above > 0.5).reshape(len(new), -1).sum(axis=1)
    result |= {"predict": time.perf_counter() - start, "mae": mae(split.y_test, predicted)}
    return result | ({"loss": threshold_loss(linear.predict_proba(x), y)} if part == "logistic" else {})


def peer(args: argparse.Namespace, part: str, threads: int) -> Result:
    def measure() -> Result:
        options.note(f"{PEERS[part]}, threads: {threads}")
        return isolated(partial(measure_peer, part, args.rows, threads)) or {}

    record = Cache(args.cache / "modern").get(f"{part}-{args.rows}-{threads}", measure, not args.reuse_peers)
    return {name: float(value) for name, value in record.items()}


def measure_ours(files: Workspace, part: str, threads: int) -> Result:
    learner, chosen = OURS[part]
    trained = files.train(learner, [*chosen, "--folds", "0"], threads)
    test = files.evaluate(threads)
    times = {"fit": trained.json["fit_seconds"], "predict": test["predict_seconds"]}
    return times | {"peak": trained.peak_mib, "mae": test["mae"]}


def compare(args: argparse.Namespace, files: Workspace, part: str) -> None:
    header = ["threads", "fit, s", "peer", "faster", "predict, s", "peer", "faster", "peak MiB", "peer", "smaller"]
    header += ["MAE", "peer", *(["training loss", "peer"] if part == "logistic" else [])]
    rows = []
    for threads in args.threads:
        theirs, ours = peer(args, part, threads), measure_ours(files, part, threads)
        row = [str(threads)]
        for field in FIELDS:
            row += [*map(tables.seconds, (ours[field], theirs[field])), tables.times(theirs[field] / ours[field])]
        row += [f"{ours['mae']:.4f}", f"{theirs['mae']:.4f}"]
        if part == "logistic":
            predictions, _ = files.predictions(files.train_file, ["--proba"], threads)
            loss = threshold_loss(predictions.filter(regex="^p_").to_numpy(), files.split.y_train)
            row += [f"{loss:.5f}", f"{theirs['loss']:.5f}"]
        rows.append(row)
    tables.show(f"{part} beside {PEERS[part]}, {args.rows:,} rows by {COLUMNS} columns", header, rows)


def growth(args: argparse.Namespace) -> None:
    threads, sizes = max(args.threads), (args.rows, 10 * args.rows)
    results = []
    for size in sizes:
        options.note(f"writing and fitting {size:,} rows")
        with workspace(args.ordrank, table(size)) as files:
            results.append({part: measure_ours(files, part, threads) for part in OURS})
    rows = []
    for part in OURS:
        small, large = (result[part] for result in results)
        row = [part]
        for field in "fit", "peak":
            row += [*map(tables.seconds, (small[field], large[field])), tables.times(large[field] / small[field])]
        rows.append([*row, tables.times(large["peak"] / table_mib(sizes[1]))])
    header = ["learner", "fit, s", "tenfold", "growth", "peak MiB", "tenfold", "growth", "peak over the table as f64"]
    tables.show(f"From {sizes[0]:,} to {sizes[1]:,} rows, threads: {threads}", header, rows)


def auto(args: argparse.Namespace) -> None:
    threads = max(args.threads)
    with workspace(args.ordrank, data.generate(5000, 1, columns=20)) as files:
        runs = {"5,000 generated rows by 20 columns": files.train("auto", threads=threads)}
    with NamedTemporaryFile(suffix=".json") as model:
        arguments = ["--target", "quality", "--threads", threads, "-o", model.name]
        runs["red wine"] = run(args.ordrank, "train", options.ROOT / "data/winequality-red.csv", *arguments)
    rows = [[name, tables.seconds(done.wall), tables.seconds(done.cpu)] for name, done in runs.items()]
    tables.show(f"auto, the whole command, threads: {threads}", ["table", "wall s", "CPU s"], rows)


def main() -> None:
    parser = options.parser(__doc__, parts=[*OURS, "growth", "auto"])
    options.add_peer_reuse(parser)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--threads", type=lambda text: [int(n) for n in text.split(",")], default=[1, 2])
    args = parser.parse_args()
    compared = [part for part in args.parts if part in PEERS]
    if args.peers_only:
        for part in compared:
            for threads in args.threads:
                options.note(str(peer(args, part, threads)))
        return
    if compared:
        with workspace(args.ordrank, table(args.rows)) as files:
            for part in compared:
                compare(args, files, part)
    if "growth" in args.parts:
        growth(args)
    if "auto" in args.parts:
        auto(args)


if __name__ == "__main__":
    main()
