"""What the docstring of every built-in estimator ends with, after the parameters of its own."""

SHARED = """\
order : sequence, default=None
    The labels, lowest first. Numbers, bands and ordered categories need none.
cost : str, dict, array or frame, default="absolute"
    "absolute", "squared", "classification", "kappa", "under=5,over=1", or a K×K matrix with a row for each truth.
    An array follows `order_`, and a frame is matched by label.
class_weight : "balanced" or dict, default=None
    Makes every rank count alike, or gives labels their weights.
folds : int or splitter, default=None
    The cross-validation that tunes parameters and calibrates probabilities and intervals: 5 folds, or one hold-out
    on large data. 0 is one plain fit.
text : list, default=None
    Columns to read as free text, even if they do not look like it.
ordered : dict, default=None
    Features with their levels, lowest first. Ordered categoricals, bands and common Likert answers need none.
missing : list, default=None
    More codes for a missing value, such as [-99, 'refused'], in X and in y.
detect : bool, default=True
    Looks for copies, subjects, counts, a time order and identifiers, so that held-out rows are new to each fit.
recoded : bool, default=False
    Lets y be the codes 0..K−1 that scikit-learn's wrappers give the labels of `order`, in sorted order.
drop_unlabelled : bool, default=False
    Skips rows without a label, which are otherwise an error.
random_state : int, RandomState or None, default=0
    One seed gives one model, on any number of threads.
n_jobs : int, default=None
    The number of threads; by default one for each core.
verbose : bool, default=False
    Shows progress on standard error.

Attributes
----------
order_, classes_ : arrays of shape (K,)
    The labels, lowest first and in sorted order.
params_ : dict
    The learner's parameters, with those that training chose.
thresholds_ : array of shape (K−1,) or None
    Where `predict_score` is cut into labels, if it is.
held_out_ : dict or None
    The metrics on rows that the folds did not see.
hold_out_ : str or None
    How those rows were held out, and why.
oof_prediction_, oof_score_, oof_proba_ : arrays
    What the folds said of each row that they did not see.
search_ : list of dict
    Each setting that was tried, with its held-out cost.
"""
