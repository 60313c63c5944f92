import pandas as pd
import pytest
from support.data import true_class, write_photos
from support.ports import free_port

from crewlabel import InputError, Project, Unavailable
from crewlabel.client.project import local_project
from crewlabel.web.server import serving
from crewlabel.worker import access
from crewlabel.worker.refit import Refitter

pytestmark = pytest.mark.slow


def test_a_wrong_address_or_token_shows_at_once(project_maker):
    local = local_project(project_maker(3))
    with serving(local.storage, worker=False) as server:
        with Project.connect(link := local.owner_link()) as project:
            assert project.status().items == 3
            project.revoke_owner_links()
        for arguments, kind, words in [
            ((link,), InputError, "no longer valid"),
            ((server.url, local.invite("ann")["token"][0]), InputError, "for the project's owner"),
            ((server.url,), InputError, "needs the server's address"),
            ((f"{server.url}/elsewhere", "0123"), Unavailable, "404"),
            ((f"http://127.0.0.1:{free_port()}", "0123"), Unavailable, "that the server is running"),
        ]:
            with pytest.raises(kind, match=words):
                Project.connect(*arguments)


def test_the_workers_process_does_all_slow_work_while_a_server_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(Refitter, "fit_to", None)  # in this process, which is the server's
    monkeypatch.setattr(access, "_ENCODING_SECONDS", 0.3)  # so that the client has to ask again
    photos = write_photos(tmp_path / "photos", 9)
    with Project.create(tmp_path / "job", photos, ["cat", "dog", "bird"], encoder="hog-lcc:8") as local:
        (photos / "i008.jpg").write_bytes(b"damaged")
        with serving(local.storage), Project.connect(local.owner_link(), on_warning=print) as project:
            project.decide({f"i00{n}.jpg": true_class(f"i00{n}") for n in range(6)})
            labels = project.labels(probabilities=True)
            assert labels["source"].tolist() == ["owner"] * 6 + ["model"] * 2 + ["none"]
            assert project.model().encoder["name"] == "hog-lcc"
            monkeypatch.setattr("crewlabel.worker.access.encode_waiting", lambda *_, **__: {})
            with pytest.warns(UserWarning, match="Nothing is known"):
                pd.testing.assert_frame_equal(local.labels(probabilities=True), labels)
