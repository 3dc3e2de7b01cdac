"""What an estimator of users and items can do beyond the others."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import narwhals.stable.v2 as nw
import numpy as np

from . import _engine, _labels
from ._columns import NO_LEVEL, Cells, is_pandas, listed, spell
from ._features import Given
from ._labels import Labels
from ._layout import Layout
from ._online import Online
from ._settings import is_whole
from ._types import Array, Data

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
Ratings = list[tuple[str, str]]


@dataclass(frozen=True)
class Wanted:
    """Which items to list."""

    top: int
    candidates: list[str] | None
    by_rating: bool = False
    exclude: list[str] = field(default_factory=list)
    ratings: Ratings = field(default_factory=list)


class Recommender(Online):
    """An estimator that learns each user's taste in items."""

    def partial_fit(
        self,
        X: Data,
        y: Data,
        classes: Data = None,
        sample_weight: Data = None,
        *,
        sample_cost: Data = None,
        sample_count: Data = None,
        revise_items: bool = False,
    ) -> Self:
        """Learn new users, new items and further ratings. Other users' predictions do not change.

        Give only ratings that the model has not learned. On a model that is not fitted, this is `fit`. An error leaves
        the model as it was.

        Parameters
        ----------
        X, y, sample_weight, sample_cost, sample_count
            As for `fit`. Weights are in the unit of training.
        classes : array-like, optional
            Every label that will come, if the first rows may lack some and the estimator has no `order`.
        revise_items : bool, default=False
            Lets the ratings change known items too, and so everyone's predictions for those.
        """
        return self._learn(X, y, classes, sample_weight, sample_cost, sample_count, bool(revise_items))

    def recommend(
        self,
        user: Data = None,
        top: int = 10,
        *,
        exclude: Data = None,
        candidates: Data = None,
        ratings: Data = None,
        by: Literal["both", "rating"] = "both",
    ) -> dict[str, Array]:
        """The items that a user would choose and like, best first. Without `exclude`, those rated are among them.

        Parameters
        ----------
        user : identifier, or list of identifiers
            A new user gets the items that people choose and like in general, with a warning. A visitor who brings
            `ratings` needs no name.
        top : int, default=10
            The number of items for each user.
        exclude : iterable or data frame, optional
            The items to leave out, or anyone's ratings with the user and the item column as in training.
        candidates : iterable, optional
            The only items to consider.
        ratings : mapping or data frame, optional
            Ratings that the model has not learned: each item's label, or a frame with the item and the target column
            as in training, and the user's if there are several. They shape the list and are left out of it, and the
            model does not change.
        by : {"both", "rating"}, default="both"
            Ranks by the chance of both choosing and liking an item, or by the expected rating alone.

        Returns
        -------
        dict
            The columns that the command writes, which `pandas.DataFrame` takes: the user (for several only) and the
            item under their names in training, or else as `user` and `item`; `prediction`; and if the model has
            probabilities `p_<label>` in the scale's order and `expected`. Items are integers if all of the model's
            items are, and otherwise text.
        """
        if by not in ("both", "rating"):
            raise ValueError(f"`by` must be 'both' or 'rating', not {by!r}")
        wanted, (users, new) = (
            replace(self._wanted(top, candidates), by_rating=by == "rating"),
            self._audience(user, ratings),
        )
        spelt = [None if each is None else spell(each) for each in users]
        lists = [
            _engine.recommend(self._ranker, each, replace(wanted, exclude=left_out, ratings=own))
            for each, left_out, own in zip(spelt, self._left_out(spelt, exclude), new, strict=True)
        ]
        own = {"prediction": self.order_[[rank for _, ranks, _ in lists for rank in ranks]]}
        if chances := [found for _, _, found in lists if found is not None]:
            probabilities, expected = (np.concatenate(parts) for parts in zip(*chances, strict=True))
            by_rank = probabilities.reshape(-1, len(self.order_)).T
            own |= {f"p_{label}": column for label, column in zip(self._labels.spelt, by_rank, strict=True)}
            own["expected"] = expected

        names, several = self._headers(own), _is_list(user) or len(users) > 1
        whom = {names[0]: _labels.as_values(users).repeat([len(items) for items, _, _ in lists])} if several else {}
        return whom | {names[1]: self._as_items([item for items, _, _ in lists for item in items])} | own

    def similar_items(self, item: Data, top: int = 10, *, candidates: Data = None) -> dict[str, Array]:
        """The `top` items that are most like `item`: chosen by the same users, and rated alike by them.

        It gives the item column as `recommend` does, and `similarity`, from −1 to 1. `candidates` are the only items
        to consider.
        """
        wanted = self._wanted(top, candidates)
        items, similarities = _engine.similar_items(self._ranker, spell(item), wanted)
        own = {"similarity": np.array(similarities)}
        return {self._headers(own)[1]: self._as_items(items)} | own

    def _adopt(self, ranker: _engine.Ranker, parts: dict[str, Any], labels: Labels, layout: Layout) -> Self:
        self._target: str = parts["target"]
        ranker.prepare()
        return super()._adopt(ranker, parts, labels, layout)

    def _wanted(self, top: int, candidates: Data) -> Wanted:
        self._check_fitted()
        if not is_whole(top) or top < 0:
            raise ValueError(f"`top` must be a whole number, 0 or more, not {top!r}")
        if candidates is not None and not _is_flat(candidates):
            raise ValueError("`candidates` must be a list of items")
        return Wanted(min(int(top), 2**32), None if candidates is None else [*map(spell, listed(candidates))])

    def _identifier_columns(self) -> list[str]:
        return [str(self.params_[role]) for role in ("user", "item")]

    def _headers(self, own: dict[str, Array]) -> list[str]:
        names = self._identifier_columns()
        return ["user", "item"] if self._layout.names is None or not own.keys().isdisjoint(names) else names

    def _as_items(self, items: list[str]) -> Array:
        return np.array(items, np.int64 if all(map(WHOLE_NUMBER.fullmatch, self._ranker.items())) else object)

    def _audience(self, user: Data, ratings: Data) -> tuple[list[Any], list[Ratings]]:
        """Who gets a list, and the ratings of each that the model has not learned."""
        users = listed(user) if _is_list(user) else [user]
        if not users or any(map(_is_list, users)) or (ratings is None and user is None):
            raise ValueError("`user` must be one identifier, or a flat list of at least one; or give `ratings`")
        if ratings is None:
            return users, [[]] * len(users)
        raters, given = self._ratings(ratings)
        if raters is None:
            if len(users) > 1:
                raise ValueError(f"for several users, `ratings` needs the column {self._identifier_columns()[0]!r}")
            return users, [given]
        keys, by_key = self._ranker.user_keys(raters.levels), dict[str, tuple[Any, Ratings]]()
        for code, rating in zip(raters.codes.tolist(), given, strict=True):
            by_key.setdefault(keys[code], (raters.values[code], []))[1].append(rating)
        if user is None:
            return [rater for rater, _ in by_key.values()], [own for _, own in by_key.values()]
        found = [by_key.get(key, (None, []))[1] for key in self._ranker.user_keys([*map(spell, users)])]
        if not any(found):
            raise ValueError("`ratings` has no rating by those who get a list; name its users, or none")
        return users, found

    def _ratings(self, ratings: Data) -> tuple[Cells | None, Ratings]:
        """The user of each rating, if they are named, and its item and label."""
        user, item = self._identifier_columns()
        if isinstance(ratings, Mapping) or is_pandas(ratings, "Series"):
            ratings = {item: [key for key, _ in ratings.items()], self._target: [label for _, label in ratings.items()]}
        elif not _is_frame(ratings):
            raise ValueError("`ratings` must map each item to its label, or be a data frame of ratings")
        given = Given(ratings)
        names = given.names or []
        # Labels that came as a bare array have no name of their own.
        rest = [name for name in names if name not in (user, item)]
        target = rest[0] if len(rest) == 1 and self._target == "y" else self._target
        if missing := [name for name in (item, target) if name not in names]:
            raise ValueError(f"`ratings` lacks the column {missing[0]!r}; give the items and their labels")
        if given.rows == 0:
            raise ValueError("`ratings` has no rows")
        wanted = [item, user] if user in names else [item]
        items, *raters = given.cells({names.index(name): name for name in wanted}, categorical=wanted)
        labels = self._labels.read(given.column(names.index(target))).coded()
        for name, cells in zip([target, *wanted], [labels, items, *raters], strict=True):
            if (gaps := np.flatnonzero(cells.codes == NO_LEVEL)).size:
                raise ValueError(f"in `ratings`, {name!r} is missing at row {gaps[0]} (counted from 0); leave it out")
        spelt = [np.array(cells.levels, object)[cells.codes].tolist() for cells in (items, labels)]
        return next(iter(raters), None), list(zip(*spelt, strict=True))

    def _left_out(self, users: list[str | None], exclude: Data) -> list[list[str]]:
        """The items to leave out for each of `users`."""
        if not _is_frame(exclude):
            if exclude is not None and not _is_flat(exclude):
                raise ValueError("`exclude` must be a list of items or a data frame of ratings")
            return [[] if exclude is None else [spell(item) for item in listed(exclude)]] * len(users)
        if len(named := [user for user in users if user is not None]) < len(users):
            raise ValueError("for a visitor without a name, `exclude` must be a list of items")
        given, wanted = Given(exclude), self._identifier_columns()
        names = given.names or []
        if missing := [name for name in wanted if name not in names]:
            raise ValueError(f"`exclude` lacks the column {missing[0]!r}; give the ratings, or a list of items")
        raters, items = given.cells({names.index(name): name for name in wanted}, categorical=wanted)
        keys, rater_keys, levels = self._ranker.user_keys(named), self._ranker.user_keys(raters.levels), items.levels
        rated: dict[str, list[str]] = {key: [] for key in keys}
        asked = [code for code, key in enumerate(rater_keys) if key in rated]
        rows = np.isin(raters.codes, asked) & (items.codes != NO_LEVEL)
        for rater, item in zip(raters.codes[rows].tolist(), items.codes[rows].tolist(), strict=True):
            rated[rater_keys[rater]].append(levels[item])
        return [rated[key] for key in keys]


def _is_list(value: Data) -> bool:
    return not isinstance(value, str | bytes) and bool(np.iterable(value))


def _is_flat(value: Data) -> bool:
    return _is_list(value) and not _is_frame(value) and getattr(value, "ndim", 1) == 1


def _is_frame(value: Data) -> bool:
    return isinstance(nw.from_native(value, eager_only=True, pass_through=True), nw.DataFrame)
