"""OrdinalFactor and its recommendations."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ordrank
from ordrank import OrdinalFactor, OrdrankWarning

# Even users love the even films and odd users the odd ones. Each has rated four films in five.
PAIRS = np.array([(user, film) for user in range(60) for film in range(40) if (user + film) % 5])
RATINGS = pd.DataFrame(PAIRS, columns=["who", "film"])
STARS = np.where(PAIRS.sum(axis=1) % 2, 1.0, 4.5)


def fitted(X: Any = RATINGS, **settings: Any) -> OrdinalFactor:
    return OrdinalFactor(**{"user": "who", "item": "film", "factors": 4, "folds": 2, **settings}).fit(X, STARS)


def test_it_lists_the_best_unrated_items_as_predict_rates_them(tmp_path: Path) -> None:
    model = fitted()
    model.save(tmp_path / "model.json")
    loaded: Any = ordrank.load(tmp_path / "model.json")
    for exclude in (RATINGS, pl.from_pandas(RATINGS), RATINGS.film[RATINGS.who == 7]):
        best = pd.DataFrame(loaded.recommend(7, top=4, exclude=exclude))
        assert list(best) == ["film", "prediction", "p_1", "p_4.5", "expected"]
        assert sorted(best["film"]) == [3, 13, 23, 33]
        rows = pd.DataFrame({"who": 7, "film": best["film"]})
        assert_array_equal(best["prediction"], model.predict(rows))
        assert_allclose(best[["p_1", "p_4.5"]], model.predict_proba(rows))


def test_identifiers_may_be_text_or_columns_of_an_array() -> None:
    assert fitted(RATINGS.map("#{}".format)).recommend("#7", 1)["film"][0] in {f"#{film}" for film in range(1, 40, 2)}
    assert (fitted(PAIRS, user=0, item=1).recommend(8)["item"] % 2 == 0).all()


def test_a_new_user_warns_and_mistakes_are_explained() -> None:
    model = fitted(folds=0, cost="under=5,over=1")
    with pytest.warns(OrdrankWarning, match="new user"):
        assert list(model.recommend("ada", top=0, exclude=RATINGS)) == ["film", "prediction"]
    with pytest.raises(ValueError, match="top"):
        model.recommend(7, top=-1)
    with pytest.raises(ValueError, match="'who'"):
        model.recommend(7, exclude=RATINGS[["film"]])
    with pytest.raises(ValueError, match="list of items"):
        model.recommend(7, exclude="13")


def test_several_users_each_get_their_own_list() -> None:
    model = fitted()
    for users in ([7, 12], np.array([7, 12]), pl.Series([7, 12])):
        both = pd.DataFrame(model.recommend(users, top=3, exclude=RATINGS))
        alone = [pd.DataFrame(model.recommend(user, top=3, exclude=RATINGS)) for user in (7, 12)]
        assert both.pop("who").tolist() == [7, 7, 7, 12, 12, 12]
        assert both.equals(pd.concat(alone, ignore_index=True))
    with pytest.raises(ValueError, match="flat list"):
        model.recommend([[7, 12]])


@pytest.mark.filterwarnings("ignore:.*predicts the target perfectly")
def test_identifiers_that_differ_in_case_stay_apart() -> None:
    ratings = pd.DataFrame({"who": ["aB3", "Ab3"] * 40, "film": np.arange(80) // 2})
    model = OrdinalFactor(user="who", item="film", folds=0).fit(ratings, [2, 1] * 40)
    assert_array_equal(model.predict(ratings.head(2)), [2, 1])
