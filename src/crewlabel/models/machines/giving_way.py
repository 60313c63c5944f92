"""The items on which machines give way to a fit without them, since people know better."""

from collections.abc import Callable

import numpy as np

from crewlabel.models.arrays import Floats
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.votes import Gold, Votes

MANY_VOTES = 5  # on one item, from which the owner's machines have no say in its label


def with_peoples_labels(
    chances: Floats,
    without: Callable[[], Floats],
    machines: MachinePrior,
    votes: Votes,
    gold: Gold,
    *,
    has_features: bool,
) -> Floats:
    """Return the probabilities, with those of a fit `without` the machines on two kinds of items.

    Some have many votes, which a fit with machines would explain away as the crowd's confusion. The others are in a
    class that only people name, and that machines take for another. Only features can find such items without a vote.
    """
    n_votes = np.bincount(votes.item, minlength=len(chances))
    is_theirs = (n_votes >= MANY_VOTES) & bool(machines.of_owner())
    only_people_name = np.intersect1d(np.flatnonzero(machines.unnamed()), np.union1d(votes.label, gold.label))
    if not (is_theirs.any() or len(only_people_name)):
        return chances
    own = without()
    is_theirs |= (has_features | (n_votes > 0)) & np.isin(own.argmax(axis=1), only_people_name)
    return np.where(is_theirs[:, None], own, chances)
