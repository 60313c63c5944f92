"""Stopping rules from the learning curve: whether more votes still help, and how many a target needs.

`votes` holds rising vote counts, and `estimate` the estimated accuracy after each of them.
"""

import numpy as np

from crewlabel.models.arrays import Floats, Ints

_LEAST_WINDOW, _LEAST_POINTS = 200, 5  # votes and refits; on fewer, a curve can look flat by chance
_LEAST_GAIN = 0.01  # labels put right per vote, below which the curve counts as flat


def has_plateaued(votes: Ints, estimate: Floats, n_labels: int) -> bool:
    """Return whether the last quarter of the votes changed the expected number of right labels by under 1 per 100.

    The estimate may fall as well as rise while the model learns, so its whole range in that window counts.
    """
    if not len(votes):
        return False
    window = max(_LEAST_WINDOW, n_labels / 10, votes[-1] / 4)
    if votes[0] > votes[-1] - window:
        return False
    recent = estimate[np.flatnonzero(votes <= votes[-1] - window)[-1] :]
    return len(recent) >= _LEAST_POINTS and bool(np.ptp(recent) * n_labels < _LEAST_GAIN * window)


def votes_to_reach(target: float, votes: Ints, estimate: Floats) -> int | None:
    """Return how many more votes the `target` accuracy needs, if the error goes on falling as a power of the votes.

    Return None if the curve has too few points, or if the total would be over ten times the votes so far.
    """
    if len(votes) and estimate[-1] >= target:
        return 0
    recent = (votes > 0) & (votes >= votes.max(initial=0) / 2)
    if len(np.unique(votes[recent])) < _LEAST_POINTS:
        return None
    slope = np.polyfit(np.log(votes[recent]), np.log(np.maximum(1 - estimate[recent], 1e-9)), 1)[0]
    fall = np.log((1 - target) / (1 - estimate[-1]))
    return round(votes[-1] * np.expm1(fall / slope)) if slope * np.log(10) < fall else None
