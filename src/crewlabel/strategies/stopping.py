"""Reading the course of the estimated accuracy: whether more votes still help, and how many a target needs.

`votes` rises, and `estimate` has the estimate after each of those counts.
"""

import numpy as np

from crewlabel.models.arrays import Floats, Ints

_LEAST_WINDOW, _LEAST_POINTS = 200, 5
_WORTH = 0.01  # labels put right per vote


def has_plateaued(votes: Ints, estimate: Floats, n_labels: int) -> bool:
    """Whether the last quarter of the votes moved the expected number of right labels by under one per hundred.

    The estimate may fall as well as rise while the model learns, so its whole range in that window counts.
    """
    window = max(_LEAST_WINDOW, n_labels / 10, votes[-1] / 4) if len(votes) else 0
    if not len(votes) or votes[0] > votes[-1] - window:
        return False
    recent = estimate[np.flatnonzero(votes <= votes[-1] - window)[-1] :]
    return len(recent) >= _LEAST_POINTS and bool(np.ptp(recent) * n_labels < _WORTH * window)


def votes_to_reach(target: float, votes: Ints, estimate: Floats) -> int | None:
    """How many more, if the error goes on falling as a power of the votes. None if that is over ten times as many."""
    if len(votes) and estimate[-1] >= target:
        return 0
    recent = (votes > 0) & (votes >= votes.max(initial=0) / 2)
    if len(np.unique(votes[recent])) < _LEAST_POINTS:
        return None
    slope = np.polyfit(np.log(votes[recent]), np.log(np.maximum(1 - estimate[recent], 1e-9)), 1)[0]
    fall = np.log((1 - target) / (1 - estimate[-1]))
    return round(votes[-1] * np.expm1(fall / slope)) if slope * np.log(10) < fall else None
