"""Costs, and the decision of least expected cost that peers with probabilities are given."""

import numpy as np

from .data import Array

COSTS = {"absolute": "absolute", "squared": "squared", "under": "under=5,over=1"}


def matrix(cost: str, ranks: int) -> Array:
    """The cost of each prediction (columns) for each true rank (rows)."""
    over = np.arange(ranks)[None, :] - np.arange(ranks)[:, None]
    costs: dict[str, Array] = {
        "absolute": np.abs(over),
        "squared": over**2,
        "under": np.where(over < 0, -5 * over, over),
    }
    return costs[cost]


def decide(answer: Array, cost: str) -> Array:
    """Ranks from an answer that is either ranks already, or one row of probabilities for each example."""
    return answer if answer.ndim == 1 else np.argmin(answer @ matrix(cost, answer.shape[1]), axis=1)


def mean_cost(truth: Array, answer: Array, cost: str, ranks: int) -> float:
    return float(matrix(cost, ranks)[truth, decide(answer, cost)].mean())


def mae(truth: Array, predicted: Array) -> float:
    return float(np.abs(truth - predicted).mean())
