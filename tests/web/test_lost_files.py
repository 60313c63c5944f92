"""Features or photos that are gone, or not there yet, never give wrong labels or blame an item."""

import io
import os
import shutil

import pandas as pd
import pytest
from support.crew import add_items, eventually, join, labels_of, names_by_key, vote_rightly
from support.data import CLASSES, write_photos
from support.processes import run_forked
from support.servers import running_worker

from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.status import read_status
from crewlabel.worker import access

pytestmark = pytest.mark.slow

DAMAGE = {"deleted": os.remove, "cut short": lambda path: os.truncate(path, 100)}


@pytest.fixture
def encoded(tmp_path):
    """A project with an encoder and votes, whose nine photos have been encoded."""
    create_project(tmp_path / "job", Plan(write_photos(tmp_path / "photos", 9), CLASSES, encoder="hog-lcc:8"))
    with ProjectStorage(tmp_path / "job") as project:
        vote_rightly(project, *join(project, "ann"), 7)
        assert run_forked(tmp_path, "export", "job").returncode == 0
        yield project


def downloaded(client):
    """On a busy machine the worker may take longer to encode than a request waits."""
    reply = eventually(lambda: (each := client.get("/api/v1/export")).status_code != 409 and each)
    return pd.read_csv(io.StringIO(reply.raise_for_status().text))


@pytest.mark.parametrize("damage", DAMAGE)
def test_without_the_owners_features_nothing_is_delivered_until_they_are_back(
    serve, project_maker, tmp_path, damage, capfd
):
    project = project_maker(60)
    vote_rightly(project, *join(project, "ann"), 12)
    owner, before = serve(project).owner(), labels_of(project)
    DAMAGE[damage](project.folder / "features/vectors.f32")
    export, status = (run_forked(tmp_path, command, project.folder) for command in ("export", "status"))
    assert (export.returncode, export.stdout) == (1, "")
    refused = [owner.get("/api/v1/export", params=query) for query in ({}, {"what": "model"}, {"probabilities": True})]
    assert {reply.status_code for reply in refused} == {409}
    for text in (export.stderr, status.stdout, refused[0].text, owner.get("/owner").text):
        assert "of the items are missing from" in text
    assert not read_status(project).up_to_date
    assert owner.get("/api/v1/export?what=votes").status_code == 200
    if damage == "deleted":
        with running_worker(project.folder):
            eventually(lambda: "of the items are missing from" in capfd.readouterr().err)
    add_items(project, tmp_path / "input0/items.csv", tmp_path / "input0/features.npy")
    assert (labels_of(project).equals(before), read_status(project).problems) == (True, [])


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_encoders_features_are_computed_again_for_a_download(serve, encoded, damage):
    before = downloaded(owner := serve(encoded, worker=True).owner())
    DAMAGE[damage](encoded.folder / "features/vectors.f32")
    assert downloaded(owner).equals(before)


def test_a_running_worker_computes_lost_features_again(encoded):
    vote_rightly(encoded, *join(encoded, "bob"), 1)
    with running_worker(encoded.folder):
        eventually(lambda: read_status(encoded).up_to_date)
        (encoded.folder / "features/vectors.f32").unlink()
        eventually(lambda: (now := read_status(encoded)).encoded == 9 and now.up_to_date)


def test_with_both_features_and_photos_gone_the_download_is_refused(serve, encoded, tmp_path):
    shutil.rmtree(encoded.folder / "features")
    (tmp_path / "photos").rename(tmp_path / "moved")
    reply = serve(encoded).owner().get("/api/v1/export")
    assert (reply.status_code, "cannot be opened" in reply.json()["detail"]) == (409, True)


def test_new_items_are_encoded_for_a_download_or_it_says_that_it_must_wait(serve, encoded, tmp_path, monkeypatch):
    owner = serve(encoded).owner()
    add_items(encoded, write_photos(tmp_path / "photos", 12))
    with monkeypatch.context() as patched:
        patched.setattr(access, "_ENCODING_SECONDS", 0)
        reply = owner.get("/api/v1/export", headers={"Accept": "text/html"})
    assert (reply.status_code, "<p>This must wait until the items are encoded: 9 of 12" in reply.text) == (409, True)
    (tmp_path / "photos/i011.jpg").unlink()
    with running_worker(encoded.folder):
        new = downloaded(owner).tail(3)
    assert (new["source"].tolist(), new["label"].notna().tolist()) == (["model", "model", "none"], [True, True, False])


@pytest.mark.parametrize(
    ("gone", "code"),
    [("photos", 503), ("photos/*/*", 503), ("photos/b", 503), ("photos/b/i00[6-9].jpg", 404), ("photos/c", 404)],
    ids=["the folder", "an empty mount point", "one subfolder", "some photos", "a folder of one photo"],
)
def test_a_missing_folder_is_an_outage_and_a_missing_photo_is_broken(serve, tmp_path, gone, code):
    for name, first, end in (("a", 0, 5), ("b", 5, 12), ("c", 12, 13)):
        write_photos(tmp_path / "photos" / name, end, first)
    create_project(tmp_path / "job", Plan(tmp_path / "photos", CLASSES, encoder="hog-lcc:8"))
    for path in list(tmp_path.glob(gone)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    with ProjectStorage(tmp_path / "job") as project:
        ann, names = serve(project).labeler("ann"), names_by_key(project)
        leases = ann.post("/api/v1/leases", json={"count": 13}).json()["leases"]
        missing = [lease for lease in leases if not (tmp_path / "photos" / names[lease["key"]]).exists()]
        for lease in missing:
            assert (ann.get(lease["url"]).status_code, "photos" in ann.get(lease["url"]).text) == (code, False)
            ann.put(f"/api/v1/leases/{lease['id']}/vote", json={"skip": "broken"}).raise_for_status()
        status = read_status(project)
    assert (len(status.problems), status.reported_broken) == ((1, 0) if code == 503 else (0, len(missing)))
