"""Star ratings from the text of reviews, through a TF-IDF pipeline that stays sparse.

Pass a CSV file with the columns `text` and `stars`; without one, the reviews are simulated.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import ordrank

ASPECTS = ["battery", "screen", "delivery", "sound", "manual", "case", "support"]
# From the worst to the best.
VERDICTS = ["useless", "awful", "poor", "not good", "so-so", "acceptable", "not bad", "good", "great", "superb"]


def simulated_reviews(count: int) -> tuple[list[str], list[float]]:
    rng = np.random.default_rng(0)

    def review(stars: float) -> str:
        aspects = rng.choice(ASPECTS, rng.integers(2, 6), replace=False)
        moods = np.clip(rng.normal(2 * stars - 1.5, 2, len(aspects)).round(), 0, len(VERDICTS) - 1)
        return " ".join(f"The {part} is {VERDICTS[int(mood)]}." for part, mood in zip(aspects, moods, strict=True))

    stars = rng.choice([1, 2, 3, 4, 5], count, p=[0.1, 0.1, 0.2, 0.3, 0.3]).tolist()
    return [review(rating) for rating in stars], stars


def read_reviews(path: Path) -> tuple[list[str], list[float]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [float(row["stars"]) for row in rows]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("reviews", type=Path, nargs="?")
    path = options.parse_args().reviews
    texts, stars = read_reviews(path) if path else simulated_reviews(2000)
    train, test, known, truth = train_test_split(texts, stars, random_state=0)
    print(f"{len(texts)} reviews, {f'from {path}' if path else 'simulated'}")

    for name, model in [
        ("stars as unordered classes", LogisticRegression(max_iter=1000)),
        ("stars as ranks", ordrank.OrdinalLogistic()),
    ]:
        pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2), model).fit(train, known)
        found = ordrank.metrics.evaluate(truth, pipeline.predict(test))
        print(f"{name:27} mean error {found['mae']:.3f}, quadratic kappa {found['qwk']:.3f}")

    terms = pipeline[0].get_feature_names_out()[np.argsort(pipeline[-1].coef_)]
    print(f"lowest terms:  {', '.join(terms[:5])}\nhighest terms: {', '.join(terms[::-1][:5])}")


if __name__ == "__main__":
    main()
