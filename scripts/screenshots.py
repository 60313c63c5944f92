"""Take the README's screenshots of the demo's project, in the Chromium on PATH."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from crewlabel import Project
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
        with Project.open(folder, on_warning=print) as project, serving(project.storage) as server:
            project.settings(budget=1000, price=0.02, currency="EUR", target=0.95)
            invited_crowd(project, server.url, CROWD, truth, pause=0.4, votes_each=50).work()
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1000, "height": 860})
            page.goto(project.owner_link())
            shoot(page, "overview")
            page.goto(project.invite("you")["link"][0])
            page.get_by_role("button", name="Grid").click()
            page.locator(".grid img").nth(11).wait_for()
            page.get_by_role("button", name="Item 1", exact=True).click()
            shoot(page, "labeling")


if __name__ == "__main__":
    main()
