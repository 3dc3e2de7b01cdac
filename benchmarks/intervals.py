"""Coverage and width of ordrank's 90% intervals, beside MAPIE's conformal sets on LightGBM multiclass."""

import argparse
import math
import time
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np
from threadpoolctl import threadpool_limits

from harness import data, lightgbm_peers, options, tables
from harness.cache import Cache, fingerprint
from harness.command import workspace
from harness.data import Array, Split
from harness.timing import Result

LEVEL = 0.9
SETS = [*data.STANDARD, *data.MORE, *data.NATURAL]


@dataclass(frozen=True)
class Ranges:
    """How one method's ranges did on one set, over its splits."""

    coverage: float
    width: float

    @classmethod
    def of(cls, splits: list[Split], ranges: list[Array]) -> "Ranges":
        truth = np.concatenate([split.y_test for split in splits])
        low, high = np.concatenate(ranges).T
        return cls(float(np.mean((low <= truth) & (truth <= high))), float(np.mean(high - low + 1)))


def arguments() -> argparse.Namespace:
    parser = options.parser(__doc__, sets=SETS)
    parser.add_argument("--learner", default="auto")
    parser.add_argument("--splits", type=int, default=5, choices=range(1, 6), help="use the first so many")
    parser.add_argument("--threads", type=int, default=1, help="for ordrank")
    parser.add_argument("--fresh", action="store_true", help="run ordrank again, in place of its stored results")
    parser.add_argument("--peers-only", action="store_true", help="store MAPIE's sets and stop")
    return parser.parse_args()


def fit_peer(split: Split) -> Result:
    start = time.process_time()
    likeliest, sets = lightgbm_peers.conformal_sets(split, LEVEL)
    options.note(f"{split.key}, MAPIE: {time.process_time() - start:.1f} CPU s")
    return {"likeliest": likeliest, "sets": sets}


def fit_ours(args: argparse.Namespace, split: Split) -> Result:
    with workspace(args.ordrank, split) as files:
        cpu = files.train(args.learner, threads=args.threads).cpu
        table, _ = files.predictions(files.test_file, ["--interval", str(LEVEL)], args.threads)
    options.note(f"{split.key}, {args.learner}: {cpu:.1f} CPU s")
    return {"ranges": table[["lower", "upper"]].to_numpy(dtype=int) - 1}


def filled(likeliest: Array, sets: Array) -> Array:
    """The lowest and the highest rank of each set. An empty set becomes the most probable rank."""
    ends = np.column_stack([sets.argmax(axis=1), sets.shape[1] - 1 - sets[:, ::-1].argmax(axis=1)])
    return np.where(sets.any(axis=1)[:, None], ends, likeliest[:, None])


def sampling_error(splits: list[Split]) -> float:
    """The standard error of an exact method's coverage, from chance in the test rows and in the calibrating rows.

    Splits reuse one table, so a row that several of them test counts once.
    """
    tested = len(set().union(*(split.x_test.index for split in splits)))
    return math.sqrt(LEVEL * (1 - LEVEL) * (1 / tested + 1 / len(splits[0].y_train)))


def main() -> None:
    args = arguments()
    threadpool_limits(1)
    cache = Cache(args.cache / "intervals")
    splits = {name: [data.load(args.data, name, index) for index in range(args.splits)] for name in args.sets}
    our_ranges, their_sets = {}, {}
    # Split by split, so that a run cut short still covers every set.
    for split in (splits[name][index] for index in range(args.splits) for name in args.sets):
        their_sets[split.key] = cache.get(f"mapie/{split.key}", partial(fit_peer, split))
        if not args.peers_only:
            key = f"ordrank/{fingerprint(args.learner)}/{split.key}"
            our_ranges[split.key] = cache.get(key, partial(fit_ours, args, split), args.fresh)["ranges"]
    if args.peers_only:
        return

    rows, results, short = [], [], []
    for name, some in splits.items():
        ours = Ranges.of(some, [our_ranges[split.key] for split in some])
        theirs = Ranges.of(some, [filled(**their_sets[split.key]) for split in some])
        error = sampling_error(some)
        figures = [ours.coverage, theirs.coverage, error, ours.width, theirs.width]
        rows.append([name, str(some[0].ranks), *map(tables.number, figures), tables.change(ours.width / theirs.width)])
        results.append((ours, theirs))
        if ours.coverage < LEVEL - 2 * error:
            short.append(name)
    coverages = [tables.number(fmean(result.coverage for result in side)) for side in zip(*results, strict=True)]
    ratio = tables.mean_ratio(ours.width / theirs.width for ours, theirs in results)
    rows.append(["mean (geometric for widths)", "", *coverages, "", "", "", tables.change(ratio)])
    header = ["set", "ranks", "coverage", "MAPIE's", "standard error", "width", "MAPIE's", "width against MAPIE"]
    tables.show(f"Intervals of {args.learner} at {LEVEL}, splits: {args.splits}", header, rows)
    print(f"More than two standard errors below the level: {', '.join(short) or 'no set'}.")


if __name__ == "__main__":
    main()
