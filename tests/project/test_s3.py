"""Photos in a real S3-compatible server on loopback."""

import io
import os
import socket

import numpy as np
import pytest
from PIL import Image
from s3fs import S3FileSystem
from support.crew import add_items, content, join
from support.data import CLASSES, write_photos
from support.seaweed import throwaway_store
from typer.testing import CliRunner

from crewlabel.cli import app
from crewlabel.errors import InputError, NotFound, Unavailable
from crewlabel.formats.locations import open_file
from crewlabel.project.folder.checking import check
from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import labeling
from crewlabel.worker.encoding import encode_waiting

pytestmark = pytest.mark.slow


@pytest.fixture
def store():
    with throwaway_store() as started:
        yield started


def test_a_project_on_photos_in_a_bucket(store, tmp_path, monkeypatch):
    (server, client), photos = store, write_photos(tmp_path / "photos", 3)
    (photos / "i002.jpg").rename(photos / "i002 café #[50%]*.jpg")
    write_photos(photos / "sub", 4, first=3)
    write_photos(photos / ".hidden", 1)
    (photos / "empty.jpg").touch()
    client.mkdir("bucket")
    for path in photos.rglob("*.jpg"):
        client.pipe_file(f"bucket/photos/{path.relative_to(photos)}", path.read_bytes())
    client.pipe_file("bucket/photos-too/i009.jpg", (photos / "i000.jpg").read_bytes())

    def crewlabel(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output

    assert "Left out empty.jpg" in crewlabel(
        "init", tmp_path / "s3", "--items", "s3://bucket/photos", "--classes", "a,b"
    )
    create_project(tmp_path / "local", Plan(photos, CLASSES))
    with ProjectStorage(tmp_path / "s3") as project, ProjectStorage(tmp_path / "local") as local:
        encode_waiting(local)
        np.testing.assert_array_equal(project.vectors.read(np.arange(4)), local.vectors.read(np.arange(4)))
        assert add_items(local, "s3://bucket/photos/").known == 4  # which moves them
        (ann,) = join(project, "ann")
        leases = labeling.claim(project, ann, 4).leases
        for lease in leases:
            assert Image.open(io.BytesIO(content(project, ann, lease.key))).size == (160, 120)
        labeling.submit(project, ann, leases[0].name, {"label": "a"})
        crewlabel("export", project.folder, "--format", "folders", "-o", tmp_path / "out")
        assert len(list((tmp_path / "out").rglob("*.jpg"))) == 4
        assert check(project).problems == []

        client.rm_file("bucket/photos/i000.jpg")
        assert "i000.jpg" in check(local).problems[0]
        with pytest.raises(NotFound, match="Skip it as broken"):
            [content(project, ann, lease.key) for lease in leases]
        for nowhere in ("s3://bucket/nothing", "s3://no-bucket", "s3://"):
            with pytest.raises(InputError, match="Give "):
                add_items(project, nowhere)
        for key, error in (("lister", PermissionError), ("mistyped", Unavailable)):  # a photo is refused; the store is
            monkeypatch.setenv("AWS_ACCESS_KEY_ID", key)
            S3FileSystem.clear_instance_cache()
            with pytest.raises(error):
                open_file("s3://bucket/photos/i001.jpg")
            with pytest.raises(Unavailable):  # since no other photo can be read either
                content(project, ann, leases[0].key)
        server.kill()
        with pytest.raises(Unavailable, match="Check that the store is running"):  # and no photo is called broken
            content(project, ann, leases[0].key)


def test_the_endpoint_for_s3_goes_before_the_general_one(store, monkeypatch):
    store[1].mkdir("bucket")
    store[1].pipe_file("bucket/a.jpg", b"a")
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", os.environ["AWS_ENDPOINT_URL"])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert open_file("s3://bucket/a.jpg").read() == b"a"
