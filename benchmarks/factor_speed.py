"""The factor learner beside scikit-surprise on MovieLens, and on generated files shaped like the Netflix Prize."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from harness import options, tables
from harness.command import Run, run, settings
from harness.data import Array

PARTS = ["accuracy", "speed", "threads", "scale"]
USERS, ITEMS = 480_189, 17_770
# SVD's own defaults, which both sides use in the comparison of speed.
FACTORS, EPOCHS = 100, 20
PEER = Path(__file__).parent / "harness/surprise_peer.py"


def train(ordrank: Path, ratings: Path, *arguments: object) -> Run:
    learner = ["--learner", "factor", *settings(user="user", item="item")]
    return run(ordrank, "train", ratings, "--target", "rating", *learner, *arguments, "--json")


def split_movielens(data: Path, folder: Path) -> tuple[Path, Path]:
    """Every fifth row is a test row."""
    ratings = pd.read_csv(data / "real/movielens/ratings.csv").iloc[:, :3].set_axis(["user", "item", "rating"], axis=1)
    paths = folder / "train.csv", folder / "test.csv"
    for path, is_test in zip(paths, (False, True), strict=True):
        ratings[(ratings.index % 5 == 4) == is_test].to_csv(path, index=False)
    return paths


def draw(rng: np.random.Generator, shares: Array, count: int, least: int) -> Array:
    """`count` positions in `shares`, in a random order, with each position at least `least` times."""
    times = least + rng.multinomial(count - least * len(shares), shares / shares.sum())
    return rng.permutation(np.repeat(np.arange(len(shares)), times))


def generate(path: Path, rows: int) -> None:
    """Ratings of rank 8, by users whose activity and of items whose popularity are log-normal.

    At 100 million rows the median user has about 100 ratings and the busiest item about 230,000, as in the Prize.
    Every user and every item has a rating, if there are rows enough.
    """
    rng = np.random.default_rng(0)
    activity, popularity = rng.lognormal(0, 1.25, USERS).clip(max=180), rng.lognormal(0, 2.4, ITEMS).clip(max=400)
    tastes, traits = (rng.normal(0, 0.7, (count, 8)).astype(np.float32) for count in (USERS, ITEMS))
    user_bias, item_bias = rng.normal(0, 0.8, USERS), rng.normal(0, 0.8, ITEMS)
    spread = rng.lognormal(0, 0.25, USERS)
    schema = pa.schema([(name, pa.int64()) for name in ("user", "item", "rating")])
    with csv.CSVWriter(path, schema) as writer:
        for first in range(0, rows, 1_000_000):
            count = min(1_000_000, rows - first)
            least = int(first == 0 and count >= USERS)
            user, item = (draw(rng, shares, count, least) for shares in (activity, popularity))
            match = np.einsum("ij,ij->i", tastes.take(user, axis=0), traits.take(item, axis=0))
            score = (user_bias[user] + item_bias[item] + match + rng.logistic(size=count)) * spread[user]
            writer.write_table(pa.table([user, item, 1 + np.searchsorted([-4.3, -2.6, -0.4, 1.8], score)], schema))


def accuracy(chosen: argparse.Namespace, folder: Path) -> None:
    ratings, test = split_movielens(chosen.data, folder)
    model, output, truth = folder / "model.json", folder / "predictions.csv", pd.read_csv(test)["rating"]
    train(chosen.ordrank, ratings, "-o", model)
    run(chosen.ordrank, "predict", model, test, "--proba", "-o", output)
    ours = pd.read_csv(output)
    answers: dict[str, tuple[Any, Any]] = {"factor": (ours["prediction"], ours["expected"])}
    if not chosen.no_peer:
        tuned = np.array(run(chosen.surprise, "-P", PEER, "tuned", ratings, test).json)
        answers["SVD, tuned; MAE after rounding to half stars"] = (np.round(2 * tuned) / 2, tuned)
    rows = [
        [name, f"{np.abs(label - truth).mean():.4f}", f"{np.sqrt(((mean - truth) ** 2).mean()):.4f}"]
        for name, (label, mean) in answers.items()
    ]
    tables.show("MovieLens, every fifth row, in stars", ["model", "MAE", "RMSE"], rows)


def speed(chosen: argparse.Namespace, folder: Path) -> None:
    files = {"MovieLens": split_movielens(chosen.data, folder)[0], "generated, 1 million rows": folder / "million.csv"}
    generate(folder / "million.csv", 1_000_000)
    # SVD knows nothing of who rated what, so that work is left out.
    plain = [*settings(factors=FACTORS, epochs=EPOCHS, choice_factors=0), "--folds", 0, "--threads", 1]
    rows = []
    for name, ratings in files.items():
        peer = [chosen.surprise, "-P", PEER, "time", ratings, FACTORS, EPOCHS]
        turns = [(train(chosen.ordrank, ratings, *plain), run(*peer).json) for _ in range(chosen.repeats)]
        ours = np.median([[done.json["fit_seconds"], done.cpu] for done, _ in turns], axis=0)
        theirs = np.median([seconds for _, seconds in turns], axis=0)
        cells = [[tables.seconds(a), tables.seconds(b), tables.times(b / a)] for a, b in zip(ours, theirs, strict=True)]
        rows.append([name, *cells[0], *cells[1]])
    title = f"CPU seconds on one thread, {FACTORS} factors and {EPOCHS} epochs; ordrank's fit is in wall seconds"
    header = ["data", "ordrank, fit", "SVD, fit", "faster", "ordrank, whole command", "SVD, reading and fit", "faster"]
    tables.show(title, header, rows)


def threads(chosen: argparse.Namespace, folder: Path) -> None:
    ratings, models = folder / "ratings.csv", [folder / "one.json", folder / "two.json"]
    generate(ratings, 2_000_000)

    def seconds(count: int) -> Any:
        done = train(chosen.ordrank, ratings, "--folds", 0, "--threads", count, "-o", models[count - 1])
        return done.json["fit_seconds"]

    # Taking turns spreads any drift of the machine over both sides.
    one, two = np.median([[seconds(1), seconds(2)] for _ in range(chosen.repeats)], axis=0)
    same = models[0].read_bytes() == models[1].read_bytes()
    row = [tables.seconds(one), tables.seconds(two), tables.times(one / two), "yes" if same else "NO"]
    tables.show("Wall seconds of one fit on 2 million rows", ["one thread", "two", "gain", "same model"], [row])


def scale(chosen: argparse.Namespace, folder: Path) -> None:
    rows, fixed = [], settings(epochs=chosen.epochs) if chosen.epochs else []
    ways = {"defaults": fixed} | ({"choice_factors=0": fixed + settings(choice_factors=0)} if chosen.without else {})
    for millions in chosen.millions:
        generate(folder / "ratings.csv", round(millions * 1e6))
        for name, way in ways.items():
            options.note(f"training on {millions:g} million rows")
            done = train(chosen.ordrank, folder / "ratings.csv", *way, "--progress", "-o", folder / "model.json")
            times = map(tables.seconds, (done.wall, done.cpu, done.cpu / millions))
            facts = [name, str(done.json["params"]["epochs"]), tables.number(done.json["held_out_cost"])]
            rows.append([f"{millions:g}", *facts, *times, f"{done.peak_mib:.0f}", str(done.stderr.count("progress:"))])
            options.note(" | ".join(rows[-1]))
    header = [
        "million rows",
        "settings",
        "epochs",
        "held-out MAE",
        "wall s",
        "CPU s",
        "CPU s a million",
        "peak MiB",
        "progress lines",
    ]
    tables.show("The whole command: reading, a hold-out, the final fit and saving", header, rows)


def main() -> None:
    parser = options.parser(__doc__, parts=PARTS)
    parser.add_argument("data", type=Path, help="the folder that holds real/movielens/ratings.csv")
    parser.add_argument("--surprise", default=sys.executable, metavar="PYTHON", help="one that has scikit-surprise")
    parser.add_argument("--no-peer", action="store_true", help="leave the tuned SVD out of the accuracy table")
    parser.add_argument("--millions", type=options.numbers, default=[10, 30, 100.480507], help="the sizes for scale")
    parser.add_argument("--epochs", type=int, help="for scale; by default training chooses")
    parser.add_argument("--without", action="store_true", help="for scale, also train without choice factors")
    parser.add_argument("--repeats", type=int, default=3)
    chosen = parser.parse_args()
    parts = {"accuracy": accuracy, "speed": speed, "threads": threads, "scale": scale}
    for part in chosen.parts:
        with tempfile.TemporaryDirectory(prefix="ordrank-benchmark-") as folder:
            parts[part](chosen, Path(folder))


if __name__ == "__main__":
    main()
