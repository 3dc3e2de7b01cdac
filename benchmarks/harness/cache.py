"""Finished results on disk, so that a long benchmark can be stopped and resumed."""

import fcntl
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .data import Array

Record = dict[str, Array]


def fingerprint(*settings: object) -> str:
    """A short name for some settings, to be part of a key."""
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:10]


@dataclass(frozen=True)
class Cache:
    """Named arrays under a key. Several processes may share one folder."""

    folder: Path

    def read(self, key: str) -> Record | None:
        path = self.folder / f"{key}.npz"
        if not path.exists():
            return None
        with np.load(path) as stored:
            return dict(stored)

    def fill(self, key: str, compute: Callable[[], Mapping[str, Any]], wait: bool = False) -> None:
        """Compute and store the result, unless it is stored or another process is at work on it."""
        path = self.folder / f"{key}.npz"
        if path.exists():
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.folder / f"{key}.partial"
        with partial.open("ab") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            if not path.exists():
                result = compute()
                with partial.open("wb") as file:
                    np.savez_compressed(file, **result)
                partial.rename(path)

    def get(self, key: str, compute: Callable[[], Mapping[str, Any]], fresh: bool = False) -> Record:
        """The stored result, computed first if it is missing or a `fresh` one is wanted."""
        if fresh:
            (self.folder / f"{key}.npz").unlink(missing_ok=True)
        self.fill(key, compute, wait=True)
        record = self.read(key)
        assert record is not None
        return record
