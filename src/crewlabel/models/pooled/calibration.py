"""From the pooled model's probabilities to ones that allow for how real crowds err."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.pooled.ambiguity import fit_ambiguity
from crewlabel.models.pooled.model import PooledModel, never_certain
from crewlabel.models.pooled.shared_mistakes import (
    chance_of_sharing,
    reliability,
    with_labels_most_probable,
    with_shared_mistakes,
)
from crewlabel.models.pooled.uncontested import with_uncontested_votes
from crewlabel.models.pooled.weighing import Weighing
from crewlabel.models.votes import Gold, Votes

_VOTES_TO_SHOW_AMBIGUITY, _ITEMS_TO_LEARN_AMBIGUITY = 3, 30  # with fewer, a leaning looks like independent mistakes
_MOST_AMBIGUITY_WEIGHT = 0.9  # below 1, so that the first model always counts
_FEATURES_BESIDE_AMBIGUITY = 0.4  # their power there: what misleads people misleads features that learn from them
_SURENESS, _TRUST = (0.6, 0.8), (0.55, 1.0)  # the power of features rises between these
_ENOUGH_OVERLAP = 0.5  # the share of the votes that are on items with several


class Calibrated(NamedTuple):
    """What the votes and features say of each item, without its own gold label. Shapes are (items, classes)."""

    probabilities: Floats
    unshared: Floats  # the same without the mistakes that the crowd shares
    independent: Floats  # the same if all mistakes are independent
    feature_logits: Floats
    reliability: Floats  # per vote
    sharing: float  # the chance that the crowd shares mistakes


def calibrate(model: PooledModel, votes: Votes, gold: Gold, n_labelers: int) -> Calibrated:
    """Return the calibrated probabilities of a model, from the votes and gold that it was fitted to."""
    weighing = model.weighing
    place = np.zeros(model.n_items, dtype=np.intp)
    place[weighing.rows] = np.arange(len(weighing.rows))
    local = Votes(place[votes.item], votes.labeler, votes.label)
    sharing = chance_of_sharing(local, weighing.posterior(), n_labelers)
    feature_logits = model.logits()
    feature_logits -= weighing.bias
    feature_logits[weighing.rows] = weighing.feature_logits()

    independent = softmax(feature_logits + weighing.bias, axis=1)
    trust = _trust_in_features(independent, np.bincount(local.item, minlength=len(weighing.rows)))
    independent[weighing.rows] = weighing.posterior_without_gold(trust)
    chances = never_certain(_with_ambiguity(independent, weighing, local, trust, n_labelers))
    is_open = ~np.isin(votes.item, gold.item)  # the others may have been sought out for being wrong
    chances = with_uncontested_votes(chances, votes.where(is_open), weighing.held_out().compress(is_open, axis=1))
    chances = with_votes_respected(chances, votes)

    if not len(gold):  # only the correction needs them, and with many classes they are large
        independent = feature_logits = np.zeros(0)

    weights = reliability(votes, chances.argmax(axis=1), n_labelers, chances.shape[1])
    calibrated = with_shared_mistakes(chances, votes, weights, sharing)
    return Calibrated(calibrated, chances, independent, feature_logits, weights, sharing)


def _trust_in_features(feature_chances: Floats, n_votes: Ints) -> Floats:
    """Return the power to which the features of each item in `n_votes` are raised beside its votes.

    Where a lone vote and weak features disagree, EM cannot tell which has erred, and blames the labeler too often. So
    features count in full only if they are sure of the pool's typical item, or second votes show how often people err.
    """
    guessing = 1 / feature_chances.shape[1]
    sureness = (feature_chances.max(axis=1).mean() - guessing) / (1 - guessing)
    overlap = n_votes[n_votes > 1].sum() / max(n_votes.sum(), 1)
    trust = np.interp(sureness, _SURENESS, _TRUST)
    return np.where(n_votes > 0, trust + (1 - trust) * min(overlap / _ENOUGH_OVERLAP, 1), 1.0)


def _with_ambiguity(chances: Floats, weighing: Weighing, votes: Votes, trust: Floats, n_labelers: int) -> Floats:
    """Average in the model of ambiguous items, on the items that it finds to be such. `votes` is by weighed row."""
    enough = np.bincount(votes.item, minlength=len(weighing.rows)) >= _VOTES_TO_SHOW_AMBIGUITY
    if enough.sum() < _ITEMS_TO_LEARN_AMBIGUITY:
        return chances
    logits = _FEATURES_BESIDE_AMBIGUITY * trust[:, None] * weighing.feature_logits()
    other, ambiguous = fit_ambiguity(votes, logits, n_labelers)
    weight = np.where(enough, np.minimum(3 * ambiguous, _MOST_AMBIGUITY_WEIGHT), 0)[:, None]
    mixed = chances.copy()
    mixed[weighing.rows] = (1 - weight) * chances[weighing.rows] + weight * other
    return mixed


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
