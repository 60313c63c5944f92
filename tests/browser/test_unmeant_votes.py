"""No slip of the hand votes on an item that the labeler has not seen, and an undo shows what was said."""

import pytest
from playwright.sync_api import expect
from support.crew import eventually, live_votes
from support.pages import double_click, link, press, shown, wait_until_sent

from crewlabel.project.folder.creating import QuestionPlan
from crewlabel.project.settings.changing import change_settings

pytestmark = pytest.mark.slow

MANY = [*(f"breed {number}" for number in range(100)), "pug", "猫"]


def ready(visit, project):
    page = visit(link(project, "ann"))
    shown(page)
    page.wait_for_load_state("networkidle")
    return page


def labels(page, project):
    wait_until_sent(page)
    return [label for _, label, _ in live_votes(project)]


@pytest.mark.parametrize("pause", [300, 450, 800])
def test_a_slow_double_click_answers_once(visit, served, pause):
    page = ready(visit, project := served(12))
    double_click(page, page.get_by_role("button", name="cat"), pause)
    assert labels(page, project) == ["cat"]


def test_one_enter_too_many_casts_no_vote_and_the_typed_classes_stay_in_view(visit, served):
    page = ready(visit, project := served(12, classes=[], questions=[QuestionPlan("tags", MANY, kind="multi_label")]))
    for typed in ("pug", "breed 57"):
        page.keyboard.type(typed)
        page.keyboard.press("Enter")
    expect(page.get_by_text("Chosen: breed 57, pug")).to_be_in_viewport(ratio=1)
    for _ in range(3):
        page.keyboard.press("Enter")
    assert labels(page, project) == [["breed 57", "pug"]]
    expect(page.get_by_role("button", name="none of these")).to_be_enabled()
    page.keyboard.press("-")
    assert labels(page, project) == [["breed 57", "pug"], []]


def test_the_enter_that_confirms_a_word_in_an_input_method_casts_no_vote(visit, served):
    page = ready(visit, project := served(12, classes=MANY))
    browser = page.context.new_cdp_session(page)
    browser.send("Input.imeSetComposition", {"text": "猫", "selectionStart": 1, "selectionEnd": 1})
    browser.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    browser.send("Input.insertText", {"text": "猫"})
    assert labels(page, project) == []
    page.keyboard.press("Enter")
    assert labels(page, project) == ["猫"]


@pytest.mark.parametrize("multiple", [False, True])
def test_undo_shows_the_answers_to_change_one(visit, served, multiple):
    page = ready(
        visit,
        project := served(
            12, questions=[QuestionPlan("size", ["small", "big"], "multi_label" if multiple else "single_choice")]
        ),
    )
    for key in ("2", "1", "Enter"):
        page.keyboard.press(key)
    wait_until_sent(page)
    page.reload()
    press(page, "u")
    expect(page.locator("#answers [aria-pressed=true]")).to_have_text(["2dog", "1small"])
    shown(page)
    page.get_by_role("button", name="bird").click()
    page.get_by_role("button", name="Next").click()
    assert labels(page, project) == ["bird", ["small"] if multiple else "small"]
    expect(page.locator("#answers [aria-pressed=true]")).to_have_count(0)


def test_zoom_in_the_grid_opens_the_tile_with_the_focus(visit, served):
    page = ready(visit, served(12, photos=True))
    page.keyboard.press("g")
    expect(page.locator(".grid img")).to_have_count(12)
    for tile in ("Item 9", "Item 2"):
        page.get_by_role("button", name=tile, exact=True).click()
    page.keyboard.press("ArrowRight")
    page.get_by_role("button", name="Zoom").click()
    same = """() => [...document.querySelectorAll(".grid img")].map((photo) => {
        const copy = Object.assign(document.createElement("canvas"), {width: 160, height: 120});
        copy.getContext("2d").drawImage(photo, 0, 0);
        return copy.toDataURL();
    }).indexOf(document.querySelector("#zoomed canvas").toDataURL())"""
    assert page.evaluate(same) == 2


def test_changed_instructions_are_shown_again_once(visit, served):
    project = served(12, settings={"instructions": "Stripes are dogs."})
    page = ready(visit, project)
    page.keyboard.press("Escape")
    change_settings(project, {"instructions": "Stripes are cats."})
    press(page, "1")
    expect(page.get_by_role("dialog")).to_contain_text("Stripes are cats.")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="The instructions have changed")).to_be_visible()
    page.keyboard.press("Escape")
    page.reload()
    press(page, "1")
    eventually(lambda: len(live_votes(project)) == 2)
    expect(page.get_by_role("dialog")).to_be_hidden()
