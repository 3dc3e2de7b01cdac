"""Ordered features keep their order, codes of many levels are learned from, and codes for no answer are missing."""

import io

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from support import python, quick

import ordrank

GRADES = ["tin", "bronze", "silver", "gold", "diamond"]
LIKERT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
BANDS = ["<5", "5-9", "10-49", "50-99", "100+"]


def graded(levels, without=None):
    rng = np.random.default_rng(0)
    place = rng.choice([at for at in range(5) if at != without], 500)
    return pd.DataFrame({"f": np.take(levels, place)}), np.digitize(place + rng.normal(size=500), [1, 2, 3])


def exported_scores(model, X):
    feed = {name: X[name].astype(object).fillna("").to_numpy() if name == "f" else X[name].to_numpy() for name in X}
    return onnxruntime.InferenceSession(model.to_onnx()).run(["score"], feed)[0]


@pytest.mark.parametrize("how", ["argument", "pandas", "polars", "likert", "bands"])
def test_an_ordered_feature_is_its_position_to_trees_and_takes_a_constraint(how):
    levels = {"likert": LIKERT, "bands": BANDS}.get(how, GRADES)
    X, y = graded(levels)
    typed = {
        "pandas": lambda: X.astype(pd.CategoricalDtype(levels, ordered=True)),
        "polars": lambda: pl.from_pandas(X).cast(pl.Enum(levels)),
    }.get(how, lambda: X)()
    model = quick("boost", monotone={"f": "+"}, ordered={"f": levels} if how == "argument" else None).fit(typed, y)
    by_hand = pd.DataFrame({"f": X.f.map(levels.index)})
    wanted = quick("boost", monotone={"f": "+"}).fit(by_hand, y).predict_score(by_hand)
    assert_allclose(model.predict_score(X), wanted)
    assert_allclose(exported_scores(model, X), wanted, atol=1e-5)


@pytest.mark.parametrize("learner", ["logistic", "mlp"])
def test_a_level_that_no_row_had_lies_between_its_neighbours(learner):
    model = quick(learner, ordered={"f": GRADES}).fit(*graded(GRADES, without=3))
    assert (np.diff(model.predict_score(pd.DataFrame({"f": GRADES}))) > 0).all()


def test_a_linear_learner_still_sees_an_effect_that_bends():
    X, _ = graded(GRADES)
    y = (X.f == "silver").astype(int) ^ (np.arange(500) % 20 == 0)
    assert list(quick("logistic", ordered={"f": GRADES}).fit(X, y).predict(pd.DataFrame({"f": GRADES}))) == [
        0,
        0,
        1,
        0,
        0,
    ]


@pytest.mark.parametrize("kind", ["csv", "parquet", "dta"])
def test_the_command_takes_an_order_from_its_option_or_from_the_file(kind, tmp_path):
    X, y = graded(GRADES)
    table, path = X.astype(pd.CategoricalDtype(GRADES, ordered=True)).assign(y=y), tmp_path / f"rows.{kind}"
    {"csv": table.to_csv, "parquet": table.to_parquet}.get(
        kind, lambda to, index: table.to_stata(to, write_index=index)
    )(path, index=False)
    order = ["--ordered", "f=" + ",".join(GRADES)] * (kind == "csv")
    python("-m", "ordrank", "train", path, "-t", "y", *order, "--learner", "boost", "-o", tmp_path / "model")
    assert_allclose(
        ordrank.load(tmp_path / "model").predict_score(X),
        ordrank.OrdinalBoost(ordered={"f": GRADES}).fit(X, y).predict_score(X),
    )


def test_a_value_outside_the_declared_order_is_named():
    with pytest.raises(ValueError, match=r'column "f" has "diamond" at row \d+.*`ordered`'):
        quick("boost", ordered={"f": GRADES[:4]}).fit(*graded(GRADES))


def coded(rows, seed, effect=1.0):
    rng = np.random.default_rng(seed)
    code, x = rng.integers(600, size=rows), rng.normal(size=rows)
    score = x + effect * np.random.default_rng(9).normal(size=600)[code] + rng.normal(0, 0.4, rows)
    return pd.DataFrame({"x": x, "f": [f"{10 * at:05}" for at in code]}), np.digitize(score, [-1, 0, 1])


@pytest.mark.filterwarnings("ignore:.*new category")
@pytest.mark.parametrize("learner", ["boost", "mlp", "c45"])
def test_postcodes_are_learned_from_with_an_honest_cost(learner):
    (X, y), (new, truth) = coded(3000, 0), coded(3000, 1)
    settings = {"learning_rate": 0.3} if learner == "boost" else {}
    model, plain = (quick(learner, folds=4, **settings).fit(part, y) for part in (X, X[["x"]]))
    assert -model.score(new, truth) < -0.8 * plain.score(new, truth)
    assert 0.95 < model.held_out_["mae"] / -model.score(new, truth) < 1.2
    assert (model.predict(new.astype({"f": int})) == model.predict(new)).all()
    assert_allclose(exported_scores(model, new), model.predict_score(new), atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*new category")
def test_useless_levels_cost_no_member_and_no_accuracy():
    (X, y), (new, truth) = coded(1200, 0, effect=0), coded(3000, 1, effect=0)
    wide = [X.assign(**{f"g{k}": X.f.sample(frac=1, random_state=k).to_numpy() for k in range(4)}) for X in (X, new)]
    model, plain = quick("auto").fit(wide[0], y), quick("auto").fit(X[["x"]], y)
    untried = [
        {row["member"] for row in each.describe()["Left out"] if "size" in row["why"]} for each in (model, plain)
    ]
    assert untried[0] == untried[1]
    assert model.score(wide[1], truth) > 1.05 * plain.score(new, truth)


def test_the_identifier_of_a_store_is_a_code_and_that_of_a_patient_is_not():
    X, y = coded(3000, 0)
    assert "store_id" in quick("boost").fit(X.rename(columns={"f": "store_id"}), y).importance()
    with pytest.warns(ordrank.OrdrankWarning, match="left out"):
        assert list(quick("boost").fit(X.rename(columns={"f": "patient_id"}), y).importance()) == ["x"]


@pytest.mark.parametrize(("last", "is_number"), [("01234", False), ("010012.5", True)])
def test_a_leading_zero_makes_codes_however_late_it_comes(last, is_number):
    cells = [str(10_000 + n % 80) for n in range(400)] + [last]
    model = quick("logistic").fit(pd.DataFrame({"zip": cells}), np.arange(401) % 3)
    assert ({"zip=10007", "zip=01234"} <= set(model.coef_names_)) != is_number


@pytest.mark.filterwarnings("ignore:.*(loses|missing|skipped)")
@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, lambda X: X[["x"]].to_numpy()])
def test_missing_codes_are_as_if_the_cells_were_empty(container, tmp_path):
    X, y = graded(GRADES)
    gap = np.arange(500) % 7 == 0
    X["x"] = (y + np.random.default_rng(1).normal(size=500)).round(1)
    blank, given = X.mask(np.c_[gap, np.roll(gap, 1)]), X.copy()
    given.loc[gap, "f"], given.loc[np.roll(gap, 1), "x"] = "Refused", -99
    unknown = np.roll(gap, 2)
    wanted = quick("logistic", drop_unlabelled=True).fit(container(blank), np.where(unknown, np.nan, y))
    model = quick("logistic", drop_unlabelled=True, missing=[-99, "refused"]).fit(
        container(given), np.where(unknown, -99, y)
    )
    assert_allclose(model.predict_score(container(given)), wanted.predict_score(container(blank)))
    assert model.classes_.dtype.kind == "i" and model.score(container(given), np.where(unknown, -99, y)) < 0
    if container is pd.DataFrame:
        model.save(tmp_path / "model")
        given.to_csv(tmp_path / "rows.csv", index=False)
        found = python("-m", "ordrank", "predict", tmp_path / "model", tmp_path / "rows.csv", "--score")
        assert_allclose(pd.read_csv(io.StringIO(found)).score, model.predict_score(given))


DAYS = pd.to_datetime(["2020-01-01 00:00", "2021-01-01 09:30", "2022-01-01 00:00"])


@pytest.mark.parametrize(
    "levels", [DAYS, DAYS.tz_localize("Europe/Paris"), DAYS.date, np.float32([0.1, 0.3, 0.7])], ids=range(4)
)
@pytest.mark.filterwarnings("ignore:.*(predicts the target perfectly|are separable)")
def test_a_row_finds_its_level_without_the_categorical_type(levels):
    y = np.arange(300) % 3
    X = pd.DataFrame({"a": pd.Categorical(levels[y])})
    model = quick("logistic", l2=1).fit(X, y)
    for rows in (X.head(3).to_dict("records"), pd.DataFrame({"a": levels}), [X.iloc[at] for at in range(3)]):
        assert list(model.predict(rows)) == [0, 1, 2]
