"""Summaries of class scores. With two classes scored (-f, f), they are the paper's |f| and y·f."""

import numpy as np

from crewlabel.models.arrays import Floats, Ints


def gap(scores: Floats) -> Floats:
    """Return half the gap between each row's two highest scores, which is Eq. 7 for any number of classes."""
    top = np.partition(scores, -2, axis=1)
    return (top[:, -1] - top[:, -2]) / 2


def margin(scores: Floats, labels: Ints) -> Floats:
    """Return half of each row's score for its label minus its best other score, which is the term of Eq. 9."""
    rows = np.arange(len(labels))
    others = scores.copy(order="K")
    others[rows, labels] = -np.inf
    margins: Floats = (scores[rows, labels] - others.max(axis=1)) / 2
    return margins
