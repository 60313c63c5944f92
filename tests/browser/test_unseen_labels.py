"""The owner's pages store no label that they did not show, or that a stray key gave."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from support.crew import decide, names_by_key, refit
from support.data import CLASSES, true_class
from support.pages import go, shown

from crewlabel.client.project import local_project
from crewlabel.project.folder.creating import QuestionPlan
from crewlabel.project.labelers.invitations import owner_link

pytestmark = pytest.mark.slow


def vote(project, names, **more):
    votes = pd.DataFrame({"item": names, "labeler": "ann", "label": map(true_class, names), **more})
    local_project(project, on_warning=bool).import_votes(votes)
    refit(project)


def decided(project, question="label"):
    table = local_project(project).items(show="owner", question=question)
    return dict(zip(table["item"], table["label"], strict=True))


def submissions(page):
    """Returns a function that counts the forms sent from now on."""
    page.evaluate("window.sent = 0; addEventListener('submit', () => window.sent++, true)")
    return lambda: page.evaluate("window.sent")


def test_confirm_takes_no_hidden_guess_even_once_it_has_become_a_good_one(visit, served):
    project = served(30, classes=[*CLASSES, *"abcde"])
    vote(project, ["i000"])
    page = visit(owner_link(project))
    page.goto(f"{page.url}/gallery?label=cat&show=model&order=name")
    box = page.locator("#gallery tr", has_text="No good guess yet").first.get_by_role("checkbox")
    box.check()
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#outcome")).to_contain_text("1 item had no good guess yet")
    expect(box).not_to_be_checked()

    box.check()
    vote(project, [box.get_attribute("value")], label="cat")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#notice")).to_contain_text("changed meanwhile")
    assert decided(project) == {}


def test_enter_while_choosing_items_changes_none(visit, served):
    project = served(90)
    page = visit(owner_link(project))
    go(page, "Items")
    sent = submissions(page)
    page.get_by_label("Select i004").check()
    for field in (page.get_by_label("Select i004"), page.locator("#every"), page.locator("[name=to]")):
        field.press("Enter")
    assert sent() == 0
    page.keyboard.press("Escape")
    page.get_by_label("The class to give them").select_option("dog")
    page.get_by_role("button", name="Set label").press("Enter")
    expect(page.locator("#outcome")).to_contain_text("Labelled 1 item")
    assert decided(project) == {"i004": "dog"}


def test_enter_on_an_item_of_a_cluster_makes_no_class(visit, served):
    project = served(30)
    local_project(project).allow_none_of_these()
    birds = [f"i{number:03}" for number in range(2, 30, 3)]
    vote(project, birds, label="none of these")
    page = visit(owner_link(project))
    page.goto(f"{page.url}/clusters")
    sent, cluster = submissions(page), page.locator(".cluster").first
    cluster.get_by_label("Name").fill("owl")
    cluster.get_by_role("checkbox").first.press("Enter")
    assert sent() == 0


def test_enter_while_mending_does_not_answer_a_question_that_has_no_label(visit, served):
    project = served(12, questions=[QuestionPlan("tags", ["red", "round"], "multi_label")])
    local_project(project).allow_none_of_these(question="label")
    names = list(names_by_key(project).values())
    decide(project, names[:1], {"label": true_class(names[0])})
    local_project(project).remove(names[1:])
    refit(project)
    page = visit(owner_link(project))
    go(page, "Queue")
    page.get_by_role("link", name="Answer items").click()
    shown(page)
    expect(page.locator("#next")).to_be_enabled()
    expect(page.locator("#next")).to_have_attribute("aria-keyshortcuts", "-")
    for key in ("Enter", "2", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".empty")).to_be_visible()
    assert (decided(project)[names[0]], decided(project, "tags")[names[0]]) == (true_class(names[0]), ["round"])


def test_the_page_of_a_removed_item_takes_no_answer_until_it_is_put_back(visit, served):
    project = served(12)
    page = visit(owner_link(project))
    go(page, "Items")
    page.get_by_role("link", name="i004").click()
    expect(page.get_by_role("button", name="bird")).to_be_enabled()
    local_project(project).remove("i004")  # by a colleague, while the page is open
    page.keyboard.press("3")
    expect(page.locator("#outcome")).to_contain_text("'i004' are removed")
    expect(page.get_by_role("button", name="bird")).to_have_count(0)
    expect(page.locator("#stage table")).to_be_visible()
    page.keyboard.press("3")
    page.get_by_role("button", name="Put back").click()
    expect(page.get_by_role("button", name="dog")).to_be_enabled()
    assert decided(project) == {}
    page.keyboard.press("2")
    expect(page.locator(".verdict")).to_contain_text("dog your label")
