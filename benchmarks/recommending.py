"""factor's recommendations beside implicit's ALS on MovieLens, and learning more rows beside a whole new fit."""

import argparse
import itertools
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

import ordrank
from factor_speed import generate
from harness import options, tables
from harness.command import run, settings
from harness.data import Array

PARTS = ["ranking", "users", "latency", "stream"]
TOP, LIKED = 10, 4
PAIR = ["user", "item"]
# The peer's factors, regularisation and confidence.
ALS_GRID = list(itertools.product([16, 32, 64], [5, 20, 60], [1, 2, 4, 10]))


def movielens(data: Path) -> pd.DataFrame:
    """Each user's ratings in the order of time."""
    ratings = pd.read_csv(data / "real/movielens/ratings.csv").set_axis([*PAIR, "rating", "time"], axis=1)
    return ratings.sort_values(["user", "time"], kind="stable")


def without_latest(ratings: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Holds out the last ten ratings of each user who has more."""
    by_user = ratings.groupby("user")["item"]
    is_late = (by_user.cumcount(ascending=False) < TOP) & (by_user.transform("size") > TOP)
    return ratings[~is_late], ratings[is_late]


def fitted(ratings: pd.DataFrame, **parameters: Any) -> ordrank.OrdinalFactor:
    return ordrank.OrdinalFactor(user="user", item="item", **parameters).fit(ratings[PAIR], ratings["rating"])


def judged(lists: pd.DataFrame, later: pd.DataFrame) -> tuple[Array, float]:
    """The precision of each user who can have a hit, which is a later rating of four or more, and their mean NDCG."""
    liked = later[later["rating"] >= LIKED]
    discounts = 1 / np.log2(2 + np.arange(TOP))
    hits = lists.assign(gain=discounts[lists.groupby("user").cumcount()]).merge(liked, on=PAIR).groupby("user")["gain"]
    best = liked.groupby("user").size().map(lambda count: discounts[:count].sum())
    return hits.size().reindex(best.index, fill_value=0).to_numpy() / TOP, (hits.sum() / best).fillna(0).mean()


def lists_of(scores: Array, ratings: pd.DataFrame) -> pd.DataFrame:
    """The best unrated items, from a score for each user and item in sorted order."""
    (users, down), (items, across) = (np.unique(ratings[name], return_inverse=True) for name in PAIR)
    scores = np.broadcast_to(scores, (len(users), len(items))).astype(np.float32)
    scores[down, across] = -np.inf
    best = np.argpartition(-scores, TOP, axis=1)[:, :TOP]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1), axis=1)
    return pd.DataFrame({"user": users.repeat(TOP), "item": items[best.ravel()]})


def als(ratings: pd.DataFrame, setting: tuple[str, int, int, int], seed: int = 0) -> pd.DataFrame:
    from implicit.cpu.als import AlternatingLeastSquares

    source, factors, regularization, alpha = setting
    down, across = (np.unique(ratings[name], return_inverse=True)[1] for name in PAIR)
    chosen = sparse.csr_matrix(((ratings["rating"] >= LIKED) | (source == "rated"), (down, across)), dtype=np.float32)
    chosen.eliminate_zeros()
    model = AlternatingLeastSquares(factors, regularization, alpha, random_state=seed, num_threads=1)
    with threadpool_limits(1):
        model.fit(chosen, show_progress=False)
    return lists_of(model.user_factors @ model.item_factors.T, ratings)


def ranking(chosen: argparse.Namespace, _: Path) -> None:
    ratings, later = without_latest(movielens(chosen.data))
    users, seeds = ratings["user"].unique(), range(chosen.repeats)
    models = [fitted(ratings, random_state=seed) for seed in seeds]
    ways = {
        name: [pd.DataFrame(model.recommend(users, TOP, exclude=ratings, by=by)) for model in models]
        for name, by in [("`recommend`", "both"), ("`recommend --by rating`", "rating")]
    }
    ways["the most rated films"] = [lists_of(ratings.groupby("item").size().to_numpy(), ratings)]
    if not chosen.no_peer:
        inner, held_out = without_latest(ratings)
        for source in "rated", "liked":
            grid = [(source, *setting) for setting in ALS_GRID]
            best = max(grid, key=lambda setting: judged(als(inner, setting), held_out)[0].mean())
            name = "ALS on who {} what: {} factors, regularization {}, alpha {}".format(*best)
            ways[name] = [als(ratings, best, seed) for seed in seeds]
    results = {name: [judged(lists, later) for lists in runs] for name, runs in ways.items()}
    precisions = {name: np.mean([each for each, _ in runs], axis=0) for name, runs in results.items()}
    rows = []
    for name, runs in results.items():
        gaps, means = precisions[name] - precisions["`recommend`"], [each.mean() for each, _ in runs]
        gap = f"{gaps.mean():+.4f} ± {gaps.std() / np.sqrt(len(gaps)):.4f}" if gaps.any() else ""
        ndcg = np.mean([ndcg for _, ndcg in runs])
        rows.append([name, f"{np.mean(means):.4f}", f"{min(means):.4f}", gap, f"{ndcg:.4f}"])
    header = ["list", "precision at ten", "worst seed", "beside `recommend`", "NDCG at ten"]
    tables.show(f"MovieLens, each user's last ten ratings held out; the mean of {chosen.repeats} seeds", header, rows)


def users(chosen: argparse.Namespace, _: Path) -> None:
    ratings = movielens(chosen.data).sample(frac=1, random_state=0)
    errors: dict[tuple[str, str], list[Array]] = {}
    for part in range(5):
        others, own = ratings[ratings["user"] % 5 != part], ratings[ratings["user"] % 5 == part]
        turn = own.groupby("user").cumcount()
        first, second, test = own[turn < 10], own[(turn >= 10) & (turn < 20)], own[turn >= 20]
        model = fitted(others)
        stages = [("none", []), ("10", [first]), ("10, and then 10 more", [first, second])]
        for known, parts in stages:
            if parts:
                model.partial_fit(parts[-1][PAIR], parts[-1]["rating"])
            whole = fitted(pd.concat([others, *parts]).sort_index()) if parts else model
            for way, each in [("update", model), ("fit", whole)]:
                errors.setdefault((known, way), []).append(np.abs(each.predict(test[PAIR]) - test["rating"].to_numpy()))
    mae = {key: np.concatenate(parts).mean() for key, parts in errors.items()}
    pairs = {known: (mae[known, "update"], mae[known, "fit"]) for known, _ in mae}
    rows = [
        [known, f"{ours:.4f}", f"{whole:.4f}", tables.change(ours / whole)] for known, (ours, whole) in pairs.items()
    ]
    header = ["ratings known", "`partial_fit`", "a whole new fit", "difference"]
    tables.show("MAE in stars of new users on MovieLens, a fifth of the users at a time", header, rows)


def latency(chosen: argparse.Namespace, folder: Path) -> None:
    generate(folder / "ratings.csv", 1_000_000)
    rows = []
    for ratings in movielens(chosen.data), pd.read_csv(folder / "ratings.csv"):
        model, seconds = fitted(ratings, folds=0, epochs=2), []
        for user in range(200):
            own = ratings.iloc[10 * user : 10 * user + 10].assign(user=10**7 + user)
            X, y, start = own[PAIR], own["rating"], time.perf_counter()
            model.partial_fit(X, y)
            seconds.append(time.perf_counter() - start)
        times = [f"{1000 * value:.2f}" for value in (np.median(seconds), seconds[0], max(seconds))]
        rows.append([f"{ratings['user'].nunique():,}", f"{ratings['item'].nunique():,}", *times])
    title = "Milliseconds for `partial_fit` to add a user with ten ratings, of 200 in turn"
    tables.show(title, ["users", "items", "median", "first", "longest"], rows)


def stream(chosen: argparse.Namespace, folder: Path) -> None:
    rng = np.random.default_rng(0)
    block = pd.DataFrame(rng.normal(size=(100_000, 20)).round(4)).add_prefix("x")
    block["y"] = np.digitize(block @ rng.normal(size=20) + rng.logistic(size=len(block)), [-4, -1, 1, 4])
    first, rest, model, rows = folder / "first.csv", folder / "rest.csv", folder / "model.json", []
    block.head(1000).to_csv(first, index=False)
    run(chosen.ordrank, "train", first, "--target", "y", "--learner", "prank", *settings(epochs=1), "-o", model)
    header, lines = block.to_csv(index=False).split("\n", 1)
    for blocks in 1, 10, 50:
        with rest.open("w") as file:
            file.writelines([header, "\n", *[lines] * blocks])
        done = run(chosen.ordrank, "update", model, rest, "-o", folder / "new.json", "--threads", 1)
        size = rest.stat().st_size / 2**20
        rows.append([f"{blocks * len(block):,}", f"{size:.0f}", tables.seconds(done.cpu), f"{done.peak_mib:.0f}"])
    tables.show("`update` of a prank model, on 20 columns", ["rows", "file MiB", "CPU s", "peak MiB"], rows)


def main() -> None:
    parser = options.parser(__doc__, parts=PARTS)
    parser.add_argument("data", type=Path, help="the folder that holds real/movielens/ratings.csv")
    parser.add_argument("--no-peer", action="store_true", help="leave ALS out of the ranking")
    parser.add_argument("--repeats", type=int, default=3, help="the seeds of the ranking")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore", ordrank.OrdrankWarning)
    for part in chosen.parts:
        with tempfile.TemporaryDirectory(prefix="ordrank-benchmark-") as folder:
            {"ranking": ranking, "users": users, "latency": latency, "stream": stream}[part](chosen, Path(folder))


if __name__ == "__main__":
    main()
