import shutil

import pytest
from sqlalchemy import text
from support.crew import add_items, join, labels_of, vote_rightly
from support.data import true_class

from crewlabel.project.folder.checking import check
from crewlabel.project.status import read_status, worker_lag
from crewlabel.worker.publishing import publish
from crewlabel.worker.refit import Refitter
from crewlabel.worker.state import read_state


@pytest.fixture
def project(make_project):
    project = make_project()
    vote_rightly(project, *join(project, "ann"), 20)
    return project


def test_export_refits_only_when_the_snapshot_is_behind(project):
    assert not read_status(project).up_to_date
    labels = labels_of(project)
    assert (labels["label"] == labels["item"].map(true_class)).mean() > 0.9
    files = list((project.folder / "snapshots").iterdir())
    assert labels_of(project).equals(labels)
    assert list((project.folder / "snapshots").iterdir()) == files
    vote_rightly(project, 0, 1)
    assert labels_of(project)["votes"].sum() == 21
    assert len(list((project.folder / "snapshots").iterdir())) == 1


def test_the_workers_lag_grows_with_each_vote_and_ends_with_a_refit(project):
    assert worker_lag(project) >= 20
    labels_of(project)
    assert worker_lag(project) == 0
    vote_rightly(project, 0, 3)
    assert worker_lag(project) == 3


def test_a_stale_refit_cannot_replace_a_newer_snapshot(project):
    stale = read_state(project)
    vote_rightly(project, 0, 5)
    labels_of(project)
    newer = read_status(project)
    publish(project, Refitter(project).fit_to(stale))
    assert read_status(project) == newer
    assert check(project).notes == []


def test_a_damaged_snapshot_is_made_again(project):
    labels = labels_of(project)
    (file,) = (project.folder / "snapshots").iterdir()
    file.write_bytes(file.read_bytes()[:200])
    assert "snapshot cannot be read" in check(project).notes[0]
    assert labels_of(project).equals(labels)
    assert check(project).notes == []


def test_lost_features_are_noticed_and_can_be_put_back(project, tmp_path):
    labels = labels_of(project)
    shutil.rmtree(project.folder / "features")
    assert "features of 'i000'" in check(project).problems[0]
    add_items(project, tmp_path / "input0/items.csv", tmp_path / "input0/features.npy")
    assert labels_of(project).equals(labels)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("DELETE FROM votes WHERE lease = 1", "differ from their history"),
        ("UPDATE votes SET label = 0", "differ from their history"),
        ("UPDATE items SET taken = 4 WHERE id = 3", "'i003' do not have as many"),
        ("UPDATE project SET taken = 7", "counts 7 votes and open leases, but there are 20"),
    ],
)
def test_check_finds_damage(project, damage, message):
    assert check(project).problems == []
    with project.database.writing() as tx:
        tx.execute(text(damage))
    (problem,) = check(project).problems
    assert message in problem
