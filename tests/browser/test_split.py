import pandas as pd
import pytest
from playwright.sync_api import expect
from support.crew import eventually, names_by_key
from support.crowds import split_crowd
from support.pages import go, shown
from support.servers import serving_on_demand

from crewlabel import Project

pytestmark = pytest.mark.slow


def test_the_owner_sees_a_split_and_settles_it_in_review(visit, tmp_path):
    votes, truth, _ = split_crowd()
    with Project.create(tmp_path / "job", pd.DataFrame({"item": range(240)}), ["no", "yes"], cap=20) as project:
        project.import_votes(votes.assign(label=votes["label"].map({0: "no", 1: "yes"})))
        project.refit()
        names = names_by_key(project.storage)
        with serving_on_demand(project.storage):
            page = visit(project.owner_link())
            expect(page.locator(".split")).to_contain_text("5 labelers")
            expect(page.locator(".range")).to_contain_text("Likely between")
            page.get_by_role("link", name="Label 10 disputed items").click()
            for _ in range(10):
                key = shown(page)
                expect(page.get_by_role("button", name="yes")).to_be_enabled()
                page.keyboard.press(str(1 + truth[int(names[key])]))
                expect(page.locator("#stage")).not_to_have_attribute("data-key", key)
            eventually(lambda: len(project.items(show="owner")) == 10)  # the page sends them behind the scenes
            assert ((project.labels()["label"] == "yes") == truth).mean() > 0.9
            go(page, "Overview")
            expect(page.locator(".split")).to_have_count(0)
