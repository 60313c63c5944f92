"""Conversations, pairs, Markdown and written answers in a real browser."""

from contextlib import ExitStack

import pandas as pd
import pytest
from playwright.sync_api import expect
from support.accessibility import faults
from support.crew import eventually, names_by_key
from support.data import write_photos
from support.hostile import HOSTILE_MARKDOWN
from support.judging import GOOD, better_side, chat, pairs
from support.pages import PHONE, go, link, press, shown, wait_until_sent
from support.servers import serving_on_demand

from crewlabel import Project

pytestmark = pytest.mark.slow

WHY = {"written": {"why": "required"}, "only_if": {"why": {"label": "bad"}}}


@pytest.fixture
def serve(tmp_path):
    """Makes a project as `Project.create` does, and serves it."""

    def make(*items_and_classes, **options):
        project = Project.create(tmp_path / "job", *items_and_classes, on_warning=bool, **options)
        stack.enter_context(project), stack.enter_context(serving_on_demand(project.storage))
        return project

    with ExitStack() as stack:
        yield make


def chats(count):
    return pd.DataFrame({"item": range(count), "messages": [chat(f"What is {n}?", "A number.") for n in range(count)]})


def key_of_the_better_side(page):
    shown(page)
    return "ArrowLeft" if GOOD in page.locator("#stage .side").first.inner_text() else "ArrowRight"


def test_an_arrow_picks_the_side_that_is_seen_there_and_nobody_sees_who_wrote_it(visit, serve):
    project = serve(pairs(24, as_chats=True))
    page, keys, loaded = visit("about:blank"), [], []
    page.on("response", lambda reply: loaded.append(reply))
    page.goto(link(project.storage, "ann"))
    shown(page)
    expect(page.get_by_text("Which is better?")).to_be_visible()
    expect(page.get_by_role("button", name="Grid")).to_be_hidden()  # its tiles are too small for two sides
    left, right = (side.bounding_box() for side in page.locator("#stage .side").all())
    assert (left["y"] == right["y"], left["x"] + left["width"] <= right["x"]) == (True, True)
    for _ in range(20):
        keys.append(key_of_the_better_side(page))
        page.keyboard.press(keys[-1])
    tied = names_by_key(project.storage)[press(page, "t")]
    wait_until_sent(page)
    votes = project.votes().set_index("item")["label"]
    assert votes.to_dict() == {item: better_side(item) for item in votes.index} | {tied: "tie"}
    assert (len(votes), set(keys)) == (21, {"ArrowLeft", "ArrowRight"})
    assert not any(b"model-north" in reply.body() for reply in loaded if "/api/" in reply.url and reply.status == 200)


@pytest.mark.parametrize("kind", ["texts", "photos"])
def test_on_a_phone_the_sides_are_stacked(visit, serve, tmp_path, kind):
    photos = sorted(map(str, write_photos(tmp_path / "photos", 4).iterdir()))
    project = serve(
        pairs(4) if kind == "texts" else pd.DataFrame({"prompt": "A pet", "a": photos[:2], "b": photos[2:]})
    )
    page = visit(link(project.storage, "ann"), **PHONE)
    shown(page)
    page.wait_for_function("[...document.images].every((each) => each.naturalWidth)")
    expect(page.locator("#stage img")).to_have_count(2 * (kind == "photos"))
    upper, lower = (side.bounding_box() for side in page.locator("#stage .side").all())
    assert upper["y"] + upper["height"] <= lower["y"]
    assert faults(page) == []
    page.get_by_role("button", name="Tie").tap()
    eventually(lambda: project.votes()["label"].tolist() == ["tie"])


def test_a_long_system_prompt_is_folded_and_a_key_shows_the_source(visit, serve):
    messages = [{"role": "system", "content": "Be brief. " * 100 + "The end."}, *chat("Add them", "**Sum**: `3`")]
    page = visit(link(serve(pd.DataFrame({"messages": [messages]}), ["good", "bad"]).storage, "ann"))
    expect(page.get_by_text("The end.")).to_be_hidden()
    page.locator("#stage summary").click()
    expect(page.get_by_text("The end.")).to_be_visible()
    expect(page.locator("#stage strong")).to_have_text("Sum")
    expect(page.get_by_text("**Sum**")).to_be_hidden()
    page.keyboard.press("z")
    expect(page.get_by_text("**Sum**")).to_be_visible()


def test_a_required_reason_is_asked_after_its_answer_and_survives_a_lost_network_and_a_closed_tab(visit, serve):
    project = serve(chats(9), ["good", "bad"], **WHY)
    page = visit(address := link(project.storage, "ann"))
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    press(page, "1")
    bad = press(page, "2")
    expect(page.get_by_label("why")).to_be_focused()
    page.keyboard.press("Enter")
    assert shown(page) == bad
    page.keyboard.type("1 is 2 short\n")  # the digits are text here, and no answers
    expect(page.locator("#notice")).to_contain_text("2 votes to send")
    page.close()
    page.context.set_offline(False)
    page.context.new_page().goto(address)
    expected = [[names_by_key(project.storage)[bad], "ann", "1 is 2 short"]]
    eventually(lambda: project.written_answers()[["item", "labeler", "text"]].to_numpy().tolist() == expected)
    eventually(lambda: sorted(project.votes()["label"]) == ["bad", "good"])


def test_undo_withdraws_a_reason_with_its_vote(visit, serve):
    project = serve(chats(9), ["good", "bad"], **WHY)
    page = visit(link(project.storage, "ann"))
    item = press(page, "2")
    page.keyboard.type("too short\n")
    eventually(lambda: len(project.written_answers()) == 1)
    shown(page)
    page.keyboard.press("u")
    expect(page.locator("#stage")).to_have_attribute("data-key", item)
    page.get_by_role("button", name="good").click()
    eventually(lambda: project.votes()["label"].tolist() == ["good"])
    assert project.written_answers().empty


def test_the_owner_makes_a_class_of_a_group(visit, serve):
    project = serve(chats(6), ["good", "bad"], **WHY)
    reasons = ["Much too long", "It is too long", "Far too long", "The code has a bug", "A bug in the code"]
    project.import_votes(pd.DataFrame({"item": range(5), "labeler": "ann", "label": "bad", "why": reasons}))
    page = visit(project.owner_link())
    go(page, "Written answers")
    group = page.locator("#group-1")
    group.get_by_label("Far too long").uncheck()
    group.get_by_label("Class").fill("wordy")
    group.get_by_role("button", name="Make a class").click()
    eventually(lambda: len(project.storage.questions) == 2)
    assert project.labels("kind of why").query("source == 'owner'")["item"].tolist() == ["0", "1"]


@pytest.mark.parametrize("device", [{"color_scheme": "dark"}, PHONE], ids=["desktop", "phone"])
def test_hostile_markdown_in_every_field_stays_text(visit, serve, device):
    bad, line = HOSTILE_MARKDOWN, HOSTILE_MARKDOWN.partition("\n")[0]
    call = {"id": line, "type": "function", "function": {"name": line, "arguments": bad}}
    start = [{"role": "system", "content": bad}, {"role": line, "name": line, "content": bad}]
    start += [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": line, "content": bad}]
    sides = {side: [[*start, *chat(bad, f"{side} {n} {bad}")] for n in range(2)] for side in "ab"}
    table = pd.DataFrame({"item": [line, "plain"], **sides, line: bad, "a_from": line, "b_from": bad})
    question = line.replace("bold", "why")
    project = serve(table, written=[question], show_columns=[line], instructions=bad)
    project.describe_class("tie", line)
    project.add_machine(line, table[["item"]].assign(label="a"))
    project.import_votes(table[["item"]].assign(labeler=line, label="b", **{question: bad}))
    project.refit()

    page, requested = visit("about:blank", **device), []
    page.on("request", lambda request: requested.append(request.url))

    def assert_harmless():
        page.evaluate("document.querySelectorAll('main details').forEach((each) => (each.open = true))")
        page.wait_for_load_state("networkidle")
        assert page.evaluate("window.harmed") is None
        assert (
            page.locator(
                "body :is(iframe, style, link, meta, img[src*=fetched], [onload], [onerror], [onmouseover])"
            ).count()
            == 0
        )
        assert page.locator("a[href^=javascript], #stage a").count() == 0
        assert "window.harmed" in page.locator("body").inner_text()
        assert faults(page) == [], page.url

    page.goto(link(project.storage, "ann"))
    expect(page.locator("#guide strong")).to_have_text("bold")
    expect(page.get_by_text("Which is better?")).to_have_count(0)  # the instructions say what to choose
    assert_harmless()
    page.keyboard.press("Escape")
    expect(page.locator("#stage table").first).to_be_attached()
    assert_harmless()
    page.goto(project.owner_link())
    owner, key = page.url.partition("/owner")[0] + "/owner", next(iter(names_by_key(project.storage)))
    for path in ("gallery", "gallery?view=grid", f"item?key={key}", "queue/answer?goal=mend", "written", "leanings"):
        page.goto(f"{owner}/{path}")
        assert_harmless()
    assert [address for address in requested if address.endswith("/fetched")] == []
