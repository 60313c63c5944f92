"""The test for somebody who picks the side of a pair by its position.

Each labeler sees the sides in a random order. So one who is right with a chance of q picks either position with a
chance of 1 - q / 2 at most, even if all their mistakes go there. That needs no prediction, and no other labeler.
"""

import numpy as np

from crewlabel.models.arrays import Floats, Ints

PATTERN = "always picks the same side"
KIND_WEIGHTS = np.array([0.75, 0.25])  # of the first position and the second; people lean to the first
WEIGHT = 0.25  # of this test beside the other
_HABIT = 0.95  # how often such a labeler picks their position


def log_ratios(picked: Floats, min_accuracy: float) -> Floats:
    """Return the log likelihood ratio of each habit against an acceptable labeler, shape (positions, votes).

    `picked` is 1 for the side that was shown first, -1 for the second, 0 for neither, and NaN if that is unknown.
    """
    most = 1 - min_accuracy / 2
    positions: Ints = np.array([[1], [-1]])
    ratios = np.where(picked == positions, np.log(_HABIT / most), np.log((1 - _HABIT) / (1 - most)))
    return np.where(np.isnan(picked), 0, ratios).astype(np.float32)


def mixed(statistic: Floats, by_position: Floats) -> Floats:
    """Return the statistic of both tests. A weighted mean of likelihood ratios keeps their false-alarm rate."""
    return np.asarray(np.logaddexp(statistic + np.log(1 - WEIGHT), by_position + np.log(WEIGHT)))
