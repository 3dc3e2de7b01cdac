"""Timing a peer."""

import multiprocessing
import resource
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .data import Array

Result = dict[str, Any]


def fit_and_predict(model: Any, x: Array, y: Array, new: Array) -> Result:
    """An estimator's predictions for `new`, with the CPU seconds of each step."""
    start = time.process_time()
    model.fit(x, y)
    fitted = time.process_time()
    predicted = model.predict(new)
    return {"predicted": predicted, "fit_cpu": fitted - start, "predict_cpu": time.process_time() - fitted}


def isolated(work: Callable[[], Result], cpu_limit: int | None = None) -> Result | None:
    """Run `work` in a new interpreter, with nothing left over from other peers. None if it reaches the limit."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(work, cpu_limit, sender))
    child.start()
    sender.close()
    try:
        result: Result = receiver.recv()
        return result
    except EOFError:
        child.join()
        if child.exitcode == -signal.SIGXCPU:
            return None
        raise RuntimeError(f"the peer's process exited with {child.exitcode}") from None
    finally:
        child.join()


def _serve(work: Callable[[], Result], cpu_limit: int | None, sender: Any) -> None:
    if cpu_limit is not None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 1 + cpu_limit, resource.RLIM_INFINITY))
    sender.send(work())


class MemoryGrowth:
    """How far this process's resident memory has peaked above its level at construction. Linux only."""

    def __init__(self) -> None:
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        self.start = self._peak_mib()

    def mib(self) -> float:
        return self._peak_mib() - self.start

    @staticmethod
    def _peak_mib() -> float:
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024
