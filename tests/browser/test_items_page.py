import pytest
from playwright.sync_api import expect
from support.crew import join, refit
from support.pages import answer_dialogs, go, shown

from crewlabel.client.project import local_project
from crewlabel.project.folder.creating import QuestionPlan
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.invitations import owner_link

pytestmark = pytest.mark.slow


def test_all_matching_items_get_a_class_of_a_multi_label_question_and_lose_it_by_undo(visit, served):
    project = served(90, questions=[QuestionPlan("tags", ["red", "round"], "multi_label")])
    page, handle = visit(owner_link(project)), local_project(project)
    page.goto(f"{page.url}/gallery?question=tags")
    answer_dialogs(page, True)
    page.locator("#every").check()
    page.get_by_label("all 90 that match").check()
    page.get_by_label("The class to give them").select_option("round")
    expect(page.get_by_role("button", name="Add class")).to_be_disabled()
    page.get_by_role("button", name="Only this class").click()
    expect(page.locator("#outcome")).to_contain_text("Labelled 90 items as round")
    assert handle.items(question="tags")["label"].tolist() == [["round"]] * 90
    expect(page.locator("#gallery")).to_contain_text("yours")
    page.locator("[name=items]").first.check()
    bar, banner = (page.locator(each).bounding_box() for each in (".bar-of-actions", ".banners"))
    assert bar["y"] + bar["height"] < banner["y"]
    page.locator("#undo-action").click()
    expect(page.locator("#outcome")).to_have_text("Undone.")
    assert set(handle.items(question="tags")["source"]) == {"none"}


def test_back_shows_what_has_changed_meanwhile(visit, served):
    page = visit(owner_link(served(12)))
    go(page, "Items")
    page.get_by_label("Search").fill("I007")
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_have_text("1 item")
    page.get_by_role("link", name="i007").click()
    page.get_by_role("button", name="bird").click()
    expect(page.locator(".verdict")).to_contain_text("your label")
    page.go_back(wait_until="commit")
    expect(page.locator("#gallery tbody")).to_contain_text("bird yours")


def test_while_mending_the_keys_answer_the_doubtful_question_and_later_is_remembered(visit, served):
    project = served(12, questions=[QuestionPlan("size", ["small", "large"])])
    for number, labeler in enumerate(join(project, "ann", "bob", "cy", "dan")):
        for lease in labeling.claim(project, labeler, 12).leases:
            labeling.submit(project, labeler, lease.name, {"label": "cat", "size": ["small", "large"][number % 2]})
    refit(project)
    page = visit(owner_link(project))
    go(page, "Queue")
    page.get_by_role("link", name="Answer items").click()
    first = shown(page)
    with page.expect_response("**/decisions/answer"):
        page.keyboard.press("s")
    assert shown(page) != first
    go(page, "Queue")
    page.get_by_role("link", name="1 left for later").click()
    expect(page.locator("#stage")).to_have_attribute("data-key", first)
    expect(page.get_by_role("button", name="large")).to_be_enabled()
    page.keyboard.press("2")
    page.keyboard.press("Enter")
    expect(page.locator(".panel")).to_contain_text("11 items to go")
    decided = [
        local_project(project).items(question=name, show="owner")["label"].tolist() for name in ("label", "size")
    ]
    assert decided == [["cat"], ["large"]]


def test_the_first_labels_appear_by_themselves(visit, served):
    project = served()
    page, handle = visit(owner_link(project)), local_project(project)
    page.goto(f"{page.url}/gallery")
    expect(page.locator("#gallery")).to_contain_text("No label yet")
    handle.decide({"i000": "cat", "i001": "dog", "i002": "bird"})
    refit(project)
    expect(page.locator("#gallery")).not_to_contain_text("No label yet")
    expect(page.locator("body[data-live]")).to_have_count(0)
