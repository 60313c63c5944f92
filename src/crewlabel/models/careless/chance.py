"""Whether a labeler is better than chance, and whether they have ceased to be."""

import numpy as np

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.votes import Votes


def lead_over_chance(votes: Votes, chances: Floats, n_labelers: int) -> Floats:
    """Return by how many standard errors each labeler's answers fit their items better than the same answers shuffled.

    `chances`, (classes, votes), are predictions made without the votes. Shuffling keeps a labeler's leaning to some
    classes, so a leaning neither earns a lead nor hides one. The variance is exact (Hoeffding, 1951).
    """
    n_classes, labeler = len(chances), votes.labeler
    counts = np.bincount(labeler, minlength=n_labelers)
    answers = np.bincount(votes.label * n_labelers + labeler, minlength=n_classes * n_labelers).reshape(n_classes, -1)
    sums = np.array([np.bincount(labeler, row, n_labelers) for row in chances])
    habits, means = (each / np.maximum(counts, 1) for each in (answers, sums))
    excess = chances - means[:, labeler]
    excess -= (habits[:, labeler] * excess).sum(axis=0)
    lead = np.bincount(labeler, excess[votes.label, np.arange(len(votes))], n_labelers)
    squares = np.bincount(labeler, (answers[:, labeler] * excess**2).sum(axis=0), n_labelers)
    return np.asarray(lead / np.sqrt(squares / np.maximum(counts - 1, 1) + 1e-6))


def change_at(onset: int, labels: Ints, chances: Floats) -> float:
    """Return the log likelihood ratio of "by habit from `onset` on" against "alike throughout" for a labeler's votes.

    Somebody who is weak on one class seems to get worse during a run of its items, but has a low ratio.
    """
    later = labels[onset:]
    by_habit = float(np.log(np.bincount(later)[later] / len(later)).sum())
    return _by_own_confusions(labels[:onset], chances[:, :onset]) + by_habit - _by_own_confusions(labels, chances)


def _by_own_confusions(labels: Ints, chances: Floats) -> float:
    """Return the log likelihood of some votes under the confusion matrix that is counted from them."""
    counts = np.zeros((len(chances), len(chances)))
    np.add.at(counts, labels, chances.T)
    confusion = counts / (counts.sum(axis=0) + 1e-9)
    return float(np.log(np.einsum("vc,cv->v", confusion[labels], chances) + 1e-9).sum())
