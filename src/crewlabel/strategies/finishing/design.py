"""The sampling rate that should cost the owner the fewest answers. It decides the cost alone, never what is proved."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv, ndtri

from crewlabel.models.arrays import Floats
from crewlabel.models.stats.unseen_errors import Limit, least_rates

_QUANTILES = (np.arange(40) + 0.5) / 40
_MISCALIBRATION = np.exp(0.3 * ndtri(np.random.default_rng(0).permutation(_QUANTILES)))  # factors on the model's errors
_SEEN = np.unique(np.geomspace(1, 600, 30).astype(int)) - 1
_MOST_RATE = 0.7


@dataclass(frozen=True)
class Design:
    """A plan for some items, surest first: a walk samples the first at `rate`, and the owner labels the rest.

    The walk's `lengths` are equally likely. At a rate of 0, the first items are few enough to count as wrong.
    """

    rate: float
    limits: dict[str, Limit]
    lengths: Floats
    answers: float


def best_design(
    doubts: Mapping[str, Floats], budgets: Mapping[str, int], n_free: int, n_items: int, risk: float
) -> Design:
    """Return the design with the fewest expected answers for `n_items` items.

    By kind of error, `doubts` has the chances of those items that have labels, and `budgets` the errors that may stay.
    `n_free` items could be left without any sample.
    """
    best = Design(0.0, {}, np.full(1, float(n_free)), n_items - n_free)
    if min(budgets.values()) < 0:
        return best
    own_risk = risk / len(budgets)
    totals = {key: np.cumsum(own) for key, own in doubts.items()}
    for rate in least_rates(_SEEN, min(budgets.values()), own_risk).tolist():
        if rate > _MOST_RATE:
            break
        limits = {key: Limit.planned(rate, own_risk, budget) for key, budget in budgets.items()}
        lengths = reach(totals, {key: limit.seen for key, limit in limits.items()}, rate)
        if (answers := n_items - (1 - rate) * lengths.mean()) < best.answers:
            best = Design(rate, limits, lengths, answers)
    return best


def reach(totals: Mapping[str, Floats], allowed: Mapping[str, int], rate: float) -> Floats:
    """Return equally likely lengths of a walk that may see `allowed` more errors. `totals` are cumulative chances."""
    lengths = [
        np.searchsorted(totals[key], gammaincinv(seen + 1, _QUANTILES) * _MISCALIBRATION / rate)
        if seen >= 0
        else 0 * _QUANTILES
        for key, seen in allowed.items()
    ]
    return np.asarray(np.min(lengths, axis=0), dtype=np.float64)
