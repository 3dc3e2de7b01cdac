"""Kappa, recall targets, coverage for every rank and risk, against brute force and by simulation."""

import itertools
import json

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score, precision_score, recall_score
from sklearn.tree import DecisionTreeClassifier
from support import GENERAL, ROOT, WORDS, cells, quick, ranked, words

import ordrank
from ordrank import OrdinalLogistic, OrdrankWarning, Reduction

# The top rank has about one row in fifty.
THRESHOLDS = np.array([-1.0, 0.8, 2.2, 4.6])
CRASHES = ROOT.parent / "shared/data/real/crashes.csv"


def simulated(rows, seed, strength=1.0):
    """Features, ranks, and each rank's true probability."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    score = strength * (X @ [1.0, -0.6])
    chances = np.diff(expit(THRESHOLDS - score[:, None]), prepend=0, append=1)
    return X, np.searchsorted(THRESHOLDS, score + rng.logistic(size=rows)), chances


def plain(**settings):
    return OrdinalLogistic(**{"l2": 1.0, "detect": False, "n_jobs": 1, **settings})


def kappa(y, predicted, weights=None):
    return cohen_kappa_score(y, predicted, labels=range(5), weights="quadratic", sample_weight=weights)


def expected_kappa(chances, predicted):
    squares = np.subtract.outer(range(5), range(5)) ** 2
    return 1 - (chances * squares[predicted]).sum(axis=1).mean() / (squares[predicted] @ chances.mean(axis=0)).mean()


@pytest.mark.parametrize("strength", [0.25, 1.0])
def test_kappa_comes_close_to_the_best_thresholds_on_the_true_score(strength):
    X, y, _ = simulated(4000, 0, strength)
    new, _, chances = simulated(1500, 1, strength)
    score = chances @ range(5)
    cuts = np.quantile(score, [*np.linspace(0.1, 0.9, 9), 0.94, 0.97, 0.99])
    best = max(expected_kappa(chances, np.searchsorted(some, score)) for some in itertools.combinations(cuts, 4))
    model, other = plain(cost="kappa").fit(X, y), plain().fit(X, y)
    assert expected_kappa(chances, model.predict(new)) > best - 0.005
    assert expected_kappa(chances, other.predict(new)) < best - 0.04
    assert_array_equal(other.predict(new, cost="kappa"), model.predict(new))


def test_kappa_tunes_and_reports(tmp_path):
    (X, y, _), (new, truth, _) = simulated(600, 2), simulated(500, 3)
    model = plain(cost="kappa", l2=[1e6, 1.0]).fit(X, y)
    assert model.held_out_["cost"] == pytest.approx(1 - kappa(y, model.oof_prediction_))
    assert min(tried["held_out_cost"] for tried in model.search_) == pytest.approx(model.held_out_["cost"], abs=0.01)
    weights = np.arange(500) % 3
    judged = model.evaluate(new, truth, weights)
    assert judged["cost"] == pytest.approx(1 - kappa(truth, model.predict(new), weights))
    assert (judged["baseline_cost"], judged["cost_upper_95"]) == (1, None)
    assert judged["confusion_cost"].sum() / weights.sum() == pytest.approx(judged["cost"])
    assert ordrank.metrics.cost(truth, model.predict(new), cost="kappa") == pytest.approx(-model.score(new, truth))
    assert_array_equal(model.decision_function(new).argmax(axis=1), model.predict(new))
    model.save(tmp_path / "model.json")
    loaded = ordrank.load(tmp_path / "model.json")
    assert loaded.cost == "kappa" and loaded.thresholds_ is None
    assert_array_equal(loaded.predict(new), model.predict(new))


def test_the_standard_error_of_kappa_is_that_of_the_bootstrap():
    (_, y, chances), rng = simulated(400, 4), np.random.default_rng(0)
    predicted, squares = chances.argmax(axis=1), np.subtract.outer(range(5), range(5)) ** 2
    tables = rng.multinomial(400, np.bincount(5 * y + predicted, minlength=25) / 400, 4000).reshape(-1, 5, 5)
    by_chance = np.einsum("nt,np,tp->n", tables.sum(axis=2), tables.sum(axis=1), squares) / 400
    spread = np.std((tables * squares).sum(axis=(1, 2)) / by_chance)
    found = ordrank.metrics.evaluate(y, predicted, cost="kappa")["cost_standard_error"]
    assert found == pytest.approx(spread, rel=0.05)


def test_balanced_kappa_is_for_the_balanced_rows():
    (X, y, _), (new, truth, _) = simulated(4000, 5), simulated(4000, 6)
    weights = 1 / np.bincount(truth)[truth]
    even, balanced = (plain(cost="kappa", class_weight=kind).fit(X, y).predict(new) for kind in (None, "balanced"))
    assert kappa(truth, balanced, weights) > kappa(truth, even, weights) + 0.02


def test_recall_and_coverage_hold_on_average_over_training_sets():
    new, _, chances = simulated(4000, 100)
    recalls, coverages, overall, flagged = [], [], [], []

    def covered(ends):
        inside = (ends[:, :1] <= np.arange(5)) & (np.arange(5) <= ends[:, 1:])
        return (chances * inside).sum(axis=0) / chances.sum(axis=0)

    for seed in range(20):
        model = plain().fit(*simulated(4000, seed)[:2])
        is_flagged = {end: model.predict(new, recall={end: 0.8}) == end for end in (0, 4)}
        recalls.append([chances[own, end].sum() / chances[:, end].sum() for end, own in is_flagged.items()])
        # No rule flags fewer rows for that recall than the one that knows the true chances.
        fewest = np.searchsorted(np.cumsum(-np.sort(-chances[:, 4])) / chances[:, 4].sum(), recalls[-1][1])
        flagged.append(is_flagged[4].sum() / fewest)
        coverages.append(covered(model.predict_interval(new, 0.9, coverage="rank")))
        overall.append(covered(model.predict_interval(new, 0.9)))
    assert_allclose(np.mean(recalls, axis=0), 0.8, atol=0.025)
    assert max(flagged) < 1.03
    coverage = np.mean(coverages, axis=0)
    assert coverage.min() > 0.88 and coverage[[0, 4]].max() < 0.93
    assert np.mean(overall, axis=0)[4] < 0.5


@pytest.mark.parametrize(
    "estimator",
    [ordrank.OrdinalC45(n_jobs=1), Reduction(DecisionTreeClassifier(max_leaf_nodes=12))],
    ids=["c45", "any"],
)
@pytest.mark.filterwarnings("ignore:.*too few to be sure")
def test_a_final_tree_unlike_those_of_the_folds_still_meets_the_recall(estimator):
    new, _, chances = simulated(2000, 100)
    models = (estimator.set_params(detect=False).fit(*simulated(2500, seed)[:2]) for seed in range(25))
    recalls = [np.average(model.predict(new, recall={4: 0.8}) == 4, weights=chances[:, 4]) for model in models]
    assert min(recalls) > 0.6 and np.mean(recalls) > 0.79


def test_a_recall_moves_only_the_rows_that_it_must():
    X, y = ranked(900)
    model = plain(order=WORDS).fit(X, words(y))
    own, chance = model.predict(X), model.predict_proba(X)[:, list(model.classes_).index("hot")]
    for share in 0.3, 0.97:
        found = model.predict(X, recall={"hot": share})
        assert chance[found == "hot"].min() > chance[found != "hot"].max()
        assert_array_equal(found[found != "hot"], np.where(own == "hot", "warm", own)[found != "hot"])
        assert np.mean(found[y == 2] == "hot") == pytest.approx(share, abs=0.03)
    cost = np.array([[0, 9, 1], [1, 0, 1], [1, 9, 0]])
    found, by_rank = model.predict(X, cost=cost, recall={"hot": 0.3}), model.predict_proba(X)[:, [0, 2, 1]]
    assert_array_equal(found[found != "hot"], words((by_rank @ cost)[:, :2].argmin(axis=1))[found != "hot"])


def test_a_rank_with_too_few_rows_is_named():
    X, y = ranked(300)
    y[np.argsort(X[:, 0])[-3:]] = 3
    with pytest.warns(OrdrankWarning, match="empty rank"):
        model = plain(order=range(5)).fit(X, y)
    with pytest.raises(ValueError, match='"3" had 3 independent observations held out, too few .* needs 4'):
        model.predict(X, recall={3: 0.8})
    with pytest.warns(OrdrankWarning, match="too few to be sure"):
        model.predict(X, recall={3: 0.5})
    with pytest.warns(OrdrankWarning) as notes:
        assert (model.predict_interval(X, coverage="rank")[:, 1] == 3).all()
    assert ['no rows of "4"' in str(notes[0].message), 'too few rows of "3"' in str(notes[1].message)] == [True] * 2


def test_copies_of_a_rare_row_promise_no_more_than_the_row():
    X, y = ranked(300)
    y[np.argsort(X[:, 0])[-3:]] = 3
    rows = np.repeat(np.arange(300), 20)
    with pytest.raises(ValueError, match="had 3 independent observations"):
        plain().fit(X[rows], y[rows], groups=rows).predict(X, recall={3: 0.8})


def test_counts_give_the_decisions_of_the_rows_written_out():
    X, y, counts = cells()
    rows = np.repeat(np.arange(len(y)), counts)
    short, long = plain().fit(X, y, sample_count=counts), plain().fit(X.iloc[rows], y.iloc[rows])
    for options in {"cost": "kappa"}, {"recall": {3: 0.7}}:
        assert_array_equal(short.predict(X, **options), long.predict(X, **options))


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"recall": {1: 0.8}}, "end of the scale"),
        ({"recall": {7: 0.8}}, "not on the scale"),
        ({"recall": {2: 80}}, "such as 0.8"),
        ({"recall": {2: np.nan}}, "such as 0.8"),
        ({"recall": 0.8}, "must map"),
        ({"recall": {0: 0.8, 2: 0.8}}, "one label"),
        ({"coverage": "ranks"}, "overall or rank"),
        ({"level": 1.0, "coverage": "rank"}, "between 0 and 1"),
    ],
)
def test_bad_options_are_named(options, problem):
    X, y = ranked()
    with pytest.raises(ValueError, match=problem):
        plain().fit(X, y).predict_interval(X, **options)


def test_what_needs_held_out_rows_or_a_new_fit_says_so():
    X, y = ranked()
    for estimator in plain(cost="kappa", folds=0), Reduction(LogisticRegression(), cost="kappa", folds=0):
        with pytest.raises(ValueError, match="kappa needs held-out rows"):
            estimator.fit(X, y)
    with pytest.raises(ValueError, match="no weight of a question"):
        ordrank.questions(y, cost="kappa")
    old = ordrank.load(ROOT / "python/tests/fixtures/v1-numbered.model")
    rows = pd.DataFrame({7: [1.0], 3: ["a"]})
    for model, new, top, problem in (plain(folds=0).fit(X, y), X, 2, "held-out rows"), (old, rows, "high", "a new fit"):
        assert model.predict_risk(new).min() > 0
        for options in {"cost": "kappa"}, {"recall": {top: 0.8}}, {"coverage": "rank"}:
            with pytest.raises(ValueError, match=f"needs {problem}"):
                model.predict_interval(new, **options)


def test_the_risk_is_the_expected_cost_and_comes_true():
    (X, y, _), (new, truth, _) = simulated(20_000, 7), simulated(20_000, 8)
    excess = np.subtract.outer(range(5), range(5))
    model, prices = plain(cost="under=3,over=1").fit(X, y), np.maximum(3 * excess, -excess)
    for options, own in ({}, prices), ({"cost": "squared"}, excess**2), ({"recall": {4: 0.8}}, prices):
        wanted = (model.predict_proba(new) * own.T[model.predict(new, **options)]).sum(axis=1)
        assert_allclose(model.predict_risk(new, **options), wanted)
    for cost in None, "kappa":
        paid = model.evaluate(new, truth, cost=cost)["cost"]
        assert model.predict_risk(new, cost=cost).mean() == pytest.approx(paid, rel=0.05)
    priced = plain().fit(X, y, sample_cost=prices[y])
    with pytest.raises(ValueError, match="own costs"):
        priced.predict_risk(new)


def test_each_rank_has_its_recall_precision_and_coverage():
    (X, y, _), (new, truth, _) = simulated(3000, 9), simulated(2000, 10)
    model, weights = plain().fit(X, y), 1 + np.arange(2000) % 3
    for deciding, covering in ({}, {}), ({"recall": {4: 0.7}}, {"level": 0.8, "coverage": "rank"}):
        judged = model.evaluate(new, truth, weights, **deciding, **covering)
        table, predicted = pd.DataFrame(judged["per_rank"]), model.predict(new, **deciding)
        for name, peer in ("recall", recall_score), ("precision", precision_score):
            wanted = peer(truth, predicted, average=None, sample_weight=weights, zero_division=np.nan)
            assert_allclose(table[name].astype(float), wanted)
        lower, upper = model.predict_interval(new, **deciding, **covering).T
        is_held = (lower <= truth) & (truth <= upper)
        assert_allclose(table["coverage"], np.bincount(truth, weights * is_held) / np.bincount(truth, weights))
        assert judged["intervals"]["width"] == pytest.approx(np.average(upper - lower + 1, weights=weights))
        assert judged["never_predicted"] == sorted(set(truth) - set(predicted))
    model.fit(*simulated(3000, 9, strength=0.7)[:2])
    assert model.held_out_["never_predicted"] == [4] and "Never predicted: “4”" in model.report()


@pytest.mark.parametrize("name", [*GENERAL, "Reduction"])
def test_every_learner_decides_and_its_graph_agrees(name):
    X, y = ranked(400, ranks=4)
    # Whole numbers make many rows tie at a bar.
    X = X.round()
    if name == "Reduction":
        model = Reduction(LogisticRegression(), k_encoding="one-hot", cost="kappa", folds=2, detect=False)
    else:
        model = quick(name, cost="kappa", detect=False)
    assert model.fit(X, y).held_out_["cost"] == pytest.approx(1 - kappa(y, model.oof_prediction_))
    assert kappa(y, model.predict(X)) > 0.65 and np.mean(model.predict(X, recall={3: 0.9})[y == 3] == 3) > 0.85
    if name == "Reduction":
        return
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    for deciding, covering in [
        ({}, {}),
        ({"cost": "under=4,over=1"}, {"level": 0.7}),
        ({"recall": {3: 0.9}}, {"level": 0.8, "coverage": "rank"}),
        ({"recall": {0: 0.5}, "cost": "classification"}, {}),
    ]:
        session = onnxruntime.InferenceSession(model.to_onnx(**deciding, **covering), settings)
        label, rank, *ends = session.run(["label", "rank", "lower", "upper"], {"X": X})
        assert_array_equal([label.astype(int), rank], [model.predict(X, **deciding)] * 2)
        assert_array_equal(np.array(ends, int).T, model.predict_interval(X, **deciding, **covering))
    facts = session.get_modelmeta().custom_metadata_map
    assert [facts[key] for key in ("cost", "recall", "level")] == ["classification", "0=0.5", "0.9"]
    assert json.loads(facts["labels"]) == list("0123")


@pytest.mark.skipif(not CRASHES.exists(), reason="needs the crashes table in ../shared")
@pytest.mark.filterwarnings("ignore::ordrank.OrdrankWarning")
def test_the_rare_top_rank_of_crashes_is_caught():
    X = pd.read_csv(CRASHES).drop(columns="weight")
    y, place = X.pop("injSeverity").to_numpy(), np.random.default_rng(0).random(len(X))
    train = (place < 0.6) & ((y < 4) | (place < 0.14))
    model, new, truth = plain().fit(X[train], y[train]), X[place >= 0.6], y[place >= 0.6]
    default = model.evaluate(new, truth)["per_rank"][4]
    aimed = model.evaluate(new, truth, recall={4: 0.8}, coverage="rank")["per_rank"]
    assert default["recall"] < 0.05 and default["coverage"] < 0.4
    assert aimed[4]["recall"] == pytest.approx(0.8, abs=0.08) and min(rank["coverage"] for rank in aimed) > 0.84


def test_a_stream_is_decided_for_kappa_and_its_ranges_grow(tmp_path):
    (X, y, _), (new, truth, _) = simulated(6000, 11), simulated(4000, 12)
    aimed, other = (ordrank.PRank(order=range(5), cost=cost) for cost in ("kappa", "absolute"))
    for rows, model in itertools.product(np.split(np.arange(6000), [2, 40, 3000]), [aimed, other]):
        model.partial_fit(X[rows], y[rows])
    aimed.save(tmp_path / "model.json")
    predicted = ordrank.load(tmp_path / "model.json").predict(new)
    assert_array_equal(predicted, other.predict(new, cost="kappa"))
    assert aimed.held_out_["cost"] == pytest.approx(1 - kappa(truth, predicted), abs=0.05)
    with pytest.warns(OrdrankWarning, match="far outside"):
        aimed.partial_fit(1000 * X[:5], y[:5])


def test_the_weights_of_ranks_leave_each_ranks_counts_and_precision_alone():
    X, y = ranked(900, 6)
    y = np.digitize(y, [4, 5])
    model = OrdinalLogistic(class_weight="balanced").fit(X, y)
    ranks = model.held_out_["per_rank"]
    assert [rank["support"] for rank in ranks] == np.bincount(y).tolist()
    assert_allclose([rank["precision"] for rank in ranks], precision_score(y, model.oof_prediction_, average=None))


def test_kappa_predicts_no_rank_beyond_those_that_had_rows():
    X, y = ranked(600, 3)
    noisy = X + np.random.default_rng(1).normal(size=X.shape)
    with pytest.warns(OrdrankWarning, match="no training row has the label"):
        model = OrdinalLogistic(cost="kappa", order=range(-3, 7)).fit(noisy, y)
    graph = onnxruntime.InferenceSession(model.to_onnx())
    assert set(model.predict(1.5 * X)) == {0, 1, 2}
    assert_array_equal(graph.run(["label"], {"X": 1.5 * X})[0].astype(int), model.predict(1.5 * X))
    assert "Thresholds" not in model.describe()
