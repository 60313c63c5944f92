"""The walk of every route, for every role and for the members of another project."""

import re

import pandas as pd
from support.crew import crowd_with_a_contrarian, refit

from crewlabel import Project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.web import owner
from crewlabel.web.labeler import api
from crewlabel.web.workspace.app import PROJECT_ROUTERS, ROUTERS
from crewlabel.workspace.projects import read_log

FOR_REVIEWERS = {
    *(f"/owner{page}" for page in ("", "/gallery", "/item", "/items/{key}", "/labeler")),
    *(f"/owner/{page}" for page in ("queue", "queue/answer", "certificate")),
    *(f"/owner/plots/{name}.svg" for name in ("labels", "accuracy", "statistic", "quality")),
    *(
        f"/api/v1/{name}"
        for name in ("decisions", "decisions/by-item", "examples", "remove", "find", "postpone", "join")
    ),
    *(f"/api/v1/{name}" for name in ("actions", "actions/undo", "audit/waiting", "audit/answers", "certificate")),
    *(f"/api/v1/finish/{name}" for name in ("queue", "release", "cant-tell", "ask-again")),
    *(f"/api/v1/decisions/{name}" for name in ("answer", "undo")),
    *(f"/api/v1/{name}" for name in ("item", "item/guess", "unreviewed", "texts")),
    *("/owner/written", "/api/v1/written/counts", "/api/v1/written/groups", "/owner/leanings", "/api/v1/leanings"),
    *("/owner/issues", "/api/v1/issues", "/api/v1/given"),
    *("/owner/additions", "/api/v1/additions"),
    *("/owner/results", "/owner/results/download"),
    *(f"/api/v1/{name}" for name in ("proportions", "ranking", "agreement", "groupings", "report")),
}
GIVE_ACCESS = ("/owner-links", "/predict-tokens")
FOR_ANYBODY = {"/sign-in", "/welcome/{token}", "/sso/callback", "/healthz"}
FOR_ANYBODY |= {f"/api/v1/{name}" for name in ("sign-in", "sign-out", "welcome", "sso")}
FOR_ACCOUNTS = {"/", "/account", "/api/v1/password", "/api/v1/accept"}
FOR_CREATORS = {"/new", *(f"/api/v1/uploads/{{upload}}{rest}" for rest in ("", "/preview", "/sample", "/create"))}


def routes_of(routers):
    return [(method, route.path) for router in routers for route in router.routes for method in route.methods]


def lets_in(client, method, path):
    reply = client.request(method, re.sub("{.*?}", "0", path))
    assert reply.status_code < 500, path
    is_refused = reply.status_code in (401, 403) or "no project of this name" in reply.text
    return not (is_refused or "/sign-in" in reply.headers.get("Location", ""))


def test_each_route_of_a_project_lets_in_only_its_roles(office):
    office.project("pets"), office.project("other")
    clients = {role: office.member("pets", role, role) for role in ("owner", "reviewer", "labeler")}
    clients |= {f"other {role}": office.member("other", f"other {role}", role) for role in list(clients)}
    for project in ("pets", "other"):
        post = lambda route, **body: office.admin.post(f"/p/{project}/api/v1/{route}", json=body).json()  # noqa: B023, E731
        clients[f"{project} token"] = office.client(post("project/tokens", title="nightly")["link"])
        clients[f"{project} link"] = office.client(post("invite", labelers=["zoe"])[0]["token"])
    clients |= {"admin": office.admin, "nobody": office.client()}
    owners = {"owner", "admin", "pets token"}
    routes = routes_of([*owner.ROUTERS, *PROJECT_ROUTERS])
    assert len(routes) > 80
    assert {path for _, path in routes} >= FOR_REVIEWERS
    for method, path in routes_of([api.router]):  # before `join` makes labelers of the others
        found = {name for name, client in clients.items() if lets_in(client, method, f"/p/pets{path}")}
        if path.endswith("/vote"):  # a missing body is refused first
            found = {
                name
                for name, client in clients.items()
                if "no lease" in client.put(f"/p/pets{path}", json={"skip": "unsure"}).text
            }
        assert found == {"labeler", "pets link"}, path
    for method, path in routes:
        expected = owners | ({"reviewer"} if path in FOR_REVIEWERS else set())
        expected -= {"pets token"} if "/api/v1/project/" in path or path.endswith(GIVE_ACCESS) else set()
        assert {name for name, client in clients.items() if lets_in(client, method, f"/p/pets{path}")} == expected, path


def test_each_route_of_the_workspace_lets_in_only_its_roles(office):
    office.project("pets")
    clients = {role: office.member("pets", role, role) for role in ("owner", "reviewer", "labeler")}
    token = office.admin.post("/p/pets/api/v1/project/tokens", json={"title": "nightly"}).json()["link"]
    clients |= {"admin": office.admin, "nobody": office.client(), "token": office.client(token)}
    for method, path in sorted(routes_of(ROUTERS), key=lambda route: "sign-out" in route[1]):
        expected = {"admin"} | ({"owner"} if path in FOR_CREATORS else set())
        expected = (
            {*clients}
            if path in FOR_ANYBODY
            else {*clients} - {"nobody", "token"}
            if path in FOR_ACCOUNTS
            else expected
        )
        assert {name for name, client in clients.items() if lets_in(client, method, path)} == expected, path


def test_a_stranger_cannot_tell_which_projects_exist(office):
    office.project("pets"), office.project("other")
    for client in (office.client(), office.member("other", "ann", "owner")):
        real, missing = (client.get(f"/p/{name}/api/v1/status") for name in ("pets", "missing"))
        assert (real.status_code, real.json()) == (missing.status_code, missing.json())
        assert "pets" not in client.get("/").text


def test_a_reviewer_sees_no_money_and_their_labels_are_final(office):
    office.project("pets", settings={"price": "7.77", "currency": "ZAR", "owner-price": "9", "target": "0.9"})
    with ProjectStorage(office.workspace.projects_folder / "pets") as storage:
        crowd_with_a_contrarian(storage)
        refit(storage)
    reviewer = office.member("pets", "rita", "reviewer")
    assert "ZAR" in office.admin.get("/p/pets/owner").text
    for page in ("", "/gallery", "/queue", "/queue?goal=measure", "/queue?goal=target", "/labeler?name=bad"):
        text = reviewer.get(f"/p/pets/owner{page}").raise_for_status().text
        assert not re.search("ZAR|7[.]77|owner/settings|api/v1/export", text), page
    reviewer.post("/p/pets/api/v1/decisions", json={"items": ["i000"], "answers": {"label": "dog"}}).raise_for_status()
    with Project.open(office.workspace.projects_folder / "pets") as project:
        assert project.items(show="owner")[["item", "label"]].to_numpy().tolist() == [["i000", "dog"]]
    assert read_log(office.workspace, "pets")[0][2:] == (
        "rita",
        "pets",
        "Labelled items (items: i000; answers: label = dog)",
    )


def test_a_labeler_has_one_home_and_loses_a_project_with_their_role(office):
    office.project("pets"), office.project("plants"), office.project("secret")
    ann = office.member("pets", "ann", "labeler")
    again = office.admin.post("/p/plants/api/v1/project/members", json={"names": ["ANN"], "role": "labeler"})
    assert again.json() == [{"name": "ann", "link": None}]
    assert re.findall(r'href="/p/(\w+)/label"', ann.get("/").text) == ["pets", "plants"]
    assert ann.post("/p/pets/api/v1/leases?as=0").json()["state"] == "working"
    office.admin.post("/p/pets/api/v1/project/members", json={"names": ["ann"], "role": None}).raise_for_status()
    assert ann.post("/p/pets/api/v1/leases?as=0").status_code == 401
    assert office.admin.get("/p/pets/api/v1/status").json()["open_leases"] == 0


def test_a_token_connects_until_it_is_ended_and_its_changes_are_logged(any_office):
    office, api = any_office, "/p/pets/api/v1/project/tokens"
    office.project("Pets")
    token = office.admin.post(api, json={"title": "nightly"}).json()["link"]
    with Project.connect(f"{office.url}/p/pets", token) as project:
        project.settings(budget=500)
        project.import_votes(pd.DataFrame({"item": ["i000"], "labeler": "ann", "label": "cat"}))
        assert project.invite("bob")["link"][0].startswith(f"{office.url}/p/pets/join/")
    changes = {entry.change: entry.actor for entry in read_log(office.workspace, "pets")}
    assert changes["Changed the settings (Vote limit: 500)"] == "boss, by the token nightly"
    office.admin.post(f"{api}/end", json={"title": "nightly"}).raise_for_status()
    assert office.client(token).get("/p/pets/api/v1/status").status_code == 401
