"""Reading never writes, and never refits."""

import pandas as pd
import pytest
from sqlalchemy import select
from support.crew import crowd_with_a_contrarian, refit

from crewlabel.client.project import local_project
from crewlabel.project.labelers import crowd_link, labeling
from crewlabel.project.labelers.invitations import invite
from crewlabel.project.settings.classes import add_class
from crewlabel.store.schema import metadata
from crewlabel.web import health, owner
from crewlabel.web.labeler import api, pages
from crewlabel.worker import access
from crewlabel.worker.refit import Refitter

ROUTERS = [api.router, pages.router, health.router, *owner.ROUTERS]
# These need a worker, or more.
UNANSWERED = ("certificate", "uploads/{upload}/sample", "columns/accuracy", "machines/instructions")
UNANSWERED += ("proportions", "ranking", "agreement", "report", "given", "issues", "model-versions/file")


def every_row(project):
    with project.database.reading() as tx:
        return {name: tx.execute(select(table)).all() for name, table in metadata.tables.items()}


@pytest.mark.parametrize("snapshot", ["none", "behind", "of other classes", "current"])
@pytest.mark.slow
def test_no_get_route_changes_the_database(serve, make_project, monkeypatch, snapshot):
    """Unless the snapshot is current, a refit would pause `bad`."""
    project = make_project(60)
    local_project(project).add_machine("bad", pd.DataFrame({"item": ["i000"], "label": "cat"}))
    if snapshot != "none":
        refit(project)
    ann, *_ = crowd_with_a_contrarian(project)
    if snapshot == "of other classes":
        add_class(project, None, "fish")
    key, token = labeling.claim(project, ann, 1).leases[0].key, invite(project, ["ann"])[0].token
    open_token = crowd_link.open_link(project).rpartition("/")[2]
    site = serve(project, worker=None)
    clients = site.owner(), site.client(token)
    if snapshot == "current":
        refit(project)
    monkeypatch.setattr(Refitter, "fit_to", None)
    monkeypatch.setattr(access, "_REFIT_SECONDS", 0.1)
    project.database.write_fault = "so that the health check tries to write"
    before, answered = every_row(project), {}
    described = clients[0].get("/openapi.json").json()["paths"]  # the pages are not in it

    for route in (route for router in ROUTERS for route in router.routes if "GET" in route.methods):
        path = route.path.format(key=key, upload="0123abcd", token=open_token if "crowd" in route.path else token)
        values = {"name": "bad", "labeler": "bad", "key": key}
        named = described.get(route.path, {"get": {"parameters": [{"name": "name"}, {"name": "key"}]}})["get"]
        query = {each["name"]: values[each["name"]] for each in named.get("parameters", []) if each["name"] in values}
        more = [{"what": what} for what in ("votes", "labelers", "pay", "model")] if "export" in path else []
        replies = [client.get(path, params=query | each) for client in clients for each in ({}, *more)]
        answered[route.path] = min(reply.status_code for reply in replies)
        assert max(reply.status_code for reply in replies) < 500, path
        assert every_row(project) == before, path

    assert len(answered) > 30
    assert {path for path, status in answered.items() if status >= 400} <= {
        f"/owner/plots/{name}.svg" for name in ("statistic", "quality") if snapshot != "current"
    } | {"/owner/certificate", "/owner/results/download", *(f"/api/v1/{name}" for name in UNANSWERED)}
    for page in ("", "/gallery", "/labeler?name=bad"):
        assert ('id="behind"' in clients[0].get(f"/owner{page}").text) == (snapshot != "current"), page
