"""Keeping the labels of a question in step with those of the earlier question on which its condition rests."""

import numpy as np

from crewlabel.models.arrays import Floats, Mask
from crewlabel.project.snapshots.labels import Labels
from crewlabel.store.questions import ClassRole, Question
from crewlabel.worker.answers import with_implied_votes
from crewlabel.worker.copies import pooled_votes
from crewlabel.worker.state import State


def is_asked(question: Question, earlier: Labels) -> Mask:
    """Return a mask of the items whose `earlier` label meets the question's condition."""
    assert question.only_if is not None
    asked = np.zeros(len(earlier.items), dtype=bool)
    for number in question.only_if.numbers:
        asked |= earlier.has(number)
    return asked


def ruled_out(state: State, question: Question) -> Mask:
    """Return a mask of the encoded items on which people have given only earlier answers that fail the condition."""
    assert question.only_if is not None
    earlier = state.questions[question.only_if.question]
    own, before = (pooled_votes(state.ledger.votes[each.id], state.original) for each in (question, earlier))
    implied = with_implied_votes(question, own.iloc[:0], earlier, before)
    meets = before[~before["lease"].isin(implied["lease"])]
    mask = np.zeros(len(state.kept), dtype=bool)
    mask[np.setdiff1d(implied["item"], meets["item"]).astype(np.intp)] = True
    for item, decision in state.decided[earlier.id].items():
        mask[item] = question.is_ruled_out(earlier, decision.ids)
    return mask[state.encoded]


def following(question: Question, chances: Floats, earlier: Labels) -> Floats:
    """Return a question's probabilities given the `earlier` labels. They are changed in place."""
    asked, number = is_asked(question, earlier), question.number_with(ClassRole.NOT_APPLICABLE)
    chances[earlier.known & ~asked] = 0
    if number is not None:
        chances[earlier.known & ~asked, number] = 1
        chances[asked] += 1e-12  # or nothing might be left
        chances[asked, number] = 0
        chances[asked] /= chances[asked].sum(axis=1, keepdims=True)
    return chances
