"""What a language model has cost and will cost, and what adding it again leaves of that."""

from itertools import cycle

import pytest
from support.chat_server import DROP, failure, is_probe, rightly
from support.data import CLASSES, texts

from crewlabel import InputError, Project

CALL = (90 * 2 + 10 * 10) / 1e6  # the mock's tokens at these prices
PRICES = (2, 10)


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "job", texts(60), CLASSES, encoder="none", on_warning=lambda _: None) as made:
        yield made


def ask(project, **options):
    return project.add_machine("gpt", **{"llm": "tiny", "endpoint": "mock"} | options).usage


def reporting(usage):
    return lambda request: (200, rightly(request)[1] | {"usage": usage}, {})


def one_in_four_is_right(otherwise):
    turns = cycle([rightly, otherwise, otherwise, otherwise])
    return lambda request: rightly(request) if is_probe(request) else next(turns)(request)


@pytest.mark.parametrize(
    ("otherwise", "paid"),
    [
        (lambda _: failure(400), 5),
        (lambda _: failure(504), 5),
        (lambda _: DROP, 20),
        (reporting(None), 20),
        (reporting({"prompt_tokens": "many", "completion_tokens": -3, "total_tokens": 1e99}), 20),
        (lambda request: (200, rightly(request)[1] | {"choices": ["cat"]}, {}), 20),
    ],
    ids=["refused", "gateway", "lost", "no count", "odd count", "useless"],
)
def test_calls_that_fail_do_not_lower_the_cost(project, endpoint, otherwise, paid):
    endpoint.answer = one_in_four_is_right(otherwise)
    usage = ask(project, prices=PRICES)
    assert (usage.asked, usage.tokens_per_thousand) == (20, 100_000)
    assert (usage.cost_per_thousand, usage.cost) == pytest.approx((1000 * CALL, paid * CALL))


@pytest.mark.parametrize(
    "reported",
    [
        {"completion_tokens": 10, "total_tokens": 1100},
        {"completion_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 1000}},
        {"completion_tokens": 10, "total_tokens": 1100, "completion_tokens_details": {"reasoning_tokens": 1000}},
        {"completion_tokens": 1010, "total_tokens": 1100, "completion_tokens_details": {"reasoning_tokens": 1000}},
    ],
)
def test_thinking_is_paid_for_once_wherever_it_is_reported(project, endpoint, reported):
    endpoint.answer = reporting({"prompt_tokens": 90} | reported)
    usage = ask(project, prices=PRICES, limit=2)
    assert (usage.tokens_per_thousand, usage.cost) == (1_100_000, pytest.approx(2 * (90 * 2 + 1010 * 10) / 1e6))


def test_adding_it_again_keeps_its_limit_prices_spending_and_descriptions(project, endpoint):
    before = ask(project, prices=PRICES, limit=30, descriptions={"cat": "it purrs"})
    assert ask(project, descriptions={"dog": "it barks"}) == ask(project, prices=PRICES, limit=30) == before
    project.run_machine("gpt", 31)
    assert all(text in endpoint.requests[-1]["messages"][0]["content"] for text in ("it purrs", "it barks"))


@pytest.mark.parametrize("change", [{"limit": 50}, {"prices": (1, 1)}, {"endpoint": "other"}])
def test_adding_it_again_on_other_terms_is_refused(project, endpoint, monkeypatch, change):
    monkeypatch.setenv("CREWLABEL_ENDPOINTS", f"mock={endpoint.url} other={endpoint.url}")
    before = ask(project, prices=PRICES, limit=3)
    with pytest.raises(InputError, match=f"named 'gpt' already, with the {next(iter(change))}"):
        ask(project, **change)
    assert (project.status().machines[0].usage, len(endpoint.requests)) == (before, 3)


def test_prices_that_were_left_out_can_be_given_later(project, endpoint):
    assert ask(project, limit=4).cost is None
    usage = ask(project, prices=PRICES)
    assert (usage.limit, usage.cost) == (4, pytest.approx(4 * CALL))


def test_a_removed_machine_comes_back_with_its_spending_and_new_prices_count_from_then_on(project, endpoint):
    before = ask(project, prices=PRICES, limit=30)
    project.run_machine("gpt", 1000, wait=False)
    project.remove_machine("gpt")
    assert ask(project) == before

    project.remove_machine("gpt")
    usage = ask(project, prices=(1, 5), limit=40)
    assert (usage.cost, usage.cost_per_thousand) == pytest.approx((30 * CALL + 10 * CALL / 2, 1000 * CALL / 2))
