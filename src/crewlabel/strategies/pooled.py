"""`pooled`, which asks where a vote gains most, and `random`, the same model without that choice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from crewlabel.errors import InputError
from crewlabel.models.arrays import Floats, Ints, Mask, Rows
from crewlabel.models.classifiers import BasisClassifier
from crewlabel.models.disputes import Dispute
from crewlabel.models.machines.findings import MachineFindings, findings_on
from crewlabel.models.machines.given import weighed
from crewlabel.models.machines.output import MachineOutput
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.margins import margin
from crewlabel.models.passes import derived, established, remembered
from crewlabel.models.pooled.basis import Basis, JoinedBasis, fit_basis
from crewlabel.models.pooled.final import FinalProbabilities, final_probabilities
from crewlabel.models.pooled.gain import Influence
from crewlabel.models.pooled.linear import blended
from crewlabel.models.pooled.model import PooledModel, fit_pooled, fit_votes_alone
from crewlabel.models.predictions import Predictions
from crewlabel.models.stats.estimates import Leeway
from crewlabel.models.votes import NO_GOLD, Gold, Votes
from crewlabel.strategies.base import Fit, Strategy
from crewlabel.strategies.dealer import Dealer, RankDealer
from crewlabel.strategies.selection import SHORTLIST, GainDealer, Gains, most_useful_to_owner

_AT_RANDOM = 0.08  # with machines, the share of the votes that go to random items, so that a blind spot shows
_FOUND = 0.9  # the probability that some item must have for a class to count as found


@dataclass(frozen=True)
class PooledFit(Fit):
    """A fit of the pooled model, whose dealer chooses items by their expected gain."""

    model: PooledModel
    features: Rows
    basis: Basis | JoinedBasis | None
    votes: Votes
    gold: Gold
    n_labelers: int
    seed: int
    fit_without_machines: Callable[[], "PooledFit"]  # to the same votes
    machines: MachinePrior | None = None

    def probabilities(self) -> Floats:
        return self.gold.imposed(self.final.calibrated.copy())

    @property
    def sample_size(self) -> float:
        return self.final.sample_size

    @property
    def leeway(self) -> Leeway:
        return self.final.leeway

    @property
    def machine_dispute(self) -> Dispute | None:
        return self.final.dispute

    def classifier(self) -> BasisClassifier:
        if self.basis is None or self.model.regression is None:
            raise InputError("A model of votes alone cannot label new items. Give the items' features.")
        model, is_answered = self.model, np.zeros(self.model.n_items, dtype=bool)
        is_answered[model.weighing.rows] = True
        for output in self.machines.outputs if self.machines else ():
            is_answered[output.rows] |= not output.is_fallback
        pooled = BasisClassifier(self.basis, model.feature_weights(), model.weighing.slope, model.weighing.bias)
        return blended(pooled, self.features, self.probabilities(), is_answered, self.encoder_weights())

    def encoder_weights(self) -> Floats:
        regression = self.model.regression
        return np.ones(1) if regression is None else regression.prior.shares

    def accuracy(self) -> Floats:
        return self.votes.mean_by_labeler(self.final.right, self.n_labelers)

    @cached_property
    def predictions(self) -> Predictions:
        """The predictions for testing labelers. The terms of Q come from leave-one-out probabilities."""
        pool = self.model.probabilities()
        held_out = self.model.weighing.held_out()
        return Predictions(pool, pool, held_out, margin(held_out.T, self.votes.label))

    def candidates(self, labeler: int) -> Ints:
        return self._pool

    def shortlist(self, labeler: int) -> Ints:
        return self.gains.shortlist

    def dealer(self) -> Dealer:
        return GainDealer(self.gains)

    def most_useful(self, count: int) -> Ints:
        undecided = np.setdiff1d(self._pool, self.gold.item)
        if self.basis is None or self.gains.influence is None or len(undecided) <= count:
            return super().most_useful(count)
        return most_useful_to_owner(self.probabilities(), self.gains.influence, undecided, count, self.seed)

    def machine_findings(self, among: Mask) -> list[MachineFindings]:
        if self.machines is None:
            return []
        outputs = [each if among.all() else each.where(among[each.rows]) for each in self.machines.outputs]
        return findings_on(outputs, self.probabilities(), self.model.held_out(), self.votes, self.gold)

    @cached_property
    def final(self) -> FinalProbabilities:
        """The probabilities to deliver."""
        evidence = (self.votes, self.gold, self.n_labelers, self.machines, lambda: self._without_machines.model)
        return final_probabilities(self.model, *evidence, has_features=self.basis is not None)

    @cached_property
    def _without_machines(self) -> "PooledFit":
        return self.fit_without_machines()

    @cached_property
    def _pool(self) -> Ints:
        return np.arange(self.model.n_items)

    def _votes_per_item(self) -> Ints:
        return np.bincount(self.votes.item, minlength=self.model.n_items)

    @property
    def asks_without_machines(self) -> bool:
        """Whether the machines would steer people away from a class that they take for another."""
        if self.machines is None or not (unnamed := self.machines.unnamed()).any():
            return False
        return bool((unnamed & (self.predictions.pool.max(axis=0) < _FOUND)).any())

    @cached_property
    def gains(self) -> Gains:
        """The expected gain of one more vote on each item."""
        if self.asks_without_machines:
            return self._without_machines.gains
        model = self.model
        chances = self.gold.imposed(self.predictions.pool.astype(np.float32))
        influence = None
        if model.coordinates is not None and model.regression is not None:
            influence = Influence.of(model.coordinates, model.regression, model.weighing.slope, chances)
        at_random = _AT_RANDOM if self.machines else 0.0
        return Gains(chances, model.weighing.crowd, self._votes_per_item(), influence, self.seed, at_random)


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


class Pooled(Strategy):
    """The default strategy, which fits the pooled model and asks where a vote gains most.

    If the features have no columns, the votes alone decide.
    """

    cap = 30  # a hard question may need over 20 votes per item, so the stopping rule should end the work, and not this
    keeps_state = False
    uses_machines = True
    _fit_type = PooledFit

    def __init__(self, features: Rows, n_classes: int, seed: int) -> None:
        self._features = features
        self._n_items = len(features)
        self._n_classes = n_classes
        self._seed = seed
        self._basis = None
        if features.shape[1]:
            make = partial(fit_basis, established(features), n_classes, np.random.default_rng(seed))
            self._basis = remembered(features, ("basis", n_classes, seed), make)
        self._coordinates = derived(features, self._basis, len(self._basis.blocks)) if self._basis else None

    def machine_prior(self, outputs: Sequence[MachineOutput]) -> MachinePrior | None:
        if not any(len(output.rows) for output in outputs):
            return None
        blocks = self._basis.blocks if self._basis else np.zeros(0, dtype=np.intp)
        labels = next((own for own in outputs if own.is_given and len(own.rows)), None)
        given = weighed(labels, self._coordinates, blocks) if labels and self._coordinates is not None else None
        return MachinePrior.of(outputs, self._n_items, self._coordinates, blocks, given)

    def refit(
        self, votes: Votes, present: Mask, gold: Gold = NO_GOLD, machines: MachinePrior | None = None
    ) -> PooledFit:
        n_labelers = len(present)
        if self._basis is not None and self._coordinates is not None:
            model = fit_pooled(
                self._coordinates, self._basis.blocks, votes, gold, n_labelers, self._n_classes, machines
            )
        elif machines:
            model = fit_pooled(*machines.as_coordinates(), votes, gold, n_labelers, self._n_classes, machines)
        else:
            model = fit_votes_alone(self._n_items, votes, gold, n_labelers, self._n_classes)
        without_machines = partial(self.refit, votes, present, gold)
        return self._fit_type(
            model, self._features, self._basis, votes, gold, n_labelers, self._seed, without_machines, machines
        )


class Random(Pooled):
    """The baseline that fits the pooled model but does not use it to choose items."""

    _fit_type = RandomFit
