"""The second stage, which corrects a fit by the owner's labels."""

import numpy as np

from crewlabel.models.pooled.correction import FirstStage, corrected
from crewlabel.models.votes import Gold, Votes

ITEMS = np.arange(600)
VOTES = Votes(ITEMS, ITEMS % 3, ITEMS // 3 % 2)
FITTED = 0.15 + 0.7 * np.eye(2)[VOTES.label]


def corrected_by(truth, count):
    first = FirstStage(FITTED, np.zeros((600, 2)), VOTES, np.ones(600), None)
    return corrected(first, Gold(ITEMS[:count], truth[:count]))


def test_one_label_changes_little_and_many_set_the_confidence():
    truth = VOTES.label ^ (np.random.default_rng(0).random(600) < 0.35)
    assert np.abs(corrected_by(truth, 1) - FITTED).max() < 0.05
    assert abs(corrected_by(truth, 300).max(axis=1).mean() - (truth == VOTES.label)[:300].mean()) < 0.03


def test_the_owners_labels_find_the_labeler_whom_the_fit_wrongly_believes():
    truth = VOTES.label ^ (VOTES.labeler == 0)
    assert (corrected_by(truth, 60).argmax(axis=1) == truth).all()
