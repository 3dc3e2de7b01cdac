"""How fast ordrank reads plain numeric CSV files beside pandas.read_csv, and the memory that a stream takes."""

import os
import tempfile
import time
from pathlib import Path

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


def read_with_ordrank(ordrank: Path, path: Path) -> Run:
    """The command has no way to read and stop, so this also trains the cheapest model there is."""
    cheapest = ["--learner", "prank", "--set", "epochs=1", "--folds", 0, "--threads", 1]
    return run(ordrank, "train", path, "--target", "y", *cheapest, "-o", path.with_suffix(".json"), "--json")


def reading_seconds(done: Run) -> float:
    """The whole command without its fit."""
    return done.wall - float(done.json["fit_seconds"])


def pandas_seconds(path: Path) -> float:
    start = time.perf_counter()
    pd.read_csv(path)
    return time.perf_counter() - start


def reading(ordrank: Path, folder: Path, cells: int, repeats: int) -> None:
    lines = []
    for name, columns, decimals in SHAPES:
        options.note(name)
        path = folder / "table.csv"
        write_table(path, cells // columns, columns, decimals)
        ours = min((read_with_ordrank(ordrank, path) for _ in range(repeats)), key=reading_seconds)
        theirs = min(pandas_seconds(path) for _ in range(repeats))
        times = [
            tables.seconds(reading_seconds(ours)),
            tables.seconds(theirs),
            tables.times(theirs / reading_seconds(ours)),
        ]
        memory = tables.times(ours.peak_mib * 2**20 / (8 * ours.json["rows"] * columns))
        lines.append([name, f"{path.stat().st_size / 2**20:.0f}", *times, memory])
    header = ["table", "MiB", "ordrank", "pandas", "speed-up", "peak memory with the fit, over the table's"]
    tables.show(f"Wall seconds to read {cells:,} numbers, on one thread", header, lines)


def streaming(ordrank: Path, folder: Path, rows: int) -> None:
    path, lines = folder / "stream.csv", []
    write_table(path, 1000, 5, 3)
    read_with_ordrank(ordrank, path)
    for count in (rows // 10, rows):
        write_table(path, count, 5, 3)
        done = run(ordrank, "predict", path.with_suffix(".json"), path, "-o", os.devnull)
        lines.append([f"{count:,}", tables.seconds(done.cpu), f"{done.peak_mib:.0f}"])
    tables.show("Predicting a stream", ["rows", "CPU seconds", "peak MiB"], lines)


def main() -> None:
    parser = options.parser(__doc__, parts=["reading", "streaming"])
    parser.add_argument("--cells", type=int, default=20_000_000, help="the numbers in each table that is read")
    parser.add_argument("--rows", type=int, default=10_000_000, help="the rows of the longer stream")
    parser.add_argument("--repeats", type=int, default=3, help="the best of this many runs counts")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="ordrank-benchmark-") as folder:
        if "reading" in arguments.parts:
            reading(arguments.ordrank, Path(folder), arguments.cells, arguments.repeats)
        if "streaming" in arguments.parts:
            streaming(arguments.ordrank, Path(folder), arguments.rows)


if __name__ == "__main__":
    main()
