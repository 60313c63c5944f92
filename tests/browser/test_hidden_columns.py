"""A column that the owner hides leaves the labelers' browsers."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect
from support.pages import press
from support.servers import serving_on_demand

from crewlabel import Project


@pytest.mark.parametrize("go_on", [lambda page: page.reload(), lambda page: press(page, "a")], ids=["reload", "vote"])
@pytest.mark.slow
def test_a_hidden_column_is_not_shown_from_what_the_browser_has_kept(go_on, visit, tmp_path):
    table = pd.DataFrame({"item": list("uvwxyz"), "text": [f"Note {n}" for n in range(6)], "sender": "Ann Private"})
    with Project.create(tmp_path / "job", table, ["a", "b"], encoder="none", on_warning=print) as project:
        project.show_columns("sender")
        with serving_on_demand(project.storage):
            page = visit(project.invite("bob")["link"][0])
            expect(page.locator("#stage")).to_contain_text("Ann Private")
            page.wait_for_load_state("networkidle")  # the items ahead have been loaded too
            project.show_columns([])
            go_on(page)
            expect(page.locator("#stage")).to_have_text(re.compile("^(?!.*Private).*Note", re.DOTALL))
