"""Summaries of class scores. With two classes scored (-f, f), they are the paper's |f| and y·f."""

import numpy as np

from crewlabel.models.arrays import Floats, Ints


def gap(scores: Floats) -> Floats:
    """Half of the highest score minus the second highest: Eq. 7 for any number of classes."""
    top = np.partition(scores, -2, axis=1)
    return (top[:, -1] - top[:, -2]) / 2


def margin(scores: Floats, labels: Ints) -> Floats:
    """Half of the given class's score minus the best other's: the term of Eq. 9."""
    rows = np.arange(len(labels))
    others = scores.copy(order="K")
    others[rows, labels] = -np.inf
    margins: Floats = (scores[rows, labels] - others.max(axis=1)) / 2
    return margins
