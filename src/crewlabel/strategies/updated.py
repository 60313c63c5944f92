"""A fit of `pooled` that has taken in later votes by an update, and not by a refit."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeGuard

import numpy as np

from crewlabel.models.arrays import Floats
from crewlabel.models.margins import margin
from crewlabel.models.pooled.final import FinalProbabilities, shifted_by_update
from crewlabel.models.pooled.updating import Update, Updater
from crewlabel.models.predictions import Predictions
from crewlabel.models.votes import Votes
from crewlabel.strategies.base import Fit
from crewlabel.strategies.pooled import PooledFit
from crewlabel.strategies.selection import Gains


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
        fit = self.fit
        fields = fit.model, fit.features, fit.basis, votes, fit.gold, n_labelers, fit.seed, fit.fit_without_machines
        return UpdatedFit(*fields, fit.machines, base=self, update=self._updater.update(votes))


@dataclass(frozen=True, kw_only=True)
class UpdatedFit(PooledFit):
    """An earlier fit's results, with those of an update in their place for the items that it has scored again."""

    base: Updatable
    update: Update

    @cached_property
    def final(self) -> FinalProbabilities:
        """The earlier fit's, which `probabilities` and `accuracy` shift by the update."""
        return self.base.final

    def probabilities(self) -> Floats:
        chances = self.final.calibrated.copy()
        chances[self.update.rows] = self._delivered
        return self.gold.imposed(chances)

    def accuracy(self) -> Floats:
        update = self.update
        right = self._per_vote(self.final.right, update.chances[update.local.item, update.local.label])
        return self.votes.mean_by_labeler(right, self.n_labelers)

    @cached_property
    def predictions(self) -> Predictions:
        """The predictions for testing labelers, which cover the new votes too."""
        update, before = self.update, self.base.fit.predictions
        pool = before.pool.copy()
        pool[update.rows] = update.chances
        margins = self._per_vote(before.margins, margin(update.held_out.T, update.local.label))
        return Predictions(pool, pool, self._per_vote(before.held_out, update.held_out), margins)

    def _per_vote(self, fitted: Floats, on_rows: Floats) -> Floats:
        """Return a value for each vote, along the last axis: the earlier fit's, unless its item was scored again."""
        values = fitted.take(self.update.fitted_as, axis=-1)
        values[..., self.update.on_rows] = on_rows
        return values

    @cached_property
    def _delivered(self) -> Floats:
        update, before = self.update, self.base.fit.predictions.pool[self.update.rows]
        return shifted_by_update(self.final.calibrated[update.rows], before, update.chances, update.local, self.votes)

    @cached_property
    def gains(self) -> Gains:
        """The expected gains, sought among the earlier shortlist and the items that were scored again."""
        before = self.base.gains
        votes = np.bincount(self.votes.item, minlength=before.n_items)
        is_among = before.place >= 0
        is_among[self.update.rows] = True
        rest = (before.influence, self.seed, before.at_random, np.flatnonzero(is_among))
        return Gains(self.predictions.pool, self.model.weighing.crowd, votes, *rest)
