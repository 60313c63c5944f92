import io
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support.crew import eventually, join, vote_rightly
from support.data import CLASSES, blobs, write_photos
from support.processes import living_children
from support.workspaces import PASSWORD, Office
from typer.testing import CliRunner

from crewlabel import CrewlabelError, Project
from crewlabel.cli import app
from crewlabel.operations import work
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.worker import supervisor
from crewlabel.workspace import open_projects
from crewlabel.workspace.storage import Workspace, open_or_create

UPLOAD = "/api/v1/uploads/0123456789abcdef"
QUESTIONS = [{"name": "label", "classes": CLASSES}]


def command(*arguments):
    return CliRunner().invoke(app, ["workspace", *map(str, arguments)], catch_exceptions=False).stdout


def with_votes(office, title):
    name = office.project(title)
    with ProjectStorage(office.workspace.projects_folder / name) as storage:
        vote_rightly(storage, *join(storage, "ann"), 5)
    return name


def status(office, name):
    return office.admin.get(f"/p/{name}/api/v1/status").raise_for_status().json()


def workers():
    return living_children(naming="worker.process")


def test_a_failed_creation_keeps_the_upload_and_leaves_no_project(any_office):
    admin = any_office.admin
    admin.put(UPLOAD, params={"name": "t.csv"}, content=b"item,x,y\na,1,2\nb,3,4\n").raise_for_status()
    refused = admin.post(
        f"{UPLOAD}/create", json={"title": "Ünï / x", "questions": [{"name": "label", "classes": ["a"]}]}
    )
    assert (refused.status_code, list(any_office.workspace.projects_folder.iterdir())) == (422, [])
    made = admin.post(f"{UPLOAD}/create", json={"title": "Ünï / x", "questions": QUESTIONS}).json()
    assert made["link"] == admin.get(UPLOAD).json()["job"]["outcome"]["link"] == "/p/uni-x/owner"
    assert (status(any_office, "uni-x")["items"], any_office.project("UNI X")) == (2, "uni-x-2")


def test_a_copy_has_the_setup_and_no_votes_or_people(any_office):
    admin, api = any_office.admin, f"/p/{with_votes(any_office, 'pets')}/api/v1"
    admin.post(f"{api}/settings", json={"budget": 70})
    admin.post(f"{api}/examples", json={"items": ["i000"], "label": "cat"})
    admin.post(f"{api}/decisions", json={"items": ["i001"], "answers": {"label": "dog"}})
    assert admin.post(f"{api}/project/copy", json={"title": "again"}).json()["link"] == "/p/again/owner"
    copy = status(any_office, "again")
    assert [copy[key] for key in ("items", "encoded", "votes", "labelers", "budget")] == [30, 30, 0, [], 70]
    with Project.open(any_office.workspace.projects_folder / "again") as project:
        assert (project.items(show="owner")["item"].tolist(), project.check().problems) == (["i000"], [])
    assert status(any_office, "pets")["votes"] == 5


def test_an_archived_project_can_be_read_and_not_changed(office):
    api = f"/p/{with_votes(office, 'pets')}/api/v1"
    office.admin.post(f"{api}/project/archive", json={"archived": True}).raise_for_status()
    assert "archived" in office.admin.post(f"{api}/reopen").json()["detail"]
    assert (status(office, "pets")["stopped"], "1 archived project" in office.admin.get("/").text) == ("owner", True)
    office.admin.post(f"{api}/project/archive", json={"archived": False}).raise_for_status()
    assert office.admin.post(f"{api}/reopen").status_code == 204


def test_deleting_needs_the_title_and_leaves_nothing(any_office, database_url):
    def schemas():
        with psycopg.connect(database_url) as connection:
            return len(connection.execute("SELECT 1 FROM pg_namespace WHERE nspname LIKE 'project_%'").fetchall())

    before = database_url and schemas()
    delete = f"/p/{any_office.project('My pets')}/api/v1/project/delete"
    assert [any_office.admin.post(delete, json={"title": each}).status_code for each in ("pets", "My pets")] == [
        422,
        204,
    ]
    assert list(any_office.workspace.projects_folder.iterdir()) == []
    assert any_office.admin.get("/p/my-pets/owner").status_code == 404
    assert (database_url and schemas()) == before


def test_only_declared_folders_are_brought_in_or_read_by_a_restored_backup(office, tmp_path):
    for place in ("readable", "private"):
        photos = write_photos(tmp_path / place / "photos", 3)
        with Project.create(tmp_path / place / "job", photos, CLASSES, blobs(3)[0], on_warning=print) as project:
            project.backup(tmp_path / f"{place}.zip")
        upload = UPLOAD + str(len(place))
        office.admin.put(upload, params={"name": "b.zip"}, content=(tmp_path / f"{place}.zip").read_bytes())
        restored = office.admin.post(f"{upload}/restore", json={"title": place})
        brought = office.admin.post("/api/v1/bring-in", json={"folder": str(tmp_path / place / "job")})
        assert (restored.status_code, brought.status_code) == ((200, 200) if place == "readable" else (422, 404))
    office.admin.post("/p/job/api/v1/project/delete", json={"title": "job"}).raise_for_status()
    assert (tmp_path / "readable/job/project.sqlite").exists()
    command("bring-in", tmp_path / "private/job", "--workspace", office.workspace.folder)
    assert status(office, "job")["items"] == 3


def test_a_whole_workspace_moves_to_either_database_by_its_backup(office, tmp_path, database_url):
    with_votes(office, "pets")
    office.member("pets", "rita", "reviewer")
    (tmp_path / "all.zip").write_bytes(office.admin.get("/api/v1/backup").content)
    command(
        "restore",
        tmp_path / "all.zip",
        "--workspace",
        tmp_path / "new",
        *["--database", database_url] * bool(database_url),
    )
    with Office(tmp_path / "new") as moved:
        (rita := moved.client()).post("/api/v1/sign-in", json={"name": "rita", "password": PASSWORD})
        assert "30 items · 5 votes" in rita.get("/").text
        assert "Gave rita the role reviewer" in command("log", "--workspace", tmp_path / "new")
        assert "/welcome/" in command("invite", "zoe", "--workspace", tmp_path / "new")


def test_a_broken_project_is_named_to_its_owner_and_stops_no_other(office):
    office.project("good"), office.project("bad")
    (office.workspace.projects_folder / "bad/project.sqlite").unlink()
    assert "is missing" in office.admin.get("/").text
    owners, strangers = (client.get("/p/bad/api/v1/status") for client in (office.admin, office.client()))
    assert (owners.status_code, "is missing" in owners.text, "is missing" in strangers.text) == (503, True, False)
    assert status(office, "good")["items"] == 30


def test_a_newer_workspace_and_a_full_folder_are_refused(tmp_path):
    open_or_create(tmp_path / "new").close()
    (tmp_path / "new/workspace.json").write_text('{"format": 99, "database": null}')
    with pytest.raises(CrewlabelError, match="format 99"):
        Workspace(tmp_path / "new")
    with pytest.raises(CrewlabelError, match="neither a workspace nor empty"):
        open_or_create(tmp_path)


@pytest.mark.slow
def test_a_worker_runs_only_while_there_is_work_and_unfinished_work_goes_on_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(open_projects, "IDLE_SECONDS", 0.5)
    monkeypatch.setattr(supervisor, "linger_for", lambda _: 0.5)
    with Office(tmp_path / "workspace").with_admin() as office:
        with_votes(office, "pets")
    with Office(tmp_path / "workspace") as office, Project.open(office.workspace.projects_folder / "pets") as project:
        eventually(lambda: project.status().up_to_date and not workers())
        ann = office.client(project.invite("ann")["token"][0])
        (lease,) = ann.post("/p/pets/api/v1/leases").json()["leases"]
        ann.put(f"/p/pets/api/v1/leases/{lease['id']}/vote", json={"answers": {"label": "cat"}}).raise_for_status()
        eventually(lambda: project.status().up_to_date and not workers())
        assert project.status().votes == 6


def test_a_project_whose_requests_all_hang_leaves_the_others_served(office, monkeypatch):
    office.project("busy"), office.project("calm")
    release, waiting = threading.Event(), []

    def hang(_):
        waiting.append(1)
        release.wait(60)
        return []

    monkeypatch.setattr(work, "read_learning_curve", hang)
    with ThreadPoolExecutor(60) as pool:
        stuck = [pool.submit(office.admin.get, "/p/busy/owner") for _ in range(60)]
        eventually(lambda: len(waiting) >= 16)
        assert (status(office, "calm")["items"], len(waiting)) == (30, 16)
        assert office.admin.get("/p/busy/healthz").status_code == 200
        release.set()
    assert {each.result().status_code for each in stuck} == {200}


@pytest.mark.parametrize("name", ["../../x.csv", "/x.csv"])
def test_nothing_in_a_zip_leaves_the_upload(office, name):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, "text\nhello there\n")
    office.admin.put(UPLOAD, params={"name": "a.zip"}, content=packed.getvalue())
    office.admin.post(f"{UPLOAD}/preview", json={}).raise_for_status()
    assert [path for path in office.workspace.folder.parent.rglob("x.csv") if UPLOAD[-16:] not in str(path)] == []


def test_a_zip_as_macos_or_windows_writes_it_keeps_its_names(office, tmp_path):
    photo, name = next(write_photos(tmp_path / "photos", 1).iterdir()).read_bytes(), "café 9.41\u202fAM.jpg"
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("photos\\", "")
        archive.writestr(f"photos\\{'x' * len(name.encode())}", photo)
    unflagged = packed.getvalue().replace(b"x" * len(name.encode()), name.encode())
    office.admin.put("/api/v1/uploads/0123abcd", params={"name": "a.zip"}, content=unflagged).raise_for_status()
    assert office.admin.post("/api/v1/uploads/0123abcd/preview", json={}).json()["samples"] == [name]
