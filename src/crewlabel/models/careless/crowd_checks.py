"""Checks on whether the test of labelers can be trusted.

Its predictions come from the crowd, so the crowd has to be mostly sound.
"""

import numpy as np

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.careless.sequential import CONTRARY, chance_of_vote, usual_min_accuracy
from crewlabel.models.votes import Votes

CLEARED = 3.0  # the support at which a labeler has shown that they look at the items
_LEAST_CLEARED = 0.75  # per suspected labeler: half of the crowd may be careless, with room for chance
_ACCEPTABLE = -1.5  # a statistic that only somebody who mostly agrees with sure predictions reaches
# The fit believes whoever agrees by chance. That can clear a few random clickers, but not by this much in all.
_BEYOND_LUCK = 20.0
_LEAST_KAPPA = 0.1  # of the votes with the predictions; below it, they agree only because one class dominates
_INFORMATIVE = 0.3  # mean informativeness below which the predictions say next to nothing

TOO_FEW = (
    "With fewer than three labelers, a disagreement does not show who is right. Invite more, or add trusted labels."
)
NOTHING_TO_COMPARE = (
    "The votes can hardly be compared: few items have more than one, and the features say little. "
    "More votes or trusted labels will help."
)
MOSTLY_CHANCE = (
    "Most labelers agree no better than by chance, so nobody can be judged by the others. "
    "Check that the classes and instructions are clear, or add trusted labels."
)
ONE_CLASS = (
    "Nearly all votes name one class, so agreement says little about who looks at the items. "
    "Trusted labels of the rarer classes will help."
)
CAMPS = (
    "The labelers fall into camps that contradict each other, and votes cannot show which is right. "
    "Check that the classes are clear, or add trusted labels."
)


def support(votes: Votes, of_voted_class: Floats, n_labelers: int, n_classes: int) -> Floats:
    """Return each labeler's log likelihood ratio of "answers by the item" against "answers by habit"."""
    cells = votes.labeler * n_classes + votes.label
    answers = np.bincount(cells, minlength=n_labelers * n_classes).reshape(n_labelers, n_classes)
    habits = answers / (answers.sum(axis=1, keepdims=True) + n_classes - 1)  # without the vote itself
    by_item = chance_of_vote(of_voted_class, usual_min_accuracy(n_classes), n_classes)
    return np.bincount(votes.labeler, np.log(by_item / habits.take(cells)), n_labelers).astype(np.float64)


def above_chance(votes: Votes, of_voted_class: Floats, n_labelers: int, n_classes: int) -> Floats:
    """Return each labeler's log likelihood ratio of "answers by the item" against "clicks at random"."""
    by_item = chance_of_vote(of_voted_class, usual_min_accuracy(n_classes), n_classes)
    return np.bincount(votes.labeler, np.log(by_item * n_classes), n_labelers).astype(np.float64)


def can_uphold_pause(leads: Floats) -> bool:
    """Return whether labelers with these results of `above_chance` can keep up a pause. To begin one takes more."""
    return bool((leads > 0).sum() >= 2 and leads[leads > 0].sum() >= _BEYOND_LUCK / 2)


def caveat(
    supports: Floats, leads: Floats, statistics: Floats, kinds: Ints, votes: Votes, chances: Floats
) -> str | None:
    """Return the reason why the labelers cannot be tested against each other, or None if they can.

    `supports`, `leads` (from `above_chance`), `statistics` and `kinds` have an entry per labeler whose votes count.
    `chances` is (classes, votes).
    """
    if len(supports) < 3:
        return TOO_FEW
    cleared = (supports >= CLEARED).sum()
    suspected = statistics > 0
    needed = max(2, _LEAST_CLEARED * suspected.sum())
    is_luck = leads[leads > 0].sum() < _BEYOND_LUCK
    if cleared < needed or is_luck:
        # Where one class dominates, a habit predicts a good labeler's votes as well as the item does.
        cleared = ((supports >= CLEARED) | (statistics < _ACCEPTABLE)).sum()
        if cleared < needed or is_luck:
            return NOTHING_TO_COMPARE if _incomparable(votes.item, informativeness(chances)) else MOSTLY_CHANCE
        if _kappa(votes.label, chances) < _LEAST_KAPPA:
            return ONE_CLASS
    return CAMPS if 2 * (kinds[suspected] == CONTRARY).sum() > cleared else None


def informativeness(chances: Floats) -> Floats:
    """Return how much each prediction in `chances`, (classes, votes), says: 0 if it is flat, and 1 if it is sure."""
    return np.asarray(((chances**2).sum(axis=0) - 1 / len(chances)) / (1 - 1 / len(chances)))


def _kappa(labels: Ints, chances: Floats) -> float:
    """Return Cohen's kappa between the votes and the predictions that were made without them."""
    by_chance = chances.mean(axis=1)[labels].mean()
    return float((chances[labels, np.arange(len(labels))].mean() - by_chance) / max(1 - by_chance, 1e-9))


def _incomparable(items: Ints, informative: Floats) -> bool:
    return bool((np.bincount(items)[items] > 1).mean() < 0.5 and informative.mean() < _INFORMATIVE)
