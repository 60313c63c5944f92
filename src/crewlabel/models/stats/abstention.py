"""Where a classifier may answer so as to keep an accuracy. docs/classifier.md has the argument."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from crewlabel.models.arrays import Floats, Ints, Mask

_RISK_SHARE = 0.8  # of 1 - confidence. The rest allows for trying every threshold, and for a finite batch of new items.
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
    items that it stands for. Bounds hold with the probability `level`. Its length leaves out the `unanswered`
    items, which count as wrong. Model files store these fields by name.
    """

    confidence: Floats
    right: Mask
    weight: Floats
    level: float = 0.95
    unanswered: Mask | None = None

    def __len__(self) -> int:
        return len(self.right) - self.n_unanswered

    @property
    def n_unanswered(self) -> int:
        """The number of the items that count as wrong for lack of an answer."""
        return 0 if self.unanswered is None else int(self.unanswered.sum())

    def without_unanswered(self) -> "HeldOutAnswers":
        """Return the same without those items."""
        kept = slice(None) if self.unanswered is None else ~self.unanswered
        return HeldOutAnswers(self.confidence[kept], self.right[kept], self.weight[kept], self.level)

    def accuracy(self) -> Accuracy | None:
        """Return the accuracy on new items if all are answered, or None without a sample.

        The value is that on the items with an answer. The interval allows for anything on the others.
        """
        if not len(self):
            return None
        tail, known = (1 - self.level) / 2, self.without_unanswered()
        may_be_right = self.right if self.unanswered is None else self.right | self.unanswered
        wrong, right = (float(_upper_bounds(own, self.weight, tail)[-1]) for own in (~self.right, may_be_right))
        return Accuracy(float(known.weight @ known.right / known.weight.sum()), 1 - wrong, right)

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
        if self.is_too_small(accuracy):
            return self._fewest(accuracy) - len(self)
        if self.n_unanswered:
            more = self.without_unanswered().more_needed(accuracy)
            return None if more is None else more + self.n_unanswered
        order, is_last = self._order
        wrong, weight = ~self.right[order], self.weight[order]
        counts = is_last & (np.cumsum(weight) >= _LEAST_COVERAGE * weight.sum())
        for factor in _GROWTHS:
            # Further answers are expected to hold half a mistake more than these, or a lucky run would go on for ever.
            expected = factor * wrong + (np.arange(len(wrong)) == 0) * (factor - 1) / 2
            if (_upper_bounds(expected, weight, self._risk, factor)[counts] <= 1 - accuracy).any():
                return math.ceil(len(self) * float(factor - 1))
        return None

    def _fewest(self, accuracy: float) -> int:
        return math.ceil(math.log(self._risk) / math.log(accuracy))

    @property
    def _risk(self) -> float:
        return _RISK_SHARE * (1 - self.level)

    @cached_property
    def _order(self) -> tuple[Ints, Mask]:
        """The answers from the surest on, and which are the last of their confidence."""
        order = np.argsort(-self.confidence, kind="stable")
        return order, np.diff(self.confidence[order], append=-np.inf) < 0

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        """Each distinct confidence, and the bound on the share of wrong answers among those at least as sure."""
        order, is_last = self._order
        bounds = _upper_bounds(~self.right[order], self.weight[order], self._risk)
        return self.confidence[order][is_last], bounds[is_last]


NO_ANSWERS = HeldOutAnswers(np.zeros(0), np.zeros(0, dtype=bool), np.zeros(0))


def _upper_bounds(counts: Mask | Floats, weight: Floats, risk: float, factor: float = 1) -> Floats:
    """Return for each beginning of a weighted sample an upper bound on the share of the items that `counts` marks.

    As Fay and Feuer (1997) do, it allows for one more marked item of the largest weight. With equal weights, it is
    the bound of Clopper and Pearson. With a `factor`, each item stands for so many answers, of which it `counts` some.
    """
    heaviest, total, marked = weight.max(initial=0), factor * np.cumsum(weight), np.cumsum(weight * counts)
    unit = (np.cumsum(weight**2 * counts) + heaviest**2) / (marked + heaviest)
    others = (total - marked) / unit
    return np.where(others > 1e-9, betaincinv((marked + heaviest) / unit, np.maximum(others, 1e-9), 1 - risk), 1.0)
