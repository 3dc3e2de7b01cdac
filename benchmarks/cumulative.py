"""The cumulative link model beside R's ordinal and statsmodels, and how often its intervals cover."""

import json
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from threadpoolctl import threadpool_limits

import ordrank
from harness import options, tables, timing
from harness.command import run

COLUMNS = 20
# It prints the CPU seconds of the fit with its errors, and then the slopes and their errors.
IN_R = """
suppressMessages(library(ordinal))
d <- read.csv(commandArgs(TRUE)[1])
d$y <- ordered(d$y)
taken <- system.time(table <- coef(summary(fit <- {call})))
slopes <- table[names(fit$beta), 1:2]
cat("[", paste(sprintf("%.12g", c(taken[1] + taken[2], slopes)), collapse = ","), "]")
"""


def generate(rows: int, ranks: int = 5) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, COLUMNS))
    score = x @ rng.normal(0, 0.5, COLUMNS) + rng.logistic(size=rows)
    y = np.searchsorted(np.quantile(score, np.arange(1, ranks) / ranks), score)
    return x, y


def ours(x: Any, y: Any, repeats: int, **settings: Any) -> tuple[float, Any]:
    """The CPU seconds of a fit, which includes every test and the marginal effects; and the slopes and their errors."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        model = ordrank.CumulativeLink(folds=0, n_jobs=1, **settings).fit(x, y)
        found = np.r_[model.coef_, model.stderr_]
        seconds.append(time.process_time() - start)
    return median(seconds), found


def in_r(call: str, x: Any, y: Any, repeats: int) -> tuple[float, Any]:
    with tempfile.TemporaryDirectory() as folder:
        table, script = Path(folder, "table.csv"), Path(folder, "fit.R")
        pd.DataFrame(x).assign(y=y).to_csv(table, index=False)
        script.write_text(IN_R.replace("{call}", call))
        threads = ["OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"]
        runs = [json.loads(run("env", *threads, "Rscript", script, table).stdout) for _ in range(repeats)]
    return median(found[0] for found in runs), np.array(runs[0][1:])


def in_statsmodels(x: Any, y: Any, repeats: int) -> tuple[float, Any]:
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    seconds = []
    for _ in range(repeats):
        with threadpool_limits(1):
            start = time.process_time()
            fit = OrderedModel(y, x, distr="logit").fit(method="bfgs", disp=False)
            found = np.r_[fit.params[:COLUMNS], fit.bse[:COLUMNS]]
            seconds.append(time.process_time() - start)
    return median(seconds), found


def speed(data: Path, repeats: int) -> None:
    soup, lines = pd.read_csv(data / "real/soup.csv"), []
    mixed = partial(in_r, "clmm(y ~ PROD + (1 | RESP), data = d, nAGQ = 10)")
    for name, (x, y), peer, settings in [
        ("`clm`, 200,000 rows", generate(200_000), partial(in_r, "clm(y ~ ., data = d)"), {}),
        ("statsmodels, 20,000 rows", generate(20_000), in_statsmodels, {}),
        ("`clmm`, soup", (soup[["PROD", "RESP"]], soup["SURENESS"]), mixed, {"random_intercept": "RESP"}),
    ]:
        (own, found), (other, wanted) = ours(x, y, 2 * repeats + 1, **settings), peer(x, y, repeats)
        gap = f"{np.abs(found / wanted - 1).max():.0e}"
        lines.append([name, tables.seconds(own), tables.seconds(other), tables.times(other / own), gap])
    header = ["peer", "ordrank", "peer's", "faster", "largest relative gap in a slope or an error"]
    tables.show("CPU seconds on one thread", header, lines)


def peak_mib() -> float:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def measure(rows: int, ranks: int, link: str, repeats: int) -> timing.Result:
    x, y = generate(rows, ranks)
    fit = partial(ours, link=link)
    fit(x[:5000], y[:5000], 1)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = peak_mib()
    fit(x, y, 1)
    return {"mib": peak_mib() - before, "seconds": fit(x, y, repeats)[0]}


def growth(repeats: int) -> None:
    lines = []
    for rows, ranks, link in [
        (200_000, 5, "logit"),
        (200_000, 100, "logit"),
        (200_000, 5, "probit"),
        (1_000_000, 5, "logit"),
    ]:
        found = timing.isolated(partial(measure, rows, ranks, link, repeats)) or {}
        lines.append([f"{rows:,}", str(ranks), link, tables.seconds(found["seconds"]), f"{found['mib']:.0f}"])
    tables.show("Growth", ["rows", "ranks", "link", "CPU seconds", "MiB beside the table"], lines)


def coverage(samples: int) -> None:
    rng, of, slopes, lines = np.random.default_rng(0), np.repeat(np.arange(100), 6), np.array([0.7, -0.5, 0]), []
    for kind in ["independent", "sampling weights", "groups, not declared", "groups", "random intercept"]:
        covered, rejected, is_mixed = [], [], kind == "random intercept"
        for _ in range(samples):
            x = rng.normal(size=(600, 3)) + rng.normal(size=(100, 3))[of]
            own, shared = rng.normal(size=600), rng.normal(size=100)[of]
            noise = special.logit(special.ndtr((own + shared) / 2**0.5 if "groups" in kind else own))
            y = np.digitize(x @ slopes + noise + shared * is_mixed, [-1, 0, 1.2])
            given = {"sampling weights": {"sample_weight": rng.uniform(0.2, 3, 600)}, "groups": {"groups": of}}
            model = ordrank.CumulativeLink(folds=0, n_jobs=1, detect=False, random_intercept=3 if is_mixed else None)
            summary = model.fit(np.c_[x, of] if is_mixed else x, y, **given.get(kind, {})).summary()
            covered.append((summary.coefficients["lower"] < slopes) & (slopes < summary.coefficients["upper"]))
            rejected.append([summary.tests["p"][2] < 0.05, summary.parallel["p"][-1] < 0.05])
        lines.append([kind, *(f"{share:.1%}" for share in [np.mean(covered), *np.mean(rejected, axis=0)])])
    header = ["rows", "95% intervals cover", "idle column rejected at 5%", "proportional odds rejected at 5%"]
    tables.show(f"{samples} samples of 600 rows in 100 groups", header, lines)


def main() -> None:
    parser = options.parser(__doc__, parts=["speed", "growth", "coverage"])
    parser.add_argument("data", type=Path, help="the folder that holds real/")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--samples", type=int, default=2000)
    args = parser.parse_args()
    if "speed" in args.parts:
        speed(args.data, args.repeats)
    if "growth" in args.parts:
        growth(args.repeats)
    if "coverage" in args.parts:
        coverage(args.samples)


if __name__ == "__main__":
    main()
