"""The logistic regression that the peers train on their consensus."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

FOLDS = 5


@dataclass(frozen=True)
class Logistic:
    """`c` is the inverse strength of the L2 penalty. `labels` are the class numbers of `rows`."""

    features: np.ndarray
    n_classes: int
    c: float

    def chances(self, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Probabilities for every item."""
        chances = np.zeros((len(self.features), self.n_classes))
        seen = np.unique(labels)
        if len(seen) == 1:  # scikit-learn refuses a single class
            chances[:, seen] = 1
        else:
            # Without balancing, a strong penalty and few votes leave only the most voted class.
            model = LogisticRegression(C=self.c, class_weight="balanced", max_iter=1000)
            chances[:, seen] = model.fit(self.features[rows], labels).predict_proba(self.features)
        return chances

    def held_out_chances(self, rows: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
        """Probabilities for `rows`, each from the other folds."""
        # Stratified by dealing the rows out in class order: StratifiedKFold refuses very small classes.
        order = np.lexsort((np.random.default_rng(seed).random(len(rows)), labels))
        folds = np.argsort(order) % FOLDS
        chances = np.empty((len(rows), self.n_classes))
        for fold in np.unique(folds):
            held = folds == fold
            chances[held] = self.chances(rows[~held], labels[~held])[rows[held]]
        return chances


def scaled(features: np.ndarray) -> np.ndarray:
    """Centred, with a mean squared length of one, so that one grid of penalties suits every data set.

    Columns are standardised first, unless the rows are embeddings of unit length.
    """
    centred = features - features.mean(axis=0)
    if not np.allclose(np.linalg.norm(features, axis=1), 1, atol=0.01):
        centred /= np.maximum(centred.std(axis=0), np.finfo(float).tiny)
    return centred / np.sqrt(centred.var(axis=0).sum())
