"""Reading only what has changed gives what reading everything gives."""

import time

import numpy as np
import pandas as pd
import pytest
from support.crew import decide, join, let_leases_expire, sign_up, vote_rightly
from support.data import CLASSES

from crewlabel.project.folder.creating import QuestionPlan
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.pausing import pause, resume
from crewlabel.store import changes, voting
from crewlabel.worker.state import read_state, state_after


def followed(project, earlier):
    """The state from the changes since `earlier`, once it has proved equal to a whole read."""
    state, whole = state_after(project, earlier), read_state(project)
    assert (state.revision, state.labelers, state.ledger.mark) == (whole.revision, whole.labelers, whole.ledger.mark)
    for own, other in zip(state.ledger.votes, whole.ledger.votes, strict=True):
        pd.testing.assert_frame_equal(own, other)
    pd.testing.assert_frame_equal(*(own.ledger.leases.set_index("lease").sort_index() for own in (state, whole)))
    return state


def test_after_any_work_of_the_crowd(make_project):
    project = make_project(20, cap=2, questions=[QuestionPlan("tags", ["a", "b"], kind="multi_label")])
    names, rng = ["ann", "bob", "cy"], np.random.default_rng(0)
    crowd, held, state = join(project, *names), [], read_state(project)
    for step in range(120):
        who, chance = int(rng.integers(3)), rng.random()
        if chance < 0.3 or not held:
            held += [(crowd[who], lease.name) for lease in labeling.claim(project, crowd[who], 3).leases]
        elif chance < 0.85:  # votes, corrections, undos and skips, some of them late or overtaken
            vote = {"label": CLASSES[who], "tags": ["a", "b"][:who]} if chance < 0.7 else {}
            skip = "unsure" if chance > 0.8 else None
            labeling.submit(project, *held[rng.integers(len(held))], vote, int(rng.integers(1, 5)), skip)
        elif chance < 0.9:
            let_leases_expire(project)
        else:
            (pause if chance < 0.94 else resume)(project, [names[who]])
        if step % 3 == 0:
            state = followed(project, state)
    assert {"voted", "skipped", "open"} <= set(state.ledger.leases["state"])


def test_new_votes_are_read_without_their_labelers_old_ones(make_project, monkeypatch):
    project = make_project()
    (ann,) = join(project, "ann")
    vote_rightly(project, ann, 10)
    state = read_state(project)
    vote_rightly(project, ann, 2)
    with project.database.reading() as tx:
        changed = changes.between(tx, state.ledger.mark, changes.mark(tx))
    assert (len(changed.leases), changed.labelers) == (2, [])
    monkeypatch.setattr(changes, "_MOST_ENTRIES", 1)
    assert followed(project, state).n_votes == 12


@pytest.mark.parametrize("with_overtaken_entry", [False, True])
def test_a_vote_that_commits_after_one_with_a_higher_id_is_not_missed(project_maker, postgres, with_overtaken_entry):
    project = project_maker(database=postgres.new_database())
    ann, bob = join(project, "ann", "bob")
    (lease,), state = labeling.claim(project, ann, 1).leases, read_state(project)
    with ProjectStorage(project.folder) as other, other.database.writing() as tx:
        voting.submit(tx, voting.lock(tx, ann, lease.name), voting.Submission(2, [[0, 1]]), time.time(), 0)
        vote_rightly(project, bob, 1)
        state = followed(project, state)
    if with_overtaken_entry:  # a new entry that raises no revision must not be taken for the missing one
        (second,) = labeling.claim(project, ann, 1).leases
        labeling.submit(project, ann, second.name, {"label": "cat"}, seq=5)
        labeling.submit(project, ann, second.name, {"label": "dog"}, seq=4)
    assert len(followed(project, state).ledger.votes[0]) == 2 + with_overtaken_entry


def test_a_sign_up_is_followed_but_does_not_hide_another_change(project_maker):
    project = project_maker()
    sign_up(project, "first")
    state = read_state(project)
    vote_rightly(project, sign_up(project, "second"), 2)
    state = followed(project, state)
    assert state.present.tolist() == [True, True]
    sign_up(project, "third")
    decide(project, ["i000"], {"label": "cat"})
    assert state_after(project, state) is None
