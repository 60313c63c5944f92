"""Krippendorff's alpha, for classes without an order."""

from collections.abc import Iterable

import numpy as np

from crewlabel.models.arrays import Floats


def alpha(tallies: Iterable[Floats]) -> float | None:
    """Return Krippendorff's alpha, 1 − observed / expected disagreement, or None if it is undefined.

    A tally is (items, classes); a multi-label question has one per class. Alpha is undefined if no item has two
    votes, or if all the votes on such items are the same.
    """
    observed = expected = 0.0
    for counts in tallies:
        counts = counts[counts.sum(axis=1) > 1]
        sizes, totals = counts.sum(axis=1), counts.sum(axis=0)
        if len(counts):
            observed += np.sum((sizes**2 - (counts**2).sum(axis=1)) / (sizes - 1))
            expected += (totals.sum() ** 2 - (totals**2).sum()) / (totals.sum() - 1)
    return float(1 - observed / expected) if expected else None
