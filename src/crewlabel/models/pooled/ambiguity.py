"""A model of labelers in which some items are ambiguous, and lead many people to the same answer whatever their class.

    P(vote | class, clear item)     = confusion[labeler][class, vote]
    P(vote | class, ambiguous item) = (1 - d) · confusion[labeler][class, vote] + d · leaning[labeler][vote]

A model of independent mistakes has to explain such items by their class, so its class sizes drift toward the crowd's
leaning. Here ten people who lean the same way on an ambiguous item are not ten proofs.

EM works on the distinct pairs of labeler and answer, called cells, so a round costs two sparse products.
"""

import numpy as np
from scipy.sparse import csr_array

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.pooled.confusions import (
    ATTENTIVE,
    CROWD_PRIOR_STRENGTH,
    HABIT_PRIOR_STRENGTH,
    USUAL_SKILL,
    normalised,
)
from crewlabel.models.votes import Votes

_DIFFICULTY = 0.8  # d above: the share of the votes on an ambiguous item that follow a leaning and not the class
_MOST_ROUNDS = 30  # bounds the time where EM converges slowly
_CONVERGED = 1e-3  # mean change of an item's probabilities in a round
_AMBIGUOUS = 0.2  # the share of the items that is expected to be ambiguous
_CONFUSION_STRENGTH = 8.0  # in votes: how closely a labeler's matrix follows what their skill and the crowd suggest
_STRENGTH = 3.0  # the observations that every other prior is worth


def fit_ambiguity(votes: Votes, logits: Floats, n_labelers: int) -> tuple[Floats, Floats]:
    """Return each item's class probabilities, (items, classes), and the chance that it is ambiguous.

    `logits` are what the features say of each item without its own votes, and are zero without features.
    """
    n_items, n_classes = logits.shape
    labelers = _Labelers(votes, n_items, n_labelers, n_classes)
    scores = np.ascontiguousarray(logits.T, dtype=np.float32)
    bias = np.zeros((n_classes, 1), dtype=np.float32)
    share = _AMBIGUOUS
    classes: Floats = np.zeros_like(scores)
    for _ in range(_MOST_ROUNDS):
        # E step, over each class of a clear item and then each class of an ambiguous one
        prior = scores + bias
        posterior = normalised(
            labelers.evidence() + np.vstack([prior, prior + np.float32(np.log(share / (1 - share)))])
        )
        before, classes = classes, posterior[:n_classes] + posterior[n_classes:]
        if np.abs(classes - before).sum() <= 2 * _CONVERGED * n_items:
            break
        # M step
        extra = _STRENGTH * n_classes
        found, expected = classes.sum(axis=1) + extra, normalised(prior).sum(axis=1) * (1 + extra * n_classes / n_items)
        bias += np.log(found / expected)[:, None]
        share = (float(posterior[n_classes:].sum()) + _STRENGTH * _AMBIGUOUS) / (n_items + _STRENGTH)
        labelers.learn(posterior)
    return classes.T, posterior[n_classes:].sum(axis=0)


class _Labelers:
    """The confusions and leanings of all labelers, at their cells. Shapes are (cells, classes) or (cells,)."""

    def __init__(self, votes: Votes, n_items: int, n_labelers: int, n_classes: int) -> None:
        counts = np.bincount(votes.labeler * n_classes + votes.label, minlength=n_labelers * n_classes)
        cells = np.flatnonzero(counts)
        self._labeler, self._answer = np.divmod(cells, n_classes)
        self._counts = counts[cells].astype(np.float32)
        cell_of_vote = (np.cumsum(counts > 0) - 1)[votes.labeler * n_classes + votes.label]
        self._by_item = csr_array((np.ones(len(votes), np.float32), (votes.item, cell_of_vote)), (n_items, len(cells)))
        self._by_cell = self._by_item.T.tocsr()
        self._per_labeler = _summing_matrix(self._labeler, n_labelers)
        self._per_answer = _summing_matrix(self._answer, n_classes)

        habits = counts.reshape(n_labelers, n_classes) + HABIT_PRIOR_STRENGTH
        habits /= habits.sum(axis=1, keepdims=True)
        self._habit = habits[self._labeler, self._answer].astype(np.float32)
        self._relative_habits = habits / habits[np.unique(self._labeler)].mean(axis=0)
        self._answer_shares = self._per_answer @ self._counts / len(votes)

        self._crowd_prior = (ATTENTIVE * np.eye(n_classes) + (1 - ATTENTIVE) / n_classes).astype(np.float32)
        self._crowd = self._crowd_prior
        self._skill = np.full((len(cells), 1), USUAL_SKILL, dtype=np.float32)
        self._clear = USUAL_SKILL * self._crowd[:, self._answer].T + (1 - USUAL_SKILL) / n_classes
        self._ambiguous = (1 - _DIFFICULTY) * self._clear + _DIFFICULTY * self._habit[:, None]

    def evidence(self) -> Floats:
        """Return the log likelihood of each item's votes, shape (2 · classes, items), for clear items first."""
        logs = np.hstack([self._clear, self._ambiguous])
        np.log(logs, out=logs)
        return np.ascontiguousarray((self._by_item @ logs).T)

    def learn(self, posterior: Floats) -> None:
        """Run the M step: share each vote out between the confusion matrix and the leaning, and update both."""
        clear, ambiguous = np.vsplit(posterior, 2)
        by_class = self._by_cell @ ambiguous.T * (1 - _DIFFICULTY) * self._clear / self._ambiguous
        by_class += self._by_cell @ clear.T
        self._learn_confusions(by_class)
        leaning = self._leanings(np.maximum(self._counts - by_class.sum(axis=1), 0))
        self._ambiguous = (1 - _DIFFICULTY) * self._clear + _DIFFICULTY * leaning[:, None]

    def _learn_confusions(self, counts: Floats) -> None:
        credit = self._skill * self._crowd[:, self._answer].T  # so far, the attentive part of what is expected
        expected = credit + (1 - self._skill) * self._habit[:, None]
        totals = self._per_labeler @ counts
        self._clear = _CONFUSION_STRENGTH * expected + counts
        self._clear /= (totals + _CONFUSION_STRENGTH)[self._labeler]

        credit *= counts
        credit /= expected
        own = (self._per_labeler @ credit.sum(axis=1))[self._labeler]
        skill = (own + _STRENGTH * USUAL_SKILL) / (totals.sum(axis=1)[self._labeler] + _STRENGTH)
        self._skill = skill[:, None]
        crowd = self._per_answer @ credit
        crowd = (crowd + crowd.T) / 2 + CROWD_PRIOR_STRENGTH * self._crowd_prior  # symmetric, as in `ConfusionModel`
        self._crowd = crowd / crowd.sum(axis=1, keepdims=True)

    def _leanings(self, counts: Floats) -> Floats:
        """Return the leanings, from the votes that they explain.

        The crowd's leaning is held halfway to the shares of all its answers, or it could stand in for a class.
        """
        crowd = self._per_answer @ counts + counts.sum() * self._answer_shares + 1
        expected = crowd * self._relative_habits
        expected = expected[self._labeler, self._answer] / expected.sum(axis=1)[self._labeler]
        totals = (self._per_labeler @ counts)[self._labeler]
        return np.asarray((counts + _STRENGTH * expected) / (totals + _STRENGTH), dtype=np.float32)


def _summing_matrix(group: Ints, n_groups: int) -> csr_array:
    """Return the matrix that sums an array over cells by each cell's group."""
    return csr_array((np.ones(len(group), np.float32), (group, np.arange(len(group)))), (n_groups, len(group)))
