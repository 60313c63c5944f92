"""Take the README's screenshots of the demo's project, in the Chromium on PATH."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from crewlabel.project.folder.storage import Project
from crewlabel.project.labelers.invitations import invite, owner_link
from crewlabel.project.settings.changing import change_rules
from crewlabel.study.clients import invited_crowd
from crewlabel.study.digits import CROWD, create_digits_project
from crewlabel.web.server import serving

IMAGES = Path(__file__).resolve().parents[1] / "docs/img"


def shoot(page: Page, name: str) -> None:
    page.wait_for_function("() => [...document.images].every(image => image.naturalWidth || image.loading == 'lazy')")
    page.screenshot(path=IMAGES / f"{name}.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder, truth = create_digits_project(Path(scratch))
        with Project(folder) as project, serving(project) as server:
            change_rules(project, {"budget": "1000", "price": "0.02", "currency": "EUR", "target": "0.95"})
            invited_crowd(project, server.url, CROWD, truth, pause=0.4, votes_each=50).work()
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1000, "height": 860})
            page.goto(owner_link(project))
            shoot(page, "overview")
            page.goto(invite(project, ["you"])[0].link)
            page.get_by_role("button", name="Grid").click()
            page.locator(".grid img").nth(11).wait_for()
            page.get_by_role("button", name="Item 1", exact=True).click()
            shoot(page, "labeling")


if __name__ == "__main__":
    main()
