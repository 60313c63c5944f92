"""Each event is sent once for each time that it happens."""

import shutil
import socket
from types import SimpleNamespace

import pytest
from support.chat_server import failure
from support.crew import crowd_with_a_contrarian, join, vote_rightly
from support.data import CLASSES, blobs, texts, true_class

from crewlabel import Project
from crewlabel.project.folder.health import problems
from crewlabel.project.pipelines.sending import send_next
from crewlabel.project.pipelines.watching import note_faults, notice_stop
from crewlabel.store import events, project_row
from crewlabel.web.server import serving


@pytest.fixture
def heard(receiver):
    """Sends what is due, and returns the type and the data of the events that are new."""

    def hear(project):
        while send_next(project.storage, "ours"):
            pass
        new, receiver.events = receiver.events, []
        assert all(event["data"].pop("project") == project.storage.name for event in new)
        return [(event["type"], event["data"]) for event in new]

    return hear


def stopped(*reasons):
    return [("project.stopped", {"reason": reason}) for reason in reasons]


def test_each_stop_by_the_owner_is_told_once(make_project, subscribed, heard):
    project = subscribed(make_project())
    project.stop(), project.stop(), project.settings(budget=50), project.refit(), project.reopen(), project.stop()
    assert heard(project) == stopped("owner", "owner")


@pytest.mark.parametrize("reason", ["settled", "margin", "target"])
def test_a_stop_that_follows_from_a_refit_is_told(project_maker, subscribed, heard, reason):
    project = subscribed(project_maker())
    for state in (reason, reason, None, reason):
        with project.storage.database.writing() as tx:
            project_row.set_stopped(tx, state)
    assert heard(project) == stopped(reason, reason)


def test_a_spent_budget_is_told_by_whatever_sees_it_first(make_project, subscribed, heard):
    project = subscribed(storage := make_project(budget=2))
    (ann,) = join(storage, "ann")
    for budget, see in [(4, project.refit), (6, lambda: notice_stop(storage))]:
        vote_rightly(storage, ann, 2)
        see()
        assert heard(project) == stopped("budget")
        project.refit(), notice_stop(storage), project.settings(budget=budget)
        assert heard(project) == []
    vote_rightly(storage, ann, 2)
    project.settings(budget=None)  # before anything else has looked
    assert heard(project) == stopped("budget")


def test_the_cap_is_told_again_after_more_items(project_maker, subscribed, heard):
    project = subscribed(storage := project_maker(6, cap=1))
    (ann,) = join(storage, "ann")
    vote_rightly(storage, ann, 6), project.refit(), project.refit()
    assert heard(project) == stopped("cap")
    project.add(texts(9)[6:], blobs(9)[0][6:]), project.refit()
    assert heard(project) == []
    vote_rightly(storage, ann, 3), project.refit()
    assert heard(project) == stopped("cap")


def test_a_webhook_hears_nothing_from_before_it_and_only_its_types(project_maker, subscribed, heard):
    storage = project_maker(budget=1)
    vote_rightly(storage, *join(storage, "ann"), 1)
    project = subscribed(storage)
    project.refit()
    subscribed(storage, ["model.published", "addition.drifted"]).stop()
    with storage.database.writing() as tx:
        events.record(tx, "model.published", version=1)
    assert heard(project) == [("model.published", {"version": 1})]


def test_an_event_goes_with_its_transaction(make_project, subscribed, heard):
    project = subscribed(make_project())

    def stop_and_fail(tx):
        project_row.change(tx, stopped="owner")
        raise KeyError

    with pytest.raises(KeyError):
        project.storage.database.write(stop_and_fail)
    assert heard(project) == []
    project.stop()
    assert heard(project) == stopped("owner")


def test_a_pause_is_told_but_not_its_confirmation(project_maker, subscribed, heard):
    project = subscribed(project_maker(), "labeler.paused")
    crowd_with_a_contrarian(project.storage)
    project.refit(), project.pause(["bad"]), project.pause(["ann"]), project.pause(["ann"]), project.resume(["ann"])
    assert [data for _, data in heard(project)] == [{"labeler": "bad", "by": "test"}, {"labeler": "ann", "by": "owner"}]


def test_a_certificate_is_told_with_its_claims_and_then_the_stop(project_maker, subscribed, heard):
    project = subscribed(project_maker(settings={"target": "0.7"}))
    vote_rightly(project.storage, *join(project.storage, "ann"), 20)
    while queue := project.owner_queue(12):
        project.decide({item: true_class(item) for item in queue})
    project.refit(), project.settings(price=1), project.refit()
    (kind, data), *others = heard(project)
    assert (kind, data["number"], data["digest"]) == ("labels.certified", 1, project.certificate().digest)
    assert [(claim["measure"], claim["bound"] >= 0.7) for claim in data["claims"]] == [("accuracy", True)]
    assert others == stopped("target")


def test_a_stopped_machine_is_told_without_the_endpoints_words(tmp_path, subscribed, heard, endpoint):
    endpoint.answer = lambda _: failure(402, "no money for the item's text")
    with Project.create(tmp_path / "job", texts(9), CLASSES, blobs(9)[0], on_warning=bool) as project:
        subscribed(project.storage)
        project.add_machine("judge", llm="small", endpoint="mock"), project.refit()
        assert project.status().machines[0].problem
        assert heard(project) == [("machine.stopped", {"machine": "judge"})]


def test_a_fault_is_told_once_by_each_host_that_has_it(project_maker, subscribed, heard, tmp_path, monkeypatch):
    project = subscribed(storage := project_maker(6, photos=True))
    for _ in range(2):
        (tmp_path / "photos").rename(tmp_path / "away")
        for _ in range(2):
            note_faults(storage, problems(storage))
            with monkeypatch.context() as other_host:
                other_host.setattr(socket, "gethostname", lambda: "has-the-photos")
                note_faults(storage, [])
        fault = {"kind": "photos", "message": problems(storage)[0].message, "host": socket.gethostname()}
        assert heard(project) == [("project.fault", fault)]
        (tmp_path / "away").rename(tmp_path / "photos")
        note_faults(storage, problems(storage))


def test_a_server_notices_a_spent_budget_and_lost_features_without_a_worker(project_maker, subscribed, receiver):
    project = subscribed(storage := project_maker(budget=1))
    with serving(storage, worker=False), Project.connect(project.owner_link()):  # which opens it
        vote_rightly(storage, *join(storage, "ann"), 1)
        assert receiver.wait_for("project.stopped")[0]["reason"] == "budget"
        shutil.rmtree(storage.folder / "features")
        assert receiver.wait_for("project.fault")[0]["kind"] == "features"


def test_a_full_disk_is_told_and_retried_without_storing_anything(project_maker, subscribed, receiver, monkeypatch):
    project = subscribed(storage := project_maker())
    receiver.answer = lambda _: 204 if len(receiver.tries) > 1 else 500
    # Nobody else can write meanwhile.
    with serving(storage, worker=False), Project.connect(project.owner_link()), storage.database.writing():
        full = SimpleNamespace(disk_usage=lambda _: SimpleNamespace(free=0))
        monkeypatch.setattr("crewlabel.project.folder.health.shutil", full)
        assert [data["kind"] for data in receiver.wait_for("project.fault")] == ["disk"]
    assert len({own.id for own in receiver.tries}) == 1
