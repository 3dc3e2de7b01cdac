"""Any scikit-learn binary classifier as a cost-sensitive ranker."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from sklearn import config_context
from sklearn.base import clone, is_regressor
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.parallel import Parallel, delayed

from . import _classifiers, _engine
from ._estimator import OrdinalEstimator, Trained, Validation
from ._extended import Extended
from ._features import Features, Given
from ._notes import warn
from ._outline import Outline, observed, sets_a_penalty
from ._ranges import Ranges
from ._recoding import Recoding
from ._settings import Job, Settings
from ._targets import Targets
from ._types import Array, ClassWeight, Cost, Data, Floats, Folds, Order, Seed

# A forest's probability of 0 or 1 must give a finite margin.
LEAST_PROBABILITY = 1e-9


class Reduction(OrdinalEstimator):
    """A ranker made of any binary classifier.

    One classifier is trained on all the questions "is this row above rank k?", with k as a further input and each
    question weighted by what a wrong answer costs. A prediction counts the yeses.

    Parameters
    ----------
    classifier : scikit-learn classifier
        It is cloned, and always gets X of the sort that `fit` got: an array, a sparse matrix or a frame, in which words
        are categories. If it takes no `sample_weight`, the questions are resampled by weight. A booster stops early on
        `validation`. Search its parameters as `classifier__name`.
    k_encoding : {"ordered", "one-hot"}, default="ordered"
        k as one column, which suits trees, or as K−1 indicators, which give a linear classifier free thresholds.
    order : sequence, optional
        The labels, lowest first. Numbers, bands and ordered categories need none.
    cost : str, dict, array or frame, default="absolute"
        "absolute", "squared", "classification", "kappa", "under=5,over=1", or a K×K matrix with a row for each truth.
    class_weight : "balanced" or dict, optional
        Makes every rank count alike, or gives labels their weights.
    folds : int or splitter, optional
        The further fits whose out-of-fold margins calibrate probabilities and intervals: 5, or one hold-out on large
        data. With 0 there is one fit, and probabilities are the classifier's own, under the absolute cost only.
    detect : bool, default=True
        Looks for copies, subjects, counts, a time order and identifiers, so that held-out rows are new to each fit.
    recoded : bool, default=False
        Lets y be the codes 0..K−1 that scikit-learn's wrappers give the labels of `order`, in sorted order.
    drop_unlabelled : bool, default=False
        Skips rows without a label, which are otherwise an error.
    random_state : int, RandomState or None, default=0
        Seeds the folds, the resampling, and the classifier if it has no seed of its own.
    n_jobs : int, optional
        How many of the fits run at once; by default one, since most classifiers use threads of their own.
    verbose : bool, default=False
        Shows progress on standard error.

    Attributes
    ----------
    classifier_ : classifier
        The classifier that was fitted on all rows.
    order_, classes_ : arrays of shape (K,)
        The labels, lowest first and in sorted order.
    held_out_ : dict or None
        The metrics on rows that the folds did not see.
    hold_out_ : str or None
        How those rows were held out, and why.
    oof_prediction_, oof_score_, oof_proba_ : arrays
        What the folds said of each row that they did not see.
    """

    _ranges: Ranges | None = None

    def __init__(
        self,
        classifier: Any,
        *,
        k_encoding: Literal["ordered", "one-hot"] = "ordered",
        order: Order = None,
        cost: Cost = "absolute",
        class_weight: ClassWeight = None,
        folds: Folds = None,
        detect: bool = True,
        recoded: bool = False,
        drop_unlabelled: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.classifier = classifier
        self.k_encoding = k_encoding
        self.order = order
        self.cost = cost
        self.class_weight = class_weight
        self.folds = folds
        self.detect = detect
        self.recoded = recoded
        self.drop_unlabelled = drop_unlabelled
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _train(self, given: Given, known: Targets, settings: Settings, job: Job, validation: Validation) -> Trained:
        self._check()
        # A pipeline picks its own columns, by name or by position.
        prepares = _classifiers.prepares_its_input(self.classifier)
        x, known = observed(given), replace(known, keep_columns=prepares or isinstance(self.classifier, Pipeline))
        other, other_known = validation or (None, None)
        outline = Outline.of(x, known, other_known, settings, replace(job, progress=None))
        if sets_a_penalty(self.classifier):
            outline = replace(outline, weights=outline.weights * outline.rules.unit)
        cuts, one_hot, name = outline.answers.shape[1], self.k_encoding == "one-hot", type(self).__name__
        recoding = Recoding.of(given, outline.rules.kept(given.width), prepares, known.labels)
        rows = recoding.rows(given, name)
        examples = Extended(rows, cuts, one_hot)
        unfitted, stopping = _classifiers.prepared(self.classifier, job.seed, recoding.has_categories), {}

        if other is None or other_known is None:
            parts = [(train, examples, outline.rows[held_out]) for train, held_out in outline.folds]
            parts.append((np.arange(len(outline.rows)), examples, np.arange(0)))
        else:
            # The one fit sees every training row.
            judged = Extended(recoding.rows(other, name), cuts, one_hot)
            parts = [(train, judged, held_out) for train, held_out in outline.folds]
            on_scale = replace(other_known, order=_engine.scale_of(known)[0])
            stopping = _classifiers.early_stopping(unfitted, lambda: _binary_examples(judged, on_scale, settings))
        fits = Parallel(self.n_jobs, prefer="threads", return_as="generator")(
            delayed(_fit_part)(unfitted, stopping, examples, outline, *part, job.seed) for part in parts
        )
        margins = []
        for fitted, held_out_margins in fits:
            classifier = fitted
            margins.append(held_out_margins)
            if job.progress is not None:
                job.progress("fitting classifiers", len(margins), len(parts))
        some = margins_of(classifier, examples, np.arange(0, given.rows, given.rows // 200 + 1))
        if some.shape[1] > 1 and np.ptp(some) > 0 and not np.ptp(some, axis=1).any():
            problem = "the classifier ignores the column k, so it predicts only the lowest and the highest label"
            if isinstance(classifier, Pipeline):
                raise ValueError(f"{problem}; give a ColumnTransformer remainder='passthrough'")
            warn(f"{problem}; let it fit more closely")
        settings = replace(settings, log_odds=hasattr(classifier, "predict_proba"))
        places, seen = outline.witnesses() if other is None else ([], np.arange(0))
        answers = np.vstack(margins), places, margins_of(classifier, examples, seen)
        trained = _engine.calibrate(x, known, other_known, settings, replace(job, progress=None), answers)
        self.classifier_, self._one_hot, self._recoding = classifier, one_hot, recoding
        self._ranges = Ranges.of(rows, recoding)
        return trained

    def _check(self) -> None:
        if self.k_encoding not in ("ordered", "one-hot"):
            raise ValueError(f"`k_encoding` must be 'ordered' or 'one-hot', not {self.k_encoding!r}")
        usable = hasattr(self.classifier, "fit") and not isinstance(self.classifier, type)
        if not usable or (hasattr(self.classifier, "__sklearn_tags__") and is_regressor(self.classifier)):
            raise ValueError(f"`classifier` must be an instance of a binary classifier, not {self.classifier!r}")

    def _features(self, X: Data) -> Features:
        given = self._recoding.rows(Given(X), type(self).__name__)
        if self._ranges is not None:
            self._ranges.check(given)
        return margins_of(self.classifier_, Extended(given, len(self.order_) - 1, self._one_hot), np.arange(given.rows))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self.classifier, "__sklearn_tags__"):
            inner = get_tags(self.classifier).input_tags
            for name in ("sparse", "allow_nan", "positive_only", "string", "categorical"):
                setattr(tags.input_tags, name, getattr(inner, name))
        return tags


def _binary_examples(examples: Extended, known: Targets, settings: Settings) -> tuple[Data, Array, Floats]:
    """The matrix, the answers and the weights of all the questions that carry a cost."""
    answers, weights = (array.reshape(examples.rows, -1) for array in _engine.questions(known, settings))
    rows, ks = np.nonzero(weights)
    return examples.matrix(rows, ks), answers[rows, ks].astype(int), weights[rows, ks].astype(float)


def _fit_part(
    classifier: Any,
    arguments: dict[str, Any],
    examples: Extended,
    outline: Outline,
    train: Array,
    judged: Extended,
    held_out: Array,
    seed: int,
) -> tuple[Any, Floats]:
    """A copy of `classifier` fitted on the examples `train`, and its margins for the `held_out` rows of `judged`."""
    classifier, answers, weights = clone(classifier), outline.answers, outline.weights
    positions, ks = np.nonzero(weights[train])
    rows = train[positions]
    asked, keyword, extra = weights[rows, ks], _classifiers.weight_keyword(classifier), dict(arguments)
    if keyword is not None and (asked != 1).any():
        extra[keyword] = asked
    elif len(asked) and np.ptp(asked) > 0:
        drawn = _resample(asked, np.random.default_rng(seed))
        rows, ks = rows[drawn], ks[drawn]
    truths = answers[rows, ks].astype(int)
    if len(np.unique(truths)) < 2:
        # A small fold may have only one answer, which most classifiers refuse.
        classifier = DummyClassifier().fit([[0]] * 3, [0, 1, int(truths.any())])
    else:
        # Routing would need a request from every estimator inside the user's.
        with config_context(enable_metadata_routing=False):
            classifier.fit(examples.matrix(outline.rows[rows], ks), truths, **extra)
    return classifier, margins_of(classifier, judged, held_out)


def _resample(weights: Floats, rng: np.random.Generator) -> Array:
    """As many draws as weights. Systematic sampling keeps each count within one of its expectation."""
    shuffled = rng.permutation(len(weights))
    reach = np.cumsum(weights[shuffled])
    marks = (np.arange(len(weights)) + rng.random()) * (reach[-1] / len(weights))
    return np.sort(shuffled[np.searchsorted(reach[:-1], marks, side="right")])


def margins_of(classifier: Any, examples: Extended, rows: Array) -> Floats:
    """The K−1 margins of each of `rows`."""
    cuts = examples.cuts
    pieces = [
        _answer(classifier, examples.matrix(np.repeat(chunk, cuts), np.tile(np.arange(cuts), len(chunk))))
        for chunk in examples.chunks(rows)
    ]
    margins = np.concatenate([np.empty(0), *pieces]).reshape(len(rows), cuts)
    if np.isnan(margins).any():
        raise ValueError(
            f"the classifier answers NaN for row {rows[np.isnan(margins).any(axis=1)][0]} (counted from 0)"
        )
    return np.asarray(np.clip(margins, -1e100, 1e100))


def _answer(classifier: Any, matrix: Data) -> Array:
    """Log-odds where the classifier has probabilities, and otherwise the best that it has."""
    if hasattr(classifier, "predict_proba"):
        no, yes = np.log(np.asarray(classifier.predict_proba(matrix), float) + LEAST_PROBABILITY).T
        return np.asarray(yes - no)
    if hasattr(classifier, "decision_function"):
        return np.ravel(classifier.decision_function(matrix))
    return np.where(np.ravel(classifier.predict(matrix)) == 1, 1.0, -1.0)
