"""Repeating an action changes nothing, what cannot be undone asks first, and nothing typed is dropped."""

import pytest
from playwright.sync_api import expect
from support.crew import join, labels_of, live_votes, vote_rightly
from support.pages import answer_dialogs, double_click, go

from crewlabel.project.labelers.invitations import identify, invite, owner_link, revoke
from crewlabel.project.settings.changing import read_settings
from crewlabel.project.status import read_status

pytestmark = pytest.mark.slow


def owner_at(visit, project, name):
    page = visit(owner_link(project))
    go(page, name)
    return page


def idle(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)


def test_a_double_click_on_pause_leaves_the_labeler_paused(visit, served):
    project = served(12)
    vote_rightly(project, *join(project, "ann"), 2)
    page = visit(owner_link(project))
    double_click(page, page.get_by_role("button", name="Pause ann"), pause=700)
    idle(page)
    assert read_status(project).labelers[0].status == "paused"


def test_inviting_a_known_or_revoked_name_changes_nothing_and_a_new_link_asks_first(visit, served):
    project = served(12)
    ann, _ = invite(project, ["ann", "gone"])
    revoke(project, ["gone"])
    page = owner_at(visit, project, "People")
    page.get_by_label("A name on each line").fill("ann\ngone\ncy")
    page.get_by_role("button", name="Invite").click()
    expect(page.locator("#outcome")).to_contain_text("nothing has changed for: ann, gone")
    assert page.get_by_label("Links").input_value().split()[::2] == ["cy"]
    idle(page)
    asked = answer_dialogs(page, False)
    page.get_by_role("button", name="New link gone").click()
    assert asked == ["They were revoked. A new link lets them back in."]
    assert identify(project, ann.token).name == "ann"
    assert [person.status for person in read_status(project).labelers] == ["active", "revoked", "active"]


def test_a_merge_asks_first(visit, served):
    page = owner_at(visit, project := served(12), "Settings")
    asked = answer_dialogs(page, False, True)
    page.locator("[data-post='classes/merge'] [name=to]").select_option("dog")
    page.get_by_role("button", name="Merge").click()
    idle(page)
    assert project.questions[0].classes == ("cat", "dog", "bird")
    page.get_by_role("button", name="Merge").click()
    expect(page.locator(".class-names")).to_have_text("dog, bird")
    assert "“cat” as “dog”" in asked[0]


def test_saving_one_section_keeps_and_names_the_edits_in_others(visit, served):
    page = owner_at(visit, project := served(12), "Settings")
    typed = {"budget": "50", "instructions": "Look twice.", "New class": "fish"}
    for name, value in typed.items():
        page.get_by_label(name, exact=True).fill(value)
    page.get_by_label("careless", exact=True).select_option("flag")
    page.locator("#save-1").click()
    expect(page.locator("#notice")).to_contain_text("Not saved yet: Careless labelers, Instructions, New class.")
    for name, value in (typed | {"careless": "flag"}).items():
        expect(page.get_by_label(name, exact=True)).to_have_value(value)
    assert (read_settings(project).budget, read_settings(project).instructions) == (50, None)
    with page.expect_event("dialog") as leaving:
        page.evaluate("setTimeout(() => location.assign('/owner'))")
    leaving.value.dismiss()
    expect(page.get_by_label("New class")).to_have_value("fish")


def test_a_sheet_of_several_people_is_votes_unless_confirmed_and_can_be_undone(visit, served, tmp_path):
    (tmp_path / "sheet.csv").write_text("item,labeler,label\ni000,ann,cat\ni001,bob,dog\n")
    page = owner_at(visit, project := served(12), "Data")
    asked = answer_dialogs(page, True, False, True)

    def send(holds=None):
        idle(page)
        page.get_by_label("Table").set_input_files(tmp_path / "sheet.csv")
        if holds:
            page.get_by_label("holds").select_option(holds)
        page.get_by_role("button", name="Import", exact=True).click()

    send()
    expect(page.locator("#outcome")).to_contain_text("Imported 2 votes")
    page.get_by_role("button", name="Undo import 1").click()
    expect(page.locator("#imports")).to_contain_text("Undone")
    assert (live_votes(project), read_status(project).labelers) == ([], [])
    send("true")
    expect(page.locator("#notice")).to_contain_text("Nothing was imported")
    assert "'ann', 'bob'" in asked[1]
    assert set(labels_of(project)["source"]) == {"none"}
    send("true")
    expect(page.locator("#outcome")).to_contain_text("Imported 2 trusted labels")
