"""An endpoint gets only what is meant for it, and only while the owner wants it to."""

import pytest
from support.chat_server import chat_server, failure, item_in, rightly
from support.data import CLASSES, texts

from crewlabel import Project
from crewlabel.machines.endpoints import Endpoint
from crewlabel.worker.access import Worker


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "job", texts(30), CLASSES, encoder="none", on_warning=lambda _: None) as made:
        yield made


def start(project, limit):
    project.add_machine("gpt", llm="tiny", endpoint="mock", limit=limit, wait=False)


def run(project):
    Worker(project.storage, may_run_here=True).run_machines()


def test_nothing_of_an_openai_account_goes_to_another_host(project, endpoint, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, f"private-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: private-gateway\nAuthorization: Bearer private-key")
    start(project, 1)
    run(project)
    assert [each for each in endpoint.headers if "private" in each[1]] == []
    assert endpoint.keys == {"Bearer sk-secret"}


def test_openai_itself_is_told_which_account_to_bill(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj")

    def headers(host):  # nothing is sent
        return Endpoint("any", f"https://{host}/v1", None).account_headers()

    assert headers("api.openai.com") == {"OpenAI-Organization": "org", "OpenAI-Project": "proj"}
    assert headers("eu.api.openai.com") == headers("api.openai.com")
    assert headers("api.openai.com.example") == headers("myapi.openai.com") == {}


def test_a_redirect_is_followed_only_on_the_same_host(project, endpoint):
    with chat_server() as other:
        moves = iter([f"{endpoint.url}/moved", None, f"{other.url}/chat/completions"])
        endpoint.answer = lambda request: (307, b"", {"Location": to}) if (to := next(moves)) else rightly(request)
        assert project.add_machine("gpt", llm="tiny", endpoint="mock", limit=1).problem is None
        stopped = project.run_machine("gpt", 2)
    assert other.requests == []
    assert (f"redirects to 127.0.0.1:{other.server_port}" in stopped.problem, stopped.usage.asked) == (True, 1)


def test_items_for_this_computer_do_not_go_to_a_proxy(project, endpoint, monkeypatch):
    with chat_server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        start(project, 1)
        run(project)
    assert (len(endpoint.requests), len(proxy.requests)) == (1, 0)


@pytest.mark.parametrize("refusal", [failure(429), failure(400, "Unsupported parameter.", param="logprobs")])
@pytest.mark.parametrize(
    "stop",
    [lambda project: project.remove_machine("gpt"), lambda project: project.run_machine("gpt", 0, wait=False)],
    ids=["removed", "limit lowered"],
)
def test_a_call_is_not_tried_again_once_the_machine_is_stopped(project, endpoint, stop, refusal):
    def answer(request):
        if len(endpoint.requests) > 1:
            return rightly(request)
        stop(project)
        return refusal

    endpoint.answer = answer
    start(project, 1)
    run(project)
    assert len(endpoint.requests) == 1

    start(project, None)
    assert project.run_machine("gpt", 30).usage.asked == 30
    assert project.labels(machines=True)["machine_gpt"].notna().all()


def test_a_machine_that_is_added_anew_leaves_its_old_endpoint_at_once(project, endpoint, monkeypatch):
    def answer(request):
        if len(endpoint.requests) == 1:
            project.remove_machine("gpt")
            project.add_machine("gpt", llm="tiny", endpoint="other", wait=False)
        return rightly(request)

    with chat_server() as other:
        monkeypatch.setenv("CREWLABEL_ENDPOINTS", f"mock={endpoint.url} other={other.url}")
        endpoint.answer = answer
        start(project, 20)
        run(project)
        run(project)
    assert len(endpoint.requests) <= 4  # those that were under way
    assert len(endpoint.requests) + len(other.requests) == 20


def test_an_item_that_is_removed_meanwhile_is_not_sent(project, endpoint):
    def answer(request):
        if len(endpoint.requests) == 1:
            project.remove(texts(30)["item"][texts(30)["text"] != item_in(request)].tolist())
        return rightly(request)

    endpoint.answer = answer
    start(project, 20)
    run(project)
    assert project.status().machines[0].usage.asked == len(endpoint.requests) <= 4
