"""`cal`: collaborative active learning, as in Hua, Long, Yang and Gao (ICCV 2013)."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from scipy.special import softmax

from crewlabel.errors import InputError
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.ensemble import Ensemble
from crewlabel.models.kernels import Space
from crewlabel.models.machine import untrained
from crewlabel.models.margins import gap, margin
from crewlabel.models.shares import deal, settle
from crewlabel.models.votes import Votes

ENSEMBLES = ("nearest", "sum")


class Cal:
    """`overlap` is the paper's m and `ridge` its λ. `shares` fixes the first labelers' shares by hand."""

    def __init__(
        self,
        features: Floats,
        n_classes: int,
        seed: int,
        *,
        overlap: int = 5,
        kernel: str = "rbf",
        ridge: float = 0.1,
        ensemble: str = "nearest",
        shares: Sequence[Ints] | None = None,
    ) -> None:
        _check_options(overlap, ridge, ensemble)
        space = Space.automatic(features, kernel, np.random.default_rng(seed))
        self.cap = overlap
        self._seed, self._nearest, self._fixed_shares = seed, ensemble == "nearest", shares
        self._ensemble = Ensemble(untrained(space, ridge, n_classes), (), Votes.of([]))
        self._present = np.zeros(0, dtype=np.intp)
        self._dealt = deal(len(features), self._present, overlap, seed)

    def refit(self, votes: Votes, present: Mask) -> "CalFit":
        self._ensemble = self._ensemble.refitted(votes, self._shares(votes, present))
        return CalFit(self._ensemble, self._nearest, self._seed)

    def _shares(self, votes: Votes, present: Mask) -> list[Ints]:
        if not np.array_equal(self._present, np.flatnonzero(present)):
            self._present = np.flatnonzero(present)
            self._dealt = deal(len(self._dealt), self._present, self.cap, self._seed)
        shares = settle(self._dealt, votes, self.cap, len(present))
        for labeler, fixed in enumerate(self._fixed_shares or ()):
            shares[labeler] = np.union1d(fixed, votes.item[votes.labeler == labeler])
        return shares


@dataclass(frozen=True)
class CalFit:
    ensemble: Ensemble
    nearest: bool
    seed: int

    def probabilities(self) -> Floats:
        return softmax(self.ensemble.pool_scores, axis=1)

    def predict(self, features: Floats) -> Floats:
        return softmax(self.ensemble.score(features, nearest=self.nearest), axis=1)

    def accuracy(self) -> Floats:
        """The share of a labeler's votes that name the label which the item would get without them."""
        votes = self.ensemble.votes
        agrees = margin(self.ensemble.held_out_scores(), votes.label) > 0
        return votes.mean_by_labeler(agrees, len(self.ensemble.machines))

    def quality(self) -> Floats:
        return self.ensemble.quality()

    def candidates(self, labeler: int) -> Ints:
        return self.ensemble.machines[labeler].share

    def rank(self, labeler: int, rows: Ints) -> Ints:
        """Smallest |f_i| first (Eq. 8), ties at random. Rows outside the share come after it."""
        machine = self.ensemble.machines[labeler]
        outside = ~np.isin(rows, machine.share)
        gaps = np.empty(len(rows))
        gaps[~outside] = gap(machine.scores_at(rows[~outside]))
        gaps[outside] = gap(machine.score(machine.space.features, rows[outside]))
        luck = np.random.default_rng([self.seed, labeler, 1]).random(len(machine.space.features))
        return rows[np.lexsort((luck[rows], gaps, outside))]


def _check_options(overlap: object, ridge: object, ensemble: object) -> None:
    if not isinstance(overlap, Integral) or int(overlap) < 1:
        raise InputError(f"The overlap must be a whole number of 1 or more, but it is {overlap!r}.")
    if not isinstance(ridge, Real) or not 0 < float(ridge) < np.inf:
        raise InputError(f"The ridge must be a number above 0, but it is {ridge!r}.")
    if ensemble not in ENSEMBLES:
        raise InputError(f"There is no ensemble {ensemble!r}. Choose one of: {', '.join(ENSEMBLES)}.")
