"""A distributed binary classifier as a distributed ranker."""

import json
from copy import deepcopy
from dataclasses import replace
from typing import Any, Literal, Self

import dask
import dask.array
import numpy as np
from distributed import get_client

from .. import _classifiers, _engine, _reduction, _settings
from .._features import Features, names_of
from .._labels import Labels
from .._layout import Layout
from .._notes import Progress, warn
from .._outline import sets_a_penalty
from .._recoding import Recoding
from .._settings import Job
from .._types import ClassWeight, Cost, Coverage, Data, Order, Recall, Seed
from . import _observations, _tasks
from ._partitions import Rows, collection, partitions
from ._prediction import predict
from ._summary import Summary, tally
from ._tasks import Plan

# Calibration gains nothing from more held-out rows, and one worker must hold their margins.
MOST_HELD_OUT = 500_000


class Reduction(_reduction.Reduction):
    """A ranker made of a distributed binary classifier, trained on Dask frames or arrays.

    It is `ordrank.Reduction` on a cluster: one joint model, on rows that stay on the workers. Once fitted it needs no
    cluster. Its predictions are lazy for a Dask collection, and immediate for any other data.

    Parameters
    ----------
    classifier : lightgbm.DaskLGBMClassifier or xgboost.dask.DaskXGBClassifier
        It is cloned. Training runs on its client, or else on the current one.
    folds : int, optional
        The further fits whose out-of-fold margins calibrate probabilities and intervals. By default there is one, which
        holds out a fifth of the rows. At most about 500,000 rows are held out in all. With 0 there is no further fit,
        and probabilities are the classifier's own, under the absolute cost only.
    k_encoding, order, cost, class_weight, detect, drop_unlabelled, random_state, verbose
        As for `ordrank.Reduction`. The scale and "balanced" follow from all partitions together.

    Attributes
    ----------
    classifier_ : classifier
        The classifier that was fitted on all rows, in its single-machine form.
    order_, classes_, held_out_, hold_out_
        As for `ordrank.Reduction`.
    """

    recoded = False
    n_jobs = None

    def __init__(
        self,
        classifier: Any,
        *,
        k_encoding: Literal["ordered", "one-hot"] = "ordered",
        order: Order = None,
        cost: Cost = "absolute",
        class_weight: ClassWeight = None,
        folds: int | None = None,
        detect: bool = True,
        drop_unlabelled: bool = False,
        random_state: Seed = 0,
        verbose: bool | int = False,
    ) -> None:
        self.classifier = classifier
        self.k_encoding = k_encoding
        self.order = order
        self.cost = cost
        self.class_weight = class_weight
        self.folds = folds
        self.detect = detect
        self.drop_unlabelled = drop_unlabelled
        self.random_state = random_state
        self.verbose = verbose

    def fit(  # type: ignore[override]
        self,
        X: Data,
        y: Data,
        sample_weight: Data = None,
        sample_cost: Data = None,
        groups: Data = None,
        *,
        sample_count: Data = None,
        time: Data = None,
    ) -> Self:
        """Train the model. It takes the arrays of `ordrank.Reduction.fit`, as Dask collections partitioned alike."""
        self._check()
        groups, time = (X[given] if isinstance(given, str) else given for given in (groups, time))
        settings = _settings.settings(self.cost, self.class_weight, self.folds)
        settings = replace(settings, log_odds=hasattr(self.classifier, "predict_proba"))
        seed, progress = _settings.seed(self.random_state), Progress(type(self).__name__) if self.verbose else None
        delayed = partitions(Rows(X, y, sample_weight, sample_cost, groups, sample_count, time))
        client = getattr(self.classifier, "client", None) or get_client()

        parts = client.compute(delayed, optimize_graph=False)
        tallies = client.gather(client.map(tally, parts, range(len(parts))))
        summary = Summary.of(
            tallies, None if isinstance(y, dask.array.Array) else y.name, self.order, self.drop_unlabelled
        )
        # The decision for kappa comes with the held-out rows, and its questions are those of the absolute cost.
        is_later = _settings.is_kappa(self.cost) and (self.folds != 0 or sample_cost is not None)
        plain = replace(settings, folds=0, cost="absolute" if is_later else settings.cost)
        ranker = _uncalibrated(summary, plain, seed, has_row_costs=sample_cost is not None)
        scale = json.loads(ranker.parts())["scale"]

        folds = 1 if self.folds is None else self.folds
        share = min(1 / (self.folds or 5), MOST_HELD_OUT / (summary.rows * max(folds, 1)))
        settings = summary.fixing_balance(settings, scale)
        one_hot = self.k_encoding == "one-hot"
        plan = Plan(scale, summary.categories, settings, one_hot, self.drop_unlabelled, seed, folds, share)
        parts = client.map(_tasks.check, parts, range(len(parts)), plan=plan)
        samples = client.map(_observations.sample, parts, share=_observations.SAMPLE / summary.rows)
        rules = client.submit(_tasks.find_rules, samples, plan, self.detect).result()
        if folds and rules.has_near_copies:
            raise ValueError(
                "many rows all but repeat another, and cannot be kept in one fold across partitions; "
                "give them `groups`, or drop the repeats"
            )
        folds = len(rules.starts) if folds and rules.starts else folds
        plan = replace(plan, folds=folds, rules=replace(rules, unit=1.0) if sets_a_penalty(self.classifier) else rules)
        headers = list(getattr(X, "columns", ()))
        for at in rules.left_out:
            warn(f"left out the column {headers[at] if headers else at!r}, which only tells rows or subjects apart")
        recoding = summary.recoding(X, rules.kept(len(headers) or int(X.shape[1])))
        plan = replace(plan, recoding=recoding)
        asked = client.map(_tasks.ask, parts, range(len(parts)), plan=plan)
        del parts, samples

        held_out = []
        for done, fold in enumerate([*range(folds), None]):
            if progress is not None:
                progress("fitting classifiers", done, folds + 1)
            classifier = _fit(client, self.classifier, _examples(client, asked, fold, plan), seed, recoding)
            if fold is not None:
                sent = dask.delayed(classifier, traverse=False)
                held_out += client.compute([dask.delayed(_tasks.hold_out)(part, fold, sent, plan) for part in asked])
        if held_out:
            ranker = client.submit(_tasks.calibrate, held_out, plan).result()
        if progress is not None:
            progress("fitting classifiers", folds + 1, folds + 1)

        layout = Layout(len(headers) or int(X.shape[1]), names_of(headers))
        self.classifier_, self._one_hot, self._recoding = classifier, plan.one_hot, recoding
        labels = Labels.fitted(scale, summary.labels, summary.order)
        self._adopt(ranker, json.loads(ranker.parts()), labels, layout)
        kind = "later period" if rules.starts else "fold" if folds > 1 else "hold-out"
        self.hold_out_ = f"{folds} {kind}{'s' * (folds > 1)}; {rules.reasons}" if folds else None
        self._group_column = headers[rules.key[0]] if headers and len(rules.key) == 1 else getattr(groups, "name", None)
        return self

    def _check(self) -> None:
        super()._check()
        if not any("dask" in kind.__module__ for kind in type(self.classifier).__mro__):
            raise ValueError(
                f"{type(self.classifier).__name__} would gather all rows on one machine; use a distributed classifier, "
                "such as lightgbm.DaskLGBMClassifier or xgboost.dask.DaskXGBClassifier"
            )
        if self.folds == 1 or not (self.folds is None or _settings.is_whole(self.folds)):
            raise ValueError(
                f"`folds` must be None for one hold-out, 0 for one plain fit, or at least 2, not {self.folds!r}"
            )

    def _features(self, X: Data) -> Features:
        if dask.is_dask_collection(X):
            raise TypeError("this would gather all rows on the client; pass rows that fit there, with `.compute()`")
        return super()._features(X)

    def predict(self, X: Data, *, cost: Cost | None = None, recall: Recall = None) -> Data:
        """The label of each row; decided for a `cost` or a `recall`, if one is given."""
        return self._answer("predict", X, cost=cost, recall=recall)

    def predict_risk(self, X: Data, *, cost: Cost | None = None, recall: Recall = None) -> Data:
        """The expected cost of each of those labels."""
        return self._answer("predict_risk", X, cost=cost, recall=recall)

    def predict_proba(self, X: Data) -> Data:
        """The probability of each label. The columns follow `classes_`, not `order_`."""
        return self._answer("predict_proba", X)

    def predict_score(self, X: Data) -> Data:
        """One number for each row that rises with the rank."""
        return self._answer("predict_score", X)

    def predict_interval(
        self,
        X: Data,
        level: float = 0.9,
        *,
        coverage: Coverage = "overall",
        cost: Cost | None = None,
        recall: Recall = None,
    ) -> Data:
        """The lowest and the highest label of ranges that cover the truth at the rate `level`."""
        return self._answer("predict_interval", X, level=level, coverage=coverage, cost=cost, recall=recall)

    def decision_function(self, X: Data) -> Data:
        """How far each row lies inside each label's range of margins."""
        return self._answer("decision_function", X)

    def _answer(self, method: str, X: Data, **options: Any) -> Data:
        if dask.is_dask_collection(X):
            return predict(self, X, method, **options)
        return getattr(super(), method)(X, **options)


def _uncalibrated(summary: Summary, settings: _settings.Settings, seed: int, has_row_costs: bool) -> _engine.Ranker:
    """The ranker of one plain fit. Making it has the engine find the scale, and check the cost against it."""
    known = summary.targets
    cuts = len(_engine.questions(known, settings)[0]) // summary.labels.rows
    margins = np.zeros((summary.labels.rows, cuts))
    # Under costs of each row's own, the classifier's probabilities are not those of the ranks.
    settings = replace(settings, log_odds=settings.log_odds and not has_row_costs)
    return _engine.train(margins, known, settings, Job(seed, 1, None))[0]


def _examples(client: Any, asked: list[Any], fold: int | None, plan: Plan) -> list[Data]:
    """The matrix, the answers and the weights that train in `fold`, with an even sample of the rows on each worker.

    LightGBM needs that. It bins each column by one worker's rows, numbers the answers on each worker apart, and
    fails on a worker without rows.
    """
    client.wait_for_workers(1)
    workers = sorted(client.nthreads())
    while workers:
        hands = len(workers)
        dealt = [dask.delayed(_tasks.deal, nout=hands)(part, at, fold, hands) for at, part in enumerate(asked)]
        cards = client.compute([hand for part in dealt for hand in part])
        shares = [
            client.submit(_tasks.extend, cards[at::hands], plan, workers=[worker], allow_other_workers=True, pure=False)
            for at, worker in enumerate(workers)
        ]
        del cards
        outlines = client.gather(client.map(_tasks.describe, shares))
        if all(outline.has_both_answers for outline in outlines):
            lengths = [outline.length for outline in outlines]
            return [
                collection([dask.delayed(share)[at] for share in shares], lengths, like)
                for at, like in enumerate(outlines[0].like)
            ]
        workers = workers[: hands // 2]
    hint = "check the labels and the costs" if fold is None else "there are too few rows to hold any out; use folds=0"
    raise ValueError(f"every question that carries a cost has the same answer; {hint}")


def _fit(client: Any, classifier: Any, examples: list[Data], seed: int, recoding: Recoding) -> Any:
    """A copy of `classifier`, fitted on the cluster, in a form that predicts without one."""
    # A deep copy sheds the client, which cannot be cloned.
    classifier = _classifiers.prepared(deepcopy(classifier), seed, recoding.has_categories)
    if hasattr(classifier, "client"):
        classifier.client = client
    matrix, answers, weights = examples
    classifier.fit(matrix, answers, sample_weight=weights)
    if hasattr(classifier, "to_local"):
        return classifier.to_local()
    if hasattr(classifier, "get_booster"):
        from xgboost import XGBClassifier

        local = XGBClassifier(**{name: value for name, value in classifier.get_params().items() if name != "coll_cfg"})
        local.load_model(classifier.get_booster().save_raw())
        return local
    return classifier
