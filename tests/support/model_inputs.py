"""Votes and the owner's labels as the models take them, written by hand."""

import numpy as np

from crewlabel.models.votes import Gold, Votes


def votes_of(triples):
    """Return the votes for these (item, labeler, label) triples."""
    return Votes(*np.array(list(triples), dtype=np.intp).reshape(-1, 3).T)


def gold_of(labels):
    """Return the gold labels for a mapping from row to class number."""
    return Gold(np.fromiter(labels, np.intp), np.fromiter(labels.values(), np.intp))
