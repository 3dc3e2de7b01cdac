"""Writes the synthetic tables of the manual beside this file. It needs pandas and openpyxl."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

FOLDER = Path(__file__).resolve().parent
AGREEMENT = ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"]
FREQUENCY = ["never", "sometimes", "often", "always"]
ASPECTS = ["battery", "screen", "delivery", "sound", "manual", "case", "support"]
# From the worst to the best.
VERDICTS = ["useless", "awful", "poor", "not good", "so-so", "acceptable", "not bad", "good", "great", "superb"]
GENRES = ["comedy", "drama", "horror", "western"]


def ranks(score: Any, cuts: list[float]) -> Any:
    """The rank of each score, from 0, on a scale that is cut at the quantiles `cuts`."""
    return np.digitize(score, np.quantile(score, cuts))


def survey(rng: np.random.Generator, count: int) -> Any:
    heard, paid = rng.integers(len(AGREEMENT), size=(2, count))
    late = rng.integers(len(FREQUENCY), size=count)
    team = rng.choice(["finance", "research", "sales", "support"], count)
    years = rng.integers(20, size=count)
    mood = 0.8 * heard + 0.5 * paid - 0.5 * late + 0.05 * years - (team == "support") + rng.logistic(0, 0.6, count)
    morale = pd.Series(np.take(["poor", "fair", "good", "great"], ranks(mood, [0.15, 0.45, 0.8])))
    return pd.DataFrame(
        {
            "Respondent": [f"R{number:03}" for number in range(1, count + 1)],
            "Team": team,
            "Years": years,
            "I am heard": np.take(AGREEMENT, heard),
            "I am paid fairly": pd.Series(np.take(AGREEMENT, paid)).mask(rng.random(count) < 0.03),
            "I work late": np.take(FREQUENCY, late),
            "Morale": morale.mask(rng.random(count) < 0.02).mask(rng.random(count) < 0.02, "rather not say"),
        }
    )


def loans(rng: np.random.Generator, count: int) -> Any:
    income = rng.lognormal(10.7, 0.4, count)
    debt = income * rng.beta(2, 4, count)
    region = rng.choice(["east", "north", "south", "west"], count)
    arrears = rng.poisson(0.5, count)
    standing = 2 * np.log(income) - 7 * debt / income - 0.9 * arrears + 0.6 * (region == "north")
    return pd.DataFrame(
        {
            "income": income.round(-2).astype(int),
            "debt": debt.round(-2).astype(int),
            "region": region,
            "arrears": arrears,
            "grade": np.take(["C", "B", "A"], ranks(standing + rng.logistic(0, 0.6, count), [0.2, 0.6])),
        }
    )


def ratings(rng: np.random.Generator, users: int, films: int, each: int) -> Any:
    """Each user rates `each` films, by their merit and by the user's taste for their genre."""
    user = np.repeat(np.arange(users), each)
    film = np.concatenate([rng.choice(films, each, replace=False) for _ in range(users)])
    number, genre = np.divmod(film, len(GENRES))
    taste, merit = rng.normal(0, 1.5, (users, len(GENRES))), rng.normal(0, 0.8, films)
    liking = taste[user, genre] + merit[film] + rng.logistic(0, 0.4, len(user))
    return pd.DataFrame(
        {
            "user": user + 1,
            "film": [f"{GENRES[kind]}-{place + 1}" for kind, place in zip(genre, number, strict=True)],
            "stars": 1 + ranks(liking, [0.08, 0.22, 0.5, 0.8]),
        }
    )


def reviews(rng: np.random.Generator, count: int) -> Any:
    """Each review has a verdict on a few aspects, which follows its stars loosely."""

    def review(stars: int) -> str:
        aspects = rng.choice(ASPECTS, rng.integers(2, 5), replace=False)
        moods = np.clip(rng.normal(2 * stars - 1.5, 2, len(aspects)).round(), 0, len(VERDICTS) - 1)
        return " ".join(f"The {part} is {VERDICTS[int(mood)]}." for part, mood in zip(aspects, moods, strict=True))

    stars = rng.choice([1, 2, 3, 4, 5], count, p=[0.1, 0.1, 0.2, 0.3, 0.3])
    return pd.DataFrame({"review": [review(each) for each in stars], "stars": stars})


def main() -> None:
    answers = survey(np.random.default_rng(0), 620)
    with pd.ExcelWriter(FOLDER / "survey.xlsx") as workbook:
        answers[:600].to_excel(workbook, sheet_name="answers", index=False)
        answers[600:].drop(columns="Morale").to_excel(workbook, sheet_name="new", index=False)
    loans(np.random.default_rng(1), 2000).to_csv(FOLDER / "loans.csv", index=False)
    reviews(np.random.default_rng(3), 1000).to_csv(FOLDER / "reviews.csv", index=False)
    ratings(np.random.default_rng(2), users=200, films=100, each=30).to_csv(FOLDER / "ratings.csv", index=False)


if __name__ == "__main__":
    main()
