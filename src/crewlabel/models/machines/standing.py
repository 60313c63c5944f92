"""Where the machines' answers stand against the crowd's, until the owner has said who is right.

A fit learns a crowd's bias as if it were the truth. A crowd that is biased and one that corrects a biased machine cast
the same votes: on the disputed items, about two in three side with the other people. Only a crowd that agrees with
itself clearly more than that has shown the machines to be wrong.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.disputes import FEWEST_DISPUTED, LEAST_SHARE_DISPUTED, MOST_LOG_ODDS, Dispute
from crewlabel.models.machines.giving_way import MANY_VOTES
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.pooled.model import PooledModel
from crewlabel.models.votes import Gold, Votes

_CLEAR_SIDING, _BY_CHANCE = 0.75, 0.05  # a share of the votes on disputed items, and the level of the test against it
_MOST_BIAS = 0.25  # of the machines' items: a crowd's bias hardly explains a larger dispute
_CLEAR_LEAN = 0.5  # the log odds from which the votes on similar items speak against a machine


class Standing(NamedTuple):
    """A `dispute` between the machines and the crowd, and the `labels` of the pool until it is settled."""

    dispute: Dispute
    labels: Ints
    is_pattern: bool  # whether so many votes are in it that the owner should be asked


def standing_of(
    machines: MachinePrior, model: PooledModel, chances: Floats, votes: Votes, gold: Gold
) -> Standing | None:
    """Return where the owner's machines differ from the labels of `chances`, which lack the owner's own.

    Return None without such machines, without votes, and once the crowd has proved right.
    """
    if not (len(votes) and machines.of_owner()):
        return None
    answers, labels = machines.owners_answers(), chances.argmax(axis=1)
    is_named = np.isin(np.arange(chances.shape[1]), answers)  # of any other class, only people know
    theirs, others = answers[votes.item], model.weighing.held_out().argmax(axis=0)
    is_contested = (theirs >= 0) & (theirs != others) & is_named[others]
    for_people, for_machines = (int((is_contested & (votes.label == side)).sum()) for side in (others, theirs))

    def people_exceed(share: float) -> bool:
        return bool(bdtr(for_machines, for_people + for_machines, 1 - share) < _BY_CHANCE)

    if people_exceed(_CLEAR_SIDING):
        return None

    # The owner's labels may bring the fit round to the machines. Their items stay disputed if a vote says otherwise.
    crowds = labels.copy()
    stays = (votes.label != theirs) & (labels[votes.item] == theirs) & np.isin(votes.item, gold.item)
    crowds[votes.item[stays]] = votes.label[stays]
    # In an order that no refit changes, and at random, so that the first few stand for all.
    order = np.random.default_rng(0).permutation(len(labels))
    items = order[((answers >= 0) & (answers != crowds) & is_named[crowds])[order]]
    n_votes = np.bincount(votes.item, minlength=len(labels))
    lead = np.bincount(votes.item, 1.0 * (votes.label == labels[votes.item]) - (votes.label == theirs), len(labels))

    def is_below(log_odds: float, by: Floats) -> Mask:
        return np.asarray(by[items, labels[items]] < np.exp(log_odds) * by[items, answers[items]])

    dispute = Dispute(np.zeros(0, np.intp), items, answers[items], crowds[items])
    share = len(items) / max((answers >= 0).sum(), 1)
    is_close = is_below(MOST_LOG_ODDS, chances) & is_below(_CLEAR_LEAN, model.held_out()) & (share <= _MOST_BIAS)
    if not people_exceed(0.5) and len(dispute.to_settle(gold)):  # nothing shows yet that they know other items better
        is_close |= n_votes[items] == 0
    held = items[is_close & (lead[items] <= 1) & (n_votes[items] < MANY_VOTES)]
    labels[held] = answers[held]
    return Standing(dispute, labels, bool(share >= LEAST_SHARE_DISPUTED and (lead[items] > 0).sum() >= FEWEST_DISPUTED))
