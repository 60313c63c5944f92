"""What one more vote is expected to gain, in correct labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.pooled.regression import Regression

_SAMPLE = 1500  # items that stand for the pool
_BLOCK = 8192
_PATIENCE = 5.0  # votes; an item that is still open after several times that is simply ambiguous
_SHARPENING = 0.1  # a vote that cannot change the label alone may still do so with the next
_BOUNDARY = 0.45  # a typical score between two classes; the link's derivative there is its inverse
_VOTE_NOISE = 0.5


def own_gain(chances: Floats, confusion: Floats) -> tuple[Floats, Floats]:
    """Return two expected effects of one more vote on each item, by a labeler with this confusion matrix.

    The first is the rise in the item's chance to be labelled right. The second is the squared change of its
    probabilities, which is what carries over to similar items.
    """
    change = (chances**2 @ confusion**2 / (chances @ confusion)).sum(axis=1) - (chances**2).sum(axis=1)
    # After any vote, the label is nearly always the class voted for or one of the two that lead now.
    best = chances * np.diag(confusion)
    rows = np.arange(len(chances))
    for leading in np.argpartition(chances, -2, axis=1)[:, -2:].T:
        np.maximum(best, chances[rows, leading, None] * confusion[leading], out=best)
    change = np.maximum(change, 0)
    return np.maximum(best.sum(axis=1) - chances.max(axis=1), 0) + _SHARPENING * change, change


def patience(votes: Ints) -> Floats:
    """Return the chance that more votes can resolve an item that is still uncertain after this many."""
    chance: Floats = np.exp(-np.minimum((votes / _PATIENCE) ** 2, 50))
    return chance


@dataclass(frozen=True)
class Influence:
    """How a vote on one item moves the scores of others, through the regression's posterior covariance.

    A change Δ of item i's target moves item j's scores by Δ · cov(i, j) / (var(i) + noise). `reach[i]` sums
    the squares of those factors over the pool, each weighted by how much j's probabilities would respond.
    """

    coordinates: Floats
    root: Floats
    reach: Floats

    @classmethod
    def of(cls, coordinates: Floats, regression: Regression, slope: float, chances: Floats) -> Self:
        """Return the influence of each pool item, estimated on a fixed sample of the pool."""
        sample = np.random.default_rng(0).permutation(len(coordinates))[:_SAMPLE]
        squares, cubes = ((chances[sample] ** power).sum(axis=1) for power in (2, 3))
        response = (
            (slope / _BOUNDARY) ** 2 * np.maximum(squares - 2 * cubes + squares**2, 0) * len(coordinates) / len(sample)
        )
        weighted = coordinates[sample] @ regression.root * np.sqrt(response, dtype=np.float32)[:, None]
        second_moment = weighted.T @ weighted
        reach = np.zeros(len(coordinates), dtype=np.float32)
        for start in range(0, len(coordinates), _BLOCK):
            whitened = coordinates[start : start + _BLOCK] @ regression.root
            variance = np.einsum("ij,ij->i", whitened, whitened) + regression.prior.noise + _VOTE_NOISE
            reach[start : start + _BLOCK] = np.einsum("ij,ij->i", whitened @ second_moment, whitened) / variance**2
        return cls(coordinates, regression.root, reach)

    def directions(self, rows: Ints) -> Floats:
        """Return a unit vector per item, whose inner products are the posterior correlations of the items' scores."""
        whitened = self.coordinates[rows] @ self.root
        whitened /= np.linalg.norm(whitened, axis=1, keepdims=True)
        return whitened
