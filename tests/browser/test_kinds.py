"""The widget of every kind of item and of question, on the labeling page and on the owner's."""

import pytest
from playwright.sync_api import expect
from support.added_kinds import shortest_answer
from support.crew import eventually
from support.item_samples import SAMPLES
from support.pages import press
from support.servers import serving_on_demand

from crewlabel import Project
from crewlabel.client.project import local_project
from crewlabel.items import ITEM_KINDS
from crewlabel.project.folder.creating import QuestionPlan
from crewlabel.questions import QUESTION_KINDS


@pytest.mark.parametrize("name", ITEM_KINDS)
@pytest.mark.slow
def test_an_item_is_shown_alike_to_labelers_and_the_owner(name, visit, tmp_path):
    """The classes name no side, so a labeler sees a pair in the item's order too."""
    with (
        Project.create(tmp_path / "job", SAMPLES[name](tmp_path), ["a", "c"], on_warning=print) as project,
        serving_on_demand(project.storage) as server,
    ):
        page = visit(project.invite("ann")["link"][0])
        shown = page.locator("#stage > :not(.message)")
        expect(shown).to_be_visible()
        seen, key = shown.evaluate("each => [each.tagName, each.textContent]"), press(page, "a")
        (owner := visit(project.owner_link())).goto(f"{server.url}/owner/item?key={key}")
        assert owner.locator("#stage > *").evaluate("each => [each.tagName, each.textContent]") == seen
        assert not owner.locator("#stage b:not(.side-name)").count()


@pytest.mark.parametrize("kind", QUESTION_KINDS.values(), ids=QUESTION_KINDS)
@pytest.mark.slow
def test_a_question_is_answered_by_keys(kind, visit, served):
    project = local_project(served(3, classes=[], questions=[QuestionPlan("asked", ["a", "b", "c"], kind.name)]))
    page, names = visit(project.invite("ann")["link"][0]), shortest_answer(kind, "b", ["a", "b", "c"])
    for key in names:
        press(page, key)
    page.keyboard.press("Enter")
    assert eventually(lambda: project.votes()["label"].tolist()) == [kind.answer_of(names)]
