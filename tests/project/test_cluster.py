"""On a real Dask scheduler and workers, bound to loopback."""

import io
import json
import shutil
import threading
import time

import numpy as np
import pandas as pd
import pytest
from support.clusters import Dask
from support.data import CLASSES, blobs, texts, write_photos
from support.ports import free_port
from support.processes import Server
from support.seaweed import throwaway_store
from typer.testing import CliRunner

from crewlabel import Project
from crewlabel.cli import app
from crewlabel.errors import CrewlabelError, Unavailable
from crewlabel.items import ITEM_KINDS
from crewlabel.models import passes
from crewlabel.project.encoding import cluster
from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import MANIFEST, ProjectStorage
from crewlabel.study import running
from crewlabel.worker import derived_files
from crewlabel.worker.encoding import encode_waiting
from crewlabel.worker.refit import Refitter

pytestmark = pytest.mark.slow


@pytest.fixture
def dask(tmp_path):
    started = Dask(tmp_path, 3)
    try:
        started.start()
        yield started
    finally:
        started.kill()


def test_encoding_and_studies_give_the_same_results_although_workers_die(dask, tmp_path, monkeypatch):
    address, workers, photos = dask.address, dask.workers, write_photos(tmp_path / "photos", 12)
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

    local, keep = study("local", "--jobs", "1"), running._save_trial
    monkeypatch.setattr(running, "_save_trial", lambda *done: workers[1].kill() or keep(*done))
    assert study("remote", "--cluster", address) == local
    assert [worker.poll() for worker in workers] == [-9, -9, None]

    with cluster.connected(address) as connection, pytest.raises(CrewlabelError, match="another crewlabel"):
        connection._client.submit(cluster._checked, "another digest", abs, 1).result()


def voted_project(folder, n_items, **options):
    """It has votes, a machine and some labels of the owner's, so that a refit makes every kind of pass."""
    (features, truth), rng = blobs(n_items, noise=0.5), np.random.default_rng(0)
    names, right = np.char.mod("i%05d", np.arange(n_items)), np.array(CLASSES)[truth]
    said = pd.DataFrame({"item": names, "label": np.where(rng.random(n_items) < 0.2, np.roll(right, 1), right)})
    with Project.create(folder, pd.DataFrame({"item": names}), CLASSES, features, **options) as project:
        project.import_votes(said[:300].assign(labeler=np.arange(300) % 4))
        project.decide(dict(zip(names[300:340], right[300:340], strict=True)))
        project.add_machine("old", said[200:900])
    return folder


def exported(folder, *options):
    command = ["export", str(folder), "--probabilities", "--format", "jsonl", "-o", f"{folder}.jsonl", *options]
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    return folder.with_suffix(".jsonl").read_text().splitlines()


def test_a_command_and_a_server_refit_on_the_cluster_with_the_same_results(dask, tmp_path):
    folder = voted_project(tmp_path / "job", 9000)
    here = exported(folder)
    assert exported(folder, "--cluster", dask.address) == here
    before = dask.tasks()
    assert before >= 2 * 6  # two chunks each for the basis, the machine, the scores, the gains and the correction

    server = Server(folder, free_port(), options=["--cluster", dask.address])
    try:
        server.wait_until_up()
        with Project.connect(server.url, Project.open(folder).owner_link().rpartition("/")[2]) as remote:
            remote.export(file := io.BytesIO(), format="jsonl", probabilities=True)
    finally:
        assert server.kill().count("Worker:") == 0
    served, own = (pd.read_json(io.StringIO(text), lines=True) for text in (file.getvalue().decode(), "\n".join(here)))
    pd.testing.assert_frame_equal(served, own, atol=1e-5)  # a server's worker may use several cores
    assert dask.tasks() >= before + 2 * 6


def test_the_other_commands_that_refit_do_so_on_the_cluster_with_the_same_results(dask, tmp_path):
    folder = voted_project(tmp_path / "job", 1000, target=0.9)
    (tmp_path / "new.csv").write_text("item\nfirst\nsecond\nthird\n")
    np.save(tmp_path / "new.npy", blobs(3)[0])

    def printed(command, *options):
        copy = shutil.copytree(folder, tmp_path / "copy")
        result = CliRunner().invoke(app, [command, str(copy), *map(str, options)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        shutil.rmtree(copy)
        return result.stdout

    predict = ["predict", tmp_path / "new.csv", "--features", tmp_path / "new.npy", "--probabilities"]
    for command in (predict, ["machine"], ["finish"], ["audit", "--json"]):
        before = dask.tasks()
        assert printed(*command, "--cluster", dask.address) == printed(*command) != ""
        assert dask.tasks() > before, command


def test_another_host_refits_from_the_object_store_on_the_cluster(dask, postgres, tmp_path):
    here = exported(voted_project(tmp_path / "plain", 1000))
    with throwaway_store() as (_, client):
        client.mkdir("bucket")
        first = voted_project(tmp_path / "first", 1000, database=postgres.new_database(), store="s3://bucket/job/")
        (second := tmp_path / "second").mkdir()
        shutil.copy(first / MANIFEST, second)
        shutil.rmtree(first)
        there = exported(second, "--cluster", dask.address)
    without_keys = [[json.loads(line) | {"key": None} for line in lines] for lines in (there, here)]
    assert without_keys[0] == without_keys[1]  # each project draws keys of its own
    assert dask.tasks() >= 6


def test_refits_outlive_a_worker_and_go_on_when_the_scheduler_is_back(dask, tmp_path, monkeypatch):
    monkeypatch.setattr(passes, "_CHUNK", 100)

    def fitted(refitter):
        return refitter.fit().fit.probabilities(0)

    with (
        ProjectStorage(voted_project(tmp_path / "job", 1000)) as project,
        cluster.lasting_connection(dask.address) as connection,
    ):
        here, there = fitted(Refitter(project)), Refitter(project, connection)
        np.testing.assert_array_equal(fitted(there), here)
        dask.workers[0].kill()
        np.testing.assert_array_equal(fitted(there), here)
        dask.kill()
        with pytest.raises(Unavailable, match="Check the address"):
            fitted(there)
        dask.start()
        np.testing.assert_array_equal(fitted(there), here)
        assert dask.tasks() >= 10


def test_a_cluster_computes_only_the_coordinates_that_the_derived_files_lack(dask, tmp_path, monkeypatch):
    monkeypatch.setattr(passes, "_CHUNK", 300)
    monkeypatch.setattr(passes, "_FEWEST_TO_REMEMBER", 100)
    with Project.open(voted_project(tmp_path / "job", 1000)) as project:
        project.refit()
        project.add(pd.DataFrame({"item": list("abc")}), blobs(3)[0])
        folder = project.storage.folder / derived_files.FOLDER
        earlier = {path: path.stat().st_ino for path in folder.iterdir()}
        with cluster.lasting_connection(dask.address) as connection:
            there = Refitter(project.storage, connection).fit().fit.probabilities(0)
        assert {path: path.stat().st_ino for path in earlier} == earlier
        assert len(list(folder.iterdir())) == len(earlier) + 1
        shutil.rmtree(folder)
        np.testing.assert_array_equal(Refitter(project.storage).fit().fit.probabilities(0), there)


def client_threads():
    """Each of Dask's clients has one, which holds three file descriptors."""
    return {thread for thread in threading.enumerate() if thread.name == "IO loop"}


@pytest.mark.parametrize("pause", [0, 0.5, 5], ids=["at once", "while it reconnects", "once it has given up"])
def test_a_scheduler_that_dies_between_two_passes_is_explained_and_leaves_no_thread(dask, pause):
    def two_passes():
        with cluster.connected(dask.address, 3) as connection:
            assert list(connection.run(abs, [("first", (-1,))])) == [("first", 1)]
            dask.kill()
            time.sleep(pause)
            list(connection.run(abs, [("second", (-2,))]))

    before = client_threads()
    with pytest.raises(Unavailable, match=r"failed .* Check the address"):
        two_passes()
    assert client_threads() <= before


def test_an_error_of_a_task_is_not_blamed_on_the_cluster(dask, tmp_path):
    with pytest.raises(FileNotFoundError), cluster.connected(dask.address) as connection:
        list(connection.run(open, [("absent", (tmp_path / "absent",))]))


def test_class_names_are_matched_on_the_cluster_whose_absence_does_not_stop_the_machine(dask, tmp_path):
    with Project.create(tmp_path / "job", texts(30), CLASSES, encoder="none", on_warning=print) as project:
        project.add_machine("names", zero_shot=True)
        here = project.labels()
    shutil.rmtree(tmp_path / "job/features")
    with Project.open(tmp_path / "job", cluster="nonsense://127.0.0.1:1") as project:
        with pytest.raises(Unavailable, match="Cannot use the cluster"):
            project.labels()
        assert not project.status().machines[0].problem
    with Project.open(tmp_path / "job", cluster=dask.address) as project:
        pd.testing.assert_frame_equal(project.labels(), here)
    assert dask.tasks() > 0


def test_a_server_does_not_start_with_a_cluster_that_is_not_there(project_maker):
    command = ["serve", str(project_maker().folder), "--port", "0", "--cluster", "nonsense://127.0.0.1:1"]
    with pytest.raises(Unavailable, match="Cannot use the cluster"):
        CliRunner().invoke(app, command, catch_exceptions=False)


@pytest.mark.parametrize(
    "address", ["tcp://127.0.0.1:{}", "tls://127.0.0.1:{}", "nonsense://127.0.0.1:{}", "127.0.0.1:port"]
)
def test_a_cluster_that_is_not_there_is_explained_and_leaves_no_thread(address):
    before = client_threads()
    with pytest.raises(CrewlabelError, match="Check the address"), cluster.connected(address.format(free_port()), 0.2):
        pass
    assert client_threads() <= before
