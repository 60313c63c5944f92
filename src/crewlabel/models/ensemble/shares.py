"""Shares: which m labelers hold each item.

Every labeler draws a seeded number for every item, and the m highest draws hold it. So shares follow from
the seed and the list of labelers alone, and joining or leaving moves no item between two other people.
"""

import numpy as np

from crewlabel.models.arrays import Ints
from crewlabel.models.votes import Votes


def deal(n_items: int, labelers: Ints, overlap: int, seed: int) -> Ints:
    """Return the labelers who hold each item, highest draw first, shape (items, min(overlap, labelers))."""
    width = min(overlap, len(labelers))
    holders = np.zeros((n_items, width), dtype=np.intp)
    draws = np.full((n_items, width), -1.0)
    rows = np.arange(n_items)
    for labeler in labelers:
        draw = np.random.default_rng([seed, int(labeler)]).random(n_items)
        weakest = draws.argmin(axis=1)
        wins = draw > draws[rows, weakest]
        holders[wins, weakest[wins]] = labeler
        draws[wins, weakest[wins]] = draw[wins]
    return np.take_along_axis(holders, np.argsort(-draws, axis=1), axis=1)


def assign_shares(dealt: Ints, votes: Votes, overlap: int, n_labelers: int) -> list[Ints]:
    """Return each labeler's share as ascending rows.

    Whoever voted on an item holds it, and the `dealt` holders fill its remaining places.
    """
    n_items = len(dealt)
    waiting = np.ones(dealt.shape, dtype=bool)
    vote, holder = np.nonzero(dealt[votes.item] == votes.labeler[:, None])
    waiting[votes.item[vote], holder] = False
    places = overlap - np.bincount(votes.item, minlength=n_items)
    offered = (dealt * n_items + np.arange(n_items)[:, None])[waiting & (waiting.cumsum(axis=1) <= places[:, None])]
    # The voted and the offered pairs are disjoint, and a union takes far longer than a sort.
    pairs = np.sort(np.concatenate([np.unique(votes.labeler * n_items + votes.item), offered]))
    ends = np.searchsorted(pairs, np.arange(n_labelers + 1) * n_items)
    return [pairs[ends[i] : ends[i + 1]] % n_items for i in range(n_labelers)]
