"""The classical learners beside outside implementations, at equal settings on one thread."""

import argparse
import math
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.ensemble import AdaBoostClassifier
from skordinal.classifiers import SVOR, ORBoost
from threadpoolctl import threadpool_limits

from harness import data, options, tables, weka
from harness.cache import Cache, fingerprint
from harness.command import settings, workspace
from harness.costs import mae
from harness.data import Split
from harness.stump import LeastErrorStump
from harness.timing import Result, fit_and_predict, isolated

PEERS = {
    "svor-imc": "skordinal's SVOR, implicit",
    "svor-exp": "skordinal's SVOR, explicit",
    "orboost-all": "skordinal's ORBoost, full",
    "orboost-lr": "skordinal's ORBoost, left-right",
    "c45": "Weka's J48 on the reduced rows",
    "adaboost": "scikit-learn's AdaBoost on the reduced rows",
    "adaboost-alike": "the same, with stumps of least weighted error",
}
ON_REDUCED_ROWS = ("c45", "adaboost", "adaboost-alike")


def parameters(learner: str, split: Split) -> dict[str, Any]:
    """The settings of both sides, under ordrank's names."""
    gaussian = {"kernel": "gaussian", "gamma": 1 / split.x_train.shape[1], "tol": 0.001}
    stumps = {"base": "stump", "rounds": 2000}
    by_learner: dict[str, dict[str, Any]] = {
        "svor-imc": gaussian | {"C": 1},
        "svor-exp": gaussian | {"C": 10},
        "orboost-all": stumps,
        "orboost-lr": stumps,
        "c45": {},
        "adaboost": {"rounds": 200},
        "adaboost-alike": {"rounds": 200},
    }
    return by_learner[learner]


def ordinal_peer(args: argparse.Namespace, learner: str, split: Split) -> Result:
    given = parameters(learner, split)
    if learner.startswith("svor"):
        constraints = "implicit" if learner == "svor-imc" else "explicit"
        model = SVOR(C=given["C"], gamma=given["gamma"], tol=given["tol"], constraints=constraints)
    else:
        model = ORBoost(given["rounds"], loss_form="full" if learner == "orboost-all" else "lr", base_learner="stump")
    train, test = data.encode(split)
    result = isolated(partial(fit_and_predict, model, train, split.y_train, test), args.cap)
    if result is None:
        return {"mae": math.nan, "cpu": args.cap}
    return {"mae": mae(split.y_test, result["predicted"]), "cpu": result["fit_cpu"]}


def binary_peer(args: argparse.Namespace, learner: str, split: Split) -> Result:
    """A binary classifier on the output of `ordrank reduce`. Under the absolute cost every weight is one."""
    with workspace(args.ordrank, split) as files:
        train, test = files.reduce()
        features = train.columns.drop(["answer", "weight"])
        x, answers, new = train[features].to_numpy(), train["answer"].to_numpy() > 0, test[features].to_numpy()
        if learner == "c45":
            result = weka.j48(args.weka, files.folder, x, answers, new)
        else:
            stump = LeastErrorStump() if learner == "adaboost-alike" else None
            model = AdaBoostClassifier(stump, n_estimators=parameters(learner, split)["rounds"], random_state=0)
            result = fit_and_predict(model, x, answers, new)
    yeses = result["predicted"].reshape(-1, split.ranks - 1).sum(axis=1)
    return {"mae": mae(split.y_test, yeses), "cpu": result["fit_cpu"]}


def compare(args: argparse.Namespace, learner: str, splits: list[Split]) -> None:
    cache = Cache(args.cache / "classical")
    header = ["set", "MAE", "peer", "difference", "CPU s", "peer", "faster"]
    rows, errors, speeds = [], [], []
    for split in splits:
        options.note(f"{split.name}: {learner}")
        given = parameters(learner, split)
        work = partial(binary_peer if learner in ON_REDUCED_ROWS else ordinal_peer, args, learner, split)
        peer = cache.get(f"{learner}-{fingerprint(given, args.cap)}/{split.key}", work, not args.reuse_peers)
        if args.peers_only:
            continue
        with workspace(args.ordrank, split) as files:
            cpu = files.train(learner.removesuffix("-alike"), [*settings(**given), "--folds", "0"]).cpu
            error = mae(split.y_test, files.predict()[0])
        peer_error, peer_cpu = float(peer["mae"]), float(peer["cpu"])
        errors.append(error / peer_error)
        speeds.append(peer_cpu / cpu)
        over = "over " if math.isnan(peer_error) else ""
        row = [split.name, tables.number(error), tables.number(peer_error), tables.change(errors[-1])]
        rows.append([*row, tables.seconds(cpu), over + tables.seconds(peer_cpu), over + tables.times(speeds[-1])])
    if rows:
        means = {"difference": tables.change(tables.mean_ratio(errors))}
        means["faster"] = tables.times(tables.mean_ratio(speeds))
        tables.show(f"`{learner}` beside {PEERS[learner]}", header, [*rows, tables.mean_row(header, means)])


def main() -> None:
    parser = options.parser(__doc__, sets=data.STANDARD)
    parser.set_defaults(sets=data.LARGE)
    options.add_subset(parser, "--learners", list(PEERS))
    options.add_peer_reuse(parser)
    parser.add_argument("--cap", type=int, default=300, help="stop a skordinal peer after so many CPU seconds")
    parser.add_argument("--weka", type=Path, default=Path("/usr/share/java/weka.jar"), metavar="JAR")
    args = parser.parse_args()
    threadpool_limits(1)
    splits = [data.load(args.data, name, 0) for name in args.sets]
    for learner in args.learners:
        compare(args, learner, splits)


if __name__ == "__main__":
    main()
