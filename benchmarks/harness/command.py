"""Running the ordrank command as a user would, and measuring the whole process."""

import json
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from .data import TARGET, Array, Split


@dataclass(frozen=True)
class Run:
    """A finished process. Times are in seconds."""

    stdout: str
    stderr: str
    cpu: float
    wall: float
    peak_mib: float

    @property
    def json(self) -> Any:
        return json.loads(self.stdout)


def run(*command: object, status: int = 0) -> Run:
    """Run a program to its end; another exit status ends the benchmark."""
    words = [str(word) for word in command]
    # GNU time reports the peak, because a direct child would inherit this process's own.
    with tempfile.NamedTemporaryFile("r") as peak:
        cpu, wall = _children_cpu(), time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%M", "-o", peak.name, *words], capture_output=True, text=True, check=False
        )
        cpu, wall = _children_cpu() - cpu, time.perf_counter() - wall
        if done.returncode != status:
            sys.exit(f"{shlex.join(words)} exited with {done.returncode}:\n{done.stderr}")
        return Run(done.stdout, done.stderr, cpu, wall, int(peak.read().split()[-1]) / 1024)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def settings(**parameters: object) -> list[str]:
    """`--set NAME=VALUE` for each parameter."""
    return [word for name, value in parameters.items() for word in ("--set", f"{name}={value}")]


class Workspace:
    """One split as files, and the model last trained on it."""

    def __init__(self, ordrank: Path, split: Split, folder: Path) -> None:
        self.ordrank = ordrank
        self.split = split
        self.folder = folder
        self.model = folder / "model.json"
        self.train_file, self.test_file = split.write(folder)
        self.columns = ["--target", TARGET, "--order", f"1..{split.ranks}"]
        if split.categorical:
            self.columns += ["--categorical", ",".join(split.categorical)]

    def train(self, learner: str, options: Sequence[str] = (), threads: int = 1) -> Run:
        arguments = [*self.columns, "--learner", learner, *options, "--threads", threads, "-o", self.model, "--json"]
        return run(self.ordrank, "train", self.train_file, *arguments)

    def evaluate(self, threads: int = 1) -> Any:
        return run(self.ordrank, "evaluate", self.model, self.test_file, "--threads", threads, "--json").json

    def predict(self, options: Sequence[str] = (), threads: int = 1) -> tuple[Array, Run]:
        """The test rows' ranks, counted from 0."""
        table, done = self.predictions(self.test_file, options, threads)
        return table["prediction"].to_numpy(dtype=int) - 1, done

    def predictions(self, rows: Path, options: Sequence[str] = (), threads: int = 1) -> tuple[pd.DataFrame, Run]:
        output = self.folder / "predictions.csv"
        done = run(self.ordrank, "predict", self.model, rows, *options, "--threads", threads, "-o", output)
        return pd.read_csv(output), done

    def reduce(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The binary examples of the training and the test rows."""
        train, test = self.folder / "reduced-train.csv", self.folder / "reduced-test.csv"
        arguments = [*self.columns, "--format", "csv"]
        run(self.ordrank, "reduce", self.train_file, *arguments, "-o", train)
        run(self.ordrank, "reduce", self.test_file, *arguments, "--like", self.train_file, "-o", test)
        return pd.read_csv(train), pd.read_csv(test)


@contextmanager
def workspace(ordrank: Path, split: Split) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="ordrank-benchmark-") as folder:
        yield Workspace(ordrank, split, Path(folder))
