"""From the pooled model's probabilities to ones that allow for how real crowds err.

Weak features count less, ambiguous items and shared mistakes are allowed for, and votes are respected.
`benchmarks/corrections.py` takes each out in turn.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from crewlabel.models.arrays import Floats
from crewlabel.models.pooled.confusions import explained
from crewlabel.models.pooled.model import PooledModel, never_certain
from crewlabel.models.pooled.shared_mistakes import (
    chance_of_sharing,
    reliability,
    with_ambiguous_items,
    with_labels_most_probable,
    with_shared_mistakes,
)
from crewlabel.models.votes import Gold, Votes

_ENOUGH_EXPLAINED = 0.8  # the share of the classes' variance that features must explain to count in full
_ENOUGH_OVERLAP = 0.5  # or else the share of the votes that must be on items with several
_HALF_LEARNED = 2  # other answers that name a class, with which features count half against a vote for it


class Calibrated(NamedTuple):
    """What the votes and features say of each item, without its own gold label. Shapes are (items, classes)."""

    probabilities: Floats
    unshared: Floats  # the same without the chance that the whole crowd is wrong
    feature_logits: Floats
    reliability: Floats  # per vote


def calibrate(model: PooledModel, votes: Votes, gold: Gold, n_labelers: int) -> Calibrated:
    """Return the calibrated probabilities of a model, from the votes and gold that it was fitted to."""
    weighing, rows = model.weighing, model.weighing.rows
    place = np.zeros(model.n_items, dtype=np.intp)
    place[rows] = np.arange(len(rows))
    local = Votes(place[votes.item], votes.labeler, votes.label)
    feature_logits = model.logits()
    feature_logits -= weighing.bias
    feature_logits[rows] = weighing.feature_logits()

    chances: Floats = softmax(feature_logits + weighing.bias, axis=1)
    power = power_of_features(chances, local, gold, len(rows))
    chances[rows] = weighing.posterior_without_gold(power)
    sharing = chance_of_sharing(local, weighing.posterior(), n_labelers)
    if weighing.crowd.steps is None:
        logits = power[:, None] * feature_logits[rows]
        chances[rows] = with_ambiguous_items(chances[rows], local, logits, n_labelers, sharing)
    else:  # items between two steps mislead everybody, but not by a leaning, and the test hardly sees it
        sharing = max(sharing, 0.5)
    chances = with_votes_respected(never_certain(chances), votes)

    if not len(gold):  # only the correction needs them, and with many classes they are large
        feature_logits = np.zeros(0)
    else:  # or a greater weight for the features would also count against every rare class
        feature_logits -= feature_logits.mean(axis=0)

    weights = reliability(votes, chances.argmax(axis=1), n_labelers, chances.shape[1])
    return Calibrated(with_shared_mistakes(chances, votes, weights, sharing), chances, feature_logits, weights)


def power_of_features(feature_chances: Floats, votes: Votes, gold: Gold, n_rows: int) -> Floats:
    """Return the power to which the features of each of the votes' `n_rows` items are raised beside its votes.

    Where a lone vote and weak features disagree, EM cannot tell which has erred, and blames the labeler too often. So
    features count as far as they explain the pool's classes, or second votes show how often people err. Nor can they
    speak against a class that they have hardly had an example of.
    """
    n_votes = np.bincount(votes.item, minlength=n_rows)
    alone = min(explained(feature_chances.T, feature_chances.mean(axis=0)).mean() / _ENOUGH_EXPLAINED, 1)
    overlap = min(n_votes[n_votes > 1].sum() / max(n_votes.sum(), 1) / _ENOUGH_OVERLAP, 1)
    examples, learned = np.bincount(np.append(votes.label, gold.label))[votes.label] - 1, np.ones(n_rows)
    np.minimum.at(learned, votes.item, examples / (examples + _HALF_LEARNED))
    return np.where(n_votes > 0, (alone + (1 - alone) * overlap) * learned, 1.0)


def with_votes_respected(chances: Floats, votes: Votes, every: Votes | None = None) -> Floats:
    """Give each voted item a label that somebody has voted for: a lone labeler's own, or else any class in use.

    `every` has all votes, if `votes` are only some.
    """
    if not len(votes):
        return chances
    labels, every = chances.argmax(axis=1), every or votes
    if (every.labeler == every.labeler[0]).all():
        labels[votes.item] = votes.label
    elif not (used := np.bincount(every.label, minlength=chances.shape[1]) > 0).all():
        labels[votes.item] = (chances[votes.item] * used).argmax(axis=1)
    return with_labels_most_probable(chances, labels)
