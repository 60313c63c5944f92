"""Whoever loses their rights loses every way in."""

import time

import pytest
from support.workspaces import PASSWORD, Office

from crewlabel.project.folder.backups import back_up_folder
from crewlabel.project.folder.storage import MANIFEST
from crewlabel.workspace import projects, signing_in

API = "/p/pets/api/v1"


def by_link(office, name):
    return office.client(office.admin.post(f"{API}/invite", json={"labelers": [name]}).json()[0]["token"])


def remove(office, name):
    office.admin.post(f"{API}/project/members", json={"names": [name], "role": None}).raise_for_status()


def disable(office, name, disabled=True):
    office.admin.post("/api/v1/accounts/change", json={"name": name, "disabled": disabled}).raise_for_status()


@pytest.mark.parametrize("leave", [remove, disable])
def test_a_labelers_link_ends_with_the_membership_whatever_the_role_and_the_order(any_office, leave):
    office = any_office
    office.project("pets")
    stays, links = by_link(office, "zoe"), {"rita": by_link(office, "Rita"), "olga": by_link(office, "olga")}
    for name, role in {"rita": "reviewer", "olga": "owner", "later": "reviewer"}.items():
        office.admin.post(f"{API}/project/members", json={"names": [name], "role": role}).raise_for_status()
    links["later"] = by_link(office, "later")
    for name, link in links.items():
        lease = link.post(f"{API}/leases").json()["leases"][0]
        leave(office, name)
        vote = link.put(f"{API}/leases/{lease['id']}/vote", json={"answers": {"label": "cat"}})
        assert [each.status_code for each in (link.get(lease["url"]), vote, link.post(f"{API}/leases"))] == [401] * 3
    assert office.admin.get(f"{API}/status").json()["open_leases"] == 0
    assert stays.post(f"{API}/leases").json()["state"] == "working"


def test_somebody_who_is_enabled_again_works_by_their_account_alone(office):
    office.project("pets")
    link = by_link(office, "lee")
    office.member("pets", "lee", "labeler")
    disable(office, "lee"), disable(office, "lee", disabled=False)
    (lee := office.client()).post("/api/v1/sign-in", json={"name": "lee", "password": PASSWORD})
    assert [each.post(f"{API}/leases").status_code for each in (link, lee)] == [401, 200]


def test_links_end_also_in_a_project_that_was_out_of_reach(tmp_path):
    with Office(tmp_path / "workspace").with_admin() as office:
        manifest = office.workspace.projects_folder / office.project("pets") / MANIFEST
        olga = office.member("pets", "olga", "owner")
        tokens = [
            olga.post(f"{API}/owner-links").json()["link"][-40:],
            olga.post(f"{API}/invite", json={"labelers": ["olga"]}).json()[0]["token"],
        ]
        away = manifest.rename(tmp_path / "away")
        disable(office, "olga")
    away.rename(manifest)
    with Office(tmp_path / "workspace") as office:
        assert [office.client(token).post(f"{API}/leases").status_code for token in tokens] == [401, 401]


def test_a_restored_project_does_not_bring_back_the_link_of_a_removed_member(office, tmp_path):
    office.project("pets")
    links = [by_link(office, name) for name in ("rita", "zoe")]
    office.member("pets", "rita", "reviewer")
    back_up_folder(office.workspace.projects_folder / "pets", tmp_path / "pets.zip")
    remove(office, "rita")
    projects.restore(office.workspace, None, "again", tmp_path / "pets.zip")
    assert [link.post("/p/again/api/v1/leases").status_code for link in links] == [401, 200]


def test_a_single_sign_on_makes_no_way_in_that_outlasts_it(office):
    office.project("pets")
    office.admin.post("/api/v1/accounts/add", json={"name": "ann@example.org", "admin": True}).raise_for_status()
    ann = office.sign_on("ann@example.org")
    assert "no password to change" in ann.post("/api/v1/password", json={"new": PASSWORD}).text
    assert "your own account" in ann.post("/api/v1/accounts/link", json={"name": "ANN@example.org"}).text
    assert "outlast your single sign-on" in ann.post(f"{API}/owner-links").text
    assert 'type="password"' not in ann.get("/account").raise_for_status().text
    account = signing_in.session_holder(office.workspace, *ann.cookies.values())
    with pytest.raises(signing_in.InputError, match="another single sign-on"):
        signing_in.sign_in_as(office.workspace, signing_in.Identity("other", "1", "ann", False), None, account)

    office.accept(office.admin.post("/api/v1/accounts/link", json={"name": "ann@example.org"}).json()["link"])
    credentials = {"name": "ann@example.org", "password": PASSWORD}
    assert office.client().post("/api/v1/sign-in", json=credentials).status_code == 204


def test_the_session_and_tokens_of_somebody_whom_the_provider_has_removed_run_out(office, monkeypatch):
    office.project("pets")
    office.admin.post(f"{API}/project/members", json={"names": ["ann@example.org"], "role": "owner"})
    ann, now = office.sign_on("ann@example.org"), time.time()
    program = office.client(ann.post(f"{API}/project/tokens", json={"title": "nightly"}).json()["link"])
    for days, expected in [(0, [200, 200, 200]), (1, [401, 200, 200]), (8, [401, 401, 200])]:
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
        assert [each.get(f"{API}/status").status_code for each in (ann, program, office.admin)] == expected
    office.sign_on("ann@example.org")
    assert program.get(f"{API}/status").status_code == 200
