"""Timing calls, in this process or in one of their own."""

import multiprocessing
import resource
import signal
import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import Any

from .data import Array

Result = dict[str, Any]


def fit_and_predict(model: Any, x: Any, y: Array, new: Any) -> Result:
    """An estimator's predictions for `new`, with the CPU seconds of each step."""
    start = time.process_time()
    model.fit(x, y)
    fitted = time.process_time()
    predicted = model.predict(new)
    return {"predicted": predicted, "fit_cpu": fitted - start, "predict_cpu": time.process_time() - fitted}


def alternating(sides: Mapping[str, Callable[[], Result]], repeats: int) -> dict[str, Result]:
    """Each side's last result, with the medians of its times. Taking turns spreads the machine's drift over all."""
    turns = [{name: side() for name, side in sides.items()} for _ in range(repeats)]
    return {
        name: last | {key: median(turn[name][key] for turn in turns) for key in last if key.endswith(("cpu", "wall"))}
        for name, last in turns[-1].items()
    }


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
