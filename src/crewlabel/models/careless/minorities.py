"""Telling labelers who disagree with the majority from those who ignore the item.

Somebody who ignores the item departs from its label on items that nobody else finds special. A minority with a view of
its own departs on the same items, and toward the same class. Votes cannot say which side is right, but the owner's
labels on a few of those items can.
"""

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.disputes import FEWEST_DISPUTED, LEAST_SHARE_DISPUTED, Dispute
from crewlabel.models.votes import Votes

_LEAST_CORRELATION = 0.25  # of a labeler's departures with others'; that of somebody who ignores the items is 0
_LEAST_Z = 3.0  # standard errors, so that chance rarely excuses a careless labeler
FEWEST_VOTES = 10  # with fewer, nobody can reach that z
_FEWEST_IN_MINORITY = 2  # labelers: one alone has nobody to agree with
_LEAST_SHARE_OF_CROWD = 0.1  # of the votes; a smaller minority is not worth the owner's time
_LEAST_DISSENT, _TIMES_USUAL_DISSENT = 0.12, 1.5  # the share of a dissenter's votes that go against the labels


def departs_with_others(votes: Votes, labels: Ints, doubted: Mask, n_labelers: int, n_classes: int) -> Mask:
    """Return which labelers, in their `doubted` votes, depart from the items' `labels` where and as others do."""
    group = votes.labeler * n_classes + labels[votes.item]
    if n_labelers * n_classes > len(votes):  # most groups are empty, and each class would go through them all
        group = np.unique(group, return_inverse=True)[1]
    group_sizes = np.maximum(np.bincount(group), 1)
    places = np.flatnonzero(doubted)
    item, labeler = votes.item[places], votes.labeler[places]
    products, own_squares, others_squares = np.zeros((3, len(places)))
    for number in np.flatnonzero(np.bincount(votes.label)):
        # What is left of each vote for this class, given how its labeler usually answers items with that label.
        named = (votes.label == number).astype(np.float64)
        residuals = named - (np.bincount(group, named) / group_sizes)[group]
        own = residuals[places]
        others = np.bincount(votes.item, residuals)[item] - own
        products += own * others
        own_squares += own * own
        others_squares += others * others
    n_others = np.maximum(np.bincount(votes.item)[item] - 1, 1)

    def by_labeler(values: Floats) -> Floats:
        return np.bincount(labeler, values, n_labelers).astype(np.float64)

    products /= np.sqrt(n_others)
    sizes = by_labeler(own_squares) * by_labeler(others_squares / n_others)
    total = by_labeler(products)
    is_large = total > _LEAST_CORRELATION * np.sqrt(sizes)
    is_no_chance = total > _LEAST_Z * np.sqrt(by_labeler(products**2))
    return is_large & is_no_chance & (sizes > 1e-9)


def follows_items(votes: Votes, chances: Floats, n_labelers: int) -> Mask:
    """Return which labelers give each answer where it is likelier than on their other items, beyond chance.

    `chances` is (classes, votes). Somebody who passes may be stricter than the crowd, but does not repeat blindly.
    """
    counts = np.maximum(np.bincount(votes.labeler, minlength=n_labelers), 1)
    means = np.array([np.bincount(votes.labeler, row, n_labelers) for row in chances]) / counts
    n_classes = len(chances)
    given = np.bincount(votes.labeler * n_classes + votes.label, minlength=n_labelers * n_classes)
    is_unusual = votes.label != given.reshape(n_labelers, n_classes).argmax(axis=1)[votes.labeler]
    excess = (chances[votes.label, np.arange(len(votes))] - means[votes.label, votes.labeler]) * is_unusual
    total, squares = (np.bincount(votes.labeler, each, n_labelers) for each in (excess, excess**2))
    return np.asarray(total > _LEAST_Z * np.sqrt(squares))


def find_dispute(votes: Votes, n_labelers: int, n_classes: int) -> Dispute | None:
    """Return what a consistent minority disputes, or None if there is none, or it is small or disputes little.

    It is found from the votes alone, so the owner's labels on its items do not change it.
    """
    voted, counts = votes.tally(n_classes)
    majority = np.zeros(votes.item.max(initial=0) + 1, dtype=np.intp)
    majority[voted] = counts.argmax(axis=1)
    doubted = _dissenting(votes, majority, n_labelers)[votes.labeler]
    if not doubted.any() or doubted.mean() < _LEAST_SHARE_OF_CROWD:
        return None
    minority = departs_with_others(votes, majority, doubted, n_labelers, n_classes)
    inside = minority[votes.labeler]
    if minority.sum() < _FEWEST_IN_MINORITY or inside.mean() < _LEAST_SHARE_OF_CROWD:
        return None
    (ours, our_counts), (theirs, their_counts) = (votes.where(side).tally(n_classes) for side in (inside, ~inside))
    rows, in_ours, in_theirs = np.intersect1d(ours, theirs, return_indices=True)
    one, other = (
        counts / (counts.sum(axis=1, keepdims=True) + 1) for counts in (our_counts[in_ours], their_counts[in_theirs])
    )
    clarity = np.minimum(one.max(axis=1), other.max(axis=1))
    disputed = np.flatnonzero((one.argmax(axis=1) != other.argmax(axis=1)) & (clarity > 0.5))
    if len(disputed) < max(FEWEST_DISPUTED, LEAST_SHARE_DISPUTED * len(rows)):
        return None
    disputed = disputed[np.argsort(-clarity[disputed], kind="stable")]
    return Dispute(np.flatnonzero(minority), rows[disputed], one[disputed].argmax(1), other[disputed].argmax(1))


def _dissenting(votes: Votes, labels: Ints, n_labelers: int) -> Mask:
    """Return which labelers depart from the items' `labels` far more often than the middle vote's labeler does."""
    if not len(votes):
        return np.zeros(n_labelers, dtype=bool)
    dissent = np.nan_to_num(votes.mean_by_labeler(votes.label != labels[votes.item], n_labelers))
    least = max(_LEAST_DISSENT, _TIMES_USUAL_DISSENT * float(np.median(dissent[votes.labeler])))
    return np.asarray((dissent >= least) & (np.bincount(votes.labeler, minlength=n_labelers) >= FEWEST_VOTES))
