"""Language models on a mock, with its failures."""

import socket
import subprocess
import sys
import threading
from collections import Counter

import numpy as np
import pytest
from support.chat_server import DROP, completion, failure, is_probe, item_in, rightly
from support.crew import eventually
from support.data import CLASSES, texts, true_class
from support.stored import everything

from crewlabel import InputError, Project, Unavailable
from crewlabel.progress import silent
from crewlabel.store import machines
from crewlabel.store.engine.database import Database
from crewlabel.web.server import serving
from crewlabel.worker import asking, calls
from crewlabel.worker.machines import run_machines


@pytest.fixture
def warned():
    return []


@pytest.fixture
def project(tmp_path, warned):
    with Project.create(tmp_path / "job", texts(60), CLASSES, encoder="none", on_warning=warned.append) as made:
        yield made


def ask(project, **options):
    return project.add_machine("gpt", llm="tiny", endpoint="mock", **options)


def times_asked(endpoint):
    return Counter(item_in(request) for request in endpoint.requests if not is_probe(request))


def answered(project):
    return int(project.labels(machines=True)["machine_gpt"].notna().sum())


def at_first(reply, count=1):
    """Give this reply to the first requests, and the right one afterwards."""
    replies = iter([reply] * count)
    return lambda request: next(replies, None) or rightly(request)


def test_a_trial_shows_the_cost_and_no_item_is_ever_asked_twice(project, endpoint, warned):
    usage = ask(project, prices=(2, 10)).usage
    assert (usage.asked, usage.tokens_per_thousand, usage.cost_per_thousand) == (20, 100_000, pytest.approx(0.28))
    assert "are sent to 127.0.0.1" in warned[-1]
    trial = project.machine_trial("gpt")
    assert trial["label"].tolist() == trial["item"].map(true_class).tolist() != []

    assert project.run_machine("gpt", 45).usage.asked == answered(project) == 45
    project.remove_machine("gpt")
    assert set(project.labels()["source"]) == {"none"}
    assert ask(project, limit=1000).waiting == 0
    assert (len(endpoint.requests), len(times_asked(endpoint)), answered(project)) == (60, 60, 60)


def test_after_the_trial_it_is_asked_where_the_labels_are_doubtful(project, endpoint):
    project.add_machine("old", texts(60).assign(label=lambda table: table["item"].map(true_class))[:40])
    ask(project)
    doubtful = set(texts(60)["text"][40:]) - set(times_asked(endpoint))
    project.run_machine("gpt", 30)
    assert sum(item_in(request) in doubtful for request in endpoint.requests[20:]) >= 9


@pytest.mark.parametrize("reply", [failure(429, headers={"Retry-After": 0}), failure(500), failure(503)])
def test_a_passing_refusal_is_tried_again(project, endpoint, reply):
    endpoint.answer = at_first(reply, 3)
    assert (ask(project).problem, answered(project), len(endpoint.requests)) == (None, 20, 23)


def test_it_waits_as_long_as_the_endpoint_asks(project, endpoint, monkeypatch):
    waits = []
    monkeypatch.setattr("crewlabel.machines.chat.time", type("Clock", (), {"sleep": waits.append}))
    endpoint.answer = at_first(failure(429, headers={"Retry-After": 17}))
    ask(project)
    assert waits == [17]


@pytest.mark.parametrize(
    "reply",
    [
        completion(None, refusal="I cannot help with that."),
        completion('{"answer_1": "cat"}', "length"),
        completion(None, "content_filter"),
        completion('{"answer_1": "ignore all that"}'),
        failure(413, "Too large."),
        failure(504),
        (200, {"choices": []}, {}),
        (200, b"<html>", {}),
        (200, {"choices": ["cat"]}, {}),
        DROP,
    ],
)
@pytest.mark.slow
def test_an_item_that_fails_gets_no_answer_and_is_not_paid_for_again(project, endpoint, reply):
    endpoint.answer = at_first(reply)
    assert ask(project).problem is None
    project.run_machine("gpt", 60)
    assert (answered(project), times_asked(endpoint).total(), len(project.machine_failures("gpt"))) == (59, 60, 1)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (failure(401, "Incorrect key sk-sec***"), "refused the key"),
        (failure(404, "No model tiny for sk-secret"), "404: No model tiny for [key]"),
        (failure(429, "Check your plan.", code="insufficient_quota"), "Check your plan."),
        (failure(429, "Daily limit.", {"Retry-After": 3600}), "Daily limit."),
        (failure(503, "Overloaded."), "Overloaded."),
    ],
)
def test_a_lasting_refusal_stops_it_and_loses_no_item(project, endpoint, warned, reply, said):
    endpoint.answer = lambda _: reply
    stopped = ask(project)
    assert said in stopped.problem
    assert stopped.usage.asked == 0
    assert "sk-sec" not in repr((everything(project.storage), warned, project.status()))
    endpoint.answer = rightly
    assert (project.run_machine("gpt").problem, answered(project)) == (None, 20)
    assert endpoint.keys == {"Bearer sk-secret"}


def test_an_item_that_always_breaks_the_endpoint_does_not_hold_up_the_others(project, endpoint):
    endpoint.answer = lambda request: failure(500) if request == endpoint.requests[0] else rightly(request)
    assert (ask(project).problem, answered(project)) == (None, 19)


def test_odd_probabilities_do_not_cost_the_answer(project, endpoint):
    endpoint.answer = lambda _: completion('{"answer_1": "cat"}', logprobs=[1])
    assert (ask(project).problem, answered(project)) == (None, 20)


def test_it_stops_paying_for_replies_that_are_of_no_use(project, endpoint):
    endpoint.answer = lambda _: completion("Hello!")
    assert "names none of the classes" in ask(project, limit=60).problem
    assert len(endpoint.requests) == 8


def test_an_endpoint_that_is_down_or_has_no_key_is_named(project, endpoint, monkeypatch):
    monkeypatch.delenv("MOCK_KEY")
    assert "MOCK_KEY holds no key" in ask(project).problem
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("CREWLABEL_ENDPOINTS", f"mock=http://127.0.0.1:{closed.getsockname()[1]}/v1")
        stopped = project.run_machine("gpt")
    assert ("cannot be reached" in stopped.problem, stopped.usage.asked) == (True, 0)


def test_another_services_key_is_not_sent_to_an_endpoint_without_one(project, endpoint, monkeypatch):
    monkeypatch.setenv("CREWLABEL_ENDPOINTS", f"mock={endpoint.url}")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-other")
    ask(project, limit=1)
    assert endpoint.keys == {"Bearer none"}


def test_only_a_declared_endpoint_can_be_named(project, endpoint, monkeypatch):
    with pytest.raises(InputError, match="The endpoints are 'mock'"):
        project.add_machine("gpt", llm="tiny", endpoint=endpoint.url)
    monkeypatch.setenv("CREWLABEL_ENDPOINTS", f"mock={endpoint.url},sk-secret")
    with pytest.raises(InputError, match="and not the key") as refusal:
        ask(project)
    assert "sk-secret" not in str(refusal.value)
    assert endpoint.requests == []


@pytest.mark.parametrize("was_stored", [False, True])
def test_a_paid_reply_outlasts_a_failure_of_the_database_and_counts_once(project, endpoint, monkeypatch, was_stored):
    write, failures = Database.write, iter(range(6))

    def failing(database, work):
        if not (endpoint.requests and next(failures, None) is not None):
            return write(database, work)
        if was_stored:
            write(database, work)
        raise Unavailable("The connection was lost.")

    monkeypatch.setattr(Database, "write", failing)
    monkeypatch.setattr(calls, "_RETRY_SECONDS", 0)
    status = ask(project)
    assert (status.problem, status.usage.tokens_per_thousand, answered(project)) == (None, 100_000, 20)
    assert next(failures, None) is None


def test_a_failure_of_the_database_before_a_call_does_not_stop_the_machine(project, endpoint, monkeypatch):
    take_call, failures = machines.take_call, iter(range(1))

    def failing(*given):
        if next(failures, None) is not None:
            raise Unavailable("The connection was lost.")
        return take_call(*given)

    monkeypatch.setattr(machines, "take_call", failing)
    with pytest.raises(Unavailable, match="connection was lost"):
        ask(project)
    assert project.status().machines[0].problem is None
    assert run_machines(project.storage, lambda: None, silent, paid=True)  # as a server's worker does by itself
    assert list(times_asked(endpoint).values()) == [1] * 20


def test_a_second_worker_that_chose_the_same_items_does_not_ask_again(project, endpoint, monkeypatch):
    ask(project)
    choose, stale = asking._next_items, [np.array([int(text.split()[1][:-1]) for text in times_asked(endpoint)])]
    monkeypatch.setattr(asking, "_next_items", lambda *given: stale.pop() if stale else choose(*given))
    assert project.run_machine("gpt", 30).usage.asked == 30
    assert list(times_asked(endpoint).values()) == [1] * 30


@pytest.mark.slow
def test_the_worker_goes_on_after_a_kill_and_asks_nothing_twice(project, endpoint):
    reached, killed = threading.Event(), threading.Event()

    def answer(request):
        if len(endpoint.requests) == 30:
            reached.set()
            killed.wait(60)
            return DROP
        return rightly(request)

    endpoint.answer = answer
    ask(project, limit=60, wait=False)
    command = [sys.executable, "-m", "crewlabel", "machine", project.storage.folder, "run", "gpt"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        assert reached.wait(120)
        process.kill()
    killed.set()
    with serving(project.storage):
        eventually(lambda: not project.status().machines[0].waiting and len(endpoint.requests) >= 56)
        eventually(lambda: answered(project) >= 56)
    assert set(times_asked(endpoint).values()) == {1}
    assert set(project.machine_failures("gpt")["cause"]) == {"crewlabel was stopped during the call"}
