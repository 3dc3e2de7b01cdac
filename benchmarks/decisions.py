"""Test kappa beside LightGBM with searched thresholds, and how well a recall and coverage for every rank are met."""

import argparse
import time
from functools import partial
from statistics import fmean, stdev

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score
from threadpoolctl import threadpool_limits

from harness import data, lightgbm_peers, options, tables
from harness.cache import Cache, fingerprint
from harness.command import workspace
from harness.data import Array, Split
from harness.timing import Result

RECALL = 0.8
LEVEL = 0.9
RARE = 0.01
TRAINING_ROWS = 10_000


def arguments() -> argparse.Namespace:
    parser = options.parser(__doc__, sets=list(data.NATURAL), parts=["kappa", "rare"])
    parser.add_argument("--learner", default="auto")
    parser.add_argument("--splits", type=int, default=5, choices=range(1, 6), help="use the first so many")
    parser.add_argument("--fresh", action="store_true", help="run ordrank again, in place of its stored results")
    return parser.parse_args()


def fit_peer(split: Split) -> Result:
    start = time.process_time()
    rounded, searched = lightgbm_peers.for_kappa(split)
    options.note(f"{split.key}, LightGBM: {time.process_time() - start:.1f} CPU s")
    return {"rounded": rounded, "searched": searched}


def fit_ours(args: argparse.Namespace, split: Split) -> Result:
    with workspace(args.ordrank, split) as files:
        options.note(f"{split.key}, {args.learner}: {files.train(args.learner, ['--cost', 'kappa']).cpu:.1f} CPU s")
        return {"kappa": files.predict()[0], "absolute": files.predict(["--cost", "absolute"])[0]}


def kappa(args: argparse.Namespace, cache: Cache) -> None:
    figures: dict[str, list[list[float]]] = {name: [] for name in args.sets}
    # Split by split, so that a run cut short still covers every set.
    for split in (data.load(args.data, name, index) for index in range(args.splits) for name in args.sets):
        ours = cache.get(f"ordrank/{fingerprint(args.learner)}/{split.key}", partial(fit_ours, args, split), args.fresh)
        theirs = cache.get(f"lightgbm/{split.key}", partial(fit_peer, split))
        answers = [ours["kappa"], theirs["searched"], ours["absolute"], theirs["rounded"]]
        score = partial(cohen_kappa_score, split.y_test, labels=range(split.ranks), weights="quadratic")
        figures[split.name].append([score(answer) for answer in answers])
    by_set = np.array(list(figures.values()))
    means = dict(zip(figures, by_set.mean(axis=1), strict=True)) | {"mean": by_set.mean(axis=(0, 1))}
    rows = [[name, *map(tables.number, own), f"{own[0] - own[1]:+.3f}"] for name, own in means.items()]
    header = ["set", "`--cost kappa`", "LightGBM, searched", "`--cost absolute`", "LightGBM, rounded", "lead"]
    tables.show(f"Test kappa of {args.learner}, splits: {args.splits}", header, rows)
    if len(leads := (by_set[..., 0] - by_set[..., 1]).mean(axis=1)) > 1:
        print(f"The mean lead has a standard error of {stdev(leads) / len(leads) ** 0.5:.3f} over the sets.\n")


def thinned(args: argparse.Namespace, index: int) -> Split:
    """Crashes with a top rank of 1% in training. All other rows are the test, which changes no rank's rates."""
    x = pd.read_csv(args.data / "real/crashes.csv").drop(columns="weight")
    y, rng = x.pop("injSeverity").to_numpy(), np.random.default_rng(index)
    shuffled, top = rng.permutation(len(y)), y.max()
    rare = round(RARE * TRAINING_ROWS)
    train = np.zeros(len(y), dtype=bool)
    train[[*shuffled[y[shuffled] == top][:rare], *shuffled[y[shuffled] < top][: TRAINING_ROWS - rare]]] = True
    return Split("crashes", index, top + 1, x[train], y[train], x[~train], y[~train])


def fit_rare(args: argparse.Namespace, split: Split) -> Result:
    with workspace(args.ordrank, split) as files:
        options.note(f"{split.key}, {args.learner}: {files.train(args.learner).cpu:.1f} CPU s")

        def answers(*more: str) -> Array:
            return files.predictions(files.test_file, ["--interval", str(LEVEL), *more])[0].to_numpy(dtype=int) - 1

        flagged = files.predict(["--recall", f"{split.ranks}={RECALL}"])[0]
        return {"default": answers(), "by_rank": answers("--coverage", "rank"), "flagged": flagged}


def rare(args: argparse.Namespace, cache: Cache) -> None:
    figures: dict[str, list[list[float]]] = {}
    for split in (thinned(args, index) for index in range(args.splits)):
        key = f"ordrank/{fingerprint(args.learner)}/{split.key}"
        found, y = cache.get(key, partial(fit_rare, args, split), args.fresh), split.y_test
        rates = {
            "predicted as the top rank, by default": found["default"][:, 0] == y.max(),
            f"the same with `--recall` {RECALL}": found["flagged"] == y.max(),
            f"covered at {LEVEL}, by default": (found["default"][:, 1] <= y) & (y <= found["default"][:, 2]),
            "the same with `--coverage rank`": (found["by_rank"][:, 1] <= y) & (y <= found["by_rank"][:, 2]),
        }
        for name, holds in rates.items():
            figures.setdefault(name, []).append(list(np.bincount(y, holds) / np.bincount(y)))
    rows = [
        [name, *map(tables.number, map(fmean, zip(*splits, strict=True)))]
        + [" to ".join(tables.number(end(own[-1] for own in splits)) for end in (min, max))]
        for name, splits in figures.items()
    ]
    header = ["share of the rows of rank", *map(str, range(len(rows[0]) - 2)), "the top, over the draws"]
    tables.show(f"Crashes with a top rank of {RARE:.0%}, {args.learner}, draws: {args.splits}", header, rows)


def main() -> None:
    args = arguments()
    threadpool_limits(1)
    for part in args.parts:
        {"kappa": kappa, "rare": rare}[part](args, Cache(args.cache / "decisions"))


if __name__ == "__main__":
    main()
