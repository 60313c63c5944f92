"""The page Import asks how the owner chose the items that they have labelled."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from support.choices import stored_choices
from support.pages import choose, go
from support.servers import serving_on_demand

from crewlabel import Project
from crewlabel.models.votes import Choice

pytestmark = pytest.mark.slow


def test_the_answer_is_stored_with_the_labels(visit, tmp_path):
    texts = pd.DataFrame({"item": list("abc"), "text": ["one", "two", "three"]})
    project = Project.create(tmp_path / "job", texts, ["x", "y"], encoder="none", on_warning=bool)
    with project, serving_on_demand(project.storage):
        page = visit(project.owner_link())
        go(page, "Import")
        page.get_by_role("link", name="My own labels").click()
        for item, answer in [("a", "By their labels, as for corrections"), ("b", "At random"), ("c", None)]:
            (tmp_path / f"{item}.csv").write_text(f"item,label\n{item},x\n")
            choose(page, tmp_path / f"{item}.csv")
            if answer:
                page.get_by_label("How did you choose these items?").select_option(label=answer)
            page.get_by_role("button", name="Import", exact=True).click()
            expect(page.locator("#imports")).to_contain_text(f"{item}.csv")
    assert stored_choices(tmp_path / "job") == [Choice.PICKED, Choice.BLIND, Choice.UNKNOWN]
