import numpy as np
import pandas as pd
import pytest
from support.crowds import crowd_beside_machine, split_crowd

from crewlabel.project.next_step import next_step


def test_the_status_has_the_range_and_the_split_until_it_is_settled(create):
    votes, truth, _ = split_crowd()
    project = create(pd.DataFrame({"item": range(len(truth))}), [0, 1], None, cap=20)
    project.import_votes(votes)
    project.refit()
    (question,) = project.status().questions
    assert question.estimate.low < question.estimated_accuracy < question.estimate.high
    assert question.estimate.accuracy == pytest.approx(project.labels()["confidence"].mean(), abs=1e-3)
    assert {name: own.items for name, own in question.estimate.classes.items()} == question.labels
    assert sorted(question.split.labelers) == [f"p{number}" for number in range(5)]
    assert {person.status for person in project.status().labelers} == {"active"}

    project.decide({item: truth[int(item)] for item in question.split.items})
    assert (project.labels()["label"].astype(int) == truth).mean() > 0.9
    assert project.status().questions[0].split is None


def test_a_dispute_with_a_machine_is_the_next_step_and_leads_the_queue(create):
    votes, predictions, truth = crowd_beside_machine(machine_is_right=True)
    project = create(predictions[["item"]], [0, 1, 2], None)
    project.add_machine("gpt", predictions)
    project.import_votes(votes)
    project.refit()
    split = project.status().questions[0].split
    assert str(split).startswith("The crowd and a machine disagree. The votes lead to other labels than 'gpt' on 50")
    assert next_step(project.status()).action == "Label 10 disputed items"
    assert set(project.owner_queue(10, goal="mend")) == set(split.items)

    project.decide({item: truth[int(item)] for item in split.items})
    assert (project.labels()["label"].astype(int) == truth).all()
    assert project.status().questions[0].split is None


def test_picked_decisions_do_not_narrow_the_range(create):
    votes, truth, hard = split_crowd()
    project = create(pd.DataFrame({"item": range(len(truth))}), [0, 1], None, cap=20)
    project.import_votes(votes[votes["labeler"].isin(["p5", "p6"])])
    widths = []
    for picked in (True, False):
        project.decide({item: truth[item] for item in np.flatnonzero(~hard)[:120]}, picked=picked)
        project.refit()
        found = project.status().questions[0].estimate
        widths.append(found.high - found.low)
    assert widths[0] > widths[1]


def test_the_range_allows_for_corrections_until_the_owner_says_that_they_are_a_sample(create):
    votes, truth, hard = split_crowd()
    project = create(pd.DataFrame({"item": range(len(truth))}), [0, 1], None, cap=20)
    project.import_votes(votes[votes["labeler"].isin(["p5", "p6"])])
    own = {item: truth[item] for item in [*np.flatnonzero(hard)[:30], *np.flatnonzero(~hard)[:30]]}
    highs = []
    for sampled in (False, True):
        project.decide(own, sampled=sampled)
        project.refit()
        highs.append(project.status().questions[0].estimate.high)
    assert highs[0] > highs[1] + 0.02
