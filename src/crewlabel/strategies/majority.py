"""`mval` and `svm-mval`: one classifier, which learns the majority of the m votes that each chosen item gets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from crewlabel.models.arrays import Ints, Mask, Rows
from crewlabel.models.ensemble.ensemble import tally_with_gold
from crewlabel.models.ensemble.losses import Loss
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.votes import NO_GOLD, Gold, Votes
from crewlabel.strategies.base import Strategy
from crewlabel.strategies.cal import EnsembleFit, blank_ensemble, checked_overlap
from crewlabel.strategies.dealer import Dealer


class Majority(Strategy):
    """The strategy that trains one kernel machine on each item's majority vote.

    An item counts from its first vote, since recorded crowds may never give it m. Tied classes weigh alike.
    """

    keeps_state = True

    def __init__(
        self,
        loss: Loss,
        features: Rows,
        n_classes: int,
        seed: int,
        *,
        overlap: int = 5,
        kernel: str = "rbf",
        ridge: float = 0.1,
    ) -> None:
        self.cap = checked_overlap(overlap)
        self._seed = seed
        self._ensemble = blank_ensemble(features, n_classes, seed, kernel, ridge, loss)

    def refit(
        self, votes: Votes, present: Mask, gold: Gold = NO_GOLD, machines: MachinePrior | None = None
    ) -> "MajorityFit":
        rows, counts = tally_with_gold(votes, gold, self._ensemble.n_classes)
        winners = counts == counts.max(axis=1, keepdims=True)
        self._ensemble = self._ensemble.of_one(
            votes, len(present), gold, rows, winners / winners.sum(axis=1, keepdims=True)
        )
        return MajorityFit(self._ensemble, False, self._seed, True, self.cap)


@dataclass(frozen=True)
class MajorityFit(EnsembleFit):
    """A fit of `Majority`, whose dealer collects `overlap` votes on each item that it chooses."""

    overlap: int

    def dealer(self) -> Dealer:
        votes = np.bincount(self.ensemble.votes.item, minlength=len(self.ensemble.pool_scores))
        return _FillingDealer(self.rank, votes, self.overlap)


class _FillingDealer:
    """A dealer that fills the items already begun before it begins the next most uncertain one."""

    def __init__(self, rank: Callable[[int, Ints], Ints], votes: Ints, overlap: int) -> None:
        self._rank = rank
        self._voted = votes
        self._given = votes.copy()
        self._overlap = overlap

    def mark_out(self, row: int) -> None:
        self._given[row] = max(self._given[row], self._voted[row] + 1)

    def offers(self, labeler: int, rows: Ints) -> Iterator[int]:
        rows = self._rank(labeler, rows)
        while len(rows):
            given = self._given[rows]
            best = int(np.argmax(np.where(given < self._overlap, given, -1)))
            row = int(rows[best])
            rows = np.delete(rows, best)
            self._given[row] += 1
            yield row
