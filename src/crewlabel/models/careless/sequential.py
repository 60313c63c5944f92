"""The sequential test: is a labeler careless, or at least as right as the weakest acceptable one?

Each vote is scored by a prediction made without it, as a likelihood ratio whose mean is at most 1 for any
acceptable labeler. The statistic is the log of a mixture of their products, over kinds of carelessness and over
the vote at which it began. The weights sum to 1, so it passes log(1 / α) with a chance of α at most, however
often it is looked at (Ville's inequality).

Votes are sorted by labeler, and each labeler's by time. `chances` is (classes, votes).
"""

import numpy as np

from crewlabel.models.arrays import Floats, Ints

KINDS = ("clicks at random", "repeats one answer", "answers against the others")
REPEATING, CONTRARY = 1, 2

_KIND_WEIGHTS = np.array([0.9, 0.05, 0.05])  # of KINDS; they sum to 1, which keeps the false-alarm rate
_LATE_START_WEIGHT = 0.15  # the weight of all starts after the first vote
_HORIZON = 100.0  # votes; that weight thins out slowly beyond
_LAPSES = 0.1  # how often someone who repeats or contradicts does otherwise


def usual_min_accuracy(n_classes: int) -> float:
    """Return the default lowest acceptable accuracy, two thirds of the way from guessing to always right."""
    return (2 + 1 / n_classes) / 3


def chance_of_vote(of_voted_class: Floats, accuracy: Floats | float, n_classes: int) -> Floats:
    """Return the chance of each vote from a labeler of this accuracy, given the probability of the class voted for."""
    return accuracy * of_voted_class + (1 - accuracy) * (1 - of_voted_class) / (n_classes - 1)


def log_ratios(chances: Floats, labels: Ints, min_accuracy: float) -> Floats:
    """Return the log likelihood ratio of careless against acceptable, shape (kinds, votes).

    A flat prediction is no evidence against anybody, whatever the order and the sizes of the classes.
    """
    n_classes = len(chances)
    places = np.arange(len(labels))
    top = chances.max(axis=0)
    voted = chances[labels, places]
    random = 1 / (n_classes * chance_of_vote(voted, min_accuracy, n_classes))
    # The most that an acceptable labeler departs from the likeliest class, allowing twice the model's uncertainty.
    departures = 1 - min_accuracy * np.maximum(2 * top - 1, 0)
    departed = np.where(voted < top, 1 / departures, 0)
    previous = np.roll(labels, 1)
    repeats = np.where(chances[previous, places] < top, departed * (labels == previous), 1)
    return np.log([random, _LAPSES + (1 - _LAPSES) * repeats, _LAPSES + (1 - _LAPSES) * departed], dtype=np.float32)


def statistics(ratios: Floats, sizes: Ints, weights: Floats = _KIND_WEIGHTS) -> tuple[Floats, Ints]:
    """Return each labeler's statistic after their last vote, and the kind of carelessness that fits best.

    `sizes` counts each labeler's votes, and `weights` are those of the kinds.
    """
    used = np.flatnonzero(sizes)
    ends = np.cumsum(sizes[used])
    starts = ends - sizes[used]
    sums = np.cumsum(ratios, axis=1, dtype=np.float64)
    from_here = np.repeat(sums[:, ends - 1], sizes[used], axis=1) - sums + ratios
    from_here += _log_start_weights(sizes.max(initial=0))[np.arange(len(sums[0])) - np.repeat(starts, sizes[used])]
    peak = np.maximum.reduceat(from_here, starts, axis=1)
    scaled = np.maximum(from_here - np.repeat(peak, sizes[used], axis=1), -50).astype(np.float32)
    by_kind = np.full((len(weights), len(sizes)), -np.inf)
    by_kind[:, used] = peak + np.log(np.add.reduceat(np.exp(scaled), starts, axis=1) * weights[:, None])
    return np.logaddexp(np.logaddexp.reduce(by_kind), np.log(_not_begun(sizes))), by_kind.argmax(axis=0)


def onset(ratios: Floats) -> int:
    """Return the vote at which one labeler's carelessness most likely began, from their ratios for one kind."""
    return int(np.argmax(np.cumsum(ratios[::-1])[::-1] + _log_start_weights(len(ratios))))


def path(ratios: Floats, weights: Floats = _KIND_WEIGHTS) -> Floats:
    """Return one labeler's statistic after each of their votes."""
    sums = np.cumsum(ratios, axis=1, dtype=np.float64)
    count = ratios.shape[1]
    by_kind = sums + np.logaddexp.accumulate(_log_start_weights(count) - sums + ratios, axis=1)
    begun = np.logaddexp.reduce(by_kind + np.log(weights)[:, None])
    values: Floats = np.logaddexp(begun, np.log(_not_begun(np.arange(1, count + 1))))
    return values


def _not_begun(votes: Ints) -> Floats:
    """Return the prior weight of carelessness that begins only after this many votes."""
    return np.where(votes > 0, _LATE_START_WEIGHT * np.sqrt(_HORIZON / (_HORIZON + votes - 1)), 1.0)


def _log_start_weights(count: int) -> Floats:
    return np.log(-np.diff(_not_begun(np.arange(count + 1))))
