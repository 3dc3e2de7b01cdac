"""What a user is told along the way: notes and progress."""

import sys
import time
import warnings
from types import FrameType


class OrdrankWarning(UserWarning):
    """Something to know about the data or the model, which does not stop the work."""


def warn(note: str, category: type[Warning] = OrdrankWarning) -> None:
    """Warn, in the name of the nearest caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("ordrank."):
        frame, level = frame.f_back, level + 1
    warnings.warn(note, category, stacklevel=level)


class Progress:
    """Prints each stage's start, its end, and a line a second between them. Plain lines suit logs and notebooks."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.start = self.shown_at = time.monotonic()
        self.shown = ("", 0)

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        due = stage != self.shown[0] or done == total or now - self.shown_at >= 1
        if due and (stage, done) != self.shown:
            print(f"[{self.name}] {stage}: {done}/{total} ({now - self.start:.1f} s)", file=sys.stderr, flush=True)
            self.shown, self.shown_at = (stage, done), now
