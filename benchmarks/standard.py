"""The field's standard experiment: the classical learners on eight sets by 20 splits."""

import argparse
import math
import sys
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

from harness import data, options, tables
from harness.cache import Cache, Record, fingerprint
from harness.command import settings, workspace
from harness.costs import mae
from harness.data import Split
from harness.timing import Result

LEARNERS = {
    "c45": "Reduction-C4.5",
    "adaboost": "Reduction-AdaBoost",
    "svm": "Reduction-SVM",
    "svor-imc": "SVOR-IMC",
    "svor-exp": "SVOR-EXP",
    "orboost-all": "ORBoost-All",
    "orboost-lr": "ORBoost-LR",
    "prank": "PRank",
}
SVORS = ("svor-imc", "svor-exp")
QUICK_SPLITS = 2
START, END = "<!-- standard:start -->", "<!-- standard:end -->"

Records = dict[tuple[str, str], list[Record]]
"""For a set and a learner: the result on each split."""


def learner_options(learner: str, split: Split, widths: list[float]) -> list[str]:
    """Defaults, except that SVOR has the Gaussian kernel it was published with, and searches its width."""
    if learner not in SVORS:
        return []
    return settings(kernel="gaussian", gamma=",".join(f"{w / split.x_train.shape[1]:.4g}" for w in widths))


def fit(ordrank: Path, split: Split, learner: str, chosen: list[str]) -> Result:
    with workspace(ordrank, split) as files:
        cpu = files.train(learner, chosen).cpu
        error = mae(split.y_test, files.predict()[0])
    options.note(f"{split.key}, {learner}: MAE {error:.3f}, {cpu:.2f} CPU s")
    return {"mae": error, "cpu": cpu}


def report(records: Records, names: list[str], learners: list[str]) -> str:
    def values(name: str, learner: str, field: str) -> list[float]:
        return [float(record[field]) for record in records[name, learner]]

    def mean(name: str, learner: str, field: str) -> float:
        return fmean(values(name, learner, field))

    def error_cell(name: str, learner: str) -> str:
        errors = values(name, learner, "mae")
        spread = f" ± {stdev(errors) / math.sqrt(len(errors)):.3f}" if len(errors) > 1 else ""
        best = fmean(errors) == min(mean(name, other, "mae") for other in learners)
        return (f"**{fmean(errors):.3f}**" if best else f"{fmean(errors):.3f}") + spread

    def beside(learner: str, svor: str) -> list[str]:
        error, cpu = ([mean(n, learner, field) / mean(n, svor, field) for n in names] for field in ("mae", "cpu"))
        wins = ", ".join(name for name, ratio in zip(names, error, strict=True) if ratio < 1) or "none"
        faster = tables.times(1 / tables.mean_ratio(cpu))
        return [f"{LEARNERS[learner]} beside {LEARNERS[svor]}", wins, tables.change(tables.mean_ratio(error)), faster]

    header = ["learner", *names]
    parts = [
        f"Mean test MAE and its standard error over {len(records[names[0], learners[0]])} splits:",
        tables.markdown(header, ([LEARNERS[m], *(error_cell(n, m) for n in names)] for m in learners)),
        "Mean CPU seconds of `ordrank train` on one thread, the choice of parameters included:",
        tables.markdown(header, ([LEARNERS[m], *(tables.seconds(mean(n, m, "cpu")) for n in names)] for m in learners)),
    ]
    if pairs := [beside(m, svor) for m in ("c45", "svm") for svor in SVORS if m in learners and svor in learners]:
        parts.append("The reductions beside Gaussian SVOR, as geometric means over the sets:")
        parts.append(tables.markdown(["pair", "lower MAE on", "MAE", "faster"], pairs))
    return "\n\n".join(parts)


def around_markers(page: Path) -> tuple[str, str]:
    """The text of a page before and after its marked part."""
    before, _, rest = page.read_text().partition(START)
    _, end, after = rest.partition(END)
    if not end:
        sys.exit(f"{page} needs the lines {START} and {END}")
    return before, after


def arguments() -> argparse.Namespace:
    parser = options.parser(__doc__, sets=data.STANDARD)
    options.add_subset(parser, "--learners", list(LEARNERS))
    parser.add_argument("--splits", type=int, default=20, choices=range(1, 21), metavar="N")
    parser.add_argument("--quick", dest="splits", action="store_const", const=QUICK_SPLITS, help="two splits")
    parser.add_argument("--widths", type=options.numbers, default=[0.25, 1.0], help="SVOR's gamma times the columns")
    parser.add_argument("--fresh", action="store_true", help="ignore stored results, as after changing a learner")
    parser.add_argument("--write", type=Path, metavar="PAGE", help=f"put the tables between {START} and {END}")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    if args.write:
        around_markers(args.write)  # fails now, not after the long run
    cache = Cache(args.cache / "standard")
    jobs = []
    for index in range(args.splits):
        for name in args.sets:
            split = data.load(args.data, name, index)
            for learner in args.learners:
                chosen = learner_options(learner, split, args.widths)
                key = f"{learner}-{fingerprint(chosen)}/{split.key}"
                work = partial(fit, args.ordrank, split, learner, chosen)
                if args.fresh:
                    cache.get(key, work, fresh=True)
                cache.fill(key, work)
                jobs.append((name, learner, key, work))
    records: Records = {}
    for name, learner, key, work in jobs:
        records.setdefault((name, learner), []).append(cache.get(key, work))
    text = report(records, args.sets, args.learners)
    print(text)
    if args.write:
        before, after = around_markers(args.write)
        args.write.write_text(f"{before}{START}\n{text}\n{END}{after}")


if __name__ == "__main__":
    main()
