"""Exact bounds on the share of right labels, from a uniform sample drawn without replacement."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import scipy  # which loads its slower parts on first use

RISK = 0.05
_POWER = 0.8
_SIZES = (50, 100, 150, 200, 300, 400, 600, 800, 1000, 1500, 2000, 3000, 5000)


@dataclass(frozen=True)
class Sample:
    """A random sample of `size` labels, of which `right` were right.

    It was drawn from `unknown` labels. Another `known` labels are the owner's own, and count as right.
    """

    right: int
    size: int
    unknown: int
    known: int = 0

    @property
    def accuracy(self) -> float | None:
        """The estimated share of right labels among all, or None if the sample is empty."""
        return self._share(self.right / self.size * self.unknown) if self.size else None

    def lower(self, risk: float = RISK / 2) -> float:
        """Return a lower confidence bound: the true share is below it with a chance of at most `risk`."""
        return self._share(self._fewest(self.right, risk))

    def upper(self, risk: float = RISK / 2) -> float:
        """Return an upper confidence bound: the true share is above it with a chance of at most `risk`."""
        return self._share(self.unknown - self._fewest(self.size - self.right, risk))

    def _fewest(self, seen: int, risk: float) -> int:
        """Return the smallest count in the pool at which a sample shows `seen` or more with a chance above `risk`."""
        if not seen:
            return 0
        return bisect_left(
            range(self.unknown + 1),
            True,
            key=lambda n: scipy.stats.hypergeom.sf(seen - 1, self.unknown, n, self.size) > risk,
        )

    def _share(self, right: float) -> float:
        return (right + self.known) / (self.unknown + self.known)


def margin(size: int, unknown: int, known: int, accuracy: float) -> float:
    """Return half the width of the 95% interval, if the labels that are not the owner's have this `accuracy`."""
    sample = Sample(round(size * accuracy), size, unknown, known)
    return (sample.upper() - sample.lower()) / 2


def required_sample_size(target: float, unknown: int, known: int, accuracy: float, risk: float) -> int | None:
    """Return a sample size that would prove `target` at this risk four times in five, or None if none is practical."""
    for size in np.unique(np.minimum(_SIZES, unknown)).tolist():
        pessimistic = int(scipy.stats.binom.ppf(1 - _POWER, size, accuracy))
        if Sample(pessimistic, size, unknown, known).lower(risk) >= target:
            return int(size)
    return None
