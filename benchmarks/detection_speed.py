"""The time that looking for copies, subjects, counts, a time order and identifiers takes, beside a default fit."""

from dataclasses import replace
from statistics import median

from harness import data, options, tables
from harness.command import workspace

REPEATS = 5


def main() -> None:
    parser = options.parser(__doc__)
    parser.add_argument("--rows", type=options.numbers, default=[2_000, 20_000, 200_000, 2_000_000], metavar="N,M")
    parser.add_argument("--most-fitted", type=int, default=20_000, help="the most rows on which to run the default")
    args, lines = parser.parse_args(), []
    for rows in map(int, args.rows):
        split = data.generate(rows, 1, columns=10)
        # Rounded values repeat, which makes every column a candidate for the key of a subject.
        with workspace(args.ordrank, replace(split, x_train=split.x_train.round(2))) as files:
            quickest = ["--set", "epochs=1", "--folds", "2"]
            seconds = [
                [files.train("prank", [*quickest, *flags]).json["fit_seconds"] for flags in ([], ["--no-detect"])]
                for _ in range(REPEATS)
            ]
            looking = median(detecting - plain for detecting, plain in seconds)
            share = f"{looking / files.train('auto').json['fit_seconds']:.1%}" if rows <= args.most_fitted else ""
        lines.append([f"{rows:,}", tables.seconds(looking), f"{1e6 * looking / rows:.2f}", share])
    tables.show("Detection, on one thread", ["rows", "seconds", "µs a row", "share of a default fit"], lines)


if __name__ == "__main__":
    main()
