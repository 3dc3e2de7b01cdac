"""scikit-surprise's SVD, as a program that prints JSON, so that it can live in an environment of its own."""

import json
import sys
import time
from typing import Any

import pandas as pd
from surprise import SVD, Dataset, Reader
from surprise.model_selection import GridSearchCV, KFold

GRID = {"n_factors": [100, 150], "n_epochs": [40, 80], "lr_all": [0.005, 0.01], "reg_all": [0.05, 0.1, 0.15]}


def read(path: str) -> Any:
    ratings = pd.read_csv(path)
    return Dataset.load_from_df(ratings, Reader(rating_scale=(ratings["rating"].min(), ratings["rating"].max())))


def timed(path: str, factors: str, epochs: str) -> list[float]:
    """The CPU seconds of the fit, and of reading and fitting."""
    start = time.process_time()
    ratings = read(path).build_full_trainset()
    ready = time.process_time()
    SVD(n_factors=int(factors), n_epochs=int(epochs), random_state=0).fit(ratings)
    return [time.process_time() - ready, time.process_time() - start]


def tuned(train: str, test: str) -> list[float]:
    """The test rows' predictions, after a search on the training rows."""
    search = GridSearchCV(SVD, GRID | {"random_state": [0]}, ["rmse"], cv=KFold(3, random_state=0), refit=True)
    search.fit(read(train))
    return [search.predict(user, item).est for user, item, _ in pd.read_csv(test).itertuples(index=False)]


if __name__ == "__main__":
    print(json.dumps(timed(*sys.argv[2:]) if sys.argv[1] == "time" else tuned(*sys.argv[2:])))
