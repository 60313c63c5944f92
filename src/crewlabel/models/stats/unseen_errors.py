"""Bounds on the errors that a random sample has missed.

Items pass one by one, each with a label that is fixed beforehand, and each is shown to the owner with the same chance.
The wrong labels among them are then a row of independent coin flips, however the items and labels were chosen. The
bounds say how many of those flips can have come up unseen while only a few came up seen.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import betaincinv, nbdtr

from crewlabel.models.arrays import Floats, Ints

_PLANNED_SHARE = 0.94  # of the risk goes to the planned limit, and the rest to a bound for every other count


@dataclass(frozen=True)
class Limit:
    """A bound that holds at every point of the walk at once, except with a chance of `risk`.

    While no more than `seen` errors were seen, no more than `unseen` went unseen. `rate` is the chance to be shown.
    """

    rate: float
    risk: float
    seen: int  # -1 if the rate is too low for any such claim
    unseen: int

    @classmethod
    def planned(cls, rate: float, risk: float, unseen: int) -> Self:
        """Return the limit that allows as many seen errors as it can for this many unseen ones."""
        counts = np.arange(int(rate / (1 - rate) * (unseen + 1)) + 2)
        # The seen errors before one unseen error too many follow a negative binomial distribution.
        allowed = nbdtr(counts, unseen + 1, 1 - rate) <= _PLANNED_SHARE * risk
        return cls(rate, risk, int(allowed.sum()) - 1, unseen)

    def most_unseen(self, seen: int) -> int:
        """Return the most errors that can have gone unseen beside this many seen ones."""
        start, step = self._line
        on_line = int(start + step * seen)
        return min(on_line, self.unseen) if seen <= self.seen else on_line

    def most_seen(self, unseen: int) -> int:
        """Return the most seen errors at which `most_unseen` is within this number, or -1 if there is none."""
        start, step = self._line
        on_line = max(int(np.ceil((unseen + 1 - start) / step - 1e-9)) - 1, -1)
        return max(on_line, self.seen) if unseen >= self.unseen else on_line

    @cached_property
    def _line(self) -> tuple[float, float]:
        """The intercept and slope of a bound that is linear in the seen errors, by Ville's inequality.

        A bet that is multiplied by `loss` for each seen error and by `gain` for each unseen one is fair, so it hardly
        ever grows to 1 / risk. The bet is the one that gives the lowest bound at the planned count.
        """
        loss = np.linspace(0.01, 0.99, 99)
        log_gain = np.log((1 - self.rate * loss) / (1 - self.rate))
        starts, steps = -np.log((1 - _PLANNED_SHARE) * self.risk) / log_gain, -np.log(loss) / log_gain
        best = np.argmin(starts + steps * max(self.seen, 1))
        return float(starts[best]), float(steps[best])


def least_rates(seen: Ints, unseen: int, risk: float) -> Floats:
    """Return the lowest rate at which a planned limit allows each of these counts of seen errors."""
    return np.asarray(1 - betaincinv(unseen + 1, seen + 1, _PLANNED_SHARE * risk) + 1e-9)


def unseen_interval(seen: int, rate: float) -> tuple[float, float]:
    """Return a 95% interval for the unseen errors beside this many seen ones, for describing and not for stopping."""
    from scipy.stats import nbinom

    return float(nbinom.ppf(0.025, seen, rate)) if seen else 0.0, float(nbinom.ppf(0.975, seen + 1, rate))
