"""Weighing votes against a classifier's scores, and against each other.

    posterior(class | item) ∝ softmax(slope · score + bias)[class] · Π confusion[labeler][class, vote]

The scores must be made without the item's own votes. The slope is learned from how well they predict the
votes, so features earn their weight: useless ones end with a slope of 0.
"""

import numpy as np
import scipy  # which loads its slower parts on first use

from crewlabel.models.arrays import Floats
from crewlabel.models.pooled.confusions import ConfusionModel, normalised
from crewlabel.models.votes import NO_GOLD, Gold, Votes

_BIAS_DOUBT = 3.0  # per class: the precision of the prior that classes are equally common
_SLOPE_DOUBT = 4.0
_CONVERGED = 2e-4  # mean change of an item's probabilities in a round
_MOST_ROUNDS = 40
_RULED_OUT = -1e4  # the log likelihood of a class other than the owner's


class Weighing:
    """Works on the items that have votes or gold, `rows`. `slope` is the slope's prior mean."""

    def __init__(self, votes: Votes, n_labelers: int, n_classes: int, slope: float = 1.0, gold: Gold = NO_GOLD) -> None:
        known = np.bincount(np.concatenate([votes.item, gold.item])) > 0
        self.rows, place = np.flatnonzero(known), np.cumsum(known) - 1
        votes = Votes(place[votes.item], votes.labeler, votes.label)
        self._gold = np.zeros((n_classes, len(self.rows)), dtype=np.float32)
        self._gold[:, place[gold.item]] = _RULED_OUT
        self._gold[gold.label, place[gold.item]] = 0
        self.crowd = ConfusionModel(votes, len(self.rows), n_labelers, n_classes)
        self.slope = self._usual_slope = slope
        self.bias = np.zeros(n_classes, dtype=np.float32)
        self._n_labelers = n_labelers
        self._scores = np.zeros((n_classes, len(self.rows)), dtype=np.float32)
        self._evidence = self.crowd.evidence() + self._gold

    def use(self, scores: Floats) -> None:
        """Take new scores, (rows, classes), and find their slope.

        That comes before the labelers are judged again: where scores and votes disagree, EM alone would be as
        quick to blame the people.
        """
        self._scores = np.ascontiguousarray(scores.T, dtype=np.float32)
        beliefs = normalised(self._evidence)

        def loss(slope: float) -> float:
            prior = normalised(np.float32(slope) * self._scores + self.bias[:, None])
            fit = np.log((prior * beliefs).sum(axis=0)).sum(dtype=np.float64)
            return float(_SLOPE_DOUBT * (slope / self._usual_slope - 1) ** 2 / 2 - fit)

        best = scipy.optimize.minimize_scalar(
            loss, bounds=(0.0, 5 * self._usual_slope), method="bounded", options={"xatol": 0.02}
        )
        self.slope = float(best.x)

    def step(self, *, whole: bool = True) -> Floats:
        """One round of EM, returning the posterior it started from. What moves slowly needs no `whole` round."""
        logits = self._logits()
        posterior = normalised(logits + self._evidence)
        self._learn_bias(normalised(logits), posterior)
        if whole:
            self.crowd.learn_crowd(posterior)
        else:
            self.crowd.learn_confusions(posterior)
        self._evidence = self.crowd.evidence() + self._gold
        return posterior

    def converge(self) -> None:
        before = self.step()
        for number in range(1, _MOST_ROUNDS):
            now = self.step(whole=number in (1, 3, 7, 15))
            if number > 3 and np.abs(now - before).sum() <= 2 * _CONVERGED * len(self.rows):
                return
            before = now

    def beliefs(self) -> Floats:
        """Class probabilities from each item's votes alone: (rows, classes)."""
        return normalised(self._evidence).T

    def posterior(self) -> Floats:
        return normalised(self._logits() + self._evidence).T

    def accuracy(self) -> Floats:
        """The mean probability that a labeler's votes are right."""
        votes = self.crowd.votes
        return votes.mean_by_labeler(self.posterior()[votes.item, votes.label], self._n_labelers)

    def held_out(self) -> Floats:
        """For each vote as given, its item's class probabilities had it not been cast: (classes, votes)."""
        places = np.empty_like(self.crowd.order)
        places[self.crowd.order] = np.arange(len(places))
        return self.crowd.without_own_vote(self.posterior().T).take(places, axis=1)

    def _logits(self) -> Floats:
        return self.slope * self._scores + self.bias[:, None]

    def _learn_bias(self, prior: Floats, posterior: Floats) -> None:
        """A cautious Newton step."""
        doubt = _BIAS_DOUBT * len(self.bias)
        curvature = 2 * (prior * (1 - prior)).sum(axis=1) + doubt
        self.bias = self.bias + np.clip(((posterior - prior).sum(axis=1) - doubt * self.bias) / curvature, -1, 1)
