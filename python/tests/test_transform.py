"""One column may become several for the learner, while everything that the user sees stays in their own columns."""

from datetime import timedelta, timezone

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from support import python, quick

import ordrank


def moments(rows, days, seed=0):
    return pd.Timestamp("1968-03-01") + pd.to_timedelta(
        np.random.default_rng(seed).integers(days * 1440, size=rows), "m"
    )


def rush(when):
    """Ranks that follow the hour, the weekend and the winter, by pandas' own calendar."""
    return (when.hour >= 15).astype(int) + (when.day_of_week >= 5) + when.month.isin([12, 1, 2])


def test_later_dates_are_predicted_by_their_hour_weekday_and_season():
    when = moments(3000, 4 * 365)
    later = moments(1000, 365, 1) + pd.DateOffset(years=60)
    model = ordrank.OrdinalBoost(rounds=150, learning_rate=0.2, folds=0).fit(pd.DataFrame({"when": when}), rush(when))
    assert (model.predict(pd.DataFrame({"when": later})) == rush(later)).mean() > 0.97


def test_a_part_is_used_only_where_its_cycle_has_come_round():
    def parts(when):
        model = ordrank.OrdinalLogistic(l2=1, folds=0).fit(pd.DataFrame({"t": when}), np.arange(len(when)) % 2)
        return {
            word
            for word in ("hour", "weekday", "July")
            if any(word in title for title in repr(model.describe()).split())
        }

    assert parts(moments(500, 1000)) == {"hour", "weekday", "July"}
    assert parts(moments(500, 300).normalize()) == {"weekday"}
    assert parts(moments(500, 10)) == {"hour"}
    assert parts(moments(500, 3000).to_period("M").to_timestamp()) == {"July"}
    assert parts(moments(100, 1000)) == set()


@pytest.mark.parametrize("learner", ["logistic", "boost", "mlp"])
def test_explanations_the_model_file_and_onnx_go_through_it(learner, tmp_path):
    when = moments(600, 1000)
    X = pd.DataFrame({"noise": np.random.default_rng(0).normal(size=600), "when": when.where(np.arange(600) % 50 > 0)})
    model = quick(learner).fit(X, rush(when))
    model.save(tmp_path / "model.json")
    with pytest.warns(ordrank.OrdrankWarning, match="missing"):
        scores, loaded = model.predict_score(X), ordrank.load(tmp_path / "model.json").predict_score(X)
    assert (loaded == scores).all()

    explained = model.explain(X[:60])
    assert explained.columns == ["noise", "when"] and list(model.importance()) == ["when", "noise"]
    assert_allclose(explained.baseline + explained.effects.sum(axis=1), scores[:60], atol=1e-9)
    assert np.abs(explained.effects[:, 0]).mean() < 0.3 * np.abs(explained.effects[:, 1]).mean()

    days = ((X.when - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
    (exported,) = onnxruntime.InferenceSession(model.to_onnx()).run(
        ["score"], {"noise": X.noise.to_numpy(), "when": days}
    )
    assert_allclose(exported, scores, atol=1e-5)


@pytest.mark.parametrize("trend", [False, True])
def test_the_date_itself_stays_only_where_it_helps_on_later_rows(trend):
    when, rng = moments(1500, 200).sort_values(), np.random.default_rng(0)
    # A level that wanders is no trend to carry on.
    drift = np.linspace(-3, 3, 1500) if trend else np.sin(np.linspace(0, 14, 1500))
    y = np.digitize(drift + when.hour / 8 + rng.normal(size=1500), [0, 1.5, 3])
    model = ordrank.OrdinalLogistic(l2=1).fit(pd.DataFrame({"when": when}), y)
    scores = model.predict_score(pd.DataFrame({"when": when[-1] + pd.to_timedelta([0, 70], "D")}))
    assert scores[1] > scores[0] + 1 if trend else scores[1] == scores[0]


def test_dates_go_with_validation_rows():
    when, other = moments(600, 1000), moments(300, 1000, 1)
    validation = pd.DataFrame({"when": other}), rush(other)
    model = quick("boost", folds=None, learning_rate=0.5).fit(
        pd.DataFrame({"when": when}), rush(when), validation=validation
    )
    assert model.held_out_["mae"] == pytest.approx(-model.score(*validation)) and model.held_out_["mae"] < 0.2


@pytest.mark.parametrize("form", ["text", "objects", "pandas", "polars", "parquet"])
def test_a_time_with_an_offset_gives_its_local_hour(form, tmp_path):
    def column(local):
        offsets = np.random.default_rng(0).choice([-8, 1, 9], len(local))
        zoned = [
            time.tz_localize(timezone(timedelta(hours=int(hours)))) for time, hours in zip(local, offsets, strict=True)
        ]
        if form in ("text", "objects"):
            return pd.DataFrame(
                {"when": pd.Series([time.isoformat() if form == "text" else time for time in zoned], dtype=object)}
            ), offsets
        frame = pd.DataFrame({"when": local.tz_localize("Asia/Tokyo")})
        return pl.from_pandas(frame) if form == "polars" else frame, np.full(len(local), 9)

    local, later = moments(600, 20), moments(200, 20, 1)
    (X, _), (new, offsets), y = column(local), column(later), (local.hour >= 12).astype(int)
    model = ordrank.OrdinalLogistic(l2=0.01).fit(X, y)
    if form == "parquet":
        X.assign(y=y).to_parquet(tmp_path / "rows.parquet")
        python(
            "-m",
            "ordrank",
            "train",
            tmp_path / "rows.parquet",
            "-t",
            "y",
            "--learner",
            "logistic",
            "-o",
            tmp_path / "model",
        )
        model = ordrank.load(tmp_path / "model")
    elsewhere = pd.DataFrame({"when": later.tz_localize("America/Lima")})
    assert all((model.predict(rows) == (later.hour >= 12)).mean() > 0.95 for rows in (new, elsewhere))
    if form == "pandas":
        assert (model.predict_score(new.assign(when=new.when.dt.tz_convert("UTC"))) == model.predict_score(new)).all()

    days = ((later - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy() - offsets / 24
    feed = {"when": days, "when_utc_offset": offsets.astype(float)}
    assert_allclose(
        onnxruntime.InferenceSession(model.to_onnx()).run(["score"], feed)[0], model.predict_score(new), atol=1e-5
    )


def test_times_in_utc_follow_the_summer_time_of_training():
    when = (moments(2000, 700) + pd.DateOffset(years=50)).tz_localize("UTC")
    local = when.tz_convert("Europe/London")
    model = ordrank.OrdinalLogistic(l2=0.01, folds=0).fit(pd.DataFrame({"when": local}), local.hour // 4)
    scores = [model.predict_score(pd.DataFrame({"when": times})) for times in (when, local)]
    assert np.isclose(*scores).mean() > 0.97
    feed = {
        "when": ((when - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(),
        "when_utc_offset": np.zeros(2000),
    }
    assert_allclose(onnxruntime.InferenceSession(model.to_onnx()).run(["score"], feed)[0], scores[0], atol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_a_line_finds_the_gap_between_two_dates(seed):
    ordered, days = moments(600, 700, seed).normalize(), np.random.default_rng(seed).integers(1, 11, 600)
    X = pd.DataFrame({"ordered": ordered, "delivered": ordered + pd.to_timedelta(days, "D")})
    y = np.digitize(days + np.random.default_rng(seed + 9).normal(size=600), [3, 5, 7, 9])
    assert ordrank.OrdinalLogistic().fit(X, y).held_out_["mae"] < 0.6
