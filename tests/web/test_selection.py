"""The server and its real worker process together."""

import subprocess
from itertools import islice

import numpy as np
import pytest
from support.crew import at_once, eventually, names_by_key
from support.data import true_class

from crewlabel.project.status import read_status
from crewlabel.worker import supervisor
from crewlabel.worker.refit import Refitter
from crewlabel.worker.state import read_state

pytestmark = pytest.mark.slow


def vote_once(client, names):
    (lease,) = client.post("/api/v1/leases", json={"count": 1}).json()["leases"]
    answers = {"label": true_class(names[lease["key"]])}
    client.put(f"/api/v1/leases/{lease['id']}/vote", json={"answers": answers}).raise_for_status()
    return int(names[lease["key"]][1:])


@pytest.mark.parametrize("strategy", ["cal", "random"])
def test_items_served_to_many_labelers_come_from_the_top_of_their_rankings(serve, make_project, strategy):
    project = make_project(900, strategy=strategy, settings={"careless": "off"})
    site, names = serve(project, worker=True), names_by_key(project)
    clients = [site.labeler(f"p{i}") for i in range(20)]
    at_once(lambda client: [vote_once(client, names) for _ in range(5)], clients)
    for _ in range(3):
        eventually(lambda: read_status(project).up_to_date)
        state = read_state(project)
        fit, votes = Refitter(project).fit_to(state).assessment.assessments[0].fit, state.subproblems[0][0].record.votes
        leases = at_once(lambda client: client.post("/api/v1/leases").json()["leases"][0], clients)
        served = [int(names[lease["key"]][1:]) for lease in leases]
        assert len(set(served)) == 20
        for labeler, row in enumerate(served):
            # Of all that went to nobody else, a labeler gets what the strategy wants most from them.
            gone = [
                *votes.item[votes.labeler == labeler],
                *np.flatnonzero(state.filled("voted") >= state.settings.cap),
                *(set(served) - {row}),
            ]
            top = islice(fit.dealer().offers(labeler, np.setdiff1d(fit.candidates(labeler), gone)), 2)
            assert row in top
        at_once(lambda client: vote_once(client, names), clients)


def test_the_server_hands_out_what_the_pooled_dealer_would(serve, make_project):
    project = make_project(900, settings={"careless": "off"})
    site, names = serve(project, worker=True), names_by_key(project)
    clients = [site.labeler(f"p{i}") for i in range(20)]
    at_once(lambda client: [vote_once(client, names) for _ in range(3)], clients)
    eventually(lambda: read_status(project).up_to_date)
    state = read_state(project)
    dealer, votes = (
        Refitter(project).fit_to(state).assessment.assessments[0].fit.dealer(),
        state.subproblems[0][0].record.votes,
    )
    best = [next(dealer.offers(i, np.setdiff1d(np.arange(900), votes.item[votes.labeler == i]))) for i in range(20)]
    leases = at_once(lambda client: client.post("/api/v1/leases").json()["leases"][0], clients)
    assert [int(names[lease["key"]][1:]) for lease in leases] == best


def test_labeling_outlasts_a_dead_worker_and_a_new_one_takes_over(serve, project_maker, monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(supervisor.subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)) or started[-1])
    project = project_maker(60)
    ann, names = serve(project, worker=True).labeler("ann"), names_by_key(project)
    eventually(lambda: read_status(project).up_to_date)
    started[0].kill()
    assert len({vote_once(ann, names) for _ in range(50)}) == 50  # more than a list holds
    eventually(lambda: read_status(project).up_to_date)
    assert len(started) == 2
