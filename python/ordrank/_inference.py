"""What the cumulative link model can do beyond the other estimators: its table and its tests."""

import html
import json
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from . import _wrappers
from ._built_in import BuiltIn
from ._engine import Ranker
from ._types import Array, Floats

ESTIMATES = ["term", "estimate", "stderr", "z", "p", "lower", "upper"]
ODDS_RATIOS = ["odds_ratio", "odds_ratio_lower", "odds_ratio_upper"]
TESTS = ["column", "statistic", "df", "p", "method"]
TYPES = {"term": object, "column": object, "method": object, "label": object, "df": int}


class Table(dict[str, Array]):
    """Named columns, which `pandas.DataFrame` and `polars.DataFrame` take. A figure that is withheld is NaN."""

    def to_frame(self) -> Any:
        """A pandas frame, indexed by the first column."""
        import pandas

        return pandas.DataFrame(dict(self)).set_index(next(iter(self)))

    def _cells(self) -> list[list[str]]:
        return [
            [name, *(f"{cell:.6g}" if values.dtype == float else repr(str(cell))[1:-1] for cell in values)]
            for name, values in self.items()
        ]

    def __repr__(self) -> str:
        padded = [[cell.rjust(max(map(len, cells))) for cell in cells] for cells in self._cells()]
        return "\n".join("  ".join(row) for row in zip(*padded, strict=True))

    def _repr_html_(self) -> str:
        rows = (
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for at, row in enumerate(zip(*self._cells(), strict=True))
            for tag in ["td" if at else "th"]
        )
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _table(records: Sequence[dict[str, Any]], names: Sequence[str]) -> Table:
    return Table({name: np.array([record[name] for record in records], TYPES.get(name, float)) for name in names})


class Summary:
    """The table of a `CumulativeLink`. It prints as text, shows as HTML in a notebook, and iterates over its terms.

    Attributes
    ----------
    coefficients, thresholds : Table
        `term`, `estimate`, `stderr`, `z`, `p`, and the 95% interval from `lower` to `upper`. Under the logit link,
        coefficients also have `odds_ratio`, `odds_ratio_lower` and `odds_ratio_upper`.
    tests, parallel : Table
        Whether each `column` has any effect, and whether it has one slope: `statistic`, `df`, `p` and `method`.
    marginal_effects : Table
        The mean change in the probability of each `label` with each `term`: `estimate` and `stderr`.
    problems, remarks : list of str
        What is wrong with the model; and what was done with the rows.
    """

    def __init__(self, ranker: Ranker) -> None:
        self._ranker = ranker
        found = self.to_dict()
        self.coefficients = _table(found["coefficients"], ESTIMATES + ODDS_RATIOS * (found["link"] == "logit"))
        self.thresholds = _table(found["thresholds"], ESTIMATES)
        self.tests = _table(found["tests"], TESTS)
        named = [test | {"column": "overall"} if test["column"] is None else test for test in found["parallel"]]
        self.parallel = _table(named, TESTS)
        self.marginal_effects = _table(found["marginal_effects"], ["term", "label", "estimate", "stderr"])
        self.problems: list[str] = found["problems"]
        self.remarks: list[str] = found["remarks"]

    def to_frame(self) -> Any:
        """The coefficients as a pandas frame, indexed by their terms."""
        return self.coefficients.to_frame()

    def to_dict(self) -> dict[str, Any]:
        """All of it, as under `inference` in the command's JSON."""
        found: dict[str, Any] = json.loads(self.to_json())
        return found

    def to_json(self) -> str:
        """The same as text."""
        return self._ranker.inference()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        columns = self.coefficients
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))

    def __repr__(self) -> str:
        return self._ranker.inference_pages()[0].rstrip("\n")

    def _repr_html_(self) -> str:
        return self._ranker.inference_pages()[1]


class Inferential(BuiltIn):
    """An estimator with standard errors. Its signs are those of P(y ≤ k) = F(θₖ − xβ)."""

    def summary(self) -> Summary:
        """The estimates with their errors, intervals and odds ratios, the tests, and the average marginal effects."""
        self._check_fitted()
        return Summary(self._ranker)

    def conf_int(self, alpha: float = 0.05, *, level: float | None = None) -> Floats:
        """Wald's interval for each of `coef_`, of shape (terms, 2), at the `level` or else at 1 − `alpha`."""
        if level is None and not 0 < alpha <= 0.5:
            raise ValueError(
                f"`alpha` is the share that the interval misses, such as 0.05, not {alpha}; or give `level`"
            )
        if level is not None and not 0 < level < 1:
            raise ValueError(f"`level` must lie between 0 and 1, such as 0.95, not {level}")
        reach = -NormalDist().inv_cdf((alpha if level is None else 1 - level) / 2) * self.stderr_
        return np.column_stack([self._figures("estimate") - reach, self._figures("estimate") + reach])

    def test_parallel(self) -> Table:
        """The test of proportional odds for each `column`, and last the one for all together, named `overall`.

        A small `p` says that the column's slope differs from cut to cut; `nonparallel` then lets it.
        """
        return self.summary().parallel

    def _inference(self) -> dict[str, Any]:
        self._check_fitted()
        found: dict[str, Any] = json.loads(self._ranker.inference())
        return found

    def _figures(self, name: str) -> Floats:
        return np.array([line[name] for line in self._inference()["coefficients"]], float)

    def _figure(self, name: str) -> float:
        figure = self._inference()[name]
        return np.nan if figure is None else float(figure)

    @property
    def coef_(self) -> Floats:
        """The slope of each of `coef_names_`, in the user's units; NaN for a term that has no estimate."""
        slopes = super().coef_
        if _wrappers.columns_are_being_selected() and np.isnan(slopes).any():
            raise AttributeError("some terms have no estimate in `coef_`; use `feature_importances_`")
        return slopes

    @property
    def stderr_(self) -> Floats:
        """The standard error of each of `coef_`."""
        return self._figures("stderr")

    @property
    def pvalues_(self) -> Floats:
        """The two-sided p-value of each of `coef_`."""
        return self._figures("p")

    @property
    def log_likelihood_(self) -> float:
        """The highest log likelihood; NaN if there is none."""
        return self._figure("log_likelihood")

    @property
    def aic_(self) -> float:
        """Akaike's information criterion."""
        return self._figure("aic")

    @property
    def random_sd_(self) -> float | None:
        """The standard deviation of the random intercept; None without one."""
        self._check_fitted()
        return None if self.params_["random_intercept"] is None else self._figure("random_sd")
