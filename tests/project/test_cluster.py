"""On a real Dask scheduler and workers, bound to loopback."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.data import CLASSES, write_photos
from support.postgres import free_port
from typer.testing import CliRunner

from crewlabel.cli import app
from crewlabel.errors import CrewlabelError
from crewlabel.items import ITEM_KINDS
from crewlabel.project.encoding import cluster
from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.study import running
from crewlabel.worker.encoding import encode_waiting

pytestmark = pytest.mark.slow


@pytest.fixture
def dask(tmp_path):
    """The scheduler's address, and three workers."""
    program, port = Path(sys.executable).with_name("dask"), free_port()
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    commands = [["scheduler", "--port", str(port)], *[["worker", address, "--nthreads", "1", "--no-nanny"]] * 3]
    processes = [subprocess.Popen([program, *command, *local], cwd=tmp_path) for command in commands]
    try:
        with cluster.connected(address, patience=60) as connection:
            connection._client.wait_for_workers(3, 60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_encoding_and_studies_give_the_same_results_although_workers_die(dask, tmp_path, monkeypatch):
    (address, workers), photos = dask, write_photos(tmp_path / "photos", 12)
    monkeypatch.setattr(ITEM_KINDS["photo"], "chunk_size", 1)
    for name in ("here", "there"):
        create_project(tmp_path / name, Plan(photos, CLASSES))
    (photos / "i004.jpg").unlink()
    with ProjectStorage(tmp_path / "here") as here, ProjectStorage(tmp_path / "there") as there:
        failures = encode_waiting(there, lambda _, done, __: done == 2 and workers[0].kill(), cluster=address)
        assert list(failures.items()) == list(encode_waiting(here).items()) != []
        np.testing.assert_array_equal(there.vectors.read(np.arange(12)), here.vectors.read(np.arange(12)))

    def study(name, *more):
        options = ["--methods", "cal,crl", "--seeds", "3", "--budget", "24", "--labelers", "4", "--classes", "3,8"]
        CliRunner().invoke(app, ["study", *options, "-o", str(tmp_path / name), *more], catch_exceptions=False)
        return (tmp_path / name / "results.csv").read_text()

    local, keep = study("local", "--jobs", "1"), running._keep
    monkeypatch.setattr(running, "_keep", lambda *done: workers[1].kill() or keep(*done))
    assert study("remote", "--cluster", address) == local
    assert [worker.poll() for worker in workers] == [-9, -9, None]

    with cluster.connected(address) as connection, pytest.raises(CrewlabelError, match="another crewlabel"):
        connection._client.submit(cluster._checked, "another digest", abs, 1).result()


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}", "127.0.0.1:port"])
def test_a_cluster_that_is_not_there_is_explained(address):
    with pytest.raises(CrewlabelError, match="Check the address"), cluster.connected(address.format(free_port()), 0.2):
        pass
