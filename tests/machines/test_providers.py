"""The ways in which real endpoints refuse, fail and wait, replayed on the mock in their own words."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from support.chat_server import DROP, chat_server, completion, failure, is_probe, item_in, rightly, verdict
from support.crew import eventually
from support.data import CLASSES, texts

from crewlabel import InputError, Project
from crewlabel.web.server import serving

ODD_ONE = texts(12)["text"][5]


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "job", texts(12), CLASSES, encoder="none", on_warning=lambda _: None) as made:
        yield made


def ask(project, **options):
    return project.add_machine("gpt", llm="tiny", endpoint="mock", **options)


def answered(project):
    return int(project.machine_trial("gpt")["label"].notna().sum())


def causes(project):
    return project.machine_failures("gpt")["cause"].tolist()


def is_odd(request):
    return not is_probe(request) and item_in(request) == ODD_ONE


def for_one_item(reply):
    return lambda request: reply if is_odd(request) else rightly(request)


def gemini(message):
    return 400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}], {}


def vllm(message):
    return 400, {"object": "error", "message": message, "type": "BadRequestError", "param": None, "code": 400}, {}


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (gemini("API key not valid. Please pass a valid API key."), "400: API key not valid."),
        (failure(400, "Your credit balance is too low to access the Anthropic API."), "400: Your credit balance"),
        (failure(403, "Key limit exceeded."), "403: Key limit"),
        (failure(500, "The model has crashed."), "500: The model"),
    ],
)
def test_a_refusal_of_everything_stops_it_and_costs_no_item(project, endpoint, reply, said):
    endpoint.answer = lambda _: reply
    stopped = ask(project)
    assert (said in stopped.problem, stopped.usage.asked, stopped.unanswered) == (True, 0, 0)
    endpoint.answer = rightly
    assert (project.run_machine("gpt").problem, answered(project)) == (None, 12)


def test_a_flagged_item_does_not_hold_up_the_others_and_can_be_asked_again(project, endpoint):
    flagged = failure(403, "Your input was flagged.", code=403, metadata={"reasons": ["violence"]})
    endpoint.answer = for_one_item(flagged)
    assert (ask(project).problem, answered(project)) == (None, 11)
    assert causes(project) == ["the endpoint answered 403: Your input was flagged."]
    project.run_machine("gpt", 100)
    assert sum(map(is_odd, endpoint.requests)) == 1

    endpoint.answer, endpoint.requests = rightly, []
    status = project.run_machine("gpt", again="unanswered")
    assert (status.usage.asked, status.unanswered, answered(project), len(endpoint.requests)) == (12, 0, 12, 1)


def test_what_a_probe_costs_is_counted(project, endpoint):
    endpoint.answer = lambda request: failure(403) if is_odd(request) else verdict("cat")
    assert ask(project, prices=(2, 10)).usage.cost == pytest.approx(12 * 0.00028)


ERROR = {"code": 502, "message": "Provider returned error", "metadata": {"raw": "upstream is down"}}


def test_an_error_inside_a_200_is_tried_again_and_named(project, endpoint):
    endpoint.answer = lambda _: (200, {"error": ERROR}, {})
    assert "502: Provider returned error upstream is down" in ask(project).problem
    endpoint.requests = []
    endpoint.answer = lambda request: (200, {"error": ERROR}, {}) if len(endpoint.requests) < 3 else rightly(request)
    assert (project.run_machine("gpt").problem, answered(project), len(endpoint.requests)) == (None, 12, 14)


def test_an_error_after_the_model_has_worked_is_not_paid_for_again(project, endpoint):
    _, body, _ = completion('{"ans', "error")
    body["choices"][0]["error"] = ERROR
    endpoint.answer = for_one_item((200, body, {}))
    assert ask(project, prices=(2, 10)).usage.cost == pytest.approx(12 * 0.00028)
    assert (len(endpoint.requests), "upstream is down" in causes(project)[0]) == (12, True)


def thinking(tokens):
    def answer(request):
        if "max_tokens" in request:
            return failure(400, "Unsupported parameter: 'max_tokens' is not supported with this model.")
        cut_off = request.get("max_completion_tokens", tokens) < tokens and not is_probe(request)
        return completion("", "length") if cut_off else rightly(request)

    return answer


def test_a_model_that_thinks_has_room_for_it_and_can_be_given_more(project, endpoint):
    endpoint.answer = thinking(9000)
    ask(project, effort="low", limit=10)
    assert (answered(project), {request["reasoning_effort"] for request in endpoint.requests}) == (10, {"low"})
    endpoint.answer = thinking(20_000)
    project.run_machine("gpt", 12)
    assert causes(project) == ["the reply was cut off. Allow it more tokens, or lower the effort"] * 2
    ask(project, max_tokens=30_000)
    project.run_machine("gpt", again="unanswered")
    assert (answered(project), endpoint.requests[-1]["reasoning_effort"]) == (12, "low")


def test_a_model_that_has_proved_brief_gets_a_low_limit(project, endpoint):
    project.add(texts(22)[12:])
    ask(project)
    project.run_machine("gpt", 22)
    assert [request["max_tokens"] for request in endpoint.requests] == [16_000] * 20 + [2000] * 2


def test_the_certainty_of_an_answer_after_thinking_is_not_believed(project, endpoint):
    _, body, _ = verdict("cat", chances={"cat": 0.999, "dog": 0.001})
    body["choices"][0]["message"]["reasoning_content"] = "It must be a cat."
    endpoint.answer = lambda _: (200, body, {})
    ask(project, limit=1)
    assert project.machine_trial("gpt")["confidence"].tolist() == [pytest.approx(0.85)]


def test_an_effort_that_is_refused_is_not_left_out_in_silence(project, endpoint):
    endpoint.answer = lambda own: failure(400, "No reasoning_effort.") if "reasoning_effort" in own else rightly(own)
    assert "No reasoning_effort." in ask(project, effort="high").problem
    assert (ask(project, effort="").problem, answered(project)) == (None, 12)
    with pytest.raises(InputError, match="such as low"):
        ask(project, effort="Very high")


@pytest.mark.parametrize(("words", "is_cut"), [(3000, False), (4500, True)])
def test_an_answer_to_a_prompt_that_ollama_has_cut_is_not_used(project, endpoint, words, is_cut):
    def ollama(request):
        tokens = sum(len(message["content"].split()) for message in request["messages"])
        usage = {"prompt_tokens": tokens if tokens <= 4096 else 2050, "completion_tokens": 9}
        return 200, rightly(request)[1] | {"usage": usage}, {}

    endpoint.answer = ollama
    ask(project, instructions="Yes " * words, limit=1)
    assert ["read only 2,050 tokens" in cause for cause in causes(project)] == [True] * is_cut
    assert (answered(project), "max_tokens" in endpoint.requests[0]) == (not is_cut, True)


@pytest.mark.parametrize(
    ("refused", "reply"),
    [
        ({"logprobs", "top_logprobs"}, gemini("Logprobs is not enabled for models/gemini-2.5-pro")),
        ({"response_format"}, vllm("The provided JSON schema contains features not supported by xgrammar.")),
        ({"logprobs", "top_logprobs", "temperature"}, failure(403, "Not allowed.")),
    ],
)
def test_only_the_parameters_that_are_refused_are_left_out_whatever_the_words(project, endpoint, refused, reply):
    endpoint.answer = lambda request: reply if refused & request.keys() else rightly(request)
    assert (ask(project).problem, answered(project)) == (None, 12)
    assert endpoint.requests[0].keys() - endpoint.requests[-1].keys() == refused
    assert sum(map(is_probe, endpoint.requests)) == 6


def test_a_small_context_lowers_the_limit_and_a_long_item_lifts_only_its_own(project, endpoint):
    def answer(request):
        wanted = request.get("max_tokens", request.get("max_completion_tokens", 0)) + (6000 if is_odd(request) else 100)
        said = f"This model's maximum context length is 8192 tokens. However, you requested {wanted} tokens."
        if wanted <= 8192:
            limits.extend([] if is_probe(request) else [request.get("max_tokens", 0)])
        return vllm(said) if wanted > 8192 else rightly(request)

    endpoint.answer, limits = answer, []
    ask(project)
    assert (answered(project), sorted(limits)) == (12, [0] + [4000] * 11)


def test_the_status_says_what_a_call_waits_for(project, endpoint, monkeypatch):
    def note_delay(*_):
        delays.append(project.status().machines[0].delay)

    def answer(request):
        if len(endpoint.requests) == 1:
            return failure(429, "Rate limit reached.", {"Retry-After": 30})
        note_delay()
        with monkeypatch.context() as later:
            later.setattr("crewlabel.project.machines.status.time", SimpleNamespace(time=lambda: time.time() + 130))
            note_delay()
        return DROP

    endpoint.answer, delays = answer, []
    monkeypatch.setattr("crewlabel.machines.chat.time", SimpleNamespace(sleep=note_delay))
    assert ask(project, limit=1).delay is None
    assert delays == [
        "Pausing 30 s before the next try. The endpoint 'mock' answered 429: Rate limit reached.",
        None,
        "Waiting for a reply from the endpoint 'mock', for 2 minutes now. A call may take 10 minutes.",
    ]


@pytest.mark.parametrize("is_served", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_second_machine_does_not_wait_behind_one_whose_endpoint_hangs(project, endpoint, monkeypatch, is_served):
    released = threading.Event()
    with chat_server() as hanging, ThreadPoolExecutor() as pool:
        hanging.answer = lambda request: released.wait(60) and rightly(request)
        monkeypatch.setenv("CREWLABEL_ENDPOINTS", f"mock={endpoint.url} hanging={hanging.url}")
        with serving(project.storage) if is_served else nullcontext():
            pool.submit(project.add_machine, "slow", llm="tiny", endpoint="hanging", wait=not is_served)
            eventually(lambda: hanging.requests)
            ask(project, wait=not is_served)
            eventually(lambda: answered(project) == 12)
            assert [own.waiting for own in project.status().machines] == [12, 0]
            released.set()
