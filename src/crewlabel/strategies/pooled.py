"""`pooled`, which asks where a vote gains most, and `random`, the same model without that choice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crewlabel.errors import InputError
from crewlabel.models.arrays import Floats, Ints, Mask, Rows
from crewlabel.models.classifiers import BasisClassifier
from crewlabel.models.margins import margin
from crewlabel.models.pooled.basis import Basis
from crewlabel.models.pooled.final import FinalProbabilities, final_probabilities
from crewlabel.models.pooled.gain import Influence
from crewlabel.models.pooled.model import PooledModel, fit_pooled, fit_votes_alone
from crewlabel.models.predictions import Predictions
from crewlabel.models.votes import NO_GOLD, Gold, Votes
from crewlabel.strategies.dealer import Dealer, RankDealer
from crewlabel.strategies.selection import SHORTLIST, GainDealer, Gains


@dataclass(frozen=True)
class PooledFit:
    """A fit of the pooled model, whose dealer chooses items by their expected gain."""

    model: PooledModel
    basis: Basis | None
    votes: Votes
    gold: Gold
    n_labelers: int
    seed: int

    def probabilities(self) -> Floats:
        return self.gold.imposed(self._final.calibrated.copy())

    @property
    def sample_size(self) -> float:
        return self._final.sample_size

    def classifier(self) -> BasisClassifier:
        if self.basis is None or self.model.regression is None:
            raise InputError("A model of votes alone cannot label new items. Give the items' features.")
        weighing = self.model.weighing
        return BasisClassifier(self.basis, self.model.regression.weights, weighing.slope, weighing.bias)

    def accuracy(self) -> Floats:
        chances = self.gold.imposed(self._final.for_labelers.copy())
        return self.votes.mean_by_labeler(chances[self.votes.item, self.votes.label], self.n_labelers)

    def quality(self) -> Floats:
        return self.votes.mean_by_labeler(self.predictions.margins, self.n_labelers)

    @cached_property
    def predictions(self) -> Predictions:
        """The predictions for testing labelers. The terms of Q come from leave-one-out probabilities."""
        pool = self.model.probabilities()
        held_out = self.model.weighing.held_out()
        return Predictions(pool, pool, held_out, margin(held_out.T, self.votes.label))

    def candidates(self, labeler: int) -> Ints:
        return self._pool

    def shortlist(self, labeler: int) -> Ints:
        return self._gains.shortlist

    def labeler_probabilities(self) -> dict[int, tuple[Ints, Floats]]:
        return {}

    def dealer(self) -> Dealer:
        return GainDealer(self._gains)

    @cached_property
    def _final(self) -> FinalProbabilities:
        return final_probabilities(self.model, self.votes, self.gold, self.n_labelers)

    @cached_property
    def _pool(self) -> Ints:
        return np.arange(self.model.n_items)

    def _votes_per_item(self) -> Ints:
        return np.bincount(self.votes.item, minlength=self.model.n_items)

    @cached_property
    def _gains(self) -> Gains:
        model = self.model
        chances = self.gold.imposed(model.probabilities())
        influence = None
        if model.coordinates is not None and model.regression is not None:
            influence = Influence.of(model.coordinates, model.regression, model.weighing.slope, chances)
        return Gains(chances, model.weighing.crowd.confusions(), self._votes_per_item(), influence, self.seed)


class RandomFit(PooledFit):
    """A fit of the pooled model that hands out the items with the fewest votes first, as a tool without one would."""

    def shortlist(self, labeler: int) -> Ints:
        return self._first

    def dealer(self) -> Dealer:
        return RankDealer(lambda _, rows: rows[np.argsort(self._order[rows])])

    @cached_property
    def _order(self) -> Floats:
        return self._votes_per_item() + np.random.default_rng([self.seed, 1]).random(self.model.n_items)

    @cached_property
    def _first(self) -> Ints:
        return np.sort(np.argsort(self._order)[:SHORTLIST])


class Pooled:
    """The default strategy, which fits the pooled model and asks where a vote gains most.

    If the features have no columns, the votes alone decide.
    """

    cap = 10
    keeps_state = False
    _fit_type = PooledFit

    def __init__(self, features: Rows, n_classes: int, seed: int) -> None:
        self._n_items = len(features)
        self._n_classes = n_classes
        self._seed = seed
        self._basis = Basis.fit(features, n_classes, np.random.default_rng(seed)) if features.shape[1] else None
        self._coordinates = self._basis(features) if self._basis else None

    def refit(self, votes: Votes, present: Mask, gold: Gold = NO_GOLD) -> PooledFit:
        if self._basis is None or self._coordinates is None:
            model = fit_votes_alone(self._n_items, votes, gold, len(present), self._n_classes)
        else:
            model = fit_pooled(self._coordinates, self._basis.blocks, votes, gold, len(present), self._n_classes)
        return self._fit_type(model, self._basis, votes, gold, len(present), self._seed)


class Random(Pooled):
    """The baseline that fits the pooled model but does not use it to choose items."""

    _fit_type = RandomFit
