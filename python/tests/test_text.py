"""Free text is learned from, honestly, and no rare word of it leaves in the model."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from support import GENERAL, python, quick

import ordrank

SCRIPTS = {
    "latin": (
        ["awful", "boring"],
        ["superb", "lovely"],
        ["the", "film", "was", "story", "cast", "and", "quite", "of"],
        " ",
    ),
    "cyrillic": (
        ["ужасно", "скучно"],
        ["отлично", "чудесно"],
        ["этот", "фильм", "был", "и", "очень", "сюжет", "на", "в"],
        " ",
    ),
    "chinese": (
        ["糟糕", "无聊"],
        ["精彩", "可爱"],
        ["这部", "电影", "故事", "演员", "非常", "我们", "今天", "觉得"],
        "",
    ),
}
LEARNERS = [name for name in GENERAL if name != "cumulative"]


def reviews(rows, seed=0, script="latin"):
    """The rank is the number of kind words among two."""
    bad, good, fillers, space = SCRIPTS[script]
    rng = np.random.default_rng(seed)
    kind = rng.random((rows, 2)) < 0.5
    words = [[*rng.choice(fillers, 6), *(rng.choice(good if k else bad) for k in row)] for row in kind]
    return pd.DataFrame({"review": [space.join(rng.permutation(row)) for row in words]}), kind.sum(axis=1)


def noise(rows, seed):
    """Texts of words that are rare enough to be memorised, and say nothing."""
    rng = np.random.default_rng(seed)
    vocabulary = ["".join(word) for word in np.random.default_rng(0).choice(list("abcdefghijklmnop"), (900, 6))]
    return [" ".join(row) for row in rng.choice(vocabulary, (rows, 12))]


@pytest.mark.parametrize(
    ("learner", "script"), [*((name, "latin") for name in LEARNERS), ("auto", "cyrillic"), ("logistic", "chinese")]
)
def test_every_learner_reads_text_in_any_script_and_saves_it(learner, script, tmp_path):
    (X, y), (new, truth) = reviews(400, 0, script), reviews(200, 1, script)
    model = quick(learner).fit(X, y)
    assert (model.predict(new) == truth).mean() > 0.85
    model.save(tmp_path / "model.json")
    assert (ordrank.load(tmp_path / "model.json").predict_score(pl.from_pandas(new)) == model.predict_score(new)).all()


@pytest.mark.parametrize("learner", ["boost", "mlp", "svm", "logistic"])
@pytest.mark.parametrize("copies", [1, 2])
def test_text_that_says_nothing_neither_flatters_nor_harms(learner, copies):
    def table(rows, seed):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=rows)
        return pd.DataFrame({"x": x, "t": noise(rows, seed)}), np.digitize(x + rng.normal(size=rows), [-0.7, 0.7])

    (X, y), (new, truth) = table(600, 1), table(2000, 2)
    X, y = pd.concat([X] * copies), np.tile(y, copies)
    model, plain = (quick(learner, folds=3).fit(part, y) for part in (X, X[["x"]]))
    assert model.held_out_["mae"] > 0.92 * plain.held_out_["mae"]
    assert model.score(new, truth) > 1.1 * plain.score(new, truth)


@pytest.mark.parametrize("learner", ["boost", "logistic"])
@pytest.mark.parametrize("how", ["folds", "plain", "validation"])
def test_text_beside_numbers_beats_either_alone(learner, how):
    def table(rows, seed):
        X, y = reviews(rows, seed)
        x = np.random.default_rng(seed + 10).normal(size=rows)
        return X.assign(x=x), y + np.digitize(x, [-0.5, 0.5])

    def error(columns):
        validation = (other[columns], known) if how == "validation" else None
        settings = {"learning_rate": 0.3} if learner == "boost" else {}
        model = quick(learner, folds={"folds": 3, "plain": 0}.get(how), **settings)
        return -model.fit(X[columns], y, validation=validation).score(new[columns], truth)

    (X, y), (other, known), (new, truth) = table(600, 0), table(200, 1), table(500, 2)
    assert error(["review", "x"]) < 0.6 * min(error(["review"]), error(["x"]))


@pytest.mark.parametrize("learner", ["auto", "logistic"])
def test_the_words_behind_an_effect_are_named(learner):
    model = quick(learner).fit(*reviews(400))
    new = pd.DataFrame({"review": ["The film was SUPERB, superb!", "an awful story"]})
    explained = model.explain(new)
    assert explained.columns == ["review"] and explained.effects[0, 0] > 0 > explained.effects[1, 0]
    assert_allclose(explained.baseline + explained.effects[:, 0], model.predict_score(new), atol=1e-9)
    assert [(row[0][0], row[0][1] > 0) for row in explained.words["review"]] == [("superb", True), ("awful", False)]
    if learner == "logistic":
        assert_allclose([sum(dict(row).values()) for row in explained.words["review"]], model.predict_score(new))
    terms = model.describe()['Strongest terms of "review"']
    assert {"superb", "lovely"} & set(terms[0]["term"].split()) and {"awful", "boring"} & set(terms[-1]["term"].split())


@pytest.mark.parametrize("learner", ["auto", "logistic"])
def test_no_term_of_a_few_rows_is_kept_however_often_they_are_copied(learner, tmp_path):
    X, y = reviews(300)
    X.loc[:3, "review"] += " zyxxqv zyxxqv zyxxqv"
    quick(learner).fit(pd.concat([X] * 3), np.tile(y, 3)).save(tmp_path / "model.json")
    saved = json.dumps(json.loads((tmp_path / "model.json").read_text())["model"]["transform"])
    assert '"superb"' in saved and '"zyx' not in saved and '" zyx' not in saved


def test_prank_goes_on_learning_words_in_a_stream(tmp_path):
    (X, y), (new, truth) = reviews(900), reviews(200, 1)
    whole = ordrank.PRank(standardize=False).partial_fit(X[:100], np.roll(y[:100], 1))
    whole.save(tmp_path / "model.json")
    before, parts = whole.score(new, truth), ordrank.load(tmp_path / "model.json")
    whole.partial_fit(X[100:], y[100:])
    parts.partial_fit(X[100:400], y[100:400]).partial_fit(X[400:], y[400:])
    assert before < -0.4 and whole.score(new, truth) > -0.15
    assert_allclose(parts.predict_score(new), whole.predict_score(new))


def test_a_text_that_is_posted_again_stays_in_one_fold():
    texts, rng = noise(300, 0), np.random.default_rng(0)
    X = pd.DataFrame({"t": [*texts, *(f"{text.capitalize()}, thanks!" for text in texts)], "votes": rng.random(600)})
    assert quick("boost").fit(X, np.tile(rng.integers(3, size=300), 2)).held_out_["observations"] == 300


def test_a_title_is_text_in_spite_of_its_capitals():
    X, y = reviews(300)
    titles = pd.DataFrame({"Title": [" ".join(text.split()[:3]).title() for text in X.review]})
    assert 'Strongest terms of "Title"' in quick("boost").fit(titles, y).describe()


def test_identifiers_are_left_out_and_wordy_answers_stay_categories():
    X, y = reviews(300)
    rng = np.random.default_rng(0)
    first, last = (
        rng.choice([f"{name}{k}" for name in ("Ann", "Bo") for k in "abcdefghijklmnopqrst"], 300) for _ in "12"
    )
    X = X.assign(
        name=[f"{a} {b}" for a, b in zip(first, last, strict=True)],
        home=[f"{n} {a} Street, {b}ville, CA 8{n:04}" for n, (a, b) in enumerate(zip(last, first, strict=True))],
        full_name=[f"{a} {b} {a}son".lower() for a, b in zip(first, last, strict=True)],
        email=[f"user{n}@example.org" for n in range(300)],
        answer=rng.choice(["I would buy it again today", "I would not buy it at all"], 300),
    )
    with pytest.warns(ordrank.OrdrankWarning, match="identifier"):
        model = quick("logistic").fit(X, y)
    assert set(model.importance()) == {"review", "answer"}
    assert "answer=I would not buy it at all" in model.coef_names_


def test_a_column_can_be_declared_text_and_sentences_alone_are_one():
    X, y = reviews(300)
    assert (quick("logistic").fit(list(X.review), y).predict(X.review.to_numpy()) == y).mean() > 0.9
    tags = pd.DataFrame({"tag": [f"{['Alpha', 'Beta', 'Gamma'][rank]}-{n}" for n, rank in enumerate(y)]})
    assert (quick("logistic", text=["tag"]).fit(tags, y).predict(tags) == y).all()
    with pytest.raises(ValueError, match="`text` names the column 'tog'"):
        quick("logistic", text=["tog"]).fit(tags, y)


def test_what_cannot_read_text_says_so():
    X, y = reviews(100)
    with pytest.raises(ValueError, match=r"cannot read free text.*review"):
        quick("logistic").fit(X, y).to_onnx()
    with pytest.warns(ordrank.OrdrankWarning, match="free text"):
        model = ordrank.Reduction(LogisticRegression(), folds=0).fit(X.assign(x=np.arange(100) % 7), y)
    assert list(model.classifier_.feature_names_in_) == ["x", "k"]


def test_the_command_agrees_with_python_on_any_number_of_threads(tmp_path):
    X, y = reviews(300)
    X.loc[::9, "review"] = None
    rows, model = tmp_path / "rows.csv", tmp_path / "model.json"
    X.assign(y=y).to_csv(rows, index=False)
    options = ["--learner", "boost", "--threads", 2, "--report", tmp_path / "report.html", "--show-cells"]
    python("-m", "ordrank", "train", rows, "-t", "y", *options, "-o", model)
    found = pd.read_csv(io.StringIO(python("-m", "ordrank", "predict", model, rows, "--score", "--words", 1)))
    with pytest.warns(ordrank.OrdrankWarning, match="missing"):
        assert_allclose(found.score, ordrank.OrdinalBoost(n_jobs=1).fit(X, y).predict_score(X))
    assert found.words_review.dropna().str.match("awful -|boring -|superb \\+|lovely \\+").mean() > 0.9
    assert '<th class="column">review</th>' in (tmp_path / "report.html").read_text()
