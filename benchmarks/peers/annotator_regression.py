"""Random order and scikit-activeml's AnnotatorLogisticRegression (Raykar et al., 2010)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from skactiveml.classifier.multiannotator import AnnotatorLogisticRegression

from peers.majority import Majority


class AnnotatorRegression(Majority):
    """`trust` is the prior's count of right votes per labeler and class. `rounds` limits EM."""

    def __init__(
        self, features: pd.DataFrame, classes: Sequence[str], seed: int, c: float, trust: float, rounds: int
    ) -> None:
        super().__init__(features, classes, seed)
        self.model = AnnotatorLogisticRegression(
            classes=np.arange(len(classes)),
            weights_prior=1 / c,
            annot_prior_full=1 + 1 / len(classes),  # one vote spread evenly, so that no mistake is impossible
            annot_prior_diag=trust,
            max_iter=rounds,
            random_state=seed,
        )

    def consensus(self, voted: np.ndarray, votes: np.ndarray) -> np.ndarray:
        # The library predicts from features alone. Its confusion matrices give the posterior with the votes.
        posterior = np.log(self.model.fit(self.features[voted], votes).predict_proba(self.features[voted]))
        row, labeler = np.nonzero(~np.isnan(votes))
        np.add.at(posterior, row, np.log(self.model.Alpha_[labeler, :, votes[row, labeler].astype(int)]))
        return posterior.argmax(axis=1)

    def classifiers(self, voted: np.ndarray, consensus: np.ndarray) -> dict[str, np.ndarray]:
        return super().classifiers(voted, consensus) | {"its own": self.model.predict_proba(self.features)}
