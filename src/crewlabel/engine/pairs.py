"""Turning answers about pairs into the order in which they are fitted, which `models/orientation.py` explains."""

from dataclasses import replace

import numpy as np

from crewlabel.engine.question import Decisions, Question
from crewlabel.engine.subproblems import Features
from crewlabel.models.arrays import Ints, blocks
from crewlabel.models.orientation import AS_GIVEN, TURNED, is_marked, orientation_of
from crewlabel.questions.base import Answers

_TRIED = 20  # items, by whose features those of pairs are told


def read_orientation(features: Features | None, ready: Ints, n_items: int) -> Ints | None:
    """Return each item's orientation, or None unless the features are those of pairs. `ready` lists those with any."""
    if features is None or not len(ready) or not is_marked(features(ready[:_TRIED])[:][:, 0]):
        return None
    found, rows = np.full(n_items, AS_GIVEN, np.int8), features(ready)
    for part in blocks(*rows.shape):
        found[ready[part]] = orientation_of(rows[part][:, 0])
    return found


def turned_votes(question: Question, votes: Answers, orientation: Ints) -> Answers:
    """Return the votes as they would be if every pair were in its fitted order."""
    is_turned, label = orientation[votes.item] == TURNED, votes.label.copy()
    for id_, other in question.mirrored_ids.items():
        label[is_turned & (votes.label == id_)] = other
    return replace(votes, label=label, order=None if votes.order is None else np.where(is_turned, -1, 1) * votes.order)


def turned_decisions(question: Question, decided: Decisions, orientation: Ints) -> Decisions:
    """Return the owner's labels as they would be if every pair were in its fitted order."""
    return {
        item: own._replace(ids=question.mirrored(own.ids)) if orientation[item] == TURNED else own
        for item, own in decided.items()
    }
