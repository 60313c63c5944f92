"""How far an uncontested vote for a rare class can be trusted, by what the votes themselves show.

EM has to blame somebody when a vote differs from what is predicted without it. It blames the labeler as readily for
naming a rare class as for a real mistake, since it expects more mistakes than the class has items. Here the blame is
measured instead.

All rates are of disagreement, as a share of what chance alone would give, so the size of a class does not enter.
"""

import numpy as np
import scipy  # which loads its slower parts on first use

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.votes import Votes

_RARE = (0.5, 0.8)  # of an even share of the votes: a class is rare below the first, and not at all above the second
_USUAL_NOISE = 0.25  # the share of their votes that people are taken to guess, unless the votes show otherwise
_PRIOR_STRENGTH = 5.0  # in disagreements by chance
_SUREST = 1 / 3  # the share of the predictions whose disagreements are all put down to the labelers
_SIGNIFICANT = 2.5  # standard errors by which a labeler must guess more than the crowd to count as doing so


def with_uncontested_votes(chances: Floats, votes: Votes, held_out: Floats) -> Floats:
    """Return the probabilities, changed in place so that no uncontested answer is doubted only for being rare.

    `held_out`, (classes, votes), is predicted without each vote.
    """
    n_classes = len(held_out)
    shares = (np.bincount(votes.label, minlength=n_classes) + 1 / n_classes) / (len(votes) + 1)
    rarity = _rarity(shares)[votes.label]
    _, answer, counts = np.unique(votes.item * n_classes + votes.label, return_inverse=True, return_counts=True)
    agreeing = counts[answer]
    chosen = (agreeing == np.bincount(votes.item)[votes.item]) & (rarity > 0)
    if not chosen.any():
        return chances
    rows, labels = votes.item[chosen], votes.label[chosen]
    fitted = chances[rows, labels]
    rise = np.zeros(len(chances))  # of an item with several votes, by the most trusted
    np.maximum.at(rise, rows, rarity[chosen] * (_chance_right(votes, held_out, shares, agreeing)[chosen] - fitted))
    chances[rows] *= (1 - rise[rows] / (1 - fitted))[:, None]
    chances[rows, labels] = fitted + rise[rows]
    return chances


def _rarity(shares: Floats) -> Floats:
    """Return how far each class counts as rare, from 0 to 1, by its share of the votes."""
    return np.interp(len(shares) * shares, _RARE, (1, 0))


def _chance_right(votes: Votes, held_out: Floats, shares: Floats, agreeing: Ints) -> Floats:
    """Return each vote's chance to be right. `agreeing` counts the votes for its answer on its item."""
    predicted = held_out.argmax(axis=0)
    differs, by_chance = votes.label != predicted, 1 - shares[predicted]

    # How often votes differ from predictions that are this sure. That is the labelers' noise and the predictions'.
    doubt = np.log((1 - held_out.max(axis=0) + 1e-6) / by_chance)
    _, level = np.unique(doubt.round(1), return_inverse=True)
    # Naming a rare class by mistake is not like overlooking it, so predictions of rare classes do not count.
    counts = np.maximum(1 - _rarity(shares)[predicted], 1e-6)
    weights = np.bincount(level, counts * by_chance)
    steps = scipy.optimize.isotonic_regression(np.bincount(level, counts * differs) / weights, weights=weights)
    rates = steps.x
    surest = np.clip(_SUREST * weights.sum() - np.cumsum(weights) + weights, 0, weights)
    between = _noise_between_people(votes, shares, agreeing)
    noise = min(between, float(surest @ rates + between) / (surest.sum() + 1))

    own = np.minimum(noise + _further_noise(votes.labeler, differs, by_chance, rates[level]), 1)[votes.labeler]
    # A prediction that has been put to the test only a few times is not much better than chance.
    proven = np.repeat(steps.weights / (steps.weights + _PRIOR_STRENGTH), np.diff(steps.blocks))
    misleading = np.where(differs, (1 - proven * np.clip((1 - rates) / (1 - noise), 0, 1))[level], 1)
    return np.asarray((1 - own) * misleading / ((1 - own) * misleading + own))


def _further_noise(labeler: Ints, differs: Mask, by_chance: Floats, rates: Floats) -> Floats:
    """Return the share of their votes that each labeler is shown to guess, beyond the crowd's share.

    A prediction that is no better than chance shows only who names a class more often than the others. With a very rare
    class that says nothing, since one labeler may well have met all its items.
    """
    room = np.maximum(1 - rates, np.minimum(2 * by_chance, 1) ** 2)
    excess = np.bincount(labeler, room * (differs - rates * by_chance))
    if_guessing = np.bincount(labeler, room**2 * by_chance)
    error = np.sqrt(np.bincount(labeler, room**2 * (differs - rates * by_chance) ** 2))
    return np.asarray(np.maximum(excess - _SIGNIFICANT * error, 0) / (if_guessing + 1))


def _noise_between_people(votes: Votes, shares: Floats, agreeing: Ints) -> float:
    """Return the share of guesses that would explain how often two votes on one item differ."""
    others = np.bincount(votes.item)[votes.item] - 1
    differing = ((others - (agreeing - 1)) / np.maximum(others, 1)).sum()
    by_chance = (others > 0) @ (1 - shares[votes.label])
    agreement = (by_chance - differing + _PRIOR_STRENGTH * (1 - _USUAL_NOISE) ** 2) / (by_chance + _PRIOR_STRENGTH)
    return 1 - float(np.sqrt(max(agreement, 1e-6)))
