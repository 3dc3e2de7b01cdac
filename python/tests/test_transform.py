"""One column may become several for the learner, while everything that the user sees stays in their own columns."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import quick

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
