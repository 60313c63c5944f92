"""The EM algorithm that weighs votes against a classifier's scores, and against each other.

    posterior(class | item) ∝ softmax(slope · score + bias)[class] · Π confusion[labeler][class, vote]

The scores must be made without the item's own votes. The slope is learned from how well they predict the
votes, so features earn their weight: useless ones end with a slope of 0.
"""

import numpy as np
import scipy  # which loads its slower parts on first use

from crewlabel.models.arrays import Floats, Mask
from crewlabel.models.pooled.confusions import ConfusionModel, normalised
from crewlabel.models.votes import NO_GOLD, Gold, Votes

_BIAS_PRIOR_STRENGTH = 3.0  # per class: the precision of the prior that classes are equally common
_SLOPE_PRIOR_STRENGTH = 4.0  # the precision of the prior on slope / its mean, which holds it while votes are few
_CONVERGED = 2e-4  # mean change of an item's probabilities in a round
_MOST_ROUNDS = 40  # bounds the time where EM converges slowly
_LEAST_RECALL = 0.25  # the share of the votes on a class that are assumed to name it
_UNUSED = -8.0  # the log likelihood, on an item with votes, of a class that only the owner has named
_RULED_OUT = -1e4  # the log likelihood of a class other than the owner's


class Weighing:
    """The state of EM over the items' classes, the class biases and the labelers' confusion matrices.

    It covers only `rows`, the items that have votes or a gold label. The argument `slope` is the slope's prior mean.
    """

    def __init__(self, votes: Votes, n_labelers: int, n_classes: int, slope: float = 1.0, gold: Gold = NO_GOLD) -> None:
        known = np.bincount(np.concatenate([votes.item, gold.item])) > 0
        self.rows = np.flatnonzero(known)
        place = np.cumsum(known) - 1
        votes = Votes(place[votes.item], votes.labeler, votes.label)
        self._gold = np.zeros((n_classes, len(self.rows)), dtype=np.float32)
        self._gold[:, place[gold.item]] = _RULED_OUT
        self._gold[gold.label, place[gold.item]] = 0
        self.crowd = ConfusionModel(votes, len(self.rows), n_labelers, n_classes)
        self.slope = self._prior_slope = slope
        self.bias = np.zeros(n_classes, dtype=np.float32)
        self._n_labelers = n_labelers
        self._scores = np.zeros((n_classes, len(self.rows)), dtype=np.float32)
        self._uses_scores = False
        self._answers = np.bincount(votes.label, minlength=n_classes)
        self._has_votes = np.bincount(votes.item, minlength=len(self.rows)) > 0
        self._open_votes = np.where(self._gold.any(axis=0), 0, np.bincount(votes.item, minlength=len(self.rows)))
        named_only_by_owner = (self._answers == 0) & (np.bincount(gold.label, minlength=n_classes) > 0)
        self._penalty = np.where(named_only_by_owner, _UNUSED, 0).astype(np.float32)
        self._update_evidence()

    def expect_slope(self, slope: float) -> None:
        """Change the slope's prior mean."""
        self.slope = self._prior_slope = slope

    def start_from(self, logits: Floats) -> None:
        """Take another fit's logits, (rows, classes), at face value, until `use` gives the first scores."""
        self._scores = np.ascontiguousarray(logits.T / self.slope, dtype=np.float32)

    def use(self, scores: Floats) -> None:
        """Take new scores, (rows, classes), and fit their slope.

        The slope is fitted before the confusion matrices are updated: where scores and votes disagree, EM alone would
        be as quick to blame the labelers as the scores.
        """
        self._scores, self._uses_scores = np.ascontiguousarray(scores.T, dtype=np.float32), True
        beliefs = normalised(self._evidence)

        def loss(slope: float) -> float:
            prior = normalised(np.float32(slope) * self._scores + self.bias[:, None])
            fit = np.log((prior * beliefs).sum(axis=0)).sum(dtype=np.float64)
            return float(_SLOPE_PRIOR_STRENGTH * (slope / self._prior_slope - 1) ** 2 / 2 - fit)

        best = scipy.optimize.minimize_scalar(
            loss, bounds=(0.0, 5 * self._prior_slope), method="bounded", options={"xatol": 0.02}
        )
        self.slope = float(best.x)

    def step(self, *, whole: bool = True) -> Floats:
        """Run one round of EM, and return the posterior of its E step, shape (classes, rows).

        Only a `whole` round updates what changes slowly: the skills, the crowd's matrix and the concentration.
        """
        logits = self._logits()
        posterior = normalised(logits + self._evidence)
        self._learn_bias(normalised(logits), posterior)
        if whole:
            self.crowd.learn_crowd(posterior)
        else:
            self.crowd.learn_confusions(posterior)
        self._limit_sizes(posterior)
        self._update_evidence()
        return posterior

    def converge(self) -> None:
        """Run rounds of EM until the posterior hardly changes, up to a limit."""
        before = self.step()
        for number in range(1, _MOST_ROUNDS):
            now = self.step(whole=number in (1, 3, 7, 15))
            if number > 3 and np.abs(now - before).sum() <= 2 * _CONVERGED * len(self.rows):
                return
            before = now

    def beliefs(self) -> Floats:
        """Return the class probabilities from each item's votes alone, shape (rows, classes)."""
        return normalised(self._evidence).T

    def posterior(self) -> Floats:
        """Return the class probabilities from each item's votes and scores together, shape (rows, classes)."""
        return normalised(self._logits() + self._evidence).T

    def feature_logits(self) -> Floats:
        """Return what the features say of each item without its own votes, shape (rows, classes)."""
        return self.slope * self._scores.T

    def posterior_without_gold(self, power: Floats) -> Floats:
        """Return the posterior had no item its gold label, with each item's scores weighed by its `power`."""
        logits = (power * self.slope).astype(np.float32) * self._scores + self.bias[:, None]
        logits += self.crowd.evidence()
        logits += self._penalty[:, None] * self._has_votes
        return normalised(logits).T

    def accuracy(self) -> Floats:
        """Return each labeler's mean probability that their votes are right, or NaN if they have none."""
        votes = self.crowd.votes
        return votes.mean_by_labeler(self.posterior()[votes.item, votes.label], self._n_labelers)

    def held_out(self) -> Floats:
        """Return the class probabilities of each vote's item with that vote left out, shape (classes, votes).

        The votes are in the order in which they were given.
        """
        return self.crowd.without_own_vote(self.posterior().T).take(self.crowd.places, axis=1)

    def agreement(self) -> float:
        """Return how well the scores alone predict the votes: 0 if as well as a guess, and 1 if surely and rightly."""
        votes, guess = self.crowd.votes, 1 / len(self.bias)
        predicted = normalised(self._logits())[votes.label, votes.item]
        return float((predicted.mean() - guess) / (1 - guess)) if len(votes) else 1.0

    def log_likelihood(self) -> float:
        """Return the sum of the log probabilities of the votes, each predicted without itself."""
        likelihoods = self.crowd.fitted_likelihoods(np.arange(len(self.crowd.votes)))
        return float(np.log((self.held_out() * likelihoods).sum(axis=0)).sum(dtype=np.float64))

    def posterior_of(self, scores: Floats, evidence: Floats, has_votes: Mask) -> Floats:
        """Return the class probabilities of items with these scores and log likelihoods, all (items, classes)."""
        weight = self.slope * (self._uses_scores | ~has_votes)[:, None]
        return normalised((weight * scores + self.bias + evidence + has_votes[:, None] * self._penalty).T).T

    def _update_evidence(self) -> None:
        self._evidence = self.crowd.evidence() + self._gold
        if self._penalty.any():
            self._evidence += self._penalty[:, None] * (self._open_votes > 0)

    def _limit_sizes(self, posterior: Floats) -> None:
        """Penalise a class that holds far more votes than name it.

        From a few of the owner's labels, EM could otherwise conclude that a whole class is always called by another's
        name.
        """
        held = posterior @ self._open_votes
        self._penalty -= np.log(np.maximum(held * _LEAST_RECALL / (self._answers + 1), 1), dtype=np.float32)

    def _logits(self) -> Floats:
        return self.slope * self._scores + self.bias[:, None]

    def _learn_bias(self, prior: Floats, posterior: Floats) -> None:
        """Update the class biases by one damped Newton step."""
        precision = _BIAS_PRIOR_STRENGTH * len(self.bias)
        curvature = 2 * (prior * (1 - prior)).sum(axis=1) + precision
        self.bias = self.bias + np.clip(((posterior - prior).sum(axis=1) - precision * self.bias) / curvature, -1, 1)
