"""Test cost of ordrank's learners beside tuned peers, under three costs."""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from tempfile import NamedTemporaryFile

from threadpoolctl import threadpool_limits

from harness import data, options, tables
from harness.cache import Cache, fingerprint
from harness.command import run, workspace
from harness.costs import COSTS, mean_cost
from harness.data import Split
from harness.peers import PEERS
from harness.timing import Result

GROUPS = {"Benchmark sets": [*data.STANDARD, *data.MORE], "Natural tables": list(data.NATURAL)}
TABLES = [name for names in GROUPS.values() for name in names]

Scores = dict[tuple[str, str, str], dict[int, float]]
"""For a cost, a set and a learner or peer: the mean test cost on each split."""


def arguments() -> argparse.Namespace:
    parser = options.parser(__doc__, sets=[*TABLES, "sst5"])
    options.add_subset(parser, "--peers", list(PEERS))
    options.add_subset(parser, "--costs", list(COSTS))
    parser.add_argument("--learner", type=lambda text: text.split(","), default=["auto"], metavar="A,B")
    parser.add_argument("--set", dest="settings", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--splits", type=int, default=5, choices=range(1, 6), help="use the first so many")
    parser.add_argument("--threads", type=int, default=1, help="for ordrank")
    parser.add_argument("--decide", action="store_true", help="train ordrank once and decide with predict --cost")
    parser.add_argument("--keep", metavar="TAG", help="store ordrank's results under this tag, and reuse them")
    parser.add_argument("--peers-only", action="store_true", help="leave ordrank out; processes may share a cache")
    parser.add_argument("--cached-peers", action="store_true", help="fit no peer: compare with those already stored")
    return parser.parse_args()


def fit_peer(peer: str, split: Split) -> Result:
    start = time.process_time()
    answer = PEERS[peer].answer(split)
    cpu = time.process_time() - start
    options.note(f"{split.key}, {peer}: {cpu:.1f} CPU s")
    return {"answer": answer, "cpu": cpu}


def fit_ours(args: argparse.Namespace, learner: str, split: Split, costs: Sequence[str]) -> Result:
    """Predicted ranks under each cost, from one fit: under the cost itself, or with --decide the absolute one."""
    trained_for = "absolute" if args.decide else costs[0]
    chosen = [word for setting in args.settings for word in ("--set", setting)]
    with workspace(args.ordrank, split) as files:
        cpu = files.train(learner, [*chosen, "--cost", COSTS[trained_for]], args.threads).cpu
        options.note(f"{split.key}, {learner}, {trained_for}: {cpu:.1f} CPU s")
        return {
            cost: files.predict([] if cost == trained_for else ["--cost", COSTS[cost]], args.threads)[0]
            for cost in costs
        }


def answers(args: argparse.Namespace, cache: Cache, split: Split) -> dict[tuple[str, str], data.Array]:
    """What each learner and each stored peer answers under each cost."""
    found: dict[tuple[str, str], data.Array] = {}
    for peer in args.peers:
        if record := cache.read(f"{peer}/{split.key}"):
            found |= {(peer, cost): record["answer"] for cost in args.costs}
    for learner in args.learner:
        for costs in [list(COSTS)] if args.decide else [[cost] for cost in args.costs]:
            fit = partial(fit_ours, args, learner, split, costs)
            key = f"ordrank/{fingerprint(args.keep, learner, args.settings, costs)}/{split.key}"
            found |= {(learner, cost): ranks for cost, ranks in (cache.get(key, fit) if args.keep else fit()).items()}
    return found


def ratio(ours: dict[int, float], theirs: dict[int, float]) -> float:
    """Our mean cost over theirs, on the splits that both have."""
    shared = ours.keys() & theirs.keys()
    total = sum(theirs[index] for index in shared)
    return sum(ours[index] for index in shared) / total if total else math.nan


def report(args: argparse.Namespace, scores: Scores, title: str, names: list[str], cost: str) -> None:
    def cell(name: str, method: str) -> str:
        splits = scores[cost, name, method]
        partly = f" ({len(splits)})" if 0 < len(splits) < args.splits else ""
        return tables.number(fmean(splits.values()) if splits else math.nan) + partly

    def against(name: str, learner: str, peers: list[str]) -> float:
        ratios = [ratio(scores[cost, name, learner], scores[cost, name, peer]) for peer in peers]
        return max((r for r in ratios if not math.isnan(r)), default=math.nan)

    header = ["set", *args.learner, *(PEERS[peer].title for peer in args.peers)]
    header += [f"{learner} against the best peer" for learner in args.learner]
    rows = [
        [name, *(cell(name, method) for method in [*args.learner, *args.peers])]
        + [tables.change(against(name, learner, args.peers)) for learner in args.learner]
        for name in names
    ]
    for learner in args.learner:
        rivals = {PEERS[peer].title: [peer] for peer in args.peers} | {f"{learner} against the best peer": args.peers}
        means = {
            column: tables.change(tables.mean_ratio(against(name, learner, peers) for name in names))
            for column, peers in rivals.items()
        }
        rows.append([f"{learner} against each, geometric mean", *tables.mean_row(header, means)[1:]])
    tables.show(f"{title}, cost {COSTS[cost]}", header, rows)


def sst5(args: argparse.Namespace) -> None:
    folder = args.data / "real/sst5"
    with NamedTemporaryFile(suffix=".json") as model:
        arguments = ["--learner", "logistic", "--threads", args.threads, "-o", model.name]
        trained = run(args.ordrank, "train", folder / "train.libsvm", *arguments)
        test = run(args.ordrank, "evaluate", model.name, folder / "test.libsvm", "--json").json
    row = ["logistic", tables.number(test["mae"]), tables.number(test["baseline_cost"]), tables.seconds(trained.cpu)]
    tables.show("SST-5, sparse word counts", ["learner", "test MAE", "best constant", "CPU s"], [row])


def main() -> None:
    args = arguments()
    threadpool_limits(1)
    cache = Cache(args.cache / "accuracy")
    if args.peers_only:
        args.learner = []
    # Split by split, so that a run cut short still covers every set.
    splits = [data.load(args.data, name, i) for i in range(args.splits) for name in args.sets if name in TABLES]
    # The first pass skips what another process is fitting; the second waits for it.
    for wait in () if args.cached_peers else (False, True):
        for split in splits:
            for peer in args.peers:
                if PEERS[peer].takes(split):
                    cache.fill(f"{peer}/{split.key}", partial(fit_peer, peer, split), wait)

    scores: Scores = defaultdict(dict)
    for split in splits:
        for (method, cost), answer in answers(args, cache, split).items():
            scores[cost, split.name, method][split.index] = mean_cost(split.y_test, answer, cost, split.ranks)
    for cost in args.costs:
        for title, group in GROUPS.items():
            if names := [name for name in group if name in args.sets]:
                report(args, scores, title, names, cost)
    if "sst5" in args.sets and not args.peers_only:
        sst5(args)


if __name__ == "__main__":
    main()
