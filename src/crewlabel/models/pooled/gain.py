"""What one more vote is expected to gain, in correct labels."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Rows, blocks
from crewlabel.models.passes import mapped
from crewlabel.models.pooled.regression import Regression, times_root

_SAMPLE = 1500  # items that stand for the pool
_BLOCK = 8192  # rows at a time, so that the memory does not grow with the pool
_VOTES_TO_RESOLVE = 5.0  # votes; an item that is still open after several times that is simply ambiguous
_SHARPENING = 0.1  # a vote that cannot change the label alone may still do so with the next
_BOUNDARY = 0.45  # a typical score between two classes; the link's derivative there is its inverse
_VOTE_NOISE = 0.5  # the variance that a single vote adds to the regression's own noise


def own_gain(chances: Floats, confusion: Floats) -> tuple[Floats, Floats]:
    """Return two expected effects of one more vote on each item, by a labeler with this confusion matrix.

    The first is the rise in the item's chance to be labelled right. The second is the squared change of its
    probabilities, which is what carries over to similar items.
    """
    parts = blocks(len(chances), 8 * len(confusion), _BLOCK) or [slice(0)]
    own, change = np.concatenate([Doubts(chances[part]).gain(confusion) for part in parts], axis=1)
    return own, change


class Doubts:
    """Some items' probabilities, with what `own_gain` needs of them for every labeler alike."""

    def __init__(self, chances: Floats) -> None:
        self._chances = np.ascontiguousarray(chances.T)  # sums over few classes are fast this way round
        self._squares = self._chances**2
        self._square_sums, self._top = self._squares.sum(axis=0), self._chances.max(axis=0)
        self._leading = np.argpartition(chances, -2, axis=1)[:, -2:].T.copy()
        self._of_leading = np.take_along_axis(self._chances, self._leading, axis=0)

    def gain(self, confusion: Floats) -> tuple[Floats, Floats]:
        """Return the result of `own_gain` for these items."""
        by_vote = np.ascontiguousarray(confusion.T)
        change = (by_vote**2 @ self._squares / (by_vote @ self._chances)).sum(axis=0) - self._square_sums
        # After any vote, the label is nearly always the class voted for or one of the two that lead now.
        best = self._chances * np.diag(confusion)[:, None]
        for leading, chance in zip(self._leading, self._of_leading, strict=True):
            np.maximum(best, chance * by_vote.take(leading, axis=1), out=best)
        change = np.maximum(change, 0)
        return np.maximum(best.sum(axis=0) - self._top, 0) + _SHARPENING * change, change


def chance_to_resolve(votes: Ints) -> Floats:
    """Return the chance that more votes can resolve an item that is still uncertain after this many."""
    chance: Floats = np.exp(-np.minimum((votes / _VOTES_TO_RESOLVE) ** 2, 50))
    return chance


@dataclass(frozen=True)
class Influence:
    """How a vote on one item moves the scores of others, through the regression's posterior covariance.

    A change Δ of item i's target moves item j's scores by Δ · cov(i, j) / (var(i) + noise). `reach[i]` sums
    the squares of those factors over the pool, each weighted by how much j's probabilities would respond.
    """

    coordinates: Rows
    root: Floats
    reach: Floats
    whitened: Floats | None  # coordinates @ root, which is kept for a small pool

    @classmethod
    def of(cls, coordinates: Rows, regression: Regression, slope: float, chances: Floats) -> Self:
        """Return the influence of each pool item, estimated on a fixed sample of the pool."""
        sample = np.random.default_rng(0).permutation(len(coordinates))[:_SAMPLE]
        squares, cubes = ((chances[sample] ** power).sum(axis=1) for power in (2, 3))
        response = (
            (slope / _BOUNDARY) ** 2 * np.maximum(squares - 2 * cubes + squares**2, 0) * len(coordinates) / len(sample)
        )
        root = regression.root
        kept = times_root(coordinates[:], root) if len(coordinates) <= _BLOCK else None
        weighted = times_root(coordinates[sample], root) if kept is None else kept[sample]
        weighted *= np.sqrt(response, dtype=np.float32)[:, None]
        second_moment, noise = weighted.T @ weighted, regression.prior.noise + _VOTE_NOISE
        if kept is not None:
            return cls(coordinates, root, _reach(kept, kept @ second_moment, noise), kept)
        # On the second moment's own axes, one product with the pool does for two.
        values, axes = np.linalg.eigh(second_moment)
        reach = mapped(coordinates, partial(_reach_on_axes, root @ axes, np.maximum(values, 0), noise))
        return cls(coordinates, root, reach, None)

    def directions(self, rows: Ints) -> Floats:
        """Return a unit vector per item, whose inner products are the posterior correlations of the items' scores."""
        whitened: Floats = self.coordinates[rows] @ self.root if self.whitened is None else self.whitened[rows]
        whitened /= np.sqrt(np.einsum("ij,ij->i", whitened, whitened))[:, None]
        return whitened


def _reach_on_axes(turned: Floats, values: Floats, noise: float, rows: Floats) -> Floats:
    whitened = rows @ turned
    return _reach(whitened, whitened * values, noise)


def _reach(whitened: Floats, times_moment: Floats, noise: float) -> Floats:
    variance = np.einsum("ij,ij->i", whitened, whitened) + noise
    return np.asarray(np.einsum("ij,ij->i", times_moment, whitened) / variance**2)
