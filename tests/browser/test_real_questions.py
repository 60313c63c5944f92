"""Descriptions, "none of these", conditions, ratings and captions for labelers, and the owner's side of them."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from support.crew import eventually, table_of
from support.data import true_class
from support.pages import link, shown

from crewlabel.client.project import local_project
from crewlabel.project.labelers.invitations import owner_link
from crewlabel.store import items

pytestmark = pytest.mark.slow


def said(project):
    return (
        table_of(project, "votes")
        .whole()
        .drop(columns=["item", "labeler", "time", "counted", "paused"])
        .fillna("")
        .to_numpy()
        .tolist()
    )


def test_a_labeler_reads_about_classes_writes_a_note_and_gets_a_question_only_after_its_condition(
    visit, served, tmp_path
):
    project = served(12, photos=True)
    handle = local_project(project, on_warning=bool)
    with project.database.reading() as tx:
        stored = items.read_all(tx)
    pd.DataFrame([(each.name, each.content, "<b>Ås</b>") for each in stored], columns=["item", "file", "place"]).to_csv(
        tmp_path / "about.csv", index=False
    )
    handle.add(
        tmp_path / "about.csv",
        project.vectors.read(pd.RangeIndex(12).to_numpy()) if not project.setup.encoder else None,
    )
    handle.show_columns("place")
    handle.describe_class("cat", "It <i>purrs</i>", group="Pets")
    handle.show_examples("cat", stored[0].name)
    handle.allow_none_of_these()
    handle.retire_class("bird")
    handle.add_question("size", [1, 2, 3], "rating", only_if={"label": "dog"})

    page = visit(link(project, "ann"))
    page.get_by_role("button", name="Close").click()
    shown(page)
    expect(page.locator(".caption .heading, .caption .body")).to_have_text(["place", "<b>Ås</b>"])
    expect(page.locator("[data-answer]:visible")).to_have_text(["1dog", "2catIt <i>purrs</i>", "-none of these"])
    page.locator("[data-answer=cat]").hover()
    expect(page.locator("#hint img")).to_be_visible()
    page.keyboard.press("2")
    expect(page.locator("#count")).to_have_text("1 vote")
    shown(page)
    page.keyboard.press("1")
    expect(page.locator("[data-question=size]")).to_be_visible()
    page.keyboard.press("3")
    expect(page.locator("#count")).to_have_text("2 votes")
    shown(page)
    page.keyboard.press("-")
    page.get_by_role("textbox").fill("a fox")
    page.keyboard.press("Enter")
    expected = [["3", "size", ""], ["cat", "label", ""], ["dog", "label", ""], ["none of these", "label", "a fox"]]
    eventually(lambda: sorted(said(project)) == expected, 30)


def test_the_owner_makes_a_class_from_a_cluster_splits_one_and_asks_more(visit, served):
    project = served(90)
    handle = local_project(project, on_warning=bool)
    handle.delete_class("bird")
    page = visit(owner_link(project))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(classes := f"{page.url}/settings/classes")
    page.get_by_role("button", name="Offer “none of these”").click()
    expect(page.get_by_role("link", name="none of these")).to_be_visible()
    names = pd.Series([f"i{number:03}" for number in range(90)])
    handle.import_votes(
        pd.DataFrame({"item": names, "labeler": "ann", "label": names.map(true_class).replace("bird", "none of these")})
    )
    handle.refit()
    page.get_by_role("link", name="Find missing classes").click()
    page.get_by_label("Name").first.fill("fowl")
    page.get_by_role("button", name="Give them this class").first.click()
    eventually(
        lambda: (
            set(handle.items(label="fowl", show="owner")["item"].map(true_class)) == {"bird"}
            if "fowl" in set(handle.classes()["name"])
            else False
        ),
        30,
    )

    page.goto(classes)
    page.get_by_role("link", name="dog").click()
    page.get_by_label("Split it into").fill("terrier\nhound")
    page.get_by_role("button", name="Split").click()
    page.get_by_text("Ask another question").click()
    page.get_by_label("Question", exact=True).fill("fur")
    page.get_by_label("Its classes").fill("short\nlong")
    page.get_by_label("Ask it").select_option(label="Only after hound")
    page.get_by_role("button", name="Add the question").click()
    expect(page.get_by_text("only after hound for label")).to_be_visible()
