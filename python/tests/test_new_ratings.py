"""OrdinalFactor learns new users, new items and further ratings, and ranks by what a user would choose and like."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import ROOT

import ordrank
from ordrank import OrdinalFactor, OrdrankWarning

PAIR = ["who", "film"]
USERS, FILMS = 300, 200
MOVIELENS = ROOT.parent / "shared/data/real/movielens/ratings.csv"


def world() -> pd.DataFrame:
    """Each user mostly chooses films of one genre in four, and likes them by a taste that has nothing to do with it."""
    rng = np.random.default_rng(0)
    users, films = np.divmod(rng.permutation(USERS * FILMS), FILMS)
    score = (rng.normal(size=(USERS, 2)) @ rng.normal(size=(2, FILMS)) + rng.normal(size=(USERS, 1)))[users, films]
    stars = 1 + np.digitize(1.5 * score + rng.logistic(size=len(score)), [-3, -1, 1, 3])
    pairs = pd.DataFrame({"who": users, "film": films, "stars": stars, "score": score, "pages": films % 7})
    chosen = pairs[rng.random(len(pairs)) < np.where(users % 4 == films % 4, 0.7, 0.1)]
    return chosen.assign(turn=chosen.groupby("who").cumcount(), hour=rng.random(len(chosen)))


RATINGS = world()
OLD, NEW = RATINGS[RATINGS.who < 200], RATINGS[RATINGS.who >= 200]


def fitted(ratings: pd.DataFrame, columns: list[str] = PAIR, **settings: Any) -> Any:
    model = OrdinalFactor(**{"user": "who", "item": "film", "factors": 8, "folds": 0, "n_jobs": 1, **settings})
    return model.fit(ratings[columns], ratings.stars)


def taught(model: Any, *batches: pd.DataFrame, **options: Any) -> Any:
    model = pickle.loads(pickle.dumps(model))
    for batch in batches:
        model.partial_fit(batch, batch.stars, **options)
    return model


def cost(model: Any, ratings: pd.DataFrame) -> float:
    return -float(model.score(ratings, ratings.stars))


@pytest.mark.parametrize(
    "settings", [{}, {"cost": "classification"}, {"class_weight": "balanced"}, {"choice_factors": 0}]
)
def test_new_users_do_as_well_as_in_a_whole_fit_and_others_do_not_change(settings: dict[str, Any]) -> None:
    known, later = NEW[NEW.turn < 10], NEW[NEW.turn >= 10]
    model = fitted(OLD, folds=2, **settings)
    updated, whole = taught(model, known), fitted(pd.concat([OLD, known]), folds=2, **settings)
    assert cost(updated, later) < 1.02 * cost(whole, later)
    assert_array_equal(updated.predict_proba(OLD), model.predict_proba(OLD))
    assert pd.DataFrame(updated.recommend([3, 4], 50)).equals(pd.DataFrame(model.recommend([3, 4], 50)))


def test_a_known_users_earlier_ratings_are_honoured() -> None:
    first, second, later = NEW[NEW.turn < 20], NEW[NEW.turn.between(20, 24)], NEW[NEW.turn > 24]
    model = fitted(OLD)
    at_once = cost(taught(model, pd.concat([first, second])), later)
    assert cost(taught(model, first, second), later) < 1.02 * at_once < 0.95 * cost(taught(model, second), later)
    one_by_one = taught(model, *(batch for _, batch in NEW[NEW.turn <= 24].groupby("turn")))
    assert cost(one_by_one, later) < 1.05 * at_once
    # The same holds for ratings that the fit itself saw.
    further = taught(fitted(pd.concat([OLD, first])), second)
    assert cost(further, later) < 1.02 * cost(fitted(pd.concat([OLD, first, second])), later)


@pytest.mark.parametrize("columns", [PAIR, ["hour", "who", "pages", "film"]])
def test_new_items_are_learned_and_recommended(columns: list[str], tmp_path: Path) -> None:
    is_old, is_test = (RATINGS.film < 170) & (RATINGS.who < 270), RATINGS.turn % 3 == 0
    old, new, test = RATINGS[is_old & ~is_test], RATINGS[~is_old & ~is_test], RATINGS[~is_old & is_test]
    model = fitted(old, columns)
    taught(model, new).save(tmp_path / "model.json")
    updated: Any = ordrank.load(tmp_path / "model.json")
    assert cost(updated, test) < 1.04 * cost(fitted(RATINGS[~is_test], columns), test)
    assert_array_equal(updated.predict_score(test), taught(model, new, revise_items=False).predict_score(test))
    listed = pd.DataFrame(updated.recommend(range(USERS), 5, candidates=range(170, FILMS)))
    assert (listed.who % 4 == listed.film % 4).mean() > 0.6
    rows = listed.assign(pages=listed.film % 7, hour=0.5)
    assert_allclose(listed.expected, updated.predict_proba(rows) @ updated.classes_, atol=0.1)


def test_known_items_change_only_when_asked() -> None:
    is_rare = (OLD.film < 20) & (OLD.who >= 8)
    model, test = fitted(OLD[~is_rare]), OLD[is_rare & (OLD.who < 100)]
    more = OLD[is_rare & (OLD.who >= 100)]
    test = test[test.film.isin(OLD.film[~is_rare])]
    assert_array_equal(taught(model, more).predict_score(test), model.predict_score(test))
    assert cost(taught(model, more, revise_items=True), test) < 0.93 * cost(model, test)


def test_threads_change_nothing_and_a_refusal_leaves_no_trace() -> None:
    model = fitted(OLD[OLD.film < 170])
    one, three = (taught(model.set_params(n_jobs=jobs), NEW) for jobs in (1, 3))
    assert_array_equal(one.predict_score(NEW), three.predict_score(NEW))
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="cost"):
        model.partial_fit(NEW, NEW.stars, sample_cost=np.tile([0, 5, 1, 5, 1], (len(NEW), 1)))
    assert pickle.dumps(model) == before
    assert_array_equal(model.partial_fit(NEW, NEW.stars).predict_score(NEW), one.predict_score(NEW))


def test_arrays_words_and_a_model_that_is_not_fitted() -> None:
    by_frame = taught(fitted(OLD), NEW).predict_score(NEW)
    model = OrdinalFactor(user=0, item=1, factors=8, folds=0)
    for part in OLD, NEW:
        model.partial_fit(part[PAIR].to_numpy(), part.stars.to_numpy())
    assert_array_equal(model.predict_score(NEW[PAIR].to_numpy()), by_frame)
    twins = pd.DataFrame({"who": ["ada", "Ada"] * 10, "film": np.arange(20) // 2, "stars": [5, 1] * 10})
    assert taught(fitted(OLD), twins).predict(twins.head(2)).tolist() == [5, 1]


def test_a_visitor_gets_what_an_update_would_give_and_changes_nothing() -> None:
    model, own = fitted(OLD, folds=2), NEW[(NEW.who == 250) & (NEW.turn < 10)]
    before, wanted = pickle.dumps(model), pd.DataFrame(taught(model, own).recommend(250, exclude=own))
    for ratings in own, own[["film", "stars"]], own.set_index("film").stars, dict(own[["film", "stars"]].to_numpy()):
        pd.testing.assert_frame_equal(pd.DataFrame(model.recommend(ratings=ratings)), wanted, atol=1e-4)
    both = pd.DataFrame(model.recommend(ratings=NEW[NEW.who.isin([250, 251]) & (NEW.turn < 10)]))
    assert both.film[both.who == 250].tolist() == wanted.film.tolist() and len(both) == 20
    further = own.assign(who=7)
    assert_array_equal(
        model.recommend(7, ratings=further)["film"], taught(model, further).recommend(7, exclude=own.film)["film"]
    )
    assert pickle.dumps(model) == before
    with pytest.warns(OrdrankWarning, match="does not know 1 rated item"):
        model.recommend(ratings={1: 5, "no such": 2})
    for bad, why in ({1: 7}, "not on the scale"), ({1: None}, "missing"), (own[PAIR], "'stars'"), ([1], "must map"):
        with pytest.raises(ValueError, match=why):
            model.recommend(ratings=bad)


def test_lists_hold_what_a_user_would_both_choose_and_like() -> None:
    known, later = RATINGS[RATINGS.turn >= 15], RATINGS[(RATINGS.turn < 15) & (RATINGS.stars >= 4)]
    model = fitted(known)
    both, by_rating = (
        pd.DataFrame(model.recommend(range(USERS), 5, exclude=known, by=by)) for by in ("both", "rating")
    )
    assert len(both.merge(later, on=PAIR)) > 1.5 * len(by_rating.merge(later, on=PAIR))
    assert both.merge(RATINGS, on=PAIR).stars.mean() > RATINGS.stars.mean() + 0.6
    assert (by_rating.groupby("who").expected.diff().dropna() <= 0).all()
    with pytest.raises(ValueError, match="`by`"):
        model.recommend(1, by="stars")


def test_choices_that_are_random_hardly_disturb_the_list() -> None:
    ratings = pd.read_csv(ROOT / "data/ratings.csv").rename(columns={"user": "who"})
    model, users = fitted(ratings), ratings.who.unique()
    both, best = (model.recommend(users, 5, exclude=ratings, by=by)["expected"].mean() for by in ("both", "rating"))
    assert both > best - 0.1 > ratings.stars.mean() + 0.7


def test_candidates_keep_the_order_of_the_whole_list() -> None:
    model = fitted(OLD)
    whole = [film for film in model.recommend(7, FILMS)["film"] if film % 9 == 0 and film != 18]
    assert model.recommend(7, 99, candidates=range(0, FILMS, 9), exclude=[18])["film"].tolist() == whole
    assert len(model.recommend(7, candidates=[])["film"]) == 0
    with pytest.warns(OrdrankWarning, match="does not know 1 candidate"):
        assert model.recommend(7, candidates=[3, 3, 999])["film"].tolist() == [3]


def test_similar_items_share_their_raters_and_their_ratings() -> None:
    twin = RATINGS[RATINGS.film == 5].assign(film=999)
    model = fitted(pd.concat([RATINGS, twin]))
    like = model.similar_items(5, 10)
    assert like["film"][0] == 999 and (like["film"][1:] % 4 == 1).sum() >= 7
    assert (np.diff(like["similarity"]) <= 0).all()
    assert model.similar_items(999, candidates=[5, 999])["similarity"] == pytest.approx(like["similarity"][:1])
    with pytest.raises(ValueError, match="no item"):
        model.similar_items("no such")


@pytest.mark.skipif(not MOVIELENS.exists(), reason="the MovieLens ratings are not here")
def test_movielens_lists_are_as_good_as_promised() -> None:
    ratings = pd.read_csv(MOVIELENS).set_axis([*PAIR, "stars", "time"], axis=1).sort_values("time", kind="stable")
    is_late = ratings.groupby("who").cumcount(ascending=False) < 10
    known = ratings[~is_late].sort_index()
    model = OrdinalFactor(user="who", item="film", l2=0.08, epochs=35, folds=0).fit(known[PAIR], known.stars)
    liked = ratings[is_late & (ratings.stars >= 4)]
    lists = pd.DataFrame(model.recommend(liked.who.unique(), exclude=known))
    assert len(lists.merge(liked, on=PAIR)) / len(lists) >= 0.056
