"""`cal`: collaborative active learning, as in Hua, Long, Yang and Gao (ICCV 2013), and its variants."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from numbers import Integral, Real

import numpy as np
from scipy.special import softmax

from crewlabel.errors import InputError
from crewlabel.models.arrays import Floats, Ints, Mask, Rows
from crewlabel.models.classifiers import EnsembleClassifier
from crewlabel.models.ensemble.ensemble import Ensemble
from crewlabel.models.ensemble.kernel_machine import untrained
from crewlabel.models.ensemble.losses import LOGISTIC, Loss
from crewlabel.models.ensemble.lowrank import Sketch
from crewlabel.models.ensemble.shares import assign_shares, deal
from crewlabel.models.kernels import Space
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.margins import gap
from crewlabel.models.pooled.weighing import Weighing
from crewlabel.models.predictions import Predictions
from crewlabel.models.votes import NO_GOLD, NO_VOTES, Gold, Votes
from crewlabel.strategies.base import Fit, Strategy
from crewlabel.strategies.dealer import Dealer, RankDealer

ENSEMBLES = ("nearest", "sum")
_EXACT = 10_000  # items up to which the kernel is exact; its memory grows with the square of a share's items


@dataclass(frozen=True)
class Recipe:
    """The choices that tell the variants of `cal` apart. The defaults give the paper's method."""

    loss: Loss = LOGISTIC
    shared: bool = True  # whether a classifier learns from others' votes on its share
    active: bool = True  # or else items are drawn at random


class Cal(Strategy):
    """The paper's strategy, in which each labeler has a kernel machine and a share of the items.

    `overlap` is the paper's m and `ridge` its λ. `shares` fixes the first labelers' shares by hand.
    """

    keeps_state = True

    def __init__(
        self,
        recipe: Recipe,
        features: Rows,
        n_classes: int,
        seed: int,
        *,
        overlap: int = 5,
        kernel: str = "rbf",
        ridge: float = 0.1,
        ensemble: str = "nearest",
        shares: Sequence[Ints] | None = None,
    ) -> None:
        if ensemble not in ENSEMBLES:
            raise InputError(f"There is no ensemble {ensemble!r}. Choose one of: {', '.join(ENSEMBLES)}.")
        self.cap = checked_overlap(overlap)
        self._recipe = recipe
        self._seed = seed
        self._nearest = ensemble == "nearest"
        self._fixed_shares = shares
        self._ensemble = blank_ensemble(features, n_classes, seed, kernel, ridge, recipe.loss)
        self._deal = lru_cache(2)(lambda labelers: deal(len(features), np.array(labelers), overlap, seed))

    def refit(
        self, votes: Votes, present: Mask, gold: Gold = NO_GOLD, machines: MachinePrior | None = None
    ) -> "CalFit":
        """Assign the shares, and train each labeler's kernel machine on the votes.

        Items are dealt among those at work, so that neither idle invitations nor departures thin the votes out.
        Someone who has yet to vote is asked from the share that they would have if everybody came.
        """
        members = np.bincount(votes.labeler, minlength=len(present)) > 0
        at_work = members & present
        shares = self._shares(votes, at_work if at_work.any() else members)
        if (present & ~members).any():
            offered = self._shares(votes, present)
            shares = [share if members[labeler] else offered[labeler] for labeler, share in enumerate(shares)]
        for labeler, fixed in enumerate(self._fixed_shares or ()):
            shares[labeler] = np.union1d(fixed, votes.item[votes.labeler == labeler])
            members[labeler] = True
        self._ensemble = self._ensemble.refitted(votes, shares, members, gold, shared=self._recipe.shared)
        return CalFit(self._ensemble, self._nearest, self._seed, self._recipe.active)

    def _shares(self, votes: Votes, among: Mask) -> list[Ints]:
        return assign_shares(self._deal(tuple(np.flatnonzero(among))), votes, self.cap, len(among))


@dataclass(frozen=True)
class EnsembleFit(Fit):
    """A trained ensemble, and how it ranks items for each labeler."""

    ensemble: Ensemble
    nearest: bool
    seed: int
    active: bool

    def probabilities(self) -> Floats:
        return self.ensemble.gold.imposed(softmax(self.ensemble.pool_scores, axis=1))

    def classifier(self) -> EnsembleClassifier:
        return self.ensemble.classifier(nearest=self.nearest)

    def accuracy(self) -> Floats:
        return self._weighing.accuracy()

    @cached_property
    def predictions(self) -> Predictions:
        weighing, scores = self._weighing, self.ensemble.pool_scores
        pool = softmax(weighing.slope * scores + weighing.bias, axis=1)
        pool[weighing.rows] = weighing.posterior()
        return Predictions(pool, scores, weighing.held_out(), self.ensemble.margins())

    @cached_property
    def _weighing(self) -> Weighing:
        """The pooled model of the labelers, fitted to this ensemble's scores, since the paper has none of its own."""
        ensemble = self.ensemble
        weighing = Weighing(ensemble.votes, len(ensemble.machines), ensemble.n_classes, 2.0, ensemble.gold)
        weighing.use(ensemble.held_out_scores())
        weighing.converge()
        return weighing

    def candidates(self, labeler: int) -> Ints:
        return self.ensemble.machines[labeler].share

    def dealer(self) -> Dealer:
        return RankDealer(self.rank)

    def rank(self, labeler: int, rows: Ints) -> Ints:
        """Return `rows` with the smallest |f_i| first (Eq. 8), or in random order if the fit is not `active`.

        Ties are broken at random. Rows outside the labeler's share come last.
        """
        machine = self.ensemble.machines[labeler]
        outside = ~np.isin(rows, machine.share)
        gaps = np.zeros(len(rows))
        if self.active:
            gaps[~outside] = gap(machine.scores_at(rows[~outside]))
            if outside.any():
                gaps[outside] = gap(machine.score(rows[outside]))
        tie_breaks = np.random.default_rng([self.seed, labeler, 1]).random(len(machine.space.features))
        return rows[np.lexsort((tie_breaks[rows], gaps, outside))]


class CalFit(EnsembleFit):
    """A fit of `Cal`, in which each labeler has a classifier of their own."""

    def labeler_probabilities(self) -> dict[int, tuple[Ints, Floats]]:
        machines, members = self.ensemble.machines, np.flatnonzero(self.ensemble.members).tolist()
        return {i: (machines[i].share, softmax(machines[i].scores, axis=1)) for i in members}


def checked_overlap(overlap: object) -> int:
    """Return the overlap as an int, or raise `InputError` if it is not a whole number in range."""
    if not isinstance(overlap, Integral) or not 1 <= int(overlap) <= 10_000:
        raise InputError(f"The overlap must be a whole number from 1 to 10,000, but it is {overlap!r}.")
    return int(overlap)


def blank_ensemble(features: Rows, n_classes: int, seed: int, kernel: str, ridge: object, loss: Loss) -> Ensemble:
    """Return an ensemble without labelers or votes. In a large pool, its kernel is approximated."""
    if not isinstance(ridge, Real) or not 0 < float(ridge) < np.inf:
        raise InputError(f"The ridge must be a number above 0, but it is {ridge!r}.")
    if not features.shape[1]:
        raise InputError("This strategy needs features. Give some, or use 'pooled'.")
    rng = np.random.default_rng(seed)
    large = len(features) > _EXACT
    space = Space.with_median_width(features if large else features[:], kernel, rng)
    sketch = Sketch.of(space, int(np.clip(4 * n_classes, 256, 768)), rng) if large else None
    return Ensemble(untrained(space, float(ridge), n_classes, loss, sketch), (), np.zeros(0, dtype=bool), NO_VOTES)
