"""cleanlab's CROWDLAB in random order, and ActiveLab, both with 5-fold logistic regression."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_active_learning_scores, get_label_quality_multiannotator

from peers.logistic import FOLDS, Logistic
from peers.majority import Majority


class Crowdlab(Majority):
    """`c` belongs to the classifier that cleanlab weighs against the votes."""

    def __init__(self, features: pd.DataFrame, classes: Sequence[str], seed: int, c: float) -> None:
        super().__init__(features, classes, seed)
        self.model = Logistic(self.features, len(classes), c)

    def consensus(self, voted: np.ndarray, votes: np.ndarray) -> np.ndarray:
        chances = self.model.held_out_chances(voted, self.majority(voted), self.seed)
        return self.weighed(voted, votes, chances, calibrate=True)

    def weighed(self, voted: np.ndarray, votes: np.ndarray, chances: np.ndarray, calibrate: bool) -> np.ndarray:
        if self.counts.sum() == len(voted):  # CROWDLAB refuses votes without any overlap
            return self.majority(voted)
        np.random.seed(self.seed)  # noqa: NPY002 (cleanlab breaks ties with the global generator)
        found = get_label_quality_multiannotator(
            votes,
            chances,
            calibrate_probs=calibrate,
            return_detailed_quality=False,
            return_annotator_stats=False,
            verbose=False,
        )
        return found["label_quality"]["consensus_label"].to_numpy()


class ActiveLab(Crowdlab):
    """Each round trains on the consensus under the last round's classifier, and asks for the lowest scores."""

    _chances: np.ndarray | None = None  # of all items, held out where they have votes
    _scores: np.ndarray | None = None

    def ask(self, labeler: Hashable, among: Iterable[int] | None = None) -> int | None:
        if self._scores is None:
            return super().ask(labeler, among)
        rows = self.open_rows(labeler, among)
        if not len(rows):
            return None
        row = int(rows[self._scores[rows].argmin()])
        self._scores[row] += 1  # scores are at most 1, so no item gets a second vote in a round while others wait
        return row

    def refit(self) -> None:
        voted, votes = self.vote_matrix()
        if len(voted) < FOLDS * len(self.classes):  # ActiveLab presumes a first labelled set: draw it at random
            return
        # cleanlab warns of ties, and prints a line whenever a labeler overlaps with nobody.
        with warnings.catch_warnings(action="ignore"), redirect_stdout(None):
            consensus = self._training_labels(voted, votes)
            self._chances = self.model.chances(voted, consensus)
            self._chances[voted] = self.model.held_out_chances(voted, consensus, self.seed)
            self._scores = self._ranking(voted, votes, self._chances)

    def consensus(self, voted: np.ndarray, votes: np.ndarray) -> np.ndarray:
        chances = self.model.held_out_chances(voted, self._training_labels(voted, votes), self.seed)
        return self.weighed(voted, votes, chances, calibrate=True)

    def _training_labels(self, voted: np.ndarray, votes: np.ndarray) -> np.ndarray:
        if self._chances is None:
            return self.majority(voted)
        # Calibrating here as well as in the ranking would nearly double the time of a round.
        return self.weighed(voted, votes, self._chances[voted], calibrate=False)

    def _ranking(self, voted: np.ndarray, votes: np.ndarray, chances: np.ndarray) -> np.ndarray:
        scores = np.empty(len(chances))
        others = np.setdiff1d(np.arange(len(chances)), voted)
        np.random.seed(self.seed)  # noqa: NPY002
        found = get_active_learning_scores(votes, chances[voted], chances[others] if len(others) else None)
        scores[voted], scores[others] = found
        return scores
