"""The open link."""

import time
from dataclasses import replace

import pytest
from support.crew import at_once, join, labels_of, live_votes, pay_of, vote_rightly

from crewlabel.errors import InputError
from crewlabel.project.labelers import crowd_link, labeling
from crewlabel.project.labelers.pausing import pause

SETTINGS = {"id-parameter": "pid", "quota": "2", "signups": "3", "completion-code": "C0DE"}


def test_an_id_alone_opens_nobodys_work(serve, project_maker):
    project = project_maker(settings=SETTINGS)
    site, (_,) = serve(project), join(project, "ann")
    link, first, other = crowd_link.open_link(project), site.client(), site.client()
    assert "Start as p1" in other.get(link, params={"pid": "p1"}).text  # a preview uses nothing up
    assert first.post(link, params={"pid": "p1"}).status_code == 303
    for name in ("p1", "P1", "ann"):
        assert "has started already" in other.post(link, params={"pid": name}).text
    assert "no participant id" in other.post(link, params={"pid": "=cmd()"}).text
    assert other.post("/api/v1/leases").status_code == 401
    assert site.client(link.rpartition("/")[2]).get("/api/v1/status").status_code == 401
    assert first.get(link, params={"pid": "p1"}).headers["location"] == "/label?as=1"
    crowd_link.close_link(project)
    assert other.post(link, params={"pid": "p2"}).status_code == 404
    assert first.post("/api/v1/leases").json()["state"] == "working"


def test_the_cap_on_signups_holds_in_a_rush(serve, make_project):
    site = serve(make_project(settings=SETTINGS))
    link, clients = crowd_link.open_link(site.project), [site.client() for _ in range(8)]
    replies = at_once(lambda n: clients[n].post(link, params={"pid": f"p{n}"}), range(8))
    assert sorted(reply.status_code for reply in replies) == [303] * 3 + [422] * 5


def test_the_code_comes_after_the_quota_or_a_pause_and_late_votes_cannot_pass_the_quota(serve, make_project):
    project = make_project(300, settings=SETTINGS)
    site = serve(project)
    link, worker, paused = crowd_link.open_link(project), site.client(), site.client()
    worker.post(link, params={"pid": "worker"})
    paused.post(link, params={"pid": "paused"})

    project.setup, usual = replace(project.setup, lease_seconds=0.001), project.setup
    first = worker.post("/api/v1/leases", json={"count": 5}).json()
    assert (len(first["leases"]), "completion" in first) == (2, False)
    project.setup = usual
    time.sleep(0.01)
    paused.post("/api/v1/leases")  # ends the overdue ones
    leases = first["leases"] + worker.post("/api/v1/leases", json={"count": 5}).json()["leases"]
    for lease in leases:
        worker.put(f"/api/v1/leases/{lease['id']}/vote", json={"answers": {"label": "cat"}})
    assert sum(counted for _, _, counted in live_votes(project)) == 2 < len(live_votes(project))
    pause(project, ["paused"])
    for client, state in ((worker, "done"), (paused, "paused")):
        assert client.post("/api/v1/leases").json() == {"state": state, "leases": [], "completion": {"code": "C0DE"}}


def test_skipping_everything_ends_soon_and_shows_on_the_pay_sheet(project_maker):
    project = project_maker(60, settings=SETTINGS)
    person, _ = crowd_link.sign_up(project, crowd_link.open_link(project).rpartition("/")[2], "p1")
    while leases := labeling.claim(project, person.id, 1).leases:
        labeling.submit(project, person.id, leases[0].name, {}, skip="broken")
    assert pay_of(project)[["labeler", "votes", "skips"]].to_numpy().tolist() == [["p1", 0, 21]]


def test_nobody_signs_up_when_every_item_is_full(project_maker):
    project = project_maker(2, cap=1)
    vote_rightly(project, join(project, "ann")[0], 2)
    labels_of(project)
    with pytest.raises(InputError, match="no more people"):
        crowd_link.sign_up(project, crowd_link.open_link(project).rpartition("/")[2], "p1")
