"""When to stop: whether more votes still help, and how many a target needs.

What further votes will gain is taken from what the latest have gained. The model's own forecast for one more vote is
too low: it is too sure on real crowds, and it often takes several votes to change a label.
"""

import numpy as np

from crewlabel.models.arrays import Floats, Ints

_LEAST_WINDOW = 200  # votes; fewer can gain nothing by chance
_GROWTH = 1.1  # of the votes from one look to the next, each of which costs a fit
_LEAST_PER_VOTE = 0.06  # of what a vote could gain on an item of which nothing is known
_LEAST_PER_LABEL = 0.015  # the rise in accuracy that is worth half as many votes again
_STANDARD_ERRORS = 2.0  # so that a small pool does not stop in a lull
_LEAST_POINTS = 5  # of the learning curve, for a forecast


def window_of(n_votes: int) -> int:
    """Return how many of the latest votes show what further ones will gain."""
    return max(_LEAST_WINDOW, n_votes // 3)


def is_look_due(before: int, n_votes: int) -> bool:
    """Return whether the votes, in growing from `before`, have passed a count at which the gain is looked at."""
    earlier, now = np.floor(np.log1p([before, n_votes]) / np.log(_GROWTH))
    return bool(now > earlier)


def is_gain_too_small(gains: Floats, window: int, n_labels: int, blind_error: float) -> bool:
    """Return whether `window` votes have surely put too few labels right, both for their number and for the pool's.

    `gains` has the rise in the chance to be right for each label that they have changed. `blind_error` is the error
    of a label that goes by the classes' sizes alone, so the search for a rare class is not taken for idle work.
    """
    most = gains.sum() + _STANDARD_ERRORS * np.sqrt(len(gains))
    return bool(most <= min(_LEAST_PER_VOTE * blind_error * window, _LEAST_PER_LABEL * n_labels))


def votes_to_reach(target: float, votes: Ints, estimate: Floats) -> int | None:
    """Return how many more votes the `target` accuracy needs, if the error goes on falling as a power of the votes.

    `votes` holds rising vote counts, and `estimate` the estimated accuracy after each of them. Return None if they are
    too few, or if the total would be over ten times the votes so far.
    """
    if len(votes) and estimate[-1] >= target:
        return 0
    recent = (votes > 0) & (votes >= votes.max(initial=0) / 2)
    if len(np.unique(votes[recent])) < _LEAST_POINTS:
        return None
    slope = np.polyfit(np.log(votes[recent]), np.log(np.maximum(1 - estimate[recent], 1e-9)), 1)[0]
    fall = np.log((1 - target) / (1 - estimate[-1]))
    return round(votes[-1] * np.expm1(fall / slope)) if slope * np.log(10) < fall else None
