"""The default learner beside an earlier build, on tables of every shape: CPU time on one thread."""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import data, options, tables
from harness.command import Workspace, run, workspace
from harness.data import Split
from harness.timing import Result, alternating

# Training rows, columns and ranks.
SHAPES = [(10_000, 20, 100), (3_000, 20, 1000), (200, 20_000, 10), (3_000, 20, 10), (1_000, 100, 10)]
SETS = ["winequality-white", "abalone", "diamonds"]
ONE_ROW = Path(__file__).parent / "harness/one_row.py"


def with_build(files: Workspace, command: Path, python: Path | None, inspects: bool) -> Result:
    files.ordrank = command
    trained, test = files.train("auto"), files.evaluate()
    result = {"fit_cpu": trained.cpu, "bulk_wall": test["predict_seconds"], "mae": test["mae"]}
    result["kb"] = files.model.stat().st_size / 1000
    if inspects:
        result["inspect_cpu"] = run(command, "inspect", files.model, "--threads", 1).cpu
    if python:
        result["row_cpu"] = run(python, "-P", ONE_ROW, files.model, files.test_file).json
    return result


def compare(args: argparse.Namespace, name: str, split: Split) -> list[tables.Row]:
    options.note(name)
    is_usual = split.ranks < 100 and split.x_train.shape[1] <= 100
    builds = {"now": (args.ordrank, args.python), "before": (args.before, args.before_python)}
    with workspace(args.ordrank, split) as files:
        sides = {
            key: partial(with_build, files, own, python if is_usual else None, is_usual)
            for key, (own, python) in builds.items()
        }
        now, before = alternating(sides, args.repeats if is_usual else 1).values()

    def figure(key: str, unit: float = 1) -> list[str]:
        return [tables.seconds(unit * now[key]), tables.times(before[key] / now[key])] if key in before else ["", ""]

    share = f"{now['inspect_cpu'] / now['fit_cpu']:.1%}" if is_usual else ""
    return [
        [
            name,
            *figure("fit_cpu"),
            *(tables.number(side["mae"]) for side in (now, before)),
            *figure("inspect_cpu"),
            share,
        ],
        [name, *figure("bulk_wall", 1e6 / len(split.y_test)), *figure("row_cpu", 1e6), *figure("kb")],
    ]


def shapes(args: argparse.Namespace) -> None:
    lines = []
    for rows, columns, ranks in SHAPES:
        split = data.generate(rows, min(10_000, 4_000_000 // columns), columns, ranks)
        lines.append(compare(args, f"{rows:,} × {columns:,}, {ranks:,} ranks", split))
    lines += [compare(args, name, data.load(args.data, name, 0)) for name in SETS]
    header = ["table", "train, CPU s", "faster", "test MAE", "before", "inspect, CPU s", "faster", "share of training"]
    tables.show("Training and inspecting", header, [line[0] for line in lines])
    header = ["table", "µs a row in bulk", "faster", "one pandas row, µs", "faster", "file, kB", "smaller"]
    tables.show("Predicting", header, [line[1] for line in lines])


def explaining(args: argparse.Namespace) -> None:
    seconds: dict[str, list[list[float]]] = {"logistic": [], "mlp": [], "svm": [], "auto": []}
    for columns in (500, 5_000):
        with workspace(args.ordrank, data.generate(200, 50, columns)) as files, TemporaryDirectory() as folder:
            one = Path(folder) / "one.csv"
            one.write_text("".join(files.test_file.read_text().splitlines(keepends=True)[:2]))
            for learner, found in seconds.items():
                files.train(learner, [] if learner == "auto" else ["--folds", "0"])
                report = ["evaluate", files.model, files.test_file, "--report", Path(folder) / "report.html"]
                explained = files.predictions(one, ["--explain"])[1]
                found.append([explained.cpu, run(args.ordrank, *report, "--threads", 1).cpu])
    rows = [
        [
            learner,
            *(
                cell
                for own in zip(*found, strict=True)
                for cell in (tables.seconds(own[1]), tables.times(own[1] / own[0]))
            ),
        ]
        for learner, found in seconds.items()
    ]
    header = ["learner", "`--explain` of one row, CPU s", "growth", "`--report`, CPU s", "growth"]
    tables.show("On 5,000 columns, and the growth from 500", header, rows)


def main() -> None:
    parts = {"shapes": shapes, "explaining": explaining}
    parser = options.parser(__doc__, parts=list(parts))
    parser.add_argument("data", type=Path, help="the folder that holds benchmark/ and real/")
    parser.add_argument("--before", type=Path, required=True, metavar="PATH", help="the earlier command")
    parser.add_argument("--python", type=Path, metavar="PATH", help="an interpreter with this build's package")
    parser.add_argument("--before-python", type=Path, metavar="PATH", help="one with the earlier package")
    parser.add_argument("--repeats", type=int, default=3, help="on the tables that take seconds")
    args = parser.parse_args()
    for part in args.parts:
        parts[part](args)


if __name__ == "__main__":
    main()
