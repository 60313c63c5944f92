"""Choosing, comparing and changing a project's encoder."""

import threading
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.crew import eventually
from support.data import texts, true_class
from support.item_samples import SAMPLES
from support.servers import serving_on_demand
from support.texts import CLASSES, right_votes, texts_in
from typer.testing import CliRunner

from crewlabel import Project
from crewlabel.cli import app
from crewlabel.encoders import declared, load_encoder, minilm
from crewlabel.errors import InputError
from crewlabel.project.encoding.changing import start_reencoding, store_encoder
from crewlabel.project.folder import backups
from crewlabel.web.server import serving
from crewlabel.worker.comparing import left_out_predictions
from crewlabel.worker.encoding import encode_waiting

ENGLISH, ARABIC = texts_in("english"), texts_in("arabic")
ROWS = np.arange(len(ENGLISH))


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "job", ENGLISH, CLASSES) as made:
        made.import_votes(right_votes(ENGLISH))
        made.refit()
        yield made


def reencode(project, **changes):
    with project.storage.database.writing() as tx:
        store_encoder(project.storage, tx, replace(project.storage.setup.encoder, **changes), grows=False, anew=True)


@pytest.mark.slow
def test_other_languages_are_labelled_by_the_class_names_and_predicted(tmp_path):
    with Project.create(tmp_path / "job", ARABIC, CLASSES) as project:
        assert project.encoder().name == "multilingual"
        assert (project.labels()["label"] == right_votes(ARABIC)["label"]).mean() > 0.85
        project.import_votes(right_votes(ARABIC))
        assert (project.predict(ENGLISH)["label"] == right_votes(ENGLISH)["label"]).mean() > 0.85


@pytest.mark.slow
def test_a_running_server_compares_and_changes_the_encoder_and_keeps_the_votes(tmp_path):
    with (
        Project.create(tmp_path / "job", ARABIC, CLASSES, encoder="minilm") as local,
        serving(local.storage),
        Project.connect(local.owner_link()) as project,
    ):
        with pytest.raises(InputError, match="needs 20 items"):
            project.compare_encoders("multilingual")
        project.import_votes(right_votes(ARABIC))
        votes, before = project.votes(), project.model()
        scores = project.compare_encoders("multilingual")
        assert sorted(scores["encoder"]) == ["minilm", "multilingual"]
        assert scores["agreement"].is_monotonic_decreasing
        assert project.change_encoder("multilingual-large").width == 768
        assert (before.n_features_in_, project.model().n_features_in_) == (384, 768)
        pd.testing.assert_frame_equal(project.votes(), votes)
        assert project.check().problems == []
        eventually(lambda: not (tmp_path / "job/features/vectors.f32").exists())


def test_a_project_that_is_open_elsewhere_follows_the_change_and_a_backup_keeps_it(project, tmp_path):
    with Project.open(tmp_path / "job") as other:
        other.change_encoder("minilm")
        assert project.status().encoded == 30
        other.change_encoder("minilm", "int8")
    assert (project.encoder().precision, project.status().encoded) == ("int8", 0)
    assert project.labels()["label"].tolist() == right_votes(ENGLISH)["label"].tolist()
    project.backup(tmp_path / "backup.zip")
    with Project.restore(tmp_path / "backup.zip", tmp_path / "again") as again:
        expected = load_encoder("minilm", "int8").encode(ENGLISH["text"])
        np.testing.assert_array_equal(again.storage.vectors.read(ROWS), expected)


def test_a_change_in_the_middle_of_encoding_mixes_no_vectors(project):
    reencode(project)
    once = threading.Lock()
    encode_waiting(project.storage, lambda *_: once.acquire(blocking=False) and reencode(project, precision="int8"))
    expected = load_encoder("minilm", "int8").encode(ENGLISH["text"])
    np.testing.assert_array_equal(project.storage.vectors.read(ROWS), expected)
    assert [path.parent.name for path in project.storage.folder.rglob("vectors.f32")] == ["2"]


def test_a_change_that_is_rolled_back_or_refused_changes_nothing(project):
    with suppress(KeyError), project.storage.database.writing() as tx:
        start_reencoding(project.storage, tx)
        raise KeyError
    for name, message in [("dinov2", "takes photos"), ("bert", "no encoder 'bert'"), ("hf:", "names neither")]:
        with pytest.raises(InputError, match=message):
            project.change_encoder(name)
    assert project.status().encoded == 30


def test_an_older_project_keeps_its_revision_until_the_owner_chooses_again(project):
    reencode(project, revision=minilm.REVISION)
    assert project.model().encoder["revision"] == minilm.REVISION
    project.change_encoder("minilm")
    assert project.model().encoder["revision"] == minilm.WINDOWED


def test_features_of_ones_own_are_not_given_up(create):
    with pytest.raises(InputError, match="features of your own"):
        create(ENGLISH, CLASSES).change_encoder("minilm")


def test_a_project_without_features_can_get_an_encoder(tmp_path):
    with Project.create(tmp_path / "job", ENGLISH, CLASSES, encoder="none", on_warning=print) as project:
        project.import_votes(right_votes(ENGLISH)[::2])
        assert project.change_encoder("minilm").width == 384
        assert (project.labels()["label"] == right_votes(ENGLISH)["label"]).mean() > 0.9


def test_routes_and_uploaded_backups_reach_only_declared_models(project, tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    name = f"hf:{tmp_path / 'model'}"
    with serving_on_demand(project.storage), Project.connect(project.owner_link()) as remote:
        for call in (remote.change_encoder, remote.compare_encoders):
            with pytest.raises(InputError, match="This server offers"):
                call(name)
        monkeypatch.setenv(declared.VARIABLE, name)
        assert name in remote.encoder().choices
    reencode(project, name=name, revision="text@00")
    project.backup(tmp_path / "backup.zip")
    backups.restore(tmp_path / "backup.zip", tmp_path / "declared", readable=[])
    monkeypatch.delenv(declared.VARIABLE)
    with pytest.raises(InputError, match="may not load"):
        backups.restore(tmp_path / "backup.zip", tmp_path / "undeclared", readable=[])


def test_the_command_compares_and_changes(project):
    def run(*arguments):
        return CliRunner().invoke(app, [arguments[0], str(project.storage.folder), *arguments[1:]]).stdout

    assert "Encoder: minilm (MiniLM, for English)" in run("status")
    assert "or multilingual" in run("encoder")
    assert "minilm predicts 100.0% of the votes" in run("encoder", "--compare", "minilm")
    run("encoder", "--use", "minilm", "--precision", "int8")
    assert (project.encoder().precision, project.status().encoded) == ("int8", 30)


@pytest.mark.slow
def test_a_language_model_is_not_sent_sounds(tmp_path):
    with (
        Project.create(tmp_path / "job", SAMPLES["sound"](tmp_path), CLASSES) as project,
        pytest.raises(InputError, match="sounds or videos"),
    ):
        project.add_machine("gpt", llm="gpt", endpoint="local")


def test_a_left_out_prediction_does_not_see_its_own_answer():
    rng = np.random.default_rng(0)
    vectors, labels = rng.normal(size=(200, 300)), rng.integers(2, size=200)
    assert (left_out_predictions(vectors, np.eye(2)[labels]).argmax(axis=1) == labels).mean() < 0.62
    vectors[:, :20] += 2 * labels[:, None]
    assert (left_out_predictions(vectors, np.eye(2)[labels]).argmax(axis=1) == labels).mean() > 0.95


def test_votes_from_before_a_split_count_for_what_they_said(tmp_path):
    items = texts(60)
    with Project.create(tmp_path / "job", items, ["cat", "dog", "bird"]) as project:
        project.import_votes(items[["item"]].assign(labeler="ann", label=items["item"].map(true_class)))
        project.split_class("cat", ["lion", "tiger"])
        assert project.compare_encoders("minilm")["agreement"].min() > 0.95
