"""Allowing for mistakes that fall on the same items, which the pooled model takes for so many proofs.

One test gives the chance that a crowd shares mistakes. As far as it does, the items that lead many people the same way
are labelled by a model of ambiguous items. And since no vote shows that a whole crowd is wrong, a share of the rate at
which reliable labelers dissent is taken as the chance that the label itself is wrong.
"""

import numpy as np
from scipy.special import expit

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.pooled.ambiguity import fit_ambiguity
from crewlabel.models.votes import Votes

_CORRELATION, _CORRELATION_SPREAD = 0.05, 0.04  # of two mistakes on one item, in a crowd that shares mistakes
_VOTES_TO_SHOW_AMBIGUITY, _ITEMS_TO_LEARN_AMBIGUITY = 3, 30  # with fewer, a leaning looks like independent mistakes
_WRONG_PER_DISSENT = 0.6  # times reliable labelers' dissent, since no vote shows that a whole crowd is wrong
_CROWD_STRENGTH = 3.0  # the votes that the crowd's dissent is worth, beside an item's own
_MOST_TAKEN = 0.9  # of the fit's probabilities, so that they always count


def chance_of_sharing(votes: Votes, posterior: Floats, n_labelers: int) -> float:
    """Return the probability that the crowd shares mistakes, which is a half where no item has two votes."""
    n_items, n_classes = posterior.shape
    leading = np.argpartition(posterior, -2, axis=1)[:, -2:]  # the other classes add next to nothing
    weights = np.take_along_axis(posterior, leading, axis=1)
    weights = (weights / weights.sum(axis=1, keepdims=True)).T.ravel()

    # Each vote stands twice, once under each of its item's two leading classes.
    case = np.concatenate([votes.item, votes.item + n_items])
    truth = leading.T.ravel()[case]
    labeler, weight = np.tile(votes.labeler, 2), weights[case]
    right = np.tile(votes.label, 2) == truth
    overall = _shrunk_mean(labeler, right, weight, 0.8, n_labelers)
    accuracy = _shrunk_mean(labeler * n_classes + truth, right, weight, overall, n_labelers * n_classes)

    def over_pairs(values: Floats) -> float:
        """Sum the products of the values of every two votes on one item."""
        sums, squares = (np.bincount(case, each, 2 * n_items) for each in (values, values * values))
        return float(weights @ (sums * sums - squares)) / 2

    variance = accuracy * (1 - accuracy)
    scale = over_pairs(np.sqrt(variance))
    if scale <= 1e-9:
        return 0.5
    correlation, noise = over_pairs(right - accuracy) / scale, over_pairs(variance) / scale**2
    sharing = noise + _CORRELATION_SPREAD**2
    log_odds = (max(correlation, 0) ** 2 / noise - (max(correlation, 0) - _CORRELATION) ** 2 / sharing) / 2
    return float(expit(log_odds - np.log(sharing / noise) / 2))


def with_ambiguous_items(chances: Floats, votes: Votes, logits: Floats, n_labelers: int, sharing: float) -> Floats:
    """Return the probabilities with the model of ambiguous items averaged in, on the items that it finds to be such.

    `logits` are what the features say of each item, and `sharing` is from `chance_of_sharing`.
    """
    if (np.bincount(votes.item) >= _VOTES_TO_SHOW_AMBIGUITY).sum() < _ITEMS_TO_LEARN_AMBIGUITY:
        return chances
    other, ambiguous = fit_ambiguity(votes, logits, n_labelers)
    weight = (sharing * np.minimum(3 * ambiguous, _MOST_TAKEN))[:, None]
    return np.asarray((1 - weight) * chances + weight * other)


def reliability(votes: Votes, labels: Ints, n_labelers: int, n_classes: int) -> Floats:
    """Return a weight for each vote, from 0 if its labeler agrees with the labels only by chance, up to 1."""
    agreement = _shrunk_mean(votes.labeler, votes.label == labels[votes.item], np.ones(len(votes)), 0.8, n_labelers)
    return np.asarray((np.maximum(agreement - 1 / n_classes, 0) / (1 - 1 / n_classes)) ** 2)


def with_shared_mistakes(chances: Floats, votes: Votes, weights: Floats, sharing: float) -> Floats:
    """Return the pool's probabilities, made less sure by the chance of a shared mistake. No label changes.

    `weights` are from `reliability`, and `sharing` is from `chance_of_sharing`.
    """
    n_items, n_classes = chances.shape
    rows, labels = np.arange(n_items), chances.argmax(axis=1)
    against = weights * (votes.label != labels[votes.item])
    usual = against.sum() / (weights.sum() + 1)
    own, total = (np.bincount(votes.item, each, n_items) for each in (against, weights))
    dissent = (own + _CROWD_STRENGTH * usual) / (total + _CROWD_STRENGTH)
    wrong = np.minimum(sharing * _WRONG_PER_DISSENT * dissent * n_classes / (n_classes - 1), _MOST_TAKEN)

    # What the label loses goes to the other classes by their sizes, so that a rare class stays rare.
    lost = wrong * (chances[rows, labels] - 1 / n_classes)
    sizes = chances.mean(axis=0) + 0.1 / n_classes
    moved = np.outer(lost / (sizes.sum() - sizes[labels]), sizes)
    moved[rows, labels] = -lost
    moved += chances
    return with_labels_most_probable(moved, labels)


def with_labels_most_probable(chances: Floats, labels: Ints) -> Floats:
    """Return the probabilities, changed in place so that each item's given label is its most probable class."""
    beaten = np.flatnonzero(chances.argmax(axis=1) != labels)
    capped = np.minimum(chances[beaten], 0.99 * chances[beaten, labels[beaten], None])
    capped[np.arange(len(beaten)), labels[beaten]] = chances[beaten, labels[beaten]]
    chances[beaten] = capped / capped.sum(axis=1, keepdims=True)
    return chances


def _shrunk_mean(group: Ints, values: Floats | Mask, weights: Floats, prior: Floats | float, n_groups: int) -> Floats:
    """Return for each value the weighted mean of its group, with two observations of `prior` added."""
    sums, totals = np.bincount(group, weights * values, n_groups), np.bincount(group, weights, n_groups)
    return np.asarray((sums[group] + 2 * prior) / (totals[group] + 2))
