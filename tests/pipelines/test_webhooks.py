"""Declaring receivers, and delivering to them."""

import asyncio
import json
import re
import subprocess
import sys
import time
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

import pytest
from sqlalchemy import func, select, update
from support.crew import at_once, eventually, join, vote_rightly
from support.ports import free_port
from support.processes import ForkedServer, run_forked
from support.receivers import receiving
from support.site import Site
from support.workspaces import Office

from crewlabel import InputError, Project
from crewlabel.client.project import local_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.pipelines import sending
from crewlabel.project.pipelines.receivers import VARIABLE, declared_receivers
from crewlabel.project.pipelines.sending import send_next, wait_after
from crewlabel.store import events, webhooks
from crewlabel.store.webhooks import Delivery
from crewlabel.web.server import serving
from crewlabel.workspace import projects


def publish(storage, *versions):
    with storage.database.writing() as tx:
        for version in versions:
            events.record(tx, "model.published", version=version)


def standing(project):
    return project.webhooks().set_index("receiver").loc["ours"]


def end_holds(storage):
    """As if a minute had passed."""
    with storage.database.writing() as tx:
        tx.execute(update(webhooks.deliveries).values(held_until=0, due_at=0))


def test_a_server_delivers_what_happened_before_it_started_and_meanwhile(make_project, subscribed, receiver):
    project = subscribed(storage := make_project())
    project.stop()
    assert (standing(project)["waiting"], receiver.tries) == (1, [])
    with serving(storage, worker=False), Project.connect(project.owner_link()) as remote:
        remote.invite("ann"), remote.pause(["ann"])
        receiver.wait_for("labeler.paused")
        eventually(lambda: standing(remote)["waiting"] == 0)
        assert remote.webhooks().equals(project.webhooks())
    first, second = receiver.events
    assert datetime.fromisoformat(first.pop("timestamp")).timestamp() <= time.time()
    assert first == {"type": "project.stopped", "data": {"project": "project0", "reason": "owner"}}
    assert second["data"] == {"project": "project0", "labeler": "ann", "by": "owner"}
    assert [own.path for own in receiver.tries] == ["/hooks?token=hush"] * 2
    assert len({own.id for own in receiver.tries}) == 2


def test_a_retry_keeps_its_id_and_body_and_follows_no_redirect(make_project, subscribed, receiver):
    project, statuses = subscribed(make_project()), [500, 307, 204]
    receiver.answer = lambda _: statuses.pop(0)
    project.stop()
    for failures, problem in enumerate(["It answered 500.", "It answered 307, and no redirect is followed."], 1):
        eventually(lambda: send_next(project.storage, "ours"))
        assert standing(project)[["failures", "problem", "waiting"]].tolist() == [failures, problem, 1]
    eventually(lambda: send_next(project.storage, "ours"))
    assert standing(project).drop("last_delivery").tolist() == [None, 0, None, 0, None, 0]
    assert len(receiver.tries) == 3
    assert len({(own.id, own.body, own.path) for own in receiver.tries}) == 1


def test_the_waits_grow_and_end_after_about_three_days():
    *waits, last = [wait_after(Delivery("", "", {}, 0, tries)) for tries in range(sending.TRIES)]
    assert (waits[:3], waits == sorted(waits), last, round(sum(waits) / 86_400)) == ([5, 15, 45], True, None, 3)


def test_a_refused_event_holds_up_no_later_one_and_is_given_up(project_maker, subscribed, receiver, monkeypatch):
    monkeypatch.setattr(sending, "TRIES", 2)
    monkeypatch.setattr(sending, "wait_after", lambda own: wait_after(own) and 3600)
    project = subscribed(storage := project_maker())
    receiver.answer = lambda _: 400 if b'"version": 1' in receiver.tries[-1].body else 200
    publish(storage, 1, 2)
    assert [send_next(storage, "ours") for _ in range(3)] == [True, True, False]
    assert [data["version"] for data in receiver.data_of("model.published")] == [2]
    project.test_webhook("ours")  # which ends the wait
    assert send_next(storage, "ours")
    assert standing(project)[["waiting", "given_up"]].tolist() == [0, 1]


def test_an_answer_that_trickles_times_out(project_maker, subscribed, receiver, monkeypatch):
    def trickle(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
        while not receiver.closing.wait(0.01):
            handler.wfile.write(b"o")

    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 0.2)
    project, receiver.answer = subscribed(project_maker()), trickle
    with pytest.raises(InputError, match="did not answer within"):
        project.test_webhook("ours")


def test_a_receiver_that_hangs_holds_up_no_other_and_no_vote(project_maker, subscribed, receiver, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 3600)
    with receiving() as hanging:
        monkeypatch.setenv(VARIABLE, f"hanging={hanging.url} ours={receiver.url}")
        project = subscribed(storage := project_maker())
        hanging.secret, hanging.answer = project.add_webhook("hanging"), lambda _: hanging.closing.wait() and 204
        with serving(storage, worker=False), Project.connect(project.owner_link()):  # which opens it
            publish(storage, 1)
            eventually(lambda: hanging.tries)
            vote_rightly(storage, *join(storage, "ann"), 3), project.refit(), publish(storage, 2)
            assert [data["version"] for data in receiver.wait_for("model.published", 2)] == [1, 2]
            assert (len(hanging.tries), project.status().votes) == (1, 3)
            hanging.closing.set()
            hanging.wait_for("model.published", 2)


def test_several_hosts_send_each_event_once(make_project, subscribed, receiver):
    subscribed(storage := make_project())
    publish(storage, *range(12))

    def host(_):
        with ProjectStorage(storage.folder) as own:
            while send_next(own, "ours"):
                pass

    at_once(host, range(3))
    assert sorted(data["version"] for data in receiver.data_of("model.published")) == list(range(12))


def test_nothing_goes_to_a_receiver_that_is_not_declared(project_maker, subscribed, receiver, monkeypatch):
    project = subscribed(project_maker())
    for name in ("theirs", receiver.url):
        with pytest.raises(InputError, match=f"is declared here. The receivers are 'ours'.*{VARIABLE}"):
            project.add_webhook(name)
    project.stop()
    with monkeypatch.context() as later:
        later.delenv(VARIABLE)
        for send in (project.test_webhook, lambda name: send_next(project.storage, name)):
            with pytest.raises(InputError, match="No receiver 'ours' is declared"):
                send("ours")
        assert ("not declared here" in standing(project)["problem"], receiver.tries) == (True, [])
    assert send_next(project.storage, "ours")


@pytest.mark.parametrize(
    "text", ["hush", "a=ftp://localhost/hush", "a=http:///hush", "a=http://localhost:hush", "a=http://[::1]:99999/hush"]
)
def test_a_bad_declaration_is_refused_without_quoting_it(monkeypatch, text):
    monkeypatch.setenv(VARIABLE, f"good=http://127.0.0.1/ {text}")
    with pytest.raises(InputError, match="number 2 is not declared as NAME=URL") as raised:
        declared_receivers()
    assert "hush" not in str(raised.value)


def test_adding_testing_and_removing(project_maker, subscribed, receiver, monkeypatch):
    project = subscribed(project_maker())
    assert project.add_webhook("ours", ["project.fault", "project.stopped"] * 2) == receiver.secret
    assert standing(project)["events"] == ["project.stopped", "project.fault"]
    for events_, message in [("stopped", "no event 'stopped'. Choose from project.stopped"), ([], "Choose one or")]:
        with pytest.raises(InputError, match=message):
            project.add_webhook("ours", events_)

    async def in_a_notebook():
        project.test_webhook("ours")

    asyncio.run(in_a_notebook())
    assert receiver.data_of("webhook.tested") == [{"project": "project0"}]
    project.stop(), project.remove_webhook("ours")
    with pytest.raises(InputError, match="no webhook to 'ours'"):
        project.remove_webhook("ours")
    assert project.add_webhook("ours") != receiver.secret
    assert standing(project)["waiting"] == 0
    with pytest.raises(InputError, match="It answered 401"):
        project.test_webhook("ours")
    monkeypatch.setenv(VARIABLE, f"ours=http://127.0.0.1:{free_port()}/")
    with pytest.raises(InputError, match="It cannot be reached"):
        project.test_webhook("ours")


def test_no_page_or_list_shows_a_secret_or_a_whole_address(project_maker, subscribed, receiver):
    with closing(Site(subscribed(project_maker()))) as site:
        paths = ("/owner/settings/webhooks", "/api/v1/webhooks", "/api/v1/webhooks/receivers")
        shown = "".join(site.get(path).raise_for_status().text for path in paths)
        assert site.post("/api/v1/webhooks/add", json={"receiver": "ours", "url": receiver.url}).status_code == 422
    assert [text in shown for text in (f"127.0.0.1:{receiver.server_port}", "hush", receiver.secret)] == [1, 0, 0]


def test_old_events_are_pruned_with_their_deliveries(make_project, subscribed):
    project = subscribed(storage := make_project())
    publish(storage, 1, 2)
    with storage.database.writing() as tx:
        tx.execute(update(events.events).values(happened_at=time.time() - 31 * 86_400))
    publish(storage, 3)
    with storage.database.reading() as tx:
        assert (tx.scalar(select(func.count()).select_from(events.events)), standing(project)["waiting"]) == (1, 1)


@pytest.mark.slow
def test_a_restored_project_keeps_its_webhooks_but_not_the_past(
    project_maker, subscribed, receiver, tmp_path, database_url
):
    project = subscribed(project_maker())
    project.stop(), project.backup(tmp_path / "job.zip")
    with Project.restore(tmp_path / "job.zip", tmp_path / "copy", votes=False) as copy:
        assert copy.webhooks().empty
    with Project.restore(tmp_path / "job.zip", tmp_path / "again", database=database_url) as restored:
        restored.refit(), restored.stop()
        assert not send_next(restored.storage, "ours")
        restored.reopen(), restored.stop()
        assert send_next(restored.storage, "ours")
    assert receiver.data_of("project.stopped") == [{"project": "again", "reason": "owner"}]


@pytest.mark.slow
def test_a_workspace_retries_for_a_closed_project_also_after_a_restart(tmp_path, receiver, database_url, monkeypatch):
    monkeypatch.setattr("crewlabel.workspace.open_projects.IDLE_SECONDS", 0)
    monkeypatch.setattr(sending, "TRIES", 500)
    receiver.answer = lambda _: 503
    with Office(tmp_path / "workspace", database_url, worker=False).with_admin() as office:
        office.project("pets")
        reply = office.admin.post("/p/pets/api/v1/webhooks/add", json={"receiver": "ours"})
        receiver.secret = reply.json()["secret"]
        office.admin.post("/p/pets/api/v1/stop").raise_for_status()
        eventually(lambda: receiver.tries)
        assert projects.read_log(office.workspace, "pets")[1].change == "Added a webhook (receiver: ours)"
    before = len(receiver.tries)
    receiver.answer = lambda _: 204 if len(receiver.tries) > before + 2 else 503
    monkeypatch.setattr("crewlabel.workspace.delivering.CLOSED_SECONDS", 1)
    with Office(tmp_path / "workspace", worker=False) as office:  # no request opens the project
        assert receiver.wait_for("project.stopped") == [{"project": "pets", "reason": "owner"}]
        assert len({own.id for own in receiver.tries}) == 1
        with local_project(ProjectStorage(office.workspace.projects_folder / "pets")) as by_a_command:
            by_a_command.reopen(), by_a_command.stop()
        receiver.wait_for("project.stopped", 2)


@pytest.mark.slow
def test_a_server_that_is_killed_in_mid_delivery_sends_it_again(project_maker, subscribed, receiver, monkeypatch):
    project = subscribed(storage := project_maker())
    receiver.answer = lambda _: receiver.closing.wait() and None
    monkeypatch.delenv(VARIABLE)
    server = ForkedServer(storage.folder, free_port(), options=["--receiver", f"ours={receiver.url}"])
    try:
        server.wait_until_up(), project.stop()
        eventually(lambda: receiver.tries)
        server.kill()
        receiver.answer = lambda _: 204
        end_holds(storage), server.start(), server.wait_until_up()
        receiver.wait_for("project.stopped")
    finally:
        server.kill()
    first, second = receiver.tries
    assert (first.id, first.body) == (second.id, second.body)


@pytest.mark.slow
def test_the_command(project_maker, receiver):
    storage = project_maker()

    def run(*options):
        return run_forked(storage.folder, "webhooks", ".", *options)

    assert "the receivers are 'ours'" in run().stderr
    receiver.secret = run("--add", "ours", "--event", "project.stopped").stdout.strip()
    assert (run("--test", "ours").returncode, len(receiver.events)) == (0, 1)
    local_project(storage).stop()
    assert "ours gets project.stopped." in (listed := run().stdout)
    assert "Waiting: 1 event" in listed
    assert json.loads(run("--json").stdout)[0]["waiting"] == 1
    assert "Give one of them" in run("--add", "ours", "--remove", "ours").stderr
    assert (run("--remove", "ours").returncode, run("--json").stdout) == (0, "[]\n")
    assert "NAME=URL" in run_forked(storage.folder, "serve", ".", "--receiver", "ours").stderr


@pytest.mark.slow
def test_the_receiver_of_the_docs_verifies_signatures(project_maker, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/pipelines.md").read_text(encoding="utf-8")
    program = re.search("```python\n(import os.*?)```", page, re.DOTALL)[1].replace("9000", str(port := free_port()))
    monkeypatch.setenv(VARIABLE, f"ours=http://127.0.0.1:{port}/")
    project, other = local_project(project_maker()), local_project(project_maker())
    monkeypatch.setenv("WEBHOOK_SECRET", project.add_webhook("ours")), other.add_webhook("ours")

    def arrives():
        with suppress(InputError):
            return project.test_webhook("ours") is None

    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as process:
        try:
            eventually(arrives)
            assert process.stdout.readline() == "webhook.tested {'project': 'project0'}\n"
            with pytest.raises(InputError, match="It answered 401"):
                other.test_webhook("ours")
        finally:
            process.kill()
