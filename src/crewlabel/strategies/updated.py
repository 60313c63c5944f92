"""A fit of `pooled` that has taken in later votes by an update, and not by a refit."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeGuard

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.classifiers import BasisClassifier
from crewlabel.models.machines.findings import MachineFindings
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.margins import margin
from crewlabel.models.pooled.final import shifted_by_update
from crewlabel.models.pooled.updating import Update, Updater
from crewlabel.models.predictions import Predictions
from crewlabel.models.stats.estimates import Leeway
from crewlabel.models.votes import Votes
from crewlabel.strategies.base import Fit
from crewlabel.strategies.dealer import Dealer
from crewlabel.strategies.pooled import PooledFit
from crewlabel.strategies.selection import GainDealer, Gains


def can_update(fit: Fit) -> TypeGuard[PooledFit]:
    """Return whether a fit can be updated: it chooses items by its own gains, and has votes."""
    return type(fit) is PooledFit and len(fit.votes) > 0 and not fit.asks_without_machines


class Updatable:
    """A fit, with everything slow computed that its updates need."""

    def __init__(self, fit: PooledFit) -> None:
        self.fit, self.final, self.gains = fit, fit.final, fit.gains
        self._updater = Updater(fit.model, fit.votes, fit.gold, fit.predictions.pool)

    def updated(self, votes: Votes, n_labelers: int) -> "UpdatedFit":
        """Return the fit for these votes. It may differ a little from what a refit would give."""
        return UpdatedFit(self, self._updater.update(votes), votes, n_labelers)


@dataclass(frozen=True)
class UpdatedFit:
    """An earlier fit's results, with those of an update in their place for the items that it has scored again."""

    base: Updatable
    update: Update
    votes: Votes
    n_labelers: int

    def probabilities(self) -> Floats:
        chances = self.base.final.calibrated.copy()
        chances[self.update.rows] = self._delivered
        return self.base.fit.gold.imposed(chances)

    @property
    def sample_size(self) -> float:
        return self.base.final.sample_size

    @property
    def leeway(self) -> Leeway:
        return self.base.final.leeway

    def classifier(self) -> BasisClassifier:
        return self.base.fit.classifier()

    def accuracy(self) -> Floats:
        update = self.update
        right = self._per_vote(self.base.final.right, update.chances[update.local.item, update.local.label])
        return self.votes.mean_by_labeler(right, self.n_labelers)

    def quality(self) -> Floats:
        return self.votes.mean_by_labeler(self.predictions.margins, self.n_labelers)

    @cached_property
    def predictions(self) -> Predictions:
        """The predictions for testing labelers, which cover the new votes too."""
        update, before = self.update, self.base.fit.predictions
        pool = before.pool.copy()
        pool[update.rows] = update.chances
        margins = self._per_vote(before.margins, margin(update.held_out.T, update.local.label))
        return Predictions(pool, pool, self._per_vote(before.held_out, update.held_out), margins)

    def candidates(self, labeler: int) -> Ints:
        return self.base.fit.candidates(labeler)

    def shortlist(self, labeler: int) -> Ints:
        return self._gains.shortlist

    def labeler_probabilities(self) -> dict[int, tuple[Ints, Floats]]:
        return {}

    def dealer(self) -> Dealer:
        return GainDealer(self._gains)

    @property
    def machines(self) -> MachinePrior | None:
        return self.base.fit.machines

    def machine_findings(self, among: Mask) -> list[MachineFindings]:
        return self.base.fit.machine_findings(among)

    def _per_vote(self, fitted: Floats, on_rows: Floats) -> Floats:
        """Return a value for each vote, along the last axis: the earlier fit's, unless its item was scored again."""
        values = fitted.take(self.update.fitted_as, axis=-1)
        values[..., self.update.on_rows] = on_rows
        return values

    @cached_property
    def _delivered(self) -> Floats:
        update, before = self.update, self.base.fit.predictions.pool[self.update.rows]
        return shifted_by_update(
            self.base.final.calibrated[update.rows], before, update.chances, update.local, self.votes
        )

    @cached_property
    def _gains(self) -> Gains:
        fit, before = self.base.fit, self.base.gains
        votes = np.bincount(self.votes.item, minlength=before.n_items)
        is_among = before.place >= 0
        is_among[self.update.rows] = True
        rest = (before.influence, fit.seed, before.at_random, np.flatnonzero(is_among))
        return Gains(self.predictions.pool, fit.model.weighing.crowd, votes, *rest)
