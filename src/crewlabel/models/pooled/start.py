"""The votes that the first regression learns from.

If most votes are noise, they hide that the features work, and EM then believes whoever agrees by chance. Each labeler's
own votes show who follows the features, without any help from the others.
"""

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.votes import Votes

_MOST_LABELERS, _FEWEST_VOTES, _MOST_VOTES = 30, 10, 100  # each labeler's test is quadratic in their votes
_SIGNIFICANT = 4.0  # standard errors; high, since many labelers are tested


def first_votes(rows: Floats, votes: Votes) -> Mask | None:
    """Return a mask of the votes of those who follow the features, or None unless half are by others who do not.

    `rows` are the items' coordinates.
    """
    counts = np.bincount(votes.labeler)
    busy = np.argsort(-counts, kind="stable")[:_MOST_LABELERS]
    busy = busy[counts[busy] >= _FEWEST_VOTES]
    own = (np.flatnonzero(votes.labeler == each)[:: counts[each] // (_MOST_VOTES + 1) + 1] for each in busy)
    scores = np.array([_alignment(rows[votes.item[each]], votes.label[each]) for each in own])
    following = busy[scores > _SIGNIFICANT]
    if len(following) and 2 * counts[busy[scores < _SIGNIFICANT / 2]].sum() >= len(votes):
        return np.isin(votes.labeler, following)
    return None


def _alignment(rows: Floats, labels: Ints) -> float:
    """Return by how many standard errors the items with one answer are more alike than the others."""
    answers = (labels[:, None] == np.unique(labels)).astype(np.float32)
    alike, same = (centred @ centred.T for centred in (rows - rows.mean(axis=0), answers - answers.mean(axis=0)))
    products = np.triu(alike * same, 1).ravel()
    return float(products.sum() / (np.sqrt(products @ products) + 1e-12))
