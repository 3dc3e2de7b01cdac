"""The command line that every benchmark has."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def parser(description: str | None, sets: Sequence[str] = (), parts: Sequence[str] = ()) -> argparse.ArgumentParser:
    """A parser with the shared options. Scripts that name `sets` also take the data folder."""
    options = argparse.ArgumentParser(description=description)
    if sets:
        options.add_argument("data", type=Path, help="the folder that holds benchmark/, more/ and real/")
        add_subset(options, "--sets", sets)
    if parts:
        add_subset(options, "--parts", parts)
    options.add_argument("--ordrank", type=Path, default=ROOT / "target/release/ordrank", metavar="PATH")
    options.add_argument(
        "--cache", type=Path, default=ROOT / "benchmarks/.cache", metavar="DIR", help="where results are kept"
    )
    return options


def add_subset(options: argparse.ArgumentParser, flag: str, names: Sequence[str]) -> None:
    """An option that takes some of `names`, separated by commas, and defaults to all."""

    def subset(text: str) -> list[str]:
        chosen = text.split(",")
        if unknown := [name for name in chosen if name not in names]:
            raise argparse.ArgumentTypeError(f"unknown: {', '.join(unknown)}; choose from {', '.join(names)}")
        return chosen

    options.add_argument(flag, type=subset, default=list(names), metavar="A,B", help=f"some of: {', '.join(names)}")


def add_peer_reuse(options: argparse.ArgumentParser) -> None:
    """Options of the speed benchmarks, which otherwise time both sides in one run."""
    options.add_argument("--reuse-peers", action="store_true", help="take the peers' times from an earlier run")
    options.add_argument("--peers-only", action="store_true", help="time the peers, store their results and stop")


def note(text: str) -> None:
    """Progress goes to standard error, so that standard output is only Markdown."""
    print(text, file=sys.stderr, flush=True)


def numbers(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]
