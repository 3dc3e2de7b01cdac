"""Training, prediction and search on a real cluster of two worker processes."""

import os
import pickle
import time
import warnings
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import WORDS, cells, drifting, mixed, quick, ranked, repeated, words

import ordrank
from ordrank._types import Array

pytest.importorskip("distributed", reason="Dask is not installed: pip install 'ordrank[dask]'")

import dask
import dask.array as da
import dask.dataframe as dd
import distributed
from lightgbm import DaskLGBMClassifier, LGBMClassifier
from xgboost import XGBClassifier
from xgboost.collective import Config
from xgboost.dask import DaskXGBClassifier

import ordrank.dask

TREES: dict[str, Any] = {"n_estimators": 30, "learning_rate": 0.2, "max_depth": 4, "n_jobs": 1}
METHODS = ["predict", "predict_risk", "predict_proba", "predict_score", "predict_interval", "decision_function"]

pytestmark = pytest.mark.filterwarnings("ignore:Parameter n_jobs will be ignored")


@pytest.fixture(scope="module")
def client() -> Iterator[Any]:
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    quiet = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "500ms"}
    with (
        dask.config.set(quiet),
        distributed.LocalCluster(**options, scheduler_kwargs={"dashboard": False}) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def cut(data: Any, *edges: int) -> Any:
    """`data` as a Dask collection whose partitions end at `edges`. A repeated edge makes an empty one."""
    bounds = [0, *edges, data.shape[0]]
    if isinstance(data, pd.DataFrame | pd.Series):
        pieces = [dask.delayed(data.iloc[a:b]) for a, b in pairwise(bounds)]
        return dd.from_delayed(pieces, meta=data.iloc[:0], verify_meta=False)
    return da.from_array(data, (tuple(np.diff(bounds).tolist()), *data.shape[1:]), asarray=False)


def lightgbm(**settings: Any) -> Any:
    return DaskLGBMClassifier(**TREES, verbose=-1, **settings)


def xgboost(**settings: Any) -> Any:
    return DaskXGBClassifier(**TREES, coll_cfg=Config(tracker_host_ip="127.0.0.1"), **settings)


class Recorder(ClassifierMixin, BaseEstimator):
    """Keeps the examples that it is given. The name of this module lets it pass for a distributed classifier."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Recorder":
        X, y, weights = dask.compute(X, y, np.ones(len(y)) if sample_weight is None else sample_weight)
        examples = np.column_stack([X.toarray() if sparse.issparse(X) else X, y, weights])
        self.examples_ = examples[np.lexsort(examples.T[::-1])]
        return self

    def decision_function(self, X: Any) -> Array:
        return np.zeros(X.shape[0])


@pytest.mark.parametrize("case", ["squared", "matrix", "row costs", "balanced", "weights", "sparse"])
def test_the_examples_are_those_of_one_machine(client: Any, case: str) -> None:
    X, y = ranked(200, ranks=4)
    # Sorted, so that every partition lacks ranks; and the last rank is rarer.
    X, y = X[np.argsort(y)][:170], np.sort(y)[:170] + 1
    rng = np.random.default_rng(1)
    lopsided = [[0, 1, 2, 9], [4, 0, 1, 1], [5, 2, 0, 3], [9, 2, 2, 0]]
    weights = np.where(np.arange(170) < 30, 0.0, rng.integers(1, 4, 170))
    cases: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "squared": ({"cost": "squared", "k_encoding": "one-hot", "order": range(6)}, {}),
        "matrix": ({"cost": lopsided, "class_weight": {2: 3.0, 4: 0.0}}, {}),
        "row costs": ({}, {"sample_cost": np.array(lopsided)[y - 1] * rng.uniform(1, 2, (170, 1))}),
        "balanced": ({"class_weight": "balanced", "cost": "under=5,over=1"}, {"sample_weight": weights}),
        "weights": ({"cost": "classification"}, {"sample_weight": weights}),
        "sparse": ({}, {}),
    }
    settings, extra = cases[case]
    data = {"X": sparse.csr_matrix(X) if case == "sparse" else X, "y": y, **extra}
    local = ordrank.Reduction(Recorder(), folds=0, **settings)
    spread = ordrank.dask.Reduction(Recorder(), folds=0, **settings)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ordrank.OrdrankWarning)
        local.fit(**data)
        spread.fit(**{name: cut(value, 0, 30, 30, 155) for name, value in data.items()})
    assert_array_equal(spread.order_, local.order_)
    assert_allclose(spread.classifier_.examples_, local.classifier_.examples_, rtol=1e-12)


def test_kappa_and_a_recall_are_decided_on_the_cluster(client: Any) -> None:
    X, y = ranked(1500)
    model = ordrank.dask.Reduction(lightgbm(), cost="kappa").fit(cut(X, 700), cut(y, 700))
    assert model.held_out_["cost"] == pytest.approx(1 - model.held_out_["qwk"])
    assert_array_equal(model.predict(cut(X, 700)).compute(), model.predict(X, cost="kappa"))
    assert np.mean(model.predict(cut(X, 700), recall={2: 0.95}).compute()[y == 2] == 2) > 0.93


@pytest.mark.filterwarnings("ignore::ordrank.OrdrankWarning")
@pytest.mark.parametrize("case", ["copies", "sampled copies", "subjects", "counts", "time"])
def test_observations_are_found_across_partitions(client, case, monkeypatch):
    weights = None
    if case == "counts":
        X, y, weights = cells()
        X = X.astype({"p": "category", "q": "category"})
    elif case == "time":
        X, y = drifting(1000)
        X = X.assign(date=X.date.astype("int64")).rename(columns={"date": "timestamp"})
    else:
        X, y, of = repeated(1000, 3)
        X = X.assign(patient=of, h=np.arange(3000) / 7) if case == "subjects" else X
    if case == "sampled copies":
        monkeypatch.setattr(ordrank.dask._observations, "SAMPLE", 1000)
    data = [X, pd.Series(y), *([] if weights is None else [pd.Series(weights)])]
    local = ordrank.Reduction(LGBMClassifier(**TREES, verbose=-1), folds=3).fit(*data)
    spread = ordrank.dask.Reduction(lightgbm(), folds=3).fit(*(cut(each, 20, 50) for each in data))
    assert spread.held_out_["observations"] == local.held_out_["observations"]
    assert spread.held_out_["cost"] == pytest.approx(local.held_out_["cost"], rel=0.07)
    assert spread.held_out_["cost_standard_error"] == pytest.approx(local.held_out_["cost_standard_error"], rel=0.2)
    assert spread.classifier_.n_features_in_ == local.classifier_.n_features_in_


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_training_costs_what_it_does_on_one_machine(client: Any, library: str) -> None:
    X, y = ranked(26_000, ranks=5)
    new, truth, by_rank = X[6000:], y[6000:], np.argsort(y[:6000])
    X, y = X[by_rank], y[by_rank]
    one, many = (
        (LGBMClassifier(**TREES, verbose=-1), lightgbm(client=client))
        if library == "lightgbm"
        else (XGBClassifier(**TREES), xgboost())
    )
    local = ordrank.Reduction(one, cost="squared", folds=0).fit(X, y)
    # The last partition has only the top rank, and so only yeses.
    edges = (0, 1000, 1000, 5000)
    spread = ordrank.dask.Reduction(many, cost="squared").fit(cut(X, *edges), cut(y, *edges))

    assert spread.score(new, truth) == pytest.approx(local.score(new, truth), rel=0.02)
    assert spread.held_out_ is not None
    assert spread.held_out_["cost"] == pytest.approx(-local.score(new, truth), rel=0.15)
    low, high = spread.predict_interval(cut(new, 9000), level=0.8).compute().T
    assert np.mean((low <= truth) & (truth <= high)) > 0.77
    assert np.mean(high - low) < 2
    assert_array_equal(pickle.loads(pickle.dumps(spread)).predict(new), spread.predict(cut(new, 9000)).compute())


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_from_parquet_to_parquet(client: Any, tmp_path: Path, library: str) -> None:
    rng = np.random.default_rng(0)
    sites = np.sort(rng.choice(["east", "north", "south"], 900))
    heat = words(pd.Series(sites).map({"east": 2, "north": 0, "south": 1}).to_numpy())
    frame = pd.DataFrame({"site": sites, "noise": rng.normal(size=900), "heat": heat, "ward": np.arange(900) % 50})
    # Each file has its own categories, so a code means something else in each.
    for number, (first, last) in enumerate([(0, 250), (250, 250), (250, 650), (650, 900)]):
        frame[first:last].astype({"site": "category"} if last > first else {}).to_parquet(
            tmp_path / f"{number}.parquet"
        )
    rows = dd.read_parquet(tmp_path / "*.parquet")
    X = rows[["site", "noise"]].astype({"site": "category"})

    classifier = lightgbm() if library == "lightgbm" else xgboost(enable_categorical=True)
    model = ordrank.dask.Reduction(classifier, order=WORDS, folds=2).fit(X, rows["heat"], groups=rows["ward"])
    assert model.feature_names_in_.tolist() == ["site", "noise"]
    assert model.held_out_ is not None
    assert model.held_out_["confusion"].trace() == 900
    rows.assign(guess=model.predict(X))[["heat", "guess"]].to_parquet(tmp_path / "out")
    assert pd.read_parquet(tmp_path / "out")["guess"].tolist() == heat.tolist()


def test_words_are_categories_and_probabilities_go_to_parquet(client: Any, tmp_path: Path) -> None:
    y = np.sort(np.arange(300) % 3)
    frame = pd.DataFrame({"site": words(y), "noise": ranked(300)[0][:, 2]})
    model = ordrank.dask.Reduction(lightgbm(), folds=0, detect=False).fit(cut(frame, 100), cut(pd.Series(y), 100))
    assert_array_equal(model.predict(frame.assign(site=frame["site"].str.upper())), y)
    model.predict_proba(cut(frame, 150)).to_parquet(tmp_path)
    assert_allclose(pd.read_parquet(tmp_path)[["0", "1", "2"]], model.predict_proba(frame))


def test_unlabelled_rows_are_an_error_or_skipped(client: Any) -> None:
    X, y = ranked(90)
    labels = np.where((np.arange(90) >= 30) & (np.arange(90) < 65), np.nan, y)
    data = cut(X, 30, 60), cut(labels, 30, 60)
    with pytest.raises(ValueError, match=r"partition [12]: the target .* is missing"):
        ordrank.dask.Reduction(Recorder(), folds=0).fit(*data)
    with pytest.warns(ordrank.OrdrankWarning, match="skipped 35 rows"):
        model = ordrank.dask.Reduction(Recorder(), folds=0, drop_unlabelled=True).fit(*data)
    assert len(model.classifier_.examples_) == 55 * 2


def test_a_worker_is_never_left_with_one_answer(client: Any) -> None:
    X, y = np.arange(40.0)[:, None], (np.arange(40) > 0).astype(int)
    model = ordrank.dask.Reduction(lightgbm(), folds=0).fit(cut(X, 20), cut(y, 20))
    assert model.predict(X[20:]).tolist() == [1] * 20


def test_bad_input_is_explained(client: Any) -> None:
    rows, ranks = ranked(90)
    X, y, model = cut(rows, 30), cut(ranks, 30), ordrank.dask.Reduction(lightgbm())
    with pytest.raises(ValueError, match="LGBMClassifier would gather all rows"):
        ordrank.dask.Reduction(LGBMClassifier()).fit(X, y)
    with pytest.raises(TypeError, match="`y` must be a Dask"):
        model.fit(X, ranks)
    with pytest.raises(ValueError, match="`y` has 3 partitions, but X has 2"):
        model.fit(X, cut(ranks, 30, 60))
    with pytest.raises(ValueError, match=r"partition \d: `y` has \d0 rows"):
        model.fit(X, cut(ranks, 40))
    with pytest.raises(ValueError, match=r"partition 1: .*row 5\b"):
        model.fit(X, y, sample_weight=cut(np.where(np.arange(90) == 35, -1.0, 1.0), 30))
    with pytest.raises(ValueError, match="looks continuous"):
        model.fit(X, X[:, 0])
    with pytest.raises(NotFittedError):
        model.predict(X)
    fitted = quick("logistic").fit(rows, ranks)
    with pytest.raises(ValueError, match="`method` must be one of"):
        ordrank.dask.predict(fitted, X, "fit")
    with pytest.raises(ValueError, match=r"partition \d: X has 2 features"):
        ordrank.dask.predict(fitted, X[:, :2]).compute()


@pytest.mark.filterwarnings("ignore:a value is missing")
@pytest.mark.parametrize("method", METHODS)
def test_predictions_equal_those_of_one_machine(client: Any, method: str) -> None:
    frame, y = mixed()
    frame.index = frame.index[::-1] * 3
    model = quick("logistic", order=WORDS).fit(frame, words(y))
    lazy = ordrank.dask.predict(model, cut(frame[frame.columns[::-1]], 0, 50, 50), method)
    found = lazy.compute()
    assert_array_equal(found.to_numpy(), getattr(model, method)(frame))
    assert found.index.equals(frame.index)

    X, y = ranked()
    model = quick("logistic").fit(X, y)
    lazy = ordrank.dask.predict(model, da.from_array(X, ((0, 100, 0, 50), (2, 1))), method)
    expected = getattr(model, method)(X)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_array_equal(lazy.compute(), expected)


def test_columns_may_start_at_any_address_as_they_do_after_a_transfer() -> None:
    weights = np.frombuffer(b"." + np.array([2.0, 3.0]).tobytes(), offset=1)
    assert not weights.flags.aligned
    assert ordrank.questions([0, 1], sample_weight=weights)[1].tolist() == [[2.0], [3.0]]


def test_options_and_chunks_of_unknown_size(client: Any) -> None:
    X, y = ranked()
    model, data = quick("logistic").fit(X, y), cut(X, 70)
    found = ordrank.dask.predict(model, data[data[:, 0] > 0], cost={"under": 9, "over": 1}).compute()
    assert_array_equal(found, model.predict(X[X[:, 0] > 0], cost={"under": 9, "over": 1}))


def test_a_search_runs_on_the_workers(client: Any) -> None:
    X, y = ranked()

    def scores(model: Any, X: Array, y: Array) -> dict[str, float]:
        return {"score": model.score(X, y), "process": os.getpid()}

    def search() -> Any:
        steps = [StandardScaler(), ordrank.Reduction(LGBMClassifier(**TREES, verbose=-1), folds=0)]
        grid = [{"reduction__classifier__max_depth": [1, 3]}, {"reduction": [quick("logistic")]}]
        return GridSearchCV(make_pipeline(*steps), grid, scoring=scores, refit="score", cv=2).fit(X, y)

    with joblib.parallel_config(backend="dask", n_jobs=-1):
        spread = search()
    local = search()
    assert set(spread.cv_results_["split0_test_process"]) <= set(client.run(os.getpid).values())
    assert_array_equal(spread.cv_results_["mean_test_score"], local.cv_results_["mean_test_score"])
    assert_array_equal(ordrank.dask.predict(spread, cut(X, 70)).compute(), local.predict(X))


@pytest.mark.parametrize("as_frame", [False, True])
def test_each_worker_receives_the_model_once(client: Any, tmp_path: Path, as_frame: bool) -> None:
    def arrive() -> None:
        with (tmp_path / "arrivals").open("a") as log:
            print(os.getpid(), file=log)

    class Stowaway:
        def __reduce__(self) -> Any:
            return board, ()

    def board() -> Stowaway:
        arrive()
        return Stowaway()

    X, y = ranked(240)
    model = quick("logistic").fit(X, y)
    model.stowaway = Stowaway()
    ordrank.dask.predict(model, cut(pd.DataFrame(X) if as_frame else X, *range(10, 240, 10))).compute()
    arrivals = (tmp_path / "arrivals").read_text().split()
    assert 1 <= len(arrivals) == len(set(arrivals))


def test_prediction_survives_the_loss_of_a_worker(client: Any, tmp_path: Path) -> None:
    def held_up(rows: Array, block_id: tuple[int, ...] = (0,)) -> Array:
        while block_id[0] == 11 and not (tmp_path / "go").exists():
            time.sleep(0.05)
        return rows

    X, y = ranked(240)
    model = quick("logistic").fit(X, y)
    lazy = ordrank.dask.predict(model, cut(X, *range(20, 240, 20)).map_blocks(held_up, meta=X[:0])).persist()
    try:
        first = next(iter(distributed.as_completed(distributed.futures_of(lazy), timeout=120)))
        # This worker has the model and finished predictions, and the work is not over.
        (victim,) = client.who_has([first])[first.key]
        process = client.run(os.getpid, workers=[victim])[victim]
        assert not all(future.done() for future in distributed.futures_of(lazy))
        os.kill(process, 9)
    finally:
        (tmp_path / "go").touch()
    assert_array_equal(lazy.compute(), model.predict(X))
    assert victim not in client.nthreads()
