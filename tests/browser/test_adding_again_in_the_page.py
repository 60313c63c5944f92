"""The page Import says what a further table of items does to known ones, before it does it."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from support.pages import choose, go
from support.servers import serving_on_demand

from crewlabel import Project

pytestmark = pytest.mark.slow


def test_cells_stay_unless_the_box_is_ticked(visit, tmp_path):
    first = pd.DataFrame({"item": ["a", "b"], "text": ["one", "two"], "land": ["Peru", "Kenya"]})
    first.assign(land=["Chile", ""], team="x").to_csv(tmp_path / "second.csv", index=False)
    project = Project.create(tmp_path / "job", first, ["x", "y"], encoder="none", on_warning=bool)
    with project, serving_on_demand(project.storage):
        page = visit(project.owner_link())
        go(page, "Import")
        page.locator("#pick-files").set_input_files([tmp_path / "second.csv"] * 2)
        expect(page.locator("#notice")).to_contain_text("Two of the files are named second.csv")
        for overwrite, said, lands in [(False, "stay", ["Peru", "Kenya"]), (True, "are overw", ["Chile", "Kenya"])]:
            choose(page, tmp_path / "second.csv")
            page.get_by_label("Overwrite cells that differ").set_checked(overwrite)
            expect(page.locator("#preview")).to_contain_text(f"'Peru', and the table 'Chile'. Those cells {said}")
            page.get_by_role("button", name="Add items").click()
            expect(page.locator("#outcome")).to_contain_text(f"Those cells {said}")
            assert project.labels()["land"].tolist() == lands
