"""A project that is served by itself is a workspace of one, and shows nothing of that."""

import time
from contextlib import closing

import httpx
import pytest
from sqlalchemy import exc
from support.crew import eventually, join, refit, vote_rightly
from support.processes import living_children
from support.statements import after_each_statement
from support.workspaces import Office

from crewlabel.project.labelers.invitations import owner_link
from crewlabel.project.status import read_status
from crewlabel.web.server import serving
from crewlabel.worker import supervisor
from crewlabel.workspace import open_projects


def client_of(project, url):
    token = owner_link(project).rpartition("/")[2]
    return httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False)


def workers_of(project):
    return living_children(naming=str(project.folder))


def test_it_gains_no_files_and_no_sign_in(project_maker, tmp_path):
    project = project_maker(3)
    before = set(tmp_path.rglob("*"))
    with serving(project, worker=False) as server, client_of(project, server.url) as owner:
        assert owner.get("/owner").status_code == 200
        for path in ("/sign-in", "/accounts", "/new", "/p/project0/owner", "/p//owner", "/owner/settings/tokens"):
            assert owner.get(path).status_code == 404, path
        refused = httpx.get(f"{server.url}/owner", trust_env=False)
        assert (refused.status_code, "sign-in" in refused.text) == (401, False)
    assert {path for path in set(tmp_path.rglob("*")) - before if not path.name.startswith("project.sqlite")} == set()


@pytest.mark.parametrize("is_lone", [True, False])
def test_a_proxy_may_keep_or_strip_the_sub_path(project_maker, tmp_path, is_lone):
    def check(client, prefix):
        for start in ("/labels", ""):
            assert client.get(f"{start}{prefix}/api/v1/status").json()["items"] == 30
            assert client.get(f"{start}{prefix}").headers["Location"] == f"/labels{prefix}/owner"
        assert client.get(f"/labelsx{prefix}/owner").status_code == 404

    address = "https://example.org/labels/"
    if is_lone:
        project = project_maker(30)
        with serving(project, public_url=address, worker=False) as server, client_of(project, server.url) as owner:
            check(owner, "")
    else:
        with Office(tmp_path / "workspace", public_url=address, worker=False).with_admin() as office:
            office.project("pets")
            office.admin.cookies = dict(office.admin.cookies)  # so that they also go to the stripped paths
            check(office.admin, "/p/pets")


@pytest.mark.slow
def test_its_worker_starts_at_once_ends_when_idle_and_comes_back_without_a_request(project_maker, monkeypatch):
    monkeypatch.setattr(open_projects, "IDLE_SECONDS", 0)
    monkeypatch.setattr(supervisor, "linger_for", lambda _: 0)
    project = project_maker(30)
    (ann,) = join(project, "ann")
    refit(project)
    assert not supervisor.has_work(project)
    with serving(project):
        eventually(lambda: workers_of(project))
        eventually(lambda: not workers_of(project))
        time.sleep(1)
        assert not workers_of(project)
        vote_rightly(project, ann, 3)
        eventually(lambda: read_status(project).up_to_date)
    assert not workers_of(project)


def test_a_failing_database_is_logged_once_and_the_worker_starts_when_it_is_back(project_maker, monkeypatch, caplog):
    def fail(_):
        raise exc.OperationalError("", {}, OSError("Connection refused"))

    monkeypatch.setattr(supervisor, "_RESTART_SECONDS", 0)
    with closing(supervisor.Supervisor(project_maker(3))) as watching:
        with after_each_statement(fail):
            assert [watching.poll(is_in_use=True) for _ in range(3)] == [False] * 3
        assert caplog.text.count("Connection refused") == 1
        assert watching.poll(is_in_use=True)
