"""Photos in a real S3-compatible server on loopback."""

import io
import json
import os
import shutil
import socket
import subprocess
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image
from s3fs import S3FileSystem
from support.crew import content, eventually, join
from support.data import CLASSES, write_photos
from support.postgres import free_port
from typer.testing import CliRunner

from crewlabel.cli import app
from crewlabel.errors import InputError, NotFound, Unavailable
from crewlabel.formats.locations import open_file
from crewlabel.project.folder.checking import check
from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.adding import add_items
from crewlabel.project.labelers import labeling
from crewlabel.worker.encoding import encode_waiting

pytestmark = pytest.mark.slow


@pytest.fixture
def store(tmp_path, monkeypatch):
    """The server's process, and a client."""
    if not (weed := shutil.which("weed")):
        pytest.skip("needs SeaweedFS: micromamba install -c conda-forge seaweedfs")
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    endpoint, nothing = f"http://127.0.0.1:{ports['s3.port']}", str(tmp_path / "nothing")
    settings = {"ACCESS_KEY_ID": "dummy", "SECRET_ACCESS_KEY": "dummy-secret", "EC2_METADATA_DISABLED": "true"}
    settings |= {"ENDPOINT_URL": endpoint, "DEFAULT_REGION": "us-east-1", "CONFIG_FILE": nothing}
    for name, value in (settings | {"SHARED_CREDENTIALS_FILE": nothing}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    rights = {"dummy": ["Admin", "Read", "Write", "List"], "lister": ["List"]}
    identities = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": "dummy-secret"}], "actions": actions}
        for name, actions in rights.items()
    ]
    (data := tmp_path / "store").mkdir()
    (data / "s3.json").write_text(json.dumps({"identities": identities}))
    options = [
        "-dir=.",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-s3",
        "-s3.config=s3.json",
        "-master.volumeSizeLimitMB=16",
    ]
    options += [f"-{name}={port}" for name, port in ports.items()] + [
        "-s3.port.iceberg=0",
        "-master.telemetry=false",
        "-master.electionTimeout=200ms",
    ]
    with (data / "log").open("w") as log, subprocess.Popen([weed, "server", *options], cwd=data, stderr=log) as server:
        try:

            def listens():
                with suppress(OSError), socket.create_connection(("127.0.0.1", ports["s3.port"])):
                    return True

            eventually(listens)
            yield server, S3FileSystem(endpoint_url=endpoint, skip_instance_cache=True)
        finally:
            server.kill()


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
        labeling.vote(project, ann, leases[0].name, {"label": "a"})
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
