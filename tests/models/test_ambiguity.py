"""Items that lead most of a simulated crowd to one answer, whatever their class."""

import numpy as np
from support.crowds import votes_of

from crewlabel import aggregate
from crewlabel.models.pooled import calibration


def test_items_on_which_people_only_lean_one_way_do_not_all_go_to_that_class(monkeypatch):
    rng = np.random.default_rng(0)
    truth, is_ambiguous = (rng.random(600) < 0.5).astype(int), rng.random(600) < 0.4
    leans = is_ambiguous[:, None] & (rng.random((600, 30)) < 0.7)
    answers = np.where(leans, rng.random(leans.shape) < 0.85, truth[:, None] ^ (rng.random(leans.shape) < 0.05))

    def right():
        return (aggregate(votes_of(answers.astype(int))).labels["label"] == truth).mean()

    allowing = right()
    monkeypatch.setattr(calibration, "with_ambiguous_items", lambda chances, *_: chances)
    assert allowing > right() + 0.03
