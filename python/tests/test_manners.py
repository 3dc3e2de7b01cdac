"""Threads, signals, processes, notes and the package's surface."""

import doctest
import os
import re
import runpy
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pytest
from support import GENERAL, ROOT, python, quick, ranked

import ordrank
from ordrank import OrdinalLogistic, OrdrankWarning, _questions
from ordrank._columns import Cells
from ordrank._settings import threads

SETUP = """
import os, signal, threading, time, numpy as np, ordrank
X = np.random.default_rng(0).normal(size=(20000, 10))
y = np.digitize(X[:, 0] + X[:, 1] ** 2, [0, 1, 2])
"""


def test_ctrl_c_interrupts_a_fit_while_other_threads_run() -> None:
    # The timer's thread can send the signal only if the fit has released the GIL.
    script = """
model = ordrank.OrdinalLogistic(l2=np.geomspace(1, 100, 200), folds=100, n_jobs=1)
threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
start = time.process_time()
try:
    model.fit(X, y)
except KeyboardInterrupt:
    print(time.process_time() - start < 2, hasattr(model, "order_"))
"""
    assert python("-c", SETUP + script).split() == ["True", "False"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_can_train_and_predict() -> None:
    script = """
def work():
    return ordrank.OrdinalLogistic(folds=0, n_jobs=2).fit(X, y).predict(X).sum()
expected = work()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(int(work() != expected))
print(os.wait()[1])
"""
    assert python("-c", SETUP + script).strip() == "0"


def test_a_note_points_at_the_caller() -> None:
    X, y = ranked()
    with pytest.warns(OrdrankWarning, match=r"order=\[0, 1, 2, 3, 4\]") as notes:
        OrdinalLogistic().fit(X, y * 2)
    assert notes[0].filename == __file__


@pytest.mark.parametrize("verbose", [False, True])
def test_only_verbose_shows_progress(verbose: bool, capfd: pytest.CaptureFixture[str]) -> None:
    OrdinalLogistic(verbose=verbose).fit(*ranked())
    out, err = capfd.readouterr()
    assert (out, "[OrdinalLogistic]" in err) == ("", verbose)


def test_a_list_of_values_is_searched() -> None:
    model = OrdinalLogistic(l2=[1e6, 0.5]).fit(*ranked())
    assert model.params_["l2"] == 0.5
    assert sorted(tried["params"]["l2"] for tried in model.search_) == [0.5, 1e6]


def test_a_list_parameter_takes_a_list_or_a_dict() -> None:
    for monotone in (["x0:+", "x1:-"], {"x0": 1, "x1": "-", "x2": 0}):
        assert quick("boost", monotone=monotone).fit(*ranked()).params_["monotone"] == ["x0:+", "x1:-"]


def test_generated_files_are_current() -> None:
    python(ROOT / "python/generate.py", "--check")


def test_every_public_name_is_documented() -> None:
    assert all(getattr(ordrank, name).__doc__ for name in dir(ordrank))
    for estimator in map(quick, GENERAL):
        assert all(f"\n{name} : " in estimator.__doc__ for name in estimator.get_params())
    assert doctest.testmod(_questions) == (0, 2)


def test_the_example_runs(capsys: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(sys, "argv", ["triage"])
    runpy.run_path(str(ROOT / "examples/triage.py"), run_name="__main__")
    assert "simulated" in capsys.readouterr().out


def test_a_panic_in_the_engine_is_a_runtime_error() -> None:
    # No public call is known to panic, so the binding is handed a code that has no level.
    broken = Cells("x", "text", values=["a"], codes=np.array([0, 7], np.uint32))
    model = OrdinalLogistic(folds=0).fit([[0.0], [1.0], [1.0], [0.0]] * 2, [0, 1, 1, 0, 0, 1, 0, 1])
    with pytest.raises(RuntimeError, match=r"ordrank has a bug.*index out of bounds"):
        model._ranker.scores([broken], 1)  # on the caller's thread
    with pytest.raises(RuntimeError, match=r"ordrank has a bug.*index out of bounds"):
        model._ranker.explain([broken], 1)  # on a thread of its own
    assert model.predict([[1.0]]).tolist() == [1]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's pseudo-terminals")
def test_a_terminal_shows_a_bar_until_ctrl_c() -> None:
    screen, terminal = os.openpty()
    train = ["train", ROOT / "data/winequality-red.csv", "--target", "quality", "-l", "mlp", "--folds", "100"]
    command = [sys.executable, "-m", "ordrank", *map(str, train), "--threads", "1"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as child:
        os.close(terminal)
        shown = b""
        while not re.search(rb"\[[=> ]{30}\] +\d+% \w+", shown):
            shown += os.read(screen, 1000)
        child.send_signal(signal.SIGINT)
        assert child.wait() == 130
    os.close(screen)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's pseudo-terminals")
def test_a_terminal_shows_few_digits(tmp_path: Path) -> None:
    model = OrdinalLogistic(folds=0).fit(*ranked())
    model.save(tmp_path / "model.json")
    (tmp_path / "new.csv").write_text("x0,x1,x2\n1,0,0\n")
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "ordrank", "predict", "model.json", "new.csv", "--score"]
    subprocess.run(command, stdout=terminal, cwd=tmp_path, check=True)
    os.close(terminal)
    with open(screen, encoding="utf-8") as shown:
        assert shown.readline() == "prediction,score\n"
        assert float(shown.readline().split(",")[1]) == round(model.predict_score([[1, 0, 0]])[0], 3)


def test_advice_is_in_pythons_words() -> None:
    X, y = ranked()
    with pytest.raises(ValueError, match=r"missing=\[99\] with drop_unlabelled=True"):
        OrdinalLogistic(order=[0, 1, 2]).fit(X, np.append(y[1:], 99))


def test_a_negative_n_jobs_counts_cores_as_joblib_does(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    assert [threads(n_jobs) for n_jobs in (-1, -2, -9)] == [joblib.effective_n_jobs(n_jobs) for n_jobs in (-1, -2, -9)]
