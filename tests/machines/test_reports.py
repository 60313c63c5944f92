"""A machine is judged by people's answers, and only on the items that it had to answer. The labelers are simulated."""

import numpy as np
import pandas as pd
import pytest
from support.data import blobs

from crewlabel import Learner, Project, aggregate

N = 900


def wrong_in(share, labels, rng):
    return np.where(rng.random(len(labels)) < share, (labels + rng.integers(1, 3, len(labels))) % 3, labels)


def answers(labels, **columns):
    return pd.DataFrame({"item": range(len(labels)), "label": labels, **columns})


def test_a_machine_does_not_vouch_for_itself_beside_one_labeler():
    reports = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        truth = rng.integers(3, size=N)
        own = wrong_in(0.3, truth, rng)
        votes = answers(wrong_in(0.05, truth, rng), labeler="ann").sample(150, random_state=seed)
        reports.append(aggregate(votes, predictions=answers(own)).machines().assign(true=(own == truth).mean()))
    found = pd.concat(reports)
    assert found["true"].between(found["accuracy_low"], found["accuracy_high"]).sum() >= 9
    assert abs((found["accuracy"] - found["true"]).mean()) < 0.04


def test_the_doubtful_items_that_people_are_asked_about_do_not_make_it_look_worse():
    rng = np.random.default_rng(0)
    truth, confidence = rng.integers(3, size=N), rng.choice([0.5, 0.95], N, p=[0.25, 0.75])
    own = wrong_in(1 - confidence, truth, rng)
    learner = Learner(np.zeros((N, 0)), range(3), ["ann"])
    learner.add_machine("own", answers(own, confidence=confidence))
    asked = [learner.ask("ann") for _ in range(150)]
    for row in asked:
        learner.tell("ann", row, truth[row])
    (report,) = learner.machines().itertuples()
    assert (own == truth)[asked].mean() < report.accuracy_low < (own == truth).mean() < report.accuracy_high


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "job", pd.DataFrame({"item": range(300)}), list("012"), blobs(300)[0]) as project:
        yield project


def test_the_owners_labels_narrow_the_range_unless_they_may_be_corrections(project):
    truth = blobs(300)[1]
    own = wrong_in(0.2, truth, np.random.default_rng(0))
    project.add_machine("own", answers(own))
    corrections = {str(row): str(truth[row]) for row in np.flatnonzero(own != truth)}
    project.decide(corrections)
    (report,) = project.machines().itertuples()
    assert pd.isna(report.flaw)
    assert pd.isna(report.accuracy) or report.accuracy_high >= (own == truth).mean() - 1e-6
    project.decide({str(row): str(label) for row, label in enumerate(truth)}, sampled=True)
    (report,) = project.machines().itertuples()
    assert [report.accuracy_low, report.accuracy_high] == pytest.approx([(own == truth).mean()] * 2, abs=0.01)


@pytest.mark.parametrize("kind", ["single_choice", "multi_label"])
def test_a_question_with_a_condition_judges_the_machine_only_where_it_is_asked(project, kind):
    truth, size = blobs(300)[1], np.random.default_rng(0).choice(["small", "big"], 300)

    def right():
        return (project.labels(question="size")["label"].map("".join) == size)[truth == 1].mean()

    project.add_question("size", ["small", "big"], kind, only_if={"label": "1"})
    project.add_machine("own", answers(size, question="size"))
    project.import_votes(answers(truth, labeler="ann", question="label"))
    (report,) = project.machines().itertuples()
    assert (report.items, report.checked) == ((truth == 1).sum(), 0)
    assert pd.isna(report.flaw)
    assert pd.isna(report.accuracy)
    assert right() > 0.95

    project.import_votes(answers(size, labeler="ann", question="size")[truth == 1][:40])
    (report,) = project.machines().itertuples()
    assert (report.checked, pd.isna(report.flaw)) == (40, True)
    assert report.accuracy > 0.9
    assert right() > 0.95
