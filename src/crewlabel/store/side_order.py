"""The order in which each labeler sees a pair's sides. It follows from their numbers, so no claim has to store it.

Stored votes are read by it, so it is part of the database's format.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from crewlabel.engine.question import Question
from crewlabel.models.arrays import Ints, Mask


def is_swapped(labeler: ArrayLike, item: ArrayLike) -> Mask:
    """Return whether these labelers see side b first on these items. The result has at least one dimension."""
    mixed = np.array(labeler, np.uint64, ndmin=1) << np.uint64(32) | np.array(item, np.uint64, ndmin=1)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # odd, with well-mixed bits
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(factor)
    return np.asarray(mixed >> np.uint64(63) == 1)


def orders_seen(labeler: Ints, item: Ints, is_imported: Mask) -> Ints:
    """Return for each vote 1 if its labeler saw side a first, and -1 if b. For an imported one it is 0: unknown."""
    return np.asarray(np.where(is_swapped(labeler, item), -1, 1) * ~is_imported)


def sees_swapped(asked: Sequence[Question], labeler: int, item: int) -> bool:
    """Return whether a labeler sees an item's side b first. Nobody does unless some question compares the sides."""
    return any(question.compares for question in asked) and bool(is_swapped(labeler, item)[0])
