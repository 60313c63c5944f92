"""Who may call the route in a workspace, and when a predict token ends."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from support.crew import eventually
from support.published import CAT, UNCLEAR, of_features

from crewlabel import InputError, Project
from crewlabel.project.classifier import answering, versions
from crewlabel.store.workspace import accounts as stored_accounts
from crewlabel.web import predicting
from crewlabel.web.workspace.app import PROJECT_ROUTERS, ROUTERS
from crewlabel.workspace import accounts, projects

API = "/p/pets/api/v1"


@pytest.fixture
def pets(office):
    projects.build(office.workspace, None, "pets", "Made the project", lambda folder, _: of_features(folder).close())
    with Project.open(office.workspace.projects_folder / "pets") as project:
        project.publish_model(0.9)
        yield project


def made_by(office, client, name, **more):
    reply = client.post(f"{API}/predict-tokens", json={"name": name, **more})
    return office.client(reply.raise_for_status().json()["token"])


def status(client, api=API):
    return client.post(f"{api}/predict", json={"items": [CAT]}).status_code


def test_only_owners_and_the_projects_own_tokens_may_ask_and_a_token_does_nothing_else(office, pets):
    office.project("other")
    clients = {role: office.member("pets", role, role) for role in ("owner", "reviewer", "labeler")}
    api_token = office.client(office.admin.post(f"{API}/project/tokens", json={"title": "nightly"}).json()["link"])
    token = made_by(office, clients["owner"], "desk")
    assert [status(own) for own in (*clients.values(), api_token, token)] == [200, 403, 403, 200, 200]
    assert [status(token, f"/p/{name}/api/v1") for name in ("other", "missing")] == [401, 401]
    assert "would outlast it" in api_token.post(f"{API}/predict-tokens", json={"name": "more"}).text
    foreign = {"Origin": "http://elsewhere.test"}
    assert clients["owner"].post(f"{API}/predict", json={"items": []}, headers=foreign).status_code == 403
    assert projects.read_log(office.workspace, "pets")[0].change == "Made a predict token (name: desk)"
    stranger = office.client()
    for prefix, routers in (("", ROUTERS), ("/p/pets", PROJECT_ROUTERS)):
        for route in (route for router in routers for route in router.routes):
            address = min(route.methods), prefix + re.sub("{.*?}", "0", route.path)
            assert token.request(*address).status_code in (403, stranger.request(*address).status_code), address


@pytest.mark.slow
def test_a_token_ends_with_its_makers_rights(office, pets, tmp_path):
    tokens = {name: made_by(office, office.member("pets", name, "owner"), name) for name in ("ann", "bob", "cy", "dee")}
    tokens["link"] = made_by(office, office.client(pets.owner_link().rpartition("/")[2]), "link")
    tokens["command"] = office.client(pets.make_predict_token("command"))

    def working():
        return {name for name, client in tokens.items() if status(client) == 200}

    assert working() == set(tokens)
    office.admin.post(f"{API}/project/members", json={"names": ["ann"], "role": None}).raise_for_status()
    assert working() == {"bob", "cy", "dee", "command"}
    office.admin.post(f"{API}/project/members", json={"names": ["bob"], "role": "reviewer"}).raise_for_status()
    accounts.change_account(office.workspace, "boss", "cy", disabled=True)
    assert working() == {"dee", "command"}
    pets.backup(tmp_path / "backup.zip")
    projects.restore(office.workspace, None, "again", tmp_path / "backup.zip")
    assert [status(tokens[name], "/p/again/api/v1") for name in ("dee", "command")] == [401, 200]


@pytest.mark.slow
def test_a_token_waits_for_its_makers_single_sign_on(office, pets):
    invited = office.admin.post(f"{API}/project/members", json={"names": ["ann@example.org"], "role": "owner"})
    token = made_by(office, office.sign_on("ann@example.org", link=invited.json()[0]["link"]), "desk")
    assert status(token) == 200
    with office.workspace.changing() as tx:
        account = stored_accounts.named(tx, "ann@example.org")
        stored_accounts.change(tx, account.id, signed_on_at=time.time() - 8 * 86400)
    assert status(token) == 401
    office.sign_on("ann@example.org")
    assert status(token) == 200


@pytest.mark.slow
def test_an_archived_project_answers_and_takes_no_item(office, pets):
    token = made_by(office, office.admin, "desk", collect=True)
    office.admin.post(f"{API}/project/archive", json={"archived": True}).raise_for_status()
    assert token.post(f"{API}/predict", json={"items": [UNCLEAR]}).json()["predictions"][0]["label"] is None
    (warning,) = eventually(lambda: token.post(f"{API}/predict", json={"items": [CAT]}).json()["warnings"])
    assert "1 item could not join the project. The project is archived." in warning
    assert pets.status().items == 90
    assert "archived" in office.admin.post(f"{API}/model-versions/publish", json={}).text
    office.admin.post(f"{API}/predict-tokens/end", json={"name": "desk"}).raise_for_status()


@pytest.mark.slow
def test_waiting_predictions_take_none_of_a_projects_turns(office, pets, monkeypatch):
    token, go_on, features = made_by(office, office.admin, "desk"), threading.Event(), answering._features
    monkeypatch.setattr(answering, "_features", lambda *given: go_on.wait() and features(*given))
    monkeypatch.setattr(predicting, "_MOST_UNDER_WAY", 20)
    with ThreadPoolExecutor(21) as pool:
        try:
            replies = [pool.submit(status, token) for _ in range(21)]
            assert eventually(lambda: [own.result() for own in replies if own.done()]) == [429]
            assert office.admin.get(f"{API}/status").status_code == 200
        finally:
            go_on.set()


@pytest.mark.slow
def test_an_uploaded_backups_version_may_not_name_a_folder_as_its_encoder(office, pets, tmp_path):
    encoder = {"name": f"hf:{tmp_path}", "precision": "float32", "revision": "text@", "width": 8}
    versions.publish(pets.storage, replace(pets.published_model(), encoder=encoder), [], None)
    pets.backup(tmp_path / "backup.zip")
    with office.workspace.database.reading() as tx:
        boss = stored_accounts.named(tx, "boss")
    with pytest.raises(InputError, match="may not load"):
        projects.restore(office.workspace, boss, "again", tmp_path / "backup.zip")
