"""Noticing from the votes that the classes lie on a scale, and the styles in which people use one.

On a scale, mistakes fall on the neighbours. One labeler is precise and another vague, and one rates everything a little
higher than the next. A few votes show such a style, where a free confusion matrix would take hundreds.
"""

import numpy as np

from crewlabel.models.arrays import Floats, Ints

SCALE_LENGTHS = range(3, 12)  # from 0 to 10 at most
_SIGNIFICANT = 2.0  # standard errors, which every step of the scale must reach
_PRECISIONS = (0.6, 1.0, 1.7)  # powers of the crowd's matrix
_SHIFTS = (-1.0, 0.0, 1.0)  # in log odds per step
STYLE_PRIOR = np.tile([1, 6, 1], len(_PRECISIONS)) / (8 * len(_PRECISIONS))  # most people shift neither way


def steps_of(pairs: Floats) -> Ints | None:
    """Return each class's step on a scale, or None if the classes lie on none.

    `pairs[a, b]` counts the votes for b on items that the rest takes for a. The order is the first axis of a
    correspondence analysis. It is a scale if each class is clearly mistaken more for the next than for the one after.
    """
    pairs = pairs + pairs.T + 1
    sizes = pairs.sum(axis=1)
    by_chance = np.outer(sizes, sizes)
    order = np.argsort(np.linalg.eigh(pairs / np.sqrt(by_chance))[1][:, -2] / np.sqrt(sizes))
    order = order if order[0] < order[-1] else order[::-1]
    likeness, variance = (each[np.ix_(order, order)] for each in (np.log(pairs / by_chance), 1 / pairs))
    for side in (slice(None, -1), slice(1, None)):
        lead = np.diag(likeness, 1)[side] - np.diag(likeness, 2)
        if (lead < _SIGNIFICANT * np.sqrt(np.diag(variance, 1)[side] + np.diag(variance, 2))).any():
            return None
    return np.argsort(order)


def styles_of(crowd: Floats, steps: Ints) -> Floats:
    """Return the confusion matrix of each style, (styles, classes, votes): the crowd's, sharpened and shifted."""
    styles = np.array([crowd**power * np.exp(shift * steps) for power in _PRECISIONS for shift in _SHIFTS], np.float32)
    styles /= styles.sum(axis=2, keepdims=True)
    return styles
