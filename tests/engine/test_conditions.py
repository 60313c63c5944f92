"""A chain of conditions: `coat` is asked only of collies, and `breed` only of dogs."""

import pandas as pd
from support.data import blobs

from crewlabel import Learner


def test_a_machine_says_nothing_where_the_start_of_a_chain_rules_its_question_out():
    learner = Learner(
        blobs(60)[0][:, :0],
        ["cat", "dog"],
        questions={"breed": ["pug", "collie"], "coat": ["rough", "smooth"]},
        only_if={"breed": {"label": "dog"}, "coat": {"breed": "collie"}},
        careless="off",
    )
    learner.add_machine("model", pd.DataFrame({"item": range(60), "label": ["rough", "smooth"] * 30}), "coat")
    for row in range(30):
        learner.tell("ann", row, {"label": "cat"})
    learner.decide(0, "dog", "label")
    learner.tell("bob", 1, {"label": "dog", "breed": "collie"})
    fit = learner._current()
    assert fit.job.ruled_out(2).nonzero()[0].tolist() == list(range(2, 30))
    assert not fit.fits[2][0].machines.versions[:, 2:30].any()
    assert fit.fits[2][0].machines.versions[:, 30:].any(axis=(0, 2)).all()
