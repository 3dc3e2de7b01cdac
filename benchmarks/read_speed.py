"""How fast ordrank reads plain numeric CSV files beside pandas.read_csv, and the memory that a stream takes."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from harness import options, tables
from harness.command import Run, run

# Name, columns, and the decimals of a number: none for small whole numbers, and 17 for all that a double has.
SHAPES = [("six decimals", 20, 6), ("full precision", 20, 17), ("small integers", 20, 0), ("wide", 1000, 4)]


def write_table(path: Path, rows: int, columns: int, decimals: int) -> None:
    """Random numbers and a target. One block is written again and again, which no reader can exploit."""
    rng = np.random.default_rng(0)
    block = min(rows, 1_000_000 // columns)
    values = rng.normal(size=(block, columns)).round(decimals) if decimals else rng.integers(0, 10, (block, columns))
    frame = pd.DataFrame(values).add_prefix("x").assign(y=rng.integers(1, 6, block))
    header, body = frame.to_csv(index=False).split("\n", 1)
    with path.open("w") as file:
        file.write(header + "\n")
        file.writelines(body for _ in range(rows // block))


def write_ratings(path: Path, rows: int) -> None:
    """Users, items and stars, in no order, with as many users and items as the Netflix Prize had."""
    rng = np.random.default_rng(0)
    limits = {"user": 480_000, "item": 17_770, "y": 5}
    ratings = pd.DataFrame({name: rng.integers(1, limit + 1, rows) for name, limit in limits.items()})
    ratings.to_csv(path, index=False)


def read_with_ordrank(ordrank: Path, path: Path, categorical: Sequence[str] = ()) -> Run:
    """The command has no way to read and stop, so it gets an order that the labels break.

    It finds that out last, once the table is complete. Its time includes starting and ending the process.
    """
    kinds = ["--categorical", ",".join(categorical)] if categorical else []
    done = run(ordrank, "train", path, "--target", "y", "--order", "1..4", *kinds, "--threads", 1, status=2)
    if "is not on the scale" not in done.stderr:
        sys.exit(done.stderr)
    return done


def pandas_seconds(path: Path, categorical: Sequence[str]) -> float:
    """In a new process too, so that neither side reuses memory, but without starting it or importing pandas.

    The default parser does not round every number correctly, as ordrank does. Categories are made after reading,
    which is faster than to ask the parser for them.
    """
    script = f"""
import time, pandas
start = time.process_time()
frame = pandas.read_csv({str(path)!r})
for name in {list(categorical)!r}:
    frame[name] = frame[name].astype("category")
print(time.process_time() - start)
"""
    return float(run(sys.executable, "-c", script).stdout)


def compared(name: str, ordrank: Path, path: Path, cells: int, repeats: int, categorical: Sequence[str]) -> list[str]:
    options.note(name)
    turns = [(read_with_ordrank(ordrank, path, categorical), pandas_seconds(path, categorical)) for _ in range(repeats)]
    ours, theirs = median(done.cpu for done, _ in turns), median(seconds for _, seconds in turns)
    times = [tables.seconds(ours), tables.seconds(theirs), tables.times(theirs / ours)]
    memory = max(done.peak_mib for done, _ in turns) * 2**20 / cells
    return [name, f"{path.stat().st_size / 2**20:.0f}", *times, f"{memory:.1f}"]


def reading(ordrank: Path, folder: Path, cells: int, repeats: int) -> None:
    path, lines = folder / "table.csv", []
    for name, columns, decimals in SHAPES:
        write_table(path, cells // columns, columns, decimals)
        lines.append(compared(name, ordrank, path, cells, repeats, []))
    write_ratings(path, cells // 3)
    lines.append(compared("ratings", ordrank, path, cells, repeats, ["user", "item"]))
    header = ["table", "MiB", "ordrank", "pandas", "speed-up", "peak bytes a cell"]
    tables.show(f"CPU seconds to read {cells:,} numbers, on one thread", header, lines)


def streaming(ordrank: Path, folder: Path, rows: int) -> None:
    path, lines = folder / "stream.csv", []
    write_table(path, 1000, 5, 3)
    run(ordrank, "train", path, "--target", "y", "--learner", "prank", "--folds", 0, "-o", path.with_suffix(".json"))
    for count in (rows // 10, rows):
        write_table(path, count, 5, 3)
        done = run(ordrank, "predict", path.with_suffix(".json"), path, "-o", os.devnull)
        lines.append([f"{count:,}", tables.seconds(done.cpu), f"{done.peak_mib:.0f}"])
    tables.show("Predicting a stream", ["rows", "CPU seconds", "peak MiB"], lines)


def main() -> None:
    parser = options.parser(__doc__, parts=["reading", "streaming"])
    parser.add_argument("--cells", type=int, default=20_000_000, help="the numbers in each table that is read")
    parser.add_argument("--rows", type=int, default=10_000_000, help="the rows of the longer stream")
    parser.add_argument("--repeats", type=int, default=3, help="the median of this many runs counts")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="ordrank-benchmark-") as folder:
        if "reading" in arguments.parts:
            reading(arguments.ordrank, Path(folder), arguments.cells, arguments.repeats)
        if "streaming" in arguments.parts:
            streaming(arguments.ordrank, Path(folder), arguments.rows)


if __name__ == "__main__":
    main()
