"""The pooled model and the paper's ensemble as scikit-learn classifiers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from crewlabel.errors import InputError
from crewlabel.library.model import Model
from crewlabel.models.arrays import Floats
from crewlabel.models.votes import Votes
from crewlabel.strategies import make_strategy


class _CrowdClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A strategy as a scikit-learn classifier. A subclass's arguments, `random_state` aside, are its options."""

    _strategy: str

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the votes in `y`, which is a vector or has a column per labeler. NaN or None means no vote."""
        features = validate_data(self, X, dtype=[np.float64, np.float32], copy=True)
        votes, self.classes_, n_labelers = _votes(y, len(features))
        options = self.get_params()
        state = options.pop("random_state")
        seed = int(state.randint(2**31)) if isinstance(state, np.random.RandomState) else state or 0
        strategy = make_strategy(self._strategy, features, max(2, len(self.classes_)), seed, **options)
        fit = strategy.refit(votes, np.ones(n_labelers, dtype=bool))
        self.model_ = Model(fit.classifier(), self.classes_.tolist())
        self.transduction_ = self.classes_[fit.probabilities()[:, : len(self.classes_)].argmax(axis=1)]
        self.labeler_accuracy_ = fit.accuracy()
        self.labeler_quality_ = votes.mean_by_labeler(fit.predictions.margins, n_labelers)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probabilities, with a row per item and a column per class in the order of `classes_`."""
        check_is_fitted(self)
        features = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return self.model_.predictions(features)[0].probabilities

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return each item's likeliest class."""
        best = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of the votes in `y` that the predictions agree with. `sample_weight` goes by item."""
        predicted = self.predict(X)
        check_consistent_length(predicted, sample_weight)
        votes, classes, _ = _votes(y, len(predicted))
        weights = None if sample_weight is None else np.asarray(sample_weight)[votes.item]
        return float(accuracy_score(classes[votes.label], predicted[votes.item], sample_weight=weights))


class PooledClassifier(_CrowdClassifier):
    """A classifier that learns from all votes, weighed by their labelers' confusion matrices. It needs no tuning."""

    _strategy = "pooled"

    def __init__(self, random_state: int | np.random.RandomState | None = None) -> None:
        self.random_state = random_state


class CalClassifier(_CrowdClassifier):
    """The collaborative ensemble of Hua, Long, Yang and Gao: a kernel machine per labeler."""

    _strategy = "cal"

    def __init__(
        self,
        overlap: int = 5,
        kernel: str = "rbf",
        ridge: float = 0.1,
        ensemble: str = "nearest",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.overlap = overlap
        self.kernel = kernel
        self.ridge = ridge
        self.ensemble = ensemble
        self.random_state = random_state


def _votes(y: ArrayLike, n_items: int) -> tuple[Votes, NDArray[Any], int]:
    """Return the votes in `y`, the classes and the number of labelers."""
    if y is None:
        raise InputError("This classifier requires y to be passed, but the target y is None.")
    # As objects, since NumPy would turn a NaN among texts into the class "nan".
    table = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    if table.ndim not in (1, 2) or len(table) != n_items:
        raise InputError(f"y must have shape ({n_items},) or ({n_items}, labelers), but it has {table.shape}.")
    table = table.reshape(n_items, -1)
    items, labelers = np.nonzero(~pd.isna(table))
    if not len(items):
        raise InputError("y holds no vote. Give at least one label that is not NaN.")
    given = table[items, labelers]
    given = np.array(given.tolist()) if given.dtype == object else given
    check_classification_targets(given)
    classes, labels = np.unique(given, return_inverse=True)
    return Votes(items, labelers, labels), classes, table.shape[1]
