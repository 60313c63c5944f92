"""The pooled model: one classifier that learns from every vote, and a confusion matrix per labeler.

A fit starts from the priors every time, so it depends on the votes alone and not on how they came in.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from crewlabel.models.arrays import Floats, Ints, Rows
from crewlabel.models.machines.prior import MachinePrior, Weighed
from crewlabel.models.passes import product
from crewlabel.models.pooled.balance import balancing_factors
from crewlabel.models.pooled.regression import Mean, Prior, Regression, link, regress
from crewlabel.models.pooled.start import first_votes
from crewlabel.models.pooled.weighing import Weighing
from crewlabel.models.votes import Gold, Votes

_REGRESSIONS = 3  # each learns from the votes as the last one's scores have helped to weigh them
_EM_ROUNDS = 3  # rounds of EM after each regression
_ROWS_TO_COMPARE = (1000, 4000)  # the fewest and the most voted items, for a trial without the clusters
_SIGNIFICANT = 2.5  # standard errors in that trial
_SLOPE = 3.0  # the slope's prior mean
_MOST_CONFIDENCE = 0.85  # of machines that no vote has checked
_SAMPLE, _ROWS_TO_IMITATE = 500, 20_000  # items that stand for the pool, so that the time does not grow with it
LEAST_PROBABILITY = 1e-6  # added to every probability, so that no class is ruled out


@dataclass(frozen=True)
class PooledModel:
    """A fitted pooled model.

    `coordinates` are the pool's rows in the basis. Without features or machines, they and `regression` are None.
    `mean` is what machines add to the pool's scores, and `offsets` what given labels add after the link.
    """

    n_items: int
    weighing: Weighing
    coordinates: Rows | None = None
    regression: Regression | None = None
    mean: Floats | None = None
    offsets: Floats | None = None

    def logits(self) -> Floats:
        """Return each item's class logits from its features and machines alone, shape (items, classes)."""
        if self.coordinates is None or self.regression is None:
            return np.tile(self.weighing.bias, (self.n_items, 1))
        return self.weighing.slope * self._linked_scores + self.weighing.bias

    @cached_property
    def _linked_scores(self) -> Floats:
        assert self.coordinates is not None
        assert self.regression is not None
        scores = product(self.coordinates, self.regression.weights)
        return link(scores if self.mean is None else scores + self.mean, self.offsets)

    def feature_weights(self) -> Floats:
        """Return the weights from coordinates to scores. They stand in for the machines too, which new items lack."""
        assert self.coordinates is not None
        assert self.regression is not None
        if self.mean is None:
            return self.regression.weights
        sample = np.random.default_rng(0).permutation(self.n_items)[:_ROWS_TO_IMITATE]
        rows = self.coordinates[sample].astype(np.float64)
        imitation = np.linalg.solve(rows.T @ rows + np.eye(rows.shape[1]), rows.T @ self.mean[sample])
        return np.asarray(self.regression.weights + imitation, dtype=np.float32)

    def held_out(self) -> Floats:
        """Return each item's class probabilities without its own votes and gold label, shape (items, classes)."""
        assert self.regression is not None
        logits = self.logits()
        rows = self.weighing.rows
        logits[rows] = self.weighing.slope * link(self.regression.held_out, self.offsets, rows) + self.weighing.bias
        return np.asarray(softmax(logits, axis=1))

    def probabilities(self) -> Floats:
        """Return each item's class probabilities from its features and its votes, shape (items, classes)."""
        chances = softmax(self.logits(), axis=1)
        chances[self.weighing.rows] = self.weighing.posterior()
        return never_certain(chances)


def never_certain(chances: Floats) -> Floats:
    """Return the probabilities smoothed a little, so that none is exactly 0 or 1."""
    padded: Floats = np.add(chances, LEAST_PROBABILITY, dtype=np.float64)
    padded /= padded.sum(axis=1, keepdims=True)
    return padded


def fit_votes_alone(n_items: int, votes: Votes, gold: Gold, n_labelers: int, n_classes: int) -> PooledModel:
    """Fit the model by EM on the votes alone, for items without features."""
    weighing = Weighing(votes, n_labelers, n_classes, gold=gold)
    weighing.converge()
    _balance(weighing, never_certain(weighing.posterior()))
    return PooledModel(n_items, weighing)


def fit_pooled(
    coordinates: Rows,
    blocks: Ints,
    votes: Votes,
    gold: Gold,
    n_labelers: int,
    n_classes: int,
    machines: MachinePrior | None = None,
) -> PooledModel:
    """Fit the model, alternating between a regression on the votes and EM with its leave-one-out scores."""
    weighing = Weighing(votes, n_labelers, n_classes, _SLOPE, gold)
    given = machines.given if machines else None
    taught = np.union1d(weighing.rows, given.rows) if given else weighing.rows
    rows, answered = coordinates[taught], np.searchsorted(taught, weighing.rows) if given else slice(None)
    prior = Prior.default(blocks)
    mean = Mean(machines.versions[:, taught], machines.weights) if machines else None
    offsets = given.offsets if given else None
    among = first_votes(rows[answered], weighing.crowd.votes)
    for _ in range(2 if among is None else 0):  # or the noise would judge those who follow the features
        weighing.step()
    for number in range(_REGRESSIONS):
        beliefs = _with_given(weighing.beliefs(among), weighing.rows, given, taught)
        if number == 0 and _is_better_without_clusters(rows, beliefs, prior):
            prior = prior.without_clusters()
        regression = regress(rows, beliefs, prior, mean)
        prior, among = regression.prior, None
        if machines and number == 0:
            weighing.expect_slope(given.slope if given else _slope_with(machines, regression.mean_weights))
        # The first answers are on the given labels that are most in doubt, and must not cost the others their say.
        weighing.use(link(regression.held_out[answered], offsets, weighing.rows), given.slope / 2 if given else 0.0)
        for _ in range(_EM_ROUNDS):
            weighing.step()
    of_machines = machines.mean(regression.mean_weights) if machines else None
    if given and of_machines is not None:  # no given label may vouch for itself
        of_machines[taught] = regression.held_out - rows @ regression.weights
        regression = replace(regression, held_out=regression.held_out[answered])
    del rows  # in a large pool, they are most of the memory
    model = PooledModel(len(coordinates), weighing, coordinates, regression, of_machines, offsets)
    _balance(weighing, model.probabilities())
    return model


def _with_given(beliefs: Floats, answered: Ints, given: Weighed | None, rows: Ints) -> Floats:
    """Return the beliefs on `rows`, from people's on the `answered` items together with the given labels."""
    if given is None:
        return beliefs
    joined = np.ones((len(rows), beliefs.shape[1]), dtype=np.float32)
    joined[np.searchsorted(rows, given.rows)] = never_certain(given.beliefs)
    joined[np.searchsorted(rows, answered)] *= beliefs
    return np.asarray(joined / joined.sum(axis=1, keepdims=True))


def _is_better_without_clusters(rows: Floats, beliefs: Floats, prior: Prior) -> bool:
    """Return whether leave-one-out labels agree with the votes significantly more often without the clusters.

    Neighbours are often of another class in noisy features. The clusters' scores are then sharp and too often wrong.
    Squared loss prefers them all the same, so the evidence cannot decide this.
    """
    fewest, most = _ROWS_TO_COMPARE
    if len(rows) < fewest:
        return False
    sample = np.random.default_rng(0).permutation(len(rows))[:most]
    without, with_them = (
        beliefs[sample, regress(rows[sample], beliefs[sample], each).held_out.argmax(axis=1)]
        for each in (prior.without_clusters(), prior)
    )
    gains = without - with_them
    return bool(gains.sum() > _SIGNIFICANT * np.sqrt(gains @ gains))


def _balance(weighing: Weighing, chances: Floats) -> None:
    """Shift the class biases in place, so that the class sizes move toward their shrunk estimates."""
    votes = weighing.crowd.votes
    if len(votes) and weighing.crowd.steps is None:  # the steps of a scale are not expected to be equally common
        error = 1 - float(weighing.posterior()[votes.item, votes.label].mean())
        weighing.bias = weighing.bias + np.log(balancing_factors(chances, error), dtype=np.float32)


def _slope_with(machines: MachinePrior, weights: Floats) -> float:
    """Return the slope's prior mean. As far as the machines are trusted, it keeps their confidence."""
    sample = np.random.default_rng(0).permutation(np.flatnonzero(machines.covered()))[:_SAMPLE]
    scores = np.tensordot(machines.weights, machines.versions[:, sample], 1)
    confidence = min(float(scores.max(axis=1).mean()) + 1 / scores.shape[1], _MOST_CONFIDENCE)
    logits, slopes = link(scores), np.linspace(1, 2 * _SLOPE, 11)
    own = np.interp(confidence, [softmax(slope * logits, axis=1).max(axis=1).mean() for slope in slopes], slopes)
    return float(_SLOPE + min(weights.sum() / machines.weights.sum(), 1) * (own - _SLOPE))
