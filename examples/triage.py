"""Triage from a frame of mixed columns, where calling a patient too well costs five times the opposite mistake.

The patients are simulated. Nothing here is medical evidence.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

import ordrank

URGENCY = ["routine", "soon", "urgent", "immediate"]
COST = "under=5,over=1"


def simulated_patients(count: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(
        {
            "age": rng.integers(18, 95, count),
            "pulse": rng.normal(85, 15, count).round(),
            "oxygen": np.minimum(rng.normal(95, 3, count), 100).round(),
            "complaint": rng.choice(["chest pain", "fever", "injury", "rash"], count),
            "by_ambulance": rng.random(count) < 0.25,
        }
    )
    severity = (
        0.03 * patients["age"]
        + 0.05 * patients["pulse"]
        - 0.35 * patients["oxygen"]
        + patients["complaint"].map({"chest pain": 2.0, "fever": 0.5, "injury": 0.8, "rash": -1.0})
        + 1.2 * patients["by_ambulance"]
        + rng.logistic(size=count)
    )
    return patients, pd.qcut(severity, [0, 0.4, 0.75, 0.93, 1], labels=URGENCY)


def main() -> None:
    patients, urgency = simulated_patients(4000)
    train, test, known, truth = train_test_split(patients, urgency, random_state=0)
    print(f"{len(train)} simulated patients to train on, and {len(test)} to test on\n")

    blind = ordrank.OrdinalLogistic(order=URGENCY).fit(train, known)
    wary = ordrank.OrdinalLogistic(order=URGENCY, cost=COST).fit(train, known)
    for name, predicted in [
        ("ignoring the cost", blind.predict(test)),
        ("deciding by the cost", blind.predict(test, cost=COST)),
        ("trained on the cost", wary.predict(test)),
    ]:
        found = ordrank.metrics.evaluate(truth, predicted, order=URGENCY, cost=COST)
        too_low = np.tril(found["confusion"], -1).sum() / found["rows"]
        print(f"{name:22} mean cost {found['cost']:.2f}, rated too low {too_low:.0%}")

    first = test[:5].assign(prediction=wary.predict(test[:5]))
    first[["at least", "at most"]] = wary.predict_interval(test[:5], level=0.9)
    print(f"\n{first.to_string(index=False)}\n")
    print(pd.Series(wary.coef_, wary.coef_names_).round(2).to_string())


if __name__ == "__main__":
    main()
