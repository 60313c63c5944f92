import re

import pytest
from playwright.sync_api import expect
from support.chat_server import DROP, failure, rightly, sides_in, verdict
from support.data import CLASSES, texts, true_class
from support.mock_judge import by_quality, pairs, winners
from support.pages import answer_dialogs, choose, go

from crewlabel import Project
from crewlabel.web.server import serving

pytestmark = pytest.mark.slow


def test_the_owner_adds_tries_and_removes_machines(visit, tmp_path, endpoint):
    right = texts(60).assign(label=lambda table: table["item"].map(true_class))
    right.replace("bird", "dog").to_csv(tmp_path / "old.csv", index=False)
    with Project.create(tmp_path / "job", texts(60), CLASSES) as project, serving(project.storage):
        page = visit(project.owner_link())
        expect(page.locator("#unchecked")).to_be_visible()
        go(page, "Machines")
        asked = answer_dialogs(page, True, True, True)
        page.get_by_role("link", name="Import predictions").click()
        choose(page, tmp_path / "old.csv")
        expect(page.locator("#understood")).to_have_text("Found 60 predictions on 60 items")
        page.get_by_label("The machine's name").fill("<b>old</b>")
        page.get_by_role("button", name="Add predictions").click()
        expect(page.locator("#machines")).to_contain_text("<b>old</b>")
        project.import_votes(right[:45].assign(labeler=["ann", "bob", "cy", "dan", "eve"] * 9))
        expect(page.locator("#machines")).to_contain_text("Takes bird for dog")

        endpoint.answer = lambda _: failure(401)
        for field, value in {"name": "gpt", "model": "tiny", "input": "2", "output": "10"}.items():
            page.locator(f"#llm-{field}").fill(value)
        page.locator("#llm-details summary").click()
        page.locator("#llm-class-1").fill("it purrs")
        page.get_by_role("button", name="Try it on 20 items").click()
        expect(page.locator(".problem")).to_contain_text("refused the key")
        assert "to the endpoint mock" in asked[0]
        endpoint.answer = rightly
        page.get_by_role("button", name="Try again").click()
        expect(page.locator(".trial li b")).to_have_count(20)
        expect(page.locator(".cost")).to_contain_text("0.28")
        assert "it purrs" in endpoint.requests[-1]["messages"][0]["content"]
        page.get_by_label("Ask about").fill("32")
        page.get_by_role("button", name="Set the limit").click()
        expect(page.locator(".machine").last).to_contain_text("asked about 32 items")
        assert "sk-secret" not in page.content()

        page.get_by_role("button", name="Remove <b>old</b>").click()
        expect(page.locator("#machines")).not_to_contain_text("old")


def test_a_judge_of_pairs_gives_reasons_and_gets_new_instructions(visit, tmp_path, endpoint):
    def judge(request):
        if len(endpoint.requests) == 1:
            return DROP
        if "Prefer the good one" in request["messages"][0]["content"]:
            return by_quality(request)
        return verdict("a", f"<b>First</b> is best: {sides_in(request)[0]}")

    with Project.create(tmp_path / "job", pairs(24), encoder="none") as project, serving(project.storage):
        project.settings(instructions="Which is better?")
        project.decide(dict(list(winners(24).items())[:8]))
        page = visit(project.owner_link())
        go(page, "Machines")
        expect(page.get_by_role("link", name="Written answers")).to_have_count(0)
        asked = answer_dialogs(page, *[True] * 5)
        endpoint.answer = lambda _: failure(429, "Too many requests.", {"Retry-After": 1})
        for field, value in {"name": "judge", "model": "tiny", "input": "2", "output": "10"}.items():
            page.locator(f"#llm-{field}").fill(value)
        expect(page.get_by_label("It gives its reasons")).to_be_checked()
        page.get_by_role("button", name="Try it on 20 items").click()
        expect(page.locator(".delay")).to_contain_text("answered 429: Too many requests.")
        with endpoint.lock:
            endpoint.requests, endpoint.answer = [], judge
        expect(page.locator(".trial li b")).to_have_text(["tie"] * 19, timeout=30_000)
        expect(page.locator(".trial .reason").first).to_contain_text("<b>First</b> is best")
        expect(page.locator(".cost")).to_contain_text("0.56")
        expect(page.locator(".unanswered")).to_contain_text("its reply was lost")
        page.get_by_role("button", name="Ask again").click()
        expect(page.locator(".trial .badge")).to_have_text(["the orders disagree"] * 20)

        page.get_by_text("Change its instructions").click()
        expect(page.get_by_label("Instructions for judge")).to_have_value("Which is better?")
        page.get_by_label("Instructions for judge").fill("Prefer the good one.")
        page.get_by_role("button", name="Try them").click()
        expect(page.locator(".changes .badge.good")).to_have_text(["mended"] * 8)
        expect(page.locator(".side-by-side strong")).to_have_text(["0%", "100%"])
        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.get_by_role("button", name="Adopt the new ones").click()
        expect(page.locator(".versions")).to_have_count(0)
        page.get_by_role("button", name="Renew them").click()
        assert "That costs about" in asked[-1]
        expect(page.locator(".trial .reason")).to_have_text([re.compile("is the good one")] * 20)

        page.reload()
        go(page, "Written answers")
        expect(page.locator("main")).to_contain_text("A is the good one")
