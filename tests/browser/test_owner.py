import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from support.crew import eventually, labels_of, names_by_key
from support.data import CLASSES, blobs, true_class, write_photos
from support.pages import go, shown

from crewlabel.project.labelers.invitations import owner_link
from crewlabel.project.settings.changing import read_settings
from crewlabel.web.server import serving

pytestmark = pytest.mark.slow

DRAWN = "images => images.length == 2 && images.every(image => image.naturalWidth > 0)"


def answer_rightly(page, names):
    key = shown(page)
    expect(page.get_by_role("button", name="cat")).to_be_enabled()
    page.keyboard.press(str(1 + CLASSES.index(true_class(names[key]))))
    return key


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return pd.read_csv(started.value.path())


def test_from_invitation_through_review_and_audit_to_download(visit, project_maker):
    project = project_maker(45, photos=True)
    names = names_by_key(project)
    with serving(project):
        owner = visit(owner_link(project))
        go(owner, "Settings")
        for name, value in [("price", "0.5"), ("money", "12"), ("target", "600%"), ("quota", "7")]:
            owner.get_by_label(name, exact=True).fill(value)
        owner.locator("#save-1").click()
        expect(owner.locator("#notice")).to_contain_text("The target must be between 0 and 1")
        owner.get_by_label("target", exact=True).fill("50%")
        owner.locator("#save-1").click()
        expect(owner.locator("#outcome")).to_have_text("Saved.")
        expect(owner.get_by_label("target", exact=True)).to_have_value("0.5")
        expect(owner.get_by_label("quota")).to_have_value("7")  # typed into another form, and not saved
        assert read_settings(project).quota is None

        go(owner, "People")
        owner.get_by_label("A name on each line").fill("ann\nbob\n")
        owner.get_by_role("button", name="Invite").click()
        ann = visit(owner.get_by_label("Links").input_value().split()[1])
        go(owner, "Overview")
        for cast in range(1, 25):
            answer_rightly(ann, names)
            if cast % 8 == 0:
                eventually(lambda cast=cast: labels_of(project)["votes"].sum() == cast)
        expect(ann.locator("#stage")).to_have_text("All done. Thank you!")
        expect(owner.locator("#stopped")).to_contain_text("The budget is spent")
        expect(owner.locator("#money")).to_contain_text("12.00 spent")
        eventually(lambda: owner.locator(".plots img").evaluate_all(DRAWN))

        go(owner, "Review")
        reviewed = answer_rightly(owner, names)
        expect(owner.locator("#left")).to_contain_text("44 items")
        go(owner, "Overview")
        owner.get_by_role("link", name="Audit the labels").click()
        owner.get_by_label("Items to label").fill("12")
        owner.get_by_role("button", name="Start the audit").click()
        for place in range(1, 13):
            expect(owner.locator("#place")).to_contain_text(f"Item {place} of 12")
            assert ".jpg" not in owner.locator("body").inner_text()
            assert answer_rightly(owner, names) != reviewed
        expect(owner.locator(".result")).to_contain_text("of the labels are right, with a 95% interval")

        go(owner, "Data")
        assert (download(owner, "Labels of audit 1 as CSV")["source"] == "owner").sum() == 1
        assert (download(owner, "Labels as CSV")["source"] == "owner").sum() == 13
        assert download(owner, "Pay sheet as CSV").iloc[0, :3].tolist() == ["ann", 24, 12]


def test_items_and_classes_are_managed_from_the_page(visit, project_maker, tmp_path):
    project = project_maker(6, photos=True)
    np.save(tmp_path / "more.npy", blobs(8)[0][6:])
    (tmp_path / "mine.csv").write_text("item,label\ni000.jpg,cat\n")
    with serving(project, worker=False):
        owner = visit(owner_link(project))
        go(owner, "Data")
        owner.get_by_label("Files").set_input_files(
            [*write_photos(tmp_path / "more", 8, 6).iterdir(), tmp_path / "more.npy"]
        )
        owner.get_by_role("button", name="Add items").click()
        expect(owner.locator("#outcome")).to_contain_text("Added 2 items")
        expect(owner.locator("[aria-busy]")).to_have_count(0)
        owner.get_by_label("Table").set_input_files(tmp_path / "mine.csv")
        owner.get_by_label("holds").select_option("true")
        owner.get_by_role("button", name="Import").click()
        expect(owner.locator("#outcome")).to_contain_text("Imported 1 trusted label")

        go(owner, "Settings")
        owner.get_by_label("New class").fill("fish")
        owner.get_by_role("button", name="Add").click()
        expect(owner.locator(".class-names")).to_have_text("cat, dog, bird, fish")

        go(owner, "Gallery")
        for item, button, said in [("i007", "Set label", "labelled fish"), ("i003", "Remove", "1 item removed")]:
            owner.get_by_label(f"Select {item}.jpg").check()
            owner.get_by_label("The selected are").select_option("fish")
            owner.get_by_role("button", name=button).click()
            expect(owner.locator("#outcome")).to_contain_text(said)
            expect(owner.locator("#gallery :checked")).to_have_count(0)
    decided = labels_of(project).query("source == 'owner'")
    assert (decided[["item", "label"]].to_numpy().tolist(), len(labels_of(project))) == (
        [["i000.jpg", "cat"], ["i007.jpg", "fish"]],
        7,
    )
