"""Where a classifier may answer so as to keep an accuracy. docs/classifier.md has the argument."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from crewlabel.models.arrays import Floats, Mask

_RISK_SHARE = 0.6  # of 1 - confidence. The rest allows for trying every threshold, and for a finite batch of new items.
_GROWTHS = np.geomspace(1.05, 100, 50)  # of the sample, that are tried to see how many more answers would do
_LEAST_COVERAGE = 0.1  # for which more answers are worth asking


class Accuracy(NamedTuple):
    """A measured share of right answers, with its interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class HeldOutAnswers:
    """A classifier's answers on a random sample, each given without having learned from that item.

    For each, it has the classifier's `confidence`, whether it was `right`, and as `weight` the number of the pool's
    items that it stands for. Bounds hold with the probability `level`. Model files store these fields by name.
    """

    confidence: Floats
    right: Mask
    weight: Floats
    level: float = 0.95

    def __len__(self) -> int:
        return len(self.right)

    def accuracy(self) -> Accuracy | None:
        """Return the accuracy on new items if all are answered, or None without a sample."""
        if not len(self):
            return None
        tail = (1 - self.level) / 2
        wrong, right = (float(_upper_bounds(own, self.weight, tail)[-1]) for own in (~self.right, self.right))
        return Accuracy(float(self.weight @ self.right / self.weight.sum()), 1 - wrong, right)

    def threshold(self, accuracy: float) -> float:
        """Return the least confidence at which answers keep this accuracy. It is infinite if there is none."""
        confidence, bounds = self._bounds
        return float(confidence[bounds <= 1 - accuracy].min(initial=np.inf))

    def coverage(self, accuracy: float) -> float:
        """Return the share of new items that would be answered at this accuracy."""
        return float(self.weight[self.confidence >= self.threshold(accuracy)].sum() / (self.weight.sum() or 1))

    def is_too_small(self, accuracy: float) -> bool:
        """Return whether so few answers could not show this accuracy even if all were right."""
        return len(self) < self._fewest(accuracy)

    def more_needed(self, accuracy: float) -> int | None:
        """Return about how many more random answers a promise takes, or None if the sample gives no hope of one."""
        if self.threshold(accuracy) < np.inf:
            return 0
        fewest = self._fewest(accuracy)
        order = np.argsort(-self.confidence, kind="stable")
        wrong, weight = ~self.right[order], self.weight[order]
        is_enough = np.cumsum(weight) >= _LEAST_COVERAGE * weight.sum()
        for factor in _GROWTHS if len(self) else ():
            if (_upper_bounds(wrong, weight, self._risk, factor)[is_enough] <= 1 - accuracy).any():
                return max(math.ceil(len(self) * (factor - 1)), fewest - len(self))
        return fewest - len(self) if len(self) < fewest else None

    def _fewest(self, accuracy: float) -> int:
        return math.ceil(math.log(self._risk) / math.log(accuracy))

    @property
    def _risk(self) -> float:
        return _RISK_SHARE * (1 - self.level)

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        """Each distinct confidence, and the bound on the share of wrong answers among those at least as sure."""
        order = np.argsort(-self.confidence, kind="stable")
        confidence, bounds = self.confidence[order], _upper_bounds(~self.right[order], self.weight[order], self._risk)
        is_last = np.diff(confidence, append=-np.inf) < 0
        return confidence[is_last], bounds[is_last]


NO_ANSWERS = HeldOutAnswers(np.zeros(0), np.zeros(0, dtype=bool), np.zeros(0))


def _upper_bounds(counts: Mask, weight: Floats, risk: float, factor: float = 1) -> Floats:
    """Return for each beginning of a weighted sample an upper bound on the share of the items that `counts` marks.

    As Fay and Feuer (1997) do, it allows for one more marked item of the largest weight. With equal weights, it is
    the bound of Clopper and Pearson. `factor` gives the bound from so many times the sample, with the same shares.
    """
    heaviest, total, marked = weight.max(initial=0), factor * np.cumsum(weight), factor * np.cumsum(weight * counts)
    unit = (factor * np.cumsum(weight**2 * counts) + heaviest**2) / (marked + heaviest)
    others = (total - marked) / unit
    return np.where(others > 1e-9, betaincinv((marked + heaviest) / unit, np.maximum(others, 1e-9), 1 - risk), 1.0)
