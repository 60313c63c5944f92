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
    """`right` of `size` labels, drawn from `unknown` ones. `known` more are the owner's own, and count as right."""

    right: int
    size: int
    unknown: int
    known: int = 0

    @property
    def accuracy(self) -> float | None:
        return self._share(self.right / self.size * self.unknown) if self.size else None

    def lower(self, risk: float = RISK / 2) -> float:
        """The true share is below this with a chance of `risk` at most."""
        return self._share(self._fewest(self.right, risk))

    def upper(self, risk: float = RISK / 2) -> float:
        return self._share(self.unknown - self._fewest(self.size - self.right, risk))

    def _fewest(self, seen: int, risk: float) -> int:
        """The fewest in the pool that would show this many in the sample more often than `risk`."""
        if not seen:
            return 0
        return bisect_left(
            range(self.unknown + 1),
            True,
            key=lambda n: scipy.stats.hypergeom.sf(seen - 1, self.unknown, n, self.size) > risk,
        )

    def _share(self, right: float) -> float:
        return (right + self.known) / (self.unknown + self.known)


def risk_of_try(number: int) -> float:
    """These sum to RISK over all tries, so trying until one passes gains nothing. The first is the 95% interval's."""
    return RISK / (number * (number + 1))


def margin(size: int, unknown: int, known: int, accuracy: float) -> float:
    """Half the width of the 95% interval, if the labels that are not the owner's are that accurate."""
    sample = Sample(round(size * accuracy), size, unknown, known)
    return (sample.upper() - sample.lower()) / 2


def size_to_show(target: float, unknown: int, known: int, accuracy: float, number: int) -> int | None:
    """A sample that would reach the target four times in five; None if no bearable one would."""
    for size in np.unique(np.minimum(_SIZES, unknown)).tolist():
        unlucky = int(scipy.stats.binom.ppf(1 - _POWER, size, accuracy))
        if Sample(unlucky, size, unknown, known).lower(risk_of_try(number)) >= target:
            return int(size)
    return None
