"""What an estimator of users and items can do beyond the others."""

import re

import narwhals.stable.v2 as nw
import numpy as np

from . import _labels
from ._built_in import BuiltIn
from ._columns import NO_LEVEL, listed, spell
from ._features import Given
from ._settings import is_whole
from ._types import Array, Data

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class Recommender(BuiltIn):
    """An estimator that learns each user's taste in items."""

    def recommend(self, user: Data, top: int = 10, *, exclude: Data = None) -> dict[str, Array]:
        """The items that a user would rate highest, best first. Without `exclude`, those rated already are among them.

        Parameters
        ----------
        user : identifier, or list of identifiers
            A new user gets the items that people like in general, with a warning.
        top : int, default=10
            The number of items for each user.
        exclude : iterable or data frame, optional
            The items to leave out, or anyone's ratings with the user and the item column as in training.

        Returns
        -------
        dict
            The columns that the command writes, which `pandas.DataFrame` takes: the user (for a list only) and the
            item under their names in training, or else as `user` and `item`; `prediction`; and if the model has
            probabilities `p_<label>` in the scale's order and `expected`. Items are integers if all of the model's
            items are, and otherwise text.
        """
        self._check_fitted()
        if not is_whole(top) or top < 0:
            raise ValueError(f"`top` must be a whole number, 0 or more, not {top!r}")
        several = _is_list(user)
        users, known = listed(user) if several else [user], self._ranker.items()
        if not users or any(map(_is_list, users)):
            raise ValueError("`user` must be one identifier, or a flat list of at least one")
        spelt = [spell(each) for each in users]
        lists = [
            self._ranker.recommend(each, min(int(top), len(known)), left_out)
            for each, left_out in zip(spelt, self._left_out(spelt, exclude), strict=True)
        ]
        own = {"prediction": self.order_[[rank for _, ranks, _ in lists for rank in ranks]]}
        if chances := [found for _, _, found in lists if found is not None]:
            probabilities, expected = (np.concatenate(parts) for parts in zip(*chances, strict=True))
            by_rank = probabilities.reshape(-1, len(self.order_)).T
            own |= {f"p_{label}": column for label, column in zip(self._labels.spelt, by_rank, strict=True)}
            own["expected"] = expected

        names = self._identifier_columns()
        if self._layout.names is None or not own.keys().isdisjoint(names):
            names = ["user", "item"]
        whom = {names[0]: _labels.as_values(users).repeat([len(items) for items, _, _ in lists])} if several else {}
        dtype = np.int64 if all(map(WHOLE_NUMBER.fullmatch, known)) else object
        return whom | {names[1]: np.array([item for items, _, _ in lists for item in items], dtype)} | own

    def _identifier_columns(self) -> list[str]:
        return [str(self.params_[role]) for role in ("user", "item")]

    def _left_out(self, users: list[str], exclude: Data) -> list[list[str]]:
        """The items to leave out for each of `users`."""
        if not isinstance(nw.from_native(exclude, eager_only=True, pass_through=True), nw.DataFrame):
            if exclude is not None and not (_is_list(exclude) and getattr(exclude, "ndim", 1) == 1):
                raise ValueError("`exclude` must be a list of items or a data frame of ratings")
            return [[] if exclude is None else [spell(item) for item in listed(exclude)]] * len(users)
        given, wanted = Given(exclude), self._identifier_columns()
        names = given.names or []
        if missing := [name for name in wanted if name not in names]:
            raise ValueError(f"`exclude` lacks the column {missing[0]!r}; give the ratings, or a list of items")
        raters, items = given.cells({names.index(name): name for name in wanted}, categorical=wanted)
        keys, rater_keys, levels = self._ranker.user_keys(users), self._ranker.user_keys(raters.levels), items.levels
        rated: dict[str, list[str]] = {key: [] for key in keys}
        asked = [code for code, key in enumerate(rater_keys) if key in rated]
        rows = np.isin(raters.codes, asked) & (items.codes != NO_LEVEL)
        for rater, item in zip(raters.codes[rows].tolist(), items.codes[rows].tolist(), strict=True):
            rated[rater_keys[rater]].append(levels[item])
        return [rated[key] for key in keys]


def _is_list(value: Data) -> bool:
    return not isinstance(value, str | bytes) and bool(np.iterable(value))
