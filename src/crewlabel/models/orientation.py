"""The order in which a pair's sides are encoded and fitted, so that a mirrored pair gets the mirrored answer.

The longer side always comes first, whether it is a or b. So a pair and its mirror image have the same features, and
no model can tell them apart. Answers are turned into that order before a fit, and its results are turned back.

A vector's first number says which way to turn. It is too small to change any distance.
"""

import numpy as np

from crewlabel.models.arrays import Floats, Ints

AS_GIVEN, TURNED, EQUAL = 1, -1, 0  # a is first, b is first, and the sides are the same
MARKS = {AS_GIVEN: 1e-30, TURNED: -1e-30, EQUAL: 1e-35}


def is_marked(first_column: Floats) -> bool:
    """Return whether features with this first column are those of pairs."""
    return bool(len(first_column) and ((first_column != 0) & (np.abs(first_column) < 1e-29)).all())


def orientation_of(first_column: Floats) -> Ints:
    """Return each pair's orientation, from the first column of the features."""
    return np.where(np.abs(first_column) > 1e-33, np.sign(first_column), EQUAL).astype(np.int8)


def turned(chances: Floats, orientation: Ints, mirror: Ints) -> Floats:
    """Return probabilities, (items, classes), in the other order. `mirror` has each class's counterpart."""
    how, other = orientation[:, None], chances[:, mirror]
    return np.where(how == AS_GIVEN, chances, np.where(how == TURNED, other, (chances + other) / 2))
