"""What the default learns from text, dates and codes, beside peers that are given the same columns."""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_union
from threadpoolctl import threadpool_limits

from harness import data, options, tables
from harness.command import Run, workspace
from harness.costs import mae, mean_cost
from harness.data import Array, Split
from harness.lightgbm_peers import nearest_rank
from harness.peers import PEERS

# As ordrank has them.
LEAST_ROWS = 5
PENALTIES = [0.5, 1, 2, 4, 8, 16, 50, 200]


def ours(ordrank: Path, split: Split, learner: str = "auto") -> tuple[float, Run]:
    """The test MAE, and the training run."""
    with workspace(ordrank, split) as files:
        trained = files.train(learner)
        return files.evaluate()["mae"], trained


def cut(name: str, x: pd.DataFrame, y: Array, rows: int) -> Split:
    """The first `rows` train."""
    return Split(name, 0, int(y.max()) + 1, x[:rows], y[:rows], x[rows:], y[rows:])


def columns(split: Split, names: list[str]) -> Split:
    return replace(split, x_train=split.x_train[names], x_test=split.x_test[names])


def sst5(folder: Path) -> Split:
    train, test = (pd.read_csv(folder / f"real/sst5/{part}.csv") for part in ("train", "test"))
    both = pd.concat([train, test], ignore_index=True)
    return cut("sst5", both[["text"]], both.rating.to_numpy() - 1, len(train))


def text(args: argparse.Namespace) -> None:
    split, start = sst5(args.data), time.process_time()
    shared = {"min_df": LEAST_ROWS, "sublinear_tf": True}
    terms = make_union(
        TfidfVectorizer(token_pattern=r"\w+(?:'\w+)?|[!?]", ngram_range=(1, 2), **shared),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), **shared),
    )
    # The terms are found once, and not for each fold, which only spares the peer.
    ridge = GridSearchCV(Ridge(), {"alpha": PENALTIES}).fit(terms.fit_transform(split.x_train.text), split.y_train)
    cpu = time.process_time() - start
    error = mae(split.y_test, nearest_rank(ridge.predict(terms.transform(split.x_test.text)), split.ranks))
    rows = [["scikit-learn's TF-IDF and ridge", tables.number(error), "", tables.seconds(cpu), ""]]
    for learner in ("auto", "logistic"):
        error, run = ours(args.ordrank, split, learner)
        errors = map(tables.number, (error, run.json["held_out"]["mae"]))
        rows.append([f"`{learner}`", *errors, tables.seconds(run.cpu), tables.times(cpu / run.cpu)])
    tables.show("SST-5", ["model", "test MAE", "held-out MAE", "CPU s", "faster"], rows)


def mixed(args: argparse.Namespace) -> None:
    split, rng = sst5(args.data), np.random.default_rng(0)
    x, y = pd.concat([split.x_train, split.x_test]), np.concatenate([split.y_train, split.y_test])
    x["number"] = (y + rng.normal(0, 2, len(y))).round(3)
    x["category"] = np.take(list("dbeac"), np.clip((y + rng.normal(0, 2, len(y))).round(), 0, 4).astype(int))
    whole, rows = cut("mixed", x, y, len(split.y_train)), []
    for names in (["text"], ["number", "category"], list(x)):
        error, run = ours(args.ordrank, columns(whole, names))
        rows.append([", ".join(names), *map(tables.number, (error, run.json["held_out"]["mae"]))])
    tables.show("SST-5 beside two noisy copies of its label", ["columns", "test MAE", "held-out MAE"], rows)


def growth(args: argparse.Namespace) -> None:
    split, rng, runs = sst5(args.data), np.random.default_rng(0), []
    texts, y = split.x_train.text.to_numpy(dtype=object), split.y_train
    for rows in (8_000, 80_000):
        first, second = rng.integers(len(y), size=(2, rows + 1))
        x = pd.DataFrame({"text": texts[first] + " " + texts[second]})
        runs.append(ours(args.ordrank, cut("growth", x, (y[first] + y[second]) // 2, rows))[1])
    growths = map(tables.times, (runs[1].cpu / runs[0].cpu, runs[1].peak_mib / runs[0].peak_mib))
    tables.show("Ten times the text", ["time", "memory", "peak MiB"], [[*growths, f"{runs[1].peak_mib:.0f}"]])


def flights(args: argparse.Namespace) -> None:
    x = pd.read_csv(args.data / "real/flights.csv")
    y = x.pop("delay").to_numpy()
    split = cut("flights", x, y, len(y) * 4 // 5)
    error, run = ours(args.ordrank, split)
    errors = (error, run.json["held_out"]["mae"], mae(split.y_test, np.median(split.y_train)))
    header = ["test MAE", "held-out MAE", "the constant guess", "CPU s"]
    tables.show("Flights, tested on the last fifth", header, [[*map(tables.number, errors), tables.seconds(run.cpu)]])


def codes(args: argparse.Namespace) -> None:
    errors = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        code, numbers = rng.integers(2500, size=19_000), rng.normal(size=(19_000, 3)).round(3)
        score = numbers @ [0.8, -0.5, 0] + rng.normal(size=2500)[code] + rng.normal(0, 0.6, len(code))
        x = pd.DataFrame(numbers, columns=["a", "b", "c"]).assign(area=pd.Categorical([f"K{at}" for at in code]))
        split = cut("codes", x, np.digitize(score, np.quantile(score, [0.2, 0.4, 0.6, 0.8])), 9000)
        peer = mean_cost(split.y_test, PEERS["catboost"].answer(split), "absolute", split.ranks)
        errors.append([ours(args.ordrank, part)[0] for part in (split, columns(split, ["a", "b", "c"]))] + [peer])
        options.note(str(errors[-1]))
    row = [tables.number(fmean(each)) for each in zip(*errors, strict=True)]
    tables.show("A code of 2,500 levels on 9,000 rows", ["auto", "auto without the code", "CatBoost"], [row])


def plain(args: argparse.Namespace) -> None:
    rows, ratios = [], []
    for name in args.sets if args.before else ():
        split = data.load(args.data, name, 0)
        (error, run), (old_error, old_run) = (ours(command, split) for command in (args.ordrank, args.before))
        ratios.append((error / old_error if old_error else float("nan"), run.cpu / old_run.cpu))
        rows.append([name, *map(tables.number, (error, old_error)), *map(tables.change, ratios[-1])])
    if rows:
        rows.append(
            ["geometric mean", "", "", *(tables.change(tables.mean_ratio(r)) for r in zip(*ratios, strict=True))]
        )
        tables.show("Plain tables, beside another build", ["set", "MAE", "before", "MAE change", "CPU change"], rows)


PARTS = {part.__name__: part for part in (text, mixed, growth, flights, codes, plain)}


def main() -> None:
    parser = options.parser(__doc__, sets=[*data.STANDARD, *data.MORE, *data.NATURAL], parts=list(PARTS))
    parser.add_argument("--before", type=Path, metavar="PATH", help="another build, for the part `plain`")
    args = parser.parse_args()
    threadpool_limits(1)
    for part in args.parts:
        PARTS[part](args)


if __name__ == "__main__":
    main()
