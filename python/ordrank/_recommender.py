"""What an estimator of users and items can do beyond the others."""

import re
from collections.abc import Hashable
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from ._built_in import BuiltIn
from ._columns import spell
from ._types import Array, Data

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class Recommender(BuiltIn):
    """An estimator that learns each user's taste in items."""

    def recommend(self, user: Hashable, top: int = 10, *, exclude: Data = None) -> dict[str, Array]:
        """The items that a user would rate highest, best first.

        Parameters
        ----------
        user : identifier
            A new user gets the items that people like in general, with a warning.
        top : int, default=10
            The number of items.
        exclude : iterable or data frame, optional
            The items to leave out, or anyone's ratings with the user and the item column as in training.

        Returns
        -------
        dict
            Columns, which `pandas.DataFrame` takes: `item` and `prediction`, and if the model has probabilities
            `p_<label>` in the scale's order and `expected`. Items are integers if all of the model's items are,
            and otherwise text.
        """
        self._check_fitted()
        if not isinstance(top, Integral) or isinstance(top, bool) or top < 0:
            raise ValueError(f"`top` must be a whole number, 0 or more, not {top!r}")
        known = self._ranker.items()
        left_out = self._left_out(spell(user), exclude)
        items, ranks, chances = self._ranker.recommend(spell(user), min(int(top), len(known)), left_out)
        whole = all(map(WHOLE_NUMBER.fullmatch, known))
        columns = {"item": np.array(items, np.int64 if whole else object), "prediction": self.order_[ranks]}
        if chances is not None:
            by_rank = np.reshape(chances[0], (-1, len(self.order_))).T
            columns |= {f"p_{label}": column for label, column in zip(self._labels.spelt, by_rank, strict=True)}
            columns["expected"] = np.array(chances[1])
        return columns

    def _left_out(self, user: str, exclude: Data) -> list[str]:
        if exclude is None:
            return []
        frame: Any = nw.from_native(exclude, eager_only=True, pass_through=True)
        if not isinstance(frame, nw.DataFrame):
            if isinstance(exclude, str | bytes) or not np.iterable(exclude) or getattr(exclude, "ndim", 1) != 1:
                raise ValueError("`exclude` must be a list of items or a data frame of ratings")
            return [spell(item) for item in exclude]
        names = {str(name): name for name in frame.columns}
        wanted = [str(self.params_[role]) for role in ("user", "item")]
        if missing := [name for name in wanted if name not in names]:
            raise ValueError(f"`exclude` lacks the column {missing[0]!r}; give the ratings, or a list of items")
        users, items = (frame.get_column(names[name]) for name in wanted)
        distinct = users.drop_nulls().unique().to_list()
        same = self._ranker.is_user(user, [spell(other) for other in distinct])
        spellings = [other for other, is_same in zip(distinct, same, strict=True) if is_same]
        if not spellings:
            return []
        return [spell(item) for item in items.filter(users.is_in(spellings).fill_null(False)).drop_nulls().to_list()]
