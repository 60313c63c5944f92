"""The estimated quality of a set of labels, with a range, from their calibrated confidences."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from crewlabel.models.arrays import Floats, Ints, Mask

_Z = 1.96
_DEVIATION = 0.5  # of the log odds of a right label around the estimate, while only votes speak
_CLASS_DEVIATION = 0.7  # the same for one class, whose errors do not cancel against the others'
# Added while people have given only a few answers, as when machines label alone.
_UNCHECKED_DEVIATION, _ANSWERS_TO_CHECK = 0.7, 20
_UNKNOWN_ERROR = 0.6  # of the share of the items that fit no class: they may be more, or only look as if they did
_STRATA = 4


class Leeway(NamedTuple):
    """How far the accuracy may lie from its estimate because the owner has not said how their labels were chosen."""

    below: float  # if they are a sample
    above: float  # if they are corrections


NO_LEEWAY = Leeway(0.0, 0.0)


@dataclass(frozen=True)
class ClassEstimate:
    """The estimated share of right labels among the `items` that are labelled with one class, and its range.

    The three figures are None if no item has the class. `recall` is the estimated share of the class that was found.
    """

    items: int
    accuracy: float | None
    low: float | None
    high: float | None
    recall: float


@dataclass(frozen=True)
class Estimate:
    """The estimated share of right labels, with a range that is meant to hold the truth 95 times in 100.

    The owner's own labels count as right, and an item without a label as wrong. It is the model's belief, not a proof.
    """

    accuracy: float
    low: float
    high: float
    classes: dict[Any, ClassEstimate]

    def __str__(self) -> str:
        return f"{self.accuracy:.1%} (likely {self.low:.1%} to {self.high:.1%})"


def estimate(
    confidence: Floats,
    decided: Mask,
    chances: Floats,
    named: Sequence[Mask],
    classes: Sequence[Hashable],
    sample_size: float,
    n_answers: int,
    leeway: Leeway = NO_LEEWAY,
    unknown: float = 0.0,
) -> Estimate:
    """Estimate the quality of labels. Their `confidence` is NaN where an item has none.

    `chances` is (items, classes), `named` says for each class which items are labelled with it, and `sample_size` is
    from `effective_sample_size`. `n_answers` counts votes and the owner's labels. `leeway` widens each range.
    `unknown` is how many items may fit no class, for which their confidence has been lowered.
    """
    known = ~np.isnan(confidence)
    unchecked = _unchecked(n_answers)
    by_class, sizes = {}, known.astype(chances.dtype) @ chances
    for number, (name, has) in enumerate(zip(classes, named, strict=True)):
        rows = np.flatnonzero(has)
        own = chances[rows, number]
        recall = float(own.sum() / max(sizes[number], 1e-9))
        if len(own):
            size = sample_size * len(own) / len(has)
            figures = _with_range(own, decided[rows], len(own), size, _CLASS_DEVIATION + unchecked, leeway)
            by_class[name] = ClassEstimate(len(own), *figures, recall)
        else:
            by_class[name] = ClassEstimate(0, None, None, None, recall)
    return Estimate(*estimated_accuracy(confidence, decided, sample_size, n_answers, leeway, unknown), by_class)


def estimated_accuracy(
    confidence: Floats, decided: Mask, sample_size: float, n_answers: int, leeway: Leeway, unknown: float
) -> tuple[float, float, float]:
    """Return the estimated share of right labels and the ends of its range. The arguments are as for `estimate`."""
    known, deviation = ~np.isnan(confidence), _DEVIATION + _unchecked(n_answers)
    return _with_range(confidence[known], decided[known], len(confidence), sample_size, deviation, leeway, unknown)


def _unchecked(n_answers: int) -> float:
    return _UNCHECKED_DEVIATION / (1 + (n_answers / _ANSWERS_TO_CHECK) ** 2)


def effective_sample_size(confidence: Floats, sample: Ints) -> float:
    """Return how many random items the `sample` is worth. Doubtful items say little of the sure ones."""
    stratum = np.empty(len(confidence), dtype=np.intp)
    stratum[np.argsort(confidence, kind="stable")] = np.arange(len(confidence)) * _STRATA // len(confidence)
    counts = np.bincount(stratum[sample], minlength=_STRATA)
    return min(float(_STRATA**2 / (1 / (counts + 0.5)).sum()), len(sample))


def _with_range(
    confidence: Floats,
    decided: Mask,
    total: int,
    sample_size: float,
    deviation: float,
    leeway: Leeway,
    unknown: float = 0.0,
) -> tuple[float, float, float]:
    """Return the expected share of right labels out of `total`, and the ends of its range."""
    open_ = confidence[~decided]
    if not len(open_):
        return (float(decided.sum() / total),) * 3
    fitting = max(1 - unknown / len(open_), 1e-6)  # the share of the items that have one of the classes
    mean = float(np.clip(open_.mean() / fitting, 1e-6, 1 - 1e-6))
    variance = mean * (1 - mean)
    # A sample narrows what is known of the rate. The labels themselves still fall out by chance around it.
    spread = _Z / np.sqrt(deviation**-2 + sample_size * variance)
    below, above = mean - expit(logit(mean) - spread), expit(logit(mean) + spread) - mean
    chance = np.hypot(_Z * np.sqrt(variance / len(open_)), _UNKNOWN_ERROR * (1 - fitting) / fitting)
    shares = np.clip(fitting * np.array([mean, mean - np.hypot(below, chance), mean + np.hypot(above, chance)]), 0, 1)
    accuracy, low, high = ((decided.sum() + shares * len(open_)) / total).tolist()
    return accuracy, max(low - leeway.below, 0.0), min(high + leeway.above, 1.0)
