"""What ten times the rows, columns or ranks does to time and memory, and what a second thread gives."""

import argparse
from functools import partial

from harness import data, options, tables
from harness.command import Workspace, settings, workspace
from harness.timing import Result, alternating

TREES = settings(rounds=100, leaves=31, learning_rate=0.1)
# The learner, its options, and its usual rows, columns and ranks.
WORK = {
    "boost": ("boost", [*TREES, "--folds", "0"], (50_000, 50, 10)),
    "joint": ("boost", [*TREES, *settings(joint="true"), "--folds", "0"], (50_000, 50, 10)),
    "logistic": ("logistic", [*settings(l2=1), "--folds", "0"], (50_000, 50, 10)),
    "auto": ("auto", [], (2_000, 20, 10)),
}
THREADS = {
    "boost": WORK["boost"][:2] + ((200_000, 50, 10),),
    "joint": WORK["joint"][:2] + ((200_000, 50, 10),),
    "logistic": ("logistic", [], (200_000, 50, 10)),
    "svm": ("svm", [], (4_000, 20, 10)),
    "auto": ("auto", [], (5_000, 20, 10)),
}


def table(shape: tuple[int, ...]) -> data.Split:
    return data.generate(shape[0], 1, shape[1], shape[2])


def fit(files: Workspace, learner: str, chosen: list[str], threads: int = 1) -> Result:
    done = files.train(learner, chosen, threads)
    return {"fit_wall": done.json["fit_seconds"], "peak": done.peak_mib, "model": files.model.read_bytes()}


def growth(args: argparse.Namespace) -> None:
    results: dict[str, dict[int, Result]] = {name: {} for name in WORK}
    for usual in dict.fromkeys(shape for *_, shape in WORK.values()):
        for grown in range(-1, 3):
            shape = tuple(size * (10 if at == grown else 1) for at, size in enumerate(usual))
            options.note(f"rows, columns and ranks: {shape}")
            with workspace(args.ordrank, table(shape)) as files:
                sides = {name: partial(fit, files, *work[:2]) for name, work in WORK.items() if work[2] == usual}
                for name, result in alternating(sides, args.repeats if grown < 0 else 1).items():
                    results[name][grown] = result
    rows = []
    for name, (usual, *larger) in ((name, list(each.values())) for name, each in results.items()):
        growths = [" / ".join(tables.times(each[key] / usual[key]) for key in ("fit_wall", "peak")) for each in larger]
        shape = " × ".join(f"{size:,}" for size in WORK[name][2])
        rows.append([name, shape, tables.seconds(usual["fit_wall"]), f"{usual['peak']:.0f}", *growths])
    header = ["learner", "rows × columns × ranks", "fit, s", "peak MiB", "10× rows", "10× columns", "10× ranks"]
    tables.show("Growth of time / memory, on one thread", header, rows)


def threads(args: argparse.Namespace) -> None:
    rows = []
    for shape in dict.fromkeys(shape for *_, shape in THREADS.values()):
        with workspace(args.ordrank, table(shape)) as files:
            for name, (learner, chosen, _) in (each for each in THREADS.items() if each[1][2] == shape):
                sides = {str(count): partial(fit, files, learner, chosen, count) for count in (1, 2)}
                one, two = alternating(sides, args.repeats).values()
                times = [tables.seconds(one["fit_wall"]), tables.times(one["fit_wall"] / two["fit_wall"])]
                rows.append(
                    [name, f"{shape[0]:,} × {shape[1]}", *times, "yes" if one["model"] == two["model"] else "NO"]
                )
    tables.show("A second thread", ["learner", "table", "one thread, s", "two are faster", "same model"], rows)


def main() -> None:
    parts = {"growth": growth, "threads": threads}
    parser = options.parser(__doc__, parts=list(parts))
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    for part in args.parts:
        parts[part](args)


if __name__ == "__main__":
    main()
