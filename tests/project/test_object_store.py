"""Hosts that share PostgreSQL and a real object store, and no folder."""

import io
import secrets
import shutil
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from s3fs import S3FileSystem
from support.crew import add_items, content, eventually, join, labels_of, refit, vote_rightly
from support.data import CLASSES, true_class, write_items, write_photos
from support.growing import let_e5_follow
from support.ports import free_port
from support.processes import Server
from support.seaweed import throwaway_store
from typer.testing import CliRunner

from crewlabel import Project
from crewlabel.cli import app
from crewlabel.errors import InputError, NotReady, Unavailable
from crewlabel.project.encoding.changing import change_encoder
from crewlabel.project.folder import creating
from crewlabel.project.folder.backups import back_up
from crewlabel.project.folder.checking import check
from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import MANIFEST, ProjectStorage, read_manifest
from crewlabel.project.items import adding_uploads
from crewlabel.project.labelers import labeling
from crewlabel.project.snapshots.files import newest_results
from crewlabel.project.status import read_status
from crewlabel.worker.access import Worker
from crewlabel.worker.encoding import encode_waiting

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    with throwaway_store() as (_, client):
        client.mkdir("bucket")
        yield client


@pytest.fixture
def place(client, postgres):
    """Returns the options of a project with a new database and a new place in the store."""
    return lambda: {"database": postgres.new_database(), "store": f"s3://bucket/{secrets.token_hex(4)}/"}


@pytest.fixture
def new_host(tmp_path):
    """Opens a project in a folder that has nothing but a copy of its manifest."""
    with ExitStack() as stack:

        def opened(folder):
            (own := tmp_path / secrets.token_hex(4)).mkdir()
            shutil.copy(folder / MANIFEST, own)
            return stack.enter_context(ProjectStorage(own))

        yield opened


def vectors_of(project, n_items):
    assert project.vectors.ready(n_items).all()
    return project.vectors.read(np.arange(n_items))


def crewlabel(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def upload(project, photos, name="0123abcd"):
    for photo in photos.iterdir():
        shutil.copyfile(photo, adding_uploads.upload_of(project, name).path_for(photo.name))
    return adding_uploads.add_uploaded(project, adding_uploads.upload_of(project, name))


def test_another_host_has_the_features_and_the_newest_snapshot(project_maker, place, new_host, client):
    first, plain = project_maker(**place()), project_maker()
    second = new_host(first.folder)
    np.testing.assert_array_equal(vectors_of(second, 30), vectors_of(plain, 30))
    (ann,) = join(first, "ann")
    for _ in range(2):
        vote_rightly(first, ann, 10)
        results = refit(second)
        np.testing.assert_array_equal(newest_results(first).labels[0].confidence, results.labels[0].confidence)
    assert len(client.ls(f"{first.root}/snapshots")) == 1
    assert not (second.folder / "snapshots").exists()
    assert check(first).problems == check(first).notes == []

    for damage in (lambda folder: (folder / "vectors.f32").write_bytes(b""), shutil.rmtree):
        damage(second.vectors.folder)
        np.testing.assert_array_equal(vectors_of(second, 30), vectors_of(plain, 30))


def test_a_failed_add_leaves_no_features_under_the_next_items(project_maker, place, new_host, tmp_path):
    first = project_maker(**place())
    second, width = new_host(first.folder), first.setup.width
    first.vectors.write(np.arange(30, 35), np.full((5, width), 7.0))  # as an `add` does before it fails
    added = np.random.default_rng(0).random((3, width), np.float32)
    with Project.open(second.folder) as project:
        project.add(pd.DataFrame({"item": ["x", "y", "z"]}), added)
    for host in (first, new_host(first.folder)):
        np.testing.assert_array_equal(vectors_of(host, 33)[30:], added)


def test_lost_features_are_named_and_can_be_put_back(place, new_host, client, tmp_path):
    items, features = write_items(tmp_path / "input", 30)
    create_project(tmp_path / "job", Plan(items, CLASSES, features, **place()))
    (part,) = client.ls(f"{read_manifest(tmp_path / 'job')['store']}/features")
    client.pipe_file(part, client.cat_file(part)[:200])
    second = new_host(tmp_path / "job")
    with pytest.raises(NotReady, match="30 of the items are missing from s3://bucket/"):
        refit(second)
    add_items(second, items, features)
    assert check(new_host(tmp_path / "job")).problems == []


def test_a_host_that_finds_the_wrong_store_says_so_and_recovers(project_maker, place, new_host, client):
    first = project_maker(**place())
    second = new_host(first.folder)
    files = client.cat(client.find(first.root))
    client.rm(list(files))
    with pytest.raises(Unavailable, match="Check AWS_ENDPOINT_URL"):
        second.vectors.ready(30)
    client.pipe(files)
    assert second.vectors.ready(30).all()


def test_votes_go_on_while_the_store_refuses(project_maker, place, monkeypatch):
    project = project_maker(**place())
    with monkeypatch.context() as patch:
        patch.setenv("AWS_ACCESS_KEY_ID", "mistyped")
        S3FileSystem.clear_instance_cache()
        vote_rightly(project, *join(project, "ann"), 10)
        with pytest.raises(Unavailable, match="Cannot write to s3://bucket"):
            refit(project)
        assert not read_status(project).up_to_date
    S3FileSystem.clear_instance_cache()
    refit(project)
    assert read_status(project).up_to_date


def test_one_hosts_worker_answers_another(project_maker, place, new_host, client):
    first = project_maker(**place())
    second = new_host(first.folder)
    vote_rightly(second, *join(second, "ann"), 30)
    server = Server(first.folder, free_port())
    try:
        server.wait_until_up()
        eventually(lambda: read_status(second).up_to_date)
        (model,) = Worker(second, may_run_here=False).models()
    finally:
        log = server.kill()
    assert list(model.predict(vectors_of(second, 30))) == CLASSES * 10
    assert [name for name in client.find(first.root) if "requests" in name] == []
    assert "Traceback" not in log, log


def test_uploads_encoders_and_backups_across_hosts(place, new_host, client, tmp_path):
    options = [f"--{name}={value}" for name, value in place().items()]
    photos, more = write_photos(tmp_path / "photos", 3), write_photos(tmp_path / "more", 6, first=3)
    (more / "i005.jpg").rename(more / "i005 café #[50%]*.jpg")
    crewlabel("init", tmp_path / "job", "--items", photos, "--classes", "a,b", "--encoder=hog-lcc:8", *options)
    first, second = new_host(tmp_path / "job"), new_host(tmp_path / "job")
    assert upload(first, more).new == 3
    assert not list(first.folder.rglob("*.jpg"))
    with pytest.raises(InputError, match="added already"):
        upload(second, more)

    change_encoder(first, "hog-lcc:9", None)
    assert encode_waiting(second) == {}
    assert first.setup == second.setup
    assert first.setup.generation == 1
    np.testing.assert_array_equal(vectors_of(first, 6), vectors_of(second, 6))
    assert {name.split("/")[-2] for name in client.find(f"{first.root}/features")} == {"1"}

    back_up(new_host(first.folder), backup := tmp_path / "backup.zip")
    crewlabel("restore", backup, tmp_path / "stored", *(f"--{name}={value}" for name, value in place().items()))
    Project.restore(backup, tmp_path / "plain").close()
    assert not list((tmp_path / "stored").rglob("*.jpg"))
    client.rm(first.root, recursive=True)
    with ProjectStorage(tmp_path / "plain") as plain:
        for project in (new_host(tmp_path / "stored"), plain):
            np.testing.assert_array_equal(vectors_of(project, 6), vectors_of(second, 6))
            assert check(project).problems == []
            (ann,) = join(project, "ann")
            leases = labeling.claim(project, ann, 6).leases
            assert [Image.open(io.BytesIO(content(project, ann, each.key))).size for each in leases] == [(160, 120)] * 6


def test_an_encoder_that_joins_on_one_host_reaches_the_others(place, new_host, client, tmp_path, monkeypatch):
    let_e5_follow(monkeypatch)
    table = pd.DataFrame({"item": [f"i{n:03}" for n in range(90)], "text": list(map(str, range(90)))})
    with Project.create(tmp_path / "job", table, CLASSES, **place()) as project:
        other = new_host(tmp_path / "job")
        project.decide({name: true_class(name) for name in table["item"][:20]})
        project.refit()
        assert other.setup.encoder.name == "minilm+e5"
        np.testing.assert_array_equal(vectors_of(project.storage, 90), vectors_of(other, 90))
        back_up(other, tmp_path / "backup.zip")
        Project.restore(tmp_path / "backup.zip", tmp_path / "again", **place()).close()
        np.testing.assert_array_equal(vectors_of(new_host(tmp_path / "again"), 90), vectors_of(other, 90))
        project.change_encoder("e5")
        project.refit()
        assert {name.split("/")[-2] for name in client.find(f"{other.root}/features")} == {"1"}


def test_a_backup_is_restored_beside_its_project(place, postgres, new_host, tmp_path):
    items, features = write_items(tmp_path / "input", 30)
    with Project.create(tmp_path / "job", items, CLASSES, features, **(own := place())):
        first = new_host(tmp_path / "job")
    vote_rightly(first, *join(first, "ann"), 30)
    back_up(first, tmp_path / "backup.zip")
    Project.restore(tmp_path / "backup.zip", tmp_path / "copy", **own | {"database": postgres.new_database()}).close()
    copy = new_host(tmp_path / "copy")
    assert copy.root != first.root
    assert copy.root.startswith(own["store"])
    labels = labels_of(copy)
    assert labels["label"].tolist() == labels["item"].map(true_class).tolist()


def test_a_project_that_cannot_be_made_leaves_nothing(place, client, tmp_path, monkeypatch):
    items, features = write_items(tmp_path / "input", 3)
    own = place()

    def refused(error, message, **changes):
        with pytest.raises(error, match=message):
            Project.create(tmp_path / "job", items, CLASSES, features, **own | changes)
        assert not (tmp_path / "job").exists()
        assert client.du(own["store"]) == 0

    refused(InputError, "Give a PostgreSQL database too", database=None)
    for address in ("bucket/folder", "s3://", "s3:///folder", ""):
        refused(InputError, "such as s3://bucket/folder", store=address)
    refused(InputError, "Name a folder without them", store="s3://bucket/a*")
    refused(InputError, "`store` must be a valid string", store=tmp_path)

    def hand_over_and_fail(*arguments, hand_over=creating.hand_over):
        hand_over(*arguments)
        assert len(client.find(own["store"])) == 2
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(creating, "hand_over", hand_over_and_fail)
        refused(KeyboardInterrupt, None)
        patch.setenv("AWS_ACCESS_KEY_ID", "lister")
        S3FileSystem.clear_instance_cache()
        refused(Unavailable, "Cannot write to s3://bucket: .* AWS_ACCESS_KEY_ID")
    S3FileSystem.clear_instance_cache()
