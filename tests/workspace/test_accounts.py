import time

import pytest
from support.workspaces import PASSWORD, Office
from typer.testing import CliRunner

from crewlabel.cli import app
from crewlabel.workspace import signing_in


def sign_in(office, name, password=PASSWORD):
    return office.client().post("/api/v1/sign-in", json={"name": name, "password": password})


def add(office, name):
    return office.admin.post("/api/v1/accounts/add", json={"name": name}).raise_for_status().json()["link"]


def test_the_first_link_makes_one_admin_and_no_second(tmp_path, database_url):
    with Office(tmp_path / "workspace", database_url) as office:
        other = signing_in.first_link(office.workspace)
        assert office.with_admin().admin.get("/accounts").status_code == 200
        assert [office.client().get(link).status_code for link in (office.first_link, other)] == [404, 404]
        assert signing_in.first_link(office.workspace) is None
        assert (sign_in(office, " BOSS").status_code, sign_in(office, "boss", "wrong").status_code) == (204, 422)


def test_no_password_or_token_is_stored_as_it_is(office):
    link = add(office, "ann")
    stored = b"".join(path.read_bytes() for path in office.workspace.folder.glob("workspace.sqlite*"))
    assert b"$argon2id$" in stored
    assert [each for each in (PASSWORD, link[-40:], *office.admin.cookies.values()) if each.encode() in stored] == []


def test_attempts_are_limited_until_an_admins_link_resets_the_password(any_office):
    office = any_office
    ann = office.accept(add(office, "ann"))
    assert [sign_in(office, "ann", "guess").status_code for _ in range(11)] == [422] * 10 + [429]
    assert (sign_in(office, "Ann").status_code, sign_in(office, "boss").status_code) == (429, 204)
    arguments = ["workspace", "reset-password", "ann", "--workspace", str(office.workspace.folder)]
    link = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout.strip()
    office.accept(link)
    assert sign_in(office, "ann").status_code == 204
    assert (ann.get("/account").status_code, office.client().get(link).status_code) == (303, 404)


def test_an_unknown_name_gets_the_same_refusal_as_a_wrong_password(office):
    assert sign_in(office, "nobody\0").json() == sign_in(office, "boss", "wrong").json()


def test_links_and_sessions_expire(office, monkeypatch):
    link, now = add(office, "ann"), time.time()
    monkeypatch.setattr(signing_in.time, "time", lambda: now + signing_in.SESSION_SECONDS + 1)
    assert (office.client().get(link).status_code, office.admin.get("/").status_code) == (404, 303)


def test_a_new_password_needs_the_old_one_and_signs_other_browsers_out(office):
    (other := office.client()).post("/api/v1/sign-in", json={"name": "boss", "password": PASSWORD})
    tries = [("wrong", "another long one"), (PASSWORD, "short"), (PASSWORD, "another long one")]
    codes = [office.admin.post("/api/v1/password", json={"old": old, "new": new}).status_code for old, new in tries]
    assert (codes, office.admin.get("/").status_code, other.get("/").status_code) == ([422, 422, 204], 200, 303)


def test_a_disabled_account_loses_its_session_its_tokens_and_the_owners_links(office):
    api = f"/p/{office.project('pets')}/api/v1"
    ann = office.member("pets", "ann", "owner")
    token = ann.post(f"{api}/project/tokens", json={"title": "nightly"}).json()["link"]
    link = ann.post(f"{api}/owner-links").json()["link"]
    clients = [ann, office.client(token), office.client(link[-40:])]
    assert [each.get(f"{api}/status").status_code for each in clients] == [200] * 3
    office.admin.post("/api/v1/accounts/change", json={"name": "ann", "disabled": True}).raise_for_status()
    assert [each.get(f"{api}/status").status_code for each in clients] == [401] * 3
    assert sign_in(office, "ann").status_code == 422


@pytest.mark.parametrize("change", [{"admin": False}, {"disabled": True}])
def test_the_last_admin_stays(office, change):
    refused = office.admin.post("/api/v1/accounts/change", json={"name": "boss", **change})
    assert ("without an admin" in refused.json()["detail"], office.admin.get("/accounts").status_code) == (True, 200)


@pytest.mark.parametrize("then", ["//other.test", "/\\other.test", "https://other.test", "javascript:alert(1)"])
def test_signing_in_leads_only_into_the_workspace(office, then):
    assert 'data-then="/"' in office.client().get("/sign-in", params={"then": then}).text
    assert 'data-then="/p/x/owner"' in office.client().get("/p/x/owner", follow_redirects=True).text


def test_another_sites_page_cannot_act_with_a_session(office):
    paths = ("/api/v1/sign-out", f"/p/{office.project('pets')}/api/v1/stop")
    assert [office.admin.post(path, headers={"Sec-Fetch-Site": "same-site"}).status_code for path in paths] == [403] * 2


def give(client, project, name, role):
    return client.post(f"/p/{project}/api/v1/project/members", json={"names": [name], "role": role})


def test_a_link_never_gives_its_maker_more_than_they_have(office):
    office.project("a"), office.project("b")
    olga, bert = office.member("a", "olga", "owner"), office.member("b", "bert", "owner")
    kept = give(olga, "a", "carol", "labeler").json()[0]["link"]
    give(bert, "b", "carol", "owner").raise_for_status()
    assert give(olga, "a", "carol", "reviewer").json()[0]["link"] is None
    assert office.accept(kept).get("/p/b/api/v1/status").status_code == 404

    kept = give(olga, "a", "eve", "labeler").json()[0]["link"]
    office.admin.post("/api/v1/accounts/change", json={"name": "eve", "admin": True}).raise_for_status()
    assert office.client().get(kept).status_code == 404

    kept = give(olga, "a", "dave", "labeler").json()[0]["link"]
    give(office.admin, "a", "olga", "reviewer")
    assert office.client().get(kept).status_code == 404


def test_a_former_admin_keeps_neither_a_project_that_they_labelled_in_nor_their_links(office):
    api, ann = f"/p/{office.project('pets')}/api/v1", office.accept(add(office, "ann"))
    office.admin.post("/api/v1/accounts/change", json={"name": "ann", "admin": True})
    ann.post(f"{api}/join").raise_for_status()
    link = ann.post("/api/v1/accounts/link", json={"name": "boss"}).json()["link"]
    office.admin.post("/api/v1/accounts/change", json={"name": "ann", "admin": False})
    assert (ann.get(f"{api}/backup").status_code, office.client().get(link).status_code) == (403, 404)


def test_a_token_makes_no_owners_link_and_a_disabled_labelers_link_ends(office):
    api = f"/p/{office.project('pets')}/api/v1"
    token = office.admin.post(f"{api}/project/tokens", json={"title": "nightly"}).json()["link"]
    assert office.client(token).post(f"{api}/owner-links").status_code == 403
    lee = office.client(office.admin.post(f"{api}/invite", json={"labelers": ["lee"]}).json()[0]["token"])
    office.member("pets", "lee", "labeler")
    assert lee.post(f"{api}/leases", json={"count": 1}).status_code == 200
    office.admin.post("/api/v1/accounts/change", json={"name": "lee", "disabled": True})
    assert lee.post(f"{api}/leases", json={"count": 1}).status_code == 401


def test_a_bulk_action_adopts_only_labels_that_were_seen(office):
    api = f"/p/{office.project('pets')}/api/v1"
    office.admin.put(f"{api}/uploads/0123abcd?name=votes.csv", content="item,labeler,label\ni000,aB,dog\ni000,Ab,dog")
    office.admin.post(f"{api}/uploads/0123abcd/import", json={}).raise_for_status()
    office.admin.post(f"{api}/refit").raise_for_status()
    assert office.admin.get(f"{api}/status").json()["votes"] == 2

    def act(**body):
        return office.admin.post(f"{api}/actions", json={"action": "confirm"} | body)

    assert "looked at" in act(filter={}).text
    assert "By now 30 items match" in act(action="remove", filter={}, seen=3).text
    assert "changed meanwhile" in act(items=["i000"], seen={"i000": "cat"}).text
    assert act(items=["i000"], seen={"i000": "dog"}).json()["changed"] == 1
