"""Finding the labelers whose own votes follow the features, without any help from the other labelers' votes."""

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask, Rows
from crewlabel.models.votes import Votes

_MOST_LABELERS, _FEWEST_VOTES, _MOST_VOTES = 30, 10, 200  # each labeler's test is quadratic in their votes
_SIGNIFICANT = 4.0  # standard errors; high, since many labelers are tested


def attentive_minority(coordinates: Rows, votes: Votes) -> Mask:
    """Return a mask of the votes of labelers who follow the features, if most votes come from others who do not."""
    counts = np.bincount(votes.labeler)
    busy = np.argsort(-counts, kind="stable")[:_MOST_LABELERS]
    busy = busy[counts[busy] >= _FEWEST_VOTES]
    own = (np.flatnonzero(votes.labeler == labeler)[:_MOST_VOTES] for labeler in busy)
    scores = np.array([_alignment(coordinates[votes.item[each]], votes.label[each]) for each in own])
    is_minority = 2 * counts[busy[scores < _SIGNIFICANT / 2]].sum() >= len(votes)
    return np.isin(votes.labeler, busy[(scores > _SIGNIFICANT) & is_minority])


def _alignment(rows: Floats, labels: Ints) -> float:
    """Return by how many standard errors the items with one answer are more alike than the others."""
    answers = (labels[:, None] == np.unique(labels)).astype(np.float32)
    alike, same = (centred @ centred.T for centred in (rows - rows.mean(axis=0), answers - answers.mean(axis=0)))
    products = (alike * same)[np.triu_indices(len(rows), 1)]
    return float(products.sum() / (np.sqrt(products @ products) + 1e-12))
