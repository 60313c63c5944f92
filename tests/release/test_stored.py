"""What each released format stored opens whole. The folders in `stored` are never changed or written again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.crew import content, labels_of
from support.data import true_class
from support.stored import contents

from crewlabel import Project, load_model
from crewlabel.formats.archives import model_files
from crewlabel.project.exchange.predicting import predict
from crewlabel.project.folder import backups, storage
from crewlabel.project.folder.checking import check
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.invitations import identify
from crewlabel.store import versions

STORED = Path(__file__).with_name("stored")


@pytest.fixture(params=sorted(STORED.iterdir()), ids=lambda path: path.name)
def kept(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "kept")


def as_far_as(found, expected):
    """A later version may know more fields than were stored."""
    if isinstance(expected, dict):
        return {key: as_far_as(found[key], value) for key, value in expected.items()}
    if isinstance(expected, list) and len(found) == len(expected):
        return list(map(as_far_as, found, expected))
    return found


def assert_whole(project, kept):
    expected = json.loads((kept / "expected.json").read_text())
    assert as_far_as(contents(project), expected["contents"]) == expected["contents"]
    assert check(project).problems == []
    assert [name for name, token in expected["tokens"].items() if not identify(project, token)] == ["simulated-4"]

    labeler = identify(project, expected["tokens"]["simulated-0"])
    (lease,) = labeling.claim(project, labeler.id, 1).leases
    assert content(project, labeler.id, lease.key).startswith(b"\xff\xd8")
    assert labeling.submit(project, labeler.id, lease.name, {"tags": ["round"]}, seq=3).counted  # a former name
    labels = labels_of(project).query("question == 'label'")
    assert labels["label"].tolist() == labels["item"].map(true_class).tolist()
    assert check(project).problems == []


@pytest.mark.parametrize("backup", sorted(STORED.glob("*/given.zip")), ids=lambda path: path.parent.name)
def test_a_table_that_came_with_labels_still_goes_back(backup, tmp_path):
    with Project.restore(backup, tmp_path / "job") as project:
        project.export(tmp_path / "corrected.csv", "corrected")
    expected = json.loads(backup.with_name("expected.json").read_text())["corrected"]
    assert (tmp_path / "corrected.csv").read_text(encoding="utf-8") == expected


@pytest.mark.parametrize("backup", sorted(STORED.glob("*/at-work.zip")), ids=lambda path: path.parent.name)
def test_a_classifier_at_work_goes_on(backup, tmp_path, monkeypatch):
    monkeypatch.setenv("CREWLABEL_RECEIVERS", "desk=http://127.0.0.1:9/")
    expected = json.loads(backup.with_name("expected.json").read_text())["at_work"]
    with Project.restore(backup, tmp_path / "job") as project:
        said = project.published_model(1).predict(np.array(expected["features"]), accuracy=0.8)
        assert said.to_dict("list") == expected["said"]
        assert project.additions()["drift"].tolist() == [True]
        assert project.model_versions()["accuracy"].notna().all()
        assert len(project.changed_labels(expected["cursor"])[0]) < 60
        assert project.add_webhook("desk") == expected["secret"]
        assert len(project.predict_tokens()) == 1


def test_the_project_opens_whole(kept):
    with ProjectStorage(kept / "project") as project:
        assert_whole(project, kept)


@pytest.mark.slow
def test_the_backup_restores_whole(kept, tmp_path, database_url):
    backups.restore(kept / "backup.zip", tmp_path / "restored", database_url)
    shutil.rmtree(kept / "project")
    with ProjectStorage(tmp_path / "restored") as project:
        assert_whole(project, kept)


def test_the_models_say_what_they_said(kept):
    expected = json.loads((kept / "expected.json").read_text())["models"]
    assert sorted(expected) == sorted(path.name for path in kept.glob("*.npz")) != []
    for name, columns in expected.items():
        model = load_model(kept / name)
        if model.encoder:
            items = kept / ("pairs.csv" if name == "pairs.npz" else "project/uploads")
            found = predict([model], items, probabilities=True)[0].filter(like="p_")
        else:
            found = model.predict_proba(np.load(kept / "features.npy"))
        np.testing.assert_allclose(np.transpose(found), [columns[f"p_{each}"] for each in model.classes], atol=1e-3)


def test_todays_formats_are_kept():
    name = f"folder{storage.FORMAT}-database{versions.VERSION}-backup{backups.FORMAT}-model{model_files.FORMAT}"
    assert (STORED / name / "expected.json").exists(), f"Run: python scripts/keep_format.py {STORED / name}"
